#include "command/facts/survey.h"

#include "library/base/scan.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

/* How much of its number is CUDA's. */
typedef enum {
    OWN,
    MAJOR, /* CUDA 13.2 has cuBLAS 13.3 */
    BOTH
} numbering;

/* The first row that fits counts. */
static const struct {
    const char *pattern; /* of what stands between "lib" and ".so" */
    const char *family;
    numbering numbering;
} FAMILIES[] = {
    {"cuda", "cuda", OWN},
    {"cudart", "cudart", BOTH},
    {"cublas", "cublas", MAJOR},
    {"cublasLt", "cublas", MAJOR},
    {"nvrtc*", "nvrtc", BOTH},
    {"nvJitLink", "nvJitLink", BOTH},
    {"npp[cis]*", "npp", MAJOR},
    {"cupti", "cupti", OWN},
    {"cudnn*", "cudnn", OWN},
    {"nccl", "nccl", OWN},
    {"cufft*", "cufft", OWN},
    {"curand", "curand", OWN},
    {"cusolver*", "cusolver", OWN},
    {"cusparseLt", "cusparseLt", OWN},
    {"cusparse", "cusparse", OWN},
    {"cufile*", "cufile", OWN},
    {"cutensor*", "cutensor", OWN},
    {"cudss", "cudss", OWN},
    {"nvjpeg", "nvjpeg", OWN},
    {"nvshmem_host", "nvshmem", OWN},
    {"nvToolsExt", "nvToolsExt", OWN},
    {"nvinfer*", "nvinfer", OWN},
    {"nvonnxparser", "nvinfer", OWN},
    {"nvidia-ml", "nvidia-ml", OWN},
};

static void read_number(cudalog_library_name *name, numbering kind) {
    const char *at = name->number;
    int32_t major;
    int32_t minor = 0;
    if (cudalog_scan_up_to(&at, 9999, &major)) {
        (void)(cudalog_scan_literal(&at, ".") && cudalog_scan_up_to(&at, 99, &minor));
        name->major = major;
        name->cuda_version = kind == OWN ? 0 : major * 1000 + (kind == BOTH ? minor * 10 : 0);
    }
}

cudalog_library_name cudalog_name_of_library(const char *path) {
    cudalog_library_name name = {.number = "", .major = -1};
    const char *at = basename(path);
    const char *const ending = cudalog_scan_literal(&at, "lib") ? strstr(at, ".so") : NULL;
    char stem[64];
    if (ending == NULL || (ending[3] != '\0' && ending[3] != '.')) {
        return name;
    }
    (void)snprintf(stem, sizeof stem, "%.*s", (int)(ending - at), at);
    char *const dash = strrchr(stem, '-');
    name.is_renamed = dash != NULL && strspn(dash + 1, "0123456789abcdef") == 8;
    if (name.is_renamed) {
        *dash = '\0';
    }
    for (size_t i = 0; i < CUDALOG_COUNT_OF(FAMILIES) && name.family == NULL; i++) {
        if (fnmatch(FAMILIES[i].pattern, stem, 0) == 0) {
            name.family = FAMILIES[i].family;
            name.number = ending[3] != '\0' ? ending + 4 : "";
            read_number(&name, FAMILIES[i].numbering);
        }
    }
    return name;
}

bool cudalog_is_of_family(const char *path, const char *family) {
    const char *const own = cudalog_name_of_library(path).family;
    return own != NULL && strcmp(own, family) == 0;
}

bool cudalog_is_stub_path(const char *path) {
    return fnmatch("*/stubs/lib*", path, 0) == 0;
}

const char *cudalog_loaded_library(cudalog_texts libraries, const char *family) {
    CUDALOG_EACH(path, libraries) {
        if (cudalog_is_of_family(path, family)) {
            return path;
        }
    }
    return NULL;
}
