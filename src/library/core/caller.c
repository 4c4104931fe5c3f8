#include "library/core/caller.h"

#include "library/base/buffer.h"
#include "library/base/glob.h"
#include "library/base/hash.h"
#include "library/base/path.h"
#include "library/base/scan.h"
#include "library/os/symbols.h"
#include "library/record/kernel_name.h"

enum {
    NAME_SIZE = 1024
};

typedef enum {
    OUTSIDE,
    INSIDE,
    ENTRY /* by its name an API function, but the program may name its own so too */
} whereabouts;

/* The runtime starts inside pthread_once, and cudalog stands in front of some calls. */
static const char LIBRARY_PREFIXES[][12] = {
    "libcuda.",   "libcudart",   "libcublas",   "libcudnn",    "libnccl",    "libcufft",
    "libcurand",  "libcusolver", "libcusparse", "libcutensor", "libcufile",  "libcupti",
    "libnvidia-", "libnvrtc",    "libnvJit",    "libnvinfer",  "libnvshmem", "libnvjpeg",
    "libnvcuvid", "libnpp",      "libcudalog",  "libc.so",     "libc-2.",    "libpthread",
    "nvcuda",     "cudart64_",   "cublas64_",   "cublasLt64_", "cudnn64_",   "cufft64_",
    "curand64_",  "cusolver64_", "cusparse64_", "cudalog.dll"};

/* nvcc links the runtime into the program itself, and adds a stub for each kernel. */
static const char LINKED_IN[][24] = {"libcu*_static_*", "__cuda*", "_ZL??__cuda*",
                                     "*__device_stub_*", "_Z*cuda*E9cudaError*"};
static const char ENTRY_PREFIXES[][8] = {"cuda", "cublas", "cudnn", "nccl"};

static whereabouts judge_function(const char *name) {
    for (size_t i = 0; i < CUDALOG_COUNT_OF(LINKED_IN); i++) {
        if (cudalog_glob(LINKED_IN[i], name, strlen(name))) {
            return INSIDE;
        }
    }
    for (size_t i = 0; i < CUDALOG_COUNT_OF(ENTRY_PREFIXES); i++) {
        const char *rest = name;
        if (cudalog_scan_literal(&rest, ENTRY_PREFIXES[i]) && *rest >= 'A' && *rest <= 'Z') {
            return ENTRY;
        }
    }
    return OUTSIDE;
}

/* Without optimisation, nvcc's host function with the kernel's name has a frame between the stub's
 * and the launch. For a template it calls the stub through one more. */
static bool is_host_side_of_kernel(const char *name, cudalog_frame callee) {
    char stub[NAME_SIZE];
    cudalog_name_function(callee, stub, sizeof stub);
    return cudalog_is_stub_of(stub, name) || strstr(stub, "__wrapper" CUDALOG_STUB_MARK) != NULL;
}

static whereabouts judge_frame(cudalog_frame frame, const cudalog_frame *callee) {
    for (size_t i = 0; i < CUDALOG_COUNT_OF(LIBRARY_PREFIXES); i++) {
        if (cudalog_starts_with(cudalog_file_part(frame.module), LIBRARY_PREFIXES[i])) {
            return INSIDE;
        }
    }
    char name[NAME_SIZE];
    cudalog_name_function(frame, name, sizeof name);
    return callee != NULL && callee->module == frame.module && is_host_side_of_kernel(name, *callee)
               ? INSIDE
               : judge_function(name);
}

static whereabouts whereabouts_of(cudalog_frame frame, const cudalog_frame *callee) {
    static struct judged_frame {
        uint64_t hash;
        whereabouts verdict;
    } judged[128];
    const uint64_t hash =
        cudalog_hash_word(cudalog_hash_word(0, (uintptr_t)frame.module), frame.offset);
    struct judged_frame *const known = &judged[hash % CUDALOG_COUNT_OF(judged)];
    if (known->hash != hash) {
        *known = (struct judged_frame){hash, judge_frame(frame, callee)};
    }
    return known->verdict;
}

size_t cudalog_find_caller(const cudalog_frame *frames, size_t depth) {
    bool is_past_entry = false;
    for (size_t i = 0; i < depth; i++) {
        const whereabouts verdict = whereabouts_of(frames[i], i != 0 ? &frames[i - 1] : NULL);
        /* An entry that is linked in has called the runtime's inner functions, or the driver. */
        const bool is_entry = verdict == ENTRY && !is_past_entry &&
                              (i == 0 || frames[i - 1].module == frames[i].module);
        if (verdict != INSIDE && !is_entry) {
            return i;
        }
        is_past_entry = is_past_entry || is_entry;
    }
    return depth;
}
