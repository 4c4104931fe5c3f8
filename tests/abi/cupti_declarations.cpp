// Compiles only if src/library/track's cupti_api.h and call_table.h agree with NVIDIA's headers.
#include <cupti.h>

#include "library/track/cupti_api.h"

#include <cstddef>
#include <string_view>
#include <type_traits>

#define SAME_FIELD(ours, our_field, theirs, their_field)                       \
    static_assert(offsetof(ours, our_field) == offsetof(theirs, their_field)); \
    static_assert(sizeof(ours::our_field) == sizeof(theirs::their_field))
#define SAME(ours, theirs) static_assert(std::size_t{ours} == std::size_t(theirs))
#define WORD(type, field) (offsetof(type, field) / sizeof(uint64_t))

SAME(CUDALOG_CUPTI_DRIVER_DOMAIN, CUPTI_CB_DOMAIN_DRIVER_API);
SAME(CUDALOG_CUPTI_EXIT, CUPTI_API_EXIT);
SAME(CUDALOG_CUPTI_BUFFER_SIZE, CUPTI_ACTIVITY_ATTR_DEVICE_BUFFER_SIZE);
SAME(CUDALOG_CUPTI_FIRST_BUFFERS, CUPTI_ACTIVITY_ATTR_DEVICE_BUFFER_PRE_ALLOCATE_VALUE);

SAME_FIELD(cudalog_cupti_subscriber, size, CUpti_SubscriberParams, structSize);
SAME_FIELD(cudalog_cupti_subscriber, name, CUpti_SubscriberParams, subscriberName);
SAME_FIELD(cudalog_cupti_subscriber, other_name_size, CUpti_SubscriberParams, oldSubscriberSize);

SAME_FIELD(cudalog_cupti_call, site, CUpti_CallbackData, callbackSite);
SAME_FIELD(cudalog_cupti_call, function, CUpti_CallbackData, functionName);
SAME_FIELD(cudalog_cupti_call, arguments, CUpti_CallbackData, functionParams);
SAME_FIELD(cudalog_cupti_call, result, CUpti_CallbackData, functionReturnValue);
SAME_FIELD(cudalog_cupti_call, kernel, CUpti_CallbackData, symbolName);
SAME_FIELD(cudalog_cupti_call, context, CUpti_CallbackData, context);
SAME_FIELD(cudalog_cupti_call, kept, CUpti_CallbackData, correlationData);

#define SHAPE_AT(start, type)                                                              \
    SAME((start) + offsetof(cudalog_launch_config, grid_dim), offsetof(type, gridDimX));   \
    SAME((start) + offsetof(cudalog_launch_config, block_dim), offsetof(type, blockDimX)); \
    SAME((start) + offsetof(cudalog_launch_config, stream), offsetof(type, hStream))
SHAPE_AT(0, CUlaunchConfig);
SHAPE_AT(8, cuLaunchKernel_params);
SHAPE_AT(8, cuLaunchCooperativeKernel_params);
SAME(0, WORD(cuLaunchKernelEx_params, config));

SAME(6, WORD(cuLaunchKernel_params, kernelParams));
SAME(7, WORD(cuLaunchKernel_params, extra));
SAME(6, WORD(cuLaunchCooperativeKernel_params, kernelParams));
SAME(2, WORD(cuLaunchKernelEx_params, kernelParams));
SAME(3, WORD(cuLaunchKernelEx_params, extra));
SAME(CUDALOG_CU_EXTRA_BUFFER, CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT);
SAME(CUDALOG_CU_EXTRA_BUFFER_SIZE, CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT);

SAME(sizeof(cudalog_kernel_call), sizeof(CUDA_KERNEL_NODE_PARAMS_v2));
SAME(offsetof(cudalog_kernel_call, kernel), sizeof(CUDA_KERNEL_NODE_PARAMS_v1));
SAME(offsetof(cudalog_kernel_call, grid_dim), offsetof(CUDA_KERNEL_NODE_PARAMS_v2, gridDimX));
SAME(offsetof(cudalog_kernel_call, block_dim), offsetof(CUDA_KERNEL_NODE_PARAMS_v2, blockDimX));
SAME_FIELD(cudalog_kernel_call, arguments, CUDA_KERNEL_NODE_PARAMS_v2, kernelParams);
SAME_FIELD(cudalog_kernel_call, extra, CUDA_KERNEL_NODE_PARAMS_v2, extra);
SAME_FIELD(cudalog_kernel_call, kernel, CUDA_KERNEL_NODE_PARAMS_v2, kern);
SAME(CUDALOG_CU_KERNEL_NODE, CU_GRAPH_NODE_TYPE_KERNEL);
SAME(CUDALOG_CU_CHILD_GRAPH_NODE, CU_GRAPH_NODE_TYPE_GRAPH);
SAME(CUDALOG_CU_CONDITIONAL_NODE, CU_GRAPH_NODE_TYPE_CONDITIONAL);
SAME(4, WORD(cuGraphAddKernelNode_v2_params, nodeParams));
SAME(2, WORD(cuGraphExecKernelNodeSetParams_v2_params, nodeParams));

