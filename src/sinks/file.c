#include "base/sized.h"
#include "core/thread.h"
#include "lifecycle/control.h"
#include "os/process.h"
#include "routing/sink.h"
#include "sinks/log_file.h"
#include "sources/driver.h"

#include <errno.h>
#include <stdlib.h>

enum {
    DEFAULT_KEEP = 3,
    MOST_KEPT = 999
};

typedef struct {
    cudalog_file_options options;
    char *pattern;
    int32_t pid; /* the process that the path was expanded for */
    cudalog_log_file file;
    cudalog_line_buffer line;
} file_sink;

/* Every file of a rotation has the start line, so each can be read without the others. */
static int start_if_fresh(file_sink *sink) {
    int error = 0;
    if (sink->file.fresh && sink->options.format == CUDALOG_FORMAT_JSON) {
        char text[CUDALOG_START_SIZE];
        error = cudalog_log_file_append(&sink->file, text, cudalog_format_start(text, sizeof text));
    }
    sink->file.fresh = error != 0;
    return error;
}

static int append(file_sink *sink, size_t length) {
    cudalog_log_file *const file = &sink->file;
    const uint64_t max_bytes = sink->options.max_bytes;
    int error = cudalog_log_file_ready(file);
    if (error == 0 && max_bytes != 0 && file->size != 0 && file->size + length > max_bytes) {
        error = cudalog_log_file_rotate(file, sink->options.keep);
    }
    if (error == 0) {
        error = start_if_fresh(sink);
    }
    return error != 0 ? error : cudalog_log_file_append(file, sink->line.text, length);
}

static int write_record(void *state, const cudalog_record *record) {
    file_sink *const sink = state;
    if (sink->pid != record->pid) { /* a forked child gets its own %p file, and its own start */
        const int error = cudalog_pattern_expand(sink->pattern, sink->file.path);
        if (error != 0) {
            return error;
        }
        sink->pid = record->pid;
        cudalog_log_file_close(&sink->file);
    }
    const size_t length = cudalog_format_line(&sink->line, record);
    const int error = append(sink, length);
    return error == EBADF ? append(sink, length) : error; /* the host closed our descriptor */
}

static void destroy(void *state) {
    file_sink *const sink = state;
    const int saved_errno = errno;
    cudalog_log_file_close(&sink->file);
    free(sink->pattern);
    free(sink);
    errno = saved_errno;
}

static int open_first(file_sink *sink) {
    int error = cudalog_pattern_expand(sink->pattern, sink->file.path);
    if (error != 0 || sink->options.lazy) {
        return error != 0 ? error : cudalog_log_file_probe(&sink->file);
    }
    error = cudalog_log_file_ready(&sink->file);
    if (error == 0) {
        start_if_fresh(sink); /* a full disk may have room by the first record */
        cudalog_log_file_doubt(&sink->file);
    }
    return error;
}

static cudalog_status create(const char *path, const cudalog_file_options *options,
                             cudalog_sink **out) {
    static const cudalog_sink_vtable VTABLE = {sizeof VTABLE, write_record, NULL, destroy, NULL};
    file_sink *const sink = malloc(sizeof *sink);
    if (sink == NULL) {
        return CUDALOG_ERR_NO_MEMORY;
    }
    sink->options = *options;
    sink->options.keep = options->keep != 0 ? options->keep : DEFAULT_KEEP;
    sink->pattern = NULL;
    sink->pid = cudalog_pid();
    cudalog_log_file_init(&sink->file);
    cudalog_line_buffer_init(&sink->line, options->format, false);
    cudalog_status status = cudalog_pattern_create(path, &sink->pattern);
    if (status == CUDALOG_OK) {
        status = cudalog_io_status(open_first(sink));
    }
    if (status != CUDALOG_OK) {
        destroy(sink);
        return status;
    }
    return cudalog_builtin_create(&VTABLE, sink, 0, out);
}

cudalog_status cudalog_file_sink_create(const char *path, const cudalog_file_options *options,
                                        cudalog_sink **out) {
    cudalog_file_options ours;
    if (!cudalog_builtin_begin(out) || !cudalog_sized_read(&ours, sizeof ours, options) ||
        (uint32_t)ours.format > CUDALOG_FORMAT_JSON || ours.keep > MOST_KEPT) {
        return CUDALOG_ERR_BAD_ARGUMENT;
    }
    const int cancel_state = cudalog_hold_cancel();
    if (ours.format == CUDALOG_FORMAT_JSON && !cudalog_self.in_sink) {
        (void)cudalog_driver_load(); /* the start line names its version */
    }
    const cudalog_status status = create(path, &ours, out);
    cudalog_restore_cancel(cancel_state);
    return status;
}
