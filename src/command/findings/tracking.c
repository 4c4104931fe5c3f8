/* What tracking shows: a failure's launch, who holds the memory, where a pointer went, and what the
 * GPU had not finished. */
#include "command/common/array.h"
#include "command/findings/fates.h"
#include "command/findings/rules.h"
#include "command/frames/names.h"
#include "command/frames/owners.h"
#include "library/incident/codes.h"
#include "library/record/kernel_name.h"

#include <string.h>

static cudalog_told_launch *describe_launch(const cudalog_clue *clue, cudalog_sites *sites) {
    cudalog_told_launch *const launch = CUDALOG_NEW(cudalog_told_launch);
    launch->where = cudalog_describe_site(sites, clue->site);
    launch->work = clue->work;
    launch->launches_since = clue->count;
    if (cudalog_work_has_shape(clue->work)) {
        char name[CUDALOG_FUNCTION_SIZE];
        cudalog_shorten_kernel_name(clue->words, name);
        launch->kernel = cudalog_keep(name);
        cudalog_demangle(clue->words, name);
        launch->full_name = cudalog_keep(name);
        launch->is_librarys = !cudalog_may_be_own_kernel(clue->words);
        launch->has_shape = clue->grid_dim[0] != 0 || clue->work == CUDALOG_WORK_REFUSED;
        memcpy(launch->grid_dim, clue->grid_dim, sizeof launch->grid_dim);
        memcpy(launch->block_dim, clue->block_dim, sizeof launch->block_dim);
    }
    const cudalog_clue *argument = clue->next;
    if (argument != NULL && argument->kind == CUDALOG_CLUE_ARGUMENT) {
        const cudalog_texts types = cudalog_parameters_of(clue->words);
        for (; argument != NULL && argument->kind == CUDALOG_CLUE_ARGUMENT;
             argument = argument->next) {
            cudalog_add_argument(argument, types, sites, launch);
        }
    }
    return launch;
}

static void describe_suspects(const cudalog_clue *clue, cudalog_sites *sites,
                              cudalog_suspects *suspects) {
    for (; clue != NULL; clue = clue->next) {
        const size_t count = suspects->launches.count;
        if (clue->kind == CUDALOG_CLUE_LAUNCH && clue->work == CUDALOG_WORK_CAPTURED &&
            count != 0) {
            cudalog_told_launch *const graph = suspects->launches.items[count - 1];
            cudalog_told_launch *const kernel = describe_launch(clue, sites);
            *CUDALOG_PUSH(graph->kernels) = kernel;
            graph->given_freed_memory |= kernel->given_freed_memory;
        } else if (clue->kind == CUDALOG_CLUE_LAUNCH) {
            *CUDALOG_PUSH(suspects->launches) = describe_launch(clue, sites);
        } else if (clue->kind == CUDALOG_CLUE_LAUNCH_UNKNOWN) {
            suspects->launch_unknown = cudalog_keep(clue->words);
        }
    }
}

static int by_bytes(const void *one, const void *other) {
    return CUDALOG_ORDER(((const cudalog_clue *)other)->bytes, ((const cudalog_clue *)one)->bytes);
}

/* The library tells stacks apart. Those that share the user's line are one holder. */
static void describe_memory(const cudalog_clue *request, cudalog_sites *sites,
                            cudalog_shortage *memory) {
    cudalog_clue merged[CUDALOG_MAX_HOLDERS];
    size_t count = 0;
    for (const cudalog_clue *clue = request;
         (clue = cudalog_find_clue(clue, CUDALOG_CLUE_HOLDER)) != NULL; clue = clue->next) {
        size_t at = 0;
        while (at < count && (sites == NULL || cudalog_site_identity(sites, merged[at].site) !=
                                                   cudalog_site_identity(sites, clue->site))) {
            at++;
        }
        if (at == count) {
            merged[count++] = (cudalog_clue){.site = clue->site};
        }
        merged[at].bytes += clue->bytes;
        merged[at].count += clue->count;
    }
    cudalog_sort(merged, count, sizeof *merged, by_bytes);
    memory->requested_bytes = request->bytes;
    memory->held_bytes = request->count;
    memory->device = request->device;
    const cudalog_clue *const tensors = cudalog_find_clue(request, CUDALOG_CLUE_TENSORS);
    if (tensors != NULL) {
        memory->tensor_bytes = tensors->bytes;
        memory->growing_steps = tensors->count;
    }
    CUDALOG_OPEN(memory->holders);
    for (const cudalog_clue *each = merged; each != merged + count; each++) {
        *CUDALOG_ADD(cudalog_holding, memory->holders) =
            (cudalog_holding){cudalog_describe_site(sites, each->site), each->bytes, each->count,
                              tensors != NULL ? "" : cudalog_framework_of(each->site)};
    }
}

