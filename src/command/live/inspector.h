/* Conducts one inspection: an errand for each process, and then one for each job's NCCL. No call
 * here waits for long, so `run` can go on passing signals meanwhile. */
#ifndef CUDALOG_LIVE_INSPECTOR_H
#define CUDALOG_LIVE_INSPECTOR_H

#include "command/common/errand.h"
#include "command/live/selection.h"

enum {
    CUDALOG_MOST_ERRANDS = 128 /* they may count against the job's own limit on processes */
};

/* Set the first six; the rest starts as zero. */
typedef struct cudalog_inspector {
    cudalog_selection selection;
    bool idle_threads_too;
    bool intrusive; /* it may stop threads, and ask any version of NCCL */
    /* Other hosts may be doing the same. NCCL asks every rank of the job each time that it is
     * asked, so then only the hosts of the first ranks do. */
    bool among_many;
    bool leaves_nccl_alone;
    int epoll; /* is made readable, by edge, when there is more to do */

    size_t next; /* of the processes: all before it have had an errand in this stage */
    bool can_profile;
    bool is_asking_nccl;
    size_t busy;
    size_t turn;
    struct cudalog_inspector_errand {
        cudalog_inspected *process;
        cudalog_errand errand;
        cudalog_sample *sample; /* or NULL */
        cudalog_deadline deadline;
    } errands[CUDALOG_MOST_ERRANDS];
} cudalog_inspector;

/* Returns in how many milliseconds to be served again at the latest, or -1 when it is done. Each
 * process then has what was `seen` of it, and its member. */
int cudalog_serve_inspector(cudalog_inspector *inspector);

/* Serves it until then. */
void cudalog_finish_inspector(cudalog_inspector *inspector);

/* Gives it up, and does not wait. */
void cudalog_drop_inspector(cudalog_inspector *inspector);

#endif
