#include "library/incident/builtin_rules.h"

#include "library/base/buffer.h"
#include "library/base/glob.h"
#include "library/base/scan.h"
#include "library/incident/codes.h"

/* What the compiler says around a kernel that has no code for this GPU. Drivers differ in whether
 * "to get more information" ends a line or has its own. */
static const char *const NO_CODE_FOR_GPU[] = {
    "Error handling fatbinary*", "No available relocatable PTX entries for GPU",
    "No device code available for GPU ISA *", "To get more information*", NULL};

/* `api` is a name without its suffix, or "*". The lines are globs. The cause must have `line`, and
 * beside it only lines of `others`: with any line more, the incident is something else, and stays
 * primary. */
typedef struct {
    const char *api;
    int32_t code;
    const char *line;
    const char *const *others;
} rule;

/* In order of code: the search stops at the first larger one. */
static const rule RULES[] = {
    /* Loading a library, as CuPy's matrix product does, looks for the compiler's internal helpers
     * among its kernels. No call fails. */
    {"", 0, "Kernel ($__internal_*) cannot be found in library", NULL},

    /* cuDNN registers some kernels twice, under its own namespaces. A program's own duplicates can
     * make it run the wrong code, and stay primary. */
    {"", 0, "Duplicate entry kernels named \"_ZN??cutlass*_cudnn*", NULL},
    {"", 0, "Duplicate entry kernels named \"_ZN5cudnn*", NULL},

    /* A copy between two GPUs tries the stream against each side's context, and then works. */
    {"", 0, "CUDA Stream does not belong to the expected context", NULL},

    /* Bindings that are newer than the driver ask for every entry point they know, and do without
     * the ones that they are refused. */
    {"cuGetProcAddress", CUDALOG_CUDA_ERROR_INVALID_VALUE,
     "cudaVersion argument (*) exceeds the driver version (*)", NULL},

    /* Before CUDA 13.2, a kernel's parameters are counted by asking for one too many. */
    {"cuFuncGetParamInfo", CUDALOG_CUDA_ERROR_INVALID_VALUE, "*", NULL},
    {"cuKernelGetParamInfo", CUDALOG_CUDA_ERROR_INVALID_VALUE, "*", NULL},

    /* cuda.core grants a new memory pool to the device that owns it, which has access already. */
    {"cuMemPoolSetAccess", CUDALOG_CUDA_ERROR_INVALID_DEVICE,
     "Modifying accessibility of memory pool on owning device is not supported", NULL},

    /* The runtime asks for the current device to learn whether this thread has a context yet. The
     * same cause from any other API is a real mistake. */
    {"cuCtxGetDevice", CUDALOG_CUDA_ERROR_INVALID_CONTEXT,
     "No CUDA context is current to the calling thread", NULL},

    /* NCCL tries each of its symmetric-memory kernels, some built only for newer GPUs, and keeps
     * the ones that load. Any other kernel with no code for this GPU is a wrong build. */
    {"*", CUDALOG_CUDA_ERROR_NO_BINARY_FOR_GPU,
     "Kernel (_Z*ncclSym*DevKernel_*) cannot be found in library due to compilation error*",
     NO_CODE_FOR_GPU},

    /* Nothing tells whether peer access is on, so libraries switch it on regardless. */
    {"cuCtxEnablePeerAccess", CUDALOG_CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED, "*", NULL},

    /* PyTorch's expandable segments ask for memory with a fabric handle, and use another type of
     * handle where that is not permitted. Running out of memory is code 2, and stays primary. */
    {"cuMemCreate", CUDALOG_CUDA_ERROR_NOT_PERMITTED, "Failed to allocate physical memory", NULL},

    /* The documented way to update a graph is to try, and to instantiate it anew if refused. */
    {"cuGraphExecUpdate", CUDALOG_CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE, "*", NULL},
};

/* Every failing call comes here, and a glob would add a tenth to its time. */
static bool covers_api(const rule *candidate, const char *api) {
    const char *name = candidate->api;
    while (*name != '\0' && *name == *api) {
        name++, api++;
    }
    return *name == '*' || (*name == '\0' && (*api == '\0' || *api == '_'));
}

static bool is_among(const char *const *globs, const char *line, size_t length) {
    while (globs != NULL && *globs != NULL && !cudalog_glob(*globs, line, length)) {
        globs++;
    }
    return globs != NULL && *globs != NULL;
}

static bool covers_cause(const rule *candidate, const char *cause) {
    if (candidate->others == NULL && candidate->line[0] != cause[0] && candidate->line[0] != '*') {
        return false;
    }
    bool has_line = false;
    for (const char *line = cause;;) {
        const char *const end = cudalog_next_or_end(line, '\n');
        if (cudalog_glob(candidate->line, line, (size_t)(end - line))) {
            has_line = true;
        } else if (!is_among(candidate->others, line, (size_t)(end - line))) {
            return false;
        }
        if (*end == '\0') {
            return has_line;
        }
        line = end + 1;
    }
}

bool cudalog_matches_builtin_rule(const cudalog_record *incident) {
    for (size_t i = 0; i < CUDALOG_COUNT_OF(RULES) && RULES[i].code <= incident->code; i++) {
        if (RULES[i].code == incident->code && covers_api(&RULES[i], incident->api) &&
            covers_cause(&RULES[i], incident->cause)) {
            return true;
        }
    }
    return false;
}