/* Sites must last as long as what has been looked up of them. */
static const cudalog_clue *clues_of_work(const cudalog_subject *subject,
                                         const cudalog_seen_work *work) {
    const cudalog_tracked tracked = cudalog_tracked_of(work);
    return cudalog_keep_clues(cudalog_sites_store(subject->sites), &tracked, NULL);
}

/* Only a code that says what a kernel did has a culprit. Failing hardware has none. */
static const char *name_culprit(const cudalog_cause *cause, bool is_named) {
    const cudalog_suspects *const suspects = &cause->suspects;
    const cudalog_told_launch *const kernel = cudalog_guilty_kernel(suspects);
    const char *const deed = cudalog_code_row((int32_t)cause->code)->deed;
    if (deed == NULL || cause->kernel != NULL || suspects->launches.count != 1 ||
        suspects->launch_unknown[0] != '\0') {
        return "";
    }
    if (kernel != NULL && (is_named || kernel->work == CUDALOG_WORK_KERNEL)) {
        return cudalog_sprint("%s%s %s", kernel->kernel[0] != '\0' ? "Kernel " : "A kernel",
                              kernel->kernel, deed);
    }
    return suspects->launches.items[0]->work == CUDALOG_WORK_GRAPH
               ? cudalog_sprint("A replayed graph %s", deed)
               : "";
}

/* What `run` found in the history once a dump or an assert had named the kernel, or NULL. */
static const cudalog_seen_work *find_named(const cudalog_process *process,
                                           const cudalog_cause *cause) {
    const char *const name = cause->kernel != NULL ? cause->kernel->symbol
                             : cause->assertion != NULL
                                 ? cudalog_asserting_function(cause->assertion)
                                 : NULL;
    const cudalog_seen_work *found = NULL;
    for (size_t i = 0; name != NULL && i < process->count; i++) {
        const cudalog_fact *const fact = &process->facts[i];
        if (cudalog_observes(fact, CUDALOG_OF_DUMPED_KERNEL) &&
            strcmp(fact->observation->work->symbol, name) == 0) {
            found = fact->observation->work;
        }
    }
    return found;
}

/* Without that, an assert still tells kernels apart. But a graph may hold its function too. */
static void keep_asserting(const cudalog_clue *clue, const char *function,
                           cudalog_suspects *suspects) {
    cudalog_suspects kept = CUDALOG_BLANK(cudalog_suspects);
    size_t index = 0;
    for (; (clue = cudalog_find_clue(clue, CUDALOG_CLUE_LAUNCH)) != NULL; clue = clue->next) {
        if (clue->work == CUDALOG_WORK_GRAPH || clue->work == CUDALOG_WORK_CAPTURED) {
            return;
        }
        if (cudalog_is_function_of_kernel(function, clue->words)) {
            *CUDALOG_PUSH(kept.launches) = suspects->launches.items[index];
        }
        index++;
    }
    if (kept.launches.count != 0 && suspects->launch_unknown[0] == '\0') {
        *suspects = kept;
    }
}

/* An allocator's last try shows its tensors as they were when it gave up. */
void cudalog_add_clues(const cudalog_subject *subject, const cudalog_gathered *tally,
                       cudalog_sites *sites, cudalog_cause *cause) {
    const cudalog_failure *const failure = tally->first.fact->failure;
    const cudalog_seen_work *const named = find_named(tally->first.moment.process, cause);
    const cudalog_clue *clue = named != NULL ? clues_of_work(subject, named) : failure->key.clues;
    if (tally->last_try != NULL &&
        cudalog_find_clue(tally->last_try->failure->key.clues, CUDALOG_CLUE_TENSORS) != NULL) {
        clue = tally->last_try->failure->key.clues;
    }
    cause->launched_it = (failure->key.circumstances & CUDALOG_LAUNCHED_IT) != 0;
    describe_suspects(clue, sites, &cause->suspects);
    if (named == NULL && cause->assertion != NULL) {
        keep_asserting(clue, cudalog_asserting_function(cause->assertion), &cause->suspects);
    }
    cause->culprit = name_culprit(cause, named != NULL);
    for (; clue != NULL; clue = clue->next) {
        if (clue->kind == CUDALOG_CLUE_REQUEST) {
            describe_memory(clue, sites, &cause->memory);
        } else if (clue->kind >= CUDALOG_CLUE_ALLOCATED) {
            *CUDALOG_ADD(cudalog_step, cause->pointer) =
                (cudalog_step){clue->kind - CUDALOG_CLUE_ALLOCATED + CUDALOG_STEP_ALLOCATED,
                               cudalog_describe_site(sites, clue->site)};
        }
    }
}

