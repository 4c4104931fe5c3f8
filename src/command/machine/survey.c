#include "command/common/map.h"
#include "command/common/text.h"
#include "command/machine/binary.h"
#include "command/machine/maps.h"
#include "command/machine/surveying.h"
#include "command/machine/task.h"
#include "library/base/scan.h"

#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <ifaddrs.h>
#include <limits.h>
#include <net/if.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_INTERFACES = 1024
};

const cudalog_variables *cudalog_describe_variables(const cudalog_variables *variables) {
    cudalog_variables *const own = CUDALOG_NEW(cudalog_variables);
    *own = *variables; /* which came from another process */
    own->visible_devices[sizeof own->visible_devices - 1] = '\0';
    own->device_order[sizeof own->device_order - 1] = '\0';
    return own;
}

static void describe_interfaces(cudalog_survey *survey) {
    struct ifaddrs *list;
    if (getifaddrs(&list) != 0) {
        return;
    }
    cudalog_map by_name = {0};
    for (const struct ifaddrs *one = list; one != NULL; one = one->ifa_next) {
        const int family = one->ifa_addr != NULL ? one->ifa_addr->sa_family : AF_UNSPEC;
        cudalog_interface **const known = cudalog_map_at(&by_name, one->ifa_name, sizeof(void *));
        *known = *known != NULL ? *known : CUDALOG_ADD(cudalog_interface, survey->interfaces);
        (*known)->name = cudalog_keep(one->ifa_name);
        (*known)->works |=
            (family == AF_INET || family == AF_INET6) && (one->ifa_flags & IFF_RUNNING) != 0;
    }
    survey->interfaces.count = by_name.count <= MOST_INTERFACES ? by_name.count : 0;
    cudalog_map_free(&by_name);
    freeifaddrs(list);
}

void cudalog_describe_circumstances(const cudalog_circumstances *circumstances,
                                    cudalog_survey *survey) {
    CUDALOG_OPEN(survey->devices);
    for (size_t i = 0; i < CUDALOG_DEVICES; i++) {
        const int error = circumstances->device_errors[i];
        char path[CUDALOG_DEVICE_PATH_SIZE];
        if (error != ENOENT) {
            *CUDALOG_ADD(cudalog_device_file, survey->devices) =
                (cudalog_device_file){cudalog_keep(cudalog_device_path(i, path)),
                                      error == 0       ? CUDALOG_DEVICE_USABLE
                                      : error == EPERM ? CUDALOG_DEVICE_BLOCKED
                                                       : CUDALOG_DEVICE_DENIED};
        }
    }
    cudalog_limits *const limits = CUDALOG_NEW(cudalog_limits);
    *limits = (cudalog_limits){(int64_t)circumstances->address_space, (int64_t)circumstances->data,
                               (int64_t)circumstances->open_files,
                               (uint32_t)circumstances->lowest_free_descriptor};
    survey->limits = limits;
    survey->variables = cudalog_describe_variables(&circumstances->variables);
    const size_t length =
        strnlen(circumstances->nccl_interfaces, sizeof circumstances->nccl_interfaces);
    /* One that fills its room may have been cut. */
    if (length != 0 && length < sizeof circumstances->nccl_interfaces - 1 &&
        circumstances->network == cudalog_network_namespace()) {
        survey->nccl_interfaces = cudalog_keep(circumstances->nccl_interfaces);
        describe_interfaces(survey);
    }
}

/* A program or a library has one mapping for its code, unless something has patched that. */
static bool next_binary(const char **at, cudalog_mapping *out) {
    char last[PATH_MAX];
    memcpy(last, out->name, sizeof last);
    while (cudalog_next_mapping(at, out)) {
        if (out->permissions[2] == 'x' && out->name[0] == '/' && strcmp(out->name, last) != 0) {
            return true;
        }
    }
    return false;
}

void cudalog_list_libraries(const char *maps, cudalog_texts *libraries) {
    for (cudalog_mapping file = {0};
         libraries->count < CUDALOG_MOST_FILES && next_binary(&maps, &file);) {
        cudalog_add_once(libraries,
                         cudalog_name_of_library(file.name).family != NULL ? file.name : NULL);
    }
}

/* A file that has been replaced since is another release. */
const char *cudalog_find_libcuda_release(const char *maps) {
    for (cudalog_mapping file = {0}; next_binary(&maps, &file);) {
        if (cudalog_is_of_family(file.name, "cuda")) {
            Elf *const elf = file.deleted ? NULL : cudalog_open_elf(file.name);
            const char *const release = cudalog_find_release(elf, "Version ", ". Copyright");
            elf_end(elf);
            return release;
        }
    }
    return "";
}

