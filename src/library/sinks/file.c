#include "library/sinks/file.h"

#include "library/base/sized.h"
#include "library/os/process.h"
#include "library/record/status.h"
#include "library/routing/inside.h"
#include "library/routing/sink.h"
#include "library/sinks/line.h"
#include "library/sinks/log_file.h"
#include "library/sources/driver.h"

#include <stdlib.h>

enum {
    DEFAULT_KEEP = 3,
    MOST_KEPT = 999
};

typedef struct {
    cudalog_file_options options;
    cudalog_loss_listener listener;
    char *pattern;
    int32_t pid;    /* the process that the path was expanded for */
    bool started;   /* that process has written a start line */
    bool said_cuda; /* in the last one */
    bool ended;
    cudalog_log_file file;
    cudalog_line_buffer line;
} file_sink;

/* Returns `error`, which may be 0. */
static int tell_if_lost(cudalog_loss_listener listener, int error) {
    if (error != 0 && listener.tell != NULL) {
        const cudalog_errors_before errors = cudalog_save_errors();
        listener.tell(listener.context, error);
        cudalog_restore_errors(errors);
    }
    return error;
}

/* Every file of a rotation has the start line, so each can be read without the others. */
static int start_if_fresh(file_sink *sink) {
    int error = 0;
    const bool uses_cuda = cudalog_process_uses_cuda();
    if (sink->options.format == CUDALOG_FORMAT_JSON &&
        (sink->file.fresh || sink->said_cuda != uses_cuda)) {
        char text[CUDALOG_START_SIZE];
        error = cudalog_log_file_append(&sink->file, text,
                                        cudalog_format_start(text, CUDALOG_TELLS_EXIT_STATUS));
        sink->started = sink->started || error == 0;
        sink->said_cuda = uses_cuda;
    }
    sink->file.fresh = error != 0;
    return error;
}

static int try_to_append(file_sink *sink, size_t length) {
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

static int append(file_sink *sink, size_t length) {
    int error = try_to_append(sink, length);
    if (error == CUDALOG_ERROR_BAD_FILE) { /* the host closed our descriptor */
        error = try_to_append(sink, length);
    }
    return tell_if_lost(sink->listener, error);
}

static int write_record(void *state, const cudalog_record *record) {
    file_sink *const sink = state;
    if (sink->pid != record->pid) { /* a forked child gets its own %p file, and its own start */
        const int error = cudalog_pattern_expand(sink->pattern, sink->file.path);
        if (error != 0) {
            return tell_if_lost(sink->listener, error);
        }
        sink->pid = record->pid;
        sink->started = false;
        cudalog_log_file_close(&sink->file);
    }
    return append(sink, cudalog_format_line(&sink->line, record));
}

/* A process that has written nothing here, as to a lazy file, leaves nothing at its end either. */
static int tell_of_process(void *state) {
    file_sink *const sink = state;
    if (!sink->started || sink->ended || sink->pid != cudalog_pid()) {
        return 0;
    }
    sink->ended = cudalog_process_end_status() != CUDALOG_UNKNOWN;
    if (sink->ended) {
        return append(sink, cudalog_format_end(&sink->line));
    }
    return sink->said_cuda != cudalog_process_uses_cuda() ? append(sink, 0) : 0;
}

static void destroy(void *state) {
    file_sink *const sink = state;
    const cudalog_errors_before errors = cudalog_save_errors();
    cudalog_log_file_close(&sink->file);
    free(sink->pattern);
    free(sink);
    cudalog_restore_errors(errors);
}

static int open_first(file_sink *sink) {
    int error = cudalog_pattern_expand(sink->pattern, sink->file.path);
    if (error != 0 || sink->options.lazy) {
        return error != 0 ? error : cudalog_log_file_probe(&sink->file);
    }
    error = cudalog_log_file_ready(&sink->file);
    if (error == 0) {
        /* The sink is made all the same: a full disk may have room by the first record. */
        tell_if_lost(sink->listener, start_if_fresh(sink));
        cudalog_log_file_check_next(&sink->file);
    }
    return error;
}

static cudalog_status create(const char *path, const cudalog_file_options *options,
                             cudalog_loss_listener listener, cudalog_sink **out) {
    const bool json = options->format == CUDALOG_FORMAT_JSON;
    const cudalog_sink_vtable vtable = {sizeof vtable, write_record, json ? tell_of_process : NULL,
                                        destroy, NULL};
    file_sink *const sink = malloc(sizeof *sink);
    if (sink == NULL) {
        return CUDALOG_ERR_NO_MEMORY;
    }
    sink->options = *options;
    sink->options.keep = options->keep != 0 ? options->keep : DEFAULT_KEEP;
    sink->listener = listener;
    sink->pattern = NULL;
    sink->pid = cudalog_pid();
    cudalog_log_file_init(&sink->file);
    sink->started = sink->said_cuda = sink->ended = false;
    cudalog_line_buffer_init(&sink->line, options->format, false);
    cudalog_status status = cudalog_pattern_create(path, &sink->pattern);
    if (status == CUDALOG_OK) {
        status = cudalog_io_status(open_first(sink));
    }
    if (status != CUDALOG_OK) {
        destroy(sink);
        return status;
    }
    return cudalog_builtin_create(&vtable, sink, json ? CUDALOG_TELLS_OF_PROCESS : 0, out);
}

cudalog_status cudalog_file_sink_create_with_listener(const char *path,
                                                      const cudalog_file_options *options,
                                                      cudalog_loss_listener listener,
                                                      cudalog_sink **out) {
    cudalog_file_options ours;
    if (!cudalog_builtin_begin(out) ||
        cudalog_is_wrong(!cudalog_sized_read(&ours, sizeof ours, options),
                         CUDALOG_BAD_SIZE("options")) ||
        cudalog_is_wrong((uint32_t)ours.format > CUDALOG_FORMAT_JSON,
                         "options.format is no cudalog_format.") ||
        cudalog_is_wrong(ours.keep > MOST_KEPT, "options.keep is above 999.")) {
        return CUDALOG_ERR_BAD_ARGUMENT;
    }
    const int cancel_state = cudalog_hold_cancel();
    if (ours.format == CUDALOG_FORMAT_JSON && !cudalog_is_inside_sink()) {
        (void)cudalog_driver_load(); /* the start line names its version */
        (void)cudalog_process_parents();
    }
    const cudalog_status status = create(path, &ours, listener, out);
    if (status != CUDALOG_OK) {
        tell_if_lost(listener, status == CUDALOG_ERR_IO          ? cudalog_last_error()
                               : status == CUDALOG_ERR_NO_MEMORY ? CUDALOG_ERROR_NO_MEMORY
                                                                 : CUDALOG_ERROR_INVALID);
    }
    cudalog_restore_cancel(cancel_state);
    return status;
}

cudalog_status cudalog_file_sink_create(const char *path, const cudalog_file_options *options,
                                        cudalog_sink **out) {
    return cudalog_file_sink_create_with_listener(path, options, (cudalog_loss_listener){0}, out);
}
