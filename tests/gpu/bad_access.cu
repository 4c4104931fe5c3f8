// bad_access SHAPE BYTES SEED: a kernel reads or writes at bad addresses, which are printed first.
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>

// Only the threads in `mask` use `bad`.
struct Places {
    char *good, *bad;
    unsigned mask;
};

template <class T> __device__ T *mine(Places places) {
    return (T *)(places.mask >> threadIdx.x & 1 ? places.bad : places.good) + threadIdx.x;
}

template <class T> __global__ void update(Places places) {
    T *const at = mine<T>(places);
    at[0] = at[64];
}

template <class T> __global__ void guarded(Places places) {
    T *const at = (T *)places.bad + threadIdx.x;
    if (places.mask >> threadIdx.x & 1) {
        at[0] = at[64];
    }
}

template <class T> __global__ void fetch(Places places) {
    ((T *)places.good)[threadIdx.x] = mine<T>(places)[64];
}

// The fence keeps the warp there.
template <class T> __global__ void store(Places places) {
    mine<T>(places)[64] = T{};
    __threadfence();
    places.good[0] = 1;
}

// Only its first round is bad, and the warp may be in a later one when that is noticed.
template <class T> __global__ void in_loop(Places places, int rounds) {
    T *at = mine<T>(places);
#pragma unroll 1
    for (int i = 0; i < rounds; i++) {
        at[64] = T{};
        at = (T *)places.good + threadIdx.x + i % 999;
    }
}

template <class T> static void launch(const std::string &shape, Places places) {
    if (shape == "update") {
        update<T><<<1, 32>>>(places);
    } else if (shape == "guarded") {
        guarded<T><<<1, 32>>>(places);
    } else if (shape == "fetch") {
        fetch<T><<<1, 32>>>(places);
    } else if (shape == "store") {
        store<T><<<1, 32>>>(places);
    } else {
        in_loop<T><<<1, 32>>>(places, 100000);
    }
}

int main(int, char **argv) {
    const long bytes = atol(argv[2]), size = 64 << 20;
    const int seed = atoi(argv[3]);
    srand(seed);
    char *good, *freed;
    cudaMalloc(&good, size);
    cudaMalloc(&freed, size);
    cudaFree(freed);
    char *const starts[] = {freed, good + (1L << 38), nullptr,
                            good + (bytes > 1 ? bytes / 2 : -(1L << 37))};
    const Places places = {good, starts[seed % 4] + rand() % 200 * 4096,
                           seed / 4 % 2 != 0 ? ~0U : 1U << rand() % 32};
    for (int lane = 0; lane < 32; lane++) {
        if (places.mask >> lane & 1) {
            printf("%#lx\n", (uintptr_t)places.bad + (lane + 64) * bytes);
        }
    }
    fflush(stdout);
    bytes == 1   ? launch<char>(argv[1], places)
    : bytes == 2 ? launch<short>(argv[1], places)
    : bytes == 4 ? launch<int>(argv[1], places)
    : bytes == 8 ? launch<long>(argv[1], places)
                 : launch<int4>(argv[1], places);
    return cudaDeviceSynchronize() != cudaSuccess;
}
