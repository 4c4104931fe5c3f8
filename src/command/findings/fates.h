/* How a process ended, and what that makes of its failures. */
#ifndef CUDALOG_FINDINGS_FATES_H
#define CUDALOG_FINDINGS_FATES_H

#include "command/job/job.h"

typedef enum cudalog_fate {
    CUDALOG_FATE_UNTOLD, /* its log is of a kind that never says */
    CUDALOG_FATE_SUCCEEDED,
    CUDALOG_FATE_UNKNOWN, /* it promised an end line: it was killed, or is still running */
    CUDALOG_FATE_GONE,    /* without exiting as usual, and Linux did not tell how */
    CUDALOG_FATE_STOPPED, /* someone asked it to end */
    CUDALOG_FATE_FAILED
} cudalog_fate;

cudalog_fate cudalog_fate_of(const cudalog_process *process);

/* Whether the first is known to have ended before the second, or only its end is placed at all. */
bool cudalog_went_before(const cudalog_process *one, const cudalog_process *other);

/* Whether it printed its death, and a failure of its own as the reason. */
static inline bool cudalog_printed_own_death(const cudalog_process *process) {
    const cudalog_last_words *const words = process->last_words;
    return words != NULL && words->is_fatal && !words->is_consequence;
}

/* Whether it only gave up waiting for others in a collective. */
bool cudalog_timed_out(const cudalog_process *process);

/* Whether all that it says of its failure is that another process has gone. */
bool cudalog_lost_peer(const cudalog_process *process);

/* Whether it had a sticky one. */
bool cudalog_had_fault(const cudalog_process *process);

/* Whether a framework's allocator was refused memory. It may well have other plans. */
bool cudalog_is_allocators(const cudalog_failure *failure);

/* Whether it is one of the errors that healthy programs have, in a process that turned out so. */
bool cudalog_is_excused(const cudalog_job *job, const cudalog_process *process,
                        const cudalog_failure *failure);

/* Not if it is excused. What a library logs is a warning too, unless its process failed. */
bool cudalog_is_error(const cudalog_job *job, const cudalog_process *process,
                      const cudalog_fact *fact);

#endif
