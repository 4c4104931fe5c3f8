#include "command/input/parts.h"
#include "library/base/scan.h"

#include <stdlib.h>

/* Cuts the caller off the end of a part. A path in it may hold either opening. */
static cudalog_caller take_caller(char *part) {
    const char *const python = strstr(part, CUDALOG_TRACKED_PYTHON);
    const char *const native = strstr(part, CUDALOG_TRACKED_NATIVE);
    return python != NULL && (native == NULL || python < native)
               ? cudalog_read_text_stacks(NULL, cudalog_split_at(part, CUDALOG_TRACKED_PYTHON))
               : cudalog_read_text_stacks(cudalog_split_at(part, CUDALOG_TRACKED_NATIVE), NULL);
}

/* The next number in the text, or 0. */
static uint64_t next_number(const char **at) {
    uint64_t number = 0;
    *at += strcspn(*at, "0123456789");
    cudalog_scan_number(at, &number);
    return number;
}

/* "8" or "(8,4,1)" */
static void scan_dimensions(const char **at, uint32_t size[3]) {
    *at += strspn(*at, "), ");
    const bool flat = **at != '(';
    for (size_t i = 0; i < 3; i++) {
        size[i] = i != 0 && flat ? 1 : (uint32_t)next_number(at);
    }
}

/* "kernel NAME <<<8, 64>>>, 2 launches ago", or "graph" */
static void read_launch(char *text, cudalog_entry *out) {
    size_t *const count = &out->room.tracked.launch_count;
    if (*count == CUDALOG_MAX_LAUNCHES) {
        return;
    }
    cudalog_launch launch = {.kernel = "", .caller = take_caller(text)};
    for (cudalog_work_kind work = CUDALOG_WORK_KERNEL; work <= CUDALOG_WORK_UNTRACKED; work++) {
        launch.work = cudalog_starts_with(text, cudalog_work_name(work)) ? work : launch.work;
    }
    const char *rest = cudalog_split_at(text, " <<<");
    if (rest != NULL) {
        scan_dimensions(&rest, launch.grid_dim);
        scan_dimensions(&rest, launch.block_dim);
        char *const name = cudalog_split_at(text, " ");
        launch.kernel = name != NULL ? cudalog_unescape(name) : "";
    }
    launch.launches_since = next_number(&(const char *){rest != NULL ? rest : text});
    out->room.launches[(*count)++] = launch;
}

static void read_refused(char *text, cudalog_entry *out) {
    out->room.tracked.launch_count = 0;
    read_launch(text, out);
    out->room.launches[0].work = CUDALOG_WORK_REFUSED;
}

static void read_captured(char *text, cudalog_entry *out) {
    const size_t index = out->room.tracked.launch_count;
    read_launch(text, out);
    if (index != out->room.tracked.launch_count) {
        out->room.launches[index].work = CUDALOG_WORK_CAPTURED;
    }
}

/* That of the latest launch, which is added if it is new. NULL if there is no room. */
static cudalog_argument *argument_at(uint64_t position, cudalog_entry *out) {
    cudalog_tracked *const tracked = &out->room.tracked;
    const cudalog_argument wanted = {.launch = (uint32_t)tracked->launch_count - 1,
                                     .position = (uint32_t)position};
    size_t at = 0;
    while (at < tracked->argument_count && (out->arguments[at].launch != wanted.launch ||
                                            out->arguments[at].position != wanted.position)) {
        at++;
    }
    if (at == tracked->argument_count && at < CUDALOG_MAX_ARGUMENTS) {
        out->arguments[tracked->argument_count++] = wanted;
    }
    tracked->arguments = out->arguments;
    return at < CUDALOG_MAX_ARGUMENTS ? &out->arguments[at] : NULL;
}

/* "0x7f0000000000, -1, {}" */
static void read_given(char *text, cudalog_entry *out) {
    cudalog_argument *argument;
    for (uint64_t i = 1; text != NULL && (argument = argument_at(i, out)) != NULL; i++) {
        argument->value = strtoull(text, NULL, 0);
        argument->size = cudalog_starts_with(text, CUDALOG_TRACKED_STRUCT) ? 0
                         : text[1] == 'x' && argument->value <= UINT32_MAX ? sizeof(uint32_t)
                                                                           : sizeof(uint64_t);
        text = cudalog_split_at(text, ", ");
    }
}

