/* Answers from a history, in its own process or in another. Nothing here locks or allocates, and no
 * content makes it read outside the history. */
#ifndef CUDALOG_TRACK_READER_H
#define CUDALOG_TRACK_READER_H

#include "library/record/tracked.h"
#include "library/track/history.h"

/* Whether it has our layout. Ask this first of one from another process. */
bool cudalog_track_is_readable(const cudalog_track_history *history);

static inline const cudalog_lane *cudalog_lane_of(const cudalog_track_history *history,
                                                  const cudalog_operation *operation) {
    return &history->lanes[operation->lane % CUDALOG_TRACK_LANES];
}

static inline const cudalog_track_kernel *cudalog_kernel_in(const cudalog_track_history *history,
                                                            const cudalog_operation *operation) {
    return &history->kernels[operation->kernel % CUDALOG_TRACK_KERNELS];
}

typedef struct cudalog_word_ring {
    const _Atomic uint64_t *given;
    const uint64_t *words;
    uint64_t room; /* a power of two */
} cudalog_word_ring;

/* The ring that has a kernel's arguments. Those of graphs have their own, and so last longer. */
static inline cudalog_word_ring cudalog_word_ring_of(const cudalog_track_history *history,
                                                     const cudalog_operation *kernel) {
    return kernel->work == CUDALOG_WORK_CAPTURED
               ? (cudalog_word_ring){&history->captured_word_count, history->captured_words,
                                     CUDALOG_TRACK_CAPTURED_WORDS}
               : (cudalog_word_ring){&history->launch_word_count, history->launch_words,
                                     CUDALOG_TRACK_LAUNCH_WORDS};
}

/* Whether it has a mark that it was not seen to pass. */
static inline bool cudalog_lane_is_behind(const cudalog_lane *lane) {
    return lane->passed < lane->queued;
}

/* Whether any lane has. */
bool cudalog_track_is_behind(const cudalog_track_history *history);

/* As of the last poll. A free place counts as finished. */
static inline bool cudalog_track_has_finished(const cudalog_track_history *history,
                                              const cudalog_operation *operation) {
    return operation->number == 0 ||
           cudalog_lane_of(history, operation)->passed >= cudalog_end_mark(operation->number);
}

typedef struct cudalog_running {
    const char *unknown; /* why it cannot be told, or "". Any operations then span the suspects */
    size_t count;
    const cudalog_operation *operations[CUDALOG_MAX_LAUNCHES]; /* oldest first */

    /* Room to work in: the first unfinished operation of each lane, or NULL. */
    const cudalog_operation *firsts[CUDALOG_TRACK_LANES];
} cudalog_running;

/* Finds the work whose turn had come at the last poll, and which had not finished. If all that is
 * unfinished is waiting, it gives the oldest. */
void cudalog_track_find_running(const cudalog_track_history *history, cudalog_running *out);

/* Finds the work that may have caused a fault which the driver knew of by `known_ns`. */
void cudalog_track_find_suspects(const cudalog_track_history *history, uint64_t known_ns,
                                 cudalog_running *out);

/* The latest kernel or graph. NULL if the history has none. */
const cudalog_operation *cudalog_track_latest_launch(const cudalog_track_history *history);

/* Of a history's `allocations` or `tensors`: the live one that holds the address, or else the one
 * that did last, or NULL. */
const cudalog_allocation *cudalog_track_allocation_at(const cudalog_allocation *table,
                                                      uint64_t address);

typedef struct cudalog_caller_room {
    cudalog_frame native[CUDALOG_MAX_FRAMES];
    cudalog_python_frame python[CUDALOG_MAX_PYTHON_FRAMES];
} cudalog_caller_room;

/* The frames are in `room`, and their names in the history. */
cudalog_caller cudalog_track_caller(const cudalog_track_history *history, cudalog_track_site site,
                                    cudalog_caller_room *room);

/* An operation that is a cudalog_work_kind, as records show it. */
cudalog_launch cudalog_track_launch(const cudalog_track_history *history,
                                    const cudalog_operation *operation, cudalog_caller caller);

#endif
