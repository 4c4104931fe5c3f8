/* A program that links cudalog and uses NVIDIA's libraries, as its arguments say, in order. */
#include "calls.h"

#include <cudalog/cudalog.h>

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define CALL(library, type, name) (__extension__(type) dlsym(library, name))

enum {
    CUDNN_ERRORS = 2, /* as a mask */
    LINE_SIZE = 4096
};

typedef void (*cudnn_callback)(int severity, void *data, const void *details, const char *message);

static void *cublas;
static void *cudnn;

static int print_record(void *state, const cudalog_record *record) {
    static char line[8 * LINE_SIZE];
    (void)state;
    cudalog_record_to_json(record, line, sizeof line);
    if (cudalog_watch_libraries(0) != CUDALOG_ERR_IN_SINK) {
        abort();
    }
    return puts(line) < 0;
}

static void add_sink(void) {
    static const cudalog_sink_vtable PRINTER = {.size = sizeof PRINTER, .write = print_record};
    static const cudalog_route ROUTE = {
        .size = sizeof ROUTE, .kinds = CUDALOG_KIND_INCIDENT, .call_sites = true};
    static cudalog_sink *sink;
    cudalog_sink_create(&PRINTER, NULL, &sink);
    cudalog_add_sink(sink, &ROUTE);
}

static void load(void) {
    cublas = dlopen("libcublasLt.so.13", RTLD_LAZY);
    cudnn = dlopen("libcudnn.so.9", RTLD_LAZY);
}

static void reload(void) {
    dlclose(cublas);
    dlclose(cudnn);
    load();
}

static void watch(void) {
    if (cudalog_watch_libraries(CUDALOG_SOURCE_CUBLAS | CUDALOG_SOURCE_CUDNN) != CUDALOG_OK) {
        abort();
    }
}

static void watch_cudnn(void) {
    cudalog_watch_libraries(CUDALOG_SOURCE_CUDNN);
}

static void watch_unknown(void) {
    printf("refused: %d\n", cudalog_watch_libraries(1U << 20) == CUDALOG_ERR_BAD_ARGUMENT);
}

static void fail_in_cublas(void) {
    typedef int (*setter)(void *, int, void *, size_t);
    CALL(cublas, setter, "cublasLtMatmulDescSetAttribute")(NULL, 1, NULL, 0);
}

static void fail_in_cudnn(void) {
    typedef int (*setter)(void *, int, int, int, int, int, int);
    static void *tensor;
    if (tensor == NULL) {
        CALL(cudnn, int (*)(void **), "cudnnCreateTensorDescriptor")(&tensor);
    }
    CALL(cudnn, setter, "cudnnSetTensor4dDescriptor")(tensor, 0, 0, -1, 1, 1, 1);
}

static void on_cudnn(int severity, void *data, const void *details, const char *message) {
    (void)severity, (void)details;
    printf("%s: %s\n", (const char *)data, message);
}

static void set_own_callback(void) {
    static char label[] = "own callback";
    CALL(cudnn, int (*)(unsigned, void *, cudnn_callback), "cudnnSetCallback")
    (CUDNN_ERRORS, label, on_cudnn);
}

static void explain(void) {
    char text[LINE_SIZE];
    cudalog_explain_last(text, sizeof text);
    printf("explained: %s\n", text);
}

static void say_what_is_loaded(void) {
    printf("loaded: %d\n", dlopen("libcublasLt.so.13", RTLD_LAZY | RTLD_NOLOAD) != NULL ||
                               dlopen("libcudnn.so.9", RTLD_LAZY | RTLD_NOLOAD) != NULL);
}

static void go_on_in_child(void) {
    int status = 0;
    (void)fflush(stdout);
    if (fork() != 0) {
        wait(&status);
        exit(status != 0);
    }
}

static void fail_at_exit(void) {
    (void)atexit(fail_in_cublas);
    (void)atexit(fail_in_cudnn);
}

static void fail_to_load(void) {
    void *module;
    init_driver(0);
    DRIVER_CALL(int (*)(void **, const void *), "cuModuleLoadData")(&module, "bad PTX");
}

static void start(void) {
    cudalog_register();
}

static void stop(void) {
    cudalog_unregister();
}

static void enter_scope(void) {
    cudalog_scope_push("step 12");
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*act)(void);
    } STEPS[] = {
        {"register", start},
        {"unregister", stop},
        {"sink", add_sink},
        {"scope", enter_scope},
        {"load", load},
        {"reload", reload},
        {"watch", watch},
        {"watch-cudnn", watch_cudnn},
        {"unknown", watch_unknown},
        {"cublas", fail_in_cublas},
        {"cudnn", fail_in_cudnn},
        {"callback", set_own_callback},
        {"explain", explain},
        {"loaded", say_what_is_loaded},
        {"fork", go_on_in_child},
        {"at-exit", fail_at_exit},
        {"bad-module", fail_to_load},
    };
    for (int i = 1; i < argc; i++) {
        size_t step = 0;
        while (strcmp(STEPS[step].name, argv[i]) != 0) {
            if (++step == sizeof STEPS / sizeof STEPS[0]) {
                abort();
            }
        }
        STEPS[step].act();
    }
    return 0;
}
