#include "command/job/process.h"

#include "command/common/array.h"

#include <string.h>

cudalog_process *cudalog_add_process(cudalog_processes *processes, const cudalog_writer *writer) {
    static const int32_t NO_PARENTS = 0;
    cudalog_process *const process = cudalog_map_allocate(&processes->memory, sizeof *process);
    *process = (cudalog_process){
        .writer = writer,
        .attempt = {.job = ""},
        .rank = cudalog_rank_of_writer(writer),
        .pid = writer->key.pid,
        .number = (uint32_t)processes->count,
        .start = {&NO_PARENTS, CUDALOG_UNKNOWN, CUDALOG_UNKNOWN, CUDALOG_UNKNOWN, false, false},
        .begin_ns = UINT64_MAX};
    return *CUDALOG_APPEND(processes->list, processes->count) = process;
}

/* A preloaded process writes its start line again as it starts CUDA. That on stderr promises no
 * end line. */
static void take_start(cudalog_process *process, const cudalog_start *start) {
    const bool promises_end = process->start.promises_end || start->promises_end;
    if (!process->has_start || !start->without_cuda) {
        process->start = *start;
    }
    process->start.promises_end = promises_end;
    process->has_start = true;
}

void cudalog_add_logged_process(cudalog_processes *processes, const cudalog_writer *writer,
                                cudalog_span life) {
    cudalog_process *const process = cudalog_add_process(processes, writer);
    const cudalog_attempt_name *attempt = NULL;
    process->in_named_attempt = process->reports_errors = true;
    for (cudalog_fact *fact = life.facts; fact != life.facts + life.count; fact++) {
        fact->owner = process->number;
        attempt = cudalog_fuller_attempt(attempt, fact->attempt);
        process->begin_ns = fact->time_ns < process->begin_ns ? fact->time_ns : process->begin_ns;
        if (fact->kind == CUDALOG_FACT_START) {
            take_start(process, fact->start);
        } else if (fact->kind == CUDALOG_FACT_END) {
            process->wrote_end = process->ended = process->end_is_timed = true;
            process->end = (cudalog_end){.status = (uint8_t)fact->exit_status, .exited = true};
            process->end_ns = fact->time_ns;
        }
    }
    process->attempt = attempt != NULL ? *attempt : process->attempt;
}

static size_t length_without_domain(const char *host) {
    const bool is_address = host[strspn(host, "0123456789.")] == '\0';
    return strcspn(host, is_address ? "" : "." CUDALOG_SANDBOX_MARK);
}

static int compare_across_sandboxes(const cudalog_process *process, const char *host, int32_t pid) {
    const struct cudalog_writer_key *const own = &process->writer->key;
    CUDALOG_DECIDE(own->pid, pid);
    CUDALOG_DECIDE(length_without_domain(own->host), length_without_domain(host));
    return strncmp(own->host, host, length_without_domain(host));
}

static int compare_with_pid(const cudalog_process *process, const char *host, int32_t pid) {
    CUDALOG_DECIDE_BY(compare_across_sandboxes(process, host, pid));
    return strcmp(strchrnul(process->writer->key.host, CUDALOG_SANDBOX_MARK[0]),
                  strchrnul(host, CUDALOG_SANDBOX_MARK[0]));
}

static int by_pid(const void *left, const void *right) {
    const cudalog_process *const one = *(cudalog_process *const *)left;
    const cudalog_process *const other = *(cudalog_process *const *)right;
    CUDALOG_DECIDE_BY(compare_with_pid(one, other->writer->key.host, other->writer->key.pid));
    CUDALOG_DECIDE(one->begin_ns, other->begin_ns);
    CUDALOG_DECIDE(one->rank, other->rank);
    CUDALOG_DECIDE_BY(strcmp(one->writer->key.host, other->writer->key.host));
    return CUDALOG_ORDER(one->number, other->number);
}

void cudalog_index_by_pid(cudalog_processes *processes) {
    for (size_t i = 0; i < processes->count; i++) {
        *CUDALOG_APPEND(processes->by_pid, processes->logged_count) = processes->list[i];
    }
    cudalog_sort(processes->by_pid, processes->logged_count, sizeof(cudalog_process *), by_pid);
}

typedef struct {
    cudalog_process *const *by_pid;
    const char *host;
    int32_t pid;
    uint64_t time_ns;
} search;

static bool had_begun(const void *context, size_t index) {
    const search *const wanted = context;
    const int order = compare_with_pid(wanted->by_pid[index], wanted->host, wanted->pid);
    return order < 0 || (order == 0 && wanted->by_pid[index]->begin_ns <= wanted->time_ns);
}

cudalog_process *cudalog_find_by_pid(const cudalog_processes *processes, const char *host,
                                     int32_t pid, uint64_t time_ns) {
    const size_t before = cudalog_count_leading(
        processes->logged_count, had_begun, &(const search){processes->by_pid, host, pid, time_ns});
    for (size_t i = before != 0 ? before - 1 : 0; i <= before && i < processes->logged_count; i++) {
        if (compare_with_pid(processes->by_pid[i], host, pid) == 0) {
            return processes->by_pid[i];
        }
    }
    return NULL;
}

cudalog_process *cudalog_find_in_sandbox(const cudalog_processes *processes, const char *host,
                                         int32_t pid) {
    cudalog_process *const *const list = processes->by_pid;
    const size_t first = cudalog_count_leading(processes->logged_count, had_begun,
                                               &(const search){list, host, pid, 0});
    size_t count = 0;
    while (count < 2 && first + count < processes->logged_count &&
           compare_across_sandboxes(list[first + count], host, pid) == 0) {
        count++;
    }
    return count == 1 ? list[first] : NULL;
}

const cudalog_fact *cudalog_last_observation(const cudalog_process *process, cudalog_topic of) {
    for (size_t i = process->count; i-- != 0 && !cudalog_is_logged(process->facts[i].form);) {
        if (cudalog_observes(&process->facts[i], of)) {
            return &process->facts[i];
        }
    }
    return NULL;
}
