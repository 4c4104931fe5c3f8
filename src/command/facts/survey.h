#ifndef CUDALOG_FACTS_SURVEY_H
#define CUDALOG_FACTS_SURVEY_H

#include "command/common/errand.h"
#include "command/facts/tracked.h"
#include "inject/circumstances.h"

/* A *survey* is what the command found of the machine and of one process. `run` logs one after a
 * failure, `doctor` makes its own, and the same rules judge both. Any field may be blank. */
enum {
    CUDALOG_MOST_GPUS = 128, /* with MIG instances */
    CUDALOG_MOST_FILES = 100,
    CUDALOG_MOST_XIDS = 64,
    CUDALOG_MOST_NEAR = 3
};

typedef struct cudalog_gpu_holder {
    int64_t pid;
    int32_t rank;
    int64_t bytes;
    const char *program;
    bool this_process;
    bool this_job;
    bool outside_pid; /* the number is the host's, and we are in a container */
    bool other_user;
} cudalog_gpu_holder;
CUDALOG_SHAPE(cudalog_gpu_holder, FIELD(pid), FIELD(rank), FIELD(bytes, .from_one = true),
              FIELD(program), FIELD(this_process), FIELD(this_job), FIELD(outside_pid),
              FIELD(other_user));

typedef enum cudalog_compute_mode {
    CUDALOG_MODE_DEFAULT = 1,
    CUDALOG_MODE_EXCLUSIVE,
    CUDALOG_MODE_PROHIBITED
} cudalog_compute_mode;
CUDALOG_WORDS(cudalog_mode_name, "default", "exclusive", "prohibited");

/* Of a GPU in the NVLink fabric, and the last two of the daemon that manages that. */
typedef enum cudalog_fabric {
    CUDALOG_FABRIC_READY = 1,
    CUDALOG_FABRIC_WAITING,
    CUDALOG_FABRIC_FAILED,
    CUDALOG_FABRIC_RUNNING,
    CUDALOG_FABRIC_MISSING
} cudalog_fabric;
CUDALOG_WORDS(cudalog_fabric_name, "ready", "waiting", "failed", "running", "missing");

typedef struct cudalog_gpu {
    int32_t index;        /* as nvidia-smi has it */
    int32_t instance;     /* of MIG */
    int32_t minor;        /* of its device file */
    int32_t architecture; /* 90 for sm_90 */
    const char *name;
    const char *uuid;
    const char *pci;
    const char *driver; /* the module that holds a card on the bus */
    cudalog_compute_mode compute_mode;
    cudalog_fabric fabric;
    int64_t total_bytes;
    int64_t free_bytes;
    int64_t unlisted_bytes; /* in use, but by none of the holders */
    CUDALOG_LIST_OF(cudalog_gpu_holder *) holders;
    int64_t ecc_errors;     /* that could not be corrected, since the driver was loaded, */
    int64_t new_ecc_errors; /* and since the job began */
    int32_t recovery_action;
    bool lost;
    bool unreadable;
    bool shares_host_memory;
    bool remapping_pending;
    bool remapping_failed;
} cudalog_gpu;
CUDALOG_SHAPE(cudalog_gpu, FIELD(index), FIELD(instance), FIELD(minor), FIELD(architecture),
              FIELD(name), FIELD(uuid), FIELD(pci), FIELD(driver),
              WORD(compute_mode, cudalog_mode_name), WORD(fabric, cudalog_fabric_name),
              FIELD(total_bytes), FIELD(free_bytes), FIELD(unlisted_bytes),
              LIST(holders, cudalog_gpu_holder), FIELD(ecc_errors), FIELD(new_ecc_errors),
              FIELD(recovery_action), FIELD(lost), FIELD(unreadable), FIELD(shares_host_memory),
              FIELD(remapping_pending), FIELD(remapping_failed));

/* One that a bad address lies in, or else `bytes_past` or `bytes_before`. */
typedef struct cudalog_near_allocation {
    uint64_t bytes;
    int64_t bytes_past;
    int64_t bytes_before;
    bool tensor;
    const cudalog_caller *steps[3]; /* by cudalog_step_kind, less one */
} cudalog_near_allocation;
CUDALOG_SHAPE(cudalog_near_allocation, ALWAYS(bytes), FIELD(bytes_past), FIELD(bytes_before),
              FIELD(tensor), OBJECT(steps[0], cudalog_caller, .key = "allocated"),
              OBJECT(steps[1], cudalog_caller, .key = "freed"),
              OBJECT(steps[2], cudalog_caller, .key = "destroyed"));

typedef CUDALOG_LIST_OF(cudalog_near_allocation *) cudalog_near_allocations;

/* The process that an Xid names. In a container, only its name can be compared. */
typedef enum cudalog_xid_owner {
    CUDALOG_WHOSE_THIS = 1,
    CUDALOG_WHOSE_OTHER,
    CUDALOG_WHOSE_NAMESAKE,
    CUDALOG_WHOSE_UNKNOWN
} cudalog_xid_owner;
CUDALOG_WORDS(cudalog_xid_owner_name, "this", "other", "namesake", "unknown");

