/* A *rule* looks at one attempt, and adds its verdict to the result. It can change nothing that
 * another rule looks at. judge.c has the table of them. */
#ifndef CUDALOG_FINDINGS_RULES_H
#define CUDALOG_FINDINGS_RULES_H

#include "command/findings/ending.h"

/* How much more the result may list. What it leaves out still counts in the totals. */
typedef struct cudalog_allowance {
    size_t causes;
    size_t missing_ranks;
    bool was_short;
} cudalog_allowance;

typedef struct cudalog_subject {
    const cudalog_job *job;
    const cudalog_attempt *attempt;
    const cudalog_causes *causes;
    const cudalog_ending *ending;
    const cudalog_report_options *options;
    cudalog_sites *sites;
    cudalog_allowance *allowance;
} cudalog_subject;

typedef void cudalog_finding_rule(const cudalog_subject *subject, cudalog_told_run *run);

/* listing.c */
cudalog_finding_rule cudalog_say_ending, cudalog_list_other_exceptions, cudalog_find_first,
    cudalog_list_causes;

/* ranks.c */
cudalog_finding_rule cudalog_judge_ranks, cudalog_find_missing_ranks;

/* time_outs.c */
cudalog_finding_rule cudalog_find_time_outs;

/* live/inspection.c */
cudalog_finding_rule cudalog_judge_inspection;

/* machine/diagnosis.c */

/* The Xids that struck a failed attempt's GPUs, and that no cause tells of. */
cudalog_finding_rule cudalog_find_gpu_errors;

/* Adds what the survey shows that followed its first failure. `sites` may be NULL. */
void cudalog_diagnose_cause(const cudalog_onset *first, cudalog_sites *sites, cudalog_cause *cause);

/* Whether its last survey has an Xid that is the hardware's fault, and that struck it. */
bool cudalog_had_hardware_xid(const cudalog_process *process);

cudalog_told_xid *cudalog_describe_xid(const cudalog_xid *xid);

/* addresses.c */

enum {
    CUDALOG_NEAR_NULL = 1 << 20
};

cudalog_told_allocation *cudalog_tell_allocation(const cudalog_near_allocation *seen,
                                                 cudalog_sites *sites);

/* To a cause that has its launches, and its Xid. */
void cudalog_add_address(const cudalog_process *process, cudalog_sites *sites,
                         cudalog_cause *cause);

/* NULL unless its host code was seen to crash. */
const cudalog_crash *cudalog_find_crash(const cudalog_process *process, cudalog_sites *sites);

/* advice.c: to a cause that has all else. */
void cudalog_fit_hint(cudalog_cause *cause);

/* Among the causes that are listed: no rerun adds to what compute-sanitizer has reported. */
void cudalog_defer_to_sanitizer(const cudalog_causes *causes, cudalog_told_run *run);

/* arguments.c */

/* `types` are those of the kernel's parameters, or none. */
void cudalog_add_argument(const cudalog_clue *clue, cudalog_texts types, cudalog_sites *sites,
                          cudalog_told_launch *launch);

/* Puts what the guilty kernel was given near a bad range in the place of what else is `near` it. */
void cudalog_prefer_arguments(const cudalog_suspects *suspects, uint64_t start, uint64_t size,
                              cudalog_told_allocations *near);

/* memory.c */

/* Gives the verdict and its hint. `gave_up` says that an allocator's last try failed too. */
void cudalog_judge_memory(cudalog_cause *cause, bool gave_up);

/* tracking.c */

/* What the GPU was doing for the tracked processes that did not exit. */
cudalog_finding_rule cudalog_find_unfinished;

/* Adds the cause's launches, culprit, memory and pointer. `sites` is NULL to leave out their call
 * sites. */
void cudalog_add_clues(const cudalog_subject *subject, const cudalog_gathered *tally,
                       cudalog_sites *sites, cudalog_cause *cause);

/* Makes a list of unfinished work. Set the first two; the rest starts as zero. */
typedef struct cudalog_work_groups {
    const cudalog_subject *subject;
    cudalog_unfinished_list *list;
    cudalog_map groups;
    cudalog_map launches;
} cudalog_work_groups;

/* Give the processes in order of rank. */
void cudalog_group_work(cudalog_work_groups *groups, const cudalog_process *process,
                        uint64_t time_ns, const cudalog_seen_work *work);

void cudalog_work_groups_free(cudalog_work_groups *groups);

#endif
