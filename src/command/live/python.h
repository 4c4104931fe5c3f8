#ifndef CUDALOG_LIVE_PYTHON_H
#define CUDALOG_LIVE_PYTHON_H

#include "command/live/space.h"
#include "library/os/python_copies.h"
#include "library/record/record.h"

#include <sys/types.h>

/* The Python interpreter of another process, and its threads. */

typedef struct cudalog_remote_python {
    const cudalog_space *space;
    bool is_there;
    uint64_t runtime;             /* the address of _PyRuntime */
    cudalog_python_memory memory; /* its layout is NULL unless we know the version and build */
} cudalog_remote_python;

cudalog_remote_python cudalog_find_remote_python(const cudalog_space *space);

typedef struct cudalog_python_thread {
    pid_t tid; /* as the process itself knows it, which differs in a container */
    uint64_t state;
} cudalog_python_thread;

/* The caller frees the list. A thread is in it once for each interpreter that it has entered. */
cudalog_python_thread *cudalog_list_python_threads(const cudalog_remote_python *python,
                                                   size_t *count);

/* Innermost first, and returns how many. Of a running thread it gives the outer frames that held
 * still while they were read. Equal names share one copy, which lasts as long as the process. */
size_t cudalog_read_remote_frames(const cudalog_remote_python *python, uint64_t thread_state,
                                  cudalog_python_frame out[CUDALOG_MAX_PYTHON_FRAMES]);

#endif
