#include "library/os/mutex.h"

void cudalog_mutex_init(cudalog_mutex *mutex) {
    pthread_mutex_init(mutex, NULL);
}

bool cudalog_mutex_try(cudalog_mutex *mutex) {
    return pthread_mutex_trylock(mutex) == 0;
}

bool cudalog_mutex_lock_until(cudalog_mutex *mutex, cudalog_deadline deadline) {
    int error;
    do {
        const struct timespec limit = cudalog_wall_deadline(deadline);
        error = pthread_mutex_timedlock(mutex, &limit);
    } while (error == ETIMEDOUT && cudalog_time_left(deadline) != 0);
    return error == 0;
}

void cudalog_mutex_lock(cudalog_mutex *mutex) {
    pthread_mutex_lock(mutex);
}

void cudalog_mutex_unlock(cudalog_mutex *mutex) {
    pthread_mutex_unlock(mutex);
}

void cudalog_condition_init(cudalog_condition *condition) {
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(condition, &monotonic);
    pthread_condattr_destroy(&monotonic);
}

bool cudalog_condition_wait(cudalog_condition *condition, cudalog_mutex *mutex,
                            cudalog_deadline deadline) {
    const struct timespec limit = cudalog_timespec(deadline);
    return pthread_cond_timedwait(condition, mutex, &limit) == 0;
}

void cudalog_condition_wake_all(cudalog_condition *condition) {
    pthread_cond_broadcast(condition);
}
