/* The table in which a code object keeps the line of each of its instructions. */
#ifndef CUDALOG_OS_LINUX_PYTHON_LINES_H
#define CUDALOG_OS_LINUX_PYTHON_LINES_H

#include <stddef.h>
#include <stdint.h>

typedef struct cudalog_line_table {
    int minor; /* the version of Python 3 */
    int32_t first_line;
    const uint8_t *bytes;
    size_t size;
} cudalog_line_table;

/* 0 if that instruction has no line. The table may hold anything. */
int32_t cudalog_python_line_at(const cudalog_line_table *table, int32_t byte_offset);

#endif
