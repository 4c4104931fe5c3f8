/* Hooks the logs of NVIDIA's libraries, for a program that asks. */
#include "library/sources/libraries.h"
#include "library/core/dispatch.h"
#include "library/lifecycle/injection.h"
#include "library/os/loader.h"
#include "library/record/status.h"
#include "library/routing/inside.h"
#include "library/sources/cublas.h"
#include "library/sources/cudnn.h"

#include <stdatomic.h>

typedef void (*cublas_hearer)(int level, const char *function, const char *message,
                              const void *address);

/* cuBLASLt has room for one callback, so when we take it we pass its errors to an injected copy. */
static _Atomic(cublas_hearer) injected_copy;

static void on_cublas_log(int level, const char *function, const char *message) {
    const cublas_hearer pass_on = injected_copy;
    const void *const address = __builtin_return_address(0);
    cudalog_cublas_hear(cudalog_trampoline, level, function, message, address);
    if (pass_on != NULL) {
        pass_on(level, function, message, address);
    }
}

static void hook_cublas(void *library) {
    /* This starts that copy, which must hook first, or it would take the callback from us. */
    injected_copy =
        __extension__(cublas_hearer) cudalog_injected_symbol("cudalog_injected_hear_cublas");
    cudalog_cublas_hook(library, on_cublas_log, NULL, CUDALOG_CUBLAS_ERROR_BIT);
}

static void hook_cudnn(void *library) {
    cudalog_cudnn_hook(library, cudalog_trampoline);
}

cudalog_status cudalog_watch_libraries(uint32_t mask) {
    const uint32_t known = CUDALOG_SOURCE_CUBLAS | CUDALOG_SOURCE_CUDNN | CUDALOG_SOURCE_NCCL;
    if (cudalog_is_wrong((mask & ~known) != 0, "The mask has a bit that is no cudalog_source.")) {
        return CUDALOG_ERR_BAD_ARGUMENT;
    }
    if (cudalog_is_inside_sink()) {
        return CUDALOG_ERR_IN_SINK;
    }
    const int cancel_state = cudalog_hold_cancel();
    cudalog_pin_own_module(); /* a library would crash in a callback that dlclose unmapped */
    if ((mask & CUDALOG_SOURCE_CUBLAS) != 0 && !cudalog_cublas_has_own_log()) {
        cudalog_each_library(CUDALOG_CUBLAS_PREFIX, hook_cublas);
    }
    if ((mask & CUDALOG_SOURCE_CUDNN) != 0) {
        cudalog_each_library(CUDALOG_CUDNN_PREFIX, hook_cudnn);
    }
    cudalog_restore_cancel(cancel_state);
    return CUDALOG_OK;
}
