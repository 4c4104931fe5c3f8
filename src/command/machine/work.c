/* The launches in a history that matter: those that had not finished, or that may have faulted. */
#include "command/frames/names.h"
#include "command/machine/history.h"
#include "library/track/suspects.h"

#include <string.h>

cudalog_seen_work cudalog_describe_work(const cudalog_track_history *history) {
    cudalog_running running;
    cudalog_track_find_running(history, &running);
    const cudalog_operation *const latest = cudalog_track_latest_launch(history);
    const bool finished = running.count == 0 && running.unknown[0] == '\0' && latest != NULL;
    if (finished) {
        running.operations[running.count++] = latest;
    }
    cudalog_launch *const launches = cudalog_allocate(running.count * sizeof *launches);
    for (size_t i = 0; i < running.count; i++) {
        launches[i] = cudalog_track_launch(history, running.operations[i],
                                           cudalog_stacks_at(history, running.operations[i]->site));
    }
    return (cudalog_seen_work){launches, running.count, running.unknown, finished, "", NULL, 0};
}

static bool is_dumped_kernel(const cudalog_inquiry *inquiry, const cudalog_operation *operation) {
    const cudalog_kernel *const kernel = inquiry->name;
    const cudalog_launch launch =
        cudalog_track_launch(inquiry->history, operation, (cudalog_caller){0});
    return strcmp(launch.kernel, kernel->symbol) == 0 &&
           (!kernel->has_grid ||
            memcmp(launch.grid_dim, kernel->grid_dim, sizeof launch.grid_dim) == 0);
}

static bool is_asserts_function(const cudalog_inquiry *inquiry,
                                const cudalog_operation *operation) {
    return cudalog_is_function_of_kernel(
        inquiry->name,
        cudalog_track_launch(inquiry->history, operation, (cudalog_caller){0}).kernel);
}

/* A graph may hold any kernel, since not all of its nodes can be read. */
static bool may_have_run(const cudalog_inquiry *inquiry, const cudalog_operation *operation) {
    return operation->work == CUDALOG_WORK_GRAPH ||
           (operation->work == CUDALOG_WORK_KERNEL && inquiry->is_named(inquiry, operation));
}

/* Returns whether there is only a span to go by. */
static bool find_running(const cudalog_inquiry *inquiry, cudalog_running *out) {
    cudalog_track_find_running(inquiry->history, out);
    const bool is_span = strcmp(out->unknown, CUDALOG_TRACKED_SPAN) == 0;
    const size_t running = out->unknown[0] == '\0' ? out->count : 0;
    out->count = 0;
    out->unknown = "";
    for (size_t i = 0; i < running; i++) {
        if (may_have_run(inquiry, out->operations[i])) {
            out->operations[out->count++] = out->operations[i];
        }
    }
    return is_span;
}

static bool share_site(const cudalog_operation *one, const cudalog_operation *other) {
    return one->site.native == other->site.native && one->site.python == other->site.python;
}

/* The latest from each call site. Returns how many there were in all. */
static size_t find_launchers(const cudalog_inquiry *inquiry, bool only_unfinished,
                             cudalog_running *out) {
    size_t found = 0;
    for (size_t i = 0; i < CUDALOG_TRACK_OPERATIONS; i++) {
        const cudalog_operation *const operation = &inquiry->history->operations[i];
        if (operation->number == 0 ||
            (only_unfinished && cudalog_track_has_finished(inquiry->history, operation)) ||
            !may_have_run(inquiry, operation)) {
            continue;
        }
        size_t at = 0;
        while (at < out->count && !share_site(out->operations[at], operation)) {
            at++;
        }
        if (at == CUDALOG_MAX_LAUNCHES) {
            out->unknown =
                "its kernel had ended, and over 16 lines launch it. --track alone tells which";
            out->count = 0;
            break;
        }
        if (at == out->count || out->operations[at]->number < operation->number) {
            out->operations[at] = operation;
            out->count += at == out->count;
        }
        found++;
    }
    return found;
}

static cudalog_seen_work describe_suspects(cudalog_inquiry *inquiry,
                                           const cudalog_running *suspects, bool are_all,
                                           const char *symbol) {
    cudalog_tracked_room *const room = cudalog_allocate(sizeof *room);
    room->tracked = (cudalog_tracked){0};
    cudalog_describe_suspects(inquiry, suspects, are_all, room,
                              cudalog_allocate(CUDALOG_MAX_ARGUMENTS * sizeof(cudalog_argument)));
    const cudalog_tracked *const told = &room->tracked;
    return (cudalog_seen_work){room->launches, told->launch_count, told->launch_unknown, false,
                               symbol,         told->arguments,    told->argument_count};
}

/* With dumps on, a bad write does not stop the GPU at once. Its kernel can end, and others after
 * it. The dump then has no grid for it, and any launch of that kernel may be the one. */
cudalog_seen_work cudalog_describe_launches_of(const cudalog_track_history *history,
                                               const cudalog_kernel *kernel) {
    cudalog_inquiry inquiry = {history, cudalog_stacks_at, is_dumped_kernel, kernel, 0, {0}};
    cudalog_running suspects = {.unknown = ""};
    if (kernel->has_grid) {
        find_running(&inquiry, &suspects);
    }
    bool are_all = true;
    if (suspects.count == 0 && history->head.blindness == CUDALOG_NOT_BLIND) {
        are_all = find_launchers(&inquiry, false, &suspects) == 1;
    }
    return describe_suspects(&inquiry, &suspects, are_all, kernel->symbol);
}

cudalog_seen_work cudalog_describe_asserting(const cudalog_track_history *history,
                                             const char *function) {
    cudalog_inquiry inquiry = {history, cudalog_stacks_at, is_asserts_function, function, 0, {0}};
    cudalog_running suspects;
    if (find_running(&inquiry, &suspects) && find_launchers(&inquiry, true, &suspects) > 1) {
        suspects.unknown = "no poll shows where the GPU stopped, but the assert leaves these lines";
    }
    cudalog_seen_work work =
        describe_suspects(&inquiry, &suspects, suspects.unknown[0] == '\0', function);
    bool has_kernel = false;
    for (size_t i = 0; i < work.launch_count; i++) {
        has_kernel |= work.launches[i].work != CUDALOG_WORK_GRAPH;
    }
    work.launch_count = has_kernel ? work.launch_count : 0;
    return work;
}
