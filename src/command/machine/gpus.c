#include "command/common/array.h"
#include "command/machine/nvml.h"
#include "command/machine/surveying.h"
#include "command/machine/task.h"
#include "library/os/origin.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>

static cudalog_nvml_functions cudalog_nvml;

/* An older driver lacks some. */
#define CUDALOG_NVML(name, ...) \
    (cudalog_nvml.name != NULL ? cudalog_nvml.name(__VA_ARGS__) : CUDALOG_NVML_NO_FUNCTION)

/* Returns NULL, or in NVML's or the loader's words why it cannot be used. */
static const char *start_nvml(uint32_t *gpu_count) {
    void *const library = dlopen("libnvidia-ml.so.1", RTLD_NOW);
    if (library == NULL) {
        return dlerror();
    }
#define FIND(name, parameters) *(void **)&cudalog_nvml.name = dlsym(library, "nvml" #name);
    CUDALOG_NVML_FUNCTIONS(FIND)
    int32_t result =
        cudalog_nvml.Init_v2 != NULL ? cudalog_nvml.Init_v2() : CUDALOG_NVML_NO_FUNCTION;
    result = result != 0 ? result : CUDALOG_NVML(DeviceGetCount_v2, gpu_count);
    const char *(*name_error)(int32_t);
    *(void **)&name_error = dlsym(library, "nvmlErrorString");
    return result == 0 ? NULL : name_error != NULL ? name_error(result) : "it does not start";
}

enum {
    MOST_OF_A_LIST = 1024,
    MOST_NAMED = 64
};

typedef struct {
    cudalog_nvml_process list[3 * MOST_OF_A_LIST];
    size_t count;
} holders;

/* A process that both draws and computes is in two lists, with the same bytes. */
static bool add_list(holders *all, void *handle,
                     int32_t (*list)(void *, uint32_t *, cudalog_nvml_process *)) {
    cudalog_nvml_process part[MOST_OF_A_LIST];
    uint32_t count = MOST_OF_A_LIST;
    if (list == NULL || list(handle, &count, part) != 0) {
        return false;
    }
    const size_t earlier = all->count;
    for (size_t i = 0; i < count && i < MOST_OF_A_LIST; i++) {
        size_t at = 0;
        while (at < earlier && all->list[at].pid != part[i].pid) {
            at++;
        }
        /* 0 stands for NVML_VALUE_NOT_AVAILABLE, which is all that it says under Windows. */
        part[i].bytes = part[i].bytes <= INT64_MAX / sizeof *all ? part[i].bytes : 0;
        if (at == earlier) {
            all->list[all->count++] = part[i];
        }
    }
    return true;
}

static int by_bytes(const void *one, const void *other) {
    return CUDALOG_ORDER(((const cudalog_nvml_process *)other)->bytes,
                         ((const cudalog_nvml_process *)one)->bytes);
}

static bool descends_from(pid_t pid, pid_t ancestor) {
    while (pid > 1 && pid != ancestor) {
        pid = cudalog_parent_of(pid);
    }
    return ancestor != 0 && pid == ancestor;
}

/* In a container, NVML may give the host's pids, and some process in here may have the same number.
 * So those are believed only if all exist. */
static bool pids_are_ours(const holders *all) {
    bool all_exist = true;
    for (size_t i = 0; i < all->count; i++) {
        all_exist &= cudalog_user_of((pid_t)all->list[i].pid) >= 0;
    }
    return all_exist || cudalog_has_kernels_pids();
}

static void describe_holder(const cudalog_nvml_process *process, pid_t job, bool pid_is_ours,
                            cudalog_gpu_holder *holder) {
    const int64_t user = cudalog_user_of((pid_t)process->pid);
    cudalog_task task;
    holder->pid = process->pid;
    holder->bytes = (int64_t)process->bytes;
    holder->this_job = descends_from((pid_t)process->pid, job);
    holder->outside_pid = !holder->this_job && !pid_is_ours;
    if (!holder->this_job && pid_is_ours && user >= 0) {
        holder->program =
            cudalog_read_process((pid_t)process->pid, &task) ? cudalog_keep(task.name) : "";
        holder->other_user = user != geteuid();
    }
}

