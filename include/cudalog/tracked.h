/* Call sites, and what tracking adds to an incident. <cudalog/cudalog.h> includes this.
 * SPDX-License-Identifier: Apache-2.0
 */
#ifndef CUDALOG_TRACKED_H
#define CUDALOG_TRACKED_H

#include <stddef.h>
#include <stdint.h>

/* One frame of a call site, as `addr2line -e module offset` takes it. It has no `size`, because it
 * is an array element and so can never grow. */
typedef struct cudalog_frame {
    const char *module;
    uint64_t offset;
} cudalog_frame;

/* A module's GNU build id, in hexadecimal, or "". Likewise, it can never grow. */
typedef struct cudalog_build {
    const char *module;
    const char *id;
} cudalog_build;

/* One frame of the failing thread's Python stack. Likewise, it can never grow. */
typedef struct cudalog_python_frame {
    const char *file;
    const char *function;
    int32_t line;
} cudalog_python_frame;

/* Where the program made an earlier call. This struct and the next three can never grow either. */
typedef struct cudalog_caller {
    const cudalog_frame *call_site;
    size_t call_site_depth;
    const cudalog_python_frame *python_frames;
    size_t python_depth;
} cudalog_caller;

typedef enum cudalog_work_kind {
    CUDALOG_WORK_KERNEL = 1,
    CUDALOG_WORK_GRAPH = 2, /* one replay of a whole graph */
    CUDALOG_WORK_COPY = 3,
    CUDALOG_WORK_MEMSET = 4,
    CUDALOG_WORK_STREAM_VALUE = 5, /* a stream's write of a value, or its wait for one */
    CUDALOG_WORK_UNTRACKED = 6,    /* something else, with no time or caller; never alone */
    CUDALOG_WORK_REFUSED = 7,      /* what the failed call was to launch; it has no caller */
    CUDALOG_WORK_CAPTURED = 8      /* a suspect kernel of the graph that is listed before it */
} cudalog_work_kind;

/* Work that the program gave to a GPU. */
typedef struct cudalog_launch {
    cudalog_work_kind work;
    const char *kernel; /* as its module names it, so often mangled; "" for other work */
    uint32_t grid_dim[3];
    uint32_t block_dim[3];
    uint64_t time_ns;        /* of the call that launched it, since the Unix epoch */
    uint64_t launches_since; /* how many kernels and graphs the process has launched after it */
    cudalog_caller caller;
} cudalog_launch;

/* The live allocations of one call site. */
typedef struct cudalog_holder {
    uint64_t bytes;
    uint64_t count;
    cudalog_caller caller;
} cudalog_holder;

typedef enum cudalog_release_kind {
    CUDALOG_NOT_RELEASED = 0,
    CUDALOG_RELEASED_BY_FREE = 1,
    CUDALOG_RELEASED_WITH_CONTEXT = 2
} cudalog_release_kind;

typedef enum cudalog_target_kind {
    CUDALOG_INTO_NOTHING_KNOWN = 0, /* a number, or a pointer that cannot be told from one */
    CUDALOG_INTO_ALLOCATION = 1,
    CUDALOG_INTO_TENSOR = 2, /* of PyTorch, under `cudalog run` */
    CUDALOG_INTO_HOST = 3    /* memory that CUDA did not allocate */
} cudalog_target_kind;

/* What a kernel was given for one of its first 32 parameters. */
typedef struct cudalog_argument {
    uint32_t launch;   /* its index in `launches` */
    uint32_t position; /* from 1 */
    uint32_t size;     /* in bytes; 0 for over 8, since a struct's padding would mislead */
    uint64_t value;    /* those bytes, as an unsigned number */
    cudalog_target_kind points_into;

    /* An allocation or a tensor, as it was when the kernel was launched or replayed. */
    cudalog_release_kind released;
    uint64_t offset;
    uint64_t bytes;
    cudalog_caller allocated_by;
    cudalog_caller released_by;
} cudalog_argument;

/* What cudalog_track knows of an incident. Fields are only ever appended. */
typedef struct cudalog_tracked {
    size_t size;

    /* A sticky fault: the work that was running, oldest first. Of several, any may be guilty. A
     * launch that was refused: only itself. */
    const cudalog_launch *launches;
    size_t launch_count;
    /* Why that is not known, or "". Any launches then only span the suspects: the guilty one is the
     * first, the last or one that came between. */
    const char *launch_unknown;

    /* Out of memory: the request, and what this process holds on that device, most bytes first. */
    uint64_t requested_bytes;
    uint64_t held_bytes; /* also by call sites that are not listed */
    const cudalog_holder *holders;
    size_t holder_count;
    int32_t device; /* CUDA's number for it, or -1 */

    /* A refused pointer whose memory is gone. */
    cudalog_release_kind released;
    cudalog_caller allocated_by;
    cudalog_caller released_by;

    /* A sticky fault: all of the kernel's, if only one can be guilty. Otherwise those that point
     * into memory which was gone. */
    const cudalog_argument *arguments;
    size_t argument_count;

    /* Out of memory, under `cudalog run`: how much PyTorch's live tensors take, or 0. The holders
     * are then the lines that made those. */
    uint64_t tensor_bytes;
    /* For how many backward passes in a row, up to the last, the first holder has kept a tensor. */
    uint64_t growing_steps;
} cudalog_tracked;

#endif
