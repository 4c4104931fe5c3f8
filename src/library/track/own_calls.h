/* The calls that tracking itself makes to the driver. None may be made under the tracking lock.
 *
 * The driver logs their failures too. No copy of cudalog tells of those, but CUDA_LOG_FILE and the
 * program's own callbacks do, so none is made that would fail in a healthy program. kernels.c has
 * the one exception. */
#ifndef CUDALOG_TRACK_OWN_CALLS_H
#define CUDALOG_TRACK_OWN_CALLS_H

#include "library/os/thread.h"
#include "library/track/cupti_api.h"

#include <stddef.h>

/* Handles are passed as the words that they are. */
#define CUDALOG_EACH_OWN_CALL(DO)                                                               \
    DO(cuCtxGetCurrent, (uint64_t * context))                                                   \
    DO(cuCtxGetDevice, (int *device))                                                           \
    DO(cuCtxGetId, (uint64_t context, uint64_t * id))                                           \
    DO(cuCtxPopCurrent_v2, (uint64_t * context))                                                \
    DO(cuCtxPushCurrent_v2, (uint64_t context))                                                 \
    DO(cuDevicePrimaryCtxGetState, (int device, unsigned *flags, int *is_active))               \
    DO(cuDevicePrimaryCtxRelease_v2, (int device))                                              \
    DO(cuDevicePrimaryCtxRetain, (uint64_t * context, int device))                              \
    DO(cuDeviceTotalMem_v2, (size_t * bytes, int device))                                       \
    DO(cuEventCreate, (uint64_t * event, unsigned flags))                                       \
    DO(cuEventQuery, (uint64_t event))                                                          \
    DO(cuEventRecord, (uint64_t event, uint64_t stream))                                        \
    DO(cuFuncGetName, (const char **name, uint64_t function))                                   \
    DO(cuFuncGetParamInfo, (uint64_t function, size_t index, size_t * offset, size_t * size))   \
    DO(cuGraphChildGraphNodeGetGraph, (uint64_t node, uint64_t * graph))                        \
    DO(cuGraphGetNodes, (uint64_t graph, uint64_t * nodes, size_t * count))                     \
    DO(cuGraphKernelNodeGetParams_v2, (uint64_t node, cudalog_kernel_call * kernel))            \
    DO(cuGraphNodeGetType, (uint64_t node, int *type))                                          \
    DO(cuKernelGetName, (const char **name, uint64_t kernel))                                   \
    DO(cuKernelGetParamInfo, (uint64_t kernel, size_t index, size_t * offset, size_t * size))   \
    DO(cuMemGetAddressRange_v2, (uint64_t * start, size_t * bytes, uint64_t address))           \
    DO(cuStreamGetCaptureInfo_v3, (uint64_t stream, int *status, uint64_t *id, uint64_t *graph, \
                                   const uint64_t **nodes, const void **edges, size_t *count))  \
    DO(cuStreamGetCtx_v2, (uint64_t stream, uint64_t * context, uint64_t * green))              \
    DO(cuStreamGetFlags, (uint64_t stream, unsigned *flags))                                    \
    DO(cuStreamGetId, (uint64_t stream, uint64_t * id))                                         \
    DO(cuStreamIsCapturing, (uint64_t stream, int *status))                                     \
    DO(cuThreadExchangeStreamCaptureMode, (int *mode))

/* NULL before CUDA 13.2. */
#define CUDALOG_EACH_NEWER_CALL(DO)                              \
    DO(cuFuncGetParamCount, (uint64_t function, size_t * count)) \
    DO(cuKernelGetParamCount, (uint64_t kernel, size_t * count))

#define CUDALOG_OWN_FIELD(name, parameters) int(*name) parameters; // NOLINT(*-macro-parentheses)
extern struct cudalog_own_functions {
    CUDALOG_EACH_OWN_CALL(CUDALOG_OWN_FIELD)
    CUDALOG_EACH_NEWER_CALL(CUDALOG_OWN_FIELD)
} cudalog_own_functions;

extern CUDALOG_THREAD_LOCAL uintptr_t cudalog_inside_own_call; /* a bool, as a whole word */

static inline int cudalog_leave_own_call(int result) {
    cudalog_inside_own_call = false;
    return result;
}

/* Makes one, and gives the driver's result. */
#define CUDALOG_OWN_CALL(name, ...)  \
    (cudalog_inside_own_call = true, \
     cudalog_leave_own_call(cudalog_own_functions.name(__VA_ARGS__)))

/* Enters the loader. False if the driver lacks one of them. */
bool cudalog_own_calls_load(void);

bool cudalog_is_in_own_call(void);

/* The thread's context, or that of which its green context is a part. 0 if it has none. */
uint64_t cudalog_ask_for_context(void);

#endif
