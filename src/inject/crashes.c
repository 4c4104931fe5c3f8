#include "inject/crashes.h"

#include "library/core/call_site.h"
#include "library/core/state.h"
#include "library/os/thread.h"
#include "library/routing/inside.h"
#include "library/sources/switches.h"
#include "library/track/store.h"

#include <setjmp.h>
#include <signal.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

/* For a lock, which the thread that crashed may hold itself. */
#define PATIENCE (100 * CUDALOG_MS)

static pid_t tracked_pid; /* a child inherits the handler, and may share our memory */
static bool dumps_are_on;

/* What broke the program may have broken its stacks, and then reading them crashes too. */
static sigjmp_buf way_out;
static CUDALOG_THREAD_LOCAL volatile bool is_reading;

static const char *instruction_of(const ucontext_t *context) {
#if defined(__x86_64__)
    return (const char *)context->uc_mcontext.gregs[REG_RIP]; // NOLINT(performance-no-int-to-ptr)
#else
    return (const char *)context->uc_mcontext.pc; // NOLINT(performance-no-int-to-ptr)
#endif
}

static void note_site(cudalog_track_crash *crash, const ucontext_t *context) {
    if (cudalog_is_inside_sink() || !cudalog_dispatch_lock_until(cudalog_deadline_in(PATIENCE))) {
        return;
    }
    static cudalog_record stacks;
    cudalog_call_site_from(&stacks, (cudalog_stack_start){.caller = instruction_of(context) + 1},
                           false);
    if (cudalog_store_lock_until(cudalog_deadline_in(PATIENCE))) {
        crash->site = cudalog_store_site(&stacks);
        cudalog_store_unlock();
    }
    cudalog_dispatch_unlock();
}

/* Of threads that crash at once, the first is noted. It ends the process while the others wait. */
static void note(cudalog_track_crash *crash, const siginfo_t *info, const ucontext_t *context) {
    static atomic_bool is_taken;
    if (atomic_exchange(&is_taken, true)) {
        nanosleep(&(struct timespec){.tv_nsec = 5 * PATIENCE}, NULL);
        return;
    }
    crash->address = (uintptr_t)info->si_addr;
    crash->has_address = info->si_code != SI_KERNEL;
    crash->dumps_on = dumps_are_on;
    crash->signal = (uint32_t)info->si_signo;
    if (sigsetjmp(way_out, 1) == 0) {
        is_reading = true;
        note_site(crash, context);
    }
    is_reading = false;
}

static void on_crash(int number, siginfo_t *info, void *context) {
    if (is_reading) {
        siglongjmp(way_out, 1);
    }
    (void)cudalog_hold_cancel();
    /* A later handler may call ours, or put it back with signal(). Then it gets only the number. */
    struct sigaction now;
    const bool is_bare = sigaction(number, NULL, &now) != 0 || now.sa_sigaction != on_crash ||
                         (now.sa_flags & SA_SIGINFO) == 0;
    cudalog_track_history *const history = cudalog_store_history();
    if (!is_bare && getpid() == tracked_pid && history != NULL && info->si_code > 0) {
        note(&history->head.crash, info, context);
    }

    /* The signal comes again as the handler returns, so the core is the same. */
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    pthread_sigmask(is_bare ? SIG_UNBLOCK : SIG_BLOCK, &only, NULL);
    sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    if (is_bare ||
        syscall(SYS_rt_tgsigqueueinfo, getpid(), syscall(SYS_gettid), number, info) != 0) {
        (void)raise(number);
    }
}

/* None of the program's other handlers runs meanwhile. A stack for signals is not used, since the
 * program made it for handlers of its own, and it may be too small. */
void cudalog_catch_crashes(void) {
    static const int SIGNALS[] = {SIGSEGV, SIGBUS};
    struct sigaction ours = {.sa_sigaction = on_crash, .sa_flags = SA_SIGINFO | SA_NODEFER};
    tracked_pid = getpid();
    dumps_are_on = cudalog_dumps_are_on();
    sigfillset(&ours.sa_mask);
    sigdelset(&ours.sa_mask, SIGSEGV);
    sigdelset(&ours.sa_mask, SIGBUS);
    for (size_t i = 0; i < CUDALOG_COUNT_OF(SIGNALS); i++) {
        struct sigaction before;
        if (sigaction(SIGNALS[i], NULL, &before) == 0 && before.sa_handler == SIG_DFL &&
            sigaction(SIGNALS[i], &ours, &before) == 0 && before.sa_handler != SIG_DFL) {
            sigaction(SIGNALS[i], &before, NULL); /* another thread has just set it */
        }
    }
}
