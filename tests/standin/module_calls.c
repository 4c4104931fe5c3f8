#include "module_calls.h"

#include "gpu.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define JIT_FAILED "JIT compilation failed"

enum {
    INVALID_PTX = 218,
    INVALID_HANDLE = 400,
    ERROR_LOG_OPTION = 5, /* its size is the next option */
    /* From cupti_driver_cbid.h. */
    MODULE_LOAD_DATA = 19,
    MODULE_LOAD_DATA_EX = 20,
    LIBRARY_LOAD_DATA = 678
};

static int fail(unsigned id, const char *function, const void *image, const int *options,
                void **values) {
    char line[100];
    if (options != NULL && options[0] == ERROR_LOG_OPTION) {
        (void)snprintf(values[0], (size_t)values[1], "%s",
                       "ptxas application ptx input, line 2; warning : Unused\n"
                       "ptxas application ptx input, line 7; fatal   : Parsing error near 'left'\n"
                       "ptxas fatal   : Ptx assembly aborted due to errors");
    }
    const int result = id == LIBRARY_LOAD_DATA && getenv("STANDIN_LAZY") != NULL ? 0 : INVALID_PTX;
    standin_log(0, JIT_FAILED, strlen(JIT_FAILED));
    if (result != 0) {
        (void)snprintf(line, sizeof line, "Returning 218 (CUDA_ERROR_INVALID_PTX) from %s",
                       function);
        standin_log(0, line, strlen(line));
    }
    if (standin_callback != NULL) {
        const cudalog_cupti_call call = {.site = CUDALOG_CUPTI_EXIT,
                                         .function = function,
                                         .arguments = (const void *[]){NULL, image},
                                         .result = &result};
        standin_callback(CUDALOG_CUPTI_DRIVER_DOMAIN, id, &call);
    }
    return result;
}

static int unload(const uint64_t *words) {
    (void)words;
    return 0;
}

int cuLibraryUnload(void *library) {
    return standin_call(680, __func__, (const uint64_t[]){(uintptr_t)library}, unload);
}

int cuModuleLoadData(void **module, const void *image) {
    (void)module;
    return getenv("STANDIN_LOADS") != NULL ? 0
                                           : fail(MODULE_LOAD_DATA, __func__, image, NULL, NULL);
}

/* The stand-in's kernels are their names. */
int cuModuleGetFunction(const char **kernel, void *module, const char *name) {
    (void)module;
    *kernel = name;
    return 0;
}

static int get_kernel(const uint64_t *words) {
    memcpy((void *)(uintptr_t)words[0], &words[2], sizeof words[2]); // NOLINT(*-no-int-to-ptr)
    return 0;
}

int cuLibraryGetKernel(const char **kernel, void *library, const char *name) {
    return standin_call(681, __func__,
                        (const uint64_t[]){(uintptr_t)kernel, (uintptr_t)library, (uintptr_t)name},
                        get_kernel);
}

int cuFuncGetName(const char **name, const char *function) {
    *name = function[0] != 'K' ? function : *name;
    return standin_logged(__func__, function[0] != 'K' ? 0 : INVALID_HANDLE);
}

int cuKernelGetName(const char **name, const char *kernel) {
    *name = kernel[0] == 'K' ? kernel : *name;
    return standin_logged(__func__, kernel[0] == 'K' ? 0 : INVALID_HANDLE);
}

/* It knows one call. A flag of 2 asks for the twin with a default stream for each thread. */
int cuGetProcAddress_v2(const char *name, void **found, int version, uint64_t flags, void *status) {
    (void)version, (void)status;
    *found = strcmp(name, "cuLaunchKernel") != 0 ? NULL
             : flags == 2                        ? __extension__(void *) cuLaunchKernel_ptsz
                                                 : __extension__(void *) cuLaunchKernel;
    return 0;
}

int cuModuleLoadDataEx(void **module, const void *image, unsigned count, const int *options,
                       void **values) {
    (void)module, (void)count;
    return fail(MODULE_LOAD_DATA_EX, __func__, image, options, values);
}

int cuLibraryLoadData(void **library, const void *image, const int *options, void **values,
                      unsigned count, int *library_options, void **library_values,
                      unsigned library_count) {
    (void)library, (void)count, (void)library_options, (void)library_values, (void)library_count;
    return fail(LIBRARY_LOAD_DATA, __func__, image, options, values);
}
