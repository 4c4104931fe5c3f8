#include "library/lifecycle/add_sink.h"

#include "library/core/call_site.h"
#include "library/core/state.h"
#include "library/lifecycle/control.h"
#include "library/lifecycle/exit.h"
#include "library/os/loader.h"
#include "library/record/status.h"
#include "library/routing/inside.h"
#include "library/routing/worker.h"

cudalog_status cudalog_add_route(cudalog_sink *sink, cudalog_route route,
                                 cudalog_deadline deadline) {
    if (cudalog_is_wrong(cudalog_routes_has(&cudalog_dispatch.routes, sink),
                         "The sink is added already; remove it first.")) {
        return CUDALOG_ERR_BAD_ARGUMENT;
    }
    route = cudalog_route_complete(sink, route);
    const cudalog_status status = cudalog_route_open(sink, &route);
    if (status != CUDALOG_OK) {
        return status;
    }
    if (!cudalog_dispatch_lock_until(deadline)) {
        cudalog_route_close(sink);
        return CUDALOG_ERR_TIMEOUT;
    }
    cudalog_routes_link(&cudalog_dispatch.routes, sink);
    cudalog_dispatch_unlock();
    if ((sink->traits & CUDALOG_BUILT_IN) == 0) {
        cudalog_flush_at_exit();
    }
    if ((sink->traits & CUDALOG_TELLS_OF_PROCESS) != 0) {
        cudalog_tell_status_at_exit();
    }
    return CUDALOG_OK;
}

cudalog_status cudalog_remove_route(cudalog_sink *sink, cudalog_deadline deadline) {
    if (!cudalog_routes_has(&cudalog_dispatch.routes, sink)) {
        return CUDALOG_OK;
    }
    if (!cudalog_dispatch_lock_until(deadline)) {
        return CUDALOG_ERR_TIMEOUT;
    }
    cudalog_routes_begin_leaving(&cudalog_dispatch.routes, sink);
    if (sink->worker != NULL) {
        cudalog_dispatch_unlock(); /* failing calls go on while the queue drains */
        if (!cudalog_worker_stop(sink->worker, true, deadline) ||
            !cudalog_dispatch_lock_until(deadline)) {
            return CUDALOG_ERR_TIMEOUT;
        }
    }
    cudalog_routes_unlink(&cudalog_dispatch.routes, sink);
    cudalog_dispatch_unlock();
    cudalog_route_close(sink);
    return CUDALOG_OK;
}

cudalog_status cudalog_add_sink(cudalog_sink *sink, const cudalog_route *route) {
    if (cudalog_is_inside_sink()) {
        return CUDALOG_ERR_IN_SINK;
    }
    cudalog_route complete;
    if (cudalog_sink_is_null(sink) || !cudalog_route_read(&complete, route)) {
        return CUDALOG_ERR_BAD_ARGUMENT;
    }
    const bool asks_for_call_sites = complete.call_sites;
    complete = cudalog_route_complete(sink, complete);
    if (cudalog_is_wrong(asks_for_call_sites && (complete.kinds & CUDALOG_KIND_INCIDENT) == 0,
                         "route.call_sites needs CUDALOG_KIND_INCIDENT in route.kinds: only "
                         "incidents have one.")) {
        return CUDALOG_ERR_BAD_ARGUMENT;
    }

    /* These enter the loader, so they come before the lock. */
    const int cancel_state = cudalog_hold_cancel();
    if (complete.call_sites) {
        cudalog_call_sites_prepare();
    }
    if ((sink->traits & CUDALOG_TELLS_OF_PROCESS) != 0) {
        cudalog_pin_own_module(); /* its exit handler cannot be taken back */
    } else if (complete.queue_length != 0 || (sink->traits & CUDALOG_PUBLISHES) != 0) {
        cudalog_expect_unloading();
    }
    cudalog_restore_cancel(cancel_state);

    cudalog_control control;
    const cudalog_status status = cudalog_control_enter(&control);
    if (status != CUDALOG_OK) {
        return status;
    }
    return cudalog_control_leave(&control, cudalog_add_route(sink, complete, control.deadline));
}

cudalog_status cudalog_remove_sink(cudalog_sink *sink) {
    if (cudalog_sink_is_null(sink)) {
        return CUDALOG_ERR_BAD_ARGUMENT;
    }
    cudalog_control control;
    cudalog_status status = cudalog_control_enter(&control);
    if (status == CUDALOG_OK) {
        status = cudalog_control_leave(&control, cudalog_remove_route(sink, control.deadline));
    }
    if (status == CUDALOG_ERR_TIMEOUT) {
        const int cancel_state = cudalog_hold_cancel();
        cudalog_pin_own_module(); /* unloading would have to wait for the sink */
        cudalog_restore_cancel(cancel_state);
    }
    return status;
}

cudalog_status cudalog_sink_destroy(cudalog_sink *sink) {
    const cudalog_status status = cudalog_remove_sink(sink);
    if (status == CUDALOG_OK) {
        cudalog_sink_free(sink);
    }
    return status;
}
