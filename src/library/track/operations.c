#include "library/track/operations.h"

#include "library/incident/codes.h"
#include "library/os/clock.h"
#include "library/sources/switches.h"
#include "library/track/graphs.h"
#include "library/track/kernels.h"
#include "library/track/lanes.h"
#include "library/track/own_calls.h"
#include "library/track/poller.h"
#include "library/track/reader.h"
#include "library/track/sites.h"
#include "library/track/store.h"

#include <stdatomic.h>

enum {
    WAIT_PLACES = 256
};

/* What a call keeps when it has no operation. Any other value is its lane and its number. */
enum {
    CAPTURED = 0,
    UNMARKED = 1
};

/* The number that the next operation had when each stream last waited, and when all did. Guarded by
 * the tracking lock. */
static struct {
    uint64_t stream_id;
    uint64_t number;
} waits[WAIT_PLACES];
static uint64_t last_wait_of_all;

static CUDALOG_THREAD_LOCAL uint64_t under_way; /* a number, or 0 */

static int describe(uint64_t handle, cudalog_track_stream *stream) {
    unsigned flags = 0;
    uint64_t green;
    const int result = handle > CUDALOG_CU_STREAM_PER_THREAD
                           ? CUDALOG_OWN_CALL(cuStreamGetFlags, handle, &flags)
                           : 0;
    stream->kind = handle == CUDALOG_CU_STREAM_LEGACY              ? CUDALOG_STREAM_LEGACY
                   : (flags & CUDALOG_CU_STREAM_NON_BLOCKING) != 0 ? CUDALOG_STREAM_NON_BLOCKING
                                                                   : CUDALOG_STREAM_BLOCKING;
    return result != 0 ? result
                       : CUDALOG_OWN_CALL(cuStreamGetCtx_v2, handle, &stream->context, &green);
}

/* Leaves `context` 0 for a stream that is capturing, where a mark would become part of the graph.
 * The runtime tries calls before it has a context, to see whether it needs one. */
static int examine(uint64_t handle, cudalog_track_stream *stream) {
    static CUDALOG_THREAD_LOCAL cudalog_track_stream last;
    uint64_t current = 0;
    if (handle <= CUDALOG_CU_STREAM_PER_THREAD &&
        (CUDALOG_OWN_CALL(cuCtxGetCurrent, &current) != 0 || current == 0)) {
        return CUDALOG_CUDA_ERROR_INVALID_CONTEXT;
    }
    int capturing = 0;
    int result = CUDALOG_OWN_CALL(cuStreamIsCapturing, handle, &capturing);
    if (result != 0 || capturing != 0 ||
        (result = CUDALOG_OWN_CALL(cuStreamGetId, handle, &stream->id)) != 0) {
        return result;
    }
    if (stream->id == last.id && last.context != 0 && (current == 0 || current == last.context)) {
        *stream = last;
    } else if ((result = describe(handle, stream)) == 0) {
        last = *stream;
    }
    return result;
}

void cudalog_note_wait(const cudalog_driver_call *call) {
    const bool of_all = call->kind->stream_word == CUDALOG_NO_STREAM;
    cudalog_track_stream stream = {0};
    if (!of_all && (examine(cudalog_call_stream(call), &stream) != 0 || stream.context == 0)) {
        return;
    }
    cudalog_store_lock();
    if (of_all) {
        last_wait_of_all = cudalog_store_next_number();
    } else {
        waits[stream.id % WAIT_PLACES].stream_id = stream.id;
        waits[stream.id % WAIT_PLACES].number = cudalog_store_next_number();
    }
    cudalog_store_unlock();
}

static bool has_waited(const cudalog_lane *lane) {
    const size_t at = lane->stream.id % WAIT_PLACES;
    return last_wait_of_all > lane->latest_operation ||
           (waits[at].stream_id == lane->stream.id && waits[at].number > lane->latest_operation);
}

static cudalog_operation *place_of(uint64_t number) {
    return &cudalog_store_history()->operations[number % CUDALOG_TRACK_OPERATIONS];
}

/* Passes over the numbers whose place holds unfinished work, so that a stream which is stuck keeps
 * its history however far the others run on. Returns the number, or 0. */
static uint64_t add(cudalog_operation *operation) {
    cudalog_track_history *const history = cudalog_store_history();
    cudalog_lane *const lane = &history->lanes[operation->lane];
    const size_t most_tries =
        history->head.blindness == CUDALOG_NOT_BLIND ? CUDALOG_TRACK_OPERATIONS : 1;
    for (size_t i = 0; i < most_tries; i++) {
        const uint64_t number = cudalog_store_take_number();
        cudalog_operation *const place = place_of(number);
        if (cudalog_track_has_finished(history, place)) {
            history->head.launches += operation->work <= CUDALOG_WORK_GRAPH;
            operation->launches = history->head.launches;
            operation->follows_wait = has_waited(lane);
            *place = *operation;
            atomic_signal_fence(memory_order_release); /* a kill finds it whole or free */
            __builtin_prefetch(place_of(number + 1) + 1);
            return lane->latest_operation = place->number = number;
        }
    }
    return 0;
}

static void drop(uint64_t number) {
    cudalog_store_lock();
    cudalog_operation *const operation = place_of(number);
    if (operation->number == number) {
        cudalog_store_history()->head.launches -= operation->work <= CUDALOG_WORK_GRAPH;
        operation->number = 0;
    }
    cudalog_store_unlock();
}

