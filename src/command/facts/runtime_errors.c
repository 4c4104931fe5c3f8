#include "command/facts/runtime_errors.h"

#include "command/common/terminal.h"
#include "library/base/buffer.h"
#include "library/incident/codes.h"

#include <stdio.h>
#include <string.h>

/* Those that jobs meet. The words are what libcudart gives; CUDA 11 had others for 46. */
static const cudalog_runtime_error ERRORS[] = {
    {1, true, "cudaErrorInvalidValue", "invalid argument"},
    {2, true, "cudaErrorMemoryAllocation", "out of memory"},
    {3, true, "cudaErrorInitializationError", "initialization error"},
    {4, true, "cudaErrorCudartUnloading", "driver shutting down"},
    {9, false, "cudaErrorInvalidConfiguration", "invalid configuration argument"},
    {12, false, "cudaErrorInvalidPitchValue", "invalid pitch argument"},
    {13, false, "cudaErrorInvalidSymbol", "invalid device symbol"},
    {17, false, "cudaErrorInvalidDevicePointer", "invalid device pointer"},
    {21, false, "cudaErrorInvalidMemcpyDirection", "invalid copy direction for memcpy"},
    {34, false, "cudaErrorStubLibrary", "CUDA driver is a stub library"},
    {35, false, "cudaErrorInsufficientDriver",
     "CUDA driver version is insufficient for CUDA runtime version"},
    {36, false, "cudaErrorCallRequiresNewerDriver",
     "API call is not supported in the installed CUDA driver"},
    {46, false, "cudaErrorDevicesUnavailable", "CUDA-capable device(s) is/are busy or unavailable"},
    {46, false, "cudaErrorDevicesUnavailable", "all CUDA-capable devices are busy or unavailable"},
    {98, false, "cudaErrorInvalidDeviceFunction", "invalid device function"},
    {100, false, "cudaErrorNoDevice", "no CUDA-capable device is detected"},
    {101, false, "cudaErrorInvalidDevice", "invalid device ordinal"},
    {200, false, "cudaErrorInvalidKernelImage", "device kernel image is invalid"},
    {201, false, "cudaErrorDeviceUninitialized", "invalid device context"},
    {205, false, "cudaErrorMapBufferObjectFailed", "mapping of buffer object failed"},
    {209, false, "cudaErrorNoKernelImageForDevice",
     "no kernel image is available for execution on the device"},
    {214, false, "cudaErrorECCUncorrectable", "uncorrectable ECC error encountered"},
    {217, false, "cudaErrorPeerAccessUnsupported",
     "peer access is not supported between these two devices"},
    {218, false, "cudaErrorInvalidPtx", "a PTX JIT compilation failed"},
    {220, false, "cudaErrorNvlinkUncorrectable",
     "uncorrectable NVLink error detected during the execution"},
    {221, false, "cudaErrorJitCompilerNotFound", "PTX JIT compiler library not found"},
    {222, false, "cudaErrorUnsupportedPtxVersion",
     "the provided PTX was compiled with an unsupported toolchain"},
    {226, false, "cudaErrorContained",
     "Invalid access of peer GPU memory over nvlink or a hardware error"},
    {304, true, "cudaErrorOperatingSystem", "OS call failed or operation not supported on this OS"},
    {400, false, "cudaErrorInvalidResourceHandle", "invalid resource handle"},
    {401, true, "cudaErrorIllegalState", "the operation cannot be performed in the present state"},
    {500, false, "cudaErrorSymbolNotFound", "named symbol not found"},
    {700, false, "cudaErrorIllegalAddress", "an illegal memory access was encountered"},
    {701, false, "cudaErrorLaunchOutOfResources", "too many resources requested for launch"},
    {702, false, "cudaErrorLaunchTimeout", "the launch timed out and was terminated"},
    {704, false, "cudaErrorPeerAccessAlreadyEnabled", "peer access is already enabled"},
    {705, false, "cudaErrorPeerAccessNotEnabled", "peer access has not been enabled"},
    {709, true, "cudaErrorContextIsDestroyed", "context is destroyed"},
    {710, false, "cudaErrorAssert", "device-side assert triggered"},
    {711, false, "cudaErrorTooManyPeers", "peer mapping resources exhausted"},
    {712, false, "cudaErrorHostMemoryAlreadyRegistered",
     "part or all of the requested memory range is already mapped"},
    {713, false, "cudaErrorHostMemoryNotRegistered",
     "pointer does not correspond to a registered memory region"},
    {714, true, "cudaErrorHardwareStackError", "hardware stack error"},
    {715, false, "cudaErrorIllegalInstruction", "an illegal instruction was encountered"},
    {716, true, "cudaErrorMisalignedAddress", "misaligned address"},
    {717, false, "cudaErrorInvalidAddressSpace",
     "operation not supported on global/shared address space"},
    {718, true, "cudaErrorInvalidPc", "invalid program counter"},
    {719, false, "cudaErrorLaunchFailure", "unspecified launch failure"},
    {720, false, "cudaErrorCooperativeLaunchTooLarge", "too many blocks in cooperative launch"},
    {721, false, "cudaErrorTensorMemoryLeak", "tensor memory not completely freed"},
    {800, true, "cudaErrorNotPermitted", "operation not permitted"},
    {801, true, "cudaErrorNotSupported", "operation not supported"},
    {802, true, "cudaErrorSystemNotReady", "system not yet initialized"},
    {803, false, "cudaErrorSystemDriverMismatch",
     "system has unsupported display driver / cuda driver combination"},
    {804, false, "cudaErrorCompatNotSupportedOnDevice",
     "forward compatibility was attempted on non supported HW"},
    {805, false, "cudaErrorMpsConnectionFailed",
     "MPS client failed to connect to the MPS control daemon or the MPS server"},
    {806, false, "cudaErrorMpsRpcFailure",
     "the remote procedural call between the MPS server and the MPS client failed"},
    {807, false, "cudaErrorMpsServerNotReady",
     "MPS server is not ready to accept new MPS client requests"},
    {808, false, "cudaErrorMpsMaxClientsReached",
     "the hardware resources required to create MPS client have been exhausted"},
    {809, false, "cudaErrorMpsMaxConnectionsReached",
     "the hardware resources required to support device connections have been exhausted"},
    {810, false, "cudaErrorMpsClientTerminated",
     "the MPS client has been terminated by the server"},
    {900, false, "cudaErrorStreamCaptureUnsupported",
     "operation not permitted when stream is capturing"},
    {901, false, "cudaErrorStreamCaptureInvalidated",
     "operation failed due to a previous error during capture"},
    {902, false, "cudaErrorStreamCaptureMerge",
     "operation would result in a merge of separate capture sequences"},
    {903, false, "cudaErrorStreamCaptureUnmatched",
     "capture was not ended in the same stream as it began"},
    {904, false, "cudaErrorStreamCaptureUnjoined", "capturing stream has unjoined work"},
    {905, false, "cudaErrorStreamCaptureIsolation",
     "dependency created on uncaptured work in another stream"},
    {906, false, "cudaErrorStreamCaptureImplicit",
     "operation would make the legacy stream depend on a capturing blocking stream"},
    {907, false, "cudaErrorCapturedEvent",
     "operation not permitted on an event last recorded in a capturing stream"},
    {908, false, "cudaErrorStreamCaptureWrongThread",
     "attempt to terminate a thread-local capture sequence from another thread"},
    {912, false, "cudaErrorInvalidClusterSize",
     "a kernel launch error has occurred due to cluster misconfiguration"},
    {999, true, "cudaErrorUnknown", "unknown error"},
};

