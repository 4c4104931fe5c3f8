/* Observes how each process ends, and how the whole job does. It writes only what the processes'
 * own `end` lines do not say, so the logs of a healthy job stay as they are. */
#include "command/common/text.h"
#include "command/machine/surveying.h"
#include "command/machine/task.h"
#include "command/watch/watchers.h"
#include "inject/protocol.h"
#include "library/base/scan.h"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* Of linux/pidfd.h, which has them only from 6.15. */
typedef struct {
    uint64_t mask;
    uint8_t identities[52];
    int32_t exit_code;
} pidfd_facts;
#define GET_FACTS _IOWR(0xFF, 11, pidfd_facts)

enum {
    FACTS_OF_EXIT = 8
};

/* For one that has gone and is not our child; `pidfd` may be -1. Before Linux 6.15, this works only
 * until its parent has collected it. */
static bool find_wait_status(pid_t pid, int pidfd, int *out) {
    cudalog_task process;
    const bool ours = cudalog_user_of(pid) == geteuid(); /* else /proc gives a code of 0 */
    if (cudalog_read_process(pid, &process) && cudalog_is_zombie(&process) &&
        (process.wait_status > 0 || (process.wait_status == 0 && ours))) {
        *out = process.wait_status;
        return true;
    }
    pidfd_facts facts = {.mask = FACTS_OF_EXIT};
    const bool told = ioctl(pidfd, GET_FACTS, &facts) == 0 && (facts.mask & FACTS_OF_EXIT) != 0;
    *out = facts.exit_code;
    return told;
}

static bool read_count(const char *path, uint64_t *count) {
    char *const text = cudalog_read_text("%s", path != NULL ? path : "");
    const char *at = cudalog_text_after(text, "oom_kill ");
    const bool found = at != NULL && cudalog_scan_number(&at, count);
    free(text);
    return found;
}

static void stop_counting(cudalog_oom_kills *kills) {
    free(kills->path);
    kills->path = NULL;
}

static bool try_cgroup(const char *folder, bool is_version_1, void *context) {
    cudalog_oom_kills *const kills = context;
    kills->path = cudalog_path_in(folder, is_version_1 ? "memory.oom_control" : "memory.events");
    if (!read_count(kills->path, &kills->counts[1])) {
        stop_counting(kills);
    }
    kills->counts[0] = kills->counts[1];
    return kills->path != NULL;
}

/* A kill counts as late until the second look after it. */
static void look_at_kills(cudalog_oom_kills *kills) {
    kills->counts[0] = kills->counts[1];
    read_count(kills->path, &kills->counts[1]);
}

static bool killed_lately(const cudalog_oom_kills *kills) {
    uint64_t count;
    return read_count(kills->path, &count) && count > kills->counts[0];
}

/* A process that holds much GPU memory takes seconds to go after it is killed. */
enum {
    LOOK_AT_KILLS_MS = 20000
};

static struct {
    size_t processes;
    bool any_failed;
    cudalog_deadline next_look;
} job;

static void hear(cudalog_watch *watch, cudalog_watched *process, const cudalog_news *news, int fd) {
    (void)watch, (void)news, (void)fd;
    if (process->oom_kills.path == NULL) {
        cudalog_each_memory_cgroup(process->pid, try_cgroup, &process->oom_kills);
    }
}

static int serve(cudalog_watch *watch) {
    if (cudalog_time_left(job.next_look) == 0) {
        for (size_t i = 0; i < watch->count; i++) {
            look_at_kills(&watch->processes[i]->oom_kills);
        }
        job.next_look = cudalog_deadline_in(LOOK_AT_KILLS_MS * CUDALOG_MS);
    }
    return (int)(cudalog_time_left(job.next_look) / CUDALOG_MS) + 1;
}

typedef struct {
    const char *kind;
    cudalog_end end;
} log_line;
CUDALOG_SHAPE(log_line, FIELD(kind), WITHIN(end, cudalog_end));

