/* What we use of NVML, the driver's library for managing GPUs. tests/abi checks these declarations
 * against NVIDIA's. Any call may block on a sick GPU, so only errands make one. */
#ifndef CUDALOG_MACHINE_NVML_H
#define CUDALOG_MACHINE_NVML_H

#include <stdint.h>
#include <stdlib.h>

enum {
    CUDALOG_NVML_NOT_SUPPORTED = 3,
    CUDALOG_NVML_TIMEOUT = 10,
    CUDALOG_NVML_NO_FUNCTION = 13,
    CUDALOG_NVML_GPU_IS_LOST = 15,

    CUDALOG_NVML_PROHIBITED = 2, /* compute modes */
    CUDALOG_NVML_EXCLUSIVE = 3,
    CUDALOG_NVML_UNCORRECTED = 1, /* which ECC errors to count, */
    CUDALOG_NVML_VOLATILE = 0,    /* and since when: since the driver was loaded */
    CUDALOG_NVML_FABRIC_COMPLETED = 3,
    CUDALOG_NVML_RECOVERY_FIELD = 230,
    CUDALOG_NVML_XID_EVENTS = 8,
    CUDALOG_NVML_VERSION_2 = 2 << 24 /* a struct's `version` is this and its size */
};

typedef struct cudalog_nvml_memory {
    uint32_t version;
    uint64_t total;
    uint64_t reserved; /* by the driver */
    uint64_t free;
    uint64_t used;
} cudalog_nvml_memory;

typedef struct cudalog_nvml_process {
    uint32_t pid;
    uint64_t bytes; /* all ones if it is not known */
    uint32_t instances[2];
} cudalog_nvml_process;

typedef struct cudalog_nvml_pci {
    char old_name[16];
    uint32_t domain;
    uint32_t bus;
    uint32_t device;
    uint32_t models[2];
    char name[32];
} cudalog_nvml_pci;

typedef struct cudalog_nvml_field {
    uint32_t id;
    uint32_t scope;
    int64_t times[2];
    int32_t type;
    int32_t result;
    uint64_t value; /* a narrower one is its low bytes */
} cudalog_nvml_field;

typedef struct cudalog_nvml_fabric {
    uint32_t version;
    uint8_t cluster[16];
    int32_t result;
    uint32_t clique;
    uint8_t state; /* 0: this GPU needs no fabric */
    uint32_t health;
} cudalog_nvml_fabric;

typedef struct cudalog_nvml_event {
    void *gpu;
    uint64_t type;
    uint64_t xid;
    uint32_t instances[2];
} cudalog_nvml_event;

/* Each function's name after "nvml", and its parameters. All return 0 or an error. */
#define CUDALOG_NVML_FUNCTIONS(ROW)                                                           \
    ROW(Init_v2, (void))                                                                      \
    ROW(DeviceGetCount_v2, (uint32_t *))                                                      \
    ROW(DeviceGetHandleByIndex_v2, (uint32_t, void **))                                       \
    ROW(DeviceGetName, (void *, char *, uint32_t))                                            \
    ROW(DeviceGetUUID, (void *, char *, uint32_t))                                            \
    ROW(DeviceGetMinorNumber, (void *, uint32_t *))                                           \
    ROW(DeviceGetPciInfo_v3, (void *, cudalog_nvml_pci *))                                    \
    ROW(DeviceGetCudaComputeCapability, (void *, int32_t *, int32_t *))                       \
    ROW(DeviceGetComputeMode, (void *, uint32_t *))                                           \
    ROW(DeviceGetMemoryInfo_v2, (void *, cudalog_nvml_memory *))                              \
    ROW(DeviceGetComputeRunningProcesses_v3, (void *, uint32_t *, cudalog_nvml_process *))    \
    ROW(DeviceGetGraphicsRunningProcesses_v3, (void *, uint32_t *, cudalog_nvml_process *))   \
    ROW(DeviceGetMPSComputeRunningProcesses_v3, (void *, uint32_t *, cudalog_nvml_process *)) \
    ROW(DeviceGetMaxMigDeviceCount, (void *, uint32_t *))                                     \
    ROW(DeviceGetMigDeviceHandleByIndex, (void *, uint32_t, void **))                         \
    ROW(DeviceGetTotalEccErrors, (void *, uint32_t, uint32_t, uint64_t *))                    \
    ROW(DeviceGetRemappedRows, (void *, uint32_t *, uint32_t *, uint32_t *, uint32_t *))      \
    ROW(DeviceGetFieldValues, (void *, int32_t, cudalog_nvml_field *))                        \
    ROW(DeviceGetGpuFabricInfoV, (void *, cudalog_nvml_fabric *))                             \
    ROW(EventSetCreate, (void **))                                                            \
    ROW(DeviceRegisterEvents, (void *, uint64_t, void *))                                     \
    ROW(EventSetWait_v2, (void *, cudalog_nvml_event *, uint32_t))

typedef struct cudalog_nvml_functions {
/* NOLINTNEXTLINE(bugprone-macro-parentheses): these are declarations */
#define CUDALOG_NVML_DECLARE(name, parameters) int32_t(*name) parameters;
    CUDALOG_NVML_FUNCTIONS(CUDALOG_NVML_DECLARE)
} cudalog_nvml_functions;

#endif