static const struct {
    int32_t code;
    const char *name;
} NAMES[] = {
#define CODE(name, number, aftermath, blame, hint) {(number), #name},
#include "library/incident/code_table.h"
#undef CODE
};

const char *cudalog_pattern_of_runtime_words(void) {
    static char *pattern;
    if (pattern == NULL) {
        size_t size;
        FILE *const out = cudalog_must(open_memstream(&pattern, &size));
        const char *opening = "\\b(?:";
        for (int initial = 'A'; initial <= 'z'; initial++) { /* by initial, for speed */
            bool has_any = false;
            for (size_t i = 0; i < CUDALOG_COUNT_OF(ERRORS); i++) {
                if (ERRORS[i].words[0] == initial) {
                    (void)(has_any ? fputs("|", out) : fprintf(out, "%s%c(?:", opening, initial));
                    opening = "|";
                    (void)fprintf(out, "\\Q%s\\E", ERRORS[i].words + 1);
                    has_any = true;
                }
            }
            (void)fputs(has_any ? ")" : "", out);
        }
        (void)fputs(")\\b(?! on global| when stream| on an event)", out);
        (void)fclose(out);
    }
    return pattern;
}

cudalog_runtime_error cudalog_runtime_error_of(int32_t code) {
    cudalog_runtime_error error = {code, false, "", ""};
    for (size_t i = CUDALOG_COUNT_OF(ERRORS); i-- > 0;) {
        error = ERRORS[i].code == code ? ERRORS[i] : error;
    }
    const char *const drivers_name = cudalog_code_row(code)->name;
    error.name = drivers_name[0] != '\0' ? drivers_name : error.name;
    return error;
}

cudalog_runtime_error cudalog_runtime_error_called(const char *text) {
    for (size_t i = 0; i < CUDALOG_COUNT_OF(ERRORS); i++) {
        if (strcmp(ERRORS[i].words, text) == 0 || strcmp(ERRORS[i].name, text) == 0) {
            return cudalog_runtime_error_of(ERRORS[i].code);
        }
    }
    for (size_t i = 0; i < CUDALOG_COUNT_OF(NAMES); i++) {
        if (strcmp(NAMES[i].name, text) == 0) {
            return cudalog_runtime_error_of(NAMES[i].code);
        }
    }
    return (cudalog_runtime_error){0, false, text, ""};
}
