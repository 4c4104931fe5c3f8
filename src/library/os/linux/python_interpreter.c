#include "library/os/linux/python_interpreter.h"

#include "library/base/buffer.h"
#include "library/base/scan.h"
#include "library/os/linux/exports.h"

#include <pthread.h>
#include <stdatomic.h>

#define THREAD_STATE "PyGILState_GetThisThreadState"

static cudalog_place linked_module;
static atomic_bool is_linked; /* set once linked_module is */

bool cudalog_is_python_module(const char *path) {
    return cudalog_starts_with(basename(path), "python") ||
           cudalog_starts_with(basename(path), "libpython");
}

static bool take_if_python(cudalog_place module) {
    if (cudalog_find_export(module, THREAD_STATE) != 0) {
        linked_module = module;
        is_linked = true;
    }
    return is_linked;
}

static void look_for_linked(void) {
    cudalog_visit_linked_modules(take_if_python);
}

void cudalog_python_prepare(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, look_for_linked);
}

/* A version reads "3.12.4 (main, ...". Layouts still move in alphas and betas, "3.15.0b1", and may
 * differ in a fork, "3.10.5+cinder". */
static const cudalog_python_layout *layout_of_version(const char *version) {
    for (size_t i = 0; i < CUDALOG_COUNT_OF(CUDALOG_PYTHON_LAYOUTS); i++) {
        const cudalog_python_layout *const layout = &CUDALOG_PYTHON_LAYOUTS[i];
        const size_t length = strlen(layout->version);
        if (strncmp(version, layout->version, length) == 0) {
            return version[length + strspn(version + length, "0123456789rc+")] == ' ' ? layout
                                                                                      : NULL;
        }
    }
    return NULL;
}

static bool is_ordinary_build(cudalog_place module) {
    bool ordinary = sizeof(void *) == 8 && cudalog_find_export(module, CUDALOG_CPYTHON_EXPORT) != 0;
    for (size_t i = 0; i < CUDALOG_COUNT_OF(CUDALOG_OTHER_BUILDS_EXPORTS); i++) {
        ordinary = ordinary && cudalog_find_export(module, CUDALOG_OTHER_BUILDS_EXPORTS[i]) == 0;
    }
    return ordinary;
}

// NOLINTBEGIN(performance-no-int-to-ptr)
static cudalog_python examine(cudalog_place module) {
    const uintptr_t public_name = cudalog_find_export(module, "Py_IsFinalizing"); /* since 3.13 */
    const uintptr_t is_finalizing =
        public_name != 0 ? public_name : cudalog_find_export(module, "_Py_IsFinalizing");
    const uintptr_t line_at = cudalog_find_export(module, "PyCode_Addr2Line");
    const uintptr_t version = cudalog_find_export(module, "Py_GetVersion");
    const bool usable =
        is_finalizing != 0 && line_at != 0 && version != 0 && is_ordinary_build(module);
    return (cudalog_python){(const char *(*)(void))cudalog_find_export(module, THREAD_STATE),
                            (int (*)(void))is_finalizing, (int (*)(const char *, int))line_at,
                            usable ? layout_of_version(((const char *(*)(void))version)()) : NULL};
}
// NOLINTEND(performance-no-int-to-ptr)

/* NULL if the module is no interpreter. */
static const cudalog_python *interpreter_in(cudalog_place module) {
    static cudalog_python latest; /* guarded by the dispatch lock */
    const uintptr_t thread_state = cudalog_find_export(module, THREAD_STATE);
    if (thread_state != 0 && thread_state != (uintptr_t)latest.thread_state) {
        latest = examine(module);
    }
    return thread_state != 0 ? &latest : NULL;
}

const cudalog_python *cudalog_python_find(const cudalog_place *callers, size_t count) {
    const cudalog_python *found = is_linked ? interpreter_in(linked_module) : NULL;
    for (size_t i = 0; i < count && found == NULL; i++) {
        if (i == 0 || callers[i].dynamic != callers[i - 1].dynamic) {
            found = interpreter_in(callers[i]);
        }
    }
    return found;
}
