#include "library/incident/advice.h"

#include "library/base/buffer.h"
#include "library/base/glob.h"
#include "library/incident/codes.h"

#define HOST_MEMORY                                                                              \
    "There is not enough host memory to pin for this request, whatever the GPU has free; check " \
    "its size, the machine's free memory, and the limits of the container and of ulimit -l."
#define SHARED_GPU                                                                             \
    "Two ranks are on one GPU; select a device for each rank, by its local rank, before NCCL " \
    "starts, and start no more ranks on a host than it has GPUs."
#define NO_ROOM_TO_START                                                                           \
    "There is too little memory to start CUDA at all; check with nvidia-smi what other processes " \
    "hold on the GPU, and that ulimit -v does not limit the address space."

/* Advice that fits a call better than its code's row does, in order of code. API and cause are
 * globs, and the first row that matches is taken. A NULL hint keeps the code's own. */
typedef struct {
    cudalog_source source;
    int32_t code;
    const char *api;
    const char *cause;
    cudalog_blame blame;
    const char *hint;
} special_advice;

static const special_advice WITH_NO_CODE[] = {
    {CUDALOG_SOURCE_NCCL, 0, "*", "*Duplicate GPU detected*", CUDALOG_BLAME_UNKNOWN, SHARED_GPU},
    {CUDALOG_SOURCE_NCCL, 0, "*", "*Multiple ?anks * the same GPU*", CUDALOG_BLAME_UNKNOWN,
     SHARED_GPU},
    {CUDALOG_SOURCE_NCCL, 0, "*", "*: no *interface found*", CUDALOG_BLAME_SETUP,
     "NCCL found no network interface. Compare NCCL_SOCKET_IFNAME with what ip address lists."},
    {CUDALOG_SOURCE_NCCL, 0, "*", "*/dev/shm/nccl*No space left*", CUDALOG_BLAME_SETUP,
     "/dev/shm is too small for NCCL. In a container, raise it with --shm-size or --ipc=host."},
    {CUDALOG_SOURCE_NCCL, 0, "*", "*/dev/shm/nccl*", CUDALOG_BLAME_UNKNOWN,
     "NCCL could not set up shared memory. Check the room in /dev/shm, which a container keeps "
     "small unless it is given --shm-size or --ipc=host."},
    {CUDALOG_SOURCE_NCCL, 0, "*", "Cuda failure*'out of memory'*", CUDALOG_BLAME_UNKNOWN,
     "NCCL's own buffers did not fit. They lie outside a framework's allocator, so leave some GPU "
     "memory free, and check that no other process holds it."},
    {CUDALOG_SOURCE_NCCL, 0, "*", "*closed by remote peer*", CUDALOG_BLAME_UNKNOWN,
     "Another rank ended first, or the network failed: look at that rank's output."},
    {CUDALOG_SOURCE_CUBLAS, 0, "*", "parameter number * had an illegal value",
     CUDALOG_BLAME_PROGRAM,
     "Most often a leading dimension is less than its matrix's number of rows: cuBLAS is "
     "column-major. Parameters count from 1, without the handle. A BLAS on the CPU prints the same "
     "line."},
    {CUDALOG_SOURCE_DRIVER, 0, "", "JIT compilation failed*", CUDALOG_BLAME_UNKNOWN,
     "Some PTX did not compile, and its kernels will fail when they are first wanted. Rerun under "
     "cudalog run --modules DIR to get the compiler's error and its line."},
};

