#include "routing/sink.h"

#include "base/sized.h"
#include "core/thread.h"
#include "lifecycle/control.h"
#include "lifecycle/fork_and_exit.h"
#include "os/clock.h"
#include "os/process.h"
#include "routing/ring.h"

#include <stdlib.h>

bool cudalog_route_read(cudalog_route *ours, const cudalog_route *theirs) {
    const uint32_t known_kinds = CUDALOG_KIND_MESSAGE | CUDALOG_KIND_INCIDENT | CUDALOG_KIND_NOTICE;
    return cudalog_sized_read(ours, sizeof *ours, theirs) && (ours->kinds & ~known_kinds) == 0 &&
           (uint32_t)ours->min_severity <= CUDALOG_SEVERITY_ERROR &&
           ours->queue_length <= CUDALOG_MAX_RING_LENGTH;
}

cudalog_status cudalog_sink_create(const cudalog_sink_vtable *vtable, void *state,
                                   cudalog_sink **out) {
    if (out == NULL) {
        return CUDALOG_ERR_BAD_ARGUMENT;
    }
    *out = NULL;
    cudalog_sink_vtable functions;
    cudalog_route default_route;
    if (!cudalog_sized_read_pointers(&functions, sizeof functions, vtable) ||
        functions.write == NULL || !cudalog_route_read(&default_route, functions.default_route)) {
        return CUDALOG_ERR_BAD_ARGUMENT;
    }
    cudalog_sink *const sink = calloc(1, sizeof *sink);
    if (sink == NULL) {
        return CUDALOG_ERR_NO_MEMORY;
    }
    sink->vtable = functions;
    sink->state = state;
    sink->default_route = default_route;
    *out = sink;
    return CUDALOG_OK;
}

bool cudalog_builtin_begin(cudalog_sink **out) {
    if (out == NULL) {
        return false;
    }
    *out = NULL;
    cudalog_host_start();
    cudalog_origin_refresh();
    return true;
}

cudalog_status cudalog_builtin_create(const cudalog_sink_vtable *vtable, void *state,
                                      unsigned traits, cudalog_sink **out) {
    const cudalog_status status = cudalog_sink_create(vtable, state, out);
    if (status == CUDALOG_OK) {
        (*out)->traits = traits | CUDALOG_BUILT_IN;
    } else if (vtable->destroy != NULL) {
        vtable->destroy(state);
    }
    return status;
}

void *cudalog_sink_state(const cudalog_sink *sink, const cudalog_sink_vtable *vtable) {
    return sink != NULL && sink->vtable.write == vtable->write ? sink->state : NULL;
}

void cudalog_sink_free(cudalog_sink *sink) {
    if (sink->vtable.destroy != NULL) {
        const int cancel_state = cudalog_hold_cancel();
        sink->vtable.destroy(sink->state);
        cudalog_restore_cancel(cancel_state);
    }
    free(sink);
}

static int call_write(const cudalog_sink *sink, const cudalog_record *record) {
    if ((sink->traits & CUDALOG_IN_MEMORY) != 0) {
        return sink->vtable.write(sink->state, record);
    }
    const int cancel_state = cudalog_hold_cancel();
    const int result = sink->vtable.write(sink->state, record);
    cudalog_restore_cancel(cancel_state);
    return result;
}

void cudalog_sink_write(const cudalog_sink *sink, const cudalog_record *record,
                        cudalog_tally *tally) {
    _Atomic uint64_t *outcome = &tally->dropped;
    if (!sink->retired) {
        const bool written = call_write(sink, record) == 0;
        outcome = written ? &tally->delivered : &tally->failed;
    }
    if (record->kind != CUDALOG_KIND_NOTICE) { /* a notice was never offered */
        cudalog_count(outcome);
    }
}

void cudalog_sink_flush(const cudalog_sink *sink, cudalog_tally *tally) {
    if (sink->vtable.flush != NULL && !sink->retired && sink->vtable.flush(sink->state) != 0) {
        cudalog_count(&tally->failed_flushes);
    }
}

cudalog_record cudalog_notice(const char *text, size_t length, uint64_t count) {
    cudalog_record notice = cudalog_blank_record(CUDALOG_KIND_NOTICE);
    notice.severity = CUDALOG_SEVERITY_WARNING;
    notice.pid = cudalog_pid();
    notice.tid = cudalog_tid();
    notice.time_ns = cudalog_clock(CLOCK_REALTIME);
    notice.text = text;
    notice.length = length;
    notice.count = count;
    return notice;
}
