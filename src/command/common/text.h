/* Making strings. Those on the heap are for the caller to free. */
#ifndef CUDALOG_COMMON_TEXT_H
#define CUDALOG_COMMON_TEXT_H

#include "command/common/pool.h"

__attribute__((format(printf, 1, 2))) char *cudalog_text_of(const char *format, ...);

/* The path that `name` has when seen from `folder`. */
char *cudalog_path_in(const char *folder, const char *name);

/* All of a text file, or "" if it cannot be read. */
__attribute__((format(printf, 1, 2))) char *cudalog_read_text(const char *path_format, ...);

/* Where a link leads, or "". This and the next are in the pool. */
__attribute__((format(printf, 1, 2))) const char *cudalog_read_link(const char *path_format, ...);

/* The paths that fit a pattern of the shell's, which may have braces, in order. */
cudalog_texts cudalog_find_paths(const char *pattern);

/* What follows the first `label` in the text, less spaces and tabs; NULL if there is none. */
const char *cudalog_text_after(const char *text, const char *label);

/* As "512 bytes" or "1.5 GiB", in the pool. */
const char *cudalog_name_bytes(int64_t bytes);

/* As "13.2" for the 13020 of cuDriverGetVersion, in the pool. */
const char *cudalog_name_version(int64_t version);

/* Joins two lists with ':' into a variable. Either may be NULL or empty. */
void cudalog_set_list(const char *variable, const char *first, const char *second);

#endif
