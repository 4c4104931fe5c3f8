/* An *instant* of a process, and its description as a moment of the result. */
#ifndef CUDALOG_FINDINGS_MOMENTS_H
#define CUDALOG_FINDINGS_MOMENTS_H

#include "command/findings/result.h"
#include "command/job/process.h"

/* Times on different clocks cannot be compared. The less that a clock tells, the later it sorts. */
typedef enum cudalog_clock_kind {
    CUDALOG_CLOCK_UTC,
    CUDALOG_CLOCK_TIME_OF_DAY,
    CUDALOG_CLOCK_UNKNOWN_ZONE,
    CUDALOG_CLOCK_LINE_NUMBER
} cudalog_clock_kind;

typedef struct cudalog_instant {
    const cudalog_process *process; /* NULL if there is none */
    cudalog_clock_kind clock;
    uint64_t time_ns;
    const char *scope; /* NULL if it was lost for want of memory */
} cudalog_instant;

cudalog_instant cudalog_instant_of(const cudalog_process *process, const cudalog_fact *fact);

cudalog_moment *cudalog_describe_instant(cudalog_instant instant);

/* Of a time that our own logs give. */
cudalog_moment *cudalog_moment_at(const cudalog_process *process, uint64_t time_ns);

/* Its end, with as much of it as is known. */
cudalog_going *cudalog_describe_going(const cudalog_process *process);

/* To the millisecond. 0 if they are the other way round. */
static inline double cudalog_seconds_between(uint64_t earlier_ns, uint64_t later_ns) {
    const uint64_t milliseconds = later_ns > earlier_ns ? (later_ns - earlier_ns) / 1000000 : 0;
    return (double)milliseconds / 1000;
}

/* Appends it unless it is unknown, or is the last of the list already. */
void cudalog_add_rank(cudalog_numbers *ranks, int32_t rank);

#endif
