#include "library/track/cupti.h"

#include "library/base/path.h"
#include "library/base/scan.h"
#include "library/sources/driver.h"
#include "library/sources/libraries.h"
#include "library/sources/switches.h"

#include <glob.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/auxv.h>

enum {
    IDS = 1024
};

typedef void (*callback)(void *unused, int domain, uint32_t id, const cudalog_cupti_call *data);
typedef int (*subscriber)(void **handle, callback function, void *unused,
                          const cudalog_cupti_subscriber *self);
typedef int (*enabler)(uint32_t enable, void *handle, int domain, uint32_t id);

static void *cupti;
static cudalog_call_listener tell;
static uint8_t row_of_id[IDS];

_Static_assert(CUDALOG_CALL_KINDS <= UINT8_MAX, "a row's number is a byte");

/* CUPTI has the arguments in a struct. Only a launch's has two in one word. */
static void on_callback(void *unused, int domain, uint32_t id, const cudalog_cupti_call *data) {
    (void)unused, (void)domain;
    const bool has_returned = data->site == CUDALOG_CUPTI_EXIT;
    cudalog_driver_call call = {.kind = &cudalog_call_kinds[row_of_id[id % IDS]],
                                .words = data->arguments,
                                .kept = data->kept,
                                .has_returned = has_returned,
                                .result = has_returned ? *data->result : 0};
    uint64_t words[CUDALOG_MOST_WORDS];
    if (call.kind->effect == CUDALOG_DOES_LAUNCH) {
        const cudalog_launch_config *const shape = (const void *)(call.words + 1);
        words[0] = call.words[0];
        for (size_t i = 0; i < 3; i++) {
            words[1 + i] = shape->grid_dim[i];
            words[4 + i] = shape->block_dim[i];
        }
        for (size_t i = call.kind->stream_word; i < call.kind->word_count; i++) {
            words[i] = call.words[i - 3];
        }
        call.words = words;
    }
    if (call.kind->effect <= CUDALOG_DOES_LAUNCH_EX) {
        call.kernel = data->kernel != NULL ? data->kernel : "";
    }
    tell(&call);
}

static void take(void *library) {
    cupti = library;
}

/* With "" for `root` and `folder`, the loader searches. */
static void try_place(const char *root, const char *folder, const char *name,
                      cudalog_buffer *tried) {
    if (cupti != NULL || root == NULL) {
        return;
    }
    char path[PATH_MAX];
    cudalog_buffer out = cudalog_buffer_over(path, sizeof path);
    cudalog_put_joined_path(&out, root, folder);
    cudalog_put(&out, name);
    cudalog_buffer_end(&out);
    cupti = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    cudalog_put(tried, ", ");
    cudalog_put(tried, path);
    cudalog_put(tried, strchr(path, '/') == NULL ? " on the library path" : "");
}

/* A program in the bin folder of a Python environment gets the CUPTI that pip put there. It is the
 * one that PyTorch will want, if that is imported later. */
static void try_python_environment(const char *name, cudalog_buffer *tried) {
    const char *const program =
        (const char *)getauxval(AT_EXECFN); // NOLINT(performance-no-int-to-ptr)
    const size_t folder = (size_t)(basename(program) - program);
    if (cupti != NULL || getauxval(AT_SECURE) != 0 || folder < strlen("/bin/") ||
        !cudalog_starts_with(program + folder - strlen("/bin/"), "/bin/")) {
        return;
    }
    char pattern[PATH_MAX];
    cudalog_buffer out = cudalog_buffer_over(pattern, sizeof pattern);
    cudalog_put_bytes(&out, program, folder - strlen("bin/"));
    cudalog_put(&out, "lib/python3*/site-packages/nvidia/*/lib/");
    cudalog_put(&out, name);
    cudalog_buffer_end(&out);
    glob_t found = {0};
    try_place("", "", glob(pattern, 0, NULL, &found) == 0 ? found.gl_pathv[0] : pattern, tried);
    globfree(&found);
}

