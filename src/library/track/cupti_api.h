/* The little of CUPTI's and the driver's interfaces that tracking uses, declared here so that the
 * build needs no toolkit. tests/abi/cupti_declarations.cpp compares it with NVIDIA's headers. */
#ifndef CUDALOG_TRACK_CUPTI_API_H
#define CUDALOG_TRACK_CUPTI_API_H

#include <stddef.h>
#include <stdint.h>

enum {
    CUDALOG_CUPTI_DRIVER_DOMAIN = 1,
    CUDALOG_CUPTI_EXIT = 1,
    CUDALOG_CUPTI_BUFFER_SIZE = 0, /* these two are attributes of its activity records */
    CUDALOG_CUPTI_FIRST_BUFFERS = 6
};

/* CUpti_CallbackData. Each driver call comes twice: as it is entered, and at its exit. */
typedef struct cudalog_cupti_call {
    int site;
    const char *function;
    const void *arguments; /* a struct of them, in order */
    const int *result;     /* at the exit */
    const char *kernel;    /* of a launch */
    uint64_t context;
    uint32_t context_number;
    uint64_t *kept; /* ours, from the entry to the exit */
} cudalog_cupti_call;

/* How CUpti_SubscriberParams begins. */
typedef struct cudalog_cupti_subscriber {
    size_t size;
    const char *name;
    char *other_name;
    size_t other_name_size;
} cudalog_cupti_subscriber;

/* Seven numbers and the stream: how CUlaunchConfig begins, and cuLaunchKernel's arguments go on
 * after the function. */
typedef struct cudalog_launch_config {
    uint32_t grid_dim[3];
    uint32_t block_dim[3];
    uint32_t shared_bytes;
    uint64_t stream;
} cudalog_launch_config;

/* CUDA_KERNEL_NODE_PARAMS, which has all that any launch says of its kernel. */
typedef struct cudalog_kernel_call {
    uint64_t function;
    uint32_t grid_dim[3];
    uint32_t block_dim[3];
    uint32_t shared_bytes;
    const void *const *arguments;
    const void *const *extra; /* in their place: pairs of a key and a value, and then NULL */
    uint64_t kernel; /* in place of the function. The struct's first version ends before it */
    uint64_t context;
} cudalog_kernel_call;

/* How CUmemAllocationProp begins. */
typedef struct cudalog_memory_properties {
    int type;
    int handle_types;
    int location_type;
    int location_id;
} cudalog_memory_properties;

enum {
    CUDALOG_CU_STREAM_LEGACY = 1, /* these two are handles */
    CUDALOG_CU_STREAM_PER_THREAD = 2,
    CUDALOG_CU_STREAM_NON_BLOCKING = 1,
    CUDALOG_CU_CAPTURE_MODE_RELAXED = 2,
    CUDALOG_CU_EVENT_DISABLE_TIMING = 2,
    CUDALOG_CU_LOCATION_DEVICE = 1,
    CUDALOG_CU_EXTRA_BUFFER = 1, /* these two are keys of `extra` */
    CUDALOG_CU_EXTRA_BUFFER_SIZE = 2,
    CUDALOG_CU_KERNEL_NODE = 0,
    CUDALOG_CU_CHILD_GRAPH_NODE = 4,
    CUDALOG_CU_CONDITIONAL_NODE = 13,
    /* The words of CUDA_MEMCPY2D and CUDA_MEMCPY3D that are device pointers. */
    CUDALOG_CU_POINTERS_IN_2D = 1 << 4 | 1 << 11,
    CUDALOG_CU_POINTERS_IN_3D = 1 << 6 | 1 << 17
};

#endif
