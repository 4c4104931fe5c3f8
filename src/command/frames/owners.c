#include "command/frames/owners.h"

#include "library/base/path.h"

#include <fnmatch.h>

#define RUNTIME CUDALOG_OWNER_RUNTIME
#define LIBC CUDALOG_OWNER_LIBC
#define CXX CUDALOG_OWNER_CXX
#define PYTHON CUDALOG_OWNER_PYTHON
#define HEADERS "CUDA's headers"

/* The first row that matches counts. Patterns are those of the shell, and spaces part them. */
typedef struct {
    const char *owner;
    const char *patterns;
} row;

#define END \
    { NULL, NULL }

/* By file name, wherever they lie. */
static const row LIBRARIES[] = {
    {RUNTIME, "libcudart[.-]* cudart64_*"},
    {"cuBLASLt", "libcublasLt[.-]* cublasLt64_*"},
    {"cuBLAS", "libcublas[.-]* libnvblas.* cublas64_*"},
    {"cuDNN", "libcudnn* cudnn*.dll"},
    {"NCCL", "libnccl[.-]*"},
    {"cuFFT", "libcufft* cufft64_*"},
    {"cuRAND", "libcurand[.-]*"},
    {"cuSOLVER", "libcusolver* cusolver64_*"},
    {"cuSPARSE", "libcusparse* cusparse64_*"},
    {"cuTENSOR", "libcutensor*"},
    {"cuFile", "libcufile*"},
    {"CUPTI", "libcupti[.-]*"},
    {"NVRTC", "libnvrtc* libnvJitLink*"},
    {"NVSHMEM", "libnvshmem*"},
    {"NPP", "libnpp[cis]*"},
    {"nvJPEG", "libnvjpeg*"},
    {"TensorRT", "libnvinfer* libnvonnxparser* nvinfer*.dll"},
    {CUDALOG_OWNER_DRIVER, "libcuda.so* libnvidia-* libnvcuvid.* libnvoptix.* libcudalog-front.so "
                           "nvcuda*.dll"},
    {"MPI", "libmpi[._-]* libmpich* libopen-pal.*"},
    {"cudalog", "libcudalog[.-]* cudalog.dll"},
    {"torch", "libtorch.so libtorch_c* libtorch_python.so libc10.so libc10_* torch_*.dll c10*.dll"},
    {"Triton", "__triton_launcher.* cuda_utils.*so"},
    {"ctypes", "_ctypes.*"},
    {PYTHON, "python python[0-9]* libpython[0-9]*"},
    {CXX, "libstdc++.so* libc++.so* libc++abi.so* libgcc_s.so*"},
    {LIBC, "libc.so* libc-2.* libpthread[.-]* libdl[.-]* ld-linux* ld-2.* libffi[.-]* libgomp[.-]* "
           "libomp.so* lib[alt]san.so* [[]vdso] ntdll.dll kernel32.dll "
           "[Kk]ernel[Bb]ase.dll ucrtbase*.dll msvcrt.dll"},
    {"unknown code", "[?]"},
    END};

/* A binary here is installed, and is known by its own name. */
static const char SYSTEM_FOLDERS[] =
    "/lib/* /lib64/* /usr/lib/* /usr/lib64/* /usr/bin/* /usr/local/lib/* /usr/local/lib64/* "
    "/usr/local/cuda*/* /opt/nvidia/* /nix/store/* */envs/*/lib/lib* */conda/lib/* "
    "*/miniconda*/lib/* */anaconda*/lib/* */miniforge*/lib/*";

/* Folders of installed packages that go by another name. */
static const row PACKAGES[] = {{"pytest", "_pytest pluggy"},
                               {"cupy", "cupy_backends cupyx"},
                               {"jax", "jaxlib jax_plugins jax_cuda*"},
                               {"Triton", "triton"},
                               END};

