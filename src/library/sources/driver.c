#include "library/sources/driver.h"

#include "library/incident/codes.h"
#include "library/os/driver.h"
#include "library/os/thread.h"
#include "library/os/unwind.h"
#include "library/sources/cuda_api.h"

#include <stdatomic.h>

enum {
    FIRST_VERSION_WITH_LOG = 12090
};

typedef enum {
    UNHOOKED,
    HOOKED, /* also while a hook or an unhook is under way */
    /* Hooked, with a handle that must never go back to the driver: unregistering a handle twice
     * crashes, and so does unregistering an inherited one in a child forked after cuInit. */
    HOOKED_FOR_GOOD
} hook_state;

/* Threads that race to load store the same values. `register_symbol` is stored last. */
static _Atomic(void *) register_symbol;
static _Atomic(void *) unregister_symbol;
static _Atomic(void *) device_count_symbol;
static _Atomic(void *) current_symbol;
static _Atomic(void *) dump_symbol;
static _Atomic int32_t version;

static _Atomic(hook_state) state;
static _Atomic(cudalog_listener) current_listener;
static CUlogsCallbackHandle handle;
static _Atomic int32_t calling_back; /* the thread, or 0. Guarded by the driver's lock */

/* The driver is never closed: other code may have come to rely on it. */
cudalog_status cudalog_driver_load(void) {
    if (register_symbol != NULL) {
        return CUDALOG_OK;
    }
    void *const library = cudalog_open_driver();
    if (library == NULL) {
        return CUDALOG_ERR_NO_DRIVER;
    }
    const cudalog_cu_version get_version =
        __extension__(cudalog_cu_version) cudalog_find_in_driver(library, "cuDriverGetVersion");
    void *const hook = cudalog_find_in_driver(library, "cuLogsRegisterCallback");
    void *const unhook = cudalog_find_in_driver(library, "cuLogsUnregisterCallback");
    device_count_symbol = cudalog_find_in_driver(library, "cuDeviceGetCount");
    current_symbol = cudalog_find_in_driver(library, "cuLogsCurrent");
    dump_symbol = cudalog_find_in_driver(library, "cuLogsDumpToMemory");

    int number = 0;
    if (get_version != NULL && get_version(&number) == CUDA_SUCCESS) {
        version = number;
    }
    if (hook == NULL || unhook == NULL || (version != 0 && version < FIRST_VERSION_WITH_LOG)) {
        return CUDALOG_ERR_DRIVER_TOO_OLD;
    }
    cudalog_log_lock_prepare(hook);
    unregister_symbol = unhook;
    register_symbol = hook;
    return CUDALOG_OK;
}

int32_t cudalog_driver_version(void) {
    return version;
}

bool cudalog_driver_was_initialised(void) {
    const cudalog_cu_device_count count =
        __extension__(cudalog_cu_device_count) device_count_symbol;
    const int32_t result =
        count != NULL ? (int32_t)count(&(int){0}) : CUDALOG_CUDA_ERROR_NOT_INITIALIZED;
    return result == CUDA_SUCCESS || result == CUDALOG_CUDA_ERROR_DEINITIALIZED;
}

void *cudalog_driver_address(void) {
    return register_symbol;
}

typedef struct {
    const char *driver;
    int frames_left; /* to look at */
    int in_driver;
} driver_count;

static bool count_driver_frames(void *context, cudalog_place call) {
    driver_count *const count = context;
    const bool is_in = call.name == count->driver || cudalog_belongs_to_driver(call.name);
    count->in_driver += is_in;
    return (is_in ? count->in_driver < 2 : count->in_driver == 0) && --count->frames_left != 0;
}

/* The runtime enters the driver's log directly: one frame of the driver lies under the callback.
 * For a line of the driver's own there are three or more on Linux. With any other count, or a stack
 * that cannot be read, the line is treated as an unknown one. */
bool cudalog_runtime_is_logging(void) {
    driver_count count = {cudalog_locate(register_symbol).name, 160, 0};
    cudalog_unwind(count_driver_frames, &count);
    return count.in_driver == 1;
}

static void on_log(void *data, CUlogLevel level, char *message, size_t length) {
    (void)data;
    const cudalog_listener listener = current_listener;
    const int32_t outer = atomic_load_explicit(&calling_back, memory_order_relaxed);
    atomic_store_explicit(&calling_back, cudalog_tid(), memory_order_relaxed);
    listener(&(const cudalog_source_line){.source = CUDALOG_SOURCE_DRIVER,
                                          .severity = level == CU_LOG_LEVEL_WARNING
                                                          ? CUDALOG_SEVERITY_WARNING
                                                          : CUDALOG_SEVERITY_ERROR,
                                          .level = (int32_t)level,
                                          .text = message != NULL ? message : "",
                                          .length = message != NULL ? length : 0,
                                          .address = register_symbol});
    atomic_store_explicit(&calling_back, outer, memory_order_relaxed);
}

cudalog_status cudalog_driver_hook(cudalog_listener listener) {
    if (state != UNHOOKED) {
        return CUDALOG_OK; /* a second registration would deliver each line twice */
    }
    const cudalog_cu_register hook = __extension__(cudalog_cu_register) register_symbol;
    current_listener = listener;
    state = HOOKED;
    if (hook(on_log, NULL, &handle) != CUDA_SUCCESS) {
        state = UNHOOKED;
        return CUDALOG_ERR_DRIVER_REFUSED;
    }
    return CUDALOG_OK;
}

/* A thread that was killed may hold the driver's lock. */
static bool may_ask_driver(void) {
    return state == HOOKED && !cudalog_others_were_killed();
}

void cudalog_driver_unhook(void) {
    if (may_ask_driver()) {
        /* This fails once the driver has shut down, as it has in late exit handlers. */
        const cudalog_cu_unregister unhook = __extension__(cudalog_cu_unregister) unregister_symbol;
        state = unhook(handle) == CUDA_SUCCESS ? UNHOOKED : HOOKED_FOR_GOOD;
    }
}

void cudalog_driver_forget_us(void) {
    cudalog_driver_unhook();
    if (state == HOOKED_FOR_GOOD) {
        cudalog_disarm_callback(handle, __extension__(void *) on_log);
    }
}

bool cudalog_driver_next_line(uint32_t *number) {
    const cudalog_cu_current current = __extension__(cudalog_cu_current) current_symbol;
    return may_ask_driver() && current != NULL && current(number, 0) == CUDA_SUCCESS;
}

bool cudalog_driver_dump(uint32_t *number, char *text, size_t size) {
    const cudalog_cu_dump dump = __extension__(cudalog_cu_dump) dump_symbol;
    size_t length = size;
    if (!may_ask_driver() || dump == NULL || dump(number, text, &length, 0) != CUDA_SUCCESS ||
        length >= size) {
        return false;
    }
    text[length] = '\0';
    return true;
}

/* A child forked during a hook or an unhook counts as hooked too. The vanished thread may hold the
 * driver's log lock, and hooking again would then hang. */
void cudalog_driver_after_fork(void) {
    if (state == HOOKED) {
        state = HOOKED_FOR_GOOD;
    }
    const int32_t vanished = atomic_exchange(&calling_back, 0);
    if (vanished != 0) {
        cudalog_log_lock_free(vanished);
    }
}
