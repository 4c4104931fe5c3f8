#include "library/os/python_stack.h"

#include "library/base/hash.h"
#include "library/base/unconst.h"
#include "library/os/linux/python_copies.h"
#include "library/os/linux/python_launchers.h"
#include "library/os/process.h"
#include "library/os/thread.h"

#include <sys/uio.h>

/* Code that was freed, as a notebook's cells are, leaves its address to other code. What tells them
 * apart lies after the object's head in every version: the first line, the file, the name, a serial
 * number. This runs for each frame of each launch, so it is a sum that the compiler can unroll. */
enum {
    HEAD_SIZE = 4 * sizeof(uint64_t),
    TELLING_WORDS = 14,
    CODES_AT_ONCE = 16
};

static inline __attribute__((always_inline)) uint64_t
hash_frame(uint64_t hash, const cudalog_raw_frame *frame, const uint64_t *words) {
    uint64_t sum = (uintptr_t)frame->code;
#pragma GCC unroll 16
    for (size_t i = 0; i < TELLING_WORDS; i++) {
        sum += words[i];
    }
    return cudalog_hash_word(hash, cudalog_hash_word((uint32_t)frame->byte_offset, 0) + sum);
}

/* Takes one system call for several frames. 0 if some code has gone. */
static uint64_t hash_borrowed_frames(uint64_t hash, const cudalog_raw_stack *stack) {
    for (size_t at = stack->own_depth; at < stack->depth; at += CODES_AT_ONCE) {
        const cudalog_raw_frame *const frames = &stack->frames[at];
        const size_t count = stack->depth - at < CODES_AT_ONCE ? stack->depth - at : CODES_AT_ONCE;
        uint64_t copies[CODES_AT_ONCE][TELLING_WORDS];
        const struct iovec ours = {copies, count * sizeof *copies};
        struct iovec theirs[CODES_AT_ONCE] = {0};
        for (size_t i = 0; i < count; i++) {
            theirs[i] = (struct iovec){cudalog_unconst(frames[i].code + HEAD_SIZE), sizeof *copies};
        }
        if (process_vm_readv(cudalog_pid(), &ours, 1, theirs, count, 0) != (ssize_t)ours.iov_len) {
            return 0;
        }
        for (size_t i = 0; i < count; i++) {
            hash = hash_frame(hash, &frames[i], copies[i]);
        }
    }
    return hash | 1;
}

/* On a backward thread: the frames that it last borrowed, which take ten system calls to read, and
 * the launchers' stamp from before it read them. */
static CUDALOG_THREAD_LOCAL struct {
    uint64_t stamp;
    uint64_t hash;
    uint64_t are_mains; /* a bool, as a whole word */
} borrowed;

uint64_t cudalog_python_fingerprint(const cudalog_python *python, bool launches) {
    cudalog_raw_stack stack;
    const uint64_t stamp =
        python->layout != NULL && cudalog_is_backward_thread() ? cudalog_launchers_stamp() : 0;
    uint64_t hash;
    if (stamp != 0 && stamp == borrowed.stamp) {
        /* Python cannot be ending while its main thread waits for this one. */
        cudalog_python_read_own_frames(
            python, borrowed.are_mains != 0 ? CUDALOG_READ_DIRECTLY : CUDALOG_READ_OFTEN, &stack);
        hash = borrowed.hash;
    } else {
        cudalog_python_read_frames(python, CUDALOG_READ_OFTEN, &stack);
        if (stack.depth == 0 || (hash = hash_borrowed_frames(0, &stack)) == 0) {
            return 0;
        }
        if (stamp != 0) {
            const int32_t lender = cudalog_tid_of_launcher(stack.lender);
            borrowed.stamp = lender != 0 ? stamp : 0;
            borrowed.hash = hash;
            borrowed.are_mains = lender == cudalog_pid();
        } else if (launches && !cudalog_is_backward_thread()) {
            cudalog_note_launcher(stack.thread);
        }
    }
    for (size_t i = 0; i < stack.own_depth; i++) {
        hash = hash_frame(hash, &stack.frames[i], (const void *)(stack.frames[i].code + HEAD_SIZE));
    }
    return hash | 1;
}

static bool copy_own_memory(const void *unused, uint64_t address, void *copy, size_t size) {
    (void)unused;
    return cudalog_python_copy((const char *)address, copy, size); // NOLINT(*-no-int-to-ptr)
}

/* They count only if their thread still waits at the same place afterwards. */
static size_t name_borrowed_frames(const cudalog_python *python, cudalog_raw_stack *stack,
                                   cudalog_python_frame *frames, size_t most,
                                   cudalog_python_keep keep) {
    const cudalog_python_memory memory = {.layout = python->layout, .copy = copy_own_memory};
    const uint64_t before = hash_borrowed_frames(0, stack);
    size_t count = 0;
    for (size_t i = stack->own_depth; i < stack->depth && count < most && before != 0; i++) {
        count += cudalog_name_copied_frame(&memory, &stack->frames[i], keep, &frames[count]);
    }
    if (count == 0) {
        return 0;
    }
    cudalog_python_read_frames(python, CUDALOG_READ_ONCE, stack);
    return hash_borrowed_frames(0, stack) == before ? count : 0;
}

/* Keeps the string that a field of a code object points to. */
static const char *keep_string(const cudalog_python_layout *layout, const char *field,
                               cudalog_python_keep keep) {
    return cudalog_keep_python_string(layout, *(const char *const *)(const void *)field, keep);
}

size_t cudalog_python_stack(const cudalog_place *callers, size_t caller_count,
                            cudalog_python_frame *frames, size_t most, cudalog_python_keep keep) {
    static cudalog_raw_stack stack; /* guarded by the dispatch lock */
    const cudalog_python *const python = cudalog_python_find(callers, caller_count);
    if (python == NULL) {
        return 0;
    }
    cudalog_python_read_frames(python, CUDALOG_READ_ONCE, &stack);
    const cudalog_python_layout *const layout = python->layout;
    size_t depth = 0;
    for (size_t i = 0; i < stack.own_depth && depth < most; i++) {
        const cudalog_raw_frame *const raw = &stack.frames[i];
        if (python->is_finalizing()) {
            return 0;
        }
        if (cudalog_python_frame_has_begun(layout, raw)) {
            const int line = python->line_at(raw->code, raw->byte_offset);
            frames[depth++] = (cudalog_python_frame){
                .file = keep_string(layout, raw->code + layout->code_file, keep),
                .function = keep_string(layout, raw->code + layout->code_name, keep),
                .line = line > 0 ? line : 0};
        }
    }
    depth += name_borrowed_frames(python, &stack, frames + depth, most - depth, keep);
    return depth != 0 && python->is_finalizing() ? 0 : depth;
}
