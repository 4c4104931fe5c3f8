#include "library/os/linux/python_launchers.h"

#include "library/base/hash.h"
#include "library/os/clock.h"
#include "library/os/thread.h"

#include <stdatomic.h>

enum {
    MOST_LAUNCHERS = 8
};

/* A place is taken by its tid, and then filled. Its state is NULL until then. */
static struct launcher {
    _Atomic int32_t tid;
    _Atomic clockid_t clock; /* of its processor time */
    _Atomic(const char *) state;
} launchers[MOST_LAUNCHERS];
static atomic_bool too_many; /* at once, which lasts for good */

/* False for a free place. A thread that has ended has no clock, and its place is freed here. */
static bool read_clock(struct launcher *launcher, struct timespec *used) {
    const char *state = launcher->state;
    if (state != NULL && clock_gettime(launcher->clock, used) != 0) {
        if (atomic_compare_exchange_strong(&launcher->state, &state, NULL)) {
            launcher->tid = 0;
        }
        return false;
    }
    return state != NULL;
}

void cudalog_note_launcher(const char *state) {
    static CUDALOG_THREAD_LOCAL struct launcher *own;
    for (size_t i = 0; own == NULL && !too_many && i < MOST_LAUNCHERS; i++) {
        clockid_t clock;
        read_clock(&launchers[i], &(struct timespec){0});
        if (pthread_getcpuclockid(pthread_self(), &clock) == 0 &&
            atomic_compare_exchange_strong(&launchers[i].tid, &(int32_t){0}, cudalog_tid())) {
            own = &launchers[i];
            own->clock = clock;
        }
    }
    if (own == NULL && !too_many) {
        too_many = true;
    } else if (own != NULL && own->state != state) {
        own->state = state;
    }
}

const char *cudalog_only_launcher(void) {
    const char *only = NULL;
    size_t count = 0;
    for (size_t i = 0; i < MOST_LAUNCHERS; i++) {
        const char *const state = launchers[i].state;
        only = state != NULL ? state : only;
        count += state != NULL;
    }
    return count == 1 && !too_many ? only : NULL;
}

int32_t cudalog_tid_of_launcher(const char *state) {
    for (size_t i = 0; i < MOST_LAUNCHERS && state != NULL; i++) {
        if (launchers[i].state == state) {
            return launchers[i].tid;
        }
    }
    return 0;
}

/* Linux counts a thread's time to the nanosecond. A round number may be from a sandbox that counts
 * only ticks. */
uint64_t cudalog_launchers_stamp(void) {
    uint64_t stamp = 0;
    for (size_t i = 0; i < MOST_LAUNCHERS; i++) {
        struct timespec used;
        if (!read_clock(&launchers[i], &used)) {
            continue;
        }
        if (used.tv_nsec % 1000 == 0 || too_many) {
            return 0;
        }
        stamp = cudalog_hash_word(stamp, (uint64_t)used.tv_sec << 32 | (uint64_t)used.tv_nsec) | 1;
    }
    return stamp;
}
