#ifndef CUDALOG_OS_CLOCK_H
#define CUDALOG_OS_CLOCK_H

#include "library/os/system.h"

#include <cudalog/cudalog.h>

#include <time.h>

#define CUDALOG_MS UINT64_C(1000000)
#define CUDALOG_SECOND UINT64_C(1000000000)
#define CUDALOG_TIME_LIMIT (CUDALOG_TIME_LIMIT_MS * CUDALOG_MS)

typedef enum cudalog_clock_name {
    CUDALOG_WALL_CLOCK, /* since the Unix epoch */
    CUDALOG_STEADY_CLOCK,
    CUDALOG_COARSE_CLOCK /* steady too, and cheaper, but some milliseconds behind */
} cudalog_clock_name;

/* In nanoseconds. */
uint64_t cudalog_clock(cudalog_clock_name clock);

/* How many seconds local time is ahead of UTC just now. */
int64_t cudalog_utc_offset(void);

/* A point on the steady clock, in nanoseconds. */
typedef uint64_t cudalog_deadline;

static inline cudalog_deadline cudalog_deadline_in(uint64_t nanoseconds) {
    return cudalog_clock(CUDALOG_STEADY_CLOCK) + nanoseconds;
}

static inline uint64_t cudalog_time_left(cudalog_deadline deadline) {
    const uint64_t now = cudalog_clock(CUDALOG_STEADY_CLOCK);
    return deadline > now ? deadline - now : 0;
}

static inline struct timespec cudalog_timespec(uint64_t nanoseconds) {
    return (struct timespec){(time_t)(nanoseconds / CUDALOG_SECOND),
                             (long)(nanoseconds % CUDALOG_SECOND)};
}

/* For waits that take only the wall clock before glibc 2.30. A step of that clock can end one
 * early, so ask again while time is left. */
static inline struct timespec cudalog_wall_deadline(cudalog_deadline deadline) {
    return cudalog_timespec(cudalog_clock(CUDALOG_WALL_CLOCK) + cudalog_time_left(deadline));
}

#endif
