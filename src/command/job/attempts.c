#include "command/common/array.h"
#include "command/common/terminal.h"
#include "command/job/steps.h"

#include <stdlib.h>
#include <string.h>

/* The ranks of one attempt start CUDA within this time of each other. */
#define LONGEST_LAUNCH (600 * CUDALOG_SECOND)

/* A *wave* is the processes that started together. This is a host's or a rank's latest. */
typedef struct {
    int64_t key;
    size_t wave; /* counts from 1 */
    int32_t number;
} latest_start;

typedef struct {
    cudalog_process *process;
    size_t wave;
    bool repeats_rank; /* in its wave */
} leader;

static int compare_launches(const cudalog_process *one, const cudalog_process *other) {
    CUDALOG_DECIDE_BY(strcmp(one->attempt.job, other->attempt.job));
    return CUDALOG_ORDER(one->attempt.requeue, other->attempt.requeue);
}

static int by_launch_and_time(const void *left, const void *right) {
    const cudalog_process *const one = *(cudalog_process *const *)left;
    const cudalog_process *const other = *(cudalog_process *const *)right;
    CUDALOG_DECIDE_BY(compare_launches(one, other));
    CUDALOG_DECIDE(one->begin_ns, other->begin_ns);
    CUDALOG_DECIDE(one->attempt.number, other->attempt.number);
    CUDALOG_DECIDE(one->rank, other->rank);
    return strcmp(one->writer->key.host, other->writer->key.host);
}

static bool leads_a_rank(const cudalog_process *process) {
    return process->has_start && process->rank != CUDALOG_UNKNOWN &&
           cudalog_leads_with_cuda(process);
}

static latest_start *latest_of(cudalog_map *map, int64_t key) {
    return cudalog_map_get(map, &key, sizeof key, sizeof(latest_start));
}

/* A node that did not count the restart may have started its new ranks just before one that did.
 * They are the last of the old wave, and repeat its ranks. Returns where they begin. */
static size_t start_of_repeats(const leader *leaders, size_t floor, size_t index) {
    const cudalog_process *const counted = leaders[index].process;
    size_t start = index;
    while (start > floor && leaders[start - 1].repeats_rank &&
           leaders[start - 1].process->writer->key.host != counted->writer->key.host &&
           leaders[start - 1].process->begin_ns + LONGEST_LAUNCH > counted->begin_ns) {
        start--;
    }
    return start;
}

static void find_waves(leader *leaders, size_t count) {
    cudalog_map hosts = {0};
    cudalog_map ranks = {0};
    size_t wave = 1;
    size_t floor = 0; /* no leader before this one is looked at again */
    const cudalog_process *first = leaders[0].process;
    uint64_t closes_ns = first->begin_ns + LONGEST_LAUNCH; /* to hosts with other numbers */
    for (size_t i = 0; i < count;) {
        const cudalog_process *const process = leaders[i].process;
        const int32_t number = process->attempt.number;
        latest_start *const host = latest_of(&hosts, (int64_t)(intptr_t)process->writer->key.host);
        latest_start *const rank = latest_of(&ranks, process->rank);
        if ((host->wave == wave && host->number != number) ||
            (rank->wave == wave && rank->number != number) ||
            (host->wave != wave && number != first->attempt.number &&
             process->begin_ns > closes_ns)) {
            const size_t start = start_of_repeats(leaders, floor, i);
            floor = i;
            i = start;
            first = leaders[i].process;
            closes_ns = first->begin_ns + LONGEST_LAUNCH;
            wave++;
            continue;
        }
        leaders[i].repeats_rank = rank->wave == wave;
        leaders[i++].wave = host->wave = rank->wave = wave;
        host->number = rank->number = number;
        if (process->ended && process->end_ns + CUDALOG_SECOND < closes_ns) {
            closes_ns = process->end_ns + CUDALOG_SECOND;
        }
    }
    cudalog_map_free(&hosts);
    cudalog_map_free(&ranks);
}

/* How many ranks are missing from an attempt, or are in one twice. */
static uint64_t count_misfits(const leader *leaders, size_t count, bool by_wave) {
    cudalog_map attempts = {0};
    cudalog_map ranks = {0};
    cudalog_map pairs = {0};
    for (size_t i = 0; i < count; i++) {
        const cudalog_process *const process = leaders[i].process;
        const int32_t pair[] = {by_wave ? (int32_t)leaders[i].wave : process->attempt.number,
                                process->rank};
        cudalog_map_get(&attempts, &pair[0], sizeof *pair, sizeof *pair);
        cudalog_map_get(&ranks, &pair[1], sizeof *pair, sizeof *pair);
        cudalog_map_get(&pairs, pair, sizeof pair, sizeof pair);
    }
    const uint64_t misfits = (attempts.count * ranks.count - pairs.count) + (count - pairs.count);
    cudalog_map_free(&attempts);
    cudalog_map_free(&ranks);
    cudalog_map_free(&pairs);
    return misfits;
}

/* A wave takes the highest number in it. Any other process goes with the last leader before it. */
static void renumber(cudalog_process **processes, size_t count, const leader *leaders,
                     size_t leader_count) {
    const size_t waves = leaders[leader_count - 1].wave;
    int64_t *const numbers = cudalog_must(calloc(waves + 1, sizeof *numbers));
    numbers[0] = -1;
    for (size_t i = 0; i < leader_count; i++) {
        int64_t *const number = &numbers[leaders[i].wave];
        const int64_t own = leaders[i].process->attempt.number;
        *number = own > *number ? own : *number;
        *number = *number > number[-1] ? *number : number[-1] + 1;
    }
    for (size_t i = 0, latest = 0; i < count; i++) {
        latest += latest + 1 < leader_count && leaders[latest + 1].process == processes[i];
        const int64_t number = numbers[leaders[latest].wave];
        processes[i]->attempt.number = number < INT32_MAX ? (int32_t)number : INT32_MAX;
    }
    free(numbers);
}

/* Takes the processes of one job and requeue, in order of time. */
static void align(cudalog_process **processes, size_t count) {
    size_t same = 1;
    while (same < count && processes[same]->attempt.number == processes[0]->attempt.number) {
        same++;
    }
    if (same >= count) {
        return;
    }
    leader *const leaders = cudalog_must(calloc(count, sizeof *leaders));
    size_t leader_count = 0;
    for (size_t i = 0; i < count; i++) {
        leaders[leader_count].process = processes[i];
        leader_count += leads_a_rank(processes[i]);
    }
    if (leader_count != 0) {
        find_waves(leaders, leader_count);
        if (count_misfits(leaders, leader_count, true) <
            count_misfits(leaders, leader_count, false)) {
            renumber(processes, count, leaders, leader_count);
        }
    }
    free(leaders);
}

void cudalog_align_attempts(const cudalog_processes *processes) {
    cudalog_process **sorted = NULL;
    size_t count = 0;
    for (size_t i = 0; i < processes->logged_count; i++) {
        *CUDALOG_APPEND(sorted, count) = processes->by_pid[i];
    }
    cudalog_sort(sorted, count, sizeof(cudalog_process *), by_launch_and_time);
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < count && compare_launches(sorted[start], sorted[end]) == 0) {
            end++;
        }
        align(sorted + start, end - start);
    }
    free(sorted);
}
