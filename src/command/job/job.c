#include "command/job/job.h"

#include "command/common/array.h"
#include "command/facts/budget.h"
#include "command/job/settle.h"
#include "command/job/steps.h"

#include <stdlib.h>
#include <string.h>

/* The observations come last: the command's, and then a launcher's. */
static const cudalog_fact *first_from_outside(const cudalog_process *process) {
    const cudalog_fact *fact = process->facts + process->count;
    while (fact != process->facts && !cudalog_is_logged(fact[-1].form)) {
        fact--;
    }
    return fact;
}

static uint8_t graver_reason(cudalog_end one, cudalog_end other) {
    return one.reason > other.reason ? one.reason : other.reason;
}

/* Of several under one name, the first that is its own failure, and by its shape a death. */
static void take_last_words(cudalog_process *process, const cudalog_fact *fact) {
    const cudalog_last_words *const words = fact->observation->last_words;
    const cudalog_last_words *const best = process->last_words;
    if (!words->ran_on && (best == NULL || (best->is_consequence && !words->is_consequence) ||
                           (!best->is_fatal && words->is_fatal && !words->is_consequence))) {
        process->last_words = words;
        process->last_words_line = fact->time_ns;
    }
}

/* Once it has its facts. The view from outside overrules an `end` line, since a process can still
 * crash after that. */
static void find_process_end(cudalog_process *process) {
    for (const cudalog_fact *fact = first_from_outside(process);
         fact != process->facts + process->count; fact++) {
        if (cudalog_observes(fact, CUDALOG_OF_LAST_WORDS)) {
            take_last_words(process, fact);
        }
        if (!cudalog_observes(fact, CUDALOG_OF_END)) {
            continue;
        }
        const cudalog_seen_end *const seen = fact->observation->end;
        const uint8_t reason = graver_reason(seen->how, process->end);
        process->end = cudalog_tells_how(seen->how) ? seen->how : process->end;
        process->end.reason = reason;
        process->ended = true;
        if (fact->form == CUDALOG_FORM_OBSERVED) {
            process->end_ns = process->end_is_timed ? process->end_ns : fact->time_ns;
            process->end_is_timed = true;
            process->gone_ns = fact->time_ns;
            process->launched_ns = seen->launched_ns;
        } else {
            process->turn = seen->turn;
            process->pid = process->pid != 0 ? process->pid : (int32_t)seen->pid;
        }
    }
}

/* With a command on each host, the job has failed if any part has. */
static void take_job_end(cudalog_job_end *known, const cudalog_seen_end *seen, uint64_t time_ns) {
    const uint8_t reason = graver_reason(seen->how, known->how);
    const bool failed = known->how.status != 0 || known->how.signal != 0;
    if (cudalog_tells_how(seen->how) &&
        (!failed || (cudalog_is_failed_end(seen->how) && time_ns < known->time_ns))) {
        *known = (cudalog_job_end){seen->how, (int32_t)seen->pid, time_ns};
    }
    known->how.reason = reason;
}

/* Of the attempt that has these processes. */
static cudalog_job_end find_job_end(cudalog_process *const *processes, size_t count) {
    cudalog_job_end end = {0};
    for (size_t i = 0; i < count; i++) {
        for (const cudalog_fact *fact = first_from_outside(processes[i]);
             fact != processes[i]->facts + processes[i]->count; fact++) {
            if (cudalog_observes(fact, CUDALOG_OF_JOB_END)) {
                take_job_end(&end, fact->observation->end, fact->time_ns);
            }
        }
    }
    return end;
}

/* A rank's end is that of its outermost process that started CUDA, or of its outermost if none did.
 * Takes the processes of one attempt, in order of rank. */
static void find_deciders(cudalog_process *const *processes, size_t count) {
    for (size_t start = 0, end = 0; start < count; start = end) {
        const int32_t rank = processes[start]->rank;
        bool started_cuda = false;
        for (; end < count && processes[end]->rank == rank; end++) {
            started_cuda |= processes[end]->reports_errors && !processes[end]->start.without_cuda;
        }
        started_cuda |= rank == CUDALOG_UNKNOWN && end != count; /* in the ranks beside it */
        for (size_t i = start; i < end; i++) {
            cudalog_process *const process = processes[i];
            process->decides_end = started_cuda
                                       ? cudalog_leads_with_cuda(process)
                                       : !process->inside_another && process->launched == NULL;
        }
    }
}

