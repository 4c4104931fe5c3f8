/* Every process-wide lock. The order is: control, the driver's log lock, dispatch, then store or
 * one worker's mutex. Nothing enters the loader while it holds any of ours.
 *
 * No fork handler takes a lock, since it might wait for a sink. The child gets fresh ones instead,
 * so what they guard must be usable after any single store: fill first, link last. */
#ifndef CUDALOG_OS_LOCK_H
#define CUDALOG_OS_LOCK_H

#include "os/clock.h"

#include <pthread.h>
#include <stdatomic.h>

/* A lock that is held while sinks run, so every wait for it has a time limit. A waiter holds the
 * turnstile, which stops a busy thread from retaking the lock over and over ahead of it. */
typedef struct cudalog_lock {
    pthread_mutex_t mutex;
    pthread_mutex_t turnstile;
    atomic_uint waiters;
} cudalog_lock;

/* Guards the holds, the hook, the default outputs, and the life of every route. The trampoline
 * never takes it. */
extern cudalog_lock cudalog_control_lock;

/* Guards the gate, incident assembly, the rules, and each route's filters and unqueued sink.
 * Nothing calls the driver while holding it. */
extern cudalog_lock cudalog_dispatch_lock;

/* Guards what other threads read back: the records of memory and trace sinks, and the totals. It is
 * never held across I/O or a caller's function, so waits for it need no limit. */
extern pthread_mutex_t cudalog_store_lock;

static inline bool cudalog_try_lock(cudalog_lock *lock) {
    return atomic_load_explicit(&lock->waiters, memory_order_relaxed) == 0 &&
           pthread_mutex_trylock(&lock->mutex) == 0;
}

bool cudalog_lock_until(cudalog_lock *lock, cudalog_deadline deadline);

static inline void cudalog_unlock(cudalog_lock *lock) {
    pthread_mutex_unlock(&lock->mutex);
}

void cudalog_locks_after_fork(void);

#endif
