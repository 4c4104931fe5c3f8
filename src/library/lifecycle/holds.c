/* The holds on the driver's log: one register, and any number of acquires. The driver is hooked,
 * and the gate open, while any stands. */
#include "library/lifecycle/holds.h"

#include "library/core/call_site.h"
#include "library/core/dispatch.h"
#include "library/core/gate.h"
#include "library/lifecycle/control.h"
#include "library/lifecycle/copies.h"
#include "library/lifecycle/defaults.h"
#include "library/lifecycle/emit.h"
#include "library/lifecycle/exit.h"
#include "library/lifecycle/injection.h"
#include "library/os/environment.h"
#include "library/os/loader.h"
#include "library/os/process.h"
#include "library/record/status.h"
#include "library/routing/inside.h"
#include "library/sources/backlog.h"
#include "library/sources/driver.h"

typedef enum {
    ACQUIRE,
    REGISTER,
    REGISTER_COUNTED,
    REGISTER_INJECTED
} hold;

bool cudalog_is_registered(void) {
    return cudalog_controlled.registered || cudalog_controlled.acquires != 0;
}

/* All that enters the loader, which must come before the lock. */
static cudalog_status load(hold kind, bool *wants_outputs) {
    const int cancel_state = cudalog_hold_cancel();
    const cudalog_status status = cudalog_driver_load();
    if (status == CUDALOG_OK) {
        if (kind == REGISTER_INJECTED || (kind != ACQUIRE && cudalog_defaults_last_until_exit())) {
            cudalog_pin_own_module();
        }
        cudalog_expect_unloading();
        cudalog_learn_of_reloads();
        if (cudalog_variable(CUDALOG_TRACK_VARIABLE) != NULL) {
            cudalog_share_injected_tracker();
        }
        *wants_outputs =
            kind == REGISTER_INJECTED || (kind != ACQUIRE && !cudalog_start_injected_copy());
        if (kind != ACQUIRE && !*wants_outputs) {
            cudalog_meet_injected_copy();
        }
        if (*wants_outputs && cudalog_value_from_environment("CUDALOG_CALL_SITES").length != 0) {
            cudalog_call_sites_prepare();
        }
    }
    cudalog_restore_cancel(cancel_state);
    return status;
}

/* Ends the hook and the outputs that no hold needs any more. After a timeout it can be repeated. */
static cudalog_status wind_down(cudalog_deadline deadline) {
    cudalog_status status = CUDALOG_OK;
    if (cudalog_controlled.hooked && !cudalog_is_registered()) {
        status = cudalog_dispatch_flush(CUDALOG_OF_ALL_THREADS, deadline);
        /* Unhooking would wait, with no limit, for a sink that is stuck. */
        if (status == CUDALOG_OK) {
            cudalog_backlog_listening_ends();
            cudalog_driver_unhook();
            cudalog_controlled.hooked = false;
        }
    }
    const cudalog_status stopped =
        cudalog_controlled.registered ? CUDALOG_OK : cudalog_defaults_stop(deadline);
    return status != CUDALOG_OK ? status : stopped;
}

static cudalog_status hook(hold kind, bool wants_outputs, cudalog_deadline deadline) {
    cudalog_origin_refresh();
    cudalog_status status = cudalog_driver_hook(cudalog_without_reloads(cudalog_trampoline));
    cudalog_controlled.hooked = cudalog_controlled.hooked || status == CUDALOG_OK;
    if (status == CUDALOG_OK && wants_outputs && !cudalog_controlled.registered) {
        status = cudalog_defaults_stop(deadline); /* an unregister may have timed out */
        if (status == CUDALOG_OK) {
            cudalog_defaults_start(kind == REGISTER_INJECTED, deadline);
        }
    }
    if (status == CUDALOG_OK && !cudalog_gate_is_open()) {
        cudalog_backlog_listening_begins();
        cudalog_copy_publish(true);
        status = cudalog_ready_gate(deadline);
    }
    if (status != CUDALOG_OK) {
        wind_down(deadline);
    } else if (kind == ACQUIRE) {
        cudalog_gate_keep();
        cudalog_controlled.acquires++;
    } else {
        cudalog_controlled.registrations += kind == REGISTER_COUNTED;
        cudalog_controlled.registered_plainly |= kind != REGISTER_COUNTED;
        if (!cudalog_controlled.registered) {
            cudalog_gate_keep();
            cudalog_controlled.registered = true;
        }
    }
    return status;
}

static cudalog_status take(hold kind) {
    if (cudalog_is_inside_sink()) {
        return CUDALOG_ERR_IN_SINK;
    }
    bool wants_outputs = false;
    cudalog_control control;
    cudalog_status status = load(kind, &wants_outputs);
    if (status == CUDALOG_OK) {
        status = cudalog_control_enter(&control);
    }
    if (status != CUDALOG_OK) {
        return status;
    }
    return cudalog_control_leave(&control, hook(kind, wants_outputs, control.deadline));
}

cudalog_status cudalog_take_register(bool counted) {
    return take(counted ? REGISTER_COUNTED : REGISTER);
}

cudalog_status cudalog_register_injected(void) {
    return take(REGISTER_INJECTED);
}

cudalog_status cudalog_acquire(void) {
    return take(ACQUIRE);
}

static cudalog_status end_register(cudalog_deadline deadline) {
    /* The hook stays for a library, but the default outputs are owed what is left. */
    const cudalog_status flushed =
        cudalog_controlled.registered && cudalog_controlled.acquires != 0
            ? cudalog_dispatch_flush(CUDALOG_OF_ENDED_THREADS_AND_CALLER, deadline)
            : CUDALOG_OK;
    cudalog_controlled.registered_plainly = false;
    if (atomic_exchange(&cudalog_controlled.registered, false)) {
        cudalog_gate_let_go();
    }
    const cudalog_status ended = wind_down(deadline);
    return ended != CUDALOG_OK ? ended : flushed;
}

cudalog_status cudalog_unregister(void) {
    return cudalog_with_control(end_register);
}

static cudalog_status end_registration(cudalog_deadline deadline) {
    if (cudalog_is_wrong(cudalog_controlled.registrations == 0, "No registration has begun.")) {
        return CUDALOG_ERR_BAD_ARGUMENT;
    }
    const bool is_last =
        --cudalog_controlled.registrations == 0 && !cudalog_controlled.registered_plainly;
    return is_last ? end_register(deadline) : CUDALOG_OK;
}

cudalog_status cudalog_registration_end(void) {
    return cudalog_with_control(end_registration);
}

cudalog_status cudalog_release(void) {
    if (cudalog_is_inside_sink()) {
        return CUDALOG_ERR_IN_SINK;
    }
    /* The hold goes first, so that it is gone whatever happens to the wait for the lock. */
    uint64_t held = cudalog_controlled.acquires;
    while (held != 0 &&
           !atomic_compare_exchange_weak(&cudalog_controlled.acquires, &held, held - 1)) {
    }
    if (cudalog_is_wrong(held == 0, "No acquire stands for this release.")) {
        return CUDALOG_ERR_BAD_ARGUMENT;
    }
    cudalog_gate_let_go();
    return cudalog_with_control(wind_down);
}

/* It also finishes what a release that timed out left undone. */
static cudalog_status flush(cudalog_deadline deadline) {
    return cudalog_controlled.hooked && !cudalog_is_registered()
               ? wind_down(deadline)
               : cudalog_dispatch_flush(CUDALOG_OF_ENDED_THREADS_AND_CALLER, deadline);
}

cudalog_status cudalog_flush(void) {
    return cudalog_with_control(flush);
}
