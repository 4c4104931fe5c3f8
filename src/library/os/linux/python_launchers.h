/* The *launchers* are the live Python threads that have launched a kernel. One that waits for a
 * backward pass has done so, as a rule, which saves searching all threads at each of that pass's
 * launches. Nothing here takes a lock or allocates. */
#ifndef CUDALOG_OS_LINUX_PYTHON_LAUNCHERS_H
#define CUDALOG_OS_LINUX_PYTHON_LAUNCHERS_H

#include <stdint.h>

/* This thread is one, with that thread state. */
void cudalog_note_launcher(const char *state);

/* Its thread state, or NULL unless there is just one. */
const char *cudalog_only_launcher(void);

/* 0 if it is none. */
int32_t cudalog_tid_of_launcher(const char *state);

/* A number that stays the same for as long as none of them runs, or 0 if there is no telling. */
uint64_t cudalog_launchers_stamp(void);

#endif
