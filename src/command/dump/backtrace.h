/* The chain of inlined and called functions that led to a fault. */
#ifndef CUDALOG_DUMP_BACKTRACE_H
#define CUDALOG_DUMP_BACKTRACE_H

#include "command/dump/faults.h"
#include "command/dump/images.h"
#include "command/facts/dump.h"

enum {
    CUDALOG_MOST_DEVICE_CALLS = 128
};

/* The address of an instruction in each function, innermost first. Of a deeper chain it has the
 * innermost ones, and the kernel. */
typedef struct cudalog_backtrace {
    size_t depth;
    size_t left_out;
    uint64_t addresses[CUDALOG_MOST_DEVICE_CALLS];
} cudalog_backtrace;

/* `kernel` is the address of the kernel, or 0 if that is not known. */
void cudalog_read_backtrace(cudalog_dump_file *file, cudalog_images *images,
                            const cudalog_fault *fault, uint64_t kernel, cudalog_backtrace *out);

/* The GPU reports this as any other access out of range, so the chain has to show it. */
bool cudalog_shows_stack_overflow(cudalog_images *images, const cudalog_backtrace *backtrace);

/* Adds the frames, and the place among them. */
void cudalog_describe_backtrace(cudalog_images *images, const cudalog_backtrace *backtrace,
                                cudalog_kernel *kernel);

#endif
