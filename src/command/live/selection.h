/* Which processes to inspect. */
#ifndef CUDALOG_LIVE_SELECTION_H
#define CUDALOG_LIVE_SELECTION_H

#include "command/live/task.h"

#include <jansson.h>

enum {
    CUDALOG_MOST_INSPECTED = 4096
};

typedef struct cudalog_inspected {
    cudalog_task task;
    struct cudalog_inspected *parent; /* NULL unless that was chosen too */
    bool uses_gpu;
    bool is_wrapper;     /* its program only starts others, as a shell does */
    bool only_if_ranked; /* it is merely like a process that has a GPU open */

    json_t *seen; /* its errand's answers: see live/process.h */

    /* live/members.h settles these. */
    struct cudalog_inspected *member; /* whose observations tell of it; NULL for none */
    bool is_aside; /* it is no helper of that member, but a launcher or the like */
} cudalog_inspected;

/* Parents come before their children. */
typedef struct cudalog_selection {
    cudalog_inspected *list;
    size_t count;
    bool by_gpu;
    bool was_cut; /* at CUDALOG_MOST_INSPECTED */
} cudalog_selection;

/* Those processes and their descendants, but never this one. */
cudalog_selection cudalog_choose_families(const pid_t *pids, size_t count);

/* The same for those that have a GPU open, of all whose descriptors we may see. */
cudalog_selection cudalog_choose_by_gpu(void);

void cudalog_selection_free(cudalog_selection *selection);

static inline json_t *cudalog_variables_of(const cudalog_inspected *process) {
    return json_object_get(process->seen, "variables");
}

static inline bool cudalog_is_ranked(const cudalog_inspected *process) {
    return json_object_get(cudalog_variables_of(process), "rank") != NULL;
}

/* Whether both have the same value of a variable, or neither has one. */
static inline bool cudalog_agree_on(const cudalog_inspected *one, const cudalog_inspected *other,
                                    const char *key) {
    const json_t *const ones = json_object_get(cudalog_variables_of(one), key);
    const json_t *const others = json_object_get(cudalog_variables_of(other), key);
    return ones == others || json_equal(ones, others);
}

static inline bool cudalog_is_member(const cudalog_inspected *process) {
    return process->member == process;
}

/* The nearest among its ancestors, or NULL. */
static inline cudalog_inspected *cudalog_member_above(const cudalog_inspected *process) {
    cudalog_inspected *above = process->parent;
    while (above != NULL && !cudalog_is_member(above)) {
        above = above->parent;
    }
    return above;
}

#define CUDALOG_EACH_INSPECTED(process, selection)          \
    for (cudalog_inspected * (process) = (selection)->list; \
         (process) < (selection)->list + (selection)->count; (process)++)

#endif
