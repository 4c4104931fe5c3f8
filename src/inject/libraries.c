#include "inject/libraries.h"

#include "inject/answers.h"
#include "inject/cublas_share.h"
#include "inject/dumps.h"
#include "inject/library_list.h"
#include "inject/patch/loads.h"
#include "inject/patch/nccl.h"
#include "inject/patch/profiler.h"
#include "inject/patch/torch.h"
#include "inject/protocol.h"
#include "library/core/dispatch.h"
#include "library/lifecycle/injection.h"
#include "library/lifecycle/settings.h"
#include "library/sources/cublas.h"
#include "library/sources/cudnn.h"
#include "library/sources/libraries.h"
#include "library/track/cupti.h"

/* A hook closes its handle where it can. If we kept a library loaded past the program's dlclose,
 * the program would get that copy again where it meant to load another. */

static void hook_cublas(void *library) {
    cudalog_cublas_share(library);
    dlclose(library);
}

/* cuDNN's logger is never unloaded anyway. */
static void hook_cudnn(void *library) {
    cudalog_cudnn_hook(library, cudalog_trampoline);
}

static void hook_nccl(void *library) {
    /* NCCL's plugins have names like its own. */
    if (dlsym(library, "ncclCommCount") != NULL && !cudalog_nccl_hook(library)) {
        cudalog_leave_note(CUDALOG_NOTE_UNHEARD,
                           "NCCL was not heard: it is older than 2.13, or could not be hooked. "
                           "NCCL_DEBUG=WARN shows its warnings.");
    }
    dlclose(library);
}

static void hook_cupti(void *library) {
    cudalog_watch_for_profiler(library, cudalog_warn_of_profiler);
    dlclose(library);
}

static void tell_of_missed_loads(void) {
    cudalog_leave_note(CUDALOG_NOTE_UNHEARD,
                       "NCCL, cuBLAS and cuDNN were not heard if they were loaded while the "
                       "program ran. cudalog could not follow its loads, as happens with -pg or "
                       "dlmopen. NCCL_DEBUG=WARN shows NCCL's warnings.");
}

/* False, with all in the mask, unless the variable has a valid list. */
static bool read_choice(uint32_t *mask) {
    *mask = UINT32_MAX;
    return cudalog_read_library_list(cudalog_or_empty(secure_getenv(CUDALOG_LIBRARIES_VARIABLE)),
                                     mask);
}

bool cudalog_may_patch(void) {
    uint32_t mask;
    return !read_choice(&mask) || mask != 0;
}

void cudalog_hook_libraries(bool before_constructors) {
    uint32_t mask;
    const bool is_chosen = read_choice(&mask);
    if (!is_chosen && cudalog_is_set(CUDALOG_LIBRARIES_VARIABLE)) {
        cudalog_complain(CUDALOG_LIBRARIES_VARIABLE, "ignored; " CUDALOG_LIBRARY_LIST_ADVICE);
    }
    if (mask == 0) {
        return;
    }
    const bool wants_cublas = (mask & CUDALOG_SOURCE_CUBLAS) != 0;
    if (wants_cublas) {
        cudalog_cublas_accept_from_linked_copies();
    }
    const struct {
        bool wanted;
        cudalog_awaited library;
    } rows[] = {
        /* Only on request: see inject/cublas_share.h. */
        {wants_cublas && is_chosen, {CUDALOG_CUBLAS_PREFIX, hook_cublas, false}},
        {mask & CUDALOG_SOURCE_CUDNN, {CUDALOG_CUDNN_LOGGER_PREFIX, hook_cudnn, false}},
        {mask & CUDALOG_SOURCE_NCCL, {CUDALOG_NCCL_PREFIX, hook_nccl, false}},
        {cudalog_settings_read_choice(CUDALOG_TRACK_VARIABLE) == CUDALOG_ON,
         {CUDALOG_TORCH_PREFIX, cudalog_torch_hook, false}},
        /* CUPTI 12 has no list of constructors in which we could put ours. */
        {cudalog_dumps_are_on(), {CUDALOG_CUPTI_PREFIX, hook_cupti, true}},
    };
    static cudalog_awaited list[CUDALOG_COUNT_OF(rows) + 1];
    size_t count = 0;
    for (size_t i = 0; i < CUDALOG_COUNT_OF(rows); i++) {
        if (rows[i].wanted) {
            list[count++] = rows[i].library;
        }
    }
    cudalog_await_libraries(list, tell_of_missed_loads);
    for (size_t i = 0; i < count && !before_constructors; i++) {
        cudalog_each_library(list[i].prefix, list[i].hook);
    }
}
