/* More of the stand-in driver: a GPU with streams, as far as tracking sees one.
 *
 * A kernel's handle is its name. Work finishes as soon as it is its turn, but a kernel named
 * "stuck..." never does, and one named "fault..." ends the context once someone waits for it. So
 * does a copy of STANDIN_FAULTY_BYTES, or a write to address 0. Only the calls that tests make are
 * here. */
#ifndef TESTS_STANDIN_GPU_H
#define TESTS_STANDIN_GPU_H

#include "library/track/cupti_api.h"

#include <stdbool.h>
#include <stddef.h>

enum {
    STANDIN_CONTEXT = 0x100,
    STANDIN_ILLEGAL_ADDRESS = 700,
    STANDIN_ASSERT = 710,
    STANDIN_FAULTY_BYTES = 666,
    STANDIN_MEMORY = 1 << 30 /* the largest allocation that succeeds */
};

/* CUPTI's, or NULL. */
extern void (*standin_callback)(int domain, uint32_t id, const void *data);

void standin_log(int level, const char *text, size_t length);

/* Tells CUPTI of a call around `body`, and logs a failure afterwards, as the driver does. */
int standin_call(uint32_t id, const char *function, const uint64_t *words,
                 int (*body)(const uint64_t *words));

/* Logs a result other than 0, and returns it. */
int standin_logged(const char *function, int result);

/* ILLEGAL_ADDRESS, with its line in the log, once a fault has been noticed; else 0. */
int standin_refusal(void);

/* The real driver learns of a fault some milliseconds late, which leaves the poller time to see
 * where the GPU stopped. A loaded machine gives it no such time. So this one reads the history, and
 * learns of a fault when the poller has got as far as `standin_news` says. */
typedef enum {
    STANDIN_AFTER_TIMELY_POLLS,
    STANDIN_AFTER_A_LATE_POLL,
    STANDIN_AT_ONCE,
    STANDIN_WHILE_STOPPED /* the process is, just as a timely query has begun */
} standin_timing;
extern standin_timing standin_news;
void standin_await_polls(void);
extern _Atomic bool standin_has_faulted;
extern int standin_fault_code; /* ILLEGAL_ADDRESS, unless a test makes it ASSERT */

/* Lets every stream that is stuck run on, up to the next kernel that halts it. */
void standin_unstick(void);

/* Queues a kernel through no call that cudalog follows. */
void standin_launch_unseen(const char *kernel, uint64_t stream);

/* Unless 0, what cuEventRecord returns. */
extern int standin_record_result;
extern _Atomic size_t standin_queries;
extern _Thread_local size_t standin_own_queries;
extern _Atomic size_t standin_events; /* that exist */
void standin_destroy_events(void);

/* Returns once a query has looked at its event. That query then takes so long to return. */
void standin_delay_a_query(unsigned ms);

/* How far a stream has got, in turns: what has been queued on it, and what has run. */
typedef struct {
    size_t stream;
    uint64_t turn;
} standin_place;
standin_place standin_place_now(uint64_t stream);
bool standin_has_passed(standin_place place);

/* Runs once, when the next launch has been queued and before CUPTI hears of its exit. */
extern void (*standin_inside_launch)(void);

/* A kernel has no parameters until this gives their sizes, as in "8 4 24". */
void standin_declare(const char *kernel, const char *sizes);

/* A graph's `name` is the handle of its instance. It begins as "graph". */
typedef struct standin_node standin_node;
typedef struct standin_graph {
    char name[32];
    size_t count;
    size_t turns; /* all that was captured, also what is no node here */
    standin_node *nodes[64];
} standin_graph;
standin_graph *standin_new_graph(void);
standin_node *standin_add_node(standin_graph *graph, const cudalog_kernel_call *kernel);
standin_graph *standin_captured_by(uint64_t stream); /* or NULL */

int cuGraphAddKernelNode_v2(standin_node **node, standin_graph *graph, const void *after,
                            size_t count, const cudalog_kernel_call *kernel);
int cuGraphAddChildGraphNode(standin_node **node, standin_graph *graph, const void *after,
                             size_t count, standin_graph *child);
void standin_add_conditional_node(standin_graph *graph);
int cuGraphInstantiateWithFlags(const char **instance, standin_graph *graph, uint64_t flags);
int cuGraphExecUpdate_v2(const char *instance, standin_graph *graph, void *outcome);
int cuGraphExecKernelNodeSetParams_v2(const char *instance, standin_node *node,
                                      const cudalog_kernel_call *kernel);
int cuGraphNodeSetEnabled(const char *instance, standin_node *node, unsigned is_enabled);

