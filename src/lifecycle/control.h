/* The way into every public call that changes something. */
#ifndef CUDALOG_LIFECYCLE_CONTROL_H
#define CUDALOG_LIFECYCLE_CONTROL_H

#include "os/clock.h"

typedef struct cudalog_control {
    cudalog_deadline deadline; /* for all that this call waits for sinks */
    int cancel_state;
} cudalog_control;

/* Takes the control lock and holds off thread cancellation. Call leave only after CUDALOG_OK. */
cudalog_status cudalog_control_enter(cudalog_control *control);

/* The same, with one deadline for the lock and the sinks together. */
cudalog_status cudalog_control_enter_until(cudalog_control *control, cudalog_deadline deadline);

/* Returns `status`. */
cudalog_status cudalog_control_leave(const cudalog_control *control, cudalog_status status);

/* A thread that is cancelled inside cudalog would keep our locks, and the driver's, for ever. */
int cudalog_hold_cancel(void);
void cudalog_restore_cancel(int state);

#endif
