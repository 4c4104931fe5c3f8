#include "library/os/linux/python_frames.h"

#include "library/base/scan.h"
#include "library/base/unconst.h"
#include "library/os/linux/python_launchers.h"
#include "library/os/process.h"
#include "library/os/thread.h"

#include <stdatomic.h>
#include <sys/uio.h>

/* Tracking reads a stack at each launch. With these few inlined, that takes a third less. */
#define FOR_EACH_FIELD static inline __attribute__((always_inline))

enum {
    MOST_THREADS = 256,
    LARGEST_WINDOW = 12 << 10,
    DEEPEST_STACK = 1 << 20, /* farther from its top, a thread may be on a coroutine's */
    FRAME_HEAD = 80,         /* holds all the fields that we read */
    MOST_STEPS = 4 * CUDALOG_MAX_RAW_FRAMES /* another thread's frames may be read as a circle */
};

/* A hint, which is checked where it is used. */
static _Atomic(const char *) waiting_code;

typedef struct {
    uintptr_t start;
    size_t size;
} span;

/* When Python ends, it unmaps the frames of the threads that are still in C, with no warning that
 * could be waited for. So on any thread but the main one the kernel copies them, a page at a time:
 * where we would crash, it only fails. Their code is leaked then, and can be read directly. */
typedef struct {
    const cudalog_python_layout *layout;
    bool careful;
    bool failed;
    const char *page; /* the one that was copied last */
    char *copy;
    span own_stack; /* which needs no care, and has the interpreter's marker of each call from C */
    span window;    /* which has been copied already */
    const char *window_copy;
    uintptr_t outermost; /* these two are of the frames that were not on that stack */
    size_t reach;        /* how far from the window's start they lay */
} reader;

bool cudalog_python_copy(const char *address, void *copy, size_t size) {
    const struct iovec ours = {copy, size};
    const struct iovec theirs = {cudalog_unconst(address), size};
    return process_vm_readv(cudalog_pid(), &ours, 1, &theirs, 1, 0) == (ssize_t)size;
}

/* `size` is a power of two, and a field that is not aligned to it is garbage. */
FOR_EACH_FIELD const void *field_at(reader *from, const char *address, size_t size) {
    if (!from->careful || (uintptr_t)address - from->own_stack.start < from->own_stack.size) {
        return address;
    }
    if ((uintptr_t)address - from->window.start < from->window.size) {
        return from->window_copy + (((uintptr_t)address - from->window.start) & ~(size - 1));
    }
    const size_t offset = (uintptr_t)address % CUDALOG_COPIED_PAGE_SIZE & ~(size - 1);
    if (address - offset != from->page) {
        from->page = address - offset;
        from->failed |= !cudalog_python_copy(from->page, from->copy, CUDALOG_COPIED_PAGE_SIZE);
    }
    return from->copy + offset;
}

FOR_EACH_FIELD const char *pointer_at(reader *from, const char *object, size_t offset) {
    const char *pointer = NULL;
    if (object != NULL) {
        memcpy(&pointer, field_at(from, object + offset, sizeof pointer), sizeof pointer);
    }
    return from->failed ? NULL : pointer;
}

/* `entry` is what the thread state points to. */
static const char *innermost_frame(reader *from, const char *entry) {
    const int8_t offset = from->layout->cframe_frame;
    return offset >= 0 ? pointer_at(from, entry, (size_t)offset) : entry;
}

FOR_EACH_FIELD const char *code_of(reader *from, const char *frame) {
    const char *const code = pointer_at(from, frame, from->layout->frame_code);
    return code != NULL ? code - ((uintptr_t)code & CUDALOG_PYTHON_REFERENCE_TAGS) : NULL;
}

