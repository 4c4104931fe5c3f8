#include "command/live/sample.h"

#include "command/common/text.h"
#include "command/machine/task.h"
#include "library/base/scan.h"
#include "library/os/clock.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    EPOLL_PWAIT2 = 441, /* on every architecture; glibc 2.28's headers lack these */
    IO_URING_ENTER = 426,

    SURVIVES = 1,
    SURVIVES_ON_A_PIPE = 2,
    ON_DESCRIPTOR = 4,  /* which is its first argument */
    COUNT_IS_FIRST = 8, /* of descriptors; with none, it only passes time */
    COUNT_IS_SECOND = 16
};

typedef struct {
    int64_t number;
    const char *name;
    unsigned traits;
} row;

static const row CALLS[] = {
    {SYS_futex, "futex", SURVIVES},
    {SYS_flock, "flock", SURVIVES | ON_DESCRIPTOR},
    {SYS_fcntl, "flock", ON_DESCRIPTOR},
    {SYS_semop, "semop", 0},
    {SYS_semtimedop, "semop", 0},
    {SYS_nanosleep, "nanosleep", SURVIVES},
    {SYS_clock_nanosleep, "nanosleep", SURVIVES},
    {SYS_wait4, "wait", SURVIVES},
    {SYS_waitid, "wait", SURVIVES},
    {SYS_rt_sigsuspend, "sigsuspend", SURVIVES},
    {SYS_rt_sigtimedwait, "sigwait", 0},
    {SYS_ppoll, "poll", SURVIVES | COUNT_IS_SECOND},
    {SYS_pselect6, "poll", SURVIVES | COUNT_IS_FIRST},
    {SYS_epoll_pwait, "epoll", 0},
    {EPOLL_PWAIT2, "epoll", 0},
    {IO_URING_ENTER, "epoll", 0},
    {SYS_io_getevents, "epoll", 0},
    {SYS_read, "read", SURVIVES_ON_A_PIPE | ON_DESCRIPTOR},
    {SYS_readv, "read", SURVIVES_ON_A_PIPE | ON_DESCRIPTOR},
    {SYS_pread64, "read", ON_DESCRIPTOR},
    {SYS_recvfrom, "read", ON_DESCRIPTOR},
    {SYS_recvmsg, "read", ON_DESCRIPTOR},
    {SYS_write, "write", ON_DESCRIPTOR},
    {SYS_writev, "write", ON_DESCRIPTOR},
    {SYS_pwrite64, "write", ON_DESCRIPTOR},
    {SYS_sendto, "write", ON_DESCRIPTOR},
    {SYS_sendmsg, "write", ON_DESCRIPTOR},
    {SYS_sendfile, "write", ON_DESCRIPTOR},
    {SYS_fsync, "write", ON_DESCRIPTOR},
    {SYS_fdatasync, "write", ON_DESCRIPTOR},
    {SYS_accept, "accept", ON_DESCRIPTOR},
    {SYS_accept4, "accept", ON_DESCRIPTOR},
    {SYS_connect, "connect", ON_DESCRIPTOR},
    {SYS_openat, "open", 0},
    {SYS_ioctl, "ioctl", ON_DESCRIPTOR},
    {SYS_restart_syscall, "", SURVIVES}, /* a timed wait that has been stopped before */
#ifdef SYS_poll
    {SYS_poll, "poll", SURVIVES | COUNT_IS_SECOND},
    {SYS_select, "poll", SURVIVES | COUNT_IS_FIRST},
    {SYS_epoll_wait, "epoll", 0},
    {SYS_pause, "sigsuspend", SURVIVES},
    {SYS_open, "open", 0},
#endif
};

static row row_of(const cudalog_system_call *call) {
    for (size_t i = 0; i < CUDALOG_COUNT_OF(CALLS); i++) {
        if (CALLS[i].number == call->number) {
            return CALLS[i];
        }
    }
    return (row){call->number, "", 0};
}

