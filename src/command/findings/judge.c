#include "command/findings/judge.h"

#include "command/common/array.h"
#include "command/findings/notes.h"
#include "command/findings/rules.h"
#include "library/incident/codes.h"
#include "library/os/process.h"

#include <string.h>

/* They bound the result's memory. */
enum {
    MOST_RUNS = 500,
    MOST_CAUSES = 2500,
    MOST_MISSING_RANKS = 500000
};

static void name_attempt(const cudalog_subject *subject, cudalog_told_run *run) {
    const cudalog_attempt_name *const name = &subject->attempt->processes[0]->attempt;
    run->of.job = name->job;
    run->of.launch = cudalog_or_empty(name->launch);
    run->of.requeue = name->requeue != 0 ? name->requeue : CUDALOG_UNKNOWN;
    run->of.attempt = name->number;
    const char *first_host = "";
    for (size_t i = 0; i < subject->attempt->count; i++) {
        const cudalog_process *const process = subject->attempt->processes[i];
        const char *const host = process->writer->key.host;
        run->processes += !process->is_copy;
        first_host = first_host[0] != '\0' ? first_host : host;
        run->on_several_hosts |= host[0] != '\0' && strcmp(host, first_host) != 0;
    }
}

static cudalog_finding_rule *const RULES[] = {
    name_attempt,
    cudalog_say_ending,
    cudalog_list_other_exceptions,
    cudalog_find_time_outs,
    cudalog_judge_inspection,
    cudalog_find_first,
    cudalog_list_causes,
    cudalog_judge_ranks,
    cudalog_find_missing_ranks,
    cudalog_find_unfinished,
    cudalog_find_gpu_errors,
};

static void count_causes(const cudalog_causes *causes, cudalog_result *result) {
    for (size_t i = 0; i < causes->map.count; i++) {
        const cudalog_gathered *const cause = causes->list[i];
        const cudalog_failure *const failure = cause->first.fact->failure;
        const uint64_t of_library = cudalog_is_from_library(failure) ? cause->count : 0;
        *(cause->key.is_error ? &result->errors : &result->warnings) += cause->count;
        *(cause->key.is_error ? &result->library_errors : &result->library_warnings) += of_library;
        result->kernel_faults += failure->kernel != NULL ? cause->count : 0;
        result->follow_ons += cause->follow_ons;
        result->at_least |= cause->at_least;
        result->excused |= cause->excused;
        result->sticky |= failure->sticky;
    }
    result->routine += causes->routine;
    result->follow_ons += causes->lost_peers;
}

/* A process's log may begin long after Python has read its files. 0 if none ran on this host. */
static uint64_t began_here(const cudalog_subject *subject) {
    uint64_t began = UINT64_MAX;
    for (size_t i = 0; i < subject->attempt->count; i++) {
        const cudalog_process *const process = subject->attempt->processes[i];
        if (process->has_start && process->begin_ns < began &&
            strcmp(process->writer->key.host, cudalog_origin_now()->host) == 0) {
            began = process->begin_ns;
        }
    }
    if (began == UINT64_MAX) {
        return 0;
    }
    CUDALOG_EACH(run, subject->job->facts->runs) {
        began = run->began_ns != 0 && run->began_ns < began ? run->began_ns : began;
    }
    return subject->options->began_ns != 0 ? subject->options->began_ns : began;
}

static void judge_attempt(cudalog_subject subject, cudalog_result *result) {
    cudalog_causes causes;
    cudalog_gather_causes(subject.job, subject.attempt, subject.sites, &causes);
    const cudalog_ending ending = cudalog_find_ending(subject.attempt, &causes);
    cudalog_sites_quote(subject.sites, &subject.job->facts->quoted, began_here(&subject));
    subject.causes = &causes;
    subject.ending = &ending;
    count_causes(&causes, result);
    if (result->runs.count < MOST_RUNS) {
        cudalog_told_run *const run = CUDALOG_ADD(cudalog_told_run, result->runs);
        for (size_t i = 0; i < CUDALOG_COUNT_OF(RULES); i++) {
            RULES[i](&subject, run);
        }
    } else {
        subject.allowance->was_short = true;
    }
    cudalog_causes_free(&causes);
}

/* What a process's facts show, whatever causes they belong to. */
typedef struct {
    uint64_t not_logged;
    bool gpus_hidden;
    bool got_no_gpu;
    bool hardware_failed;
} signs;

