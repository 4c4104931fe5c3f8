#include "lifecycle/defaults.h"

#include "base/buffer.h"
#include "base/hash.h"
#include "lifecycle/settings.h"
#include "routing/routes.h"

#include <cudalog/sinks.h>

#include <errno.h>
#include <limits.h>

/* `value` is the variable's, trimmed and not empty. A creator may return CUDALOG_OK and no sink. */
typedef cudalog_status (*creator)(const char *value, cudalog_sink **out);

static cudalog_status create_text(const char *path, cudalog_sink **out) {
    const cudalog_file_options options = {.size = sizeof options, .lazy = true};
    return cudalog_file_sink_create(path, &options, out);
}

static cudalog_status create_json(const char *path, cudalog_sink **out) {
    const cudalog_file_options options = {.size = sizeof options, .format = CUDALOG_FORMAT_JSON};
    return cudalog_file_sink_create(path, &options, out);
}

static cudalog_status create_trace(const char *path, cudalog_sink **out) {
    const cudalog_trace_options options = {.size = sizeof options, .path = path};
    return cudalog_trace_sink_create(&options, out);
}

static cudalog_status create_syslog(const char *value, cudalog_sink **out) {
    const cudalog_syslog_options options = {.size = sizeof options,
                                            .socket_path = value[0] == '/' ? value : NULL};
    const bool wanted =
        value[0] == '/' || cudalog_settings_read_choice("CUDALOG_SYSLOG") == CUDALOG_ON;
    return wanted ? cudalog_syslog_sink_create(&options, out) : CUDALOG_OK;
}

static const struct {
    const char *variable;
    creator create;
} NAMED[] = {
    {"CUDALOG_FILE", create_text},     {"CUDALOG_JSON", create_json},
    {"CUDALOG_TRACE", create_trace},   {"CUDALOG_METRICS", cudalog_prometheus_sink_create},
    {"CUDALOG_SYSLOG", create_syslog},
};

/* Guarded by the control lock. The last is stderr. */
static struct output {
    _Atomic(cudalog_sink *) sink;
    uint64_t value_hash;
} outputs[CUDALOG_COUNT_OF(NAMED) + 1];

static void discard(struct output *output) {
    cudalog_sink *const sink = atomic_exchange(&output->sink, NULL);
    if (sink != NULL) {
        cudalog_sink_free(sink);
    }
}

static void complain(const char *variable, cudalog_status status) {
    char reason[128];
    char text[256];
    cudalog_buffer out = cudalog_buffer_over(text, sizeof text);
    cudalog_put(&out, "this output is off: ");
    cudalog_put(&out, status == CUDALOG_ERR_IO ? strerror_r(errno, reason, sizeof reason)
                      : status == CUDALOG_ERR_BAD_ARGUMENT
                          ? "a path may hold only the patterns %h, %p, %r, %j and %%"
                          : cudalog_status_string(status));
    cudalog_buffer_end(&out);
    cudalog_complain(variable, text);
}

static cudalog_status add(cudalog_sink *sink, cudalog_route route, cudalog_deadline deadline) {
    route = cudalog_route_complete(sink, route);
    return cudalog_routes_add(sink, &route, deadline);
}

static cudalog_status start_named(size_t index, cudalog_route route, cudalog_deadline deadline) {
    struct output *const output = &outputs[index];
    const cudalog_value value = cudalog_value_from_environment(NAMED[index].variable);
    const uint64_t value_hash = cudalog_hash_bytes(0, value.text, value.length);
    if (value_hash != output->value_hash) {
        discard(output);
    }
    output->value_hash = value_hash;

    char text[PATH_MAX];
    if (!cudalog_value_to_string(value, text, sizeof text)) {
        errno = ENAMETOOLONG;
        return CUDALOG_ERR_IO;
    }
    cudalog_sink *sink = output->sink;
    const cudalog_status status =
        sink == NULL && value.length != 0 ? NAMED[index].create(text, &sink) : CUDALOG_OK;
    output->sink = sink;
    if (NAMED[index].create == cudalog_prometheus_sink_create) {
        route = (cudalog_route){.size = sizeof route}; /* metrics count everything */
    }
    return sink != NULL ? add(sink, route, deadline) : status;
}

static cudalog_status start_stderr(const cudalog_settings *settings, cudalog_deadline deadline) {
    cudalog_sink *sink;
    const cudalog_status status = cudalog_stderr_sink_create(NULL, &sink);
    if (status != CUDALOG_OK) {
        return status;
    }
    sink->traits |= settings->to_stderr == CUDALOG_UNSET ? CUDALOG_LAST_RESORT : 0;
    outputs[CUDALOG_COUNT_OF(NAMED)].sink = sink;
    cudalog_route route = settings->route;
    route.repeat_limit = settings->stderr_repeat_limit;
    return add(sink, route, deadline);
}

void cudalog_defaults_start(cudalog_deadline deadline) {
    const cudalog_settings settings = cudalog_settings_read();
    /* Files come first: a blocked stderr must not keep a record from them. */
    for (size_t i = 0; i < CUDALOG_COUNT_OF(NAMED); i++) {
        const cudalog_status status = start_named(i, settings.route, deadline);
        if (status != CUDALOG_OK) {
            complain(NAMED[i].variable, status);
        }
    }
    const cudalog_status status =
        settings.to_stderr != CUDALOG_OFF ? start_stderr(&settings, deadline) : CUDALOG_OK;
    if (status != CUDALOG_OK) {
        complain("CUDALOG_STDERR", status);
    }
}

/* A sink that replaces its file is kept for the next register, which would otherwise wipe it. */
cudalog_status cudalog_defaults_stop(cudalog_deadline deadline) {
    cudalog_status result = CUDALOG_OK;
    for (size_t i = 0; i < CUDALOG_COUNT_OF(outputs); i++) {
        cudalog_sink *const sink = outputs[i].sink;
        if (sink == NULL) {
            continue;
        }
        if (cudalog_routes_remove(sink, deadline) != CUDALOG_OK) {
            result = CUDALOG_ERR_TIMEOUT;
        } else if ((sink->traits & CUDALOG_PUBLISHES) == 0) {
            discard(&outputs[i]);
        }
    }
    return result;
}
