#include "command/watch/looks.h"

#include "command/common/array.h"
#include "command/common/terminal.h"
#include "command/live/inspector.h"
#include "command/live/observations.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define LONGEST_ENDING (10 * CUDALOG_SECOND)

enum {
    MOST_MS_TO_PRINT = 5000
};

typedef struct {
    cudalog_watched process;
    const char *lines;
} looked_at;

static struct {
    cudalog_inspector inspector;
    cudalog_occasion occasion; /* these five are of the look that is under way; else all zero */
    cudalog_watched *processes;
    size_t count;
    bool has_resumed;
    bool saw_going;

    /* The last that was completed. */
    cudalog_pool pool;
    CUDALOG_LIST_OF(looked_at) members;
    bool is_logged;
    uint64_t resumed_ns; /* when work first finished after it, or 0 */
    int judge; /* a pipe that the judging child holds open, and writes to if the job moved; or 0 */
} job;

bool cudalog_is_looking(void) {
    return job.occasion.kind != CUDALOG_ON_REQUEST;
}

static void log_resumption(const cudalog_watch *watch) {
    for (size_t i = 0; job.is_logged && job.resumed_ns != 0 && i < job.members.count; i++) {
        const cudalog_watched *const each = &job.members.items[i].process;
        cudalog_log_lines(watch, each,
                          cudalog_observation_line(CUDALOG_OBSERVED(RESUMED, .any = NULL),
                                                   &each->origin, each->own_pid, job.resumed_ns));
    }
}

/* A job that has moved on for long is not ending of what a quiet look saw. */
void cudalog_note_resumption(const cudalog_watch *watch) {
    const uint64_t now = cudalog_clock(CUDALOG_WALL_CLOCK);
    job.has_resumed = cudalog_is_looking();
    if (job.resumed_ns == 0) {
        job.resumed_ns = now;
        log_resumption(watch);
    } else if (now > job.resumed_ns + LONGEST_ENDING) {
        job.members.count = 0;
    }
}

void cudalog_note_going(void) {
    job.saw_going = cudalog_is_looking();
}

void cudalog_log_quiet_look(const cudalog_watch *watch) {
    if (!job.is_logged) {
        job.is_logged = true;
        for (size_t i = 0; i < job.members.count; i++) {
            cudalog_log_lines(watch, &job.members.items[i].process, job.members.items[i].lines);
        }
        log_resumption(watch);
    }
}

static const cudalog_watched *find_watched(const cudalog_watched *list, size_t count, pid_t pid) {
    for (size_t i = 0; i < count; i++) {
        if (list[i].pid == pid) {
            return &list[i];
        }
    }
    return NULL;
}

/* A watched process may have left the program's family, as a daemon does. */
void cudalog_start_look(const cudalog_watch *watch, cudalog_occasion occasion) {
    pid_t *pids = NULL;
    size_t count = 0;
    *CUDALOG_APPEND(pids, count) = watch->program;
    for (size_t i = 0; i < watch->count; i++) {
        *CUDALOG_APPEND(job.processes, job.count) = *watch->processes[i];
        *CUDALOG_APPEND(pids, count) = watch->processes[i]->pid;
    }
    job.inspector = (cudalog_inspector){.selection = cudalog_choose_families(pids, count),
                                        .idle_threads_too = watch->all_frames,
                                        .among_many = true,
                                        .leaves_nccl_alone = occasion.kind == CUDALOG_ON_STANDSTILL,
                                        .epoll = epoll_create1(EPOLL_CLOEXEC)};
    free(pids);
    CUDALOG_EACH_INSPECTED(each, &job.inspector.selection) {
        const cudalog_watched *const watched =
            find_watched(job.processes, job.count, each->task.id);
        each->uses_gpu |= watched != NULL && watched->uses_cuda;
    }
    cudalog_wake_for(watch, job.inspector.epoll);
    job.occasion = occasion;
}

/* Each member's lines stand alone, since it may have a log of its own. */
static const char *lines_of(const cudalog_inspected *member, const cudalog_watched *named,
                            uint64_t time_ns) {
    char *text = NULL;
    size_t size;
    cudalog_inspection_writer writer = {cudalog_must(open_memstream(&text, &size)),
                                        &job.inspector.selection,
                                        time_ns,
                                        job.occasion,
                                        {0}};
    cudalog_write_member(&writer, member, &named->origin, named->own_pid);
    (void)fclose(writer.stream);
    cudalog_map_free(&writer.pieces);
    const char *const kept = cudalog_keep(text);
    free(text);
    return kept;
}

