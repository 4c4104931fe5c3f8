#include "library/base/escape.h"
#include "library/base/sized.h"
#include "library/os/clock.h"
#include "library/os/process.h"
#include "library/record/json.h"
#include "library/record/status.h"
#include "library/routing/sink.h"
#include "library/sinks/recent.h"
#include "library/sinks/snapshot.h"

#include <stdlib.h>

enum {
    DEFAULT_CAPACITY = 4096
};

/* Viewers read `ts` as a double, which cannot hold the time since 1970 to the microsecond's part.
 * PyTorch counts it from a multiple of this period, so with the same base the two traces merge. */
#define BASE_PERIOD (7889238 * CUDALOG_SECOND)

typedef struct {
    cudalog_recent recent;
    cudalog_kept_file file;
    uint64_t base_ns;
} trace_sink;

typedef struct {
    int32_t tid;
    cudalog_thread_name name;
} named_thread;

typedef struct {
    cudalog_buffer *out;
    uint64_t base_ns;
    cudalog_thread_name thread; /* of the record being written */
    bool process_is_named;
    /* Names that were written, each at its thread's id modulo the length. One that is pushed out is
     * written again, which viewers do not mind. */
    named_thread written[64];
} rendering;

/* Goes on from an event's name, and ends where its arguments begin. */
static void put_place(cudalog_buffer *out, const cudalog_record *record) {
    cudalog_put(out, ",\"pid\":");
    cudalog_put_signed(out, record->pid);
    cudalog_put(out, ",\"tid\":");
    cudalog_put_signed(out, record->tid);
    cudalog_put(out, ",\"args\":{");
}

/* "I" is the older spelling of an instant event's "i", and the only one that DevTools shows. It
 * draws nothing for a trace that spans no time, such as one error, so each has a token duration. */
static void put_instant(cudalog_buffer *out, const cudalog_record *record, uint64_t base_ns) {
    const uint64_t time = record->time_ns > base_ns ? record->time_ns - base_ns : 0;
    cudalog_put(out, ",\n{\"name\":");
    cudalog_put_json_string(out, record->text, record->length);
    cudalog_put(out, ",\"cat\":\"cudalog\",\"ph\":\"I\",\"s\":\"t\",\"dur\":0.1,\"ts\":");
    cudalog_put_unsigned(out, time / 1000);
    cudalog_put_char(out, '.');
    cudalog_put_padded(out, time % 1000, 3);
    put_place(out, record);
    cudalog_put(out, "\"kind\":\"");
    cudalog_put(out, cudalog_kind_name(record->kind));
    cudalog_put_char(out, '"');
    cudalog_put_json_details(out, record);
    cudalog_put(out, "}}");
}

/* `what` is "process" or "thread". */
static void put_name(cudalog_buffer *out, const cudalog_record *record, const char *what,
                     const char *name) {
    cudalog_put(out, ",\n{\"name\":\"");
    cudalog_put(out, what);
    cudalog_put(out, "_name\",\"cat\":\"__metadata\",\"ph\":\"M\",\"ts\":0");
    put_place(out, record);
    cudalog_put(out, "\"name\":");
    cudalog_put_json_string(out, name, strlen(name));
    cudalog_put(out, "}}");
}

/* Such as "python, rank 3, on node7", which tells processes apart when traces are merged. */
static void put_process_name(cudalog_buffer *out, const cudalog_record *record) {
    const cudalog_origin *const origin = cudalog_origin_now();
    char text[sizeof origin->program + sizeof origin->host + 32];
    cudalog_buffer name = cudalog_buffer_over(text, sizeof text);
    cudalog_put(&name, origin->program);
    if (origin->rank != CUDALOG_UNKNOWN) {
        cudalog_put(&name, ", rank ");
        cudalog_put_signed(&name, origin->rank);
    }
    cudalog_put(&name, ", on ");
    cudalog_put(&name, origin->host);
    cudalog_buffer_end(&name);
    put_name(out, record, "process", text);
}

static void put_new_names(rendering *trace, const cudalog_record *record) {
    if (!trace->process_is_named) {
        trace->process_is_named = true;
        put_process_name(trace->out, record);
    }
    named_thread *const written =
        &trace->written[(uint32_t)record->tid % CUDALOG_COUNT_OF(trace->written)];
    const char *const name = trace->thread.text;
    if (name[0] != '\0' && (written->tid != record->tid || strcmp(written->name.text, name) != 0)) {
        *written = (named_thread){record->tid, trace->thread};
        put_name(trace->out, record, "thread", name);
    }
}

