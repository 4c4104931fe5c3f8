// Mistakes from public bug reports. Usage: why NAME. With -DEXTENSION it is the library that
// why.py's odd_width loads.
#include <cuda_fp16.h>
#include <cuda_runtime.h>

#ifdef EXTENSION
struct alignas(16) Eight {
    __half v[8];
};

__global__ void gate_kernel(const __half *in, __half *out, int width) {
    const __half *row = in + (size_t)blockIdx.x * 2 * width;
    for (int i = threadIdx.x * 8; i + 8 <= width; i += blockDim.x * 8) {
        Eight a = *(const Eight *)(row + i);
        Eight b = *(const Eight *)(row + width + i);
        for (int k = 0; k < 8; k++) {
            float x = __half2float(a.v[k]);
            a.v[k] = __float2half(x / (1 + __expf(-x)) * __half2float(b.v[k]));
        }
        *(Eight *)(out + (size_t)blockIdx.x * width + i) = a;
    }
}
extern "C" void gate(const __half *in, __half *out, int rows, int width, cudaStream_t stream) {
    gate_kernel<<<rows, 256, 0, stream>>>(in, out, width);
}
#else
#include <cstdio>
#include <cstdlib>
#include <cstring>

#define CHECK(call)                                                                         \
    do {                                                                                    \
        cudaError_t e = (call);                                                             \
        if (e == cudaSuccess)                                                               \
            break;                                                                          \
        fprintf(stderr, "CUDA error: %s, from %s at %s:%d\n", cudaGetErrorString(e), #call, \
                __FILE__, __LINE__);                                                        \
        abort();                                                                            \
    } while (0)

// ggml-org/llama.cpp#16744. Needed: the block (batch x heads = 64 x 32) has more than 1024 threads.
__global__ void fill_matrix_table(const float **table, const float *base, int heads,
                                  size_t stride) {
    int which = threadIdx.x * heads + threadIdx.y;
    table[which] = base + which * stride;
}
__attribute__((noinline)) static void batched_product(const float **table, const float *base,
                                                      int batch, int heads) {
    // MISTAKE: one block, whatever the sizes
    fill_matrix_table<<<1, dim3(batch, heads)>>>(table, base, heads, 64);
    CHECK(cudaGetLastError());
}
static void block_of_heads() {
    const float **table;
    float *base;
    CHECK(cudaMalloc(&table, 4096 * sizeof *table));
    CHECK(cudaMalloc(&base, 4096 * 64 * sizeof *base));
    for (int batch = 1; batch <= 64; batch *= 4)
        batched_product(table, base, batch, 32);
    CHECK(cudaDeviceSynchronize());
}

// ComputationalRadiationPhysics/picongpu#4029. Needed: host code (copy_plane) touched GPU memory.
struct Plane {
    float *cells;
    int width, height;
};
__global__ void deposit(Plane plane) {
    plane.cells[blockIdx.x * plane.width + threadIdx.x] += 1;
}
static Plane new_plane(int width, int height) {
    Plane plane{nullptr, width, height};
    CHECK(cudaMalloc(&plane.cells, sizeof(float) * width * height));
    CHECK(cudaMemset(plane.cells, 0, sizeof(float) * width * height));
    return plane;
}
__attribute__((noinline)) void copy_plane(Plane to, Plane from) {
    // MISTAKE: written as for a kernel, and run on the host
    for (int y = 0; y < from.height; y++)
        for (int x = 0; x < from.width; x++)
            to.cells[y * to.width + x] = from.cells[y * from.width + x];
}
static void host_copies_device() {
    Plane energy = new_plane(256, 64), snapshot = new_plane(256, 64);
    for (int step = 0; step < 10; step++)
        deposit<<<64, 256>>>(energy);
    CHECK(cudaDeviceSynchronize());
    copy_plane(snapshot, energy);
}

int main(int argc, char **argv) {
    if (argc == 2 && !strcmp(argv[1], "block_of_heads"))
        block_of_heads();
    else if (argc == 2 && !strcmp(argv[1], "host_copies_device"))
        host_copies_device();
    else
        return puts("block_of_heads\nhost_copies_device"), 2;
    puts("no error: the mistake did not show");
}
#endif
