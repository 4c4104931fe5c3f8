/* libcudalog-inject.so: a copy of cudalog that starts itself in a program that knows nothing of it.
 */
#include "inject/inject.h"

#include "lifecycle/injection.h"
#include "lifecycle/settings.h"
#include "os/path_pattern.h"

#include <cudalog/sinks.h>

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>

static void add(cudalog_sink *sink, const cudalog_route *route) {
    if (cudalog_add_sink(sink, route) != CUDALOG_OK) {
        cudalog_sink_destroy(sink);
    }
}

/* A folder that is not there is no error: the run is over, or is on another host. */
static void write_into(const char *folder) {
    /* The limit keeps a week-long flood from filling the disk. Notices keep the counts right. */
    static const cudalog_route ROUTE = {.size = sizeof ROUTE,
                                        .kinds = CUDALOG_KIND_INCIDENT,
                                        .call_sites = true,
                                        .repeat_limit = 10000,
                                        .repeat_interval_ms = 60 * 60 * 1000,
                                        .passive = true};
    static const cudalog_file_options OPTIONS = {.size = sizeof OPTIONS,
                                                 .format = CUDALOG_FORMAT_JSON};
    char pattern[PATH_MAX];
    cudalog_buffer out = cudalog_buffer_over(pattern, sizeof pattern);
    cudalog_put_path_literal(&out, folder);
    cudalog_put(&out, "/%h-%p.jsonl");
    cudalog_buffer_end(&out);
    cudalog_sink *sink;
    if (cudalog_buffer_fits(&out) &&
        cudalog_file_sink_create(pattern, &OPTIONS, &sink) == CUDALOG_OK) {
        add(sink, &ROUTE);
    }
}

static void write_for_summaries(void) {
    char folders[PATH_MAX];
    if (cudalog_value_to_string(cudalog_value_from_environment(CUDALOG_RUN_FOLDERS), folders,
                                sizeof folders)) {
        char *rest = NULL;
        for (const char *folder = strtok_r(folders, ":", &rest); folder != NULL;
             folder = strtok_r(NULL, ":", &rest)) {
            write_into(folder);
        }
    }
}

static int trap_once(void *state, const cudalog_record *record) {
    static bool trapped;
    (void)state;
    if (record->role == CUDALOG_ROLE_PRIMARY && !trapped) {
        trapped = true;
        return raise(SIGTRAP);
    }
    return 0;
}

static void break_at_first_error(void) {
    static const cudalog_sink_vtable VTABLE = {.size = sizeof VTABLE, .write = trap_once};
    static const cudalog_route ROUTE = {.size = sizeof ROUTE,
                                        .min_severity = CUDALOG_SEVERITY_ERROR,
                                        .kinds = CUDALOG_KIND_INCIDENT,
                                        .passive = true};
    cudalog_sink *sink;
    if (cudalog_sink_create(&VTABLE, NULL, &sink) == CUDALOG_OK) {
        add(sink, &ROUTE);
    }
}

__attribute__((visibility("default"))) int InitializeInjection(void) {
    static atomic_flag started = ATOMIC_FLAG_INIT;
    const int saved_errno = errno;
    /* The acquire comes first, so that only a process that is really watched says so. */
    if (!atomic_flag_test_and_set(&started) && cudalog_acquire() == CUDALOG_OK) {
        write_for_summaries();
        cudalog_register_injected();
        if (cudalog_settings_read_choice(CUDALOG_BREAK_VARIABLE) == CUDALOG_ON) {
            break_at_first_error(); /* last, so that the outputs have the record by then */
        }
    }
    errno = saved_errno;
    return cudalog_is_registered();
}

/* Under LD_PRELOAD nobody makes the call. */
__attribute__((constructor)) static void start_when_loaded(void) {
    InitializeInjection();
}
