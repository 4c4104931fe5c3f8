#include "library/os/driver.h"

#include "library/base/path.h"
#include "library/os/linux/readable.h"
#include "library/os/loader.h"
#include "library/os/system.h"

#include <dlfcn.h>
#include <stdatomic.h>

void *cudalog_open_driver(void) {
    void *const driver = dlopen(CUDALOG_DRIVER_NAME, RTLD_NOW | RTLD_LOCAL);
    (void)dlerror();
    return driver;
}

void *cudalog_find_in_driver(void *driver, const char *name) {
    void *const function = dlsym(driver, name);
    (void)dlerror();
    return function;
}

/* The front stands between the program and the driver. */
bool cudalog_belongs_to_driver(const char *module) {
    return module != NULL && strcmp(cudalog_file_part(module), CUDALOG_FRONT_LIBRARY) == 0;
}

uint64_t cudalog_thread_in_drivers_log(void) {
    return pthread_self();
}

/* With the drivers for CUDA 12.9 to 13.2, a handle points to a few words, and one is the callback.
 */
__attribute__((no_sanitize("address"))) void cudalog_disarm_callback(void *handle,
                                                                     const void *callback) {
    void **const words = handle;
    for (size_t i = 0; i < 4 && cudalog_is_readable((uintptr_t)&words[i]); i++) {
        if (words[i] == callback) {
            words[i] = __extension__(void *) getpid; /* which ignores arguments, and stays loaded */
        }
    }
}

/* Threads that race to prepare store the same values. */
static _Atomic uintptr_t data_start;
static _Atomic uintptr_t data_end;

void cudalog_log_lock_prepare(const void *in_driver) {
    const cudalog_range data = cudalog_static_data_of(in_driver);
    data_start = data.start;
    data_end = data.end;
}

/* With the drivers for CUDA 12.9 to 13.2, the lock is the only recursive mutex in their static data
 * that the thread holds. If there is none, or several, nothing is touched. */
__attribute__((no_sanitize_address)) void cudalog_log_lock_free(int32_t tid) {
    static const pthread_mutex_t FREE = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    const uintptr_t step = _Alignof(pthread_mutex_t);
    pthread_mutex_t *held = NULL;
    int count = 0;
    for (uintptr_t at = (data_start + step - 1) & -step; at + sizeof FREE <= data_end; at += step) {
        pthread_mutex_t *const mutex = (pthread_mutex_t *)at; // NOLINT(performance-no-int-to-ptr)
        if (mutex->__data.__owner == tid && mutex->__data.__kind == FREE.__data.__kind &&
            mutex->__data.__lock != 0 && mutex->__data.__nusers == 1) {
            held = mutex;
            count++;
        }
    }
    if (count == 1) {
        held->__data = FREE.__data;
    }
}
