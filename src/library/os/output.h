/* Writing to a descriptor without killing or hanging the host. */
#ifndef CUDALOG_OS_OUTPUT_H
#define CUDALOG_OS_OUTPUT_H

#include "library/os/system.h"

#include <stdbool.h>
#include <stddef.h>

typedef struct cudalog_output {
    cudalog_file fd;
    bool may_signal; /* SIGPIPE or SIGXFSZ: signals are masked, at two more system calls a write */
    bool may_block;  /* a reader that stops reading is waited for once, for a second */
    bool stalled;    /* that wait ran out, and the reader has not come back */
    size_t torn;     /* bytes of an unfinished line that a failed write left at the end */
} cudalog_output;

/* Writes whole lines, in one call unless the system takes less. Returns 0 or an error code. */
int cudalog_output_write(cudalog_output *output, const char *text, size_t length);

/* Whether CUDALOG_STDERR leads anywhere that is meant for such lines, and to a terminal. */
bool cudalog_has_stderr(void);
bool cudalog_stderr_is_terminal(void);

#endif
