#include "command/live/process.h"

#include "command/common/map.h"
#include "command/common/terminal.h"
#include "command/live/looks.h"
#include "command/machine/binary.h"
#include "command/machine/history.h"
#include "command/machine/maps.h"
#include "library/track/reader.h"

#include <gelf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
    BYTES_OF_A_STEP = 1 << 16,
    MS_BETWEEN_LOOKS = 100,
    FEWEST_LOOKS = 7, /* which leaves time for a stop */
    MOST_KINDS_OF_THREAD = 256
};

/* The version of each copy of NCCL that is loaded, such as "2.28.9"; "" for one that does not tell.
 * The status port's own answer names it too late. */
static cudalog_texts list_nccl_versions(const cudalog_space *space) {
    cudalog_texts list = {0};
    CUDALOG_EACH(module, space->modules) {
        const char *const path = dwfl_module_info(module, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
        if (cudalog_is_of_family(path, "nccl")) {
            Elf *const elf = dwfl_module_getelf(module, &(Dwarf_Addr){0});
            *CUDALOG_PUSH(list) = cudalog_find_release(elf, "NCCL version ", "");
        }
    }
    return list;
}

/* To read a page that was never used makes the process pay for it. These lists are filled from
 * their start, so the copy ends with the first step that is all zero. */
static void copy_used(const cudalog_space *space, uint64_t history, void *copy, size_t start,
                      size_t size) {
    static const char ZEROS[BYTES_OF_A_STEP];
    for (size_t at = start; at < start + size; at += sizeof ZEROS) {
        const size_t length = start + size - at < sizeof ZEROS ? start + size - at : sizeof ZEROS;
        char *const step = (char *)copy + at;
        if (!cudalog_peek(space, history + at, step, length) || memcmp(step, ZEROS, length) == 0) {
            return;
        }
    }
}

#define PART(name) \
    offsetof(cudalog_track_history, name), sizeof(((cudalog_track_history *)NULL)->name)

/* A copy of what tells of its launches, for the caller to free. NULL if the process is not tracked.
 * The lanes come after the operations, so that work which finishes meanwhile is seen as finished.
 */
static cudalog_track_history *copy_history(const cudalog_space *space) {
    cudalog_mapping mapping;
    for (const char *at = space->maps; cudalog_next_mapping(&at, &mapping);) {
        if (strcmp(mapping.name, "/memfd:" CUDALOG_TRACK_FILE_NAME) != 0) {
            continue;
        }
        cudalog_track_history *const history = cudalog_must(calloc(1, sizeof *history));
        cudalog_peek(space, mapping.start + offsetof(cudalog_track_history, operations),
                     history->operations, sizeof history->operations);
        copy_used(space, mapping.start, history, PART(head));
        copy_used(space, mapping.start, history, PART(lanes));
        copy_used(space, mapping.start, history, PART(kernels));
        copy_used(space, mapping.start, history, PART(frames));
        copy_used(space, mapping.start, history, PART(names));
        if (cudalog_track_is_readable(history)) {
            return history;
        }
        free(history);
    }
    return NULL;
}

static cudalog_sighting *part;

static void tell(void) {
    cudalog_answer(CUDALOG_AS(cudalog_sighting, part));
}

static void ask_for_sample(void) {
    part->wants_sample = true;
    tell();
    cudalog_await_parent();
}

/* Returns whether it has a rank. */
static bool tell_standing(pid_t pid) {
    part->standing = cudalog_find_standing(pid);
    const bool is_ranked = part->standing.rank >= 0;
    tell();
    return is_ranked;
}

/* Returns whether the process is still there. */
static bool look_again_and_again(cudalog_looker *looker, cudalog_live_thread *threads,
                                 size_t count) {
    const cudalog_deadline end = cudalog_deadline_in(CUDALOG_INSPECTION_MS * CUDALOG_MS);
    for (;; looker->look++) {
        looker->next_look = cudalog_deadline_in(MS_BETWEEN_LOOKS * CUDALOG_MS);
        const bool is_last = looker->look + 1 >= FEWEST_LOOKS && cudalog_time_left(end) == 0;
        bool is_there = false;
        looker->python_threads = cudalog_list_python_threads(&looker->python);
        for (size_t i = 0; i < count; i++) {
            cudalog_look_at_thread(looker, &threads[i]);
            is_there |= !threads[i].has_gone;
        }
        if (is_last || !is_there) {
            return is_there;
        }
        usleep((useconds_t)(cudalog_time_left(looker->next_look) / 1000));
        tell(); /* a sign of life */
    }
}

/* Threads that differ only by their ids, as those of a pool do, become one with a `count`. */
static void answer_threads(const cudalog_process_order *order, const cudalog_looker *looker,
                           const cudalog_live_thread *threads, size_t count) {
    CUDALOG_LIST_OF(cudalog_seen_thread *) kinds = {0};
    cudalog_map by_spelling = {0};
    for (const cudalog_live_thread *thread = threads; thread < threads + count; thread++) {
        const bool is_main = thread->tid == order->main_thread;
        cudalog_seen_thread *const seen =
            is_main || !thread->has_gone
                ? cudalog_describe_thread(looker, thread, is_main, order->idle_threads_too)
                : NULL;
        part->idle_threads += seen == NULL && !thread->has_gone;
        if (seen == NULL) {
            continue;
        }
        cudalog_seen_thread **const kind = cudalog_map_at(
            &by_spelling, cudalog_spell(CUDALOG_AS(cudalog_seen_thread, seen)), sizeof(void *));
        if (is_main && looker->python.is_there) {
            seen->python = looker->python.memory.layout != NULL ? CUDALOG_PYTHON_KNOWN
                                                                : CUDALOG_PYTHON_UNKNOWN;
        }
        if (*kind == NULL && (is_main || kinds.count < MOST_KINDS_OF_THREAD)) {
            *kind = *CUDALOG_PUSH(kinds) = seen;
            seen->tid = is_main ? 0 : (uint32_t)thread->tid;
        }
        if (*kind != NULL && !is_main) {
            (*kind)->count++;
        }
    }
    CUDALOG_EACH(kind, kinds) {
        *CUDALOG_PUSH(part->threads) = kind;
        tell();
    }
    cudalog_map_free(&by_spelling);
}

/* Launch by launch, since together they may be more than one answer holds. */
static void answer_work(const cudalog_space *space, const cudalog_track_history *at_first) {
    cudalog_track_history *const history = copy_history(space);
    if (history == NULL) {
        return;
    }
    const cudalog_seen_work work = cudalog_describe_work(history);
    for (size_t i = 0; i < work.launch_count; i++) {
        part->work = (cudalog_seen_work){&work.launches[i], 1, "", work.finished, "", NULL, 0};
        tell();
    }
    part->work.launch_unknown = work.launch_unknown;
    part->progress = at_first != NULL && history->head.progress > at_first->head.progress;
    free(history);
}

static void inspect_space(const cudalog_process_order *order, const cudalog_space *space) {
    cudalog_task task = {0};
    cudalog_read_process(order->pid, &task);
    cudalog_looker looker = {.pid = order->pid,
                             .space = space,
                             .python = cudalog_find_remote_python(space),
                             .is_fork = task.only_forked,
                             .can_profile = order->can_profile,
                             .may_stop = order->may_stop,
                             .sample = order->sample,
                             .take_sample = ask_for_sample};
    size_t count;
    pid_t *const tids = cudalog_list_numbers(&count, "/proc/%d/task", order->pid);
    cudalog_live_thread *const threads = cudalog_allocate(count * sizeof *threads);
    for (size_t i = 0; i < count; i++) {
        threads[i].tid = tids[i];
    }
    cudalog_track_history *const at_first = copy_history(space);
    const bool is_there = look_again_and_again(&looker, threads, count);
    part->nccl_versions = list_nccl_versions(space);
    answer_threads(order, &looker, threads, count);
    answer_work(space, at_first);
    part->done = is_there;
    tell();
    free(at_first);
    free(tids);
}

void cudalog_inspect_process(const void *context) {
    const cudalog_process_order *const order = context;
    part = CUDALOG_NEW(cudalog_sighting);
    cudalog_adopt_first_variables(order->main_thread);
    tell_standing(order->pid);
    if (order->memory < 0) {
        return;
    }
    /* These do nothing. But a sandbox that kills whoever tries now kills us, and not our parent. */
    process_vm_readv(getpid(), NULL, 0, NULL, 0, 0);
    if (order->may_stop) {
        ptrace(PTRACE_SEIZE, getpid(), NULL, NULL);
    }
    cudalog_space space;
    cudalog_open_space(&space, order->main_thread, order->memory);
    cudalog_adopt_present_variables(&space);
    if (tell_standing(order->pid) || !order->only_if_ranked) {
        inspect_space(order, &space);
    }
    cudalog_close_space(&space);
}