/* The kernel's `line`, or else an event of NVML's: a number, and the GPU as it was then. */
typedef struct cudalog_heard_xid {
    const char *line;
    cudalog_xid_owner process;
    const char *host_mapping; /* these two are of its address */
    cudalog_near_allocations allocations;
    int64_t seconds_ago;
    uint32_t number;
    cudalog_gpu gpu;
} cudalog_heard_xid;
CUDALOG_SHAPE(cudalog_heard_xid, FIELD(line), WORD(process, cudalog_xid_owner_name),
              FIELD(host_mapping),
              LIST(allocations, cudalog_near_allocation, .most = CUDALOG_MOST_NEAR),
              FIELD(seconds_ago), FIELD(number), WITHIN(gpu, cudalog_gpu));

/* The exact kinds are for sm_90a and its like, and the family's for compute_100f. */
enum {
    CUDALOG_CUBINS,
    CUDALOG_EXACT_CUBINS,
    CUDALOG_PTX,
    CUDALOG_EXACT_PTX,
    CUDALOG_FAMILY_PTX,
    CUDALOG_KINDS_OF_CODE
};

typedef struct cudalog_gpu_code {
    const char *path;
    cudalog_numbers of[CUDALOG_KINDS_OF_CODE]; /* the architectures that it has each kind for */
    uint32_t ptx_cuda_version;                 /* that its newest PTX is from, such as 13000 */
} cudalog_gpu_code;
CUDALOG_SHAPE(cudalog_gpu_code, FIELD(path), VALUES(of[CUDALOG_CUBINS], .key = "cubins"),
              VALUES(of[CUDALOG_EXACT_CUBINS], .key = "exact_cubins"),
              VALUES(of[CUDALOG_PTX], .key = "ptx"),
              VALUES(of[CUDALOG_EXACT_PTX], .key = "exact_ptx"),
              VALUES(of[CUDALOG_FAMILY_PTX], .key = "family_ptx"), FIELD(ptx_cuda_version));

/* A symbol that the library which was found does not define. */
typedef struct cudalog_lack {
    const char *symbol;
    const char *needer;
    const char *defined_in; /* another copy, among the files that were given */
    bool on_library_path;
} cudalog_lack;
CUDALOG_SHAPE(cudalog_lack, FIELD(symbol), FIELD(needer), FIELD(defined_in),
              FIELD(on_library_path));

/* What `count` binaries need: one of NVIDIA's libraries, or a version of CUDA. */
typedef struct cudalog_need {
    uint64_t count;
    cudalog_texts binaries; /* the first few */
    uint32_t cuda_version;
    const char *library;
    const char *found; /* by the loader */
    const cudalog_lack *lacks;
    bool optional; /* these three are of one that is not found */
    const char *among_given;
    cudalog_texts instead;
} cudalog_need;
CUDALOG_SHAPE(cudalog_need, FIELD(count), VALUES(binaries), FIELD(cuda_version), FIELD(library),
              FIELD(found), OBJECT(lacks, cudalog_lack), FIELD(optional), FIELD(among_given),
              VALUES(instead));

typedef CUDALOG_LIST_OF(cudalog_need *) cudalog_needs;

typedef struct cudalog_limits {
    int64_t address_space;
    int64_t data;
    int64_t open_files;
    uint32_t lowest_free_descriptor;
} cudalog_limits;
CUDALOG_SHAPE(cudalog_limits, FIELD(address_space), FIELD(data), FIELD(open_files),
              ALWAYS(lowest_free_descriptor));

typedef struct cudalog_host_memory {
    int64_t total_bytes;
    int64_t free_bytes;
    int64_t limit_bytes; /* these two are of the cgroup with the least room */
    int64_t used_bytes;
} cudalog_host_memory;
CUDALOG_SHAPE(cudalog_host_memory, FIELD(total_bytes), FIELD(free_bytes), FIELD(limit_bytes),
              FIELD(used_bytes));

typedef enum cudalog_device_state {
    CUDALOG_DEVICE_MISSING,
    CUDALOG_DEVICE_USABLE,
    CUDALOG_DEVICE_BLOCKED, /* by a cgroup */
    CUDALOG_DEVICE_DENIED
} cudalog_device_state;
CUDALOG_WORDS(cudalog_device_state_name, "usable", "blocked", "denied");

typedef struct cudalog_device_file {
    const char *path;
    cudalog_device_state state;
} cudalog_device_file;
CUDALOG_SHAPE(cudalog_device_file, FIELD(path), WORD(state, cudalog_device_state_name));

typedef struct cudalog_interface {
    const char *name;
    bool works; /* it runs, and has an address */
} cudalog_interface;
CUDALOG_SHAPE(cudalog_interface, FIELD(name), FIELD(works));

