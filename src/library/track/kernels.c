/* A launch takes a CUkernel or a CUfunction. Each has its own call for the name, and the driver
 * logs an error if it is given the other. So we remember which handles are CUkernels. */
#include "library/track/kernels.h"

#include "library/base/hash.h"
#include "library/incident/codes.h"
#include "library/os/pages.h"
#include "library/track/own_calls.h"
#include "library/track/shortcuts.h"
#include "library/track/store.h"

enum {
    PLACES = 1 << 16,
    WAYS = 8
};

static struct {
    _Atomic uint64_t kernels[PLACES]; /* only a hint, so it needs no lock. 0 is a free place */
    cudalog_shortcuts names;          /* by handle and age */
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

static const char *ask_for_name(uint64_t handle) {
    _Atomic uint64_t *const place = place_of(handle);
    const bool is_kernel = *place == handle;
    const char *name = NULL;
    if (ask(handle, is_kernel, &name) == CUDALOG_CUDA_ERROR_INVALID_HANDLE &&
        ask(handle, !is_kernel, &name) == 0) {
        *place = is_kernel ? 0 : handle;
    }
    return name != NULL ? name : "";
}

uint32_t cudalog_kernel_of(const cudalog_driver_call *call) {
    const uint8_t effect = call->kind->effect;
    const uint64_t handle =
        effect <= CUDALOG_DOES_LAUNCH_EX ? call->words[effect == CUDALOG_DOES_LAUNCH_EX] : 0;
    const uint64_t key = cudalog_hash_word(cudalog_hash_word(0, age), handle);
    uint32_t name = cudalog_shortcut_find(known->names, key);
    if (name == 0 && handle != 0) {
        const char *const text = call->kernel != NULL ? call->kernel : ask_for_name(handle);
        cudalog_store_lock();
        name = cudalog_store_name(text);
        cudalog_store_unlock();
        cudalog_shortcut_add(known->names, key, name);
    }
    return name;
}
