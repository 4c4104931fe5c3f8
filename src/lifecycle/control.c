#include "lifecycle/control.h"

#include "core/thread.h"
#include "lifecycle/fork_and_exit.h"
#include "os/lock.h"

int cudalog_hold_cancel(void) {
    int state = PTHREAD_CANCEL_ENABLE;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
    return state;
}

void cudalog_restore_cancel(int state) {
    pthread_setcancelstate(state, NULL);
}

cudalog_status cudalog_control_enter_until(cudalog_control *control, cudalog_deadline deadline) {
    if (cudalog_self.in_sink) {
        return CUDALOG_ERR_IN_SINK;
    }
    cudalog_host_start();
    if (!cudalog_lock_until(&cudalog_control_lock, deadline)) {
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
    cudalog_unlock(&cudalog_control_lock);
    cudalog_restore_cancel(control->cancel_state);
    return status;
}
