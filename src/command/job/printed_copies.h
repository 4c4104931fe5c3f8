/* A failure may be in our log, in the driver's own, and printed in the job's output: see copies.h.
 */
#ifndef CUDALOG_JOB_PRINTED_COPIES_H
#define CUDALOG_JOB_PRINTED_COPIES_H

#include "command/job/process.h"

/* Drops each printed failure that a better fact tells of. Logged facts must be owned by their
 * processes, and the others still by their writers.
 *
 * Where only the copy knows the rank, it stays with a count of 0, to show that the rank failed. */
void cudalog_drop_printed_copies(cudalog_facts *facts, const cudalog_processes *processes);

#endif
