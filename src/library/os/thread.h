/* The calling thread, and others of this process. */
#ifndef CUDALOG_OS_THREAD_H
#define CUDALOG_OS_THREAD_H

#include "library/os/clock.h"

#define CUDALOG_WORKER_NAME "cudalog"

/* The kernel's id of this thread. */
int32_t cudalog_tid(void);
void cudalog_tid_after_fork(void);

/* Whether no thread of this process has this id. Keeps the last error. */
bool cudalog_thread_is_gone(int32_t tid);

/* As a program sets it and a debugger shows it. */
typedef struct cudalog_thread_name {
    char text[16]; /* Linux's limit; padded with NULs */
} cudalog_thread_name;

/* The name that this thread of the process has now, or "" if it has ended. Waits for nothing,
 * allocates nothing, is no cancellation point, and keeps the last error. */
cudalog_thread_name cudalog_name_of_thread(int32_t tid);

/* Has `on_end` called with a thread's `value`, as a thread ends that has one. False if that cannot
 * be done without allocating, or at all. A process has one such function at a time. */
bool cudalog_watch_thread_ends(void (*on_end)(void *value));
void cudalog_set_value_for_end(void *value);
void cudalog_stop_watching_thread_ends(void);

/* The new thread blocks every signal, so that the host's handlers run on the host's threads. */
bool cudalog_start_thread(cudalog_thread_handle *thread, void *(*run)(void *), void *argument);

/* Waits until its function has returned. False if that took too long, and it can be repeated. */
bool cudalog_join_thread(cudalog_thread_handle thread, cudalog_deadline deadline);

/* Gives this thread CUDALOG_WORKER_NAME. */
void cudalog_become_worker(void);

/* Whether the host's own threads have all ended, so that only workers keep its process alive. */
bool cudalog_only_workers_remain(void);

/* For a worker that ends then. Nobody joins it, and if it is the last, it runs the exit handlers.
 */
void cudalog_leave_to_exit(cudalog_thread_handle own);

/* A thread that is cancelled inside cudalog would keep our locks, and the driver's, for ever. */
int cudalog_hold_cancel(void);
void cudalog_restore_cancel(int state);

/* `once` starts as zero. */
void cudalog_run_once(cudalog_once *once, void (*function)(void));

/* Has it called in each child that is forked from now on, after those that were added before. */
void cudalog_call_after_fork(void (*function)(void));

#endif
