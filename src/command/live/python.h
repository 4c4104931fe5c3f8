/* The Python interpreter of another process, and its threads. */
#ifndef CUDALOG_LIVE_PYTHON_H
#define CUDALOG_LIVE_PYTHON_H

#include "command/live/space.h"
#include "library/os/python_layouts.h"
#include "library/os/python_offsets.h"

typedef struct cudalog_remote_python {
    const cudalog_space *space;
    bool is_there;
    const cudalog_python_layout *layout; /* NULL unless we know its version and build */
    const cudalog_python_offsets *offsets;
    uint64_t runtime; /* these are addresses of its variables */
    uint64_t code_type;
    uint64_t string_type;
    uint64_t bytes_type;
} cudalog_remote_python;

cudalog_remote_python cudalog_find_remote_python(const cudalog_space *space);

typedef struct cudalog_python_thread {
    pid_t tid; /* as the process itself knows it, which differs in a container */
    uint64_t state;
} cudalog_python_thread;

/* The caller frees the list. A thread is in it once for each interpreter that it has entered. */
cudalog_python_thread *cudalog_list_python_threads(const cudalog_remote_python *python,
                                                   size_t *count);

#endif