static void describe_holders(void *handle, pid_t job, cudalog_gpu *gpu) {
    static holders all;
    all.count = 0;
    cudalog_nvml_memory memory = {.version = CUDALOG_NVML_VERSION_2 | sizeof memory};
    const int32_t result = CUDALOG_NVML(DeviceGetMemoryInfo_v2, handle, &memory);
    const bool is_known = result == 0 && memory.total != 0 && memory.total <= INT64_MAX &&
                          memory.free <= memory.total && memory.reserved <= memory.total;
    if (is_known) {
        /* As CUDA and the frameworks count it. */
        gpu->total_bytes = (int64_t)(memory.total - memory.reserved);
        gpu->free_bytes = (int64_t)memory.free;
    }
    gpu->lost = result == CUDALOG_NVML_GPU_IS_LOST;
    gpu->shares_host_memory = result == CUDALOG_NVML_NOT_SUPPORTED;
    if (!add_list(&all, handle, cudalog_nvml.DeviceGetComputeRunningProcesses_v3)) {
        return;
    }
    add_list(&all, handle, cudalog_nvml.DeviceGetGraphicsRunningProcesses_v3);
    add_list(&all, handle, cudalog_nvml.DeviceGetMPSComputeRunningProcesses_v3);
    cudalog_sort(all.list, all.count, sizeof *all.list, by_bytes);

    const bool are_ours = pids_are_ours(&all);
    CUDALOG_OPEN(gpu->holders);
    uint64_t listed = 0;
    for (size_t i = 0; i < all.count && i < MOST_NAMED; i++) {
        describe_holder(&all.list[i], job, are_ours, CUDALOG_ADD(cudalog_gpu_holder, gpu->holders));
        listed += all.list[i].bytes;
    }
    /* Under WSL, NVML may leave out any process, the job's own too. */
    if (is_known && memory.used > listed && memory.used <= memory.total &&
        (all.count == 0 || all.list[all.count - 1].bytes != 0) && access("/dev/dxg", F_OK) != 0) {
        gpu->unlisted_bytes = (int64_t)(memory.used - listed);
    }
}

static const char *ask_text(void *handle, int32_t (*get)(void *, char *, uint32_t)) {
    char text[128] = "";
    return get != NULL && get(handle, text, sizeof text - 1) == 0 ? cudalog_keep(text) : "";
}

/* As the kernel's log has it. */
static const char *ask_pci(void *handle) {
    cudalog_nvml_pci pci = {.bus = 0};
    return CUDALOG_NVML(DeviceGetPciInfo_v3, handle, &pci) == 0
               ? cudalog_sprint("%04x:%02x:%02x", pci.domain, pci.bus, pci.device)
               : "";
}

static void describe_make(cudalog_gpu *gpu, void *handle) {
    uint32_t number = 0;
    int32_t major = 0;
    int32_t minor = 0;
    gpu->name = ask_text(handle, cudalog_nvml.DeviceGetName);
    gpu->uuid = ask_text(handle, cudalog_nvml.DeviceGetUUID);
    gpu->pci = ask_pci(handle);
    if (CUDALOG_NVML(DeviceGetMinorNumber, handle, &number) == 0) {
        gpu->minor = (int32_t)number;
    }
    if (CUDALOG_NVML(DeviceGetCudaComputeCapability, handle, &major, &minor) == 0) {
        gpu->architecture = major * 10 + minor;
    }
    if (CUDALOG_NVML(DeviceGetComputeMode, handle, &number) == 0) {
        gpu->compute_mode = number == CUDALOG_NVML_EXCLUSIVE    ? CUDALOG_MODE_EXCLUSIVE
                            : number == CUDALOG_NVML_PROHIBITED ? CUDALOG_MODE_PROHIBITED
                                                                : CUDALOG_MODE_DEFAULT;
    }
}

static void describe_health(cudalog_gpu *gpu, void *handle) {
    uint64_t errors = 0;
    if (CUDALOG_NVML(DeviceGetTotalEccErrors, handle, CUDALOG_NVML_UNCORRECTED,
                     CUDALOG_NVML_VOLATILE, &errors) == 0) {
        gpu->ecc_errors = (int64_t)errors;
    }
    uint32_t rows[2];
    uint32_t pending = 0;
    uint32_t failed = 0;
    if (CUDALOG_NVML(DeviceGetRemappedRows, handle, &rows[0], &rows[1], &pending, &failed) == 0) {
        gpu->remapping_pending = pending != 0;
        gpu->remapping_failed = failed != 0;
    }
    cudalog_nvml_field field = {.id = CUDALOG_NVML_RECOVERY_FIELD};
    if (CUDALOG_NVML(DeviceGetFieldValues, handle, 1, &field) == 0 && field.result == 0) {
        gpu->recovery_action = (int32_t)(field.value & INT32_MAX);
    }
    cudalog_nvml_fabric fabric = {.version = CUDALOG_NVML_VERSION_2 | sizeof fabric};
    if (CUDALOG_NVML(DeviceGetGpuFabricInfoV, handle, &fabric) == 0 && fabric.state != 0) {
        gpu->fabric = fabric.state != CUDALOG_NVML_FABRIC_COMPLETED ? CUDALOG_FABRIC_WAITING
                      : fabric.result != 0                          ? CUDALOG_FABRIC_FAILED
                                                                    : CUDALOG_FABRIC_READY;
    }
}

