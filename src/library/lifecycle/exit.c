/* Exit has three steps, and frees nothing, because other threads may still be failing calls. */
#include "library/lifecycle/exit.h"

#include "library/core/dispatch.h"
#include "library/core/gate.h"
#include "library/core/state.h"
#include "library/lifecycle/control.h"
#include "library/os/host.h"
#include "library/os/process.h"
#include "library/sources/driver.h"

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