CUDALOG_SHAPE(cudalog_variables,
              FIELD(visible_devices, .key = "CUDA_VISIBLE_DEVICES", IF(has_visible_devices)),
              FIELD(device_order, .key = "CUDA_DEVICE_ORDER"));

typedef struct cudalog_survey {
    /* The failure that it followed. A *trial* starts CUDA in a program's place, and announces
     * each call before it makes it, so that one which never returns is known. */
    int32_t code;
    bool has_code;
    const char *api;
    bool finished;
    uint64_t seconds_waited;
    const char *uuid; /* these two are of a trial's device */
    const char *name;
    int32_t device_count;
    CUDALOG_LIST_OF(struct cudalog_survey *) trials; /* one for each device */

    /* The process. */
    const cudalog_variables *variables;       /* as CUDA started, */
    const cudalog_variables *later_variables; /* and at the failure, if they differ */
    const cudalog_limits *limits;
    const cudalog_host_memory *host_memory;
    CUDALOG_LIST_OF(cudalog_device_file *) devices;
    const char *nccl_interfaces; /* NCCL_SOCKET_IFNAME */
    CUDALOG_LIST_OF(cudalog_interface *) interfaces;
    cudalog_texts libraries;                      /* NVIDIA's that are loaded */
    CUDALOG_LIST_OF(cudalog_gpu_code *) gpu_code; /* of the other files that are */
    uint32_t cuda_version;
    const char *libcuda_release;
    const char *driver_error;     /* why it does not load */
    const char *unversioned_stub; /* that libcuda.so leads to */
    bool process_had_gone;

    /* The kernel. */
    const char *module_version;
    bool no_module;
    bool dead_devices;
    bool other_way_to_gpus;               /* as under WSL */
    CUDALOG_LIST_OF(cudalog_gpu *) cards; /* on the bus */
    cudalog_fabric fabric_manager;
    CUDALOG_LIST_OF(cudalog_heard_xid *) xids, old_xids;

    /* NVML. */
    const char *nvml_error;
    bool timed_out;
    bool gpus_listed; /* all of them */
    CUDALOG_LIST_OF(cudalog_gpu *) gpus;

    /* The files that were given. */
    bool has_files;
    int64_t binaries; /* known once all are read */
    cudalog_needs needs;
    cudalog_needs built_for;
} cudalog_survey;
CUDALOG_SHAPE(cudalog_survey, FIELD(code, IF(has_code)), FIELD(api), FIELD(finished),
              FIELD(seconds_waited), FIELD(uuid), FIELD(name), FIELD(device_count),
              LIST(trials, cudalog_survey, .most = CUDALOG_MOST_GPUS),
              OBJECT(variables, cudalog_variables), OBJECT(later_variables, cudalog_variables),
              OBJECT(limits, cudalog_limits), OBJECT(host_memory, cudalog_host_memory),
              LIST(devices, cudalog_device_file, .is_map = true), FIELD(nccl_interfaces),
              LIST(interfaces, cudalog_interface, .is_map = true),
              VALUES(libraries, .most = CUDALOG_MOST_FILES), LIST(gpu_code, cudalog_gpu_code),
              FIELD(cuda_version), FIELD(libcuda_release), FIELD(driver_error),
              FIELD(unversioned_stub), FIELD(process_had_gone), FIELD(module_version),
              FIELD(no_module), FIELD(dead_devices), FIELD(other_way_to_gpus),
              LIST(cards, cudalog_gpu), WORD(fabric_manager, cudalog_fabric_name),
              LIST(xids, cudalog_heard_xid, .most = CUDALOG_MOST_XIDS),
              LIST(old_xids, cudalog_heard_xid), FIELD(nvml_error), FIELD(timed_out),
              FIELD(gpus_listed), LIST(gpus, cudalog_gpu), FIELD(has_files), FIELD(binaries),
              LIST(needs, cudalog_need), LIST(built_for, cudalog_need));

/* What the name of a file says, if it is one of NVIDIA's libraries. */
typedef struct cudalog_library_name {
    const char *family; /* "cudnn" for libcudnn_ops.so.9; NULL if it is no such library */
    const char *number; /* what follows ".so.", or "" */
    int major;          /* the first part of that, or -1 */
    int cuda_version;   /* 12090 for libcudart.so.12.9.79; 0 for those with numbers of their own */
    bool is_renamed;    /* as a wheel renames a copy for its own use: libcudart-1a2b3c4d.so.12 */
} cudalog_library_name;

cudalog_library_name cudalog_name_of_library(const char *path);

bool cudalog_is_of_family(const char *path, const char *family);

/* Whether the toolkit's stubs lie there. */
bool cudalog_is_stub_path(const char *path);

/* The path of the first of that family among them, or NULL. */
const char *cudalog_loaded_library(cudalog_texts libraries, const char *family);

/* From an errand. */
static inline void cudalog_tell(cudalog_survey *part) {
    cudalog_answer(CUDALOG_AS(cudalog_survey, part));
}

#endif
