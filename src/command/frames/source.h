/* The text of a line of source, without its indentation. */
#ifndef CUDALOG_FRAMES_SOURCE_H
#define CUDALOG_FRAMES_SOURCE_H

#include "command/common/map.h"

#include <stdint.h>

/* In the pool. "" if the file is not at hand, has another size, or was changed after that time.
 * Either is 0 if it is not known. */
const char *cudalog_read_source(const char *path, int line, uint64_t size, uint64_t since_ns);

/* When the file's contents were last written, or 0. */
uint64_t cudalog_written_at(const char *path);

/* Keeps a line that a traceback quoted. One that is quoted in two ways is forgotten, since the
 * code has changed between runs, or two processes' lines are mixed. */
void cudalog_keep_quoted(cudalog_map *quoted, const char *path, int64_t line, const char *text);

/* In the pool, or "". */
const char *cudalog_find_quoted(const cudalog_map *quoted, const char *path, int64_t line);

#endif