static const special_advice WITH_CODE[] = {
#define DRIVER(name) CUDALOG_SOURCE_DRIVER, CUDALOG_##name
    /* The driver can say that 49152 bytes exceed 49152, because it leaves the static part out. */
    {DRIVER(CUDA_ERROR_INVALID_VALUE), "*", "Requested dynamic shared memory size*",
     CUDALOG_BLAME_PROGRAM,
     "The kernel's static and dynamic shared memory count together against the limit; to pass 48 "
     "KB, raise cudaFuncAttributeMaxDynamicSharedMemorySize with cudaFuncSetAttribute, up to what "
     "the GPU allows."},
    {DRIVER(CUDA_ERROR_INVALID_VALUE), "cuMemFree*", "", CUDALOG_BLAME_PROGRAM,
     "Check that the pointer is the start of an allocation of the matching kind, and that it was "
     "not freed already."},
    {DRIVER(CUDA_ERROR_INVALID_VALUE), "cuTensorMapEncode*", "", CUDALOG_BLAME_PROGRAM,
     "Check that the address and every stride are multiples of 16 bytes, and that no side of the "
     "box passes 256."},
    {DRIVER(CUDA_ERROR_OUT_OF_MEMORY), "cuMemHost*", "*", CUDALOG_BLAME_UNKNOWN, HOST_MEMORY},
    {DRIVER(CUDA_ERROR_OUT_OF_MEMORY), "cuMemAllocHost*", "*", CUDALOG_BLAME_UNKNOWN, HOST_MEMORY},
    {DRIVER(CUDA_ERROR_OUT_OF_MEMORY), "cuInit", "*", CUDALOG_BLAME_UNKNOWN, NO_ROOM_TO_START},
    {DRIVER(CUDA_ERROR_OUT_OF_MEMORY), "cu*CtxCreate*", "*", CUDALOG_BLAME_UNKNOWN,
     NO_ROOM_TO_START},
    {DRIVER(CUDA_ERROR_OUT_OF_MEMORY), "cuDevicePrimaryCtxRetain*", "*", CUDALOG_BLAME_UNKNOWN,
     NO_ROOM_TO_START},
    {DRIVER(CUDA_ERROR_OUT_OF_MEMORY), "", "*", CUDALOG_BLAME_UNKNOWN, NULL},
    {DRIVER(CUDA_ERROR_OUT_OF_MEMORY), "cuMem*", "*", CUDALOG_BLAME_UNKNOWN, NULL},
    {DRIVER(CUDA_ERROR_OUT_OF_MEMORY), "cu*Array*Create*", "*", CUDALOG_BLAME_UNKNOWN, NULL},
    {DRIVER(CUDA_ERROR_OUT_OF_MEMORY), "*", "*", CUDALOG_BLAME_UNKNOWN,
     "The driver found too little memory for its own needs, such as a kernel's code or stack; "
     "leave some of the GPU's memory free, and check with nvidia-smi what holds it."},
    {DRIVER(CUDA_ERROR_NOT_INITIALIZED), "*", "*" CUDALOG_IN_WORKER, CUDALOG_BLAME_PROGRAM,
     "Most often the worker was forked after its parent had started CUDA, and so cannot use it. "
     "Keep a data loader's tensors on the CPU, or start workers with spawn."},
    {DRIVER(CUDA_ERROR_NOT_INITIALIZED), "", "*", CUDALOG_BLAME_UNKNOWN,
     "CUDA could not start. In a child that was forked after it had, start workers with spawn or "
     "exec. Otherwise run cudalog doctor on the job's environment."},
    {DRIVER(cudaErrorInsufficientDriver), "*", "Failed to load*", CUDALOG_BLAME_SETUP,
     "The CUDA runtime could not load a driver that it can use; install or update the NVIDIA "
     "driver, and check that a container has access to the GPUs."},
    {DRIVER(CUDA_ERROR_INVALID_DEVICE), "cuInit", "*", CUDALOG_BLAME_SETUP,
     "Check that CUDA_VISIBLE_DEVICES names each GPU once, and that nvidia-smi can reach them "
     "all."},
    {DRIVER(CUDA_ERROR_INVALID_HANDLE), "cuEventElapsedTime*", "*", CUDALOG_BLAME_PROGRAM,
     "Both events must have been recorded, and created with timing on."},
#undef DRIVER
};

static inline bool matches(const char *glob, const char *text) {
    return (glob[0] == '*' || glob[0] == text[0]) && cudalog_glob(glob, text, strlen(text));
}

static void advise_on_call(cudalog_record *incident, const cudalog_code *code) {
    const special_advice *row = incident->code != 0 ? WITH_CODE : WITH_NO_CODE;
    const special_advice *const end =
        row + (incident->code != 0 ? CUDALOG_COUNT_OF(WITH_CODE) : CUDALOG_COUNT_OF(WITH_NO_CODE));
    for (; row != end && row->code <= incident->code; row++) {
        if (row->code == incident->code && row->source == incident->source &&
            matches(row->cause, incident->cause) && matches(row->api, incident->api)) {
            incident->blame = row->blame;
            incident->hint = row->hint != NULL ? row->hint : code->hint;
            return;
        }
    }
}

void cudalog_advise(cudalog_record *incident) {
    const cudalog_code *const code =
        cudalog_code_row(incident->role != CUDALOG_ROLE_ROUTINE ? incident->code : 0);
    incident->blame = code->blame;
    incident->hint = code->hint;
    if (code->aftermath != CUDALOG_LEAVES_LOST_CONTEXT && cudalog_is_sticky(incident)) {
        incident->blame = CUDALOG_BLAME_UNKNOWN;
        incident->hint = "The context is lost to an earlier failure, and this call only repeats "
                         "that failure's code; look for the first error, and restart the process.";
    } else if (incident->role != CUDALOG_ROLE_ROUTINE) {
        advise_on_call(incident, code);
    }
    if (incident->role == CUDALOG_ROLE_FOLLOW_ON || incident->role == CUDALOG_ROLE_ROUTINE) {
        incident->hint = "";
    }
}
