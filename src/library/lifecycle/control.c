#include "library/lifecycle/control.h"

#include "library/core/dispatch.h"
#include "library/os/host.h"
#include "library/routing/inside.h"
#include "library/sinks/recent.h"
#include "library/sources/driver.h"

cudalog_control_state cudalog_controlled;

static void in_forked_child(void) {
    cudalog_lock_after_fork(&cudalog_controlled.lock);
    cudalog_recent_after_fork();
    cudalog_driver_after_fork();
    cudalog_dispatch_after_fork();
}

static void start(void) {
    cudalog_threads_start();
    cudalog_call_after_fork(in_forked_child);
}

/* Another module's constructor may call us before ours has run. */
__attribute__((constructor)) static void start_once(void) {
    static cudalog_once once;
    cudalog_run_once(&once, start);
}

cudalog_status cudalog_control_enter_until(cudalog_control *control, cudalog_deadline deadline) {
    if (cudalog_is_inside_sink()) {
        return CUDALOG_ERR_IN_SINK;
    }
    start_once();
    cudalog_prepare_for_exit();
    if (!cudalog_lock_until(&cudalog_controlled.lock, deadline)) {
        return CUDALOG_ERR_TIMEOUT;
    }
    control->cancel_state = cudalog_hold_cancel();
    control->deadline = deadline;
    return CUDALOG_OK;
}

cudalog_status cudalog_control_enter(cudalog_control *control) {
    /* Long enough to outlast another thread's call that uses up its own limit. */
    const cudalog_status status =
        cudalog_control_enter_until(control, cudalog_deadline_in(2 * CUDALOG_TIME_LIMIT));
    control->deadline = cudalog_deadline_in(CUDALOG_TIME_LIMIT);
    return status;
}

cudalog_status cudalog_control_leave(const cudalog_control *control, cudalog_status status) {
    cudalog_unlock(&cudalog_controlled.lock);
    cudalog_restore_cancel(control->cancel_state);
    return status;
}

cudalog_status cudalog_with_control(cudalog_status (*step)(cudalog_deadline deadline)) {
    cudalog_control control;
    const cudalog_status status = cudalog_control_enter(&control);
    return status == CUDALOG_OK ? cudalog_control_leave(&control, step(control.deadline)) : status;
}
