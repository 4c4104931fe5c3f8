#include "command/common/array.h"
#include "command/job/steps.h"

static bool has_local_rank(const cudalog_process *process) {
    return process->start.local_rank != CUDALOG_UNKNOWN;
}

/* The script that the user started is its node's first rank. It sets the variables for its
 * children, perhaps only after it has started CUDA itself. */
static void rank_the_parent(const cudalog_processes *processes, const cudalog_process *child) {
    const cudalog_start *const start = &child->start;
    cudalog_process *const parent =
        cudalog_find_by_pid(processes, child->writer->key.host, start->parents[0], child->begin_ns);
    if (start->local_rank > 0 && child->rank >= start->local_rank && parent != NULL &&
        parent->rank == CUDALOG_UNKNOWN && !parent->start.without_cuda &&
        cudalog_attempts_agree(&parent->attempt, &child->attempt)) {
        parent->rank = child->rank - start->local_rank;
    }
}

static void work_out_ranks(const cudalog_processes *processes) {
    struct job {
        const char *name;
        int64_t ranks_per_node;
    };
    cudalog_map jobs = {0};
    for (size_t i = 0; i < processes->logged_count; i++) {
        const cudalog_process *const each = processes->by_pid[i];
        if (has_local_rank(each)) {
            struct job *const job =
                cudalog_map_get(&jobs, &each->attempt.job, sizeof job->name, sizeof *job);
            const int64_t least = (int64_t)each->start.local_rank + 1;
            job->ranks_per_node = least > job->ranks_per_node ? least : job->ranks_per_node;
        }
    }
    for (size_t i = 0; i < processes->logged_count; i++) {
        cudalog_process *const each = processes->by_pid[i];
        if (!has_local_rank(each)) {
            continue;
        }
        const cudalog_start *const start = &each->start;
        const struct job *const job = cudalog_map_find(&jobs, &each->attempt.job, sizeof job->name);
        const int64_t rank = start->node_rank * job->ranks_per_node + start->local_rank;
        if (each->rank == CUDALOG_UNKNOWN && start->node_rank != CUDALOG_UNKNOWN &&
            rank < start->world_size && start->world_size % job->ranks_per_node == 0) {
            each->rank = (int32_t)rank;
        }
        rank_the_parent(processes, each);
    }
    cudalog_map_free(&jobs);
}

static void each_ancestor(const cudalog_processes *processes,
                          void (*visit)(cudalog_process *process, cudalog_process *ancestor)) {
    for (size_t i = 0; i < processes->logged_count; i++) {
        cudalog_process *const each = processes->by_pid[i];
        for (const int32_t *pid = each->start.parents; *pid != 0; pid++) {
            cudalog_process *const other =
                cudalog_find_by_pid(processes, each->writer->key.host, *pid, each->begin_ns);
            if (other != NULL && other != each && other->has_start &&
                (!other->ended || other->end_ns >= each->begin_ns)) {
                visit(each, other);
            }
        }
    }
}

/* Keeps the one in the largest world, and of those the first. */
static void note_launch(cudalog_process *outsider, const cudalog_process *launched) {
    const cudalog_process *const known = outsider->launched;
    const int order =
        known != NULL ? CUDALOG_ORDER(launched->start.world_size, known->start.world_size) : 1;
    if (order > 0 || (order == 0 && launched->begin_ns < known->begin_ns)) {
        outsider->launched = launched;
    }
}

/* Lightning's first rank starts the others, and may not know that it is in their world. */
static void find_launcher(cudalog_process *process, cudalog_process *ancestor) {
    const int32_t world_size =
        has_local_rank(process) ? CUDALOG_UNKNOWN : process->start.world_size;
    if (process->rank != CUDALOG_UNKNOWN &&
        cudalog_is_launcher(ancestor->rank, ancestor->start.world_size, world_size)) {
        note_launch(ancestor, process);
    }
}

static void find_helper(cudalog_process *process, cudalog_process *ancestor) {
    if (ancestor->launched != NULL && process->start.without_cuda &&
        process->rank == ancestor->rank &&
        process->start.world_size == ancestor->start.world_size) {
        note_launch(process, ancestor->launched);
    }
}

static void mark_descendant(cudalog_process *process, cudalog_process *ancestor) {
    if (ancestor->launched == NULL &&
        (ancestor->rank == process->rank || process->rank == CUDALOG_UNKNOWN) &&
        cudalog_attempts_agree(&ancestor->attempt, &process->attempt)) {
        process->inside_another = true;
        process->inside_cuda_process |= !ancestor->start.without_cuda;
    }
}

void cudalog_work_out_kin(const cudalog_processes *processes) {
    work_out_ranks(processes);
    each_ancestor(processes, find_launcher);
    each_ancestor(processes, find_helper);
    for (size_t i = 0; i < processes->logged_count; i++) {
        cudalog_process *const each = processes->by_pid[i];
        if (each->launched != NULL) {
            each->rank = CUDALOG_UNKNOWN;
            each->attempt = each->launched->attempt;
        }
    }
    each_ancestor(processes, mark_descendant);
}
