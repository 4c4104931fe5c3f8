#ifndef CUDALOG_OS_MUTEX_H
#define CUDALOG_OS_MUTEX_H

#include "library/os/clock.h"

/* A cudalog_mutex of all zeros is free. A condition needs its init. */
void cudalog_mutex_init(cudalog_mutex *mutex);
bool cudalog_mutex_try(cudalog_mutex *mutex);
bool cudalog_mutex_lock_until(cudalog_mutex *mutex, cudalog_deadline deadline);
void cudalog_mutex_lock(cudalog_mutex *mutex);
void cudalog_mutex_unlock(cudalog_mutex *mutex);

/* The wait gives up the mutex meanwhile, and may end for no reason. False at the deadline. */
void cudalog_condition_init(cudalog_condition *condition);
bool cudalog_condition_wait(cudalog_condition *condition, cudalog_mutex *mutex,
                            cudalog_deadline deadline);
void cudalog_condition_wake_all(cudalog_condition *condition);

#endif
