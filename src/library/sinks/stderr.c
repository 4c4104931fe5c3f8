#include "library/sinks/stderr.h"

#include "library/base/buffer.h"
#include "library/base/hash.h"
#include "library/base/sized.h"
#include "library/os/environment.h"
#include "library/os/output.h"
#include "library/record/status.h"
#include "library/routing/sink.h"
#include "library/sinks/line.h"

#include <stdlib.h>

/* The host may put anything in its place at any time, so every write is guarded. */
#define GUARDED_STDERR \
    ((cudalog_output){.fd = CUDALOG_STDERR, .may_signal = true, .may_block = true})

typedef struct {
    cudalog_output output;
    bool was_closed;
    int32_t started_pid;
    bool hints_once;
    uint64_t hints_given[64]; /* hashes, each in the place that it picks */
    cudalog_line_buffer line;
} stderr_sink;

void cudalog_stderr_write(const char *line, size_t length) {
    if (cudalog_has_stderr()) {
        cudalog_output_write(&GUARDED_STDERR, line, length);
    }
}

/* To a reader of the log, the hint also shows that a list of launches before it is whole. */
static bool repeats_hint(stderr_sink *sink, const cudalog_record *record) {
    if (!sink->hints_once || record->hint[0] == '\0' ||
        (record->tracked != NULL && record->tracked->launch_count != 0 &&
         record->tracked->launches[0].work != CUDALOG_WORK_REFUSED)) {
        return false;
    }
    uint64_t hash = cudalog_hash_word((uint64_t)record->pid, (uint64_t)record->code);
    hash = cudalog_hash_bytes(hash, record->api, strlen(record->api));
    hash = cudalog_hash_bytes(hash, record->hint, strlen(record->hint));
    uint64_t *const place = &sink->hints_given[hash % CUDALOG_COUNT_OF(sink->hints_given)];
    const bool given = *place == hash;
    *place = hash;
    return given;
}

static int write_record(void *state, const cudalog_record *record) {
    stderr_sink *const sink = state;
    if (sink->was_closed || !cudalog_has_stderr()) {
        return CUDALOG_ERROR_BAD_FILE;
    }
    char *const text = sink->line.text;
    if (sink->line.format == CUDALOG_FORMAT_JSON && sink->started_pid != record->pid &&
        cudalog_output_write(&sink->output, text, cudalog_format_start(text, false)) == 0) {
        sink->started_pid = record->pid;
    }
    cudalog_record shorter;
    if (record->kind == CUDALOG_KIND_INCIDENT && sink->line.format == CUDALOG_FORMAT_TEXT) {
        shorter = *record;
        shorter.hint = repeats_hint(sink, record) ? "" : record->hint;
        shorter.build_count = 0; /* these lines are for people */
        record = &shorter;
    }
    return cudalog_output_write(&sink->output, text, cudalog_format_line(&sink->line, record));
}

void cudalog_stderr_give_hints_once(cudalog_sink *sink) {
    stderr_sink *const state = sink->state;
    state->hints_once = true;
    memset(state->hints_given, 0, sizeof state->hints_given);
}

static bool wants_color(cudalog_color color) {
    if (color != CUDALOG_COLOR_AUTO) {
        return color == CUDALOG_COLOR_ALWAYS;
    }
    return cudalog_stderr_is_terminal() && cudalog_value_from_environment("NO_COLOR").length == 0 &&
           !cudalog_value_is(cudalog_value_from_environment("TERM"), "dumb");
}

cudalog_status cudalog_stderr_sink_create(const cudalog_stderr_options *options,
                                          cudalog_sink **out) {
    static const cudalog_sink_vtable VTABLE = {sizeof VTABLE, write_record, NULL, free, NULL};
    cudalog_stderr_options ours;
    if (!cudalog_builtin_begin(out) ||
        cudalog_is_wrong(!cudalog_sized_read(&ours, sizeof ours, options),
                         CUDALOG_BAD_SIZE("options")) ||
        cudalog_is_wrong((uint32_t)ours.color > CUDALOG_COLOR_ALWAYS,
                         "options.color is no cudalog_color.") ||
        cudalog_is_wrong((uint32_t)ours.format > CUDALOG_FORMAT_JSON,
                         "options.format is no cudalog_format.")) {
        return CUDALOG_ERR_BAD_ARGUMENT;
    }
    stderr_sink *const sink = malloc(sizeof *sink);
    if (sink == NULL) {
        return CUDALOG_ERR_NO_MEMORY;
    }
    sink->output = GUARDED_STDERR;
    cudalog_line_buffer_init(&sink->line, ours.format, wants_color(ours.color));
    sink->was_closed = !cudalog_has_stderr();
    sink->started_pid = 0;
    sink->hints_once = false;
    return cudalog_builtin_create(&VTABLE, sink, 0, out);
}
