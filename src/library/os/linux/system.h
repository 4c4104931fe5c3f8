#ifndef CUDALOG_OS_LINUX_SYSTEM_H
#define CUDALOG_OS_LINUX_SYSTEM_H

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <time.h>

/* Ordinary thread-local storage in a dlopen'ed module calls malloc on first use. This kind does
 * not, but a process has room for only a few words of it. In the library, make each a whole number
 * of words: glibc does not take padding back at dlclose, and repeated loads would use the room up.
 */
#define CUDALOG_THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))
#define CUDALOG_HIDDEN __attribute__((visibility("hidden")))

typedef pthread_mutex_t cudalog_mutex;
typedef pthread_cond_t cudalog_condition;
typedef pthread_once_t cudalog_once;
typedef pthread_t cudalog_thread_handle;
typedef int cudalog_file;
typedef int cudalog_errors_before;

enum {
    CUDALOG_NO_FILE = -1,
    CUDALOG_STDERR = 2,
    CUDALOG_PATH_SIZE = PATH_MAX,
    CUDALOG_TELLS_EXIT_STATUS = 1,

    CUDALOG_ERROR_BAD_FILE = EBADF,
    CUDALOG_ERROR_INVALID = EINVAL,
    CUDALOG_ERROR_IS_FOLDER = EISDIR,
    CUDALOG_ERROR_NAME_TOO_LONG = ENAMETOOLONG,
    CUDALOG_ERROR_NO_MEMORY = ENOMEM,
    CUDALOG_ERROR_NOT_FOUND = ENOENT
};

#define CUDALOG_LINE_END "\n"
#define CUDALOG_LAST_ERROR "errno"
#define CUDALOG_DRIVER_NAME "libcuda.so.1"
#define CUDALOG_FRONT_LIBRARY "libcudalog-front.so" /* see inject/front/front.h */
#define CUDALOG_TO_GET_DRIVER                                                                     \
    "install the NVIDIA driver, start the container with GPU access, or add the driver's folder " \
    "to LD_LIBRARY_PATH."
#define CUDALOG_IF_DRIVER_REFUSES \
    "if this libcuda.so.1 is the toolkit's stub, take the stubs folder off the library path."

static inline int cudalog_last_error(void) {
    return errno;
}

static inline void cudalog_set_last_error(int error) {
    errno = error;
}

static inline cudalog_errors_before cudalog_save_errors(void) {
    return errno;
}

static inline void cudalog_restore_errors(cudalog_errors_before saved) {
    errno = saved;
}

/* Linux runs exit handlers while the other threads live. */
static inline int cudalog_others_were_killed(void) {
    return 0;
}

#endif
