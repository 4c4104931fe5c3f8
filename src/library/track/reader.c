#include "library/track/reader.h"

bool cudalog_track_is_readable(const cudalog_track_history *history) {
    return history->head.version == CUDALOG_TRACK_VERSION &&
           history->names[CUDALOG_TRACK_NAME_BYTES - 1] == '\0';
}

static uint32_t lane_count(const cudalog_track_history *history) {
    const uint32_t count = history->head.lane_count;
    return count < CUDALOG_TRACK_LANES ? count : CUDALOG_TRACK_LANES;
}

bool cudalog_track_is_behind(const cudalog_track_history *history) {
    for (uint32_t i = 0; i < lane_count(history); i++) {
        if (cudalog_lane_is_behind(&history->lanes[i])) {
            return true;
        }
    }
    return false;
}

static bool has_started(const cudalog_track_history *history, const cudalog_operation *operation) {
    return cudalog_lane_of(history, operation)->passed >= cudalog_start_mark(operation->number);
}

static bool take_turns(const cudalog_track_stream *one, const cudalog_track_stream *other) {
    return one->context == other->context &&
           (one->id == other->id ||
            (one->kind | other->kind) == (CUDALOG_STREAM_LEGACY | CUDALOG_STREAM_BLOCKING));
}

/* Whether we know why its turn has not come. */
static bool is_held_up(const cudalog_track_history *history, const cudalog_running *running,
                       const cudalog_operation *operation) {
    for (uint32_t i = 0; i < lane_count(history); i++) {
        const cudalog_operation *const other = running->firsts[i];
        if (other != NULL && (other->number < operation->number || has_started(history, other)) &&
            take_turns(&history->lanes[i].stream, &cudalog_lane_of(history, operation)->stream)) {
            return true;
        }
    }
    return operation->follows_wait != 0;
}

/* Keeps the oldest. False if one had to be left out. */
static bool add_in_order(cudalog_running *running, const cudalog_operation *operation) {
    const bool has_room = running->count < CUDALOG_MAX_LAUNCHES;
    size_t at = running->count;
    running->count += has_room;
    for (; at != 0 && running->operations[at - 1]->number > operation->number; at--) {
        if (at < CUDALOG_MAX_LAUNCHES) {
            running->operations[at] = running->operations[at - 1];
        }
    }
    if (at < CUDALOG_MAX_LAUNCHES) {
        running->operations[at] = operation;
    }
    return has_room;
}

/* The oldest that are unfinished, and always the newest. */
static void find_span(const cudalog_track_history *history, cudalog_running *out) {
    const cudalog_operation *newest = NULL;
    out->count = 0;
    for (size_t i = 0; i < CUDALOG_TRACK_OPERATIONS; i++) {
        const cudalog_operation *const operation = &history->operations[i];
        if (!cudalog_track_has_finished(history, operation)) {
            add_in_order(out, operation);
            newest = newest == NULL || operation->number > newest->number ? operation : newest;
        }
    }
    if (newest != NULL) {
        out->operations[out->count - 1] = newest;
    }
}

static void find_firsts(const cudalog_track_history *history, cudalog_running *out) {
    memset((void *)out->firsts, 0, sizeof out->firsts);
    for (size_t i = 0; i < CUDALOG_TRACK_OPERATIONS; i++) {
        const cudalog_operation *const operation = &history->operations[i];
        const cudalog_operation **const first = &out->firsts[operation->lane % CUDALOG_TRACK_LANES];
        if (!cudalog_track_has_finished(history, operation) &&
            (*first == NULL || operation->number < (*first)->number)) {
            *first = operation;
        }
    }
}

/* Stands for whatever an operation was seen to wait behind for no reason that we know. */
static const cudalog_operation UNTRACKED = {.work = CUDALOG_WORK_UNTRACKED};

/* Returns whether any of them was seen in the same place by two polls. One that is too new to have
 * been polled counts as running, unless it is held up. */
static bool find_turns(const cudalog_track_history *history, cudalog_running *out) {
    static const char *const REASONS[] = {
        [CUDALOG_NOT_BLIND] = "",
        [CUDALOG_BLIND_MARK_FAILED] = "the driver refused to mark a launch",
        [CUDALOG_BLIND_RAN_OVER] = "more work was queued than the history has room for",
        [CUDALOG_BLIND_OLD_CALL] = "the program launches through a call that is not followed"};
    const uint32_t blindness = history->head.blindness;
    const uint64_t polled_ns = history->head.polled_ns;
    bool stood_still = false;
    bool fits = true;
    out->count = 0;
    find_firsts(history, out);
    for (uint32_t i = 0; i < lane_count(history); i++) {
        const cudalog_operation *const first = out->firsts[i];
        if (first != NULL && has_started(history, first)) {
            stood_still |= history->lanes[i].moved_ns + CUDALOG_TRACK_POLL_NS <= polled_ns;
            fits &= add_in_order(out, first);
        } else if (first != NULL && !is_held_up(history, out, first)) {
            if (first->time_ns >= polled_ns ||
                history->lanes[i].polled < cudalog_start_mark(first->number)) {
                fits &= add_in_order(out, first);
            } else if (out->count == 0 || out->operations[0] != &UNTRACKED) {
                fits &= add_in_order(out, &UNTRACKED);
            }
        }
    }
    out->unknown = blindness >= CUDALOG_COUNT_OF(REASONS)   ? "it is damaged"
                   : blindness != CUDALOG_NOT_BLIND || fits ? REASONS[blindness]
                                                            : "more than 16 streams were busy";
    if (out->unknown[0] != '\0') {
        out->count = 0;
    }
    return stood_still;
}

