#include "command/findings/judge.h"

#include "command/common/fields.h"
#include "command/common/terminal.h"
#include "command/findings/hosts.h"
#include "command/findings/listing.h"
#include "command/findings/live/inspection.h"
#include "command/findings/machine/diagnosis.h"
#include "command/findings/ranks.h"
#include "command/findings/time_outs.h"
#include "command/findings/totals.h"
#include "command/findings/unfinished.h"
#include "library/base/buffer.h"

/* They bound the result's memory. */
enum {
    MOST_RUNS = 500,
    MOST_CAUSES = 2500,
    MOST_MISSING_RANKS = 500000
};

static void name_attempt(const cudalog_subject *subject, json_t *object) {
    const cudalog_attempt *const attempt = subject->attempt;
    const cudalog_attempt_name *const name = &attempt->processes[0]->attempt;
    cudalog_set_string(object, "job", name->job);
    cudalog_set_string(object, "launch", name->launch != NULL ? name->launch : "");
    cudalog_set_known(object, "requeue", name->requeue != 0 ? name->requeue : CUDALOG_UNKNOWN);
    cudalog_set_known(object, "attempt", name->number);
    for (size_t i = 0; i < attempt->count; i++) {
        cudalog_add_count(object, "processes", !attempt->processes[i]->is_copy);
    }
}

static cudalog_finding_rule *const RULES_OF_AN_ATTEMPT[] = {
    name_attempt,
    cudalog_say_ending,
    cudalog_find_time_outs,
    cudalog_judge_inspection,
    cudalog_find_first,
    cudalog_list_causes,
    cudalog_judge_ranks,
    cudalog_find_missing_ranks,
    cudalog_find_unfinished,
    cudalog_find_gpu_errors,
};

static cudalog_finding_rule *const RULES_OF_THE_JOB[] = {
    cudalog_find_suspect_hosts,
    cudalog_find_no_gpu,
    cudalog_find_only_inspected,
    cudalog_say_limits,
};

static void judge_attempt(cudalog_subject subject, const cudalog_attempt *attempt, json_t *result) {
    cudalog_causes causes;
    cudalog_gather_causes(subject.job, attempt, subject.sites, &causes);
    subject.attempt = attempt;
    subject.causes = &causes;
    const cudalog_ending ending = cudalog_find_ending(attempt, &causes);
    subject.ending = &ending;
    cudalog_add_to_totals(&subject, result);
    json_t *const runs = json_object_get(result, "runs");
    if (json_array_size(runs) < MOST_RUNS) {
        json_t *const run = cudalog_must(json_object());
        for (size_t i = 0; i < CUDALOG_COUNT_OF(RULES_OF_AN_ATTEMPT); i++) {
            RULES_OF_AN_ATTEMPT[i](&subject, run);
        }
        json_array_append_new(runs, run);
    } else {
        subject.allowance->was_short = true;
    }
    cudalog_causes_free(&causes);
}

json_t *cudalog_judge(const cudalog_job *job, const cudalog_report_options *options) {
    json_t *const result = cudalog_must(json_pack("{s:i, s:[]}", "v", 1, "runs"));
    cudalog_allowance allowance = {MOST_CAUSES, MOST_MISSING_RANKS, false};
    const cudalog_subject whole = {job,       NULL, NULL, NULL, options, cudalog_sites_create(),
                                   &allowance};
    /* So that the totals are there even with no attempt. */
    cudalog_add_to_totals(&(const cudalog_subject){.attempt = &(const cudalog_attempt){0},
                                                   .causes = &(const cudalog_causes){.list = NULL}},
                          result);
    for (size_t i = 0; i < job->attempt_count; i++) {
        judge_attempt(whole, &job->attempts[i], result);
    }
    for (size_t i = 0; i < CUDALOG_COUNT_OF(RULES_OF_THE_JOB); i++) {
        RULES_OF_THE_JOB[i](&whole, result);
    }
    cudalog_sites_free(whole.sites);
    return result;
}
