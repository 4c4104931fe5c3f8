// Kernels whose instructions lie deep in inlined calls, some of them through CUDA's headers.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cuda_fp16.h>

namespace groups = cooperative_groups;

template <class T> __device__ __forceinline__ void bump(T *place, T amount) {
    atomicAdd(place, amount); // BUMP
}

__device__ __forceinline__ void bump_both(float *sums, const int *slots) {
    bump(sums + slots[0], 1.0f); // FIRST
    bump(sums + slots[1], 2.0f);
}

__device__ __noinline__ float fetch(const __half *values, int index) {
    return __half2float(__ldg(values + index));
}

__global__ void histogram(float *sums, const int *slots) {
    bump_both(sums, slots + 2 * threadIdx.x); // HISTOGRAM
}

__global__ void total(float *sum, const __half *values) {
    const auto tile = groups::tiled_partition<32>(groups::this_thread_block());
    const float part = groups::reduce(tile, fetch(values, threadIdx.x), groups::plus<float>());
    if (tile.thread_rank() == 0) {
        bump(sum, part);
    }
}