static void await_judge(int patience_ms) {
    if (job.judge > 0) {
        poll(&(struct pollfd){.fd = job.judge, .events = POLLIN}, 1, patience_ms);
        close(job.judge);
    }
    job.judge = 0;
}

/* In a child, since looking up lines takes a while and stderr may be stalled. */
static void start_judge(const cudalog_watch *watch, bool prints) {
    int ends[2];
    await_judge(0);
    if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) != 0) {
        return;
    }
    if (fork() == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        (void)setvbuf(stderr, NULL, _IOFBF, BUFSIZ); /* so that the job's output does not cut in */
        cudalog_texts lines = {0};
        for (size_t i = 0; i < job.members.count; i++) {
            *CUDALOG_PUSH(lines) = job.members.items[i].lines;
        }
        exit(watch->judge(cudalog_join(lines, SIZE_MAX, ""), prints, watch->all_frames) &&
             write(ends[1], "", 1) != 1);
    }
    close(ends[1]);
    job.judge = ends[0];
}

static void keep_members(void) {
    const uint64_t now = cudalog_clock(CUDALOG_WALL_CLOCK);
    cudalog_pool_free(&job.pool);
    memset(&job.members, 0, sizeof job.members);
    cudalog_pool *const before = cudalog_use_pool(&job.pool);
    CUDALOG_EACH_INSPECTED(each, &job.inspector.selection) {
        if (cudalog_is_member(each)) {
            const pid_t pid = each->task.id;
            const cudalog_watched *const watched = find_watched(job.processes, job.count, pid);
            const cudalog_watched named =
                watched != NULL ? *watched
                                : (cudalog_watched){.pid = pid,
                                                    .own_pid = pid,
                                                    .origin = cudalog_origin_of_member(each)};
            const char *const lines = lines_of(each, &named, now);
            *CUDALOG_PUSH(job.members) = (looked_at){named, lines};
        }
    }
    cudalog_use_pool(before);
    job.is_logged = false;
    job.resumed_ns = job.has_resumed ? now : 0;
}

/* Unless --stall asked for it, a look that saw the job end or move replaces no earlier one. A job
 * that fails has the look in its summary. */
static void complete(const cudalog_watch *watch) {
    const bool is_stall = job.occasion.kind == CUDALOG_ON_STALL;
    if (is_stall || !(job.saw_going || job.has_resumed || watch->has_ended)) {
        keep_members();
        if (job.occasion.kind != CUDALOG_ON_STANDSTILL) {
            cudalog_log_quiet_look(watch);
        }
    }
    const bool prints = watch->prints_stalls && (!watch->has_ended || watch->wait_status == 0);
    if (is_stall && job.members.count != 0 && (prints || !watch->has_ended)) {
        start_judge(watch, prints);
    }
    free(job.processes);
    job.processes = NULL;
    job.count = 0;
    close(job.inspector.epoll);
    cudalog_selection_free(&job.inspector.selection);
    job.occasion = (cudalog_occasion){0};
    job.has_resumed = job.saw_going = false;
}

bool cudalog_stall_proved_moving(void) {
    return job.judge > 0 && read(job.judge, &(char){0}, 1) == 1;
}

int cudalog_serve_look(const cudalog_watch *watch) {
    if (!cudalog_is_looking()) {
        return -1;
    }
    struct epoll_event events[CUDALOG_MOST_ERRANDS];
    epoll_wait(job.inspector.epoll, events, CUDALOG_MOST_ERRANDS, 0);
    const int patience_ms = cudalog_serve_inspector(&job.inspector);
    if (patience_ms < 0) {
        complete(watch);
    }
    return patience_ms;
}

void cudalog_finish_looks(const cudalog_watch *watch) {
    if (cudalog_is_looking()) {
        (job.occasion.kind == CUDALOG_ON_STALL ? cudalog_finish_inspector
                                               : cudalog_drop_inspector)(&job.inspector);
        complete(watch);
    }
    if (watch->wait_status != 0) {
        cudalog_log_quiet_look(watch);
    }
    await_judge(MOST_MS_TO_PRINT);
    cudalog_pool_free(&job.pool);
}
