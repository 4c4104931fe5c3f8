#include "lifecycle/fork_and_exit.h"

#include "core/dispatch.h"
#include "lifecycle/control.h"
#include "os/lock.h"
#include "os/process.h"
#include "routing/routes.h"
#include "routing/stats.h"
#include "sources/driver.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>

/* atexit has no undo, so a host whose sinks come and go gets only this many handlers. */
enum {
    MOST_EXIT_HANDLERS = 16
};

static pthread_once_t started = PTHREAD_ONCE_INIT;
static atomic_bool pinned;
static atomic_int exit_handlers;
static atomic_bool exit_has_work;
static uint64_t exit_time_left = CUDALOG_TIME_LIMIT; /* shared by the steps of exit */

static void in_forked_child(void) {
    cudalog_locks_after_fork();
    cudalog_process_begin();
    cudalog_driver_after_fork();
    cudalog_threads_after_fork();
    cudalog_dispatch_after_fork();
    cudalog_routes_after_fork();
    cudalog_stats_after_fork();
}

static void start(void) {
    cudalog_process_begin();
    cudalog_threads_start();
    pthread_atfork(NULL, NULL, in_forked_child);
}

__attribute__((constructor)) void cudalog_host_start(void) {
    pthread_once(&started, start);
}

void cudalog_host_pin(void) {
    if (pinned) {
        return;
    }
    Dl_info info;
    struct link_map *module = NULL;
    if (dladdr1(&started, &info, (void **)&module, RTLD_DL_LINKMAP) != 0 &&
        module->l_name[0] != '\0' && /* the program itself is never unloaded */
        dlopen(module->l_name, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE) == NULL) {
        (void)dlerror();
    }
    pinned = true;
}

/* Also after the time has run out, healthy sinks get a moment. */
static void flush_for_exit(void) {
    const cudalog_deadline deadline = cudalog_deadline_in(exit_time_left + 50 * CUDALOG_MS);
    cudalog_control control;
    if (cudalog_control_enter_until(&control, deadline) == CUDALOG_OK) {
        cudalog_control_leave(&control, cudalog_dispatch_flush(CUDALOG_OF_ALL_THREADS, deadline));
    }
    const uint64_t left = cudalog_time_left(deadline);
    exit_time_left = left < exit_time_left ? left : exit_time_left;
}

/* Exit has two steps, and frees nothing, because other threads may still be failing calls.
 *
 * The first flushes, then retires the host's own sinks, whose state is about to be destroyed. The
 * built-in sinks go on hearing what later exit handlers and static destructors do. */
static void retire_host_sinks(void) {
    if (!atomic_exchange(&exit_has_work, false)) {
        return;
    }
    const bool live = cudalog_gate_is_open();
    if (live) {
        flush_for_exit();
    }
    pthread_mutex_lock(&cudalog_store_lock);
    CUDALOG_EACH_SINK(sink) {
        sink->retired = (sink->traits & CUDALOG_BUILT_IN) == 0;
    }
    pthread_mutex_unlock(&cudalog_store_lock);
    if (live) {
        flush_for_exit(); /* waits out any call that began before */
    }
}

/* The second runs after the module's other destructors, at exit or when it is unloaded unpinned. */
__attribute__((destructor(101))) static void stop(void) {
    if (cudalog_gate_is_open()) {
        retire_host_sinks();
        cudalog_gate_close();
        flush_for_exit();
    }
    cudalog_threads_stop();
}

void cudalog_host_watch_exit(void) {
    exit_has_work = true;
    if (exit_handlers < MOST_EXIT_HANDLERS && atexit(retire_host_sinks) == 0) {
        exit_handlers++;
    }
}
