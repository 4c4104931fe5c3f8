/* A launch takes a CUkernel or a CUfunction. Each has its own call for the name, and the driver
 * logs an error if it is given the other. So we remember which handles are CUkernels. */
#include "library/track/kernels.h"

#include "library/base/buffer.h"
#include "library/base/hash.h"
#include "library/base/unconst.h"
#include "library/incident/codes.h"
#include "library/os/environment.h"
#include "library/os/pages.h"
#include "library/track/own_calls.h"
#include "library/track/reader.h"
#include "library/track/shortcuts.h"
#include "library/track/store.h"

enum {
    PLACES = 1 << 16,
    WAYS = 8
};

static struct {
    _Atomic uint64_t kernels[PLACES]; /* only a hint, so it needs no lock. 0 is a free place */
    cudalog_shortcuts by_handle;      /* and by age */
    cudalog_shortcuts by_content;     /* these two change under the tracking lock */
    _Atomic uint32_t count;
} * known;
static _Atomic uint64_t age;

bool cudalog_kernels_map(void) {
    static cudalog_pages pages;
    return (known = cudalog_pages_of(&pages, sizeof *known)) != NULL;
}

void cudalog_kernels_forget(void) {
    age++;
}

/* Its place, or else a free one, or else another's. */
static _Atomic uint64_t *place_of(uint64_t handle) {
    _Atomic uint64_t *const ways =
        &known->kernels[cudalog_hash_word(0, handle) % (PLACES / WAYS) * WAYS];
    _Atomic uint64_t *chosen = ways;
    for (size_t way = 0; way < WAYS && *chosen != handle; way++) {
        if (ways[way] == handle || ways[way] == 0) {
            chosen = &ways[way];
        }
    }
    return chosen;
}

void cudalog_kernels_note(const cudalog_driver_call *call) {
    const uint64_t *const given = cudalog_pointer_argument(call, 0);
    const uint32_t count =
        call->kind->effect == CUDALOG_DOES_LIST_KERNELS ? (uint32_t)call->words[1] : 1;
    for (size_t i = 0; i < count; i++) {
        *place_of(given[i]) = given[i];
    }
}

static int ask(uint64_t handle, bool as_kernel, const char **name) {
    return as_kernel ? CUDALOG_OWN_CALL(cuKernelGetName, name, handle)
                     : CUDALOG_OWN_CALL(cuFuncGetName, name, handle);
}

/* NULL if the driver knows no such handle. */
static const char *ask_for_name(uint64_t handle) {
    _Atomic uint64_t *const place = place_of(handle);
    const bool is_kernel = *place == handle;
    const char *name = NULL;
    if (ask(handle, is_kernel, &name) == CUDALOG_CUDA_ERROR_INVALID_HANDLE &&
        ask(handle, !is_kernel, &name) == 0) {
        *place = is_kernel ? 0 : handle;
    }
    return name;
}

/* Before CUDA 13.2, the count shows only when a question is one too many, and the driver logs that
 * as an error. It is not asked where that would go into the user's own copy of the log. */
static size_t most_parameters(uint64_t handle, bool is_kernel) {
    size_t count = 0;
    if (cudalog_own_functions.cuKernelGetParamCount == NULL) {
        return cudalog_value_from_environment("CUDA_LOG_FILE").length == 0 ? SIZE_MAX : 0;
    }
    const int result = is_kernel ? CUDALOG_OWN_CALL(cuKernelGetParamCount, handle, &count)
                                 : CUDALOG_OWN_CALL(cuFuncGetParamCount, handle, &count);
    return result == 0 ? count : 0;
}

static void ask_for_parameters(uint64_t handle, cudalog_track_kernel *kernel) {
    const bool is_kernel = *place_of(handle) == handle;
    const size_t most = most_parameters(handle, is_kernel);
    for (size_t i = 0, offset, size; i < most && i < CUDALOG_TRACK_PARAMETERS; i++) {
        if ((is_kernel ? CUDALOG_OWN_CALL(cuKernelGetParamInfo, handle, i, &offset, &size)
                       : CUDALOG_OWN_CALL(cuFuncGetParamInfo, handle, i, &offset, &size)) != 0) {
            return;
        }
        kernel->sizes[i] = size <= sizeof(uint64_t) && offset <= UINT16_MAX ? (uint8_t)size : 0;
        kernel->offsets[i] = (uint16_t)offset;
        kernel->parameter_count++;
    }
}

