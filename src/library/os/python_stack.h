/* The calling thread's Python stack. Taking the interpreter lock under the driver's would deadlock,
 * but a thread's own frames cannot change while it is in C, so they are read as they lie. That
 * is done on Linux only. */
#ifndef CUDALOG_OS_PYTHON_STACK_H
#define CUDALOG_OS_PYTHON_STACK_H

#include "library/os/loader.h"

#include <cudalog/cudalog.h>

/* By its name, and so not one that a program has linked into itself. */
bool cudalog_is_python_module(const char *path);

/* Looks for an interpreter that the program was linked with, which need not have started. Enters
 * the loader, so call it with no lock held. */
void cudalog_python_prepare(void);

/* Returns a terminated copy of the name that lasts, and never NULL. */
typedef const char *(*cudalog_python_keep)(const char *utf8, size_t length);

/* Stores up to `most` frames, innermost first, and returns how many. There are none if the thread
 * runs no Python, the interpreter is ending, or os/linux/python_layouts.h does not know it. On
 * PyTorch's backward thread, they go on with those of the thread that waits in backward().
 *
 * `callers` holds the module of each frame of this thread's native stack. An interpreter that was
 * loaded later than the program is found among those.
 *
 * Needs the dispatch lock. Takes no other, allocates nothing, and stays out of the loader. */
size_t cudalog_python_stack(const cudalog_place *callers, size_t caller_count,
                            cudalog_python_frame *frames, size_t most, cudalog_python_keep keep);

struct cudalog_python;

/* A number that changes whenever those frames do, and is far quicker to get. 0 if there are none.
 * `launches` says that the thread is launching a kernel. Needs no lock. */
uint64_t cudalog_python_fingerprint(const struct cudalog_python *python, bool launches);

#endif
