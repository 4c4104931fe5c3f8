#include "command/common/array.h"
#include "command/common/pattern.h"
#include "command/findings/fates.h"
#include "command/findings/live/parts.h"

#include <signal.h>
#include <stdlib.h>

/* As a watchdog ends a rank, the work that stood is given up, and so finishes. */
#define LONGEST_GIVING_UP (2 * CUDALOG_SECOND)
/* After the look that Ctrl-C began. */
#define LONGEST_WINDING_UP (3 * CUDALOG_SECOND)

/* From when on finished work is no sign that the job has moved on. */
static uint64_t start_of_end(const cudalog_subject *subject) {
    uint64_t first_ns = UINT64_MAX;
    for (size_t i = 0; subject->ending->failed && i < subject->attempt->count; i++) {
        const cudalog_process *const process = subject->attempt->processes[i];
        const uint64_t end_ns = cudalog_timed_out(process) ? LONGEST_GIVING_UP : process->end_ns;
        if (process->end_is_timed && process->rank != CUDALOG_UNKNOWN &&
            cudalog_fate_of(process) >= CUDALOG_FATE_GONE && end_ns < first_ns) {
            first_ns = end_ns;
        }
    }
    return first_ns - LONGEST_GIVING_UP;
}

static bool has_work(const cudalog_member *member) {
    for (size_t i = 0; i < member->count; i++) {
        if (cudalog_observes(&member->facts[i], CUDALOG_OF_LAUNCH) &&
            !member->facts[i].observation->launch->finished) {
            return true;
        }
    }
    return false;
}

/* Its latest inspection. */
static bool find_member(const cudalog_process *process, cudalog_member *out) {
    const cudalog_fact *const seen = cudalog_last_observation(process, CUDALOG_OF_INSPECTION);
    if (seen == NULL) {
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

/* What `run` saw of its own accord is no news of a job that then moved on or succeeded. Nor is a
 * quiet look, if the job then failed by itself. Only ranks that waited for the GPU can give up. */
static bool is_outdated(const cudalog_subject *subject, const cudalog_member *members,
                        size_t count) {
    bool any_succeeded = false;
    bool all_did = true;
    bool waited_for_gpu = false;
    uint64_t resumed_ns = UINT64_MAX;
    for (size_t i = 0; i < count; i++) {
        const cudalog_fate fate = cudalog_fate_of(members[i].process);
        const cudalog_fact *const resumed =
            cudalog_last_observation(members[i].process, CUDALOG_OF_RESUMED);
        any_succeeded |= fate == CUDALOG_FATE_SUCCEEDED;
        all_did &= fate == CUDALOG_FATE_SUCCEEDED || fate == CUDALOG_FATE_UNTOLD;
        waited_for_gpu |= has_work(&members[i]);
        if (resumed != NULL && resumed->time_ns >= members[i].facts->time_ns &&
            resumed->time_ns < resumed_ns) {
            resumed_ns = resumed->time_ns;
        }
    }
    const cudalog_ending *const ending = subject->ending;
    const cudalog_end end = subject->attempt->end.how;
    const cudalog_occasion_kind occasion = members->seen->occasion.kind;
    const bool failed_by_itself =
        ending->process != NULL && !ending->timed_out && !waited_for_gpu &&
        ending->how.signal != SIGKILL && ending->how.signal != SIGALRM &&
        (ending->speaker == NULL ||
         !cudalog_has("(?i)timed? ?out|KeyboardInterrupt", ending->speaker->last_words->words));
    const cudalog_process *const first = members->process;
    const bool only_was_slow = !waited_for_gpu && first->end_is_timed &&
                               (first->end.exited || first->end.signal == SIGINT) &&
                               first->end_ns < members->facts->time_ns + LONGEST_WINDING_UP;
    return (occasion == CUDALOG_ON_INTERRUPT && only_was_slow) ||
           (resumed_ns != UINT64_MAX && (!waited_for_gpu || resumed_ns < start_of_end(subject))) ||
           (occasion == CUDALOG_ON_STANDSTILL && (failed_by_itself || ending->cause != NULL)) ||
           (occasion != CUDALOG_ON_REQUEST &&
            (cudalog_tells_how(end) ? !cudalog_is_failed_end(end) : any_succeeded && all_did));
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
            cudalog_group_work(
                groups, member->process, time_ns,
                &(const cudalog_seen_work){&seen.launch, 1, "", seen.finished, "", NULL, 0});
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
    if (inspection->occasion.kind != CUDALOG_ON_REQUEST && inspection->moved == count) {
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
    if (count != 0 && !is_outdated(subject, members, count)) {
        judge(subject, members, count, run);
    }
    free(members);
}
