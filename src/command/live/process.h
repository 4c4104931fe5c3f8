/* The errand that inspects one process. */
#ifndef CUDALOG_LIVE_PROCESS_H
#define CUDALOG_LIVE_PROCESS_H

#include "command/live/environment.h"
#include "command/live/sample.h"

enum {
    CUDALOG_INSPECTION_MS = 2000
};

typedef struct cudalog_process_order {
    pid_t pid;
    pid_t main_thread; /* or its oldest, if that has ended */
    int memory;        /* its /proc/PID/mem, or -1 */
    bool only_if_ranked;
    bool idle_threads_too;
    bool can_profile;
    bool may_stop;
    cudalog_sample *sample; /* in memory that the errand shares with its parent */
} cudalog_process_order;

/* What is seen of one process. */
typedef struct cudalog_sighting {
    cudalog_standing standing;
    bool wants_sample; /* the parent is to take it, and then to let the errand go on */
    cudalog_texts nccl_versions;
    CUDALOG_LIST_OF(cudalog_seen_thread *) threads;
    uint32_t idle_threads;
    cudalog_seen_work work;
    bool progress;
    bool done;
    cudalog_collectives collectives; /* live/nccl.h adds these */

    bool denied; /* the parent sets these two */
    int lack;    /* an errno, if we lacked the descriptors or processes to look at it */
} cudalog_sighting;
CUDALOG_SHAPE(cudalog_sighting, INNER(standing, cudalog_standing), FIELD(wants_sample),
              VALUES(nccl_versions), LIST(threads, cudalog_seen_thread), FIELD(idle_threads),
              WITHIN(work, cudalog_seen_work), FIELD(progress), FIELD(done),
              LIST(collectives, cudalog_collective));

/* Takes a cudalog_process_order, and answers with parts of a sighting. */
void cudalog_inspect_process(const void *order);

#endif