/* Gives the operation a lane and a number. Returns what its call is to keep. */
static uint64_t enter(cudalog_operation *operation, const cudalog_track_stream *stream) {
    cudalog_store_lock();
    uint32_t lane = 0;
    const bool has_lane = cudalog_lane_claim(stream, &lane);
    operation->lane = (uint16_t)lane;
    const uint64_t number = has_lane ? add(operation) : 0;
    cudalog_store_unlock();
    if (number != 0) {
        return number * CUDALOG_TRACK_LANES + operation->lane;
    }
    if (has_lane) {
        cudalog_lane_leave(operation->lane);
    }
    cudalog_store_go_blind(CUDALOG_BLIND_RAN_OVER);
    return UNMARKED;
}

static void mark(uint32_t lane, uint64_t stream, uint64_t number) {
    const int result = cudalog_lane_mark(lane, stream, number);
    if (result == 0) {
        cudalog_poller_wake();
    } else if (!cudalog_code_is_sticky(result)) { /* after a fault, nothing passes anyway */
        cudalog_store_go_blind(CUDALOG_BLIND_MARK_FAILED);
    }
}

void cudalog_operation_begin(const cudalog_driver_call *call) {
    static const uint8_t WORK[] = {[CUDALOG_DOES_LAUNCH] = CUDALOG_WORK_KERNEL,
                                   [CUDALOG_DOES_LAUNCH_EX] = CUDALOG_WORK_KERNEL,
                                   [CUDALOG_DOES_GRAPH] = CUDALOG_WORK_GRAPH,
                                   [CUDALOG_DOES_COPY] = CUDALOG_WORK_COPY,
                                   [CUDALOG_DOES_COPY_2D] = CUDALOG_WORK_COPY,
                                   [CUDALOG_DOES_COPY_3D] = CUDALOG_WORK_COPY,
                                   [CUDALOG_DOES_MEMSET] = CUDALOG_WORK_MEMSET,
                                   [CUDALOG_DOES_STREAM_VALUE] = CUDALOG_WORK_STREAM_VALUE};
    const uint64_t handle = cudalog_call_stream(call);
    cudalog_track_stream stream = {0};
    const int result = examine(handle, &stream);
    if (result != 0 || stream.context == 0 || cudalog_store_history()->head.is_frozen) {
        *call->kept = result == 0 && stream.context == 0 ? CAPTURED : UNMARKED;
        return;
    }
    cudalog_operation operation = {.work = WORK[call->kind->effect]};
    if (operation.work == CUDALOG_WORK_KERNEL) {
        const cudalog_kernel_call kernel = cudalog_call_kernel(call);
        cudalog_describe_kernel(&kernel, call->kernel, &operation);
    } else if (operation.work == CUDALOG_WORK_GRAPH) {
        operation.parts = cudalog_kernels_of_graph(call->words[0]);
    }
    operation.site = cudalog_site_here((uint64_t)operation.kernel << 16 | call->kind->id,
                                       operation.work <= CUDALOG_WORK_GRAPH);
    operation.time_ns = cudalog_clock(CUDALOG_WALL_CLOCK);
    *call->kept = enter(&operation, &stream);
    if (*call->kept != UNMARKED) {
        under_way = *call->kept / CUDALOG_TRACK_LANES;
        mark(operation.lane, handle, cudalog_start_mark(under_way));
    }
}

const cudalog_operation *cudalog_operation_under_way(void) {
    return under_way != 0 && place_of(under_way)->number == under_way ? place_of(under_way) : NULL;
}

/* A call that waits for its own work may be the one that it fails of. */
static bool may_have_faulted(const cudalog_driver_call *call) {
    return cudalog_code_is_sticky(call->result) &&
           (call->kind->effect > CUDALOG_DOES_GRAPH || cudalog_launches_block());
}

/* Whether the work has finished by the time that its call returns, as a rule. */
static bool waits_for_work(const cudalog_call_kind *kind) {
    return kind->stream_word == CUDALOG_NO_STREAM && kind->effect != CUDALOG_DOES_LAUNCH_EX;
}

void cudalog_operation_end(const cudalog_driver_call *call) {
    cudalog_track_head *const head = &cudalog_store_history()->head;
    const uint64_t number = *call->kept / CUDALOG_TRACK_LANES;
    const uint32_t lane = (uint32_t)(*call->kept % CUDALOG_TRACK_LANES);
    under_way = 0;
    if (number == 0) {
        if (*call->kept == UNMARKED && call->result == 0) {
            head->progress++;
            if (!head->is_frozen) {
                cudalog_store_go_blind(CUDALOG_BLIND_MARK_FAILED);
            }
        } else if (call->result == 0 && call->kind->effect <= CUDALOG_DOES_LAUNCH_EX) {
            cudalog_graphs_note_capture(call);
        }
        return;
    }
    if (call->result == 0) {
        mark(lane, cudalog_call_stream(call), cudalog_end_mark(number));
    } else if (!may_have_faulted(call)) {
        drop(number);
    }
    if (call->result == 0 && cudalog_lane_is_overdue(lane)) {
        /* A poll that has lost its processor midway must end before the history runs over. */
        cudalog_poll_now(number % 256 == 0);
    } else if (call->result == 0 && waits_for_work(call->kind)) {
        cudalog_poll_after_wait();
    }
    cudalog_lane_leave(lane);
}