static void add_logged_processes(cudalog_facts *facts, cudalog_processes *processes) {
    const size_t bytes = cudalog_bytes_of_facts(facts);
    const size_t spare = bytes < CUDALOG_ROOM_FOR_FACTS ? CUDALOG_ROOM_FOR_FACTS - bytes : 0;
    const size_t most =
        facts->writer_count + (spare + CUDALOG_ROOM_FOR_RESTARTS) / CUDALOG_BYTES_PER_PROCESS;
    cudalog_span rest = {facts->list, facts->count};
    facts->count = 0;
    while (rest.count != 0) {
        cudalog_span life = {rest.facts, 1};
        while (life.count < rest.count && !life.facts[life.count].opens_life) {
            life.count++;
        }
        rest = cudalog_after(rest, life.count);
        if (cudalog_is_logged(life.facts->form) && processes->count == most) {
            facts->beyond_limits += life.count;
            continue;
        }
        if (cudalog_is_logged(life.facts->form)) {
            cudalog_add_logged_process(processes, facts->writers[life.facts->owner], life);
        }
        memmove(facts->list + facts->count, life.facts, life.count * sizeof *life.facts);
        facts->count += life.count;
    }
    cudalog_index_by_pid(processes);
}

/* 1.0.0's text names no job, so it joins the job of the other logs if there is only one. */
static void fill_in_job(const cudalog_processes *processes) {
    const char *job = "";
    for (size_t i = 0; i < processes->count; i++) {
        const char *const own = processes->list[i]->attempt.job;
        if (job[0] != '\0' && own[0] != '\0' && own != job) {
            return;
        }
        job = own[0] != '\0' ? own : job;
    }
    for (size_t i = 0; i < processes->count; i++) {
        if (!processes->list[i]->has_start) {
            processes->list[i]->attempt.job = job;
        }
    }
}

/* NULL unless there is just one. */
static const cudalog_attempt_name *only_attempt(const cudalog_processes *processes) {
    for (size_t i = 1; i < processes->count; i++) {
        if (cudalog_compare_attempts(&processes->list[0]->attempt, &processes->list[i]->attempt)) {
            return NULL;
        }
    }
    return processes->count != 0 ? &processes->list[0]->attempt : NULL;
}

/* Each cause looks for its survey, among any number of other observations. */
static void link_surveys(cudalog_process *process, cudalog_fact *facts) {
    for (cudalog_fact *fact = facts + process->count; fact != facts;) {
        if (cudalog_observes(--fact, CUDALOG_OF_MACHINE)) {
            fact->survey_distance =
                process->first_survey != NULL ? (uint32_t)(process->first_survey - fact) : 0;
            process->first_survey = fact;
        }
    }
}

static void hand_out_facts(cudalog_facts *facts, const cudalog_processes *processes) {
    cudalog_sort_by_sequence((cudalog_span){facts->list, facts->count});
    cudalog_span rest = {facts->list, facts->count};
    while (rest.count != 0) {
        const cudalog_span own = cudalog_first_owners(rest);
        size_t logged = 0;
        while (logged < own.count && cudalog_is_logged(own.facts[logged].form)) {
            logged++;
        }
        /* Only now is it known that two files are of one process. */
        cudalog_process *const process = processes->list[own.facts->owner];
        process->facts = own.facts;
        process->count = logged + cudalog_drop_copies(cudalog_after(own, logged)).count;
        process->is_copy = logged == 0;
        for (size_t i = 0; i < process->count; i++) {
            process->is_copy = process->is_copy && own.facts[i].count == 0;
        }
        link_surveys(process, own.facts);
        find_process_end(process);
        rest = cudalog_after(rest, own.count);
    }
}

/* Finds the attempt of each process that is known only from an inspection. Those with logs come
 * first in the list, and a rank that has not started CUDA joins their attempt. */
