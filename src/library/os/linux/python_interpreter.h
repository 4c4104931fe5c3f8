/* Finds the process's Python interpreter, if it has one, and which version and build that is. */
#ifndef CUDALOG_OS_LINUX_PYTHON_INTERPRETER_H
#define CUDALOG_OS_LINUX_PYTHON_INTERPRETER_H

#include "library/os/linux/python_layouts.h"
#include "library/os/python_stack.h"

#include <stddef.h>

typedef struct cudalog_python {
    /* None of these takes a lock or allocates. */
    const char *(*thread_state)(void);
    int (*is_finalizing)(void);
    int (*line_at)(const char *code, int byte_offset);
    const cudalog_python_layout *layout; /* NULL for one that we do not know: then call nothing */
} cudalog_python;

/* The one that cudalog_python_prepare found, or else one among the modules that this thread is
 * running in, or NULL. Needs the dispatch lock. */
const cudalog_python *cudalog_python_find(const cudalog_place *callers, size_t count);

#endif
