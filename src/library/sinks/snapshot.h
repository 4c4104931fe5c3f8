/* Text that is made whole each time, and goes to the caller's buffer or replaces a file. */
#ifndef CUDALOG_SINKS_SNAPSHOT_H
#define CUDALOG_SINKS_SNAPSHOT_H

#include "library/base/buffer.h"

#include <cudalog/cudalog.h>

typedef void (*cudalog_render)(cudalog_buffer *out, void *state);

/* Both refuse a NULL state, which is what a sink of another type gives. */
cudalog_status cudalog_snapshot_to_buffer(cudalog_render render, void *state, char *buffer,
                                          size_t size, size_t *length);
cudalog_status cudalog_snapshot_to_file(cudalog_render render, void *state, const char *pattern);

/* A file that a sink keeps current. */
typedef struct cudalog_kept_file {
    char *pattern; /* NULL: there is none */
    int32_t creator;
} cudalog_kept_file;

/* Writes the first version, which shows that the path works. Free the pattern even after an error.
 */
cudalog_status cudalog_kept_file_create(cudalog_kept_file *file, const char *pattern,
                                        cudalog_render render, void *state);

/* Returns 0 or an error code. */
int cudalog_kept_file_write(const cudalog_kept_file *file, cudalog_render render, void *state);

#endif