static signs signs_of(const cudalog_process *process) {
    signs found = {.hardware_failed = cudalog_had_hardware_xid(process)};
    for (const cudalog_fact *fact = process->facts; fact != process->facts + process->count;
         fact++) {
        found.not_logged += fact->kind == CUDALOG_FACT_NOTICE ? fact->count : 0;
        if (fact->kind == CUDALOG_FACT_FAILURE && fact->role != CUDALOG_ROLE_ROUTINE) {
            const cudalog_record *const sample = &fact->failure->sample;
            found.gpus_hidden |= (fact->failure->key.circumstances & CUDALOG_GPUS_HIDDEN) != 0;
            found.got_no_gpu |=
                sample->code == CUDALOG_CUDA_ERROR_NO_DEVICE || strcmp(sample->api, "cuInit") == 0;
            found.hardware_failed |= sample->blame == CUDALOG_BLAME_HARDWARE;
        }
    }
    return found;
}

/* A host is suspect from the second attempt in which its hardware fails. */
static void note_ailing_host(cudalog_map *hosts, const char *name, const cudalog_attempt *attempt,
                             cudalog_result *result) {
    struct {
        const char *name;
        const cudalog_attempt *latest;
        cudalog_host_trouble told;
    } *const host = cudalog_map_get(hosts, &name, sizeof name, sizeof *host);
    if (host->latest != attempt && ++host->told.attempts == 2) {
        host->told = (cudalog_host_trouble){name, "", 2};
        *CUDALOG_PUSH(result->suspect_hosts) = &host->told;
    }
    host->latest = attempt;
}

static int by_host(const void *one, const void *other) {
    return strverscmp((*(cudalog_host_trouble *const *)one)->host,
                      (*(cudalog_host_trouble *const *)other)->host);
}

static void judge_processes(const cudalog_job *job, cudalog_result *result) {
    cudalog_map hosts = {0};
    bool any_got_gpu = false;
    for (size_t n = 0; n < job->attempt_count; n++) {
        const cudalog_attempt *const attempt = &job->attempts[n];
        for (size_t i = 0; i < attempt->count; i++) {
            const cudalog_process *const process = attempt->processes[i];
            const signs found = signs_of(process);
            result->processes += !process->is_copy;
            result->cuda_processes += !process->is_copy && !process->start.without_cuda &&
                                      process->writer->key.attempt == NULL;
            result->writers_unknown |= !process->is_copy && cudalog_is_nameless_writer(process) &&
                                       job->processes.logged_count == 0;
            result->records_not_logged += found.not_logged;
            result->no_gpu |= found.gpus_hidden;
            any_got_gpu |=
                process->reports_errors && !process->start.without_cuda && !found.got_no_gpu;
            if (found.hardware_failed && process->writer->key.host[0] != '\0') {
                note_ailing_host(&hosts, process->writer->key.host, attempt, result);
            }
        }
    }
    /* A job whose every process was kept from the GPUs may have fallen back to the CPU in silence.
     */
    result->no_gpu &= !any_got_gpu;
    CUDALOG_EACH(host, result->suspect_hosts) {
        *at_host = cudalog_copy(CUDALOG_AS(cudalog_host_trouble, host));
    }
    cudalog_sort(result->suspect_hosts.items, result->suspect_hosts.count, sizeof(void *), by_host);
    cudalog_map_free(&hosts);
}

static bool was_only_inspected(const cudalog_job *job, const cudalog_result *result) {
    bool only = job->processes.count != 0 && result->errors + result->warnings == 0;
    for (size_t i = 0; only && i < job->processes.count; i++) {
        const cudalog_process *const process = job->processes.list[i];
        only = !process->reports_errors && !process->ended &&
               cudalog_last_observation(process, CUDALOG_OF_INSPECTION) != NULL;
    }
    CUDALOG_EACH(run, result->runs) {
        only &= run->inspection != NULL; /* which it lacks if the job has moved since */
    }
    return only;
}

cudalog_result *cudalog_judge(const cudalog_job *job, const cudalog_report_options *options) {
    cudalog_result *const result = CUDALOG_NEW(cudalog_result);
    const cudalog_facts *const facts = job->facts;
    cudalog_allowance allowance = {MOST_CAUSES, MOST_MISSING_RANKS, false};
    cudalog_subject subject = {
        .job = job,
        .options = options,
        .sites = cudalog_sites_create(options->every_symbol || options->style.all_frames),
        .allowance = &allowance};
    cudalog_origin_refresh();
    for (size_t i = 0; i < job->attempt_count; i++) {
        subject.attempt = &job->attempts[i];
        judge_attempt(subject, result);
    }
    cudalog_sites_free(subject.sites);
    judge_processes(job, result);
    result->v = 1;
    result->only_inspected = was_only_inspected(job, result);
    result->at_least |= result->records_not_logged != 0 || facts->beyond_limits != 0;
    result->records_not_compared = facts->not_compared;
    result->records_beyond_limits = facts->beyond_limits;
    result->merged = facts->failures.blurred;
    result->truncated = result->merged || allowance.was_short;
    result->lines = facts->lines;
    CUDALOG_EACH(run, facts->runs) {
        cudalog_add_notes(run, result);
    }
    return result;
}
