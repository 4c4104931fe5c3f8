#ifndef CUDALOG_JOB_JOB_H
#define CUDALOG_JOB_JOB_H

#include "command/job/process.h"

/* The *job* is the facts once they have been sorted: whose each is, and with no copies. Nothing in
 * it is a verdict. */

/* All zero if nothing tells. */
typedef struct cudalog_job_end {
    cudalog_end how;
    int32_t pid; /* these two are of the program that the command ran */
    uint64_t time_ns;
} cudalog_job_end;

/* The processes of one try at one job, which a result calls a run. Lines that name no process, and
 * belong to none of those, make one too. */
typedef struct cudalog_attempt {
    const cudalog_process *const *processes; /* in order of rank, those without one first */
    size_t count;
    cudalog_job_end end;
} cudalog_attempt;

typedef struct cudalog_job {
    cudalog_attempt *attempts; /* in order of name */
    size_t attempt_count;
    bool failed;    /* the end of some attempt says so */
    bool succeeded; /* the end of the last does */

    const cudalog_facts *facts;
    cudalog_processes processes;
} cudalog_job;

/* Rearranges the facts, to which none may be added afterwards. They must outlast the job. */
void cudalog_make_job(cudalog_facts *facts, cudalog_job *out);
void cudalog_job_free(cudalog_job *job);

#endif