/* `handle` is NULL if there is none. */
static void tell_gpu(cudalog_gpu gpu, void *handle, pid_t job) {
    cudalog_survey *const part = CUDALOG_NEW(cudalog_survey);
    if (handle != NULL) {
        describe_holders(handle, job, &gpu);
    }
    *CUDALOG_PUSH(part->gpus) = &gpu;
    cudalog_tell(part);
}

/* `events`, unless NULL, is a set that is to get the GPU's Xids. Where MIG has cut a GPU up,
 * programs get one of the instances, and so those are listed. */
static void survey_gpu(uint32_t index, pid_t job, void *events) {
    cudalog_gpu gpu = CUDALOG_BLANK(cudalog_gpu);
    void *handle = NULL;
    const int32_t result = CUDALOG_NVML(DeviceGetHandleByIndex_v2, index, &handle);
    gpu.index = (int32_t)index;
    if (result != 0) {
        gpu.lost = result == CUDALOG_NVML_GPU_IS_LOST;
        gpu.unreadable = !gpu.lost;
        tell_gpu(gpu, NULL, job);
        return;
    }
    if (events != NULL) {
        (void)CUDALOG_NVML(DeviceRegisterEvents, handle, CUDALOG_NVML_XID_EVENTS, events);
    }
    describe_make(&gpu, handle);
    describe_health(&gpu, handle);
    uint32_t most = 0;
    (void)CUDALOG_NVML(DeviceGetMaxMigDeviceCount, handle, &most);
    for (uint32_t i = 0; i < most && i < CUDALOG_MOST_GPUS; i++) {
        void *instance = NULL;
        if (CUDALOG_NVML(DeviceGetMigDeviceHandleByIndex, handle, i, &instance) == 0) {
            gpu.instance = (int32_t)i;
            gpu.uuid = ask_text(instance, cudalog_nvml.DeviceGetUUID);
            tell_gpu(gpu, instance, job);
        }
    }
    if (gpu.instance == CUDALOG_UNKNOWN) {
        tell_gpu(gpu, handle, job);
    }
}

/* An event names no process, so it goes with those that were on the GPU. */
static _Noreturn void tell_events(void *events, pid_t job) {
    enum {
        WAIT_MS = 3600 * 1000
    };
    cudalog_pool pool = {.bytes = 0};
    for (cudalog_use_pool(&pool);; cudalog_pool_free(&pool)) {
        cudalog_nvml_event event = {.gpu = NULL};
        const int32_t result = CUDALOG_NVML(EventSetWait_v2, events, &event, WAIT_MS);
        if (result == 0) {
            cudalog_survey *const part = CUDALOG_NEW(cudalog_survey);
            cudalog_heard_xid *const xid = CUDALOG_ADD(cudalog_heard_xid, part->xids);
            xid->number = event.xid & INT32_MAX;
            xid->gpu.pci = ask_pci(event.gpu);
            describe_holders(event.gpu, job, &xid->gpu);
            cudalog_tell(part);
        } else if (result != CUDALOG_NVML_TIMEOUT) {
            sleep(1); /* one GPU is lost, and the others are still worth hearing */
        }
    }
}

bool cudalog_survey_gpus(pid_t job, cudalog_listening listening) {
    cudalog_survey *const part = CUDALOG_NEW(cudalog_survey);
    uint32_t count = 0;
    void *events = NULL;
    const char *const error = start_nvml(&count);
    if (error != NULL) {
        part->nvml_error = error;
        cudalog_tell(part);
        return false;
    }
    if (listening == CUDALOG_EVENTS_FOR_EVER && CUDALOG_NVML(EventSetCreate, &events) != 0) {
        events = NULL;
    }
    for (uint32_t i = 0; i < count && i < CUDALOG_MOST_GPUS; i++) {
        survey_gpu(i, job, events);
    }
    CUDALOG_OPEN(part->gpus);
    part->gpus_listed = true;
    cudalog_tell(part);
    if (events != NULL && count != 0) {
        tell_events(events, job);
    }
    return count != 0;
}
