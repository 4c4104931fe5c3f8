// Compiles only if src/command/machine/nvml.h agrees with NVIDIA's header.
#include <nvml.h>

#include "command/machine/nvml.h"

#include <cstddef>

#define SAME(ours, theirs) static_assert(std::size_t{ours} == std::size_t(theirs))
#define SAME_FIELD(ours, our_field, theirs, their_field)            \
    SAME(sizeof(ours), sizeof(theirs));                             \
    SAME(offsetof(ours, our_field), offsetof(theirs, their_field)); \
    SAME(sizeof(ours::our_field), sizeof(theirs::their_field))

SAME(CUDALOG_NVML_NOT_SUPPORTED, NVML_ERROR_NOT_SUPPORTED);
SAME(CUDALOG_NVML_TIMEOUT, NVML_ERROR_TIMEOUT);
SAME(CUDALOG_NVML_NO_FUNCTION, NVML_ERROR_FUNCTION_NOT_FOUND);
SAME(CUDALOG_NVML_GPU_IS_LOST, NVML_ERROR_GPU_IS_LOST);
SAME(CUDALOG_NVML_PROHIBITED, NVML_COMPUTEMODE_PROHIBITED);
SAME(CUDALOG_NVML_EXCLUSIVE, NVML_COMPUTEMODE_EXCLUSIVE_PROCESS);
SAME(CUDALOG_NVML_UNCORRECTED, NVML_MEMORY_ERROR_TYPE_UNCORRECTED);
SAME(CUDALOG_NVML_VOLATILE, NVML_VOLATILE_ECC);
SAME(CUDALOG_NVML_FABRIC_COMPLETED, NVML_GPU_FABRIC_STATE_COMPLETED);
SAME(CUDALOG_NVML_RECOVERY_FIELD, NVML_FI_DEV_GET_GPU_RECOVERY_ACTION);
SAME(CUDALOG_NVML_XID_EVENTS, nvmlEventTypeXidCriticalError);
SAME(CUDALOG_NVML_VERSION_2 | sizeof(cudalog_nvml_memory), nvmlMemory_v2);
SAME(CUDALOG_NVML_VERSION_2 | sizeof(cudalog_nvml_fabric), nvmlGpuFabricInfo_v2);

SAME_FIELD(cudalog_nvml_memory, total, nvmlMemory_v2_t, total);
SAME_FIELD(cudalog_nvml_memory, reserved, nvmlMemory_v2_t, reserved);
SAME_FIELD(cudalog_nvml_memory, free, nvmlMemory_v2_t, free);
SAME_FIELD(cudalog_nvml_memory, used, nvmlMemory_v2_t, used);
SAME_FIELD(cudalog_nvml_process, pid, nvmlProcessInfo_t, pid);
SAME_FIELD(cudalog_nvml_process, bytes, nvmlProcessInfo_t, usedGpuMemory);
SAME_FIELD(cudalog_nvml_pci, domain, nvmlPciInfo_t, domain);
SAME_FIELD(cudalog_nvml_pci, bus, nvmlPciInfo_t, bus);
SAME_FIELD(cudalog_nvml_pci, device, nvmlPciInfo_t, device);
SAME_FIELD(cudalog_nvml_field, id, nvmlFieldValue_t, fieldId);
SAME_FIELD(cudalog_nvml_field, result, nvmlFieldValue_t, nvmlReturn);
SAME_FIELD(cudalog_nvml_field, value, nvmlFieldValue_t, value);
SAME_FIELD(cudalog_nvml_fabric, result, nvmlGpuFabricInfo_v2_t, status);
SAME_FIELD(cudalog_nvml_fabric, state, nvmlGpuFabricInfo_v2_t, state);
SAME_FIELD(cudalog_nvml_event, gpu, nvmlEventData_t, device);
SAME_FIELD(cudalog_nvml_event, xid, nvmlEventData_t, eventData);

template <typename... Ours, typename... Theirs>
constexpr bool are_passed_alike(int32_t (*)(Ours...), nvmlReturn_t (*)(Theirs...)) {
    return ((sizeof(Ours) == sizeof(Theirs)) && ...);
}

#define CHECK(name, parameters) \
    static_assert(              \
        are_passed_alike(decltype(cudalog_nvml_functions::name){}, decltype(&nvml##name){}));
CUDALOG_NVML_FUNCTIONS(CHECK)
