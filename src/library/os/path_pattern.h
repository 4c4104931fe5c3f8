/* Path patterns: %h host, %p process, %r rank, %j job, %% itself. */
#ifndef CUDALOG_OS_PATH_PATTERN_H
#define CUDALOG_OS_PATH_PATTERN_H

#include "library/base/buffer.h"
#include "library/os/origin.h"

/* Returns false for an unknown %. A value never adds a folder to the path, or leaves one. */
bool cudalog_put_path(cudalog_buffer *out, const char *pattern, const cudalog_origin *origin,
                      int32_t pid);

/* Whether each process gets a path of its own. */
bool cudalog_pattern_has_pid(const char *pattern);

/* Writes a pattern that expands to exactly this text. */
void cudalog_put_path_literal(cudalog_buffer *out, const char *text);

/* Writes the pattern with the working directory before it, unless it is absolute. Returns false,
 * with the last error set, if that directory has no name. */
bool cudalog_put_absolute_pattern(cudalog_buffer *out, const char *pattern);

#endif
