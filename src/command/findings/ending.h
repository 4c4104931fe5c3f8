/* The *ending* is what ended an attempt that failed. Several rules word their verdicts by it.
 *
 * It is the process that failed first. One that was asked to stop did not fail. One with no rank
 * counts only if the job ended soon after it, and started no other.
 *
 * An error is behind the ending only on evidence: it is a sticky fault of a process that did not
 * succeed, the job's last words are of it, or it is the last error of the process that went first,
 * which did nothing more. */
#ifndef CUDALOG_FINDINGS_ENDING_H
#define CUDALOG_FINDINGS_ENDING_H

#include "command/findings/causes.h"

/* All zero if the attempt is not known to have failed. */
typedef struct cudalog_ending {
    bool failed;
    const cudalog_process *process; /* which went first; NULL if the job was ended as a whole */
    cudalog_end how;
    const cudalog_gathered *cause;  /* NULL unless one is known to be behind it */
    const cudalog_process *speaker; /* whose last words it ended with, or NULL */
    bool without_error;             /* the process is known to have had none, nor has its rank */
    bool unsure;                    /* another, whose end is unknown, may have gone before it */
    bool timed_out;                 /* the process only gave up waiting for other ranks */
} cudalog_ending;

cudalog_ending cudalog_find_ending(const cudalog_attempt *attempt, const cudalog_causes *causes);

/* Whether some error is from lines that name no process, and so may be any rank's. */
bool cudalog_has_stray_error(const cudalog_attempt *attempt, const cudalog_causes *causes);

#endif
