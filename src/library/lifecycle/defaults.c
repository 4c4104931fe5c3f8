#include "library/lifecycle/defaults.h"

#include "library/base/buffer.h"
#include "library/base/hash.h"
#include "library/lifecycle/add_sink.h"
#include "library/lifecycle/control.h"
#include "library/lifecycle/settings.h"
#include "library/os/host.h"
#include "library/routing/sink.h"
#include "library/sinks/stderr.h"

#include <cudalog/sinks.h>

static cudalog_loss_listener text_listener;
static cudalog_loss_listener json_listener;

void cudalog_defaults_listen_for_loss(cudalog_loss_listener of_text,
                                      cudalog_loss_listener of_json) {
    text_listener = of_text;
    json_listener = of_json;
}

/* `value` is the variable's, trimmed and not empty. A creator may return CUDALOG_OK and no sink. */
typedef cudalog_status (*creator)(const char *value, cudalog_sink **out);

static cudalog_status create_text(const char *path, cudalog_sink **out) {
    const cudalog_file_options options = {.size = sizeof options, .lazy = true};
    return cudalog_file_sink_create_with_listener(path, &options, text_listener, out);
}

static cudalog_status create_json(const char *path, cudalog_sink **out) {
    const cudalog_file_options options = {.size = sizeof options, .format = CUDALOG_FORMAT_JSON};
    return cudalog_file_sink_create_with_listener(path, &options, json_listener, out);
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
    bool counts_everything; /* whatever the filters say */
    bool lasts;             /* see cudalog_defaults_stop */
} NAMED[] = {
    {"CUDALOG_FILE", create_text, false, false},
    {"CUDALOG_JSON", create_json, false, true},
    {"CUDALOG_TRACE", create_trace, false, true},
    {"CUDALOG_METRICS", cudalog_prometheus_sink_create, true, true},
    {"CUDALOG_SYSLOG", create_syslog, false, false},
};

enum {
    STDERR_OUTPUT = CUDALOG_COUNT_OF(NAMED),
    /* Stderr shows this many different records, each up to its limit, before it only counts. */
    STDERR_RECORDS_SHOWN = 30,
    STDERR_FEWEST_LINES = 150
};
_Static_assert(STDERR_OUTPUT + 1 == CUDALOG_DEFAULT_OUTPUTS, "each output has a place");

bool cudalog_defaults_last_until_exit(void) {
    bool any = false;
    for (size_t i = 0; i < CUDALOG_COUNT_OF(NAMED); i++) {
        any = any ||
              (NAMED[i].lasts && cudalog_value_from_environment(NAMED[i].variable).length != 0);
    }
    return any;
}

static void discard(struct cudalog_default_output *output) {
    cudalog_sink *const sink = atomic_exchange(&output->sink, NULL);
    if (sink != NULL) {
        cudalog_sink_free(sink);
    }
}

static void complain(const char *variable, cudalog_status status) {
    char text[256];
    cudalog_buffer out = cudalog_buffer_over(text, sizeof text);
    cudalog_put(&out, "this output is off: ");
    if (status == CUDALOG_ERR_IO) {
        cudalog_put_error(&out, cudalog_last_error());
    } else {
        cudalog_put(&out, status == CUDALOG_ERR_BAD_ARGUMENT
                              ? "a path may hold only the patterns %h, %p, %r, %j and %%"
                              : cudalog_status_string(status));
    }
    cudalog_buffer_end(&out);
    cudalog_complain(variable, text);
}

