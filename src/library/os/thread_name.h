/* A thread's name, as a program sets it and a debugger shows it. */
#ifndef CUDALOG_OS_THREAD_NAME_H
#define CUDALOG_OS_THREAD_NAME_H

#include <stdint.h>

typedef struct cudalog_thread_name {
    char text[16]; /* Linux's limit; padded with NULs */
} cudalog_thread_name;

/* The name that this thread of the process has now, or "" if it has ended. Waits for nothing,
 * allocates nothing, is no cancellation point, and keeps the last error. */
cudalog_thread_name cudalog_name_of_thread(int32_t tid);

#endif
