/* The holds on the driver's log: one register, and any number of acquires. */
#include "core/call_site.h"
#include "core/dispatch.h"
#include "lifecycle/control.h"
#include "lifecycle/defaults.h"
#include "lifecycle/fork_and_exit.h"
#include "lifecycle/injection.h"
#include "lifecycle/settings.h"
#include "os/process.h"
#include "sources/driver.h"

typedef enum {
    ACQUIRE,
    REGISTER,
    REGISTER_INJECTED
} hold;

/* They change under the control lock, except that a release counts down before it. */
static atomic_bool registered;
static _Atomic uint64_t acquires;
static bool closing; /* the last hold is gone, but a sink was still busy */

bool cudalog_is_registered(void) {
    return registered || acquires != 0;
}

/* All that enters the loader, which must come before the lock. */
static cudalog_status load(hold kind, bool *wants_outputs) {
    const int cancel_state = cudalog_hold_cancel();
    const cudalog_status status = cudalog_driver_load();
    if (status == CUDALOG_OK) {
        cudalog_host_pin(); /* the driver would crash in a callback that dlclose had unmapped */
        *wants_outputs =
            kind == REGISTER_INJECTED || (kind == REGISTER && !cudalog_start_injected_copy());
        if (*wants_outputs && cudalog_value_from_environment("CUDALOG_CALL_SITES").length != 0) {
            cudalog_call_sites_prepare();
        }
    }
    cudalog_restore_cancel(cancel_state);
    return status;
}

static cudalog_status open_gate(cudalog_deadline deadline) {
    static cudalog_rule_set rules; /* too large for a small stack */
    cudalog_settings_read_rules(&rules);
    cudalog_host_watch_exit();
    return cudalog_gate_open(&rules, deadline);
}

/* Brings the hook and the outputs in line with the holds, after one was given up or not gained. */
static cudalog_status settle(cudalog_deadline deadline) {
    const bool held = cudalog_is_registered();
    cudalog_status status = CUDALOG_OK;
    if (!held && (cudalog_gate_is_open() || closing)) {
        cudalog_gate_close();
        status = cudalog_dispatch_flush(CUDALOG_OF_ALL_THREADS, deadline);
        closing = status != CUDALOG_OK;
    }
    if (!held && !closing) {
        cudalog_driver_unhook(); /* it would wait, with no limit, for a sink that is stuck */
    }
    const cudalog_status stopped = registered ? CUDALOG_OK : cudalog_defaults_stop(deadline);
    return status != CUDALOG_OK ? status : stopped;
}

static cudalog_status hook(hold kind, bool wants_outputs, cudalog_deadline deadline) {
    cudalog_origin_refresh();
    cudalog_status status = cudalog_driver_hook(cudalog_trampoline);
    if (status == CUDALOG_OK && wants_outputs && !registered) {
        status = cudalog_defaults_stop(deadline); /* an unregister may have timed out */
        if (status == CUDALOG_OK) {
            cudalog_defaults_start(deadline);
        }
    }
    if (status == CUDALOG_OK && !cudalog_gate_is_open()) {
        status = open_gate(deadline);
    }
    if (status != CUDALOG_OK) {
        settle(deadline);
    } else if (kind == ACQUIRE) {
        acquires++;
    } else {
        registered = true;
    }
    return status;
}

static cudalog_status take(hold kind) {
    if (cudalog_self.in_sink) {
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

cudalog_status cudalog_register(void) {
    return take(REGISTER);
}

cudalog_status cudalog_register_injected(void) {
    return take(REGISTER_INJECTED);
}

cudalog_status cudalog_acquire(void) {
    return take(ACQUIRE);
}

cudalog_status cudalog_unregister(void) {
    cudalog_control control;
    const cudalog_status status = cudalog_control_enter(&control);
    if (status != CUDALOG_OK) {
        return status;
    }
    /* The hook stays for a library, but the default outputs are owed what is left. */
    const cudalog_status flushed =
        registered && acquires != 0
            ? cudalog_dispatch_flush(CUDALOG_OF_ENDED_THREADS_AND_CALLER, control.deadline)
            : CUDALOG_OK;
    registered = false;
    const cudalog_status settled = settle(control.deadline);
    return cudalog_control_leave(&control, settled != CUDALOG_OK ? settled : flushed);
}

cudalog_status cudalog_release(void) {
    if (cudalog_self.in_sink) {
        return CUDALOG_ERR_IN_SINK;
    }
    /* The hold goes first, so that it is gone whatever happens to the wait for the lock. */
    uint64_t held = acquires;
    while (held != 0 && !atomic_compare_exchange_weak(&acquires, &held, held - 1)) {
    }
    if (held == 0) {
        return CUDALOG_ERR_BAD_ARGUMENT;
    }
    cudalog_control control;
    const cudalog_status status = cudalog_control_enter(&control);
    return status == CUDALOG_OK ? cudalog_control_leave(&control, settle(control.deadline))
                                : status;
}