int cuLaunchKernel(const char *kernel, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                   unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared,
                   uint64_t stream, const void *const *arguments, const void *const *extra);
int cuLaunchKernel_ptsz(const char *kernel, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared,
                        uint64_t stream, const void *const *arguments, const void *const *extra);
int cuLaunchKernelEx(const cudalog_launch_config *config, const char *kernel,
                     const void *const *arguments, const void *const *extra);
int cuLaunch(const char *kernel);
int cuGraphLaunch(const char *instance, uint64_t stream); /* which runs as a kernel of that name */
int cuMemcpy(uint64_t to, uint64_t from, size_t bytes);
int cuMemcpyAsync(uint64_t to, uint64_t from, size_t bytes, uint64_t stream);
int cuStreamCreate(uint64_t *stream, unsigned flags);
int cuStreamDestroy_v2(uint64_t stream);
int cuStreamWriteValue32_v2(uint64_t stream, uint64_t address);
int cuStreamWaitEvent(uint64_t stream, uint64_t event);
int cuStreamBeginCapture_v2(uint64_t stream);
int cuStreamEndCapture(uint64_t stream, standin_graph **graph);
int cuCtxSynchronize(void);
int cuStreamSynchronize(uint64_t stream);
int cuCtxDestroy_v2(uint64_t context); /* and starts afresh, with the same handle */
int cuDevicePrimaryCtxRetain(uint64_t *context, int device);
uint64_t standin_retain(void); /* the program starts with one reference */
int cuDevicePrimaryCtxRelease_v2(int device);
int cuDevicePrimaryCtxGetState(int device, unsigned *flags, int *is_active);
int cuLibraryGetKernel(const char **kernel, void *library, const char *name);
int cuGetProcAddress_v2(const char *name, void **found, int version, uint64_t flags, void *status);

int cuMemAlloc_v2(uint64_t *address, size_t bytes);
int cuMemAllocPitch_v2(uint64_t *address, size_t *pitch, size_t width, size_t height);
int cuMemAllocAsync(uint64_t *address, size_t bytes, uint64_t stream);
int cuMemHostAlloc(uint64_t *address, size_t bytes); /* where the last free was */
int cuMemFree_v2(uint64_t address);
int cuMemCreate(uint64_t *handle, size_t bytes, const cudalog_memory_properties *wanted);
int cuMemRelease(uint64_t handle);
int cuMemMap(uint64_t address, size_t bytes, size_t offset, uint64_t handle);
int cuMemUnmap(uint64_t address, size_t bytes);
bool standin_is_allocated(uint64_t address);
void standin_free_all(void);

/* Those that tracking makes. */
int cuStreamIsCapturing(uint64_t stream, int *status);
int cuStreamGetCtx_v2(uint64_t stream, uint64_t *context, uint64_t *green);
int cuStreamGetFlags(uint64_t stream, unsigned *flags);
int cuStreamGetId(uint64_t stream, uint64_t *id);
int cuCtxGetCurrent(uint64_t *context);
int cuCtxGetDevice(int *device);
int cuCtxGetId(uint64_t context, uint64_t *id);
int cuCtxPushCurrent_v2(uint64_t context);
int cuCtxPopCurrent_v2(uint64_t *context);
int cuThreadExchangeStreamCaptureMode(int *mode);
int cuEventCreate(uint64_t *event, unsigned flags);
int cuEventRecord(uint64_t event, uint64_t stream); /* event 0 is always there */
int cuEventQuery(uint64_t event);
standin_place standin_place_of_event(uint64_t event);
int cuFuncGetName(const char **name,
                  const char *function); /* refuses a name that starts with 'K', */
int cuKernelGetName(const char **name, const char *kernel); /* and this any other */
int cuFuncGetParamInfo(const char *function, size_t index, size_t *offset, size_t *size);
int cuKernelGetParamInfo(const char *kernel, size_t index, size_t *offset, size_t *size);
int cuStreamGetCaptureInfo_v3(uint64_t stream, int *status, uint64_t *id, standin_graph **graph,
                              standin_node *const **nodes, const void **edges, size_t *count);
int cuGraphGetNodes(const standin_graph *graph, standin_node **nodes, size_t *count);
int cuGraphNodeGetType(const standin_node *node, int *type);
int cuGraphChildGraphNodeGetGraph(const standin_node *node, standin_graph **graph);
int cuGraphKernelNodeGetParams_v2(const standin_node *node, cudalog_kernel_call *kernel);
int cuDeviceTotalMem_v2(size_t *bytes, int device);
int cuMemGetAddressRange_v2(uint64_t *start, size_t *bytes, uint64_t address);

#endif
