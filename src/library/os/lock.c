#include "library/os/lock.h"

bool cudalog_lock_until(cudalog_lock *lock, cudalog_deadline deadline) {
    if (cudalog_try_lock(lock)) {
        return true;
    }
    bool locked = false;
    lock->waiters++;
    if (cudalog_mutex_lock_until(&lock->turnstile, deadline)) {
        locked = cudalog_mutex_lock_until(&lock->mutex, deadline);
        cudalog_mutex_unlock(&lock->turnstile);
    }
    lock->waiters--;
    return locked;
}

void cudalog_lock_after_fork(cudalog_lock *lock) {
    cudalog_mutex_init(&lock->mutex);
    cudalog_mutex_init(&lock->turnstile);
    lock->waiters = 0;
}
