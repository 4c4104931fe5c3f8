#include "library/track/own_calls.h"

#include "library/sources/driver.h"
#include "library/sources/libraries.h"

struct cudalog_own_functions cudalog_own_functions;
CUDALOG_THREAD_LOCAL uintptr_t cudalog_inside_own_call;

bool cudalog_own_calls_load(void) {
    void *const library = dlopen(CUDALOG_DRIVER_NAME, RTLD_LAZY | RTLD_NOLOAD);
    struct cudalog_own_functions *const own = &cudalog_own_functions;
    bool found = library != NULL;
#define FIND(name) (own->name = CUDALOG_FUNCTION(__typeof__(own->name), library, #name))
#define NEED(name, parameters) found = found && FIND(name) != NULL;
#define WANT(name, parameters) (void)(found && FIND(name));
    CUDALOG_EACH_OWN_CALL(NEED)
    CUDALOG_EACH_NEWER_CALL(WANT)
#undef WANT
#undef NEED
#undef FIND
    (void)dlerror();
    return found;
}

bool cudalog_is_in_own_call(void) {
    return cudalog_inside_own_call != 0;
}

uint64_t cudalog_ask_for_context(void) {
    uint64_t context = 0;
    uint64_t green;
    if (CUDALOG_OWN_CALL(cuCtxGetCurrent, &context) == 0 && context != 0) {
        CUDALOG_OWN_CALL(cuStreamGetCtx_v2, CUDALOG_CU_STREAM_LEGACY, &context, &green);
    }
    return context;
}