/* One that the program has loaded comes first, since two in a process get in each other's way. A
 * CUPTI works with drivers of its own major version and later ones. */
static void find(cudalog_buffer *tried) {
    const char *const roots[] = {secure_getenv("CUDA_HOME"), "/usr/local/cuda"};
    cudalog_put(tried, "the program's libraries");
    cudalog_each_library(CUDALOG_CUPTI_PREFIX, take);
    for (int32_t major = cudalog_driver_version() / 1000; major >= 12; major--) {
        char name[32];
        cudalog_buffer out = cudalog_buffer_over(name, sizeof name);
        cudalog_put(&out, CUDALOG_CUPTI_PREFIX ".so.");
        cudalog_put_signed(&out, major);
        cudalog_buffer_end(&out);
        try_python_environment(name, tried);
        try_place("", "", name, tried);
        for (size_t i = 0; i < CUDALOG_COUNT_OF(roots); i++) {
            try_place(roots[i], "lib64/", name, tried);
            try_place(roots[i], "extras/CUPTI/lib64/", name, tried);
        }
    }
}

/* Since CUPTI 13, a tool that is refused is given the name of the one that came first. The older
 * call takes no such argument, and passes over it. */
static int subscribe(void **subscription) {
    subscriber begin = CUDALOG_FUNCTION(subscriber, cupti, "cuptiSubscribe_v2");
    if (begin == NULL) {
        begin = CUDALOG_FUNCTION(subscriber, cupti, "cuptiSubscribe");
    }
    (void)dlerror();
    const cudalog_cupti_subscriber self = {.size = sizeof self, .name = "cudalog's tracking"};
    return begin != NULL ? begin(subscription, on_callback, NULL, &self) : -1;
}

/* CUPTI gives each context 10 MB of buffers for activity records, and never frees them. We ask for
 * no such records. */
static void shrink_buffers(void) {
    typedef int (*setter)(int attribute, size_t *size, size_t *value);
    const setter set = CUDALOG_FUNCTION(setter, cupti, "cuptiActivitySetAttribute");
    (void)dlerror();
    if (set != NULL) {
        set(CUDALOG_CUPTI_BUFFER_SIZE, &(size_t){sizeof(size_t)}, &(size_t){32 << 10});
        set(CUDALOG_CUPTI_FIRST_BUFFERS, &(size_t){sizeof(size_t)}, &(size_t){1});
    }
}

cudalog_status cudalog_cupti_listen(cudalog_call_listener listener, cudalog_buffer *problem) {
    if (cudalog_dumps_are_on()) {
        return CUDALOG_ERR_CORE_DUMPS;
    }
    const size_t start = problem->length;
    cudalog_put(problem, "CUPTI was not found; add its folder to LD_LIBRARY_PATH. Looked at ");
    find(problem);
    const enabler enable =
        cupti != NULL ? CUDALOG_FUNCTION(enabler, cupti, "cuptiEnableCallback") : NULL;
    (void)dlerror();
    if (enable == NULL) {
        return CUDALOG_ERR_NO_CUPTI;
    }
    problem->length = start;
    void *subscription;
    const int result = subscribe(&subscription);
    if (result != 0) {
        cudalog_put(problem, "CUPTI refused with error ");
        cudalog_put_signed(problem, result);
        cudalog_put(problem, ". It needs a GPU, and serves one tool at a time: no profiler.");
        return CUDALOG_ERR_CUPTI_REFUSED;
    }
    shrink_buffers();
    tell = listener;
    for (size_t i = 0; i < CUDALOG_CALL_KINDS; i++) {
        const cudalog_call_kind *const kind = &cudalog_call_kinds[i];
        row_of_id[kind->id] = (uint8_t)i;
        if (kind->effect != CUDALOG_DOES_LOOK_UP) { /* an older CUPTI refuses a newer call's id */
            enable(1, subscription, CUDALOG_CUPTI_DRIVER_DOMAIN, kind->id);
        }
    }
    return CUDALOG_OK;
}
