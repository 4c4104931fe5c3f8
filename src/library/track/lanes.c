#include "library/track/lanes.h"

#include "library/base/hash.h"
#include "library/incident/codes.h"
#include "library/os/clock.h"
#include "library/os/pages.h"
#include "library/track/cupti_api.h"
#include "library/track/own_calls.h"
#include "library/track/reader.h"
#include "library/track/store.h"

enum {
    MOST_MARKS = 1 << 18,
    LANES_KEPT = 64, /* beyond these, an idle lane is used again, with its events */
    HINTS = 1024,
    OVERDUE_MARKS = 2560 /* a stream queues 1,022 launches, and then makes its caller wait */
};

typedef struct mark {
    _Atomic(struct mark *) next;
    uint64_t event; /* 0 until it is needed */
    uint64_t number;
    uint64_t ordinal; /* counts the lane's marks */
} mark;

/* A lane's marks, linked from the oldest to the newest. Those before the last that was passed go on
 * a stack, so that the few in use stay in the processor's cache, with the driver's records. */
typedef struct {
    /* Each store to these two releases the mark, and what came before it, to the other side. */
    _Atomic(mark *) newest;
    _Atomic(mark *) last_passed;
    mark *oldest;
    mark *spare;
    atomic_bool is_claimed;
    int32_t tid; /* guarded by the tracking lock; 0 once its context has ended */
} queue;

static struct {
    atomic_size_t mark_count;
    uint32_t hints[HINTS]; /* guarded by the tracking lock, as is `turn` */
    uint32_t turn;
    queue queues[CUDALOG_TRACK_LANES];
    mark marks[MOST_MARKS];
} * all;

bool cudalog_lanes_map(void) {
    static cudalog_pages pages;
    return (all = cudalog_pages_of(&pages, sizeof *all)) != NULL;
}

static cudalog_lane *lane_at(uint32_t index) {
    return &cudalog_store_history()->lanes[index];
}

/* NULL once they have run out. */
static mark *new_mark(void) {
    const size_t at = all->mark_count++;
    return at < MOST_MARKS ? &all->marks[at] : NULL;
}

static bool is_ours(uint32_t index, const cudalog_track_stream *stream) {
    const cudalog_track_stream *const its = &lane_at(index)->stream;
    return all->queues[index].tid == cudalog_tid() && its->id == stream->id &&
           its->context == stream->context;
}

static bool is_spare(uint32_t index, uint64_t context, bool takes_idle) {
    const queue *const own = &all->queues[index];
    const cudalog_lane *const lane = lane_at(index);
    return !own->is_claimed && (own->tid == 0 || (takes_idle && lane->stream.context == context &&
                                                  !cudalog_lane_is_behind(lane)));
}

/* CUDALOG_TRACK_LANES if there is none. */
static uint32_t find_spare(uint64_t context) {
    _Atomic uint32_t *const count = &cudalog_store_history()->head.lane_count;
    for (uint32_t i = 0; i < *count; i++) {
        all->turn = (all->turn + 1) % *count;
        if (is_spare(all->turn, context, *count >= LANES_KEPT)) {
            return all->turn;
        }
    }
    mark *const first = *count < CUDALOG_TRACK_LANES ? new_mark() : NULL;
    if (first == NULL) {
        return CUDALOG_TRACK_LANES;
    }
    queue *const own = &all->queues[*count];
    own->newest = own->last_passed = own->oldest = first;
    return (*count)++;
}

static void gather_spare(queue *own) {
    for (const mark *const kept = own->last_passed; own->oldest != kept;) {
        mark *const passed = own->oldest;
        own->oldest = passed->next;
        atomic_store_explicit(&passed->next, own->spare, memory_order_relaxed);
        own->spare = passed;
    }
}

static void take_over(uint32_t index, const cudalog_track_stream *stream) {
    queue *const own = &all->queues[index];
    cudalog_lane *const lane = lane_at(index);
    if (own->tid == 0) {
        own->last_passed = own->newest;
        gather_spare(own);
        own->oldest->event = 0;
        for (mark *each = own->spare; each != NULL; each = each->next) {
            each->event = 0;
        }
    }
    own->tid = cudalog_tid();
    lane->stream = *stream;
    lane->latest_operation = 0;
}

bool cudalog_lane_claim(const cudalog_track_stream *stream, uint32_t *index) {
    uint32_t *const hint =
        &all->hints[cudalog_hash_word(stream->id, (uint64_t)cudalog_tid() << 32) % HINTS];
    const uint32_t count = cudalog_store_history()->head.lane_count;
    uint32_t at = *hint;
    if (!is_ours(at, stream)) {
        for (at = 0; at < count && !is_ours(at, stream);) {
            at++;
        }
        if (at == count) {
            at = find_spare(stream->context);
            if (at == CUDALOG_TRACK_LANES) {
                return false;
            }
            take_over(at, stream);
        }
    }
    atomic_store_explicit(&all->queues[at].is_claimed, true, memory_order_relaxed);
    *index = *hint = at;
    return true;
}