/* Equal kernels share one place. 0 once there is no room. */
__attribute__((cold, noinline)) static uint32_t learn_kernel(uint64_t handle, const char *name) {
    cudalog_track_kernel *const kernels = cudalog_store_history()->kernels;
    cudalog_track_kernel kernel = {0};
    const char *const asked = ask_for_name(handle);
    if (asked != NULL) {
        ask_for_parameters(handle, &kernel);
    }
    cudalog_store_lock();
    kernel.name = cudalog_store_name(name != NULL ? name : cudalog_or_empty(asked));
    const uint64_t key = cudalog_hash_bytes(0, (const char *)&kernel, sizeof kernel);
    uint32_t at = cudalog_shortcut_find(known->by_content, key);
    if (memcmp(&kernels[at], &kernel, sizeof kernel) != 0) {
        at = known->count + 1 < CUDALOG_TRACK_KERNELS ? ++known->count : 0;
        if (at != 0) {
            kernels[at] = kernel;
        }
        cudalog_shortcut_add(known->by_content, key, at);
    }
    cudalog_store_unlock();
    return at;
}

uint32_t cudalog_kernel_of(const cudalog_kernel_call *call, const char *name) {
    const uint64_t handle = call->function != 0 ? call->function : call->kernel;
    const uint64_t key = cudalog_hash_word(cudalog_hash_word(0, age), handle);
    uint32_t kernel = cudalog_shortcut_find(known->by_handle, key);
    if (kernel == 0 && handle != 0 && known->count + 1 < CUDALOG_TRACK_KERNELS) {
        kernel = learn_kernel(handle, name);
        cudalog_shortcut_add(known->by_handle, key, kernel);
    }
    return kernel;
}

/* The value of a key of `extra`, or NULL. */
static const void *find_extra(const void *const *extra, uintptr_t key) {
    for (; extra != NULL && (uintptr_t)extra[0] - 1 < CUDALOG_CU_EXTRA_BUFFER_SIZE; extra += 2) {
        if ((uintptr_t)extra[0] == key) {
            return extra[1];
        }
    }
    return NULL;
}

/* NULL if the call lacks it, and so will be refused. */
static const void *find_argument(const cudalog_kernel_call *call,
                                 const cudalog_track_kernel *kernel, size_t index) {
    if (call->arguments != NULL) {
        return call->arguments[index];
    }
    const char *const buffer = find_extra(call->extra, CUDALOG_CU_EXTRA_BUFFER);
    const size_t *const size = find_extra(call->extra, CUDALOG_CU_EXTRA_BUFFER_SIZE);
    return buffer != NULL && size != NULL &&
                   (size_t)kernel->offsets[index] + kernel->sizes[index] <= *size
               ? buffer + kernel->offsets[index]
               : NULL;
}

static uint64_t read_word(const void *argument, size_t size) {
    uint64_t word = 0;
    if (size == sizeof word) {
        memcpy(&word, argument, sizeof word);
        return word;
    }
    while (size-- != 0) {
        word = word << 8 | ((const uint8_t *)argument)[size];
    }
    return word;
}

void cudalog_describe_kernel(const cudalog_kernel_call *call, const char *name,
                             cudalog_operation *operation) {
    const cudalog_track_history *const history = cudalog_store_history();
    operation->kernel = cudalog_kernel_of(call, name);
    memcpy(operation->grid_dim, call->grid_dim, sizeof call->grid_dim);
    memcpy(operation->block_dim, call->block_dim, sizeof call->block_dim);

    const cudalog_track_kernel *const kernel = &history->kernels[operation->kernel];
    const cudalog_word_ring ring = cudalog_word_ring_of(history, operation);
    uint64_t *const words = cudalog_unconst(ring.words); /* this history is our own */
    cudalog_track_parts *const parts = &operation->parts;
    parts->first =
        atomic_fetch_add((_Atomic uint64_t *)cudalog_unconst(ring.given), kernel->parameter_count);
    for (parts->count = 0; parts->count < kernel->parameter_count; parts->count++) {
        const void *const argument = find_argument(call, kernel, parts->count);
        if (argument == NULL) {
            return;
        }
        words[(parts->first + parts->count) & (ring.room - 1)] =
            read_word(argument, kernel->sizes[parts->count]);
    }
}
