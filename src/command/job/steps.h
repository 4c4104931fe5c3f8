/* The steps by which settle.c and job.c make a job of the facts, in order. */
#ifndef CUDALOG_JOB_STEPS_H
#define CUDALOG_JOB_STEPS_H

#include "command/job/process.h"

/* copies.c: the rule for copies: an event counts once, for the fact that tells of it best. A fact
 * is a copy as far as a better one may be of the same process, has the same failure, and has the
 * same time as nearly as the two can tell. How nearly that is gives the three steps:
 *
 *   copies.c          a record has an exact time, so its copies stand beside it;
 *   notices.c         a notice has a stretch of time, and counts only what no record in it shows;
 *   printed_copies.c  a printed line has a rough time or none, and at best a rank. */

/* Takes sorted facts, and returns those that are left at the start of the span. */
cudalog_span cudalog_drop_copies(cudalog_span span);

/* messages.c: assembles raw messages into failures, as the library does in a running process. */

/* Takes one writer's messages, sorted by time, and returns the failures that replace them. Lines
 * that still wait for their result line are failures too, unless `waiting` is a map to move them
 * to: they then stay messages, since more is to be read. */
cudalog_span cudalog_assemble_messages(cudalog_facts *facts, cudalog_span messages,
                                       cudalog_map *waiting);

/* notices.c: a notice counts the failures that its log held back after the record which it names.
 * Another log may have those very failures, or a notice of them. */

/* Takes one life, sorted by time, and returns it sorted by sequence. Each notice has become a
 * failure, unless the logs lack the record that it names. */
cudalog_span cudalog_count_notices(cudalog_facts *facts, cudalog_span life);

/* kin.c: works out which logged processes descend from which, and what that says of their ranks. */

/* Gives ranks to Lightning's processes, which know only their node and their rank on it. Takes the
 * rank from a launcher and its helpers, which may have one under Slurm, and moves them into the
 * first attempt that was launched. Sets `launched`, `inside_another` and `inside_cuda_process`. */
void cudalog_work_out_kin(const cudalog_processes *processes);

/* attempts.c: torchrun counts restarts on each node apart, so nodes can give one attempt different
 * numbers, or two attempts the same. Then the times at which processes started tell the attempts
 * apart. */

/* Renumbers a job's attempts only if that leaves fewer ranks missing or doubled than their own
 * numbers do. */
void cudalog_align_attempts(const cudalog_processes *processes);

/* printed_copies.c: a failure may be in our log, in the driver's own, and in the job's output. */

/* Drops each printed failure that a better fact tells of. Logged facts must be owned by their
 * processes, and the others still by their writers.
 *
 * Where only the copy knows the rank, it stays with a count of 0, to show that the rank failed. */
void cudalog_drop_printed_copies(cudalog_facts *facts, const cudalog_processes *processes);

/* owners.c: finds the process of each fact that is not from our own logs. */

/* A host and pid name a logged process. Where the logs hold a single attempt, so does a rank, and a
 * dump or a library's line is from the only process that there is. Any other writer becomes a
 * process of its own. `only` is that single attempt, or NULL. */
void cudalog_find_owners(cudalog_facts *facts, cudalog_processes *processes,
                         const cudalog_attempt_name *only);

#endif
