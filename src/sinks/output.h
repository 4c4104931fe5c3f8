/* Writing to a descriptor without killing or hanging the host. */
#ifndef CUDALOG_SINKS_OUTPUT_H
#define CUDALOG_SINKS_OUTPUT_H

#include "record/format.h"

#include <cudalog/sinks.h>

typedef struct cudalog_output {
    int fd;
    bool may_signal; /* SIGPIPE or SIGXFSZ: signals are masked, at two more system calls a write */
    bool may_block;  /* a reader that stops reading is waited for once, for a second */
    bool stalled;    /* that wait ran out, and the reader has not come back */
    size_t torn;     /* bytes of an unfinished line that a failed write left at the end */
} cudalog_output;

/* Writes whole lines, in one call unless the system takes less. Returns 0 or an errno value. */
int cudalog_output_write(cudalog_output *output, const char *text, size_t length);

/* Where one sink formats its lines. */
typedef struct cudalog_line_buffer {
    cudalog_format format;
    bool color;
    cudalog_heading heading;
    char text[32 * 1024]; /* the longest line without a call site; only what is needed is touched */
} cudalog_line_buffer;

void cudalog_line_buffer_init(cudalog_line_buffer *line, cudalog_format format, bool color);

/* Formats the record with its newline, and returns the length. */
size_t cudalog_format_line(cudalog_line_buffer *line, const cudalog_record *record);

/* The same for this process's JSON `start` line, which says the same each time it is written. */
size_t cudalog_format_start(char *text, size_t size);

enum {
    CUDALOG_START_SIZE = 2048
};

#endif
