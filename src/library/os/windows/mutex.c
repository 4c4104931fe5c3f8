/* Windows has no lock that is free when zero and can be waited for with a limit. And it ends a
 * process at once that waits for one of its own while exiting. */
#include "library/os/mutex.h"
#include "library/os/windows/win32.h"

enum {
    FREE,
    HELD,
    AWAITED
};

/* False if there is no time left. */
static bool wait_while(_Atomic uint32_t *word, uint32_t value, cudalog_deadline deadline) {
    const DWORD left = cudalog_milliseconds_until(deadline);
    if (left != 0) {
        WaitOnAddress((volatile void *)(uintptr_t)word, &value, sizeof value, left);
    }
    return left != 0;
}

void cudalog_mutex_init(cudalog_mutex *mutex) {
    *mutex = FREE;
}

bool cudalog_mutex_try(cudalog_mutex *mutex) {
    return atomic_compare_exchange_strong(mutex, &(uint32_t){FREE}, HELD);
}

bool cudalog_mutex_lock_until(cudalog_mutex *mutex, cudalog_deadline deadline) {
    bool is_taken = cudalog_mutex_try(mutex) || cudalog_others_were_killed();
    while (!is_taken && !(is_taken = atomic_exchange(mutex, AWAITED) == FREE) &&
           wait_while(mutex, AWAITED, deadline)) {
    }
    return is_taken;
}

void cudalog_mutex_lock(cudalog_mutex *mutex) {
    cudalog_mutex_lock_until(mutex, INT64_MAX);
}

void cudalog_mutex_unlock(cudalog_mutex *mutex) {
    if (atomic_exchange(mutex, FREE) == AWAITED && !cudalog_others_were_killed()) {
        WakeByAddressSingle((void *)(uintptr_t)mutex);
    }
}

void cudalog_condition_init(cudalog_condition *condition) {
    *condition = 0;
}

bool cudalog_condition_wait(cudalog_condition *condition, cudalog_mutex *mutex,
                            cudalog_deadline deadline) {
    const uint32_t wakes = *condition;
    cudalog_mutex_unlock(mutex);
    const bool had_time = wait_while(condition, wakes, deadline);
    cudalog_mutex_lock(mutex);
    return had_time;
}

void cudalog_condition_wake_all(cudalog_condition *condition) {
    ++*condition;
    if (!cudalog_others_were_killed()) {
        WakeByAddressAll((void *)(uintptr_t)condition);
    }
}