/* The `end` line of its own log, if the log ends with one. */
static cudalog_end end_in_log(const cudalog_watch *watch, const cudalog_watched *process) {
    char text[PATH_MAX];
    const char *const path = cudalog_path_of(watch, process, CUDALOG_LOG_PATTERN);
    FILE *const log = fdopen(open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC), "r");
    if (log == NULL) {
        return (cudalog_end){0};
    }
    (void)fseek(log, 1 - (long)sizeof text, SEEK_END); /* a shorter log is read from its start */
    const size_t length = fread(text, 1, sizeof text - 1, log);
    (void)fclose(log);
    text[length - (length != 0)] = '\0';
    const char *const newline = strrchr(text, '\n');
    const char *const last = newline != NULL ? newline : text;
    log_line line = CUDALOG_BLANK(log_line);
    cudalog_read_fields(last, strlen(last), CUDALOG_AS(log_line, &line));
    return strcmp(line.kind, "end") == 0 ? line.end : (cudalog_end){0};
}

static cudalog_end end_from_outside(const cudalog_watch *watch, const cudalog_watched *process) {
    int wait_status = watch->wait_status;
    if (!(watch->has_ended && process->pid == watch->program) &&
        !find_wait_status(process->pid, process->pidfd, &wait_status)) {
        return (cudalog_end){.signal = (uint8_t)process->crash_signal};
    }
    return cudalog_end_from_wait_status(wait_status);
}

static void note_in_job(cudalog_watch *watch, cudalog_watched *process, bool failed) {
    if (process->uses_cuda) {
        cudalog_note_speaker(watch, process, failed);
    }
    job.processes++;
    watch->last = process->uses_cuda || !watch->last.uses_cuda ? *process : watch->last;
    stop_counting(&process->oom_kills);
}

static void see_go(cudalog_watch *watch, cudalog_watched *process) {
    const cudalog_end own = end_in_log(watch, process);
    cudalog_end end = end_from_outside(watch, process);
    const bool is_news = cudalog_tells_how(end)
                             ? !own.exited || end.signal != 0 || end.status != own.status
                             : !own.exited;
    if (is_news && (end.signal == SIGKILL || !cudalog_tells_how(end)) &&
        killed_lately(&process->oom_kills)) {
        end.reason = CUDALOG_REASON_HOST_MEMORY;
    }
    /* Preloading also watches every shell, and those leave by _exit. Among several processes, the
     * time at which a failed one went is news too. */
    const bool has_peers = job.processes + watch->count > 1;
    if ((is_news && (process->uses_cuda || cudalog_is_failed_end(end))) ||
        (own.status != 0 && (has_peers || process->launched_ns != 0))) {
        cudalog_observe(
            watch, process,
            CUDALOG_OBSERVED(END, .end = &(const cudalog_seen_end){
                                      .how = end, .launched_ns = process->launched_ns}));
    }
    const bool failed = is_news ? !end.exited || end.status != 0 : own.status != 0;
    job.any_failed |= failed;
    note_in_job(watch, process, failed);
}

/* Where the program is the only process, its own end is the job's. */
static void finish(cudalog_watch *watch) {
    for (size_t i = 0; i < watch->count; i++) {
        note_in_job(watch, watch->processes[i], true);
    }
    const bool is_alone = job.processes == 1 && watch->last.pid == watch->program;
    if (job.processes != 0 && !is_alone && (watch->wait_status != 0 || job.any_failed)) {
        const cudalog_seen_end end = {cudalog_end_from_wait_status(watch->wait_status),
                                      (uint32_t)watch->program, 0, 0};
        cudalog_observe(watch, &watch->last, CUDALOG_OBSERVED(JOB_END, .end = &end));
    }
}

const cudalog_watcher cudalog_end_watcher = {
    .hear = hear, .see_go = see_go, .serve = serve, .finish = finish};
