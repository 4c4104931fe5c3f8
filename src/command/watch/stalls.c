/* Inspects the job, one inspection at a time: with --stall when its GPU work stops finishing, and
 * when it is still there five seconds after Ctrl-C. */
#include "command/common/array.h"
#include "command/common/terminal.h"
#include "command/live/inspector.h"
#include "command/live/observations.h"
#include "command/watch/folder.h"
#include "command/watch/watchers.h"
#include "inject/protocol.h"
#include "library/track/reader.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {

    MOST_MS_TO_PRINT = 5000
};

static struct {
    cudalog_inspector inspector;
    cudalog_occasion occasion; /* all zero unless one is under way */
    bool prints;
    bool has_resumed;
    /* The watched processes as they were at its start, and once it is over, its members. */
    cudalog_watched *processes;
    size_t count;
    int judge; /* a pipe that the judging child holds open, and writes to if the job moved; or 0 */
} job;

static bool is_inspecting(void) {
    return job.occasion.kind != CUDALOG_ON_REQUEST;
}

/* The job has moved on, so the last inspection no longer holds. */
static void note_resumption(const cudalog_watch *watch) {
    job.has_resumed = true;
    for (size_t i = 0; !is_inspecting() && i < job.count; i++) {
        cudalog_observe(watch, &job.processes[i], CUDALOG_OBSERVED(RESUMED, .any = NULL));
    }
    job.count = is_inspecting() ? job.count : 0;
}

static const cudalog_watched *find_watched(const cudalog_watched *list, size_t count, pid_t pid) {
    for (size_t i = 0; i < count; i++) {
        if (list[i].pid == pid) {
            return &list[i];
        }
    }
    return NULL;
}

/* `occasion` came `after_ns` ago. With `prints`, the answer is also printed once it is there. A
 * watched process may have left the program's family, as a daemon does. */
static void start_inspecting(const cudalog_watch *watch, cudalog_occasion_kind occasion,
                             uint64_t after_ns, bool prints) {
    pid_t *pids = NULL;
    size_t count = 0;
    *CUDALOG_APPEND(pids, count) = watch->program;
    job.count = 0;
    for (size_t i = 0; i < watch->count; i++) {
        *CUDALOG_APPEND(job.processes, job.count) = *watch->processes[i];
        *CUDALOG_APPEND(pids, count) = watch->processes[i]->pid;
    }
    job.inspector = (cudalog_inspector){.selection = cudalog_choose_families(pids, count),
                                        .idle_threads_too = watch->all_frames,
                                        .among_many = true,
                                        .epoll = epoll_create1(EPOLL_CLOEXEC)};
    free(pids);
    CUDALOG_EACH_INSPECTED(each, &job.inspector.selection) {
        const cudalog_watched *const watched =
            find_watched(job.processes, job.count, each->task.id);
        each->uses_gpu |= watched != NULL && watched->uses_cuda;
    }
    cudalog_wake_for(watch, job.inspector.epoll);
    job.occasion = (cudalog_occasion){occasion, (double)after_ns / CUDALOG_SECOND};
    job.prints = prints;
    job.has_resumed = false;
}

/* Each member's lines stand alone, since it may have a log of its own. */
static void write_member(const cudalog_watch *watch, const cudalog_inspected *member,
                         const cudalog_watched *named, uint64_t time_ns, FILE *all) {
    char *text = NULL;
    size_t size;
    cudalog_inspection_writer writer = {cudalog_must(open_memstream(&text, &size)),
                                        &job.inspector.selection,
                                        time_ns,
                                        job.occasion,
                                        {0}};
    cudalog_write_member(&writer, member, &named->origin, named->own_pid);
    (void)fclose(writer.stream);
    cudalog_log_lines(watch, named, text);
    (void)fputs(text, all);
    cudalog_map_free(&writer.pieces);
    free(text);
}

static void await_judge(int patience_ms) {
    if (job.judge > 0) {
        poll(&(struct pollfd){.fd = job.judge, .events = POLLIN}, 1, patience_ms);
        close(job.judge);
    }
    job.judge = 0;
}

/* In a child, since looking up lines takes a while and stderr may be stalled. */
static void start_judge(const cudalog_watch *watch, const char *lines) {
    int ends[2];
    await_judge(0);
    if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) != 0) {
        return;
    }
    if (fork() == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        (void)setvbuf(stderr, NULL, _IOFBF, BUFSIZ); /* so that the job's output does not cut in */
        exit(watch->judge(lines, job.occasion.kind == CUDALOG_ON_STALL, job.prints,
                          watch->all_frames) &&
             write(ends[1], "", 1) != 1);
    }
    close(ends[1]);
    job.judge = ends[0];
}

static void complete(const cudalog_watch *watch) {
    const cudalog_selection *const selection = &job.inspector.selection;
    const uint64_t now = cudalog_clock(CLOCK_REALTIME);
    char *lines = NULL;
    size_t size;
    FILE *const all = cudalog_must(open_memstream(&lines, &size));
    cudalog_watched *members = NULL;
    size_t count = 0;
    CUDALOG_EACH_INSPECTED(each, selection) {
        if (cudalog_is_member(each)) {
            const pid_t pid = each->task.id;
            const cudalog_watched *const watched = find_watched(job.processes, job.count, pid);
            cudalog_watched *const named = CUDALOG_APPEND(members, count);
            *named = watched != NULL ? *watched
                                     : (cudalog_watched){.pid = pid,
                                                         .own_pid = pid,
                                                         .origin = cudalog_origin_of_member(each)};
            write_member(watch, each, named, now, all);
        }
    }
    (void)fclose(all);
    if (count != 0 &&
        (job.prints || (!watch->has_ended && job.occasion.kind == CUDALOG_ON_STALL))) {
        start_judge(watch, lines);
    }
    free(lines);
    free(job.processes);
    job.processes = members;
    job.count = count;
    close(job.inspector.epoll);
    cudalog_selection_free(&job.inspector.selection);
    job.occasion = (cudalog_occasion){0};
    if (job.has_resumed) {
        note_resumption(watch);
    }
}

