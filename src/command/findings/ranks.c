#include "command/findings/ranks.h"

#include "command/common/fields.h"
#include "command/findings/fates.h"

/* What became of one rank, or of one process that has none. */
typedef struct {
    size_t end; /* of its processes in the attempt */
    int32_t rank;
    bool reports_errors;
    bool has_error;
    cudalog_fate fate;
    const cudalog_process *failed; /* the first that failed, if it had no CUDA error */
} outcome;

/* What holds for all the processes of a rank, or for all that have none. */
typedef struct {
    size_t end;
    bool error_within; /* a parent may fail only because its worker did */
} family;

static family family_at(const cudalog_subject *subject, size_t start) {
    const cudalog_attempt *const attempt = subject->attempt;
    const int32_t rank = attempt->processes[start]->rank;
    family found = {.end = start};
    for (; found.end < attempt->count && attempt->processes[found.end]->rank == rank; found.end++) {
        const cudalog_process *const process = attempt->processes[found.end];
        found.error_within |=
            process->inside_cuda_process && subject->causes->errors[found.end].any;
    }
    return found;
}

static const cudalog_process *ended_first(const cudalog_process *one,
                                          const cudalog_process *other) {
    return one == NULL || (other != NULL && cudalog_went_before(other, one)) ? other : one;
}

/* Moves on from the outcome and the family before, which start as zero. False after the last. */
static bool next_outcome(const cudalog_subject *subject, outcome *found, family *kin) {
    const size_t start = found->end;
    if (start == subject->attempt->count) {
        return false;
    }
    *kin = start == kin->end ? family_at(subject, start) : *kin;
    const int32_t rank = subject->attempt->processes[start]->rank;
    *found = (outcome){.end = rank != CUDALOG_UNKNOWN ? kin->end : start + 1, .rank = rank};
    for (size_t i = start; i < found->end; i++) {
        const cudalog_process *const process = subject->attempt->processes[i];
        const cudalog_fate fate =
            process->decides_end ? cudalog_fate_of(process) : CUDALOG_FATE_UNTOLD;
        found->reports_errors |= process->reports_errors;
        found->has_error |= subject->causes->errors[i].any;
        found->fate = fate > found->fate ? fate : found->fate;
        found->failed = ended_first(found->failed, fate == CUDALOG_FATE_FAILED ? process : NULL);
    }
    found->failed = found->has_error || kin->error_within ? NULL : found->failed;
    return true;
}

static void add_rank_if(json_t *list, int32_t rank, bool belongs) {
    cudalog_add_rank(list, belongs ? rank : CUDALOG_UNKNOWN);
}

void cudalog_judge_ranks(const cudalog_subject *subject, json_t *object) {
    json_t *const failed = cudalog_new_list(object, "failed_ranks");
    json_t *const healthy = cudalog_new_list(object, "healthy_ranks");
    json_t *const failed_otherwise = cudalog_new_list(object, "failed_without_cuda_error");
    json_t *const unknown = cudalog_new_list(object, "ended_unknown");
    json_t *const gone = cudalog_new_list(object, "gone_ranks");
    json_t *const stopped = cudalog_new_list(object, "stopped_ranks");
    const bool has_strays = cudalog_has_stray_error(subject->attempt, subject->causes);
    const cudalog_process *first = NULL;
    uint64_t unranked_failed = 0;
    uint64_t unranked_unknown = 0;
    family kin = {0};
    for (outcome found = {0}; next_outcome(subject, &found, &kin);) {
        if (has_strays && found.failed != NULL && !cudalog_has_own_log(found.failed)) {
            found.failed = NULL;
        }
        first = ended_first(first, found.failed);
        add_rank_if(failed, found.rank, found.has_error);
        add_rank_if(failed_otherwise, found.rank, found.failed != NULL);
        add_rank_if(unknown, found.rank, found.fate == CUDALOG_FATE_UNKNOWN);
        add_rank_if(gone, found.rank, found.fate == CUDALOG_FATE_GONE);
        add_rank_if(stopped, found.rank, found.fate == CUDALOG_FATE_STOPPED);
        add_rank_if(healthy, found.rank,
                    found.reports_errors && !found.has_error && found.fate < CUDALOG_FATE_UNKNOWN);
        unranked_failed += found.rank == CUDALOG_UNKNOWN && found.failed != NULL;
        unranked_unknown += found.rank == CUDALOG_UNKNOWN && found.fate == CUDALOG_FATE_UNKNOWN;
    }
    cudalog_set_count(object, "unranked_failed_without_cuda_error", unranked_failed);
    cudalog_set_count(object, "unranked_ended_unknown", unranked_unknown);
    if (first != NULL) {
        json_object_set_new(object, "first_without_cuda_error",
                            cudalog_describe_end(cudalog_describe_going(first), first->end));
    }
    cudalog_set_flag(object, "no_failure",
                     first == NULL && !subject->ending->failed && !cudalog_has(object, "waiting") &&
                         unranked_unknown + subject->causes->map.count == 0 &&
                         json_array_size(unknown) + json_array_size(failed) == 0);
}

/* Nobody can be called missing beside a process that is in the job but does not know its rank, or
 * when records went uncounted. */
void cudalog_find_missing_ranks(const cudalog_subject *subject, json_t *object) {
    const cudalog_attempt *const attempt = subject->attempt;
    int32_t world_size = CUDALOG_UNKNOWN;
    bool knows_all = subject->job->facts->beyond_limits == 0;
    for (size_t i = 0; i < attempt->count; i++) {
        const cudalog_process *const process = attempt->processes[i];
        const int32_t claimed =
            process->launched == NULL ? process->start.world_size : CUDALOG_UNKNOWN;
        world_size = claimed > world_size ? claimed : world_size;
        knows_all = knows_all && !(claimed > 0 && process->rank == CUDALOG_UNKNOWN &&
                                   cudalog_leads_with_cuda(process));
    }
    cudalog_set_known(object, "world_size", world_size);
    json_t *const missing = cudalog_new_list(object, "missing_ranks");
    size_t next = 0;
    for (int32_t rank = 0; knows_all && rank < world_size; rank++) {
        while (next < attempt->count && attempt->processes[next]->rank < rank) {
            next++;
        }
        if (next < attempt->count && attempt->processes[next]->rank == rank) {
            continue;
        }
        if (subject->allowance->missing_ranks == 0) {
            subject->allowance->was_short = true;
            return;
        }
        subject->allowance->missing_ranks--;
        cudalog_add_rank(missing, rank);
    }
}
