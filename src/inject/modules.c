#include "inject/modules.h"

#include "inject/answers.h"
#include "inject/calls.h"
#include "inject/image.h"
#include "inject/protocol.h"
#include "library/base/scan.h"
#include "library/os/thread.h"
#include "library/sources/driver.h"
#include "library/sources/libraries.h"

#include <errno.h>
#include <stdatomic.h>

enum {
    IMAGE_WORD = 1, /* among the arguments of each call that loads */
    JIT_ERROR_LOG_BUFFER = 5,
    JIT_ERROR_LOG_BUFFER_SIZE = 6,
    LOG_SIZE = 64 * 1024,
    LONGEST_QUOTE = 400
};

typedef int (*module_loader)(void **module, const void *image, unsigned count, int *options,
                             void **values);
typedef int (*library_loader)(void **library, const void *image, int *options, void **values,
                              unsigned count, int *library_options, void **library_values,
                              unsigned library_count);
typedef int (*unloader)(void *handle);

/* Too large for a stack that may be small. */
typedef struct {
    char log[LOG_SIZE];
    char path[PATH_MAX];
    char note[PATH_MAX];
} workspace;

static char folder[PATH_MAX];
static struct {
    module_loader load_module;
    library_loader load_library;
    unloader unload_module;
    unloader unload_library;
} driver;
static CUDALOG_THREAD_LOCAL bool reloading;

/* Under lazy loading, cuLibraryLoadData succeeds for PTX that did not compile, and leaves the error
 * to the first use of a kernel. Only the driver's log tells, during the call. */
static CUDALOG_THREAD_LOCAL bool compiler_failed;

/* Hashes of the images dealt with, which the folder could not hold more of. 0 is a free slot. */
static _Atomic uint64_t seen[CUDALOG_MOST_STORED_FILES / 2 + 1];

__attribute__((visibility("default"))) bool cudalog_injected_is_reloading(void) {
    return reloading;
}

static bool is_new(uint64_t hash) {
    for (size_t i = 0; i < CUDALOG_COUNT_OF(seen); i++) {
        uint64_t other = 0;
        if (atomic_compare_exchange_strong(&seen[i], &other, hash | 1)) {
            return true;
        }
        if (other == (hash | 1)) {
            break;
        }
    }
    return false;
}

/* The compiler's errors go only to a caller that gives a buffer, so we load the image again. */
static void ask_compiler(const cudalog_driver_call *load, char log[LOG_SIZE]) {
    const void *const image = cudalog_pointer_argument(load, IMAGE_WORD);
    const bool as_library = load->kind->effect == CUDALOG_DOES_LOAD_LIBRARY; /* needs no context */
    int options[] = {JIT_ERROR_LOG_BUFFER, JIT_ERROR_LOG_BUFFER_SIZE};
    void *values[] = {log, (void *)(LOG_SIZE - 2)}; // NOLINT(performance-no-int-to-ptr)
    void *handle = NULL;
    reloading = true;
    const int result = as_library
                           ? driver.load_library(&handle, image, options, values, 2, NULL, NULL, 0)
                           : driver.load_module(&handle, image, 2, options, values);
    if (result == 0) {
        (as_library ? driver.unload_library : driver.unload_module)(handle);
    }
    reloading = false;

    cudalog_buffer out = {log, LOG_SIZE, strlen(log)};
    if (out.length == 0) {
        cudalog_put(&out, "The compiler reported no error; the call returned ");
        cudalog_put_signed(&out, load->result);
    }
    cudalog_put(&out, log[out.length - 1] != '\n' ? "\n" : "");
    cudalog_buffer_end(&out);
}

/* Warnings can come before the first error. */
static void put_first_error(cudalog_buffer *out, const char *log) {
    const char *line = log;
    for (const char *at = log; *at != '\0'; at += strcspn(at, "\n"), at += *at != '\0') {
        const size_t length = strcspn(at, "\n");
        if (memmem(at, length, "error ", 6) != NULL || memmem(at, length, "fatal ", 6) != NULL) {
            line = at;
            break;
        }
    }
    const size_t length = strcspn(line, "\n");
    cudalog_put_bytes(out, line, length < LONGEST_QUOTE ? length : LONGEST_QUOTE);
}

