#include "library/track/suspects.h"

/* Less is a number. Linux and CUDA put memory far higher. */
#define LEAST_POINTER (UINT64_C(1) << 30)

/* A kernel, and the number of the launch or the replay that ran it. */
typedef struct {
    const cudalog_operation *kernel;
    uint64_t when;
} kernel_run;

static bool is_kept(cudalog_track_parts parts, uint64_t given, uint64_t room) {
    return given - parts.first <= room && parts.count <= given - parts.first;
}

/* Copies them, and returns how many are known. */
static size_t read_arguments(const cudalog_track_history *history, const cudalog_operation *kernel,
                             uint64_t words[CUDALOG_TRACK_PARAMETERS]) {
    const cudalog_word_ring ring = cudalog_word_ring_of(history, kernel);
    const cudalog_track_parts parts = kernel->parts;
    if ((kernel->work != CUDALOG_WORK_CAPTURED && kernel->work != CUDALOG_WORK_KERNEL) ||
        parts.count > CUDALOG_TRACK_PARAMETERS || !is_kept(parts, *ring.given, ring.room)) {
        return 0;
    }
    for (size_t i = 0; i < parts.count; i++) {
        words[i] = ring.words[(parts.first + i) & (ring.room - 1)];
    }
    return parts.count;
}

static bool holds(const cudalog_allocation *allocation, uint64_t address) {
    return address - allocation->address < allocation->bytes &&
           allocation->kind != CUDALOG_MEMORY_PHYSICAL;
}

static bool had_gone(const cudalog_allocation *allocation, uint64_t when) {
    return allocation->released != CUDALOG_NOT_RELEASED && allocation->number < when;
}

/* What held the address then, or else what did last. That is not known if later memory may have
 * taken its place in the table, or if the address may have had other uses unseen. It looks at
 * `count` places: those that are listed, or with no list the first. */
static const cudalog_allocation *held_at(const cudalog_allocation *table, const uint16_t *places,
                                         size_t count, uint64_t address, uint64_t when) {
    const cudalog_allocation *latest = NULL;
    for (size_t i = 0; i < count; i++) {
        const cudalog_allocation *const one = &table[places != NULL ? places[i] : i];
        if (holds(one, address) && one->made < when && !had_gone(one, when)) {
            return one;
        }
        if (holds(one, address) && (latest == NULL || one->number > latest->number)) {
            latest = one;
        }
    }
    return latest != NULL && had_gone(latest, when) && latest->kind <= CUDALOG_MEMORY_MAPPING &&
                   latest->kind != CUDALOG_MEMORY_OF_GRAPH
               ? latest
               : NULL;
}

static void list_places(cudalog_inquiry *inquiry, bool released) {
    for (size_t i = 0; i < CUDALOG_TRACK_ALLOCATIONS; i++) {
        const cudalog_allocation *const one = &inquiry->history->allocations[i];
        if (one->kind != 0 && (one->released != CUDALOG_NOT_RELEASED) == released &&
            inquiry->place_count < CUDALOG_TRACK_ALLOCATIONS) { /* a live process may change it */
            inquiry->places[inquiry->place_count++] = (uint16_t)i;
        }
    }
}

static const cudalog_allocation *block_at(const cudalog_inquiry *inquiry, uint64_t address,
                                          uint64_t when) {
    return held_at(inquiry->history->allocations, inquiry->places, inquiry->place_count, address,
                   when);
}

/* A graph has many pointers, so the few allocations that were released are tried first. */
static bool was_gone(const cudalog_inquiry *inquiry, uint64_t address, uint64_t when) {
    for (size_t i = 0; address >= LEAST_POINTER && i < inquiry->place_count; i++) {
        const cudalog_allocation *const one = &inquiry->history->allocations[inquiry->places[i]];
        if (one->released == CUDALOG_NOT_RELEASED) {
            break;
        }
        if (holds(one, address)) {
            const cudalog_allocation *const held = block_at(inquiry, address, when);
            return held != NULL && had_gone(held, when);
        }
    }
    return false;
}

static bool has_lost_memory(const cudalog_inquiry *inquiry, kernel_run run) {
    uint64_t words[CUDALOG_TRACK_PARAMETERS];
    size_t left = read_arguments(inquiry->history, run.kernel, words);
    while (left != 0 && !was_gone(inquiry, words[left - 1], run.when)) {
        left--;
    }
    return left != 0;
}

typedef struct {
    kernel_run runs[CUDALOG_MAX_LAUNCHES];
    size_t count;
    size_t captured; /* how many were found, also those that are not listed */
} run_list;

/* Among the kernels that follow the list's last graph. */
static bool is_listed(const run_list *list, const cudalog_operation *kernel) {
    for (size_t i = list->count; list->runs[--i].kernel->work == CUDALOG_WORK_CAPTURED && i != 0;) {
        const cudalog_operation *const other = list->runs[i].kernel;
        if (other->kernel == kernel->kernel && other->site.native == kernel->site.native &&
            other->site.python == kernel->site.python) {
            return true;
        }
    }
    return false;
}