static const row SOURCE_FILES[] = {
    {RUNTIME, "*/cuda_runtime.h *.cudafe1.stub.c */crt/host_runtime.h"},
    {"Thrust", "*/include/thrust/* */cccl/thrust/*"},
    {"CUB", "*/include/cub/* */cccl/cub/*"},
    {"CUTLASS", "*/include/cutlass/* */include/cute/*"},
    {"torch", "*/libtorch/include/* */include/ATen/* */include/c10/*"},
    {"pybind11", "*/include/pybind11/*"},
    {"GoogleTest", "*/googletest/src/* */include/gtest/*"},
    {CXX, "*/include/c++/*"},
    {HEADERS, "/usr/local/cuda*/include/* */targets/*-linux/include/* */include/cccl/* "
              "*/include/crt/* */include/cuda/std/* */include/cuda/__* */cooperative_groups.h "
              "*/include/cooperative_groups/* */sm_[0-9][0-9]_*.hpp */device_*functions.hpp "
              "*/cuda_[bf][fp][0-9]*.hpp */__clang_cuda_*.h"},
    {"installed headers", "/usr/include/* /usr/local/include/* /usr/lib/gcc/*"},
    END};

/* Mangled names, of code that is linked into the user's binary or instantiated there. */
static const row FUNCTIONS[] = {
    {RUNTIME, "libcudart_static_* __cuda[A-Z]* _ZL[0-9][0-9]__cuda[A-Z]* *__device_stub_* "
              "_ZN6cudart* _ZL[0-9][0-9]__sti____cuda* _Z*16cudaLaunchKernelI*"},
    {"cuBLASLt", "libcublasLt_static_*"},
    {"cuBLAS", "libcublas_static_*"},
    {"NVIDIA's libraries", "libcu*_static_* libnv*_static_*"},
    {"Thrust", "_ZN6thrust* _ZNK6thrust* _ZZN6thrust* _ZZNK6thrust*"},
    {"CUB", "_ZN3cub* _ZNK3cub* _ZZN3cub* _ZZNK3cub*"},
    {HEADERS, "_ZN4cuda3std* _ZNK4cuda3std*"},
    {"pybind11", "_ZN8pybind11* _ZNK8pybind11* _ZZN8pybind11*"},
    {CXX, "_ZSt* _ZNSt* _ZNKSt* _ZZNSt* _ZN9__gnu_cxx*"},
    {PYTHON, "_PyEval_*"},
    {LIBC, "_start __libc_* __pthread_once* __clone* __interceptor_* ___interceptor_*"},
    END};

/* The user's functions can have such names too, so these count only where no file is known. The
 * mangled ones are the overloads in cuda_runtime.h. */
static const row FUNCTIONS_WITH_NO_FILE[] = {
    {RUNTIME, "cuda[A-Z]* _ZL[0-9][0-9]cuda[A-Z]* _Z[0-9][0-9]cuda[A-Z]*E9cudaError*"},
    {"cuBLASLt", "cublasLt[A-Z]*"},
    {"cuBLAS", "cublas[A-Z]*"},
    {"cuDNN", "cudnn[A-Z]*"},
    {"NCCL", "nccl[A-Z]*"},
    {"GoogleTest", "_ZN7testing*"},
    {LIBC, "start_thread clone clone3"},
    END};

static const row DEVICE_FUNCTIONS[] = {{HEADERS, "__assert* __trap __cuda_* __internal_*"}, END};

/* Thrust, CUB and CUTLASS are not here, since users build their kernels themselves. */
static const char SHIPPED_KERNELS[] =
    "_ZN2at* _ZN3c10* _ZN4c10d* _ZN*pytorch_flash* *fmha_cutlass* _ZN3xla* _ZN15stream_executor* "
    "_ZN10tensorflow* cupy_* ncclDevKernel* ncclKernel* _Z*ncclDevKernel* _Z*ncclKernel* nvjet_* "
    "sm[0-9]*_xmma_* ampere_* volta_* turing_* maxwell_* cudnn_* _ZN5cudnn* *cublas* *cusparse* "
    "_ZN7cutlass*Kernel*cutlass_[0-9]*";

/* Packages that, like the frameworks, only pass on what another's code asks for. */
static const char PLUMBING[] = "Triton ctypes numpy numba cuda pycuda tilelang accelerate wrapt";

static bool matches(const char *patterns, const char *text) {
    for (const char *at = patterns; *at != '\0'; at += strspn(at, " ")) {
        char pattern[64];
        const size_t length = strcspn(at, " ");
        cudalog_copy_string(pattern, length < sizeof pattern ? length + 1 : sizeof pattern, at);
        if (fnmatch(pattern, text, 0) == 0) {
            return true;
        }
        at += length;
    }
    return false;
}

