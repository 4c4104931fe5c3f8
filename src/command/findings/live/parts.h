/* What the files that judge an inspection share: see facts/inspection.h. */
#ifndef CUDALOG_FINDINGS_LIVE_PARTS_H
#define CUDALOG_FINDINGS_LIVE_PARTS_H

#include "command/findings/rules.h"

/* The observations of one inspection of one member. */
typedef struct cudalog_member {
    const cudalog_process *process;
    int32_t rank; /* CUDALOG_UNKNOWN also if another member has the same */
    const cudalog_fact *facts;
    size_t count;
    const cudalog_seen_member *seen;
} cudalog_member;

/* stacks.c puts stacks together from their pieces, and looks each up once. */

typedef struct cudalog_live_stacks {
    const cudalog_subject *subject;
    cudalog_map pieces;
    cudalog_map known;
    cudalog_map names;
} cudalog_live_stacks;

/* Equal for two stacks at one line of the user's code. */
typedef struct cudalog_live_place {
    const void *native;
    const void *python;
} cudalog_live_place;

typedef struct cudalog_live_stack {
    cudalog_caller raw;
    cudalog_where where;
    cudalog_outline outline; /* as far as names and lines correct it */
    cudalog_live_place place;
    cudalog_live_place place_if_running; /* which has the native function, and not its line */
} cudalog_live_stack;

void cudalog_live_stacks_open(cudalog_live_stacks *stacks, const cudalog_subject *subject);
void cudalog_live_stacks_close(cudalog_live_stacks *stacks);

/* Pieces that are missing leave it shorter. */
const cudalog_live_stack *cudalog_live_stack_of(cudalog_live_stacks *stacks, cudalog_stack_ids ids);

cudalog_wait cudalog_wait_of(const cudalog_seen_thread *thread, const cudalog_live_stack *stack);

/* Whether it is one of Python's workers with nothing to do. */
bool cudalog_is_idle_worker(const cudalog_live_stack *stack);

/* places.c groups the members that stand at one place, and under each group their other threads and
 * helpers. It also counts them in the inspection. Give the members in order of rank. */
void cudalog_group_members(cudalog_live_stacks *stacks, const cudalog_member *members, size_t count,
                           cudalog_waiting_list *waiting, cudalog_inspection *inspection);

/* collectives.c adds what NCCL says. Each host's answer is of the whole job, so one counts. */
void cudalog_add_collectives(const cudalog_member *members, size_t count,
                             cudalog_inspection *inspection);

#endif