void cudalog_lane_leave(uint32_t index) {
    atomic_store_explicit(&all->queues[index].is_claimed, false, memory_order_release);
}

static int create_event(uint64_t context, uint64_t *event) {
    int result = CUDALOG_OWN_CALL(cuCtxPushCurrent_v2, context);
    if (result == 0) {
        result = CUDALOG_OWN_CALL(cuEventCreate, event, CUDALOG_CU_EVENT_DISABLE_TIMING);
        CUDALOG_OWN_CALL(cuCtxPopCurrent_v2, &context);
    }
    return result;
}

int cudalog_lane_mark(uint32_t index, uint64_t stream, uint64_t number) {
    queue *const own = &all->queues[index];
    cudalog_lane *const lane = lane_at(index);
    gather_spare(own);
    if (own->spare == NULL && (own->spare = new_mark()) == NULL) {
        return CUDALOG_CUDA_ERROR_OUT_OF_MEMORY;
    }
    mark *const next = own->spare;
    int result = next->event == 0 ? create_event(lane->stream.context, &next->event) : 0;
    if (result == 0) {
        result = CUDALOG_OWN_CALL(cuEventRecord, next->event, stream);
    }
    if (result == 0) {
        mark *const newest = own->newest;
        own->spare = next->next;
        next->number = number;
        next->ordinal = newest->ordinal + 1;
        atomic_store_explicit(&newest->next, next, memory_order_relaxed);
        atomic_store_explicit(&own->newest, next, memory_order_release);
        lane->queued = number; /* the poller sets `is_asleep`, and then reads this */
    }
    return result;
}

bool cudalog_lane_is_overdue(uint32_t index) {
    const queue *const own = &all->queues[index];
    const mark *const newest = own->newest;
    const mark *const passed = own->last_passed;
    return own->spare == NULL && newest->ordinal - passed->ordinal > OVERDUE_MARKS;
}

bool cudalog_any_lane_is_behind(void) {
    return cudalog_track_is_behind(cudalog_store_history());
}

static mark *mark_after(mark *start, uint64_t steps) {
    for (; steps != 0; steps--) {
        start = start->next;
    }
    return start;
}

/* Mostly the GPU has passed all of a lane's marks, or none. So the search tries the last, then the
 * first, and only then bisects. */
static int poll_lane(uint32_t index, uint64_t began_ns) {
    cudalog_track_head *const head = &cudalog_store_history()->head;
    queue *const own = &all->queues[index];
    cudalog_lane *const lane = lane_at(index);
    mark *const newest = own->newest;
    const uint64_t newest_number = newest->number;
    mark *passed = own->last_passed;
    uint64_t open = newest->ordinal - passed->ordinal; /* the marks after it that are in doubt */
    for (size_t tries = 0; open != 0; tries++) {
        const uint64_t steps = tries == 0 ? open : tries == 1 ? 1 : (open + 1) / 2;
        mark *const tried = tries == 0 ? newest : mark_after(passed, steps);
        head->asked_ns = cudalog_clock(CUDALOG_WALL_CLOCK);
        const int result = CUDALOG_OWN_CALL(cuEventQuery, tried->event);
        if (result == CUDALOG_CUDA_ERROR_NOT_READY) {
            open = steps - 1;
            continue;
        }
        if (result != 0) {
            return result;
        }
        open -= steps;
        const uint64_t number = tried->number;
        own->last_passed = passed = tried;
        lane->moved_ns = began_ns;
        lane->passed = number;
        head->progress++;
    }
    lane->polled = newest_number;
    return 0;
}

int cudalog_lanes_poll(void) {
    cudalog_track_head *const head = &cudalog_store_history()->head;
    const uint64_t began_ns = cudalog_clock(CUDALOG_WALL_CLOCK);
    for (uint32_t i = 0; i < head->lane_count; i++) {
        const int result = cudalog_lane_is_behind(lane_at(i)) ? poll_lane(i, began_ns) : 0;
        if (result != 0) {
            return result;
        }
    }
    head->polled_ns = began_ns;
    head->asked_ns = 0;
    return 0;
}

bool cudalog_any_lane_stood_still(void) {
    const cudalog_track_head *const head = &cudalog_store_history()->head;
    for (uint32_t i = 0; i < head->lane_count; i++) {
        if (cudalog_lane_is_behind(lane_at(i)) && lane_at(i)->moved_ns != head->polled_ns) {
            return true;
        }
    }
    return false;
}

void cudalog_lanes_end_context(uint64_t context) {
    for (uint32_t i = 0; i < cudalog_store_history()->head.lane_count; i++) {
        if (lane_at(i)->stream.context == context) {
            all->queues[i].tid = 0;
            lane_at(i)->passed = cudalog_start_mark(cudalog_store_next_number()) - 1;
        }
    }
}