static void put_failed_save(cudalog_buffer *out, int error) {
    char reason[128];
    cudalog_put(out, "It could not be saved in ");
    cudalog_put(out, folder);
    cudalog_put(out, ": ");
    cudalog_put(out, error == ERANGE ? "the folder has reached its bound; empty it"
                                     : strerror_r(error, reason, sizeof reason));
}

/* The note has two lines: what failed, and where it is now. */
static void save(const cudalog_driver_call *load, const cudalog_image *image, int error,
                 workspace *work) {
    ask_compiler(load, work->log);
    error = error != 0 ? error : cudalog_store_module(folder, image, work->log, work->path);
    cudalog_buffer out = cudalog_buffer_over(work->note, sizeof work->note);
    cudalog_put(&out, load->kind->name);
    cudalog_put(&out, " could not load a module: ");
    put_first_error(&out, work->log);
    cudalog_put_char(&out, '\n');
    if (error == 0) {
        cudalog_put(&out, "Saved, beside a .log of the compiler's errors, as ");
        cudalog_put(&out, work->path);
    } else {
        put_failed_save(&out, error);
    }
    cudalog_buffer_end(&out);
    cudalog_note_or_say(CUDALOG_NOTE_MODULE, work->note);
}

static int on_driver_line(void *state, const cudalog_record *line) {
    (void)state;
    compiler_failed = compiler_failed || cudalog_starts_with(line->text, "JIT compilation failed");
    return 0;
}

static void on_call(const cudalog_driver_call *load) {
    const uint8_t effect = load->kind->effect;
    if ((effect != CUDALOG_DOES_LOAD_MODULE && effect != CUDALOG_DOES_LOAD_LIBRARY) ||
        load->words[IMAGE_WORD] == 0) {
        return;
    }
    const bool failed = load->has_returned && (load->result != 0 || compiler_failed);
    compiler_failed = false;
    if (reloading || !failed) {
        return;
    }
    const int saved_errno = errno;
    const int cancel_state = cudalog_hold_cancel();
    cudalog_image image;
    const int error = cudalog_image_copy(cudalog_pointer_argument(load, IMAGE_WORD), &image);
    /* The driver may have refused the call before it looked at an image that is not there. */
    if (error != EFAULT &&
        is_new(error == 0 ? cudalog_image_hash(&image) : load->words[IMAGE_WORD])) {
        workspace *const work = calloc(1, sizeof *work);
        if (work != NULL) {
            save(load, &image, error, work);
        } else {
            cudalog_note_or_say(
                CUDALOG_NOTE_MODULE,
                "A module failed to load, and there was no memory to save it with.");
        }
        free(work);
    }
    free(image.bytes);
    cudalog_restore_cancel(cancel_state);
    errno = saved_errno;
}

void cudalog_modules_start(void) {
    const char *const named = secure_getenv(CUDALOG_MODULES_VARIABLE);
    if (named == NULL || named[0] == '\0' || folder[0] != '\0') {
        return;
    }
    cudalog_copy_string(folder, sizeof folder, named);
    void *const library = dlopen(CUDALOG_DRIVER_NAME, RTLD_LAZY | RTLD_NOLOAD);
    driver.load_module = CUDALOG_FUNCTION(module_loader, library, "cuModuleLoadDataEx");
    driver.load_library = CUDALOG_FUNCTION(library_loader, library, "cuLibraryLoadData");
    driver.unload_module = CUDALOG_FUNCTION(unloader, library, "cuModuleUnload");
    driver.unload_library = CUDALOG_FUNCTION(unloader, library, "cuLibraryUnload");

    static char problem[PATH_MAX];
    cudalog_buffer out = cudalog_buffer_over(problem, sizeof problem);
    cudalog_put(&out, "--modules is off. ");
    const size_t length = out.length;
    const cudalog_status status = cudalog_listen_to_calls(on_call, &out);
    if (status == CUDALOG_OK) {
        cudalog_add_own_sink(
            on_driver_line, &(const cudalog_route){.size = sizeof(cudalog_route), .passive = true});
    } else {
        cudalog_put(&out, out.length == length ? cudalog_status_string(status) : "");
        cudalog_buffer_end(&out);
        cudalog_note_or_say(CUDALOG_NOTE_MODULE, problem);
    }
}
