/* Decides when to inspect the job: quietly, or with --stall aloud, when its GPU work stops
 * finishing, and at Ctrl-C. */
#include "command/common/terminal.h"
#include "command/watch/folder.h"
#include "command/watch/looks.h"
#include "inject/protocol.h"
#include "library/track/reader.h"

#define LONGEST_TICK CUDALOG_SECOND
/* Before a quiet look. Each that proves needless adds half a second, so that a server which is
 * often idle is seldom looked at. */
#define SHORTEST_STANDSTILL (3 * CUDALOG_SECOND)
#define LONGEST_STANDSTILL (60 * CUDALOG_SECOND)

static struct {
    uint64_t still_ns; /* for how long no work has finished */
    uint64_t looked_ns;
    bool has_fired; /* since some last did */
    bool is_off;
    uint64_t quiet_ns; /* `still_ns` at the last quiet look since then, or 0 */
    uint64_t needless_looks;
} stall;

static bool any_uses_cuda(const cudalog_watch *watch, bool tracked) {
    for (size_t i = 0; i < watch->count; i++) {
        if (watch->processes[i]->uses_cuda && (!tracked || watch->processes[i]->history != NULL)) {
            return true;
        }
    }
    return false;
}

static void start_again(void) {
    stall.needless_looks += stall.quiet_ns != 0;
    stall.still_ns = stall.quiet_ns = 0;
    stall.has_fired = false;
}

/* Work that is given to an idle GPU counts too, since the process may die before it has polled. */
static void look_for_progress(const cudalog_watch *watch, cudalog_watched *process) {
    if (process->history == NULL || !cudalog_track_is_readable(process->history)) {
        return;
    }
    const bool is_idle = !cudalog_track_is_behind(process->history);
    const uint64_t progress = process->history->head.progress;
    const bool has_moved = progress > process->progress || (process->was_idle && !is_idle);
    process->progress = progress;
    process->was_idle = is_idle;
    if (has_moved) {
        start_again();
        stall.looked_ns = cudalog_clock(CUDALOG_STEADY_CLOCK);
        cudalog_note_resumption(watch);
    }
}

static void fire(cudalog_watch *watch) {
    stall.has_fired = true;
    const cudalog_texts why_off = cudalog_folder_notes(watch->folder, CUDALOG_NOTE_TRACK);
    if (why_off.count != 0 && !stall.is_off) {
        cudalog_say(why_off.items[0], "so --stall cannot tell whether the job moves");
        stall.is_off = true;
    } else if (!stall.is_off) {
        cudalog_start_look(
            watch, (cudalog_occasion){CUDALOG_ON_STALL, (double)watch->stall_ns / CUDALOG_SECOND});
    }
}

/* While the job stands, it is looked at again each time that has lasted twice as long. A look must
 * not hold up --stall's, nor replace it. */
static bool quiet_look_is_due(const cudalog_watch *watch) {
    const uint64_t patience = SHORTEST_STANDSTILL + stall.needless_looks * CUDALOG_SECOND / 2;
    const uint64_t due = stall.quiet_ns != 0             ? 2 * stall.quiet_ns + SHORTEST_STANDSTILL
                         : patience < LONGEST_STANDSTILL ? patience
                                                         : LONGEST_STANDSTILL;
    return stall.still_ns >= due && any_uses_cuda(watch, true) &&
           (watch->stall_ns == 0 || stall.still_ns + SHORTEST_STANDSTILL < watch->stall_ns);
}

/* Time counts in short ticks, so that a job is not blamed for the time it spent under Ctrl-Z. */
static int keep_time(cudalog_watch *watch) {
    const uint64_t limit = watch->stall_ns != 0 ? watch->stall_ns : SHORTEST_STANDSTILL;
    const uint64_t tick = limit / 10 < LONGEST_TICK ? limit / 10 + CUDALOG_MS : LONGEST_TICK;
    const uint64_t now = cudalog_clock(CUDALOG_STEADY_CLOCK);
    if (!any_uses_cuda(watch, watch->stall_ns == 0)) {
        start_again();
        stall.looked_ns = 0;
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
    if (cudalog_stall_proved_moving()) {
        start_again();
    }
    if (!cudalog_is_looking() && watch->stall_ns != 0 && stall.still_ns >= limit &&
        !stall.has_fired) {
        fire(watch);
    } else if (!cudalog_is_looking() && quiet_look_is_due(watch)) {
        stall.quiet_ns = stall.still_ns;
        const uint64_t seconds = stall.still_ns / CUDALOG_SECOND;
        cudalog_start_look(watch, (cudalog_occasion){CUDALOG_ON_STANDSTILL, (double)seconds});
    }
    return (int)(tick / CUDALOG_MS);
}

static int serve(cudalog_watch *watch) {
    if (watch->has_ended) {
        return -1;
    }
    const int patience_ms = keep_time(watch);
    if (watch->interrupted || watch->terminated) {
        cudalog_log_quiet_look(watch); /* we may be killed next */
    }
    if (watch->interrupted && any_uses_cuda(watch, false) && !cudalog_is_looking()) {
        cudalog_start_look(watch, (cudalog_occasion){CUDALOG_ON_INTERRUPT, 0});
    }
    return cudalog_sooner(patience_ms, cudalog_serve_look(watch));
}

static void see_go(cudalog_watch *watch, cudalog_watched *process) {
    look_for_progress(watch, process);
    if (process->uses_cuda) {
        cudalog_note_going();
    }
}

static void finish(cudalog_watch *watch) {
    for (size_t i = 0; i < watch->count; i++) {
        look_for_progress(watch, watch->processes[i]);
    }
    cudalog_finish_looks(watch);
}

const cudalog_watcher cudalog_stall_watcher = {.see_go = see_go, .serve = serve, .finish = finish};
