#include "library/record/tracked.h"

#include "library/base/escape.h"
#include "library/base/path.h"
#include "library/record/kernel_name.h"
#include "library/record/python_owners.h"

enum {
    MOST_NATIVE_FRAMES = 12,
    MOST_HOLDERS_IN_SENTENCES = 3
};

typedef struct {
    cudalog_buffer *out;
    cudalog_tracked_form form;
} writer;

const char *cudalog_work_name(cudalog_work_kind work) {
    static const char NAMES[][16] = {"",          "kernel",  "graph",
                                     "copy",      "memset",  "stream-value",
                                     "untracked", "refused", "captured"};
    return (uint32_t)work <= CUDALOG_WORK_CAPTURED ? NAMES[work] : "";
}

const char *cudalog_target_name(cudalog_target_kind target) {
    static const char NAMES[][12] = {"", "allocation", "tensor", "host"};
    return (uint32_t)target <= CUDALOG_INTO_HOST ? NAMES[target] : "";
}

const char *cudalog_release_name(cudalog_release_kind release) {
    static const char NAMES[][12] = {"", "freed", "destroyed"};
    return (uint32_t)release <= CUDALOG_RELEASED_WITH_CONTEXT ? NAMES[release] : "";
}

/* The launches, less the kernels of graphs. */
static size_t count_candidates(const cudalog_tracked *tracked) {
    size_t count = 0;
    for (size_t i = 0; i < tracked->launch_count; i++) {
        count += tracked->launches[i].work != CUDALOG_WORK_CAPTURED;
    }
    return count;
}

static cudalog_buffer *begin(const writer *to, const char *opening) {
    cudalog_put(to->out, to->form == CUDALOG_AS_PARTS ? " | " : ". ");
    cudalog_put(to->out, opening);
    return to->out;
}

static void put_name(const writer *to, const char *name) {
    if (to->form == CUDALOG_AS_SENTENCES) {
        cudalog_put(to->out, name);
    } else {
        cudalog_put_escaped(to->out, name, strlen(name), to->form == CUDALOG_AS_PARTS ? '|' : 0);
    }
}

/* The user's innermost line of Python. Without one, only the command can tell which frame counts.
 */
static void put_caller(const writer *to, const cudalog_caller *caller) {
    if (caller->python_depth != 0) {
        const cudalog_python_frame *const frame = &caller->python_frames[cudalog_users_python_frame(
            caller->python_frames, caller->python_depth)];
        cudalog_put(to->out, CUDALOG_TRACKED_PYTHON);
        put_name(to, cudalog_or_empty(frame->file));
        cudalog_put_char(to->out, ':');
        cudalog_put_signed(to->out, frame->line);
        cudalog_put(to->out, " in ");
        put_name(to, cudalog_or_empty(frame->function));
        return;
    }
    for (size_t i = 0; i < caller->call_site_depth && i < MOST_NATIVE_FRAMES; i++) {
        const char *const module = cudalog_or_empty(caller->call_site[i].module);
        cudalog_put(to->out, i == 0 ? CUDALOG_TRACKED_NATIVE : " < ");
        put_name(to, to->form == CUDALOG_AS_PARTS ? module : cudalog_file_part(module));
        cudalog_put(to->out, "+0x");
        cudalog_put_hex(to->out, caller->call_site[i].offset, 1);
    }
}

static void put_count(cudalog_buffer *out, uint64_t count, const char *after) {
    cudalog_put_unsigned(out, count);
    cudalog_put(out, after);
}

void cudalog_put_dimensions(cudalog_buffer *out, const uint32_t size[3]) {
    const bool flat = size[1] == 1 && size[2] == 1;
    cudalog_put(out, flat ? "" : "(");
    put_count(out, size[0], flat ? "" : ",");
    if (!flat) {
        put_count(out, size[1], ",");
        put_count(out, size[2], ")");
    }
}

static void put_launch(const writer *to, const cudalog_launch *launch, bool alone) {
    cudalog_buffer *const out =
        begin(to, launch->work == CUDALOG_WORK_REFUSED    ? CUDALOG_TRACKED_REFUSED
                  : launch->work == CUDALOG_WORK_CAPTURED ? CUDALOG_TRACKED_CAPTURED
                  : alone                                 ? CUDALOG_TRACKED_RUNNING
                                                          : CUDALOG_TRACKED_CANDIDATE);
    const bool is_kernel = cudalog_work_has_shape(launch->work);
    cudalog_put(out, cudalog_work_name(is_kernel ? CUDALOG_WORK_KERNEL : launch->work));
    if (is_kernel) {
        char name[CUDALOG_KERNEL_NAME_SIZE];
        cudalog_shorten_kernel_name(cudalog_or_empty(launch->kernel), name);
        cudalog_put_char(out, ' ');
        put_name(to, name);
        cudalog_put(out, " <<<");
        cudalog_put_dimensions(out, launch->grid_dim);
        cudalog_put(out, ", ");
        cudalog_put_dimensions(out, launch->block_dim);
        cudalog_put(out, ">>>");
    }
    if (launch->launches_since != 0) {
        cudalog_put(out, ", ");
        put_count(out, launch->launches_since,
                  launch->launches_since == 1 ? " launch ago" : " launches ago");
    }
    put_caller(to, &launch->caller);
}

