/* Carries records from under the driver's lock, where no Python code may run, to Python.
 *
 * There are two mailboxes. The main thread empties its own, in a call that Python makes before the
 * thread's next statement. A delivery thread empties that of all other threads.
 *
 * A record is one line with four fields, parted by tabs: the thread's Python identifier (0 if that
 * is not known), the time in nanoseconds, the record as JSON, and its description. */
#ifndef CUDALOG_PYTHON_MAILBOX_H
#define CUDALOG_PYTHON_MAILBOX_H

#include "python/abi.h"

#include <cudalog/cudalog.h>

#include <pthread.h>

typedef enum cudalog_mailbox_owner {
    CUDALOG_MAIN_THREAD = 0,
    CUDALOG_OTHER_THREADS = 1
} cudalog_mailbox_owner;

typedef enum cudalog_mailbox_opening {
    CUDALOG_MAILBOX_OPENED = 0,
    CUDALOG_MAILBOX_IN_USE = 1, /* by another interpreter */
    CUDALOG_MAILBOX_NO_MEMORY = 2
} cudalog_mailbox_opening;

/* Before anything else. `main_thread` is 0 for the process's first thread. `on_main` is the Python
 * function that the main thread is made to call, and must live until the mailboxes are closed. If
 * it is NULL, that thread counts as any other. */
CUDALOG_FOR_PYTHON cudalog_mailbox_opening cudalog_mailbox_open(pthread_t main_thread,
                                                                void *on_main);
CUDALOG_FOR_PYTHON void cudalog_mailbox_close(void);

CUDALOG_FOR_PYTHON bool cudalog_mailbox_is_main_thread(void);

/* Whether other threads' records, also those that are waiting, make the main thread call that
 * function too. */
CUDALOG_FOR_PYTHON void cudalog_mailbox_tell_main_of_all(bool enabled);

/* Never waits for Python, and allocates nothing. A record that has no room is counted as lost.
 * `is_ours` says that it is of the calling thread. */
void cudalog_mailbox_put(const cudalog_record *record, bool is_ours);

/* The bytes that are waiting, which are whole lines. */
CUDALOG_FOR_PYTHON size_t cudalog_mailbox_waiting(cudalog_mailbox_owner owner);

/* Moves out `length` bytes that were waiting. Returns the records lost since the last take. */
CUDALOG_FOR_PYTHON uint64_t cudalog_mailbox_take(cudalog_mailbox_owner owner, char *buffer,
                                                 size_t length);

/* For the delivery thread: waits for work, or for a wake. Returns whether the main thread's records
 * are overdue, because it has not come back to Python. */
CUDALOG_FOR_PYTHON bool cudalog_mailbox_wait(void);
CUDALOG_FOR_PYTHON void cudalog_mailbox_wake(void);

#endif
