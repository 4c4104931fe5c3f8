/* The public calls that add, remove and flush sinks. */
#include "core/call_site.h"
#include "core/dispatch.h"
#include "lifecycle/control.h"
#include "lifecycle/fork_and_exit.h"
#include "routing/routes.h"

cudalog_status cudalog_add_sink(cudalog_sink *sink, const cudalog_route *route) {
    if (cudalog_self.in_sink) {
        return CUDALOG_ERR_IN_SINK;
    }
    cudalog_route complete;
    if (sink == NULL || !cudalog_route_read(&complete, route)) {
        return CUDALOG_ERR_BAD_ARGUMENT;
    }
    complete = cudalog_route_complete(sink, complete);

    /* These enter the loader, so they come before the lock. */
    const int cancel_state = cudalog_hold_cancel();
    if (complete.call_sites) {
        cudalog_call_sites_prepare();
    }
    if (complete.queue_length != 0 || (sink->traits & CUDALOG_PUBLISHES) != 0) {
        cudalog_host_pin(); /* a worker will run our code */
    }
    cudalog_restore_cancel(cancel_state);

    cudalog_control control;
    cudalog_status status = cudalog_control_enter(&control);
    if (status != CUDALOG_OK) {
        return status;
    }
    status = cudalog_routes_add(sink, &complete, control.deadline);
    if (status == CUDALOG_OK && (sink->traits & CUDALOG_BUILT_IN) == 0) {
        cudalog_host_watch_exit();
    }
    return cudalog_control_leave(&control, status);
}

cudalog_status cudalog_remove_sink(cudalog_sink *sink) {
    if (sink == NULL) {
        return CUDALOG_ERR_BAD_ARGUMENT;
    }
    cudalog_control control;
    const cudalog_status status = cudalog_control_enter(&control);
    if (status != CUDALOG_OK) {
        return status;
    }
    return cudalog_control_leave(&control, cudalog_routes_remove(sink, control.deadline));
}

cudalog_status cudalog_sink_destroy(cudalog_sink *sink) {
    const cudalog_status status = cudalog_remove_sink(sink);
    if (status == CUDALOG_OK) {
        cudalog_sink_free(sink);
    }
    return status;
}

cudalog_status cudalog_flush(void) {
    cudalog_control control;
    const cudalog_status status = cudalog_control_enter(&control);
    if (status != CUDALOG_OK) {
        return status;
    }
    return cudalog_control_leave(
        &control, cudalog_dispatch_flush(CUDALOG_OF_ENDED_THREADS_AND_CALLER, control.deadline));
}