void cudalog_put_argument(cudalog_buffer *out, uint64_t value, uint32_t size) {
    /* The bits of an ordinary float, and any address, lie above the limits. */
    const bool is_int = size == sizeof(int32_t);
    const int64_t number = is_int ? (int32_t)value : (int64_t)value;
    const int64_t limit = INT64_C(1) << (is_int ? 29 : 40);
    if (size == 0) {
        cudalog_put(out, CUDALOG_TRACKED_STRUCT);
    } else if (number > -limit && number < limit) {
        cudalog_put_signed(out, number);
    } else {
        cudalog_put(out, "0x");
        cudalog_put_hex(out, value, 1);
    }
}

static void put_fate(const writer *to, const cudalog_argument *argument, const char *fate,
                     const cudalog_caller *caller) {
    put_count(begin(to, CUDALOG_TRACKED_ARGUMENT), argument->position, fate);
    put_caller(to, caller);
}

/* The values, if none before the last is left out. Then the pointers that look wrong. */
static void put_arguments(const writer *to, const cudalog_tracked *tracked, size_t launch) {
    const cudalog_argument *const arguments = tracked->arguments;
    const size_t count = tracked->argument_count;
    const bool are_all = count != 0 && arguments[0].launch == launch &&
                         arguments[count - 1].launch == launch &&
                         arguments[count - 1].position == count;
    for (size_t i = 0; are_all && i < count; i++) {
        cudalog_put(i == 0 ? begin(to, CUDALOG_TRACKED_GIVEN) : to->out, i == 0 ? "" : ", ");
        cudalog_put_argument(to->out, arguments[i].value, arguments[i].size);
    }
    for (size_t i = 0; i < count; i++) {
        const cudalog_argument *const one = &arguments[i];
        if (one->launch == launch && one->points_into == CUDALOG_INTO_HOST) {
            put_fate(to, one, CUDALOG_TRACKED_IN_HOST, &one->allocated_by);
        } else if (one->launch == launch && one->released != CUDALOG_NOT_RELEASED) {
            put_fate(to, one, CUDALOG_TRACKED_WAS_ALLOCATED, &one->allocated_by);
            put_fate(to, one,
                     one->released == CUDALOG_RELEASED_BY_FREE ? CUDALOG_TRACKED_WAS_FREED
                                                               : CUDALOG_TRACKED_WAS_DESTROYED,
                     &one->released_by);
        }
    }
}

static void put_memory(const writer *to, const cudalog_tracked *tracked) {
    put_count(begin(to, CUDALOG_TRACKED_REQUEST), tracked->requested_bytes, " bytes, with ");
    put_count(to->out, tracked->held_bytes, " held");
    if (tracked->device >= 0) {
        cudalog_put(to->out, " on device ");
        cudalog_put_signed(to->out, tracked->device);
    }
    if (tracked->tensor_bytes != 0) {
        put_count(begin(to, CUDALOG_TRACKED_TENSORS), tracked->tensor_bytes, " bytes");
    }
    if (tracked->growing_steps != 0) {
        cudalog_put(to->out, ", growing for ");
        put_count(to->out, tracked->growing_steps,
                  tracked->growing_steps == 1 ? " step" : " steps");
    }
    const size_t most = to->form == CUDALOG_AS_PARTS ? SIZE_MAX : MOST_HOLDERS_IN_SENTENCES;
    for (size_t i = 0; i < tracked->holder_count && i < most; i++) {
        const cudalog_holder *const holder = &tracked->holders[i];
        put_count(begin(to, CUDALOG_TRACKED_HOLDER), holder->bytes, " bytes in ");
        put_count(to->out, holder->count, holder->count == 1 ? " allocation" : " allocations");
        put_caller(to, &holder->caller);
    }
}

void cudalog_put_tracked(cudalog_buffer *out, const cudalog_tracked *tracked,
                         cudalog_tracked_form form) {
    if (tracked == NULL) {
        return;
    }
    const writer to = {out, form};
    const bool is_span = tracked->launch_unknown[0] != '\0';
    const bool alone = !is_span && count_candidates(tracked) == 1;
    for (size_t i = 0; i < tracked->launch_count; i++) {
        if (form == CUDALOG_AS_PARTS || !is_span || i == 0 || i + 1 == tracked->launch_count) {
            put_launch(&to, &tracked->launches[i], alone);
            put_arguments(&to, tracked, i);
        }
    }
    if (is_span) {
        begin(&to, CUDALOG_TRACKED_UNKNOWN);
        put_name(&to, tracked->launch_unknown);
    }
    if (tracked->requested_bytes != 0) {
        put_memory(&to, tracked);
    }
    if (tracked->released != CUDALOG_NOT_RELEASED) {
        begin(&to, CUDALOG_TRACKED_ALLOCATED);
        put_caller(&to, &tracked->allocated_by);
        begin(&to, tracked->released == CUDALOG_RELEASED_BY_FREE ? CUDALOG_TRACKED_FREED
                                                                 : CUDALOG_TRACKED_DESTROYED);
        put_caller(&to, &tracked->released_by);
    }
}
