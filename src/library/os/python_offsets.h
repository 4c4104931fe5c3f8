/* What a reader of copies needs beyond os/python_layouts.h, since it can call none of the
 * interpreter's functions. tests/python/layout.c checks these rows too. */
#ifndef CUDALOG_OS_PYTHON_OFFSETS_H
#define CUDALOG_OS_PYTHON_OFFSETS_H

#include <stdint.h>

typedef struct cudalog_python_offsets {
    uint8_t minor;

    /* From 3.13 these three may move in any release, and _PyRuntime has their values. The row then
     * says where. */
    uint8_t runtime_interpreter;
    uint8_t interpreter_next;
    uint8_t interpreter_thread;

    uint8_t thread_handle; /* its pthread_t */
    uint8_t code_first_line;
    uint8_t code_lines;
} cudalog_python_offsets;

/* In the order of CUDALOG_PYTHON_LAYOUTS, with no version left out. */
static const cudalog_python_offsets CUDALOG_PYTHON_OFFSETS[] = {
    {9, 32, 0, 8, 176, 40, 120},    {10, 32, 0, 8, 176, 40, 120},   {11, 40, 0, 16, 152, 72, 136},
    {12, 40, 0, 72, 136, 68, 136},  {13, 40, 64, 72, 152, 68, 136}, {14, 40, 64, 72, 152, 68, 136},
    {15, 40, 64, 72, 176, 68, 136},
};

/* The same in every version. */
enum {
    CUDALOG_PYTHON_FIRST_TO_TELL_OFFSETS = 13,
    CUDALOG_PYTHON_OBJECT_TYPE = 8,
    CUDALOG_PYTHON_BYTES_SIZE = 16,
    CUDALOG_PYTHON_BYTES_DATA = 32,
    CUDALOG_PYTHON_THREAD_INTERPRETER = 16
};

#endif
