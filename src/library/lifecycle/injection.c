#include "library/lifecycle/injection.h"

#include "library/core/amend.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

typedef int (*entry_point)(void);
typedef bool (*question)(void);

/* Threads that race to set these store the same values. */
static _Atomic(question) is_reloading;
static _Atomic(cudalog_listener) inner_listener;

bool cudalog_is_injection_path(const char *path) {
    return strcmp(basename(path), CUDALOG_INJECTION_LIBRARY) == 0;
}

bool cudalog_injection_is_preloaded(void) {
    const char *const preloaded = secure_getenv("LD_PRELOAD");
    return preloaded != NULL && strstr(preloaded, CUDALOG_INJECTION_LIBRARY) != NULL;
}

void *cudalog_injected_symbol(const char *name) {
    const char *const injected = secure_getenv(CUDALOG_INJECTION_VARIABLE);
    void *library = NULL;
    if (cudalog_injection_is_preloaded()) {
        library = dlopen(CUDALOG_INJECTION_LIBRARY, RTLD_LAZY | RTLD_NOLOAD);
    } else if (injected != NULL && cudalog_is_injection_path(injected)) {
        library = dlopen(injected, RTLD_NOW | RTLD_LOCAL);
    } else {
        return NULL;
    }
    void *const symbol = library != NULL ? dlsym(library, name) : NULL;
    (void)dlerror();
    return symbol;
}

bool cudalog_start_injected_copy(void) {
    const entry_point start =
        __extension__(entry_point) cudalog_injected_symbol("InitializeInjection");
    return start != NULL && start() != 0;
}

const cudalog_injected_tracking *cudalog_share_injected_tracker(void) {
    const cudalog_injected_tracking *const injected =
        cudalog_injected_symbol("cudalog_injected_tracking_2");
    if (injected != NULL) {
        cudalog_chosen_tracker = injected->tracker;
    }
    return injected;
}

static void listen_unless_reloading(const cudalog_source_line *line) {
    if (!is_reloading()) {
        inner_listener(line);
    }
}

void cudalog_learn_of_reloads(void) {
    if (secure_getenv(CUDALOG_MODULES_VARIABLE) != NULL && is_reloading == NULL) {
        is_reloading =
            __extension__(question) cudalog_injected_symbol("cudalog_injected_is_reloading");
    }
}

cudalog_listener cudalog_without_reloads(cudalog_listener listener) {
    inner_listener = listener;
    return is_reloading != NULL ? listen_unless_reloading : listener;
}
