/* Cuts a stream into lines, in fixed memory. */
#ifndef CUDALOG_REPORT_LINES_H
#define CUDALOG_REPORT_LINES_H

#include <stdbool.h>
#include <stddef.h>

enum {
    CUDALOG_LONGEST_LINE = 1 << 20
};

/* Gets each line that is not empty, terminated, and may change it. `line` is NULL for one that is
 * too long. `ended` is false for a last line with no line ending. */
typedef void (*cudalog_line_handler)(void *context, char *line, bool ended);

/* LF, CR (progress bars) and NUL (the holes that copytruncate leaves) all end a line. UTF-16 with a
 * byte-order mark is converted. Returns false, with errno set, if a read failed. */
bool cudalog_each_line(int fd, cudalog_line_handler handle, void *context);

#endif
