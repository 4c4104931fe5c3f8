/* The stand-in GPU's memory and context. Only cuMemHostAlloc uses an address twice. */
#include "gpu.h"

#define WORDS(...) ((const uint64_t[]){__VA_ARGS__})

enum {
    MOST_ALLOCATIONS = 1 << 17,
    PITCH = 512
};

static bool allocated[MOST_ALLOCATIONS];
static uint64_t allocations;
static uint64_t last_freed;

static uint64_t *place_at(uint64_t word) {
    return (uint64_t *)(uintptr_t)word; // NOLINT(performance-no-int-to-ptr)
}

bool standin_is_allocated(uint64_t address) {
    return allocated[address / STANDIN_MEMORY];
}

void standin_free_all(void) {
    for (size_t i = 0; i < MOST_ALLOCATIONS; i++) {
        allocated[i] = false;
    }
}

static int allocate(const uint64_t *words) {
    if (words[1] > STANDIN_MEMORY) {
        return 2;
    }
    allocated[++allocations] = true;
    *place_at(words[0]) = allocations * STANDIN_MEMORY;
    return 0;
}

static int allocate_pitched(const uint64_t *words) {
    *place_at(words[1]) = (words[2] + PITCH - 1) / PITCH * PITCH;
    return allocate(WORDS(words[0], *place_at(words[1]) * words[3]));
}

static int release(const uint64_t *words) {
    const bool known = standin_is_allocated(words[0]);
    allocated[words[0] / STANDIN_MEMORY] = false;
    last_freed = words[0];
    return known ? 0 : 1;
}

static int succeed(const uint64_t *words) {
    (void)words;
    return 0;
}

int cuMemAlloc_v2(uint64_t *address, size_t bytes) {
    return standin_call(243, __func__, WORDS((uintptr_t)address, bytes), allocate);
}

int cuMemAllocPitch_v2(uint64_t *address, size_t *pitch, size_t width, size_t height) {
    return standin_call(244, __func__, WORDS((uintptr_t)address, (uintptr_t)pitch, width, height),
                        allocate_pitched);
}

int cuMemAllocAsync(uint64_t *address, size_t bytes, uint64_t stream) {
    return standin_call(598, __func__, WORDS((uintptr_t)address, bytes, stream), allocate);
}

int cuMemFree_v2(uint64_t address) {
    return standin_call(245, __func__, WORDS(address), release);
}

int cuMemCreate(uint64_t *handle, size_t bytes, const cudalog_memory_properties *wanted) {
    return standin_call(549, __func__, WORDS((uintptr_t)handle, bytes, (uintptr_t)wanted),
                        allocate);
}

int cuMemRelease(uint64_t handle) {
    return standin_call(550, __func__, WORDS(handle), release);
}

int cuMemMap(uint64_t address, size_t bytes, size_t offset, uint64_t handle) {
    return standin_call(551, __func__, WORDS(address, bytes, offset, handle), succeed);
}

int cuMemUnmap(uint64_t address, size_t bytes) {
    return standin_call(552, __func__, WORDS(address, bytes), succeed);
}

static int allocate_again(const uint64_t *words) {
    *place_at(words[0]) = last_freed;
    return 0;
}

int cuMemHostAlloc(uint64_t *address, size_t bytes) {
    return standin_call(39, __func__, WORDS((uintptr_t)address, bytes), allocate_again);
}

int cuMemGetAddressRange_v2(uint64_t *start, size_t *bytes, uint64_t address) {
    *(start != NULL ? start : &address) = address;
    *bytes = STANDIN_MEMORY;
    return 0;
}

int cuDeviceTotalMem_v2(size_t *bytes, int device) {
    (void)device;
    *bytes = STANDIN_MEMORY;
    return 0;
}

int cuCtxGetCurrent(uint64_t *context) {
    *context = STANDIN_CONTEXT;
    return 0;
}

int cuStreamGetCtx_v2(uint64_t stream, uint64_t *context, uint64_t *green) {
    (void)stream;
    *green = 0;
    return cuCtxGetCurrent(context);
}

int cuCtxGetDevice(int *device) {
    *device = 0;
    return 0;
}

int cuCtxPushCurrent_v2(uint64_t context) {
    (void)context;
    return 0;
}

int cuCtxPopCurrent_v2(uint64_t *context) {
    *context = 0;
    return 0;
}

int cuThreadExchangeStreamCaptureMode(int *mode) {
    *mode = 0;
    return 0;
}
