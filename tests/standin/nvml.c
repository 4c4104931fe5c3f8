/* A stand-in libnvidia-ml.so.1. At each call it reads the machine from the JSON file that
 * STANDIN_MACHINE names, so a test can change it while a job runs: see tests/support/machines.py.
 * What the file does not say of a GPU is not supported. */
#include "command/machine/nvml.h"

#include <fcntl.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* NOLINTNEXTLINE(bugprone-macro-parentheses): these are declarations */
#define DECLARE(name, parameters) int32_t nvml##name parameters;
CUDALOG_NVML_FUNCTIONS(DECLARE)
const char *nvmlErrorString(int32_t error);

enum {
    INSTANCES = 8, /* and the GPU itself */
    NO_PERMISSION = 4,
    NOT_FOUND = 6
};

static char handles[16][1 + INSTANCES];
static json_t *machine;

static json_t *read_machine(const char *function) {
    json_decref(machine);
    machine = json_load_file(getenv("STANDIN_MACHINE"), 0, NULL);
    const char *const blocks = json_string_value(json_object_get(machine, "blocks"));
    while (blocks != NULL && strcmp(blocks, function) == 0) {
        pause();
    }
    return machine;
}

static json_t *fact_of(const char *function, const void *handle, const char *key) {
    const size_t number = (size_t)((const char *)handle - handles[0]);
    json_t *const gpu =
        json_array_get(json_object_get(read_machine(function), "gpus"), number / sizeof *handles);
    const size_t instance = number % sizeof *handles;
    return json_object_get(
        instance == 0 ? gpu : json_array_get(json_object_get(gpu, "instances"), instance - 1), key);
}

/* Declares `fact`, or returns if there is none. */
#define NEED(key)                                           \
    const json_t *const fact = fact_of(__func__, gpu, key); \
    if (fact == NULL) {                                     \
        return CUDALOG_NVML_NOT_SUPPORTED;                  \
    }

static uint64_t number_at(const json_t *list, size_t index) {
    return (uint64_t)json_integer_value(json_array_get(list, index));
}

const char *nvmlErrorString(int32_t error) {
    return error == 18 ? "Driver/library version mismatch" : "Unknown Error";
}

/* As the real one does, it keeps the control device open. */
int32_t nvmlInit_v2(void) {
    (void)open("/dev/nvidiactl", O_RDONLY | O_CLOEXEC);
    return (int32_t)json_integer_value(json_object_get(read_machine(__func__), "error"));
}

int32_t nvmlDeviceGetCount_v2(uint32_t *count) {
    *count = (uint32_t)json_array_size(json_object_get(read_machine(__func__), "gpus"));
    return 0;
}

int32_t nvmlDeviceGetHandleByIndex_v2(uint32_t index, void **gpu) {
    *gpu = handles[index];
    return json_is_true(fact_of(__func__, *gpu, "lost"))         ? CUDALOG_NVML_GPU_IS_LOST
           : json_is_true(fact_of(__func__, *gpu, "unreadable")) ? NO_PERMISSION
                                                                 : 0;
}

int32_t nvmlDeviceGetName(void *gpu, char *text, uint32_t size) {
    NEED("name")
    return snprintf(text, size, "%s", json_string_value(fact)) < 0;
}

int32_t nvmlDeviceGetUUID(void *gpu, char *text, uint32_t size) {
    NEED("uuid")
    return snprintf(text, size, "%s", json_string_value(fact)) < 0;
}

int32_t nvmlDeviceGetMinorNumber(void *gpu, uint32_t *minor) {
    NEED("minor")
    *minor = (uint32_t)json_integer_value(fact);
    return 0;
}

int32_t nvmlDeviceGetPciInfo_v3(void *gpu, cudalog_nvml_pci *pci) {
    NEED("bus")
    *pci = (cudalog_nvml_pci){.bus = (uint32_t)json_integer_value(fact)};
    return 0;
}

int32_t nvmlDeviceGetCudaComputeCapability(void *gpu, int32_t *major, int32_t *minor) {
    NEED("architecture")
    *major = (int32_t)json_integer_value(fact) / 10;
    *minor = (int32_t)json_integer_value(fact) % 10;
    return 0;
}

int32_t nvmlDeviceGetComputeMode(void *gpu, uint32_t *mode) {
    NEED("compute_mode")
    *mode = (uint32_t)json_integer_value(fact);
    return 0;
}