/* "2 had been freed" */
static void read_fate(char *text, cudalog_entry *out) {
    const cudalog_caller caller = take_caller(text);
    const char *fate = text;
    cudalog_argument *const argument = argument_at(next_number(&fate), out);
    if (argument == NULL) {
        return;
    }
    if (strcmp(fate, CUDALOG_TRACKED_IN_HOST) == 0) {
        argument->points_into = CUDALOG_INTO_HOST;
    } else if (strcmp(fate, CUDALOG_TRACKED_WAS_ALLOCATED) == 0) {
        argument->points_into = CUDALOG_INTO_ALLOCATION;
        argument->allocated_by = caller;
    } else if (strcmp(fate, CUDALOG_TRACKED_WAS_FREED) == 0 ||
               strcmp(fate, CUDALOG_TRACKED_WAS_DESTROYED) == 0) {
        argument->released = strcmp(fate, CUDALOG_TRACKED_WAS_FREED) == 0
                                 ? CUDALOG_RELEASED_BY_FREE
                                 : CUDALOG_RELEASED_WITH_CONTEXT;
        argument->released_by = caller;
    }
}

/* "8 bytes, growing for 2 steps" */
static void read_tensors(char *text, cudalog_entry *out) {
    const char *at = text;
    out->room.tracked.tensor_bytes = next_number(&at);
    out->room.tracked.growing_steps = next_number(&at);
}

static void read_unknown(char *text, cudalog_entry *out) {
    out->room.tracked.launch_unknown = cudalog_unescape(text);
}

/* "9 bytes, with 8 held on device 0" */
static void read_request(char *text, cudalog_entry *out) {
    cudalog_tracked *const tracked = &out->room.tracked;
    const char *device = cudalog_split_at(text, " on device ");
    const char *at = text;
    const uint64_t requested = next_number(&at);
    tracked->requested_bytes = requested < INT64_MAX ? requested : INT64_MAX;
    tracked->held_bytes = next_number(&at);
    if (device != NULL) {
        cudalog_scan_int32(&device, &tracked->device);
    }
}

/* "8 bytes in 2 allocations" */
static void read_holder(char *text, cudalog_entry *out) {
    size_t *const count = &out->room.tracked.holder_count;
    if (*count < CUDALOG_MAX_HOLDERS) {
        cudalog_holder *const holder = &out->room.holders[(*count)++];
        holder->caller = take_caller(text);
        const char *at = text;
        holder->bytes = next_number(&at);
        holder->count = next_number(&at);
    }
}

static void read_allocated(char *text, cudalog_entry *out) {
    out->room.tracked.allocated_by = take_caller(text);
}

static void read_freed(char *text, cudalog_entry *out) {
    out->room.tracked.released = CUDALOG_RELEASED_BY_FREE;
    out->room.tracked.released_by = take_caller(text);
}

static void read_destroyed(char *text, cudalog_entry *out) {
    read_freed(text, out);
    out->room.tracked.released = CUDALOG_RELEASED_WITH_CONTEXT;
}

static const struct {
    const char *opening;
    void (*read)(char *text, cudalog_entry *out);
} PARTS[] = {{CUDALOG_TRACKED_RUNNING, read_launch},  {CUDALOG_TRACKED_CANDIDATE, read_launch},
             {CUDALOG_TRACKED_UNKNOWN, read_unknown}, {CUDALOG_TRACKED_REQUEST, read_request},
             {CUDALOG_TRACKED_HOLDER, read_holder},   {CUDALOG_TRACKED_ALLOCATED, read_allocated},
             {CUDALOG_TRACKED_FREED, read_freed},     {CUDALOG_TRACKED_DESTROYED, read_destroyed},
             {CUDALOG_TRACKED_REFUSED, read_refused}, {CUDALOG_TRACKED_CAPTURED, read_captured},
             {CUDALOG_TRACKED_GIVEN, read_given},     {CUDALOG_TRACKED_ARGUMENT, read_fate},
             {CUDALOG_TRACKED_TENSORS, read_tensors}};

void cudalog_read_text_tracked(char *parts, bool hint_followed, cudalog_entry *out) {
    cudalog_tracked *const tracked = cudalog_empty_tracked(&out->room);
    for (char *part = parts + strspn(parts, "| "), *next; part != NULL; part = next) {
        next = cudalog_split_at(part, " | ");
        for (size_t i = 0; i < CUDALOG_COUNT_OF(PARTS); i++) {
            if (cudalog_starts_with(part, PARTS[i].opening)) {
                PARTS[i].read(part + strlen(PARTS[i].opening), out);
                break;
            }
        }
    }
    if (!hint_followed && tracked->launch_count != 0 &&
        tracked->launches[0].work != CUDALOG_WORK_REFUSED) {
        tracked->launch_count = 0;
    }
    out->record.tracked = cudalog_unless_empty(tracked);
}