void cudalog_track_find_running(const cudalog_track_history *history, cudalog_running *out) {
    if (history->head.is_frozen) {
        cudalog_track_find_suspects(history, 0, out);
        return;
    }
    find_turns(history, out);
    if (out->count == 0 && out->unknown[0] == '\0') {
        find_span(history, out);
        out->count = out->count != 0;
    }
}

/* The last poll shows the fault if it came soon enough before the driver learnt of it. In case that
 * takes less time than we think, something must also have stood still. With no mark left to ask
 * about, there was nothing for a later poll to learn. */
void cudalog_track_find_suspects(const cudalog_track_history *history, uint64_t known_ns,
                                 cudalog_running *out) {
    const uint64_t asked_ns = history->head.asked_ns;
    const uint64_t looked_ns = history->head.looked_ns;
    const uint64_t news_ns = asked_ns != 0 && looked_ns >= asked_ns ? looked_ns : known_ns;
    const bool is_timely = news_ns - history->head.polled_ns <= CUDALOG_TRACK_TIMELY_NS;
    const bool stood_still = find_turns(history, out);
    const bool is_behind = cudalog_track_is_behind(history);
    if (out->unknown[0] != '\0' && (is_timely || history->head.blindness != CUDALOG_NOT_BLIND)) {
        return;
    }
    if (is_timely && is_behind &&
        (out->count == 0 || (out->count == 1 && out->operations[0] == &UNTRACKED))) {
        out->count = 0;
        out->unknown = "work that is not tracked was running";
    } else if (is_behind && !(is_timely && stood_still)) {
        find_span(history, out);
        out->unknown = CUDALOG_TRACKED_SPAN;
    } else if (out->count == 0 && out->unknown[0] == '\0') {
        out->unknown = "all the work that was tracked had finished";
    }
}

const cudalog_operation *cudalog_track_latest_launch(const cudalog_track_history *history) {
    const cudalog_operation *latest = NULL;
    for (size_t i = 0; i < CUDALOG_TRACK_OPERATIONS; i++) {
        const cudalog_operation *const operation = &history->operations[i];
        if (operation->number > (latest != NULL ? latest->number : 0) &&
            operation->work <= CUDALOG_WORK_GRAPH) {
            latest = operation;
        }
    }
    return latest;
}

const cudalog_allocation *cudalog_track_allocation_at(const cudalog_allocation *table,
                                                      uint64_t address) {
    const cudalog_allocation *latest = NULL;
    for (size_t i = 0; i < CUDALOG_TRACK_ALLOCATIONS; i++) {
        const cudalog_allocation *const allocation = &table[i];
        if (address - allocation->address >= allocation->bytes ||
            allocation->kind == CUDALOG_MEMORY_PHYSICAL) {
            continue;
        }
        if (allocation->released == CUDALOG_NOT_RELEASED) {
            return allocation;
        }
        latest = latest == NULL || allocation->number > latest->number ? allocation : latest;
    }
    return latest;
}

static const char *name_at(const cudalog_track_history *history, uint32_t offset) {
    return &history->names[offset % CUDALOG_TRACK_NAME_BYTES];
}

cudalog_caller cudalog_track_caller(const cudalog_track_history *history, cudalog_track_site site,
                                    cudalog_caller_room *room) {
    cudalog_caller caller = {.call_site = room->native, .python_frames = room->python};
    while (site.native != 0 && caller.call_site_depth < CUDALOG_MAX_FRAMES) {
        const cudalog_track_frame frame = history->frames[site.native % CUDALOG_TRACK_FRAMES];
        room->native[caller.call_site_depth++] =
            (cudalog_frame){name_at(history, frame.file), frame.number};
        site.native = frame.caller;
    }
    while (site.python != 0 && caller.python_depth < CUDALOG_MAX_PYTHON_FRAMES) {
        const cudalog_track_frame frame = history->frames[site.python % CUDALOG_TRACK_FRAMES];
        room->python[caller.python_depth++] = (cudalog_python_frame){
            name_at(history, frame.file), name_at(history, frame.function), (int32_t)frame.number};
        site.python = frame.caller;
    }
    return caller;
}

cudalog_launch cudalog_track_launch(const cudalog_track_history *history,
                                    const cudalog_operation *operation, cudalog_caller caller) {
    cudalog_launch launch = {
        .work = (cudalog_work_kind)operation->work,
        .kernel = name_at(history, cudalog_kernel_in(history, operation)->name),
        .time_ns = operation->time_ns,
        .launches_since = operation->number != 0 && operation->work != CUDALOG_WORK_CAPTURED &&
                                  history->head.launches > operation->launches
                              ? history->head.launches - operation->launches
                              : 0,
        .caller = caller};
    memcpy(launch.grid_dim, operation->grid_dim, sizeof launch.grid_dim);
    memcpy(launch.block_dim, operation->block_dim, sizeof launch.block_dim);
    return launch;
}
