/* The names of files that sinks write. */
#ifndef CUDALOG_SINKS_FILE_NAME_H
#define CUDALOG_SINKS_FILE_NAME_H

#include "library/os/files.h"

#include <cudalog/cudalog.h>

/* A name leaves this much of CUDALOG_PATH_SIZE free, for a suffix or a longer process id. */
enum {
    CUDALOG_SUFFIX_ROOM = 48
};

/* Checks a pattern, and gives an absolute copy to free. */
cudalog_status cudalog_pattern_create(const char *pattern, char **out);

/* The pattern's path for this process. Returns 0 or an error code. */
int cudalog_pattern_expand(const char *pattern, char path[CUDALOG_PATH_SIZE]);

/* Gives PATH.N. */
void cudalog_numbered_name(const char *path, uint32_t number, char out[CUDALOG_PATH_SIZE]);

/* Creates a new file beside `path`, for this thread alone. Returns 0 or an error code. */
int cudalog_create_beside(const char *path, char temporary[CUDALOG_PATH_SIZE], cudalog_file *out);

/* Removes what cudalog_create_beside made for this pattern in processes that were then killed.
 * `path` is the pattern's in this process. */
void cudalog_remove_leftovers(const char *pattern, const char *path);

/* Sets the last error, and returns the status for that code, or for 0. */
cudalog_status cudalog_io_status(int error);

#endif
