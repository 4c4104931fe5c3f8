/* The lock's time limit, when the wall clock is stepped. */
#include "harness.h"

#include "library/os/lock.h"

#include <sys/syscall.h>

static atomic_int readings_behind;
static cudalog_lock lock;
static atomic_bool is_held;

/* A reading that is an hour behind is what a step forwards makes of the one before it. */
int clock_gettime(
    clockid_t clock,
    struct timespec *now) { // NOLINT(readability-inconsistent-declaration-parameter-name)
    const long result = syscall(SYS_clock_gettime, clock, now);
    if (clock == CLOCK_REALTIME && readings_behind > 0) {
        readings_behind--;
        now->tv_sec -= 3600;
    }
    return (int)result;
}

static void *hold_for_a_while(void *unused) {
    is_held = cudalog_try_lock(&lock);
    sleep_ms(200);
    cudalog_unlock(&lock);
    return unused;
}

TEST(none, a_step_forwards_ends_no_wait) {
    const pthread_t thread = start_thread(hold_for_a_while, NULL);
    WAIT_UNTIL(is_held)
    readings_behind = 3;
    assert_true(cudalog_lock_until(&lock, cudalog_deadline_in(60 * CUDALOG_SECOND)));
    cudalog_unlock(&lock);
    pthread_join(thread, NULL);
}
