/* Exit has three steps, and frees nothing, because other threads may still be failing calls. */
#include "library/lifecycle/exit.h"

#include "library/core/dispatch.h"
#include "library/core/gate.h"
#include "library/core/state.h"
#include "library/lifecycle/control.h"
#include "library/lifecycle/copies.h"
#include "library/os/host.h"
#include "library/os/loader.h"
#include "library/os/pages.h"
#include "library/os/process.h"
#include "library/sources/driver.h"

#include <stdlib.h>

/* atexit has no undo, so a host whose sinks come and go gets only this many handlers. */
enum {
    MOST_EXIT_HANDLERS = 16
};

static atomic_bool exit_has_work;

/* These belong to the thread that exits. */
static uint64_t time_left = CUDALOG_TIME_LIMIT; /* shared by the steps */
static int32_t exit_status = CUDALOG_UNKNOWN;
static bool stopped;

/* Also after the time has run out, healthy sinks get a moment. */
static void take_step(cudalog_status (*step)(cudalog_deadline deadline)) {
    const cudalog_deadline deadline = cudalog_deadline_in(time_left + 50 * CUDALOG_MS);
    cudalog_control control;
    if (cudalog_control_enter_until(&control, deadline) == CUDALOG_OK) {
        cudalog_control_leave(&control, step(deadline));
    }
    const uint64_t left = cudalog_time_left(deadline);
    time_left = left < time_left ? left : time_left;
}

static cudalog_status flush_all(cudalog_deadline deadline) {
    return cudalog_dispatch_flush(CUDALOG_OF_ALL_THREADS, deadline);
}

/* The first step flushes, then retires the host's own sinks, whose state is about to be destroyed.
 * The built-in sinks go on hearing what later exit handlers and static destructors do. */
static void retire_host_sinks(void) {
    if (!atomic_exchange(&exit_has_work, false)) {
        return;
    }
    if (!cudalog_process_uses_cuda() && cudalog_driver_was_initialised()) {
        cudalog_process_note_cuda();
    }
    const bool live = cudalog_gate_is_live();
    if (live && !cudalog_others_were_killed()) { /* by then, their state is gone */
        take_step(flush_all);
    }
    cudalog_retire_host_sinks();
    if (live) {
        take_step(flush_all); /* waits out any call that began before */
    }
}

/* A default output that an unregister has stopped is still owed its `end` line. */
static cudalog_status write_end_lines(cudalog_deadline deadline) {
    if (!cudalog_dispatch_lock_until(deadline)) {
        return CUDALOG_ERR_TIMEOUT;
    }
    cudalog_process_note_end(exit_status);
    cudalog_routes_begin_flush(&cudalog_dispatch.routes, CUDALOG_TELLS_OF_PROCESS);
    for (size_t i = 0; i < CUDALOG_DEFAULT_OUTPUTS; i++) {
        cudalog_sink *const sink = cudalog_controlled.outputs[i].sink;
        if (sink != NULL && (sink->traits & CUDALOG_TELLS_OF_PROCESS) != 0 &&
            !cudalog_routes_has(&cudalog_dispatch.routes, sink)) {
            cudalog_sink_flush(sink);
        }
    }
    cudalog_dispatch_unlock();
    return cudalog_routes_await_flush(&cudalog_dispatch.routes, deadline) ? CUDALOG_OK
                                                                          : CUDALOG_ERR_TIMEOUT;
}

/* The third step needs the status, and the second step done. Which comes last depends on whether
 * our handler was registered before main. */
static void end_if_ready(void) {
    if (stopped && exit_status != CUDALOG_UNKNOWN) {
        take_step(write_end_lines);
    }
}

static void note_status(int status, void *unused) {
    (void)unused;
    exit_status = status & 0xff; /* all that the parent gets */
    end_if_ready();
}

/* The second step runs after the module's other destructors, at exit or when it is unloaded
 * unpinned. */
__attribute__((destructor(101))) static void stop(void) {
    if (cudalog_gate_is_live()) {
        retire_host_sinks();
        cudalog_gate_shut();
        take_step(flush_all);
    }
    stopped = true;
    end_if_ready();
}

void cudalog_flush_at_exit(void) {
    exit_has_work = true;
    if (cudalog_controlled.exit_handlers < MOST_EXIT_HANDLERS &&
        cudalog_call_at_exit(retire_host_sinks)) {
        cudalog_controlled.exit_handlers++;
    }
}

void cudalog_tell_status_at_exit(void) {
    static bool registered;
    registered = registered || cudalog_call_with_exit_status(note_status);
}

/* Exit runs a module's exit handlers before its destructors. dlclose runs them after those that
 * have no priority, and before the others. */
static atomic_bool is_watching;
static bool handler_has_run;
static bool is_unloading;

static void note_handler(void) {
    handler_has_run = true;
}

__attribute__((destructor)) static void tell_unloading_from_exit(void) {
    is_unloading = is_watching && !handler_has_run && !cudalog_is_pinned();
}

void cudalog_expect_unloading(void) {
    if (cudalog_can_be_unloaded() && !atomic_exchange(&is_watching, true) &&
        atexit(note_handler) != 0) {
        cudalog_pin_own_module();
    }
}

/* A worker that is left running would crash, so closing its route waits for it without limit. A
 * sink that the plugin was given stays the plugin's. */
static void close_routes(void) {
    cudalog_routes *const routes = &cudalog_dispatch.routes;
    for (cudalog_sink *sink; (sink = routes->first) != NULL;) {
        cudalog_routes_unlink(routes, sink);
        cudalog_route_close(sink);
        if ((sink->traits & CUDALOG_OWNED_BY_NOBODY) != 0) {
            cudalog_sink_free(sink);
        }
    }
    for (size_t i = 0; i < CUDALOG_DEFAULT_OUTPUTS; i++) {
        cudalog_sink *const sink = atomic_exchange(&cudalog_controlled.outputs[i].sink, NULL);
        if (sink != NULL) {
            cudalog_sink_free(sink);
        }
    }
}

__attribute__((destructor(102))) static void leave_process(void) {
    cudalog_control control;
    if (!is_unloading || cudalog_control_enter(&control) != CUDALOG_OK) {
        return;
    }
    cudalog_copy_publish(false);
    cudalog_gate_shut();
    cudalog_driver_forget_us();
    cudalog_dispatch_flush(CUDALOG_OF_ALL_THREADS, control.deadline);
    close_routes();
    cudalog_unmap_tables();
    cudalog_control_leave(&control, CUDALOG_OK);
}
