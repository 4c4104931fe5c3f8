/* The driver's calls that cudalog follows, and their arguments. */
#ifndef CUDALOG_TRACK_CALLS_H
#define CUDALOG_TRACK_CALLS_H

#include "library/track/cupti_api.h"

#include <stdbool.h>
#include <stddef.h>

/* What a call does. The order counts: tracker.c tells the groups apart by it. */
typedef enum cudalog_effect {
    /* Operations: work on a stream that can fault. */
    CUDALOG_DOES_LAUNCH,
    CUDALOG_DOES_LAUNCH_EX,
    CUDALOG_DOES_GRAPH,
    CUDALOG_DOES_COPY,
    CUDALOG_DOES_COPY_2D,
    CUDALOG_DOES_COPY_3D,
    CUDALOG_DOES_MEMSET,
    CUDALOG_DOES_STREAM_VALUE,

    CUDALOG_DOES_OLD_LAUNCH, /* deprecated: we only note that we cannot follow it */
    CUDALOG_DOES_WAIT,       /* holds its stream up, but cannot fault */
    CUDALOG_DOES_WAIT_ALL,   /* the same for all of a context's streams */
    CUDALOG_DOES_SYNCHRONIZE,

    /* Calls on graphs. */
    CUDALOG_DOES_ADD_NODE,
    CUDALOG_DOES_INSTANTIATE,
    CUDALOG_DOES_UPDATE_GRAPH,
    CUDALOG_DOES_UPDATE_NODE,
    CUDALOG_DOES_CHANGE_GRAPH, /* in some other way, after which we know none of its kernels */

    /* Calls on memory. */
    CUDALOG_DOES_ALLOCATE,
    CUDALOG_DOES_ALLOCATE_PITCHED,
    CUDALOG_DOES_ALLOCATE_POOLED,
    CUDALOG_DOES_CREATE,
    CUDALOG_DOES_ALLOCATE_HOST,
    CUDALOG_DOES_IMPORT, /* maps memory that another process or API holds */
    CUDALOG_DOES_FREE,
    CUDALOG_DOES_RETAIN,
    CUDALOG_DOES_RELEASE,
    CUDALOG_DOES_MAP,
    CUDALOG_DOES_UNMAP,
    CUDALOG_DOES_USE, /* only takes a pointer, which it may refuse */

    /* Calls that may end a context. */
    CUDALOG_DOES_END_CONTEXT,
    CUDALOG_DOES_RESET_PRIMARY,
    CUDALOG_DOES_RELEASE_PRIMARY,

    CUDALOG_DOES_UNLOAD,
    CUDALOG_DOES_GET_KERNEL,
    CUDALOG_DOES_LIST_KERNELS,
    CUDALOG_DOES_LOAD_MODULE,
    CUDALOG_DOES_LOAD_LIBRARY,
    CUDALOG_DOES_LOOK_UP /* gives the address of another call */
} cudalog_effect;

enum {
    CUDALOG_NO_STREAM = UINT8_MAX,
    CUDALOG_MOST_WORDS = 14
};

/* A row of call_table.h. */
typedef struct cudalog_call_kind {
    char name[40];
    uint16_t id;
    bool per_thread;
    uint8_t effect;
    uint8_t word_count;
    uint8_t stream_word;
    uint8_t pointer_mask;
} cudalog_call_kind;

enum {
#define CALL(name, ...) CUDALOG_ROW_##name,
#include "library/track/call_table.h"
#undef CALL
    CUDALOG_CALL_KINDS
};

extern const cudalog_call_kind cudalog_call_kinds[CUDALOG_CALL_KINDS];

typedef struct cudalog_driver_call {
    const cudalog_call_kind *kind;
    const uint64_t *words; /* an argument in each; above one of 32 bits lies garbage */
    const char *kernel;    /* the name of what it launches, if the source knows; else NULL */
    uint64_t *kept;        /* the tracker's, from the entry to the return */
    bool has_returned;
    int result;
} cudalog_driver_call;

/* Runs on the calling thread, twice for each call: as it is entered, and as it returns. */
typedef void (*cudalog_call_listener)(const cudalog_driver_call *call);

static inline const void *cudalog_pointer_argument(const cudalog_driver_call *call, size_t word) {
    return (const void *)(uintptr_t)call->words[word]; // NOLINT(performance-no-int-to-ptr)
}

/* A handle. That of a default stream says which one it is. */
uint64_t cudalog_call_stream(const cudalog_driver_call *call);

/* For a call that launches a kernel. */
cudalog_kernel_call cudalog_call_kernel(const cudalog_driver_call *call);

/* The device pointers that the call was given, and 0 for the rest. */
void cudalog_call_pointers(const cudalog_driver_call *call, uint64_t pointers[2]);

#endif
