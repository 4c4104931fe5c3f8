/* The rules on what became of an attempt's ranks. */
#include "command/findings/fates.h"
#include "command/findings/rules.h"

/* What became of one rank, or of one process that has none. */
typedef struct {
    size_t end; /* of its processes in the attempt */
    int32_t rank;
    bool reports_errors;
    bool has_error;
    bool lost_peer;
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
        found->lost_peer |= subject->causes->has_culprit && cudalog_lost_peer(process);
        found->fate = fate > found->fate ? fate : found->fate;
        found->failed = ended_first(
            found->failed,
            fate == CUDALOG_FATE_FAILED && !cudalog_is_nameless_writer(process) ? process : NULL);
    }
    found->failed = found->has_error || kin->error_within ? NULL : found->failed;
    return true;
}

static void add_rank_if(cudalog_numbers *list, int32_t rank, bool belongs) {
    cudalog_add_rank(list, belongs ? rank : CUDALOG_UNKNOWN);
}

void cudalog_judge_ranks(const cudalog_subject *subject, cudalog_told_run *run) {
    const bool has_strays = cudalog_has_stray_error(subject->attempt, subject->causes);
    const cudalog_process *first = NULL;
    family kin = {0};
    for (outcome found = {0}; next_outcome(subject, &found, &kin);) {
        if (has_strays && found.failed != NULL && !cudalog_has_own_log(found.failed)) {
            found.failed = NULL;
        }
        first = ended_first(first, found.lost_peer ? NULL : found.failed);
        add_rank_if(&run->failed_ranks, found.rank, found.has_error);
        add_rank_if(&run->failed_without_cuda_error, found.rank, found.failed != NULL);
        add_rank_if(&run->ended_unknown, found.rank, found.fate == CUDALOG_FATE_UNKNOWN);
        add_rank_if(&run->lost_peer_ranks, found.rank,
                    found.lost_peer && found.fate != CUDALOG_FATE_STOPPED);
        add_rank_if(&run->gone_ranks, found.rank, found.fate == CUDALOG_FATE_GONE);
        add_rank_if(&run->stopped_ranks, found.rank, found.fate == CUDALOG_FATE_STOPPED);
        add_rank_if(&run->healthy_ranks, found.rank,
                    found.reports_errors && !found.has_error && found.fate < CUDALOG_FATE_UNKNOWN);
        if (found.rank == CUDALOG_UNKNOWN) {
            run->unranked_failed_without_cuda_error += found.failed != NULL;
            run->unranked_ended_unknown += found.fate == CUDALOG_FATE_UNKNOWN;
        }
    }
    run->first_without_cuda_error = first != NULL ? cudalog_describe_going(first) : NULL;
    run->no_failure = first == NULL && !subject->ending->failed && run->waiting.items == NULL &&
                      run->unranked_ended_unknown + subject->causes->map.count +
                              run->other_exceptions.count + run->ended_unknown.count +
                              run->failed_ranks.count ==
                          0;
}

/* Nobody can be called missing beside a process that is in the job but does not know its rank, or
 * when records went uncounted. */
void cudalog_find_missing_ranks(const cudalog_subject *subject, cudalog_told_run *run) {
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
    run->of.world_size = world_size;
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
        cudalog_add_rank(&run->missing_ranks, rank);
    }
}
