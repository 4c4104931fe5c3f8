/* The steps by which dump.c describes the faults of a dump's device. */
#ifndef CUDALOG_DUMP_PARTS_H
#define CUDALOG_DUMP_PARTS_H

#include "command/dump/file.h"
#include "command/dump/rows.h"
#include "command/facts/dump.h"
#include "command/frames/inlining.h"

/* faults.c: the faults on one device of a dump, as addresses and numbers. A warp is 32 threads that
 * run in step, and an SM is one of the processors that run warps. */

enum {
    CUDALOG_MOST_FAULTS = 256,
    CUDALOG_WARP_SIZE = 32
};

/* One exception at one instruction, on however many warps. */
typedef struct cudalog_fault {
    uint32_t exception;
    uint64_t address;  /* 0 if it is not known */
    bool past_address; /* `address` is where a thread stopped, after the instruction */
    size_t warps;      /* 0 if they had all exited */
    size_t sms;
    size_t last_sm;
    bool has_grid; /* with no warps, the grid is only the one that the SM was running */
    uint64_t grid;

    /* Of the first of the warps, by block and thread. */
    cudalog_xyz block;
    cudalog_thread_row first_thread;
    cudalog_xyz last_thread;
    size_t thread_count;
    const cudalog_section *thread_table;
    size_t first_thread_row;
} cudalog_fault;

typedef struct cudalog_faults {
    size_t count;
    bool too_many;
    cudalog_fault faults[CUDALOG_MOST_FAULTS];
} cudalog_faults;

void cudalog_find_faults(cudalog_dump_file *file, const cudalog_section *devices, size_t device,
                         cudalog_faults *out);

/* kinds.c: the kinds of fault: what each is called, and what to do about it. */

/* The exceptions that the reader treats specially, by the numbers that a dump gives them. */
enum {
    CUDALOG_NO_EXCEPTION = 0, /* which is what a trap leaves */
    CUDALOG_ILLEGAL_INSTRUCTION = 4,
    CUDALOG_OUT_OF_RANGE = 5,
    CUDALOG_MISALIGNED = 6,
    CUDALOG_BAD_JUMP = 8,
    CUDALOG_ASSERT = 12,
    CUDALOG_UNMAPPED = 14,
    CUDALOG_STACK_OVERFLOW = 35
};

typedef struct cudalog_fault_kind {
    uint64_t exceptions; /* a bit for each that is of this kind */
    const char *name;
    const char *deed; /* follows the kernel's name in a sentence */
    int32_t code;     /* that the program would have been given; 0 if we do not know */
    cudalog_blame blame;
    const char *hint;
} cudalog_fault_kind;

/* Never NULL: there is a kind for exceptions that we do not know. */
const cudalog_fault_kind *cudalog_fault_kind_of(uint32_t exception);

/* images.c: the code that was loaded on one device of a dump. Each module's image is an ELF file: a
 * cubin. */

typedef struct cudalog_images {
    cudalog_dump_file *file;
    size_t count;
    struct cudalog_cubin *cubins;
} cudalog_images;

/* What is at an address. It lasts until the images are freed. */
typedef struct cudalog_code_at {
    const char *function; /* mangled; "" if no image covers the address */
    uint64_t start;       /* of the function */
    const char *kernel;   /* the function, or the kernel that it is part of; "" if neither */
    const char *bytes;    /* its instructions, from the address on */
    size_t size;          /* 0 if they are not known */
    struct cudalog_cubin *image;
} cudalog_code_at;

cudalog_images cudalog_list_images(cudalog_dump_file *file, const cudalog_section *devices,
                                   size_t device);
void cudalog_images_free(cudalog_images *images);

cudalog_code_at cudalog_find_code(cudalog_images *images, uint64_t address);

/* For an address that an image covers, whose function calls[0] holds. Adds its file and line, and
 * puts the calls that were inlined there before it. Returns how many calls that makes. */
size_t cudalog_find_lines_of_code(cudalog_images *images, const cudalog_code_at *code,
                                  uint64_t address, cudalog_call calls[CUDALOG_MOST_INLINED]);

/* backtrace.c: the chain of inlined and called functions that led to a fault. */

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
void cudalog_read_backtrace(cudalog_images *images, const cudalog_fault *fault, uint64_t kernel,
                            cudalog_backtrace *out);

/* The GPU reports this as any other access out of range, so the chain has to show it. */
bool cudalog_shows_stack_overflow(cudalog_images *images, const cudalog_backtrace *backtrace);

/* Adds the frames, and the place among them. */
void cudalog_describe_backtrace(cudalog_images *images, const cudalog_backtrace *backtrace,
                                cudalog_kernel *kernel);

/* kernel.c: one fault, in the words and fields that a result has for it. */

/* What the faults of one device share. */
typedef struct cudalog_dump_device {
    const cudalog_device_row *row;
    cudalog_dump_table grids;
    cudalog_images *images;
} cudalog_dump_device;

cudalog_dumped_fault *cudalog_describe_fault(const cudalog_dump_device *device,
                                             const cudalog_fault *fault);

/* access.c: what the instruction did with a bad address. NULL if that is not known. */
const cudalog_access *cudalog_describe_access(const cudalog_dump_device *device,
                                              const cudalog_fault *fault, const char *architecture);

#endif
