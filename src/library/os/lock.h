/* A lock with a time limit. The order of all our locks is: control (lifecycle/control.h), poll
 * (track/poller.c), the driver's log lock, dispatch (core/state.h), and then that of recent
 * records, of one worker or of tracking (track/store.h). Nothing enters the loader while it holds
 * any of ours.
 *
 * No fork handler takes a lock, since it might wait for a sink. The child gets fresh ones instead,
 * so what they guard must be usable after any single store: fill first, link last. */
#ifndef CUDALOG_OS_LOCK_H
#define CUDALOG_OS_LOCK_H

#include "library/os/mutex.h"

#include <stdatomic.h>

/* A lock that is held while sinks run, so every wait for it has a time limit. A waiter holds the
 * turnstile, which stops a busy thread from retaking the lock over and over ahead of it. All
 * zero is free. */
typedef struct cudalog_lock {
    cudalog_mutex mutex;
    cudalog_mutex turnstile;
    atomic_uint waiters;
} cudalog_lock;

static inline bool cudalog_try_lock(cudalog_lock *lock) {
    return atomic_load_explicit(&lock->waiters, memory_order_relaxed) == 0 &&
           cudalog_mutex_try(&lock->mutex);
}

bool cudalog_lock_until(cudalog_lock *lock, cudalog_deadline deadline);

static inline void cudalog_unlock(cudalog_lock *lock) {
    cudalog_mutex_unlock(&lock->mutex);
}

void cudalog_lock_after_fork(cudalog_lock *lock);

#endif
