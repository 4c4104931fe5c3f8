#include "os/lock.h"

#define FRESH_LOCK \
    { PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER, 0 }

cudalog_lock cudalog_control_lock = FRESH_LOCK;
cudalog_lock cudalog_dispatch_lock = FRESH_LOCK;
pthread_mutex_t cudalog_store_lock = PTHREAD_MUTEX_INITIALIZER;

bool cudalog_lock_until(cudalog_lock *lock, cudalog_deadline deadline) {
    if (cudalog_try_lock(lock)) {
        return true;
    }
    const struct timespec limit = cudalog_wall_deadline(deadline);
    bool locked = false;
    lock->waiters++;
    if (pthread_mutex_timedlock(&lock->turnstile, &limit) == 0) {
        locked = pthread_mutex_timedlock(&lock->mutex, &limit) == 0;
        pthread_mutex_unlock(&lock->turnstile);
    }
    lock->waiters--;
    return locked;
}

static void refresh(cudalog_lock *lock) {
    pthread_mutex_init(&lock->mutex, NULL);
    pthread_mutex_init(&lock->turnstile, NULL);
    lock->waiters = 0;
}

void cudalog_locks_after_fork(void) {
    refresh(&cudalog_control_lock);
    refresh(&cudalog_dispatch_lock);
    pthread_mutex_init(&cudalog_store_lock, NULL);
}