static int put_events(void *context, const cudalog_record *record) {
    rendering *const trace = context;
    /* A record from before a fork is in the parent's trace. */
    if (record->pid == cudalog_pid()) {
        put_instant(trace->out, record, trace->base_ns);
        put_new_names(trace, record);
    }
    return 0;
}

static void render(cudalog_buffer *out, void *state) {
    trace_sink *const sink = state;
    cudalog_put(out, "{\"displayTimeUnit\":\"ms\",\"baseTimeNanoseconds\":");
    cudalog_put_unsigned(out, sink->base_ns);
    cudalog_put(out, ",\"traceEvents\":[");
    /* Each event opens with a comma, so the first one's is blanked afterwards. */
    const size_t first = out->length;
    rendering trace = {.out = out, .base_ns = sink->base_ns};
    cudalog_recent_walk(&sink->recent, false, put_events, &trace, &trace.thread);
    if (out->length > first && first < out->size) {
        out->data[first] = ' ';
    }
    cudalog_put(out, "\n]}\n");
}

static int write_record(void *state, const cudalog_record *record) {
    trace_sink *const sink = state;
    cudalog_recent_add(&sink->recent, record);
    return 0;
}

static int publish(void *state) {
    trace_sink *const sink = state;
    return cudalog_kept_file_write(&sink->file, render, sink);
}

static void destroy(void *state) {
    trace_sink *const sink = state;
    const cudalog_errors_before errors = cudalog_save_errors();
    cudalog_ring_destroy(&sink->recent.ring);
    free(sink->recent.threads);
    free(sink->file.pattern);
    free(sink);
    cudalog_restore_errors(errors);
}

static const cudalog_sink_vtable VTABLE = {sizeof VTABLE, write_record, publish, destroy, NULL};

cudalog_status cudalog_trace_sink_create(const cudalog_trace_options *options, cudalog_sink **out) {
    cudalog_trace_options ours;
    if (!cudalog_builtin_begin(out) ||
        cudalog_is_wrong(!cudalog_sized_read(&ours, sizeof ours, options),
                         CUDALOG_BAD_SIZE("options")) ||
        cudalog_is_wrong(ours.capacity > CUDALOG_MAX_RING_LENGTH,
                         "options.capacity is above 1048576.") ||
        cudalog_is_wrong(ours.path != NULL &&
                             ours.size < offsetof(cudalog_trace_options, path) + sizeof ours.path,
                         CUDALOG_BAD_SIZE("options"))) {
        return CUDALOG_ERR_BAD_ARGUMENT;
    }
    trace_sink *const sink = calloc(1, sizeof *sink);
    if (sink == NULL) {
        return CUDALOG_ERR_NO_MEMORY;
    }
    sink->base_ns = cudalog_start_time() / BASE_PERIOD * BASE_PERIOD;
    const uint32_t capacity = ours.capacity != 0 ? ours.capacity : DEFAULT_CAPACITY;
    sink->recent.threads = calloc(capacity, sizeof *sink->recent.threads);
    cudalog_status status = sink->recent.threads != NULL
                                ? cudalog_ring_create(&sink->recent.ring, capacity)
                                : CUDALOG_ERR_NO_MEMORY;
    if (status == CUDALOG_OK && ours.path != NULL) {
        status = cudalog_kept_file_create(&sink->file, ours.path, render, sink);
    }
    if (status != CUDALOG_OK) {
        destroy(sink);
        return status;
    }
    const unsigned traits = CUDALOG_IN_MEMORY | (ours.path != NULL ? CUDALOG_PUBLISHES : 0);
    return cudalog_builtin_create(&VTABLE, sink, traits, out);
}

cudalog_status cudalog_trace_to_json(cudalog_sink *sink, char *buffer, size_t size,
                                     size_t *length) {
    return cudalog_snapshot_to_buffer(render, cudalog_sink_state(sink, &VTABLE), buffer, size,
                                      length);
}

cudalog_status cudalog_trace_write_file(cudalog_sink *sink, const char *path) {
    return cudalog_snapshot_to_file(render, cudalog_sink_state(sink, &VTABLE), path);
}

cudalog_status cudalog_trace_clear(cudalog_sink *sink) {
    trace_sink *const trace = cudalog_sink_state(sink, &VTABLE);
    if (trace == NULL) {
        return CUDALOG_ERR_BAD_ARGUMENT;
    }
    cudalog_recent_clear(&trace->recent);
    return CUDALOG_OK;
}