/* Leaves out the interpreter's markers, which have no code of the program's. */
FOR_EACH_FIELD void add_frames(reader *from, const char *frame, cudalog_raw_stack *stack) {
    const cudalog_python_layout *const layout = from->layout;
    size_t depth = stack->depth;
    for (size_t i = 0; frame != NULL && depth < CUDALOG_MAX_RAW_FRAMES && i < MOST_STEPS;
         i++, frame = pointer_at(from, frame, layout->frame_caller)) {
        const uintptr_t code = (uintptr_t)pointer_at(from, frame, layout->frame_code);
        const uintptr_t position = (uintptr_t)pointer_at(from, frame, layout->frame_position);
        const cudalog_raw_frame raw = cudalog_raw_frame_from(
            layout, code, position,
            *(const uint8_t *)field_at(from, frame + layout->frame_owner, 1));
        if (raw.owner < CUDALOG_PYTHON_OWNER_INTERNAL) {
            stack->frames[depth++] = raw;
            const size_t distance = (uintptr_t)frame - from->window.start;
            from->outermost = (uintptr_t)frame;
            if (from->careful && distance <= LARGEST_WINDOW - FRAME_HEAD &&
                distance >= from->reach) {
                from->reach = distance;
            }
        }
    }
    stack->depth = depth;
}

__attribute__((noinline)) static void add_frames_carefully(reader *from, const char *frame,
                                                           cudalog_raw_stack *stack) {
    add_frames(from, frame, stack);
}

/* The reader is a constant here, so the compiler drops all the checks. */
static void add_frames_directly(const cudalog_python_layout *layout, const char *frame,
                                cudalog_raw_stack *stack) {
    add_frames(&(reader){.layout = layout}, frame, stack);
}

/* The thread's innermost frame, if it is waiting for a backward pass. The thread may be running or
 * gone, so that anything read of it may be garbage. */
static const char *waiting_frame(reader *from, const char *thread) {
    from->failed = false;
    from->page = NULL;
    const char *const frame =
        innermost_frame(from, pointer_at(from, thread, from->layout->thread_frame));
    const char *const code = code_of(from, frame);
    if (code != NULL && code != waiting_code) {
        const char *const name = pointer_at(from, code, from->layout->code_name);
        char text[sizeof CUDALOG_BACKWARD_FUNCTION];
        if (name == NULL ||
            !cudalog_python_copy(name + from->layout->ascii_characters, text, sizeof text) ||
            memcmp(text, CUDALOG_BACKWARD_FUNCTION, sizeof text) != 0) {
            return NULL;
        }
        waiting_code = code;
    }
    return code != NULL ? frame : NULL;
}

/* NULL unless just one thread waits. */
static const char *find_waiting_thread(reader *from, const char *own) {
    static const size_t WAYS[] = {CUDALOG_PYTHON_PREVIOUS_THREAD, CUDALOG_PYTHON_NEXT_THREAD};
    const char *found = NULL;
    for (size_t way = 0; way < CUDALOG_COUNT_OF(WAYS); way++) {
        const char *thread = own;
        for (size_t i = 0; thread != NULL; i++) {
            const char *next;
            if (i == MOST_THREADS ||
                !cudalog_python_copy(thread + WAYS[way], (void *)&next, sizeof next)) {
                return NULL;
            }
            if (thread != own && waiting_frame(from, thread) != NULL) {
                if (found != NULL) {
                    return NULL;
                }
                found = thread;
            }
            thread = next;
        }
    }
    return found;
}

/* The frames count only if the thread stood still while they were read. */
static bool add_waiting_frames(reader *from, const char *thread, cudalog_raw_stack *stack) {
    const char *const frame = waiting_frame(from, thread);
    add_frames_carefully(from, frame, stack);
    const bool whole = frame != NULL && !from->failed && waiting_frame(from, thread) == frame;
    stack->depth = whole ? stack->depth : stack->own_depth;
    stack->lender = whole ? thread : NULL;
    return whole;
}

bool cudalog_is_backward_thread(void) {
    static CUDALOG_THREAD_LOCAL uintptr_t answer; /* 0 until it is known, and then one more */
    if (answer == 0) {
        const cudalog_thread_name name = cudalog_name_of_thread(cudalog_tid());
        answer = cudalog_starts_with(name.text, CUDALOG_BACKWARD_THREAD) ? 2 : 1;
    }
    return answer == 2;
}

/* The frames of plain functions lie side by side, from the outermost on. A thread that launches
 * keeps that *window*, so that one system call copies it together with the thread state's entry. */