static void tell_gpu_code(const char *maps, cudalog_survey *part) {
    size_t count = 0;
    for (cudalog_mapping file = {0}; count < CUDALOG_MOST_FILES && next_binary(&maps, &file);) {
        const cudalog_linkage *const binary = cudalog_read_binary(file.name);
        if (binary != NULL && binary->gpu_code != NULL) {
            binary->gpu_code->path = binary->path;
            *CUDALOG_PUSH(part->gpu_code) = binary->gpu_code;
            cudalog_tell(part);
            count++;
        }
    }
}

/* The rest is what Linux itself says of NVIDIA's driver and hardware, with no working driver. */

/* What follows the label in the file, up to the first of the characters in `ends`. */
static const char *read_after(const char *path, const char *label, const char *ends) {
    char *const text = cudalog_read_text("%s", path);
    const char *const at = cudalog_or_empty(cudalog_text_after(text, label));
    const char *const value = cudalog_sprint("%.*s", (int)strcspn(at, ends), at);
    free(text);
    return value;
}

/* Run as root, libcuda makes this file even where there is no module to serve it. */
static bool is_control_device_dead(void) {
    const int fd = open("/dev/nvidiactl", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd >= 0) {
        close(fd);
    }
    return fd < 0 && (errno == ENXIO || errno == ENODEV);
}

/* A card is a PCI device of NVIDIA's whose class is a display's, 3. */
static void find_cards(cudalog_survey *part) {
    const cudalog_texts paths = cudalog_find_paths("/sys/bus/pci/devices/*/uevent");
    CUDALOG_OPEN(part->cards);
    CUDALOG_EACH(path, paths) {
        if (strcmp(read_after(path, "PCI_ID=", ":"), "10DE") == 0 &&
            strtoul(read_after(path, "PCI_CLASS=", "\n"), NULL, 16) >> 16 == 3) {
            cudalog_gpu *const card = CUDALOG_ADD(cudalog_gpu, part->cards);
            card->pci = read_after(path, "PCI_SLOT_NAME=", ".\n");
            card->driver = read_after(path, "DRIVER=", "\n");
        }
    }
}

static void describe_module(cudalog_survey *part) {
    part->module_version = read_after("/sys/module/nvidia/version", "", "\n");
    /* WSL and Jetson have devices of their own, and a sandbox may show no /sys/module. */
    part->other_way_to_gpus = cudalog_find_paths("/dev/{dxg,nvmap}").count != 0;
    part->no_module = part->module_version[0] == '\0' && !part->other_way_to_gpus &&
                      access("/proc/driver/nvidia", F_OK) != 0;
    part->dead_devices = part->no_module && is_control_device_dead();
    if (part->no_module && access("/sys/bus", F_OK) == 0) {
        find_cards(part);
    }
}

/* It counts as missing only where we can see all of the host's processes. */
static cudalog_fabric find_fabric_manager(void) {
    if (cudalog_find_paths("/proc/driver/nvidia-nvswitch/devices/*").count == 0 ||
        !cudalog_has_kernels_pids() || access("/proc/1/comm", R_OK) != 0) {
        return 0;
    }
    const cudalog_texts paths = cudalog_find_paths("/proc/[0-9]*/comm");
    CUDALOG_EACH(path, paths) {
        if (cudalog_starts_with(read_after(path, "", "\n"), "nv-fabricmanage")) {
            return CUDALOG_FABRIC_RUNNING;
        }
    }
    return CUDALOG_FABRIC_MISSING;
}

/* The module has less to say of them than NVML. */
static void list_modules_gpus(cudalog_survey *part) {
    const cudalog_texts paths = cudalog_find_paths("/proc/driver/nvidia/gpus/*/information");
    CUDALOG_EACH(path, paths) {
        cudalog_gpu *const gpu = CUDALOG_ADD(cudalog_gpu, part->gpus);
        gpu->index = (int32_t)part->gpus.count - 1;
        gpu->name = read_after(path, "Model:", "\n");
        gpu->uuid = read_after(path, "GPU UUID:", "?\n");
        gpu->pci = read_after(path, "Bus Location:", ".\n");
        cudalog_scan_int32(&(const char *){read_after(path, "Device Minor:", "\n")}, &gpu->minor);
        part->gpus_listed = true;
    }
}

/* What may block comes last. */
void cudalog_survey_machine(const void *order) {
    const cudalog_survey_order *const wanted = order;
    cudalog_survey *const part = CUDALOG_NEW(cudalog_survey);
    describe_module(part);
    cudalog_tell(part);
    part->fabric_manager = wanted->with_fabric ? find_fabric_manager() : 0;
    part->libcuda_release = cudalog_find_libcuda_release(cudalog_or_empty(wanted->maps));
    cudalog_tell(part);
    if (wanted->with_gpu_code) {
        tell_gpu_code(wanted->maps, part);
    }
    if (!cudalog_survey_gpus(wanted->job, CUDALOG_NO_EVENTS)) {
        list_modules_gpus(part);
        cudalog_tell(part);
    }
}
