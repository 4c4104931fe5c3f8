/* Calls into whichever libcuda.so.1 the library path gives. These use neither cmocka nor cudalog.
 */
#ifndef TESTS_CALLS_H
#define TESTS_CALLS_H

#include <stddef.h>

#define FAIL_CAUSE "Callback handle cannot be NULL"
#define FAIL_API "cuLogsUnregisterCallback"
#define FAIL_RESULT "Returning 1 (CUDA_ERROR_INVALID_VALUE) from " FAIL_API
#define FAIL_SENTENCE FAIL_API " failed with CUDA_ERROR_INVALID_VALUE (1): " FAIL_CAUSE

/* Aborts if the driver has no such function. */
void *driver_symbol(const char *name);
#define DRIVER_CALL(type, name) (__extension__(type) driver_symbol(name))

/* A call that fails with code 1 and logs FAIL_CAUSE and FAIL_RESULT, on every driver. Those two
 * messages and their incident take three sequence numbers. */
int fail_call(void);
void fail_calls(long count);

int init_driver(unsigned flags);

/* The rest need the stand-in. */
void say_bytes(int level, const char *text, size_t length);
void say(const char *text);

/* Logs a recording, each line from a thread that stands for the recorded one. */
void replay(const char *path);

#endif