static const char *copy_entry_and_window(reader *from, const char *thread, span window,
                                         char *room) {
    const char *entry = NULL;
    const struct iovec ours[] = {{(void *)&entry, sizeof entry}, {room, window.size}};
    const struct iovec theirs[] = {
        {cudalog_unconst(thread + from->layout->thread_frame), sizeof entry},
        {(void *)window.start, window.size}}; // NOLINT(*-no-int-to-ptr)
    const ssize_t size = process_vm_readv(cudalog_pid(), ours, 2, theirs, 2, 0);
    from->failed = size < (ssize_t)sizeof entry;
    from->window =
        (span){window.start, size == (ssize_t)(sizeof entry + window.size) ? window.size : 0};
    from->window_copy = room;
    return entry;
}

/* glibc keeps a thread's descriptor at the top of its stack. */
static bool add_own_frames_carefully(const cudalog_python *python, span *window, char *room,
                                     cudalog_raw_stack *stack) {
    reader from = {.layout = python->layout, .careful = true, .copy = stack->page};
    const char *const entry = copy_entry_and_window(&from, stack->thread, *window, room);
    if (from.failed || python->is_finalizing()) { /* or else the copies were of live frames */
        return false;
    }
    const uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    const size_t used = (uintptr_t)pthread_self() - here;
    from.own_stack = (span){here, used <= DEEPEST_STACK ? used : 0};
    const char *const frame = innermost_frame(&from, entry);
    if (from.layout->index_unit != 0) { /* heap frames are leaked too */
        add_frames_directly(from.layout, frame, stack);
    } else if (frame != NULL) {
        from.reach = from.window.size > FRAME_HEAD ? from.window.size - FRAME_HEAD : 0;
        add_frames_carefully(&from, frame, stack);
        *window =
            (span){from.outermost, from.outermost == window->start ? from.reach + FRAME_HEAD : 0};
    }
    return !from.failed;
}

/* Apart, so that no other caller needs the room on its stack. */
__attribute__((noinline)) static bool add_own_frames_often(const cudalog_python *python,
                                                           cudalog_raw_stack *stack) {
    static CUDALOG_THREAD_LOCAL span window;
    _Alignas(void *) char room[LARGEST_WINDOW];
    return add_own_frames_carefully(python, &window, room, stack);
}

void cudalog_python_read_own_frames(const cudalog_python *python, cudalog_reading how,
                                    cudalog_raw_stack *stack) {
    const cudalog_python_layout *const layout = python->layout;
    stack->depth = stack->own_depth = 0;
    stack->lender = NULL;
    stack->thread = layout != NULL && !python->is_finalizing() ? python->thread_state() : NULL;
    if (stack->thread == NULL) {
        return;
    }
    bool is_whole = true;
    if (how == CUDALOG_READ_DIRECTLY || cudalog_tid() == cudalog_pid()) {
        reader from = {.layout = layout};
        const char *const entry = pointer_at(&from, stack->thread, layout->thread_frame);
        add_frames_directly(layout, innermost_frame(&from, entry), stack);
    } else {
        is_whole = how == CUDALOG_READ_OFTEN
                       ? add_own_frames_often(python, stack)
                       : add_own_frames_carefully(python, &(span){0}, stack->page, stack);
    }
    if (!is_whole || python->is_finalizing()) {
        stack->depth = 0;
        stack->thread = NULL;
    }
    stack->own_depth = stack->depth;
}

void cudalog_python_read_frames(const cudalog_python *python, cudalog_reading how,
                                cudalog_raw_stack *stack) {
    cudalog_python_read_own_frames(python, how, stack);
    if (cudalog_tid() == cudalog_pid() || stack->thread == NULL || !cudalog_is_backward_thread()) {
        return;
    }
    reader from = {.layout = python->layout, .careful = true, .copy = stack->page};
    if (!add_waiting_frames(&from, cudalog_only_launcher(), stack)) {
        add_waiting_frames(&from, find_waiting_thread(&from, stack->thread), stack);
    }
    if (python->is_finalizing()) {
        stack->depth = stack->own_depth = 0;
    }
}