/* One from each line, up to `most` in the list, but none that was updated after the replay. */
static void add_captured(const cudalog_inquiry *inquiry, const cudalog_operation *graph,
                         bool needs_lost_memory, size_t most, run_list *list) {
    const cudalog_track_history *const history = inquiry->history;
    const cudalog_track_parts parts = graph->parts;
    for (size_t i = 0;
         i < parts.count && is_kept(parts, history->captured_count, CUDALOG_TRACK_CAPTURED); i++) {
        const kernel_run run = {&history->captured[(parts.first + i) % CUDALOG_TRACK_CAPTURED],
                                graph->number};
        if (run.kernel->number < run.when &&
            (inquiry->is_named == NULL || inquiry->is_named(inquiry, run.kernel)) &&
            (!needs_lost_memory || has_lost_memory(inquiry, run))) {
            list->captured++;
            if (list->count < most && !is_listed(list, run.kernel)) {
                list->runs[list->count++] = run;
            }
        }
    }
}

static void describe_pointer(const cudalog_inquiry *inquiry, uint64_t when, cudalog_argument *out) {
    const cudalog_track_history *const history = inquiry->history;
    const cudalog_allocation *const tensor =
        held_at(history->tensors, NULL, CUDALOG_TRACK_ALLOCATIONS, out->value, when);
    const cudalog_allocation *const block = block_at(inquiry, out->value, when);
    const bool is_gone = block != NULL && had_gone(block, when);
    const cudalog_allocation *const held = tensor != NULL && !is_gone ? tensor : block;
    if (held == NULL) {
        return;
    }
    out->points_into = held == tensor ? CUDALOG_INTO_TENSOR : CUDALOG_INTO_ALLOCATION;
    out->offset = out->value - held->address;
    out->bytes = held->bytes;
    out->allocated_by = inquiry->caller_at(history, held->made_at);
    if (is_gone) {
        out->released = (cudalog_release_kind)held->released;
        out->released_by = inquiry->caller_at(history, held->released_at);
    }
}

static void describe_arguments(const cudalog_inquiry *inquiry, kernel_run run, bool wants_all,
                               cudalog_tracked *tracked, cudalog_argument *arguments) {
    uint64_t words[CUDALOG_TRACK_PARAMETERS];
    const size_t count = read_arguments(inquiry->history, run.kernel, words);
    for (size_t i = 0; i < count && tracked->argument_count < CUDALOG_MAX_ARGUMENTS; i++) {
        if (wants_all || was_gone(inquiry, words[i], run.when)) {
            cudalog_argument *const argument = &arguments[tracked->argument_count++];
            *argument = (cudalog_argument){
                .launch = (uint32_t)tracked->launch_count,
                .position = (uint32_t)i + 1,
                .size = cudalog_kernel_in(inquiry->history, run.kernel)->sizes[i],
                .value = words[i]};
            if (words[i] >= LEAST_POINTER) {
                describe_pointer(inquiry, run.when, argument);
            }
        }
    }
}

void cudalog_describe_suspects(cudalog_inquiry *inquiry, const cudalog_running *suspects,
                               bool are_all, cudalog_tracked_room *room,
                               cudalog_argument arguments[CUDALOG_MAX_ARGUMENTS]) {
    const cudalog_track_history *const history = inquiry->history;
    inquiry->place_count = 0;
    if (suspects->count != 0) {
        list_places(inquiry, true);
        list_places(inquiry, false);
    }
    run_list list = {0};
    for (size_t i = 0; i < suspects->count; i++) {
        const cudalog_operation *const operation = suspects->operations[i];
        const size_t most = CUDALOG_MAX_LAUNCHES - (suspects->count - 1 - i);
        const size_t before = list.captured;
        list.runs[list.count++] = (kernel_run){operation, operation->number};
        if (operation->work == CUDALOG_WORK_GRAPH) {
            add_captured(inquiry, operation, true, most, &list);
            if (list.captured == before && inquiry->is_named != NULL) {
                add_captured(inquiry, operation, false, most, &list);
            }
        }
    }
    cudalog_tracked *const tracked = &room->tracked;
    const bool is_one = are_all && suspects->count == 1 && list.captured <= 1;
    for (size_t i = 0; i < list.count; i++) {
        const cudalog_operation *const operation = list.runs[i].kernel;
        if (arguments != NULL) {
            describe_arguments(inquiry, list.runs[i], is_one, tracked, arguments);
        }
        room->launches[tracked->launch_count++] =
            cudalog_track_launch(history, operation, inquiry->caller_at(history, operation->site));
    }
    tracked->arguments = arguments;
    tracked->launch_unknown = suspects->unknown;
}
