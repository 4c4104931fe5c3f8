/* The rule on collectives that did not finish, by what PyTorch's watchdog printed. */
#include "command/common/pattern.h"
#include "command/findings/fates.h"
#include "command/findings/rules.h"

#include <string.h>

enum {
    MOST_GROUPS = 100,
    MOST_NAMED = 8
};

/* Its first progress in that group, or with NULL in one that failed. NULL if it has none. */
static const cudalog_watchdog *find_progress(const cudalog_process *process,
                                             const cudalog_watchdog *like) {
    for (const cudalog_fact *fact = process->facts; fact != process->facts + process->count;
         fact++) {
        if (cudalog_observes(fact, CUDALOG_OF_PROGRESS) &&
            (like != NULL ? fact->observation->watchdog->group == like->group
                          : fact->observation->watchdog->failed)) {
            return fact->observation->watchdog;
        }
    }
    return NULL;
}

static const cudalog_watchdog *last_of(const cudalog_process *process, cudalog_topic of) {
    const cudalog_fact *const seen = cudalog_last_observation(process, of);
    return seen != NULL ? seen->observation->watchdog : NULL;
}

/* Whether two ranks of one process group gave one collective sizes that must be equal, and are not.
 */
static bool sizes_differ(const cudalog_attempt *attempt) {
    const cudalog_watchdog *first = NULL;
    int32_t first_group = CUDALOG_UNKNOWN;
    for (size_t i = 0; i < attempt->count; i++) {
        const cudalog_watchdog *const work = last_of(attempt->processes[i], CUDALOG_OF_UNFINISHED);
        if (work == NULL || !cudalog_has("REDUCE|ALLGATHER|BROADCAST", work->collective)) {
            continue;
        }
        const cudalog_watchdog *const progress = find_progress(attempt->processes[i], NULL);
        const int32_t group = progress != NULL ? progress->group : CUDALOG_UNKNOWN;
        if (first == NULL) {
            first = work;
            first_group = group;
        } else if (group == first_group && work->sequence == first->sequence &&
                   strcmp(work->collective, first->collective) == 0 &&
                   work->elements != first->elements) {
            return true;
        }
    }
    return false;
}

/* NULL if there are too many. */
static cudalog_waiting *join_group(cudalog_waiting_list *groups, int32_t rank,
                                   const cudalog_waiting *like) {
    CUDALOG_EACH(group, *groups) {
        if (group->sequence == like->sequence && group->elements == like->elements &&
            group->timed_out == like->timed_out &&
            strcmp(group->collective, like->collective) == 0) {
            cudalog_add_rank(&group->ranks, rank);
            return group;
        }
    }
    if (groups->count == MOST_GROUPS) {
        return NULL;
    }
    cudalog_waiting *const group = CUDALOG_ADD(cudalog_waiting, *groups);
    *group = *like;
    cudalog_add_rank(&group->ranks, rank);
    return group;
}

static void add_unfinished(const cudalog_subject *subject, const cudalog_process *process,
                           bool with_size, cudalog_waiting_list *groups) {
    const cudalog_watchdog *const work = last_of(process, CUDALOG_OF_UNFINISHED);
    if (work == NULL || !(work->timed_out || with_size)) {
        return;
    }
    cudalog_waiting like = CUDALOG_BLANK(cudalog_waiting);
    like.timed_out = work->timed_out;
    like.collective = work->collective;
    like.sequence = work->sequence;
    like.seconds = work->seconds;
    like.elements = with_size ? work->elements : CUDALOG_UNKNOWN;
    cudalog_waiting *const group = join_group(groups, process->rank, &like);
    const cudalog_watchdog *const stack = last_of(process, CUDALOG_OF_COLLECTIVES_CALLER);
    if (group != NULL && group->where.place == NULL) {
        group->where =
            cudalog_describe_stacks(subject->sites, (stack != NULL ? stack : work)->caller);
    }
}

/* Each process group counts its own collectives. So a rank is behind only by its count in the group
 * that timed out, and only if there is just one such. */
static void add_behind(const cudalog_attempt *attempt, const cudalog_watchdog *failed,
                       cudalog_waiting_list *groups) {
    cudalog_waiting like = CUDALOG_BLANK(cudalog_waiting);
    like.behind = true;
    for (size_t i = 0; i < attempt->count; i++) {
        const cudalog_process *const process = attempt->processes[i];
        const cudalog_watchdog *const progress = find_progress(process, failed);
        if (progress != NULL && progress->enqueued < groups->items[0]->sequence &&
            !cudalog_timed_out(process)) {
            like.sequence = progress->enqueued;
            join_group(groups, process->rank, &like);
        }
    }
}

/* A rank below one that timed out must exist. */
static const char *name_silent_ranks(const cudalog_attempt *attempt) {
    cudalog_texts silent = {0};
    int32_t next = 0;
    for (size_t i = 0; i < attempt->count; i++) {
        const cudalog_process *const process = attempt->processes[i];
        if (process->rank != CUDALOG_UNKNOWN && cudalog_timed_out(process)) {
            for (; next < process->rank && silent.count <= MOST_NAMED; next++) {
                *CUDALOG_PUSH(silent) = cudalog_sprint("%d", next);
            }
            next = process->rank + (process->rank != INT32_MAX);
        }
    }
    return silent.count == 0 || silent.count > MOST_NAMED
               ? "a rank that printed no time-out"
               : cudalog_sprint("rank%s %s, which printed no time-out", silent.count > 1 ? "s" : "",
                                cudalog_join(silent, MOST_NAMED, ", "));
}

static const char *advise(const cudalog_attempt *attempt, cudalog_waiting_list groups,
                          bool of_sizes) {
    const cudalog_waiting *const last = groups.items[groups.count - 1];
    if (of_sizes) {
        return "The ranks of a process group must give a collective the same size. Pad the "
               "tensors, or exchange their sizes first.";
    }
    if (groups.count > 1 && !last->behind) {
        return "Within a process group, each rank must call the same collectives in the same "
               "order. Look for one that depends on the rank or on the data.";
    }
    return cudalog_sprint("A rank that times out was only waiting. Look at %s. Under cudalog run "
                          "--track, the summary shows where each rank stood.",
                          last->behind ? "what held up the rank that is behind"
                                       : name_silent_ranks(attempt));
}

void cudalog_find_time_outs(const cudalog_subject *subject, cudalog_told_run *run) {
    const cudalog_attempt *const attempt = subject->attempt;
    const bool of_sizes = sizes_differ(attempt);
    const cudalog_watchdog *failed = NULL;
    bool is_explained = subject->ending->cause != NULL ||
                        (subject->ending->process != NULL && !subject->ending->timed_out);
    for (size_t i = 0; i < attempt->count; i++) {
        const cudalog_process *const process = attempt->processes[i];
        add_unfinished(subject, process, of_sizes, &run->waiting);
        failed =
            failed == NULL && cudalog_timed_out(process) ? find_progress(process, NULL) : failed;
        is_explained |= cudalog_last_observation(process, CUDALOG_OF_INSPECTION) != NULL;
    }
    if (run->waiting.count == 1 && failed != NULL) {
        add_behind(attempt, failed, &run->waiting);
    }
    if (run->waiting.count != 0 && (of_sizes || !is_explained)) {
        run->hint = advise(attempt, run->waiting, of_sizes);
    }
}