SAME_FIELD(cudalog_memory_properties, location_type, CUmemAllocationProp, location.type);
SAME_FIELD(cudalog_memory_properties, location_id, CUmemAllocationProp, location.id);
SAME(CUDALOG_CU_LOCATION_DEVICE, CU_MEM_LOCATION_TYPE_DEVICE);
SAME(CUDALOG_CU_STREAM_NON_BLOCKING, CU_STREAM_NON_BLOCKING);
SAME(CUDALOG_CU_CAPTURE_MODE_RELAXED, CU_STREAM_CAPTURE_MODE_RELAXED);
SAME(CUDALOG_CU_EVENT_DISABLE_TIMING, CU_EVENT_DISABLE_TIMING);
SAME(CUDALOG_CU_POINTERS_IN_2D,
     1 << WORD(CUDA_MEMCPY2D, srcDevice) | 1 << WORD(CUDA_MEMCPY2D, dstDevice));
SAME(CUDALOG_CU_POINTERS_IN_3D,
     1 << WORD(CUDA_MEMCPY3D, srcDevice) | 1 << WORD(CUDA_MEMCPY3D, dstDevice));

// The words that allocations.c reads, beyond the first.
SAME(1, WORD(cuMemAlloc_v2_params, bytesize));
SAME(1, WORD(cuMemAllocManaged_params, bytesize));
SAME(1, WORD(cuMemAllocAsync_params, bytesize));
SAME(1, WORD(cuMemAllocFromPoolAsync_params, bytesize));
SAME(1, WORD(cuMemAllocPitch_v2_params, pPitch));
SAME(2, WORD(cuMemAllocPitch_v2_params, WidthInBytes));
SAME(3, WORD(cuMemAllocPitch_v2_params, Height));
SAME(1, WORD(cuMemCreate_params, size));
SAME(2, WORD(cuMemCreate_params, prop));
SAME(1, WORD(cuMemMap_params, size));
SAME(3, WORD(cuMemMap_params, handle));
SAME(1, WORD(cuMemUnmap_params, size));
SAME(1, WORD(cuMemHostAlloc_params, bytesize));
SAME(1, WORD(cuMemAllocHost_v2_params, bytesize));
SAME(1, WORD(cuLibraryEnumerateKernels_params, numKernels));

// name<T> has the bit of the word at which T holds this field, if T has it with this type.
#define BIT_OF(name, type)                                                                  \
    template <class T, class = void> constexpr unsigned name = 0;                           \
    template <class T>                                                                      \
    constexpr unsigned name<T, std::enable_if_t<std::is_same_v<decltype(T::name), type>>> = \
        1U << WORD(T, name)
BIT_OF(hStream, CUstream);
BIT_OF(stream, CUstream);
BIT_OF(dst, CUdeviceptr);
BIT_OF(src, CUdeviceptr);
BIT_OF(dstDevice, CUdeviceptr);
BIT_OF(srcDevice, CUdeviceptr);
BIT_OF(dptr, CUdeviceptr);
BIT_OF(devPtr, CUdeviceptr);
template <class T>
constexpr unsigned pointers = dst<T> | src<T> | dstDevice<T> | srcDevice<T> | dptr<T> | devPtr<T>;

// cuda.h renames these to their second versions, and TWINS would expand them.
#undef cuMemcpyBatchAsync
#undef cuMemcpy3DBatchAsync
#undef cuMemPrefetchAsync
#undef cuStreamWriteValue32
#undef cuStreamWriteValue64
#undef cuStreamWaitValue32
#undef cuStreamWaitValue64
#undef cuStreamBatchMemOp
#undef cuLaunchHostFunc

// How many fields a struct has, which for these is how many arguments its call takes.
struct anything {
    template <class T> operator T() const;
};
template <class T, class... Given>
constexpr auto count_fields(int, Given... given) -> decltype(T{given..., anything{}}, 0U);
template <class T, class... Given> constexpr unsigned count_fields(long, Given...) {
    return sizeof...(Given);
}
template <class T, class... Given>
constexpr auto count_fields(int, Given... given) -> decltype(T{given..., anything{}}, 0U) {
    return count_fields<T>(0, given..., anything{});
}

// Whether a call has a twin under either of the endings that twins have.
#define HAS(name)                                                       \
    template <class T, class = void> constexpr bool has_##name = false; \
    template <class T>                                                  \
    constexpr bool has_##name<T, std::void_t<decltype(T::CUPTI_DRIVER_TRACE_CBID_##name)>> = true

constexpr bool is(std::string_view one, std::string_view other) {
    return one == other;
}

constexpr bool is_in_table(std::string_view name) {
#define CALL(row, ...) is(name, #row) ||
    return
#include "library/track/call_table.h"
        false;
#undef CALL
}

struct cuCtxSynchronize_params {};
constexpr unsigned NO_STREAM = 32;
constexpr unsigned WITH_IPC_HANDLE = 3;

// A launch's struct has two arguments in each of three words, and an old launch is not read.
#define CALL(name, id, per_thread, effect, words, stream_word, pointer_mask)          \
    SAME(id, CUPTI_DRIVER_TRACE_CBID_##name);                                         \
    HAS(name##_ptsz);                                                                 \
    HAS(name##_ptds);                                                                 \
    SAME(is_in_table(#name "_ptsz"), has_##name##_ptsz<CUpti_driver_api_trace_cbid>); \
    SAME(is_in_table(#name "_ptds"), has_##name##_ptds<CUpti_driver_api_trace_cbid>); \
    SAME(words, count_fields<name##_params>(0));                                      \
    static_assert(is(#effect, "OLD_LAUNCH") ||                                        \
                  unsigned(1ULL << ((stream_word)-3 * is(#effect, "LAUNCH"))) ==      \
                      (hStream<name##_params> | stream<name##_params>));              \
    SAME(pointer_mask, pointers<name##_params>);
#include "library/track/call_table.h"