int cudalog_descriptor_in(const cudalog_system_call *call) {
    return (row_of(call).traits & ON_DESCRIPTOR) != 0 ? (int)call->arguments[0] : -1;
}

/* The tracer's thread calls this too, and so it takes nothing from a pool. */
bool cudalog_survives_a_stop(pid_t tid, const cudalog_system_call *call) {
    const unsigned traits = row_of(call).traits;
    if ((traits & SURVIVES_ON_A_PIPE) == 0) {
        return (traits & SURVIVES) != 0;
    }
    char path[64];
    char target[sizeof "pipe:"] = "";
    (void)snprintf(path, sizeof path, "/proc/%d/fd/%d", tid, cudalog_descriptor_in(call));
    return readlink(path, target, sizeof target - 1) > 0 && strcmp(target, "pipe:") == 0;
}

static const char *name_restarted(pid_t pid, pid_t tid) {
    static const char *const NAMES[] = {"poll", "futex", "nanosleep"};
    const char *const function = cudalog_kernel_function_of(pid, tid);
    for (size_t i = 0; i < CUDALOG_COUNT_OF(NAMES); i++) {
        if (strstr(function, NAMES[i]) != NULL) {
            return NAMES[i];
        }
    }
    return "";
}

const char *cudalog_name_system_call(pid_t pid, pid_t tid, const cudalog_system_call *call) {
    const row found = row_of(call);
    if (call->number == SYS_restart_syscall) {
        return name_restarted(pid, tid);
    }
    const bool passes_time = ((found.traits & COUNT_IS_FIRST) != 0 && call->arguments[0] == 0) ||
                             ((found.traits & COUNT_IS_SECOND) != 0 && call->arguments[1] == 0);
    return passes_time ? "nanosleep" : found.name;
}

enum {
    MOST_MS_TO_STOP = 250, /* the thread needs a turn on a processor for it */
    MOST_MS = 1000,
    LOOK_AGAIN_US = 20,
    PAGE = 4096,
    TRACERS_STACK_BYTES = 256 * 1024 /* whatever `ulimit -s` is */
};

typedef enum {
    UNKNOWN,
    RUNNING,
    BLOCKED
} activity;

/* The file has "running", or "NUMBER ARGUMENT... SP PC", or "-1 SP PC". */
static activity read_call(pid_t tid, cudalog_system_call *out) {
    char *const text = cudalog_read_text("/proc/%d/syscall", tid);
    char *end;
    uint64_t words[8] = {0};
    size_t count = 0;
    *out = (cudalog_system_call){.number = strtoll(text, &end, 10)};
    for (const char *at = end;
         count < 8 && cudalog_scan_literal(&at, " 0x") && cudalog_scan_hex(&at, &words[count]);) {
        count++;
    }
    if (count >= 2) {
        memcpy(out->arguments, words, (count - 2) * sizeof *words);
        out->stack_pointer = words[count - 2];
        out->instruction = words[count - 1];
    }
    const bool is_running = cudalog_starts_with(text, "running");
    free(text);
    return is_running ? RUNNING : out->instruction != 0 ? BLOCKED : UNKNOWN;
}

/* Page by page, since the stack may end sooner. */
static void copy_stack(cudalog_sample *sample) {
    struct iovec pages[CUDALOG_SAMPLED_STACK_BYTES / PAGE];
    uint64_t at = sample->registers.general[CUDALOG_STACK_POINTER];
    for (size_t i = 0; i < CUDALOG_COUNT_OF(pages); at += pages[i++].iov_len) {
        pages[i] =
            (struct iovec){(void *)at, PAGE - at % PAGE}; // NOLINT(performance-no-int-to-ptr)
    }
    const ssize_t size =
        process_vm_readv(sample->tid, &(const struct iovec){sample->stack, sizeof sample->stack}, 1,
                         pages, CUDALOG_COUNT_OF(pages), 0);
    sample->stack_size = size > 0 ? (size_t)size : 0;
}

/* Returns what waitid says of the stop, or 0. With WNOWAIT Linux keeps the signal that a thread has
 * stopped for, and delivers it if we are killed. */
