#include "command/common/array.h"
#include "command/findings/fates.h"
#include "command/findings/live/parts.h"

#include <stdlib.h>

/* Its latest inspection, unless it has moved on since. */
static bool find_member(const cudalog_process *process, cudalog_member *out) {
    const cudalog_fact *const seen = cudalog_last_observation(process, CUDALOG_OF_INSPECTION);
    const cudalog_fact *const resumed = cudalog_last_observation(process, CUDALOG_OF_RESUMED);
    if (seen == NULL || (resumed != NULL && resumed->time_ns >= seen->time_ns)) {
        return false;
    }
    const cudalog_fact *first = seen;
    const cudalog_fact *end = seen + 1;
    while (first != process->facts && first[-1].time_ns == seen->time_ns) {
        first--;
    }
    while (end != process->facts + process->count && end->time_ns == seen->time_ns) {
        end++;
    }
    *out = (cudalog_member){process, process->rank, first, (size_t)(end - first),
                            seen->observation->member};
    return true;
}

/* In a batch script, every process is rank 0. */
static void drop_shared_ranks(cudalog_member *members, size_t count) {
    for (size_t i = 1; i < count; i++) {
        if (members[i].process->rank == members[i - 1].process->rank) {
            members[i].rank = members[i - 1].rank = CUDALOG_UNKNOWN;
        }
    }
}

/* What `run` saw of its own accord is no news of a job that then succeeded. */
static bool is_outdated(const cudalog_attempt *attempt, const cudalog_member *members,
                        size_t count) {
    bool any_succeeded = false;
    bool all_did = true;
    for (size_t i = 0; i < count; i++) {
        const cudalog_fate fate = cudalog_fate_of(members[i].process);
        any_succeeded |= fate == CUDALOG_FATE_SUCCEEDED;
        all_did &= fate == CUDALOG_FATE_SUCCEEDED || fate == CUDALOG_FATE_UNTOLD;
    }
    const cudalog_end end = attempt->end.how;
    return members->seen->occasion.kind != CUDALOG_ON_REQUEST &&
           (cudalog_tells_how(end) ? !cudalog_is_failed_end(end) : any_succeeded && all_did);
}

/* Each launch makes a group of its own, so that each has its time. */
static void add_work(cudalog_work_groups *groups, cudalog_live_stacks *stacks,
                     const cudalog_member *member) {
    const uint64_t time_ns = member->facts->time_ns;
    cudalog_seen_work work = CUDALOG_BLANK(cudalog_seen_work);
    work.launch_unknown = member->seen->launch_unknown;
    cudalog_group_work(groups, member->process, time_ns, &work);
    for (size_t i = 0; i < member->count; i++) {
        if (cudalog_observes(&member->facts[i], CUDALOG_OF_LAUNCH)) {
            cudalog_seen_launch seen = *member->facts[i].observation->launch;
            seen.launch.caller = cudalog_live_stack_of(stacks, seen.ids)->raw;
            cudalog_group_work(groups, member->process, time_ns,
                               &(const cudalog_seen_work){&seen.launch, 1, "", seen.finished, ""});
        }
    }
}

static void judge(const cudalog_subject *subject, const cudalog_member *members, size_t count,
                  cudalog_told_run *run) {
    const cudalog_waiting_list of_time_outs = run->waiting;
    cudalog_inspection *const inspection = CUDALOG_NEW(cudalog_inspection);
    inspection->time = cudalog_moment_at(members->process, members->facts->time_ns)->time;
    inspection->seconds = members->seen->seconds;
    inspection->occasion = members->seen->occasion;
    inspection->processes = count;
    cudalog_live_stacks stacks;
    cudalog_live_stacks_open(&stacks, subject);
    CUDALOG_OPEN(run->waiting);
    cudalog_group_members(&stacks, members, count, &run->waiting, inspection);
    /* In a job that moves, ranks are often a collective apart. */
    if (inspection->moved < count) {
        cudalog_add_collectives(members, count, inspection);
    }
    cudalog_work_groups groups = {.subject = subject, .list = &inspection->unfinished};
    for (size_t i = 0; i < count; i++) {
        inspection->unranked += members[i].rank == CUDALOG_UNKNOWN;
        if (!cudalog_had_fault(members[i].process)) {
            add_work(&groups, &stacks, &members[i]);
        }
    }
    cudalog_work_groups_free(&groups);
    cudalog_live_stacks_close(&stacks);
    /* A job that works without the GPU for a while has not stalled. */
    if (inspection->occasion.kind == CUDALOG_ON_STALL && inspection->moved == count) {
        run->waiting = of_time_outs;
    } else {
        run->inspection = inspection;
    }
}

void cudalog_judge_inspection(const cudalog_subject *subject, cudalog_told_run *run) {
    cudalog_member *members = NULL;
    size_t count = 0;
    for (size_t i = 0; i < subject->attempt->count; i++) {
        cudalog_member member;
        if (find_member(subject->attempt->processes[i], &member)) {
            *CUDALOG_APPEND(members, count) = member;
        }
    }
    drop_shared_ranks(members, count);
    if (count != 0 && !is_outdated(subject->attempt, members, count)) {
        judge(subject, members, count, run);
    }

    free(members);
}
