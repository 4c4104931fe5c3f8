/* The *circumstances* of a process are what decides whether CUDA works in it, and only it can see:
 * /proc shows no variable that was set after its start, and nothing once it has gone. */
#ifndef CUDALOG_INJECT_CIRCUMSTANCES_H
#define CUDALOG_INJECT_CIRCUMSTANCES_H

#include "library/base/buffer.h"
#include "library/os/linux/proc.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

/* The device files, by number: these two, and then one for each GPU's minor number. */
enum {
    CUDALOG_CONTROL_DEVICE,
    CUDALOG_UVM_DEVICE,
    CUDALOG_FIRST_GPU_DEVICE,
    CUDALOG_DEVICES = CUDALOG_FIRST_GPU_DEVICE + 32,
    CUDALOG_DEVICE_PATH_SIZE = 32
};

typedef struct cudalog_variables {
    bool has_visible_devices;
    char visible_devices[768]; /* room for 16 UUIDs */
    char device_order[16];
} cudalog_variables;

typedef struct cudalog_circumstances {
    cudalog_variables variables;
    char nccl_interfaces[128]; /* NCCL_SOCKET_IFNAME, which is read later than CUDA's own */
    uint64_t network;          /* its namespace of interfaces */
    uint64_t address_space;    /* these three are its soft limits */
    uint64_t data;
    uint64_t open_files;
    uint64_t lowest_free_descriptor;
    uint8_t device_errors[CUDALOG_DEVICES]; /* the errno that opening each would give, or 0 */
} cudalog_circumstances;

static inline const char *cudalog_device_path(size_t device, char path[CUDALOG_DEVICE_PATH_SIZE]) {
    cudalog_buffer out = cudalog_buffer_over(path, CUDALOG_DEVICE_PATH_SIZE);
    cudalog_put(&out, "/dev/nvidia");
    if (device < CUDALOG_FIRST_GPU_DEVICE) {
        cudalog_put(&out, device == CUDALOG_CONTROL_DEVICE ? "ctl" : "-uvm");
    } else {
        cudalog_put_unsigned(&out, device - CUDALOG_FIRST_GPU_DEVICE);
    }
    cudalog_buffer_end(&out);
    return path;
}

static inline bool cudalog_copy_variable(const char *name, char *text, size_t size) {
    const char *const value = secure_getenv(name);
    cudalog_buffer out = cudalog_buffer_over(text, size);
    cudalog_put(&out, value != NULL ? value : "");
    cudalog_buffer_end(&out);
    return value != NULL;
}

static inline uint64_t cudalog_soft_limit(__rlimit_resource_t resource) {
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 ? limit.rlim_cur : RLIM_INFINITY;
}

/* Opening a GPU can take seconds. `access` asks the same permissions and the same cgroup. */
static inline void cudalog_note_circumstances(cudalog_circumstances *out) {
    cudalog_variables *const variables = &out->variables;
    variables->has_visible_devices = cudalog_copy_variable(
        "CUDA_VISIBLE_DEVICES", variables->visible_devices, sizeof variables->visible_devices);
    cudalog_copy_variable("CUDA_DEVICE_ORDER", variables->device_order,
                          sizeof variables->device_order);
    cudalog_copy_variable("NCCL_SOCKET_IFNAME", out->nccl_interfaces, sizeof out->nccl_interfaces);
    out->network = cudalog_network_namespace();
    out->address_space = cudalog_soft_limit(RLIMIT_AS);
    out->data = cudalog_soft_limit(RLIMIT_DATA);
    out->open_files = cudalog_soft_limit(RLIMIT_NOFILE);
    const int lowest = open("/", O_PATH | O_CLOEXEC);
    out->lowest_free_descriptor = lowest >= 0 ? (uint64_t)lowest : 0;
    if (lowest >= 0) {
        close(lowest);
    } else if (errno == EMFILE) {
        out->lowest_free_descriptor = out->open_files;
    }
    for (size_t i = 0; i < CUDALOG_DEVICES; i++) {
        char path[CUDALOG_DEVICE_PATH_SIZE];
        out->device_errors[i] =
            access(cudalog_device_path(i, path), R_OK | W_OK) == 0 ? 0 : (uint8_t)errno;
    }
}

#endif
