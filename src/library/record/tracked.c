#include "library/record/tracked.h"

#include "library/base/escape.h"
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
    static const char NAMES[][16] = {"",       "kernel",       "graph",     "copy",
                                     "memset", "stream-value", "untracked", "refused"};
    return (uint32_t)work <= CUDALOG_WORK_REFUSED ? NAMES[work] : "";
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
        put_name(to, to->form == CUDALOG_AS_PARTS ? module : basename(module));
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
    const bool is_refused = launch->work == CUDALOG_WORK_REFUSED;
    cudalog_buffer *const out = begin(to, is_refused ? CUDALOG_TRACKED_REFUSED
                                          : alone    ? CUDALOG_TRACKED_RUNNING
                                                     : CUDALOG_TRACKED_CANDIDATE);
    cudalog_put(out, cudalog_work_name(is_refused ? CUDALOG_WORK_KERNEL : launch->work));
    if (cudalog_work_has_shape(launch->work)) {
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

static void put_memory(const writer *to, const cudalog_tracked *tracked) {
    put_count(begin(to, CUDALOG_TRACKED_REQUEST), tracked->requested_bytes, " bytes, with ");
    put_count(to->out, tracked->held_bytes, " held");
    if (tracked->device >= 0) {
        cudalog_put(to->out, " on device ");
        cudalog_put_signed(to->out, tracked->device);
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
    for (size_t i = 0; i < tracked->launch_count; i++) {
        if (form == CUDALOG_AS_PARTS || !is_span || i == 0 || i + 1 == tracked->launch_count) {
            put_launch(&to, &tracked->launches[i], tracked->launch_count == 1 && !is_span);
        }
    }
    if (tracked->launch_unknown[0] != '\0') {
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
