/* The calls that a faulting thread was in. */
#include "command/dump/instruction.h"
#include "command/frames/owners.h"
#include "command/frames/place.h"
#include "command/frames/source.h"

#include <stdlib.h>
#include <string.h>

/* The encoding of instructions from sm_70 to sm_120, as nvdisasm shows it. */
enum {
    INSTRUCTION_SIZE = sizeof(instruction),
    LOAD_LOCAL = 0x183,
    STORE_LOCAL = 0x187,
    STACK_POINTER = 1
};

static void push(cudalog_backtrace *backtrace, uint64_t address) {
    if (backtrace->depth == CUDALOG_MOST_DEVICE_CALLS) {
        backtrace->depth--;
        backtrace->left_out++;
    }
    backtrace->addresses[backtrace->depth++] = address;
}

/* Level 0 is where the thread stopped, and the others are its callers. Each stands just after the
 * instruction that matters. */
static uint64_t address_at(const cudalog_fault *fault, cudalog_dump_table callers, size_t level) {
    const cudalog_caller_row *const rows = callers.rows;
    return (level == 0 ? fault->first_thread.next_instruction : rows[level - 1].return_address) -
           INSTRUCTION_SIZE;
}

/* A thread runs on a little after its fault, and may have called or returned. The callers that
 * count are those above the function that faulted; if it is not in the chain, they are unknown. */
static size_t level_of_fault(cudalog_images *images, const cudalog_fault *fault,
                             cudalog_dump_table callers) {
    const uint64_t function = cudalog_find_code(images, fault->address).start;
    for (size_t level = 0; level <= callers.count && level < CUDALOG_MOST_DEVICE_CALLS; level++) {
        const uint64_t next = address_at(fault, callers, level) + INSTRUCTION_SIZE;
        if (cudalog_find_code(images, next).start == function) {
            return level;
        }
    }
    return function == 0 ? 0 : callers.count;
}

void cudalog_read_backtrace(cudalog_images *images, const cudalog_fault *fault, uint64_t kernel,
                            cudalog_backtrace *out) {
    *out = (cudalog_backtrace){0};
    if (fault->address == 0) {
        return;
    }
    cudalog_dump_table callers = {0};
    if (fault->thread_table != NULL) {
        callers = cudalog_read_table(images->file, CUDALOG_DUMP_CALLERS, fault->thread_table,
                                     fault->first_thread_row, sizeof(cudalog_caller_row));
    }
    size_t level = fault->first_thread.calls_in_driver;
    if (fault->past_address) {
        level = level <= callers.count ? level : 0;
        push(out, address_at(fault, callers, level));
    } else {
        level = level_of_fault(images, fault, callers);
        push(out, fault->address);
    }
    while (++level <= callers.count) {
        push(out, address_at(fault, callers, level));
    }
    free(callers.rows);

    /* After a jump out of all code, the driver leaves the kernel's return address as an offset. */
    uint64_t *const outermost = &out->addresses[out->depth - 1];
    if (out->depth > 1 && kernel != 0 &&
        cudalog_find_code(images, kernel + *outermost).start == kernel) {
        *outermost += kernel;
    }
}

static bool recurses(const cudalog_backtrace *backtrace) {
    for (size_t i = 0; i < backtrace->depth; i++) {
        for (size_t j = 0; j < i; j++) {
            if (backtrace->addresses[i] == backtrace->addresses[j]) {
                return true;
            }
        }
    }
    return false;
}

/* The compiler makes room for every frame that it can count. So the stack has overflowed if local
 * memory ends within a recursion, or at a fixed distance from the stack pointer. */
bool cudalog_shows_stack_overflow(cudalog_images *images, const cudalog_backtrace *backtrace) {
    const cudalog_code_at code = cudalog_find_code(images, backtrace->addresses[0]);
    const instruction first = instruction_at(&code, 0);
    const uint32_t operation = bits(first, OPERATION);
    return (operation == LOAD_LOCAL || operation == STORE_LOCAL) &&
           (bits(first, BASE) == STACK_POINTER || recurses(backtrace));
}

static const cudalog_call *describe_call(cudalog_call *call, uint64_t offset) {
    cudalog_judge_device_call(call);
    cudalog_call *const frame = cudalog_describe_call(call);
    frame->source = cudalog_read_source(call->file, call->line, call->file_size, 0);
    if (frame->source[0] == '\0' && call->file_size != 0) { /* built elsewhere, as in a container */
        frame->source = cudalog_read_source(basename(call->file), call->line, call->file_size, 0);
    }
    frame->has_offset = !call->inlined && call->function[0] != '\0';
    frame->offset = frame->has_offset ? offset : 0;
    frame->own &= call->file[0] != '\0'; /* or else nothing tells whose it is */
    return frame;
}

void cudalog_describe_backtrace(cudalog_images *images, const cudalog_backtrace *backtrace,
                                cudalog_kernel *kernel) {
    for (size_t level = 0; level < backtrace->depth; level++) {
        const uint64_t address = backtrace->addresses[level];
        const cudalog_code_at code = cudalog_find_code(images, address);
        if (code.start == 0) {
            continue;
        }
        cudalog_call calls[CUDALOG_MOST_INLINED];
        calls[0] = cudalog_call_at("", 0);
        calls[0].function = code.function;
        const size_t count = cudalog_find_lines_of_code(images, &code, address, calls);
        for (size_t i = 0; i < count; i++) {
            *CUDALOG_PUSH(kernel->frames) = describe_call(&calls[i], address - code.start);
        }
    }
    const cudalog_users_line *const place = cudalog_choose_line(kernel->frames);
    kernel->place = place != NULL ? &place->call : NULL;
    kernel->calls_left_out = backtrace->left_out;
}
