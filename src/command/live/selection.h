/* Which processes to inspect. */
#ifndef CUDALOG_LIVE_SELECTION_H
#define CUDALOG_LIVE_SELECTION_H

#include "command/live/process.h"
#include "command/machine/task.h"

enum {
    CUDALOG_MOST_INSPECTED = 4096
};

typedef struct cudalog_inspected {
    cudalog_task task;
    struct cudalog_inspected *parent; /* NULL unless that was chosen too */
    bool uses_gpu;
    bool is_wrapper;     /* its program only starts others, as a shell does */
    bool only_if_ranked; /* it is merely like a process that has a GPU open */

    cudalog_sighting seen;

    /* live/members.h settles these. */
    struct cudalog_inspected *member; /* whose observations tell of it; NULL for none */
    bool is_aside; /* it is no helper of that member, but a launcher or the like */
} cudalog_inspected;

/* Parents come before their children. */
typedef struct cudalog_selection {
    cudalog_inspected *list;
    size_t count;
    cudalog_pool pool; /* of what is seen */
    bool by_gpu;
    bool was_cut; /* at CUDALOG_MOST_INSPECTED */
} cudalog_selection;

/* Those processes and their descendants, but never this one. */
cudalog_selection cudalog_choose_families(const pid_t *pids, size_t count);

/* The same for those that have a GPU open, of all whose descriptors we may see. */
cudalog_selection cudalog_choose_by_gpu(void);

void cudalog_selection_free(cudalog_selection *selection);

static inline bool cudalog_is_member(const cudalog_inspected *process) {
    return process->member == process;
}

#define CUDALOG_EACH_INSPECTED(process, selection)          \
    for (cudalog_inspected * (process) = (selection)->list; \
         (process) < (selection)->list + (selection)->count; (process)++)

#endif
