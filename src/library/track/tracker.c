#include "library/track/tracker.h"

#include "library/track/allocations.h"
#include "library/track/evidence.h"
#include "library/track/graphs.h"
#include "library/track/kernels.h"
#include "library/track/lanes.h"
#include "library/track/operations.h"
#include "library/track/own_calls.h"
#include "library/track/poller.h"

#include <errno.h>
#include <stdatomic.h>

static atomic_bool started;

static const cudalog_tracked *evidence_for(const cudalog_record *incident,
                                           cudalog_tracked_room *room) {
    return started ? cudalog_evidence_for(incident, room) : NULL;
}

const cudalog_tracker cudalog_own_tracker = {cudalog_is_in_own_call, evidence_for};

/* A primary context that is made again has its old handle, and a new id. */
static _Atomic uint64_t primary_ids[CUDALOG_TRACK_DEVICES];

static bool is_active(int device) {
    unsigned flags;
    int active = 0;
    return CUDALOG_OWN_CALL(cuDevicePrimaryCtxGetState, device, &flags, &active) == 0 && active;
}

static uint64_t id_of(uint64_t context) {
    uint64_t id = 0;
    CUDALOG_OWN_CALL(cuCtxGetId, context, &id);
    return id;
}

/* 0 unless it is active. */
static uint64_t primary_of(int device) {
    uint64_t context = 0;
    if (is_active(device) && CUDALOG_OWN_CALL(cuDevicePrimaryCtxRetain, &context, device) == 0) {
        primary_ids[(unsigned)device % CUDALOG_TRACK_DEVICES] = id_of(context);
        CUDALOG_OWN_CALL(cuDevicePrimaryCtxRelease_v2, device);
    }
    return context;
}

/* A context takes its events and its memory along. */
static void context_may_end(const cudalog_driver_call *call) {
    cudalog_poller_pause();
    *call->kept = call->kind->effect == CUDALOG_DOES_END_CONTEXT ? call->words[0]
                                                                 : primary_of((int)call->words[0]);
}

/* A call that failed may have destroyed the events all the same. */
static void context_may_have_ended(const cudalog_driver_call *call) {
    const uint64_t context = *call->kept;
    const int device = (int)call->words[0];
    const bool lives =
        context == 0 || (call->kind->effect == CUDALOG_DOES_RELEASE_PRIMARY && is_active(device) &&
                         id_of(context) == primary_ids[(unsigned)device % CUDALOG_TRACK_DEVICES]);
    cudalog_poller_resume(lives ? 0 : context);
    if (!lives && call->result == 0) {
        cudalog_allocations_end_context(context);
    }
}

static void on_entry(const cudalog_driver_call *call) {
    const cudalog_call_kind *const kind = call->kind;
    if (kind->effect > CUDALOG_DOES_GRAPH) {
        cudalog_evidence_note_arguments(call);
    }
    if (kind->effect <= CUDALOG_DOES_STREAM_VALUE) {
        cudalog_operation_begin(call);
    } else if (kind->effect == CUDALOG_DOES_OLD_LAUNCH) {
        cudalog_store_go_blind(CUDALOG_BLIND_OLD_CALL);
    } else if (kind->effect == CUDALOG_DOES_WAIT || kind->effect == CUDALOG_DOES_WAIT_ALL) {
        cudalog_note_wait(call);
    } else if (kind->effect >= CUDALOG_DOES_END_CONTEXT) {
        cudalog_kernels_forget();
        context_may_end(call);
    } else if (kind->effect >= CUDALOG_DOES_ALLOCATE) {
        cudalog_allocation_begin(call);
        if (kind->stream_word != CUDALOG_NO_STREAM) {
            cudalog_note_wait(call); /* a pool may make it wait for another stream's free */
        }
    }
}

static void on_return(const cudalog_driver_call *call) {
    const uint8_t effect = call->kind->effect;
    if (effect <= CUDALOG_DOES_STREAM_VALUE) {
        cudalog_operation_end(call);
    } else if (effect >= CUDALOG_DOES_END_CONTEXT) {
        context_may_have_ended(call);
    } else if (call->result != 0) {
        return;
    } else if (effect == CUDALOG_DOES_OLD_LAUNCH) {
        cudalog_store_history()->head.progress++;
    } else if (effect == CUDALOG_DOES_SYNCHRONIZE) {
        cudalog_poll_after_wait();
    } else if (effect >= CUDALOG_DOES_ADD_NODE && effect <= CUDALOG_DOES_CHANGE_GRAPH) {
        cudalog_graphs_note_change(call);
    } else if (effect >= CUDALOG_DOES_ALLOCATE && effect != CUDALOG_DOES_USE) {
        cudalog_allocation_end(call);
    }
}

/* Tracking may start between a call's entry and its return. */
static CUDALOG_THREAD_LOCAL const cudalog_call_kind *entered;

static void hear(const cudalog_driver_call *call) {
    const uint8_t effect = call->kind->effect;
    if (!started || cudalog_inside_own_call || effect > CUDALOG_DOES_LIST_KERNELS) {
        return;
    }
    const int saved_errno = errno;
    if (effect == CUDALOG_DOES_UNLOAD) {
        cudalog_kernels_forget();
    } else if (effect >= CUDALOG_DOES_GET_KERNEL) {
        if (call->has_returned && call->result == 0) {
            cudalog_kernels_note(call);
        }
    } else if (!call->has_returned && entered == NULL && cudalog_store_open() != NULL) {
        entered = call->kind;
        on_entry(call);
    } else if (call->has_returned && entered == call->kind) {
        on_return(call);
        entered = NULL;
    }
    errno = saved_errno;
}

cudalog_status cudalog_tracker_start(const cudalog_tracker_options *options,
                                     cudalog_buffer *problem) {
    if (!cudalog_own_calls_load()) {
        return CUDALOG_ERR_DRIVER_TOO_OLD;
    }
    if (!cudalog_store_map() || !cudalog_sites_map() || !cudalog_lanes_map() ||
        !cudalog_kernels_map() || !cudalog_graphs_map() || !cudalog_evidence_map()) {
        return CUDALOG_ERR_NO_MEMORY;
    }
    const cudalog_status status = options->listen(hear, problem);
    if (status == CUDALOG_OK) {
        cudalog_sites_capture_with(options->capturer);
        cudalog_store_start(options->taker);
        started = true;
    }
    return status;
}