void cudalog_group_work(cudalog_work_groups *groups, const cudalog_process *process,
                        uint64_t time_ns, const cudalog_seen_work *work) {
    const cudalog_subject *const subject = groups->subject;
    const cudalog_clue *const clues = clues_of_work(subject, work);
    if (clues == NULL) {
        return;
    }
    struct {
        struct {
            const void *launches[CUDALOG_MAX_LAUNCHES]; /* or first, why they are unknown */
            uint64_t finished;
        } key;
        cudalog_unfinished *told;
    } wanted = {.key.finished = work->finished}, *group;
    size_t count = 0;
    for (const cudalog_clue *clue = clues; clue != NULL && count < CUDALOG_MAX_LAUNCHES;
         clue = clue->next) {
        wanted.key.launches[count++] =
            cudalog_launch_identity(&groups->launches, subject->sites, clue);
    }
    group = cudalog_map_get(&groups->groups, &wanted.key, sizeof wanted.key, sizeof wanted);
    if (group->told == NULL && subject->allowance->causes == 0) {
        subject->allowance->was_short = true;
        return;
    }
    if (group->told == NULL) {
        const bool printed = groups->list->count < subject->options->most_causes;
        subject->allowance->causes--;
        group->told = CUDALOG_ADD(cudalog_unfinished, *groups->list);
        group->told->first = *cudalog_moment_at(process, time_ns);
        group->told->finished = work->finished;
        describe_suspects(clues, printed ? subject->sites : NULL, &group->told->suspects);
    }
    cudalog_add_rank(&group->told->ranks, process->rank);
    group->told->processes++;
    if (work->launch_count != 0 && work->launches[0].time_ns != 0) {
        const double seconds = cudalog_seconds_between(work->launches[0].time_ns, time_ns);
        group->told->seconds = seconds > group->told->seconds ? seconds : group->told->seconds;
    }
}

void cudalog_work_groups_free(cudalog_work_groups *groups) {
    cudalog_map_free(&groups->groups);
    cudalog_map_free(&groups->launches);
}

#define A_WHILE (3 * CUDALOG_SECOND)

/* The work of a process that was stopped is innocent, unless it had stood still for a while. So is
 * the last launch of one that ended of a known cause. */
static bool may_matter(const cudalog_ending *ending, const cudalog_process *process,
                       const cudalog_fact *seen) {
    const cudalog_seen_work *const work = seen->observation->work;
    if (work->finished && ending->cause != NULL && ending->process == process) {
        return false;
    }
    const bool has_stood =
        work->launch_count != 0 && work->launches[0].time_ns + A_WHILE <= seen->time_ns;
    return has_stood ||
           (cudalog_fate_of(process) != CUDALOG_FATE_STOPPED && !cudalog_lost_peer(process));
}

/* After a fault nothing finishes, and its cause already says what was running. So does an
 * inspection. */
void cudalog_find_unfinished(const cudalog_subject *subject, cudalog_told_run *run) {
    cudalog_work_groups groups = {.subject = subject, .list = &run->unfinished};
    for (size_t i = 0; run->inspection == NULL && i < subject->attempt->count; i++) {
        const cudalog_process *const process = subject->attempt->processes[i];
        const cudalog_fact *const seen = cudalog_last_observation(process, CUDALOG_OF_WORK);
        if (seen != NULL && cudalog_fate_of(process) != CUDALOG_FATE_SUCCEEDED &&
            !cudalog_had_fault(process) && may_matter(subject->ending, process, seen)) {
            cudalog_group_work(&groups, process, seen->time_ns, seen->observation->work);
        }
    }
    cudalog_work_groups_free(&groups);
}
