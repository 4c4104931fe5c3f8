/* Names a Python frame from copies of its objects, for code that cannot be read as it lies: another
 * process's, or another thread's, which may be freed at any moment. A copy may hold anything. */
#ifndef CUDALOG_OS_LINUX_PYTHON_COPIES_H
#define CUDALOG_OS_LINUX_PYTHON_COPIES_H

#include "library/os/linux/python_frames.h"

#include <cudalog/cudalog.h>

typedef struct cudalog_python_memory {
    const cudalog_python_layout *layout;
    bool (*copy)(const void *context, uint64_t address, void *copy, size_t size);
    const void *context;

    /* Where an address is not 0, each object of that kind must be of that type. */
    uint64_t code_type;
    uint64_t string_type;
    uint64_t bytes_type;
} cudalog_python_memory;

/* False for a frame that Python would not show, or whose code cannot be read. A name that cannot
 * be read, such as one of a subclass of str, is "?", and such a line is 0. Not reentrant. */
bool cudalog_name_copied_frame(const cudalog_python_memory *memory, const cudalog_raw_frame *raw,
                               cudalog_python_keep keep, cudalog_python_frame *out);

/* The text of a string object that can be read as it lies, cut at PATH_MAX characters. Not
 * reentrant. */
const char *cudalog_keep_python_string(const cudalog_python_layout *layout, const char *object,
                                       cudalog_python_keep keep);

#endif