/* True once, some time after an inspection for a stall that found the whole job moving. */
static bool stall_proved_moving(void) {
    return job.judge > 0 && read(job.judge, &(char){0}, 1) == 1;
}

static int serve_inspecting(const cudalog_watch *watch) {
    if (!is_inspecting()) {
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

static void finish_inspecting(const cudalog_watch *watch) {
    if (is_inspecting()) {
        job.prints &= watch->wait_status == 0; /* or else the summary has it */
        cudalog_finish_inspector(&job.inspector);
        complete(watch);
    }
    await_judge(MOST_MS_TO_PRINT);
    free(job.processes);
}

#define AFTER_CTRL_C (5 * CUDALOG_SECOND)
#define LONGEST_TICK CUDALOG_SECOND

static struct {
    uint64_t still_ns; /* for how long no work has finished */
    uint64_t looked_ns;
    bool has_fired; /* since some last did */
    bool is_off;
    cudalog_deadline after_ctrl_c; /* or 0 */
} stall;

static bool any_uses_cuda(const cudalog_watch *watch) {
    for (size_t i = 0; i < watch->count; i++) {
        if (watch->processes[i]->uses_cuda) {
            return true;
        }
    }
    return false;
}

static void look_for_progress(const cudalog_watch *watch, cudalog_watched *process) {
    const uint64_t before = process->progress;
    if (watch->stall_ns == 0 || process->history == NULL ||
        !cudalog_track_is_readable(process->history)) {
        return;
    }
    process->progress = process->history->head.progress;
    if (process->progress > before) {
        stall.still_ns = 0;
        stall.looked_ns = cudalog_clock(CLOCK_MONOTONIC);
        stall.has_fired = false;
        note_resumption(watch);
    }
}

/* Time counts in short ticks, so that a job is not blamed for a while that it spent under Ctrl-Z.
 */
static int keep_time(cudalog_watch *watch) {
    const uint64_t limit = watch->stall_ns;
    const uint64_t tick = limit / 10 < LONGEST_TICK ? limit / 10 + CUDALOG_MS : LONGEST_TICK;
    const uint64_t now = cudalog_clock(CLOCK_MONOTONIC);
    if (!any_uses_cuda(watch)) {
        stall.still_ns = stall.looked_ns = 0;
        stall.has_fired = false;
        return -1;
    }
    const uint64_t passed = stall.looked_ns != 0 ? now - stall.looked_ns : 0;
    if (passed < tick && stall.looked_ns != 0) {
        return (int)((tick - passed) / CUDALOG_MS) + 1;
    }
    stall.still_ns += passed < 2 * tick ? passed : 2 * tick;
    stall.looked_ns = now;
    for (size_t i = 0; i < watch->count; i++) {
        look_for_progress(watch, watch->processes[i]);
    }
    if (stall_proved_moving()) {
        stall.still_ns = 0;
        stall.has_fired = false;
    }
    if (stall.still_ns >= limit && !stall.has_fired && !is_inspecting()) {
        stall.has_fired = true;
        const cudalog_texts why_off = cudalog_folder_notes(watch->folder, CUDALOG_NOTE_TRACK);
        if (why_off.count != 0 && !stall.is_off) {
            cudalog_say(why_off.items[0], "so --stall cannot tell whether the job moves");
            stall.is_off = true;
        } else if (!stall.is_off) {
            start_inspecting(watch, CUDALOG_ON_STALL, limit, watch->prints_stalls);
        }
    }
    return (int)(tick / CUDALOG_MS);
}

static int follow_ctrl_c(cudalog_watch *watch) {
    if (watch->interrupted && stall.after_ctrl_c == 0) {
        stall.after_ctrl_c = cudalog_deadline_in(AFTER_CTRL_C);
    }
    if (stall.after_ctrl_c == 0 || cudalog_time_left(stall.after_ctrl_c) != 0) {
        return stall.after_ctrl_c != 0
                   ? (int)(cudalog_time_left(stall.after_ctrl_c) / CUDALOG_MS) + 1
                   : -1;
    }
    stall.after_ctrl_c = 0;
    if (any_uses_cuda(watch) && !is_inspecting()) {
        start_inspecting(watch, CUDALOG_ON_INTERRUPT, AFTER_CTRL_C, false);
    }
    return -1;
}

static int serve(cudalog_watch *watch) {
    if (watch->has_ended) {
        return -1;
    }
    const int patience_ms =
        cudalog_sooner(watch->stall_ns != 0 ? keep_time(watch) : -1, follow_ctrl_c(watch));
    return cudalog_sooner(patience_ms, serve_inspecting(watch));
}

static void see_go(cudalog_watch *watch, cudalog_watched *process) {
    look_for_progress(watch, process);
}

static void finish(cudalog_watch *watch) {
    for (size_t i = 0; i < watch->count; i++) {
        look_for_progress(watch, watch->processes[i]);
    }
    finish_inspecting(watch);
}

const cudalog_watcher cudalog_stall_watcher = {.see_go = see_go, .serve = serve, .finish = finish};