static void place_inspected(cudalog_facts *facts, const cudalog_processes *processes) {
    cudalog_map names = {0};
    for (size_t i = 0; i < processes->count; i++) {
        cudalog_process *const process = processes->list[i];
        const cudalog_fact *const seen = cudalog_last_observation(process, CUDALOG_OF_INSPECTION);
        if (seen == NULL) {
            continue;
        }
        const cudalog_membership *const of = &seen->observation->member->of;
        const cudalog_attempt_name name = {
            cudalog_map_string(&facts->names, of->job, CUDALOG_LONGEST_NAME),
            of->requeue > 0 ? of->requeue : 0, of->attempt > 0 ? of->attempt : 0,
            cudalog_map_string(&facts->names, of->launch, CUDALOG_LONGEST_NAME)};
        struct {
            cudalog_attempt_name key;
            const cudalog_process *logged; /* one that was inspected under that name, or NULL */
        } *const known = cudalog_map_get(&names, &name, sizeof name, sizeof *known);
        if (cudalog_has_own_log(process)) {
            known->logged = process;
        } else {
            process->attempt = known->logged != NULL ? known->logged->attempt : name;
            process->in_named_attempt = true;
            process->start.world_size = of->world_size;
            process->start.without_cuda = !seen->observation->member->gpu;
        }
    }
    cudalog_map_free(&names);
}

/* A shell that became another program by exec has the same pid, and no end of its own. */
static bool is_worth_listing(const cudalog_process *process, const cudalog_process *next) {
    for (size_t i = 0; i < process->count; i++) {
        if (process->facts[i].kind == CUDALOG_FACT_FAILURE ||
            (process->facts[i].kind == CUDALOG_FACT_OBSERVATION && !cudalog_has_own_log(process))) {
            return true;
        }
    }
    const bool replaced = process->start.without_cuda && !process->ended && next != NULL &&
                          next->writer == process->writer;
    return cudalog_has_own_log(process) && !replaced;
}

static int compare_attempts(const cudalog_process *one, const cudalog_process *other) {
    CUDALOG_DECIDE(other->in_named_attempt, one->in_named_attempt);
    return cudalog_compare_attempts(&one->attempt, &other->attempt);
}

static int by_attempt_and_rank(const void *left, const void *right) {
    const cudalog_process *const one = *(cudalog_process *const *)left;
    const cudalog_process *const other = *(cudalog_process *const *)right;
    const struct cudalog_writer_key *const ones = &one->writer->key;
    const struct cudalog_writer_key *const others = &other->writer->key;
    CUDALOG_DECIDE_BY(compare_attempts(one, other));
    CUDALOG_DECIDE(one->rank, other->rank);
    CUDALOG_DECIDE(ones->pid, others->pid);
    CUDALOG_DECIDE(one->begin_ns, other->begin_ns);
    CUDALOG_DECIDE_BY(strverscmp(ones->host, others->host));
    if (ones->file != NULL && others->file != NULL) {
        CUDALOG_DECIDE_BY(strverscmp(ones->file->name, others->file->name));
    }
    return CUDALOG_ORDER(one->number, other->number);
}

static void sort_into_attempts(cudalog_job *job) {
    cudalog_process **const list = job->processes.list;
    size_t count = 0;
    for (size_t i = 0; i < job->processes.count; i++) {
        const cudalog_process *const next = i + 1 < job->processes.count ? list[i + 1] : NULL;
        list[count] = list[i];
        count += is_worth_listing(list[i], next);
    }
    job->processes.count = count;
    cudalog_sort(list, count, sizeof(cudalog_process *), by_attempt_and_rank);
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < count && compare_attempts(list[start], list[end]) == 0) {
            end++;
        }
        cudalog_attempt *const attempt = CUDALOG_APPEND(job->attempts, job->attempt_count);
        *attempt = (cudalog_attempt){(const cudalog_process *const *)list + start, end - start,
                                     find_job_end(list + start, end - start)};
        find_deciders(list + start, end - start);
        job->failed |= cudalog_is_failed_end(attempt->end.how);
        job->succeeded = attempt->end.how.exited && !job->failed;
    }
}

void cudalog_make_job(cudalog_facts *facts, cudalog_job *out) {
    *out = (cudalog_job){.facts = facts};
    cudalog_processes *const processes = &out->processes;
    cudalog_settle(facts);
    add_logged_processes(facts, processes);
    fill_in_job(processes);
    cudalog_work_out_kin(processes);
    cudalog_align_attempts(processes);
    cudalog_drop_printed_copies(facts, processes);
    cudalog_find_owners(facts, processes, only_attempt(processes));
    hand_out_facts(facts, processes);
    place_inspected(facts, processes);
    sort_into_attempts(out);
}

void cudalog_job_free(cudalog_job *job) {
    free(job->attempts);
    free(job->processes.list);
    free(job->processes.by_pid);
    cudalog_map_free(&job->processes.memory);
}