static cudalog_status start_named(size_t index, cudalog_route route, bool injected,
                                  cudalog_deadline deadline) {
    struct cudalog_default_output *const output = &cudalog_controlled.outputs[index];
    const cudalog_value value = cudalog_value_from_environment(NAMED[index].variable);
    const uint64_t value_hash = cudalog_hash_bytes(0, value.text, value.length);
    const cudalog_sink *const kept = output->sink;
    if (kept != NULL &&
        (value_hash != output->value_hash || (kept->traits & CUDALOG_PUBLISHES) == 0)) {
        discard(output);
    }
    output->value_hash = value_hash;

    char text[CUDALOG_PATH_SIZE];
    if (!cudalog_value_to_string(value, text, sizeof text)) {
        cudalog_set_last_error(CUDALOG_ERROR_NAME_TOO_LONG);
        return CUDALOG_ERR_IO;
    }
    cudalog_sink *sink = output->sink;
    const cudalog_status status =
        sink == NULL && value.length != 0 ? NAMED[index].create(text, &sink) : CUDALOG_OK;
    output->sink = sink;
    if (sink == NULL) {
        return status;
    }
    if (NAMED[index].counts_everything) {
        route = (cudalog_route){.size = sizeof route};
        sink->traits |= injected ? CUDALOG_DRIVER_ONLY : 0;
    } else if (injected && NAMED[index].create == create_json) {
        /* So that a report of this log says what `run` said. */
        route.call_sites = cudalog_settings_read_choice("CUDALOG_CALL_SITES") != CUDALOG_OFF;
        sink->traits |= CUDALOG_LOCATES_OUT_OF_MEMORY;
    }
    return cudalog_add_route(sink, route, deadline);
}

static cudalog_status start_stderr(const cudalog_settings *settings, bool injected,
                                   cudalog_deadline deadline) {
    cudalog_sink *sink;
    const cudalog_status status = cudalog_stderr_sink_create(NULL, &sink);
    if (status != CUDALOG_OK) {
        return status;
    }
    cudalog_stderr_give_hints_once(sink);
    sink->traits |= (injected ? CUDALOG_DRIVER_ONLY | CUDALOG_SPARES_ALLOCATORS : 0) |
                    (settings->to_stderr == CUDALOG_UNSET ? CUDALOG_LAST_RESORT : 0);
    cudalog_controlled.outputs[STDERR_OUTPUT].sink = sink;
    cudalog_route route = settings->route;
    route.repeat_limit = settings->stderr_repeat_limit;
    const uint64_t lines = (uint64_t)route.repeat_limit * STDERR_RECORDS_SHOWN;
    cudalog_sink_set_budget(sink, (cudalog_budget){.lines = lines > UINT32_MAX ? 0
                                                            : lines > STDERR_FEWEST_LINES
                                                                ? (uint32_t)lines
                                                                : STDERR_FEWEST_LINES});
    return cudalog_add_route(sink, route, deadline);
}

void cudalog_defaults_start(bool injected, cudalog_deadline deadline) {
    const cudalog_settings settings = cudalog_settings_read();
    /* Files come first: a blocked stderr must not keep a record from them. */
    for (size_t i = 0; i < CUDALOG_COUNT_OF(NAMED); i++) {
        const cudalog_status status = start_named(i, settings.route, injected, deadline);
        if (status != CUDALOG_OK) {
            complain(NAMED[i].variable, status);
        }
    }
    const cudalog_status status = settings.to_stderr != CUDALOG_OFF
                                      ? start_stderr(&settings, injected, deadline)
                                      : CUDALOG_OK;
    if (status != CUDALOG_OK) {
        complain("CUDALOG_STDERR", status);
    }
}

/* A sink that replaces its file is kept for the next register, which would otherwise wipe it. A
 * JSON file is kept for its `end` line. */
cudalog_status cudalog_defaults_stop(cudalog_deadline deadline) {
    cudalog_status result = CUDALOG_OK;
    for (size_t i = 0; i < CUDALOG_DEFAULT_OUTPUTS; i++) {
        cudalog_sink *const sink = cudalog_controlled.outputs[i].sink;
        if (sink == NULL) {
            continue;
        }
        if (cudalog_remove_route(sink, deadline) != CUDALOG_OK) {
            result = CUDALOG_ERR_TIMEOUT;
        } else if ((sink->traits & (CUDALOG_PUBLISHES | CUDALOG_TELLS_OF_PROCESS)) == 0) {
            discard(&cudalog_controlled.outputs[i]);
        }
    }
    return result;
}
