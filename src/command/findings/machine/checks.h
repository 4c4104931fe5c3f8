/* What the files that judge a survey share. Each text that they give is in the pool. */
#ifndef CUDALOG_FINDINGS_MACHINE_CHECKS_H
#define CUDALOG_FINDINGS_MACHINE_CHECKS_H

#include "command/facts/xid_kinds.h"
#include "command/findings/result.h"

/* view.c: a *view* is which of a survey's GPUs its process could use. */

/* What is wrong with an entry of CUDA_VISIBLE_DEVICES. CUDA ignores it and all after it. */
typedef enum cudalog_flaw {
    CUDALOG_FLAW_NONE,
    CUDALOG_FLAW_HIDES, /* empty or negative, which is how people ask for no GPU */
    CUDALOG_FLAW_TOO_HIGH,
    CUDALOG_FLAW_UNKNOWN_UUID,
    CUDALOG_FLAW_NO_NAME, /* neither a number nor a UUID */
    CUDALOG_FLAW_REPEATED /* this one makes cuInit fail */
} cudalog_flaw;

typedef CUDALOG_LIST_OF(const cudalog_gpu *) cudalog_gpu_list;

typedef struct cudalog_view {
    const cudalog_survey *survey;
    bool is_known;              /* the lists are whole, and `flaw` is sure to be the first */
    cudalog_gpu_list reachable; /* those whose device files it may open; or all, if it may none */
    cudalog_gpu_list visible;   /* by CUDA's number */
    cudalog_gpu_list in_use;    /* those that list the process, or else all that it may have seen */
    bool is_exact;        /* else only the count of `visible` is sure, and not which they are */
    const char *variable; /* CUDA_VISIBLE_DEVICES, or NULL */
    cudalog_flaw flaw;
    const char *entry; /* which has the flaw, up to a comma */
} cudalog_view;

void cudalog_make_view(const cudalog_survey *survey, cudalog_view *out);

/* Whether the process is known to have used that one. */
bool cudalog_surely_used(const cudalog_view *view, const cudalog_gpu *gpu);

bool cudalog_lists_process(const cudalog_gpu *gpu);

cudalog_device_state cudalog_state_of_device(const cudalog_survey *survey, const char *path);

/* As "GPU 0", by the number that nvidia-smi shows. */
const char *cudalog_name_gpu(const cudalog_gpu *gpu);

/* A *check* looks for one way in which a set-up breaks. diagnosis.c has the table. */

/* A call that failed. A code of 0 says that none did, unless the failure `is_librarys`. */
typedef struct cudalog_case {
    const cudalog_survey *survey;
    const cudalog_view *view;
    int32_t code;
    const char *api;
    const char *cause; /* the driver's own words */
    bool is_librarys;
    cudalog_gpu_list gpus; /* that the call may have been for */
    bool knows_gpu;        /* it was for just that one */
} cudalog_case;

typedef struct cudalog_verdict {
    bool was_checked;  /* else the survey lacks the facts */
    const char *found; /* what is wrong and what to do; NULL if nothing is */
} cudalog_verdict;

#define CUDALOG_UNCHECKED ((cudalog_verdict){false, NULL})
#define CUDALOG_PASSED ((cudalog_verdict){true, NULL})
#define CUDALOG_FOUND(...) ((cudalog_verdict){true, cudalog_sprint(__VA_ARGS__)})

typedef cudalog_verdict cudalog_check(const cudalog_case *failure);

/* access.c: what stands between a process and the GPUs, or the network. */

cudalog_check cudalog_check_visible_devices, cudalog_check_device_number,
    cudalog_check_device_files, cudalog_check_limits, cudalog_check_compute_mode,
    cudalog_check_fabric, cudalog_check_interfaces;

/* Sentences, if `ulimit -d` may leave CUDA too little; else NULL. */
const char *cudalog_word_small_data_limit(const cudalog_survey *survey);

/* The same if NCCL_SOCKET_IFNAME leaves NCCL no interface. */
const char *cudalog_word_missing_interface(const cudalog_survey *survey);

/* software.c: what is installed and loaded, and whether it has code for the GPU. */

cudalog_check cudalog_check_driver, cudalog_check_module, cudalog_check_driver_versions,
    cudalog_check_runtime, cudalog_check_ptx, cudalog_check_installs, cudalog_check_architecture;

/* Whether it is older than the kernel module. Its version of CUDA is then not the machine's, and an
 * update of the driver would not help. */
bool cudalog_libcuda_seems_stale(const cudalog_survey *survey);

/* How to get a driver for that version of CUDA. */
const char *cudalog_advise_driver(int64_t cuda_version);

/* hardware.c: what the driver says of a GPU's health, and whether that is behind a failure. */

typedef struct cudalog_found_xid {
    cudalog_xid xid;
    cudalog_xid_kind kind;
    const cudalog_heard_xid *heard;
    const cudalog_gpu *gpu; /* NULL if the survey does not list it */
} cudalog_found_xid;

/* Finds the Xid that is the process's own, or that struck its whole GPU. `had_fault` says whether
 * its context was lost, as it is by any Xid of its own. */
bool cudalog_find_xid(const cudalog_view *view, bool had_fault, cudalog_found_xid *out);

/* What happened, and what to do. */
const char *cudalog_word_xid(const cudalog_found_xid *found);

/* The same, if the GPU is lost or needs care; else NULL. With `since_boot`, old harm counts too. */
const char *cudalog_word_sickness(const cudalog_gpu *gpu, bool since_boot, cudalog_blame *blame);

/* Gives the diagnosis and the blame where the hardware explains the failure, or else adds to what
 * was also found. `xid` may be NULL. */
void cudalog_check_hardware(const cudalog_case *failure, const cudalog_found_xid *xid,
                            cudalog_cause *cause);

/* memory.c: who held the memory that ran out. */

/* Adds the GPUs or the host, as far as they are known. */
void cudalog_describe_shortage(const cudalog_case *failure, cudalog_shortage *memory);

/* A GPU's figures, with the job's own holders taken together. */
cudalog_told_gpu *cudalog_describe_gpu_memory(const cudalog_gpu *gpu);

bool cudalog_makes_context(const char *api);

/* Whether more of a GPU's memory is in use than its listed holders and the driver account for. */
bool cudalog_has_hidden_holders(const cudalog_gpu *gpu);

/* Whether those are known to account for all of it. */
bool cudalog_knows_all_holders(const cudalog_gpu *gpu);

/* As "pid 1260 (ollama, another user's)". */
const char *cudalog_name_holder(const cudalog_gpu_holder *holder);

/* diagnosis.c adds what the checks of set-up, hardware and memory find. `xid` may be NULL. */
void cudalog_diagnose(const cudalog_case *failure, bool had_fault, const cudalog_found_xid *xid,
                      cudalog_cause *cause);

#endif
