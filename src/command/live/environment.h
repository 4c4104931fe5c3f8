/* What another process's variables say of its rank and its job. */
#ifndef CUDALOG_LIVE_ENVIRONMENT_H
#define CUDALOG_LIVE_ENVIRONMENT_H

#include "command/facts/inspection.h"
#include "command/live/space.h"

#include <sys/types.h>

/* Each makes the process's variables our own, so they are for an errand. The first takes those that
 * it started with. The second takes those that it has now, if they can be read: a program may set
 * its rank itself, and one that sets its title writes over the first. */
void cudalog_adopt_first_variables(pid_t pid);
void cudalog_adopt_present_variables(const cudalog_space *space);

/* What those variables say, and the process's command line. */
typedef struct cudalog_standing {
    int32_t rank;
    cudalog_membership of;
    uint32_t nccl_port;
    bool spawned; /* Python's multiprocessing started it afresh, as a worker of its parent */
} cudalog_standing;
CUDALOG_SHAPE(cudalog_standing, FIELD(rank), WITHIN(of, cudalog_membership), FIELD(nccl_port),
              FIELD(spawned));

cudalog_standing cudalog_find_standing(pid_t pid);

#endif
