/* A file that lines are appended to, in a host that may close its descriptor, fill its disk, or
 * have it moved or deleted. */
#ifndef CUDALOG_SINKS_LOG_FILE_H
#define CUDALOG_SINKS_LOG_FILE_H

#include "library/os/output.h"
#include "library/sinks/file_name.h"

typedef struct cudalog_log_file {
    cudalog_output output;
    uint64_t device;
    uint64_t number;
    bool regular;
    bool fresh; /* newly opened, or empty; the user of the file clears it */
    uint64_t size;
    uint64_t window_start;
    uint32_t checks_left; /* in this window */
    char path[CUDALOG_PATH_SIZE];
} cudalog_log_file;

/* All that return an int give 0 or an error code. */
void cudalog_log_file_init(cudalog_log_file *file);

/* Whether `path` could be opened, without creating it. */
int cudalog_log_file_probe(const cudalog_log_file *file);

/* Call before each record: opens the file at `path` if need be. */
int cudalog_log_file_ready(cudalog_log_file *file);

/* Makes the next cudalog_log_file_ready look at everything again. */
void cudalog_log_file_check_next(cudalog_log_file *file);

int cudalog_log_file_append(cudalog_log_file *file, const char *text, size_t length);

/* Moves PATH to PATH.1 and so on, and opens a new PATH. A symbolic link stays, and its target
 * moves. */
int cudalog_log_file_rotate(cudalog_log_file *file, uint32_t keep);

void cudalog_log_file_close(cudalog_log_file *file);

#endif