static int await_stop(pid_t tid) {
    const cudalog_deadline deadline = cudalog_deadline_in(MOST_MS_TO_STOP * CUDALOG_MS);
    siginfo_t seen = {0};
    while (waitid(P_PID, (id_t)tid, &seen, WSTOPPED | WEXITED | WNOHANG | WNOWAIT | __WALL) == 0 &&
           seen.si_pid == 0 && cudalog_time_left(deadline) != 0) {
        usleep(LOOK_AGAIN_US);
    }
    return seen.si_pid != 0 && seen.si_code == CLD_TRAPPED ? seen.si_status : 0;
}

/* Seizing does not stop the thread, so it comes before the last look at what the thread is in. */
static void stop_and_copy(cudalog_sample *sample, activity expected) {
    const pid_t tid = sample->tid;
    cudalog_system_call now;
    if (ptrace(PTRACE_SEIZE, tid, NULL, NULL) != 0 || read_call(tid, &now) != expected ||
        (expected == BLOCKED && memcmp(&now, &sample->call, sizeof now) != 0) ||
        ptrace(PTRACE_INTERRUPT, tid, NULL, NULL) != 0) {
        return;
    }
    const int stop = await_stop(tid);
    if (stop == 0) {
        return;
    }
    if (stop == (SIGTRAP | PTRACE_EVENT_STOP << 8)) {
        cudalog_undo_interruption(tid);
    }
    sample->stopped = sample->has_registers = cudalog_read_registers(tid, &sample->registers);
    if (sample->stopped) {
        copy_stack(sample);
    }
    const long signal_due = stop >> 8 == 0 ? stop : 0;
    ptrace(PTRACE_DETACH, tid, NULL, signal_due);
}

/* Only a stopped thread can be detached. But Linux lets go of any when its tracer ends, so the
 * tracer is a thread that does nothing else. */
static void *be_the_tracer(void *context) {
    cudalog_sample *const sample = context;
    sample->tracer = (pid_t)syscall(SYS_gettid);
    const activity first = read_call(sample->tid, &sample->call);
    if (first == RUNNING ? sample->stopping == CUDALOG_STOP_IF_RUNNING
                         : first == BLOCKED && sample->stopping == CUDALOG_STOP_IF_BLOCKED &&
                               cudalog_survives_a_stop(sample->tid, &sample->call)) {
        stop_and_copy(sample, first);
    }
    sample->blocked = first == BLOCKED;
    if (sample->blocked && !sample->stopped) {
        cudalog_system_call after;
        sample->registers = (cudalog_registers){.instruction = sample->call.instruction};
        sample->registers.general[CUDALOG_STACK_POINTER] = sample->call.stack_pointer;
        copy_stack(sample);
        sample->blocked = read_call(sample->tid, &after) == BLOCKED &&
                          memcmp(&after, &sample->call, sizeof after) == 0;
    }
    return NULL;
}

/* Signals wait meanwhile, or Ctrl-Z would hold the other thread for as long as it held us. */
bool cudalog_take_sample(cudalog_sample *sample) {
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    sample->blocked = sample->stopped = sample->has_registers = false;
    sample->tracer = 0;
    const struct timespec deadline =
        cudalog_wall_deadline(cudalog_deadline_in(MOST_MS * CUDALOG_MS));
    pthread_t tracer;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, TRACERS_STACK_BYTES);
    const bool is_over = pthread_create(&tracer, &attributes, be_the_tracer, sample) != 0 ||
                         pthread_timedjoin_np(tracer, NULL, &deadline) == 0;
    pthread_attr_destroy(&attributes);
    if (!is_over) {
        pthread_detach(tracer);
    }
    /* A thread can be joined a moment before it lets go. If our caller waited for a child
     * meanwhile, it could take a stop of the other thread's, and with it a signal. */
    while (is_over && sample->tracer != 0 &&
           syscall(SYS_tgkill, getpid(), sample->tracer, 0) == 0) {
        sched_yield();
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return is_over;
}