void cudalog_set_owner(cudalog_call *call, const char *owner) {
    cudalog_copy_string(call->owner, sizeof call->owner, owner);
}

bool cudalog_is_owned_by(const cudalog_call *call, const char *owner) {
    return strcmp(call->owner, owner) == 0;
}

bool cudalog_is_commonplace(const char *owner) {
    return strcmp(owner, RUNTIME) == 0 || strcmp(owner, LIBC) == 0 || strcmp(owner, CXX) == 0 ||
           strcmp(owner, PYTHON) == 0;
}

const char *cudalog_framework_named(const char *owner) {
    static const char *const FRAMEWORKS[] = {"torch", "cupy", "jax", "tensorflow"};
    for (size_t i = 0; i < CUDALOG_COUNT_OF(FRAMEWORKS); i++) {
        if (strcmp(owner, FRAMEWORKS[i]) == 0) {
            return FRAMEWORKS[i];
        }
    }
    return "";
}

bool cudalog_is_plumbing(const cudalog_call *call) {
    const char *const in_package = cudalog_package_of(call->file);
    const bool is_one_file = in_package != NULL && strchr(in_package, '/') == NULL;
    return is_one_file || cudalog_is_commonplace(call->owner) ||
           cudalog_framework_named(call->owner)[0] != '\0' || matches(PLUMBING, call->owner);
}

static bool judge_by(const row *rows, const char *text, cudalog_call *call) {
    for (; text[0] != '\0' && rows->owner != NULL; rows++) {
        if (matches(rows->patterns, text)) {
            cudalog_set_owner(call, rows->owner);
            return true;
        }
    }
    return false;
}

/* "numpy" for "numpy/core/a.py" and for "numpy.libs/b.so". */
static void name_after(const char *path, cudalog_call *call) {
    cudalog_set_owner(call, path);
    call->owner[strcspn(call->owner, "/.")] = '\0';
    if (cudalog_is_own(call)) {
        cudalog_set_owner(call, "an installed package");
    }
}

/* Takes an owner as the library gives it. */
static bool take_owner(const char *owner, cudalog_call *call) {
    if (owner != NULL) {
        name_after(owner, call);
        judge_by(PACKAGES, call->owner, call);
    }
    return owner != NULL;
}

void cudalog_judge_module(cudalog_call *call) {
    const char *const path = call->module;
    if (!judge_by(LIBRARIES, cudalog_file_part(path), call) &&
        !take_owner(cudalog_owner_of_python_file(path, ""), call) &&
        matches(SYSTEM_FOLDERS, path)) {
        name_after(cudalog_file_part(path), call);
    }
}

static bool judge_source(cudalog_call *call) {
    return judge_by(SOURCE_FILES, call->file, call) ||
           take_owner(cudalog_package_of(call->file), call);
}

void cudalog_judge_host_call(cudalog_call *call) {
    cudalog_call judged = *call;
    if (judge_by(FUNCTIONS, call->function, &judged) || judge_source(&judged) ||
        (call->file[0] == '\0' && judge_by(FUNCTIONS_WITH_NO_FILE, call->function, &judged))) {
        /* All of a library is its owner's, apart from a runtime that is linked into it. */
        if (cudalog_is_own(call) || cudalog_is_owned_by(&judged, RUNTIME)) {
            *call = judged;
        }
    }
}

void cudalog_judge_device_call(cudalog_call *call) {
    if (!judge_source(call) && !take_owner(cudalog_owner_of_python_file(call->file, ""), call)) {
        judge_by(DEVICE_FUNCTIONS, call->function, call);
    }
}

bool cudalog_may_be_own_kernel(const char *symbol) {
    return !matches(SHIPPED_KERNELS, symbol);
}

void cudalog_judge_python_frames(const cudalog_python_frame *frames, size_t count,
                                 cudalog_call *out) {
    const char *owners[CUDALOG_MAX_PYTHON_FRAMES];
    cudalog_python_owners(frames, count, owners);
    for (size_t i = 0; i < count; i++) {
        out[i] = cudalog_call_at("", 0);
        out[i].function = frames[i].function;
        out[i].file = frames[i].file;
        out[i].line = frames[i].line;
        take_owner(owners[i], &out[i]);
    }
}
