/* cuBLASLt reads its variables when it is first used, and hooking it is a use. A script that set
 * them after that would lose its log. So until the program's first call we ask for a message at
 * each call too. At that message we read the variables in the library's place, and then ask for
 * errors only. The logger's own functions send such a message as well, which tells us of a program
 * that sets the logger up itself.
 *
 * The logger's text goes to a stream of ours. That drops it, or passes it on to where it would have
 * gone, so that we never need to touch a file that the program has set. */
#include "inject/cublas_share.h"

#include "inject/patch/loaded.h"
#include "library/base/buffer.h"
#include "library/base/scan.h"
#include "library/core/dispatch.h"
#include "library/os/environment.h"
#include "library/os/linux/exports.h"
#include "library/os/thread.h"
#include "library/sources/cublas.h"
#include "library/sources/libraries.h"

#include <limits.h>
#include <stdatomic.h>
#include <unistd.h>

#define LOGGER_FUNCTIONS "cublasLtLogger"
#define OUR_CALL "cublasLtLoggerSetMask"

/* The mask's setter of each cuBLASLt that has had no call yet. A process can hold one of each major
 * version. One may have been unloaded since, so a setter is called only from its own library. */
static _Atomic(cudalog_cublas_setter) awaiting_use[4];
static atomic_size_t hooked_count;

static atomic_bool wanted;
static _Atomic(FILE *) users_stream; /* NULL while the user wants no log */
static atomic_bool drop_next;        /* a callback comes before the text of its message */
static CUDALOG_THREAD_LOCAL bool in_own_call;

/* The program's first cuBLASLt function. We set the mask from inside it, and cuBLASLt then labels
 * that call's remaining messages with OUR_CALL. The user's log gets this name back. */
static CUDALOG_THREAD_LOCAL const char *first_call;

static ssize_t pass_on(void *cookie, const char *text, size_t length) {
    (void)cookie;
    FILE *const stream = users_stream;
    if (stream != NULL && !atomic_exchange(&drop_next, false)) {
        const char *const name =
            first_call != NULL ? memmem(text, length, OUR_CALL, strlen(OUR_CALL)) : NULL;
        const int before = name != NULL ? (int)(name - text) : (int)length;
        const int after = name != NULL ? before + (int)strlen(OUR_CALL) : before;
        (void)fprintf(stream, "%.*s%s%.*s", before, text, name != NULL ? first_call : "",
                      (int)length - after, text + after);
        (void)fflush(stream);
    }
    return (ssize_t)length;
}

/* In the name, cuBLASLt expands %i to the process id. */
static FILE *open_users_stream(void) {
    const char *at = secure_getenv(CUDALOG_CUBLAS_FILE);
    char path[PATH_MAX];
    cudalog_buffer out = cudalog_buffer_over(path, sizeof path);
    while (at != NULL && *at != '\0') {
        if (cudalog_scan_literal(&at, "%i")) {
            cudalog_put_signed(&out, getpid());
        } else {
            cudalog_put_char(&out, *at++);
        }
    }
    return cudalog_buffer_end(&out) != 0 ? fopen(path, "we") : stdout;
}

/* A level stands for every message up to it. */
static int users_mask(void) {
    uint32_t level = 0;
    uint32_t mask = 0;
    cudalog_value_to_number(cudalog_value_from_environment(CUDALOG_CUBLAS_LEVEL), 30, &level);
    cudalog_value_to_number(cudalog_value_from_environment(CUDALOG_CUBLAS_MASK), INT_MAX, &mask);
    return (int)(level != 0 ? (1U << level) - 1 : mask);
}

static void on_first_use(cudalog_cublas_setter set_mask, bool sets_logger_up) {
    const bool users_log = sets_logger_up || cudalog_cublas_has_own_log();
    const int mask = users_log ? users_mask() : CUDALOG_CUBLAS_ERROR_BIT;
    in_own_call = true;
    set_mask(mask);
    in_own_call = false;
    if (users_log && users_stream == NULL) {
        drop_next = (mask & CUDALOG_CUBLAS_CALL_BIT) == 0;
        users_stream = open_users_stream();
    }
}

/* The setter of the library at this address, if that awaits its first call. */
static cudalog_cublas_setter take_setter(const void *library) {
    const uintptr_t own = cudalog_find_export(cudalog_locate(library), OUR_CALL);
    cudalog_cublas_setter taken = NULL;
    for (size_t i = 0; i < CUDALOG_COUNT_OF(awaiting_use); i++) {
        cudalog_cublas_setter setter = awaiting_use[i];
        if ((uintptr_t)setter == own &&
            atomic_compare_exchange_strong(&awaiting_use[i], &setter, NULL)) {
            taken = setter;
        }
    }
    return taken;
}

static void on_log(int level, const char *function, const char *message) {
    const void *const library = __builtin_return_address(0);
    first_call = level == CUDALOG_CUBLAS_CALL && !in_own_call ? NULL : first_call;
    if (first_call != NULL && strcmp(function, OUR_CALL) == 0) {
        function = first_call;
    }
    cudalog_cublas_hear(cudalog_trampoline, level, function, message, library);
    if (level == CUDALOG_CUBLAS_ERROR || in_own_call) {
        return;
    }
    const bool is_call = level == CUDALOG_CUBLAS_CALL;
    const bool sets_logger_up = cudalog_starts_with(function, LOGGER_FUNCTIONS);
    const cudalog_cublas_setter set_mask = is_call ? take_setter(library) : NULL;
    if (set_mask != NULL) {
        on_first_use(set_mask, sets_logger_up);
        first_call = function;
    }
    /* We did not ask for this, so the program has raised the level since its first call. */
    if (!is_call && users_stream == NULL) {
        users_stream = stdout;
    }
}

void cudalog_cublas_share(void *library) {
    /* A callback cannot be read back, so a program that may have set one keeps the logger. */
    if (cudalog_cublas_has_own_log() || cudalog_any_module_imports(LOGGER_FUNCTIONS)) {
        return;
    }
    FILE *const stream = fopencookie(NULL, "w", (cookie_io_functions_t){.write = pass_on});
    if (stream != NULL) {
        (void)setvbuf(stream, NULL, _IONBF, 0);
        in_own_call = true;
        awaiting_use[hooked_count++ % CUDALOG_COUNT_OF(awaiting_use)] = cudalog_cublas_hook(
            library, on_log, stream, CUDALOG_CUBLAS_ERROR_BIT | CUDALOG_CUBLAS_CALL_BIT);
        in_own_call = false;
    }
}

void cudalog_cublas_accept_from_linked_copies(void) {
    wanted = true;
}

__attribute__((visibility("default"))) void cudalog_injected_hear_cublas(int level,
                                                                         const char *function,
                                                                         const char *message,
                                                                         const void *address) {
    if (wanted) {
        cudalog_cublas_hear(cudalog_trampoline, level, function, message, address);
    }
}
