/* The way into every public call that changes something. */
#ifndef CUDALOG_LIFECYCLE_CONTROL_H
#define CUDALOG_LIFECYCLE_CONTROL_H

#include "library/os/lock.h"
#include "library/os/thread.h"

enum {
    CUDALOG_DEFAULT_OUTPUTS = 6
};

/* The control lock comes first in the lock order (os/lock.h), and the trampoline never takes it. It
 * also guards the hook, and the life of every route. */
typedef struct cudalog_control_state {
    cudalog_lock lock;
    atomic_bool registered;    /* these two are read without the lock, */
    _Atomic uint64_t acquires; /* and a release counts down before it */
    bool registered_plainly;   /* by cudalog_register */
    uint64_t registrations;    /* begun, and not ended */
    bool hooked;               /* a hold has stood, and not all of its ending is done */
    unsigned exit_handlers;
    struct cudalog_default_output {
        _Atomic(cudalog_sink *) sink; /* atomic so that a forked child never finds a freed one */
        uint64_t value_hash;          /* of the variable that it was made from */
    } outputs[CUDALOG_DEFAULT_OUTPUTS];
} cudalog_control_state;

extern cudalog_control_state cudalog_controlled;

/* One call's stay under the lock. */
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

/* Enters, takes the step, and leaves. */
cudalog_status cudalog_with_control(cudalog_status (*step)(cudalog_deadline deadline));

#endif
