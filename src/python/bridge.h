/* What the Python package asks of cudalog. */
#ifndef CUDALOG_PYTHON_BRIDGE_H
#define CUDALOG_PYTHON_BRIDGE_H

#include "python/abi.h"

#include <cudalog/cudalog.h>

/* Sends records of these kinds to the mailboxes, which must be open; 0 stops that. It takes no
 * hold. The caller keeps two threads from calling it at once. */
CUDALOG_FOR_PYTHON cudalog_status cudalog_bridge_listen(uint32_t kinds);

/* Says whether this thread is running the program's handlers, and returns what was said before.
 * What it fails meanwhile is dropped, or a handler that calls CUDA could feed itself for ever. */
CUDALOG_FOR_PYTHON bool cudalog_bridge_set_delivering(bool delivering);

/* Whether `cudalog run` watches this process, and so prints its incidents already. */
CUDALOG_FOR_PYTHON bool cudalog_bridge_is_watched(void);

/* This thread's latest failure, if there has been one since the last call; otherwise "". */
CUDALOG_FOR_PYTHON void cudalog_bridge_take_explanation(char *buffer, size_t size);

/* The first sticky fault that any thread has met, or "". */
CUDALOG_FOR_PYTHON void cudalog_bridge_describe_fault(char *buffer, size_t size);

/* Has `set_handler`, which is signal.signal, replace the Python function `expected` by `wanted`.
 * That alone would also reset what the kernel knows: SA_RESTART, or a C handler that a library has
 * put in front of Python's. Needs the interpreter lock, and may leave a Python exception set. */
CUDALOG_FOR_PYTHON void cudalog_handlers_replace(void *set_handler, int number,
                                                 const void *expected, void *wanted);

/* The public functions of the same names. */
CUDALOG_FOR_PYTHON cudalog_status cudalog_bridge_register(void);
CUDALOG_FOR_PYTHON cudalog_status cudalog_bridge_unregister(void);
CUDALOG_FOR_PYTHON cudalog_status cudalog_bridge_acquire(void);
CUDALOG_FOR_PYTHON cudalog_status cudalog_bridge_release(void);
CUDALOG_FOR_PYTHON cudalog_status cudalog_bridge_track(void);
CUDALOG_FOR_PYTHON cudalog_status cudalog_bridge_flush(void);
CUDALOG_FOR_PYTHON cudalog_status cudalog_bridge_catch_up(void);
CUDALOG_FOR_PYTHON cudalog_status cudalog_bridge_scope_push(const char *label);
CUDALOG_FOR_PYTHON cudalog_status cudalog_bridge_scope_pop(void);
CUDALOG_FOR_PYTHON const char *cudalog_bridge_status_string(cudalog_status status);

#endif