int32_t nvmlDeviceGetMemoryInfo_v2(void *gpu, cudalog_nvml_memory *memory) {
    NEED("memory")
    memory->reserved = 600 << 20;
    memory->total = number_at(fact, 0) + memory->reserved;
    memory->used = number_at(fact, 1);
    memory->free = number_at(fact, 0) - memory->used;
    return 0;
}

static int32_t list(const json_t *holders, uint32_t *count, cudalog_nvml_process *processes) {
    *count = (uint32_t)json_array_size(holders);
    for (size_t i = 0; i < *count; i++) {
        processes[i].pid = (uint32_t)number_at(json_array_get(holders, i), 0);
        processes[i].bytes = number_at(json_array_get(holders, i), 1);
    }
    return 0;
}

int32_t nvmlDeviceGetComputeRunningProcesses_v3(void *gpu, uint32_t *count,
                                                cudalog_nvml_process *processes) {
    return list(fact_of(__func__, gpu, "holders"), count, processes);
}

int32_t nvmlDeviceGetGraphicsRunningProcesses_v3(void *gpu, uint32_t *count,
                                                 cudalog_nvml_process *processes) {
    return list(fact_of(__func__, gpu, "drawing"), count, processes);
}

int32_t nvmlDeviceGetMaxMigDeviceCount(void *gpu, uint32_t *count) {
    NEED("instances")
    *count = INSTANCES;
    return 0;
}

int32_t nvmlDeviceGetMigDeviceHandleByIndex(void *gpu, uint32_t index, void **instance) {
    NEED("instances")
    *instance = (char *)gpu + 1 + index;
    return index < json_array_size(fact) ? 0 : NOT_FOUND;
}

int32_t nvmlDeviceGetTotalEccErrors(void *gpu, uint32_t kind, uint32_t since, uint64_t *count) {
    NEED("ecc_errors")
    *count = (uint64_t)json_integer_value(fact);
    return kind != CUDALOG_NVML_UNCORRECTED || since != CUDALOG_NVML_VOLATILE;
}

int32_t nvmlDeviceGetRemappedRows(void *gpu, uint32_t *corrected, uint32_t *uncorrected,
                                  uint32_t *pending, uint32_t *failed) {
    NEED("remapping")
    *corrected = *uncorrected = 0;
    *pending = (uint32_t)number_at(fact, 0);
    *failed = (uint32_t)number_at(fact, 1);
    return 0;
}

int32_t nvmlDeviceGetFieldValues(void *gpu, int32_t count, cudalog_nvml_field *field) {
    NEED("recovery_action")
    field->value = (uint64_t)json_integer_value(fact);
    return count != 1 || field->id != CUDALOG_NVML_RECOVERY_FIELD;
}

int32_t nvmlDeviceGetGpuFabricInfoV(void *gpu, cudalog_nvml_fabric *fabric) {
    NEED("fabric")
    fabric->state = (uint8_t)number_at(fact, 0);
    fabric->result = (int32_t)number_at(fact, 1);
    return 0;
}

int32_t nvmlEventSetCreate(void **events) {
    *events = handles;
    return 0;
}

int32_t nvmlDeviceRegisterEvents(void *gpu, uint64_t kinds, void *events) {
    return gpu == NULL || kinds != CUDALOG_NVML_XID_EVENTS || events != handles;
}

/* The file waiting-N tells a test that N events have been dealt with. */
int32_t nvmlEventSetWait_v2(void *events, cudalog_nvml_event *event, uint32_t timeout_ms) {
    static size_t given;
    char marker[32];
    (void)snprintf(marker, sizeof marker, "waiting-%zu", given);
    close(creat(marker, 0600));
    for (uint32_t ms = 0; ms < timeout_ms && events == handles; ms += 10) {
        const json_t *const next =
            json_array_get(json_object_get(read_machine(__func__), "events"), given);
        if (next != NULL) {
            *event = (cudalog_nvml_event){.gpu = handles[number_at(next, 0)],
                                          .type = CUDALOG_NVML_XID_EVENTS,
                                          .xid = number_at(next, 1)};
            given++;
            return 0;
        }
        usleep(10000);
    }
    return CUDALOG_NVML_TIMEOUT;
}
