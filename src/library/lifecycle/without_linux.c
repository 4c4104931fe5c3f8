/* What stands in the place of the sources that are for Linux only. cmake/Library.cmake lists those.
 */
#include "library/lifecycle/injection.h"
#include "library/lifecycle/settings.h"
#include "library/lifecycle/tracking.h"
#include "library/routing/sink.h"

#include <cudalog/sinks.h>

cudalog_status cudalog_track(void) {
    return CUDALOG_ERR_UNSUPPORTED;
}

void cudalog_track_if_asked(void) {
    static atomic_bool asked;
    if (!atomic_exchange(&asked, true) &&
        cudalog_settings_read_choice(CUDALOG_TRACK_VARIABLE) == CUDALOG_ON) {
        cudalog_complain(CUDALOG_TRACK_VARIABLE, "tracking is off. It works on Linux only.");
    }
}

cudalog_status cudalog_watch_libraries(uint32_t mask) {
    (void)mask;
    return CUDALOG_ERR_UNSUPPORTED;
}

cudalog_status cudalog_syslog_sink_create(const cudalog_syslog_options *options,
                                          cudalog_sink **out) {
    (void)options;
    return cudalog_builtin_begin(out) ? CUDALOG_ERR_UNSUPPORTED : CUDALOG_ERR_BAD_ARGUMENT;
}

/* There is no `cudalog run`, and so no injected copy. */

bool cudalog_is_injection_path(const char *path) {
    (void)path;
    return false;
}

bool cudalog_start_injected_copy(void) {
    return false;
}

const cudalog_injected_tracking *cudalog_share_injected_tracker(void) {
    return NULL;
}

void cudalog_learn_of_reloads(void) {
}

cudalog_listener cudalog_without_reloads(cudalog_listener listener) {
    return listener;
}
