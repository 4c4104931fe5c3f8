#include "library/sinks/snapshot.h"

#include "library/base/path.h"
#include "library/os/output.h"
#include "library/os/path_pattern.h"
#include "library/os/process.h"
#include "library/os/thread.h"
#include "library/record/status.h"
#include "library/sinks/file_name.h"

#include <stdlib.h>

cudalog_status cudalog_snapshot_to_buffer(cudalog_render render, void *state, char *buffer,
                                          size_t size, size_t *length) {
    if (state == NULL || cudalog_is_wrong(buffer == NULL && size != 0,
                                          "The buffer is NULL, but its size is not 0.")) {
        return CUDALOG_ERR_BAD_ARGUMENT;
    }
    cudalog_buffer out = cudalog_buffer_over(buffer, size);
    render(&out, state);
    cudalog_buffer_end(&out);
    if (length != NULL) {
        *length = out.length;
    }
    return cudalog_buffer_fits(&out) ? CUDALOG_OK : CUDALOG_ERR_LIMIT;
}

static int replace(const char *path, const char *text, size_t length) {
    cudalog_file_facts facts;
    if (cudalog_examine_path(path, false, &facts) && !facts.is_regular) {
        /* The rename would put a file in the place of a device or a link, such as /dev/stdout. */
        return facts.is_folder ? CUDALOG_ERROR_IS_FOLDER : CUDALOG_ERROR_INVALID;
    }
    char temporary[CUDALOG_PATH_SIZE];
    cudalog_output output = {.may_signal = true};
    int error = cudalog_create_beside(path, temporary, &output.fd);
    if (error != 0) {
        return error;
    }
    error = cudalog_output_write(&output, text, length);
    const int closing = cudalog_close(output.fd);
    error = error != 0 ? error : closing != 0 ? closing : cudalog_rename(temporary, path, true);
    if (error != 0) {
        cudalog_remove(temporary);
    }
    return error;
}

/* The text can grow between two tries, so each has room to spare. */
static int render_and_replace(const char *path, cudalog_render render, void *state) {
    for (size_t size = (size_t)64 * 1024;;) {
        cudalog_buffer out = cudalog_buffer_over(malloc(size), size);
        if (out.data == NULL) {
            return CUDALOG_ERROR_NO_MEMORY;
        }
        render(&out, state);
        const bool fits = cudalog_buffer_fits(&out);
        const int error = fits ? replace(path, out.data, out.length) : 0;
        free(out.data);
        if (fits) {
            return error;
        }
        size = 2 * out.length;
    }
}

/* Turns "name.ext" into "name.PID.ext". */
static void insert_pid(char path[CUDALOG_PATH_SIZE]) {
    char *const name = path + (cudalog_file_part(path) - path);
    char *const dot = strrchr(name, '.');
    char *const extension = dot != NULL ? dot : name + strlen(name);
    char text[CUDALOG_SUFFIX_ROOM / 2];
    cudalog_buffer pid = cudalog_buffer_over(text, sizeof text);
    cudalog_put_char(&pid, '.');
    cudalog_put_signed(&pid, cudalog_pid());
    memmove(extension + pid.length, extension, strlen(extension) + 1);
    memcpy(extension, text, pid.length);
}

int cudalog_kept_file_write(const cudalog_kept_file *file, cudalog_render render, void *state) {
    if (file->pattern == NULL) {
        return 0;
    }
    char path[CUDALOG_PATH_SIZE];
    const int error = cudalog_pattern_expand(file->pattern, path);
    if (error != 0) {
        return error;
    }
    if (file->creator != cudalog_pid() && !cudalog_pattern_has_pid(file->pattern)) {
        insert_pid(path); /* a forked child must not replace what its parent has to say */
    }
    /* A process in another container, to which our thread's id means nothing, may have taken our
     * temporary file for a leftover. */
    const int first_try = render_and_replace(path, render, state);
    return first_try == CUDALOG_ERROR_NOT_FOUND ? render_and_replace(path, render, state)
                                                : first_try;
}

static void remove_leftovers(const cudalog_kept_file *file) {
    char path[CUDALOG_PATH_SIZE];
    if (cudalog_pattern_expand(file->pattern, path) == 0) {
        cudalog_remove_leftovers(file->pattern, path);
    }
}

cudalog_status cudalog_kept_file_create(cudalog_kept_file *file, const char *pattern,
                                        cudalog_render render, void *state) {
    *file = (cudalog_kept_file){NULL, cudalog_pid()};
    const int cancel_state = cudalog_hold_cancel();
    cudalog_status status = cudalog_pattern_create(pattern, &file->pattern);
    if (status == CUDALOG_OK) {
        remove_leftovers(file);
        status = cudalog_io_status(cudalog_kept_file_write(file, render, state));
    }
    cudalog_restore_cancel(cancel_state);
    return status;
}

cudalog_status cudalog_snapshot_to_file(cudalog_render render, void *state, const char *pattern) {
    if (state == NULL) {
        return CUDALOG_ERR_BAD_ARGUMENT;
    }
    cudalog_kept_file file;
    const cudalog_status status = cudalog_kept_file_create(&file, pattern, render, state);
    free(file.pattern);
    return status;
}
