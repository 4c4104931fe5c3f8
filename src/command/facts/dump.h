/* What a GPU core dump shows. docs/results.md describes a kernel's fields. */
#ifndef CUDALOG_FACTS_DUMP_H
#define CUDALOG_FACTS_DUMP_H

#include "command/frames/call.h"
#include "library/record/record.h"

typedef struct cudalog_faulty_threads {
    uint32_t first[3];
    uint32_t last[3];
    uint64_t count;
    bool exact; /* else only some of them may be at fault */
} cudalog_faulty_threads;
CUDALOG_SHAPE(cudalog_faulty_threads, ALWAYS(first), ALWAYS(last), ALWAYS(count), ALWAYS(exact));

typedef struct cudalog_dumped_device {
    uint32_t index;
    const char *name;
    const char *architecture;
} cudalog_dumped_device;
CUDALOG_SHAPE(cudalog_dumped_device, ALWAYS(index), FIELD(name), FIELD(architecture));

typedef enum cudalog_access_kind {
    CUDALOG_ACCESS_READ = 1,
    CUDALOG_ACCESS_WRITE
} cudalog_access_kind;
CUDALOG_WORDS(cudalog_access_name, "read", "write");

typedef struct cudalog_suspect_address {
    uint64_t address;
} cudalog_suspect_address;
CUDALOG_SHAPE(cudalog_suspect_address, HEX(address, .always = true));

/* The threads of a warp each have an address, and a dump does not say whose was illegal. So there
 * is a suspect for each page of them. There is none if they are not known for sure. */
typedef struct cudalog_access {
    cudalog_access_kind kind;
    uint32_t bytes;
    CUDALOG_LIST_OF(cudalog_suspect_address *) suspects;
} cudalog_access;
CUDALOG_SHAPE(cudalog_access, WORD(kind, cudalog_access_name), FIELD(bytes),
              LIST(suspects, cudalog_suspect_address, .most = 32));

typedef struct cudalog_kernel {
    const char *name;
    const char *symbol;
    const char *fault;
    uint32_t exception;
    cudalog_calls frames;
    const cudalog_call *place;
    uint64_t calls_left_out;
    bool approximate; /* the fault came shortly before the first frame */
    bool has_block;   /* not if its warp had exited */
    bool has_grid;
    uint32_t block[3];
    uint32_t grid_dim[3];
    uint32_t block_dim[3];
    const cudalog_faulty_threads *threads;
    const cudalog_access *access;
    uint64_t warps;
    uint64_t sms;
    cudalog_dumped_device device;
} cudalog_kernel;
CUDALOG_SHAPE(cudalog_kernel, FIELD(name), FIELD(symbol), FIELD(fault), FIELD(exception),
              LIST(frames, cudalog_call, .always = true), OBJECT(place, cudalog_call),
              FIELD(calls_left_out), FIELD(approximate), FIELD(block, IF(has_block)),
              OBJECT(threads, cudalog_faulty_threads), OBJECT(access, cudalog_access),
              FIELD(grid_dim, IF(has_grid)), FIELD(block_dim, IF(has_grid)), FIELD(warps),
              ALWAYS(sms), INNER(device, cudalog_dumped_device));

typedef struct cudalog_dumped_fault {
    const char *text;
    const char *hint;
    cudalog_blame blame;
    uint32_t code; /* that the program would have been given, or 0 */
    uint64_t key;  /* equal for the same fault in two dumps */
    cudalog_kernel kernel;
} cudalog_dumped_fault;
CUDALOG_SHAPE(cudalog_dumped_fault, FIELD(text), FIELD(hint), WORD(blame, cudalog_blame_name),
              FIELD(code), HEX(key, .always = true), INNER(kernel, cudalog_kernel));

typedef struct cudalog_dump {
    const char *path;
    uint32_t time;       /* in seconds since the Unix epoch, or 0 */
    const char *problem; /* why there is no fault, or what else is wrong with the file */
    CUDALOG_LIST_OF(cudalog_dumped_fault *) faults;
} cudalog_dump;
CUDALOG_SHAPE(cudalog_dump, FIELD(path), FIELD(time, .most = UINT32_MAX), FIELD(problem),
              LIST(faults, cudalog_dumped_fault));

#endif
