#include "command/common/text.h"
#include "command/findings/machine/checks.h"
#include "library/base/scan.h"
#include "library/incident/codes.h"

#include <fnmatch.h>
#include <string.h>

#define VARIABLE "CUDA_VISIBLE_DEVICES"

enum {
    FEWEST_DESCRIPTORS = 64, /* that CUDA takes for one GPU, with some to spare */
    LEAST_DATA = 1 << 30,    /* likewise, in bytes */
    MOST_NAMED = 16          /* of the interfaces */
};

static const char *name_numbers(size_t count) {
    return count != 1 ? cudalog_sprint("%zu GPUs, numbered 0 to %zu", count, count - 1)
                      : "one GPU, numbered 0";
}

static const char *word_flaw(const cudalog_view *view) {
    const int length = (int)strcspn(view->entry, ",");
    const bool is_narrowed = view->reachable.count != view->survey->gpus.count;
    switch (view->flaw) {
    case CUDALOG_FLAW_TOO_HIGH:
        return cudalog_sprint("but %s %s. Name no other, or unset it.",
                              is_narrowed ? "this process may open" : "this machine has",
                              name_numbers(view->reachable.count));
    case CUDALOG_FLAW_UNKNOWN_UUID:
        return cudalog_sprint("but %.*s is not the UUID of just one GPU here; %s is %s. Use one "
                              "that nvidia-smi -L lists.",
                              length, view->entry, cudalog_name_gpu(view->reachable.items[0]),
                              view->reachable.items[0]->uuid);
    case CUDALOG_FLAW_REPEATED:
        return cudalog_sprint("which names %.*s twice. Name each GPU once.", length, view->entry);
    case CUDALOG_FLAW_NO_NAME:
        return strchr("\"'", view->entry[0]) != NULL
                   ? "and the inner quotes are part of the value. Take them off."
                   : cudalog_sprint(
                         "but '%.*s' is neither a number nor a UUID. Write it as 0, or 0,1.",
                         length, view->entry);
    default:
        return "which hides every GPU. Unset it, unless the process is meant to use the CPU alone.";
    }
}

/* A list may end in a comma, or be cut short with -1, on purpose. */
cudalog_verdict cudalog_check_visible_devices(const cudalog_case *failure) {
    const cudalog_view *const view = failure->view;
    const bool follows_others =
        view->variable != NULL && view->entry != view->variable + strspn(view->variable, " ");
    if (view->flaw == CUDALOG_FLAW_NONE || (view->flaw == CUDALOG_FLAW_HIDES && follows_others)) {
        return view->is_known || (view->variable == NULL && failure->survey->variables != NULL)
                   ? CUDALOG_PASSED
                   : CUDALOG_UNCHECKED;
    }
    const bool leaves_some = follows_others && view->flaw != CUDALOG_FLAW_REPEATED;
    if (leaves_some && strcmp(failure->api, "cuInit") == 0 && failure->code != 0) {
        return CUDALOG_UNCHECKED; /* that alone would not have stopped it */
    }
    return CUDALOG_FOUND(VARIABLE " is \"%s\", %s", view->variable, word_flaw(view));
}

cudalog_verdict cudalog_check_device_number(const cudalog_case *failure) {
    const cudalog_view *const view = failure->view;
    const cudalog_variables *const later = failure->survey->later_variables;
    if (failure->code != CUDALOG_CUDA_ERROR_INVALID_DEVICE || !view->is_known ||
        view->visible.count == 0 ||
        (strstr(failure->cause, "device number") == NULL &&
         strstr(failure->cause, "ordinal") == NULL)) {
        return CUDALOG_UNCHECKED;
    }
    const char *const numbers = name_numbers(view->visible.count);
    if (later != NULL && later->has_visible_devices) {
        return CUDALOG_FOUND("This process sees %s. It set " VARIABLE
                             " to \"%s\" after CUDA had started, "
                             "which has no effect: set it earlier.",
                             numbers, later->visible_devices);
    }
    return view->variable != NULL
               ? CUDALOG_FOUND(VARIABLE " is \"%s\", and CUDA numbers what that leaves anew: this "
                                        "process sees %s.",
                               view->variable, numbers)
               : CUDALOG_FOUND("This process sees %s. Ask for no other, and start no more ranks "
                               "on a machine than it has GPUs.",
                               numbers);
}

static cudalog_verdict judge_device(const cudalog_survey *survey, const char *path,
                                    const char *remedy) {
    const cudalog_device_state state = cudalog_state_of_device(survey, path);
    if (state == CUDALOG_DEVICE_MISSING) {
        return CUDALOG_FOUND("%s is missing for this process. A container must be started with "
                             "access to the GPUs (--gpus all, or --nv); on the host, %s makes it.",
                             path, remedy);
    }
    if (state == CUDALOG_DEVICE_BLOCKED) {
        return CUDALOG_FOUND(
            "This process's cgroup forbids %s. Ask the scheduler for a GPU (--gpus, "
            "or --gres), or restart the container, which may have lost its devices.",
            path);
    }
    return state == CUDALOG_DEVICE_USABLE
               ? CUDALOG_PASSED
               : CUDALOG_FOUND("This user may not open %s. Join the group that owns it, or have "
                               "its mode set to 666.",
                               path);
}

/* A job is usually kept from all GPUs but its own, so one that opens is enough. */
static cudalog_verdict judge_gpu_devices(const cudalog_case *failure) {
    const cudalog_gpu *const first = CUDALOG_FIRST(failure->view->reachable);
    CUDALOG_EACH(device, failure->survey->devices) {
        if (first == NULL && device->state == CUDALOG_DEVICE_USABLE &&
            fnmatch("/dev/nvidia[0-9]*", device->path, 0) == 0) {
            return CUDALOG_PASSED;
        }
    }
    const int32_t minor = first != NULL && first->minor > 0 ? first->minor : 0;
    return judge_device(failure->survey, cudalog_sprint("/dev/nvidia%d", minor), "nvidia-smi");
}

/* cuInit makes /dev/nvidia-uvm itself, but only once it has found a GPU. */
cudalog_verdict cudalog_check_device_files(const cudalog_case *failure) {
    const cudalog_survey *const survey = failure->survey;
    if (survey->devices.items == NULL || survey->other_way_to_gpus || survey->dead_devices ||
        (survey->no_module && failure->view->reachable.count == 0 && survey->devices.count == 0)) {
        return CUDALOG_UNCHECKED;
    }
    cudalog_verdict verdict = judge_device(survey, "/dev/nvidiactl", "nvidia-smi");
    verdict = verdict.found != NULL ? verdict : judge_gpu_devices(failure);
    return verdict.found != NULL || failure->code == CUDALOG_CUDA_ERROR_NO_DEVICE ||
                   failure->code == CUDALOG_CUDA_ERROR_INVALID_DEVICE
               ? verdict
               : judge_device(survey, "/dev/nvidia-uvm", "nvidia-modprobe -u -c 0");
}

/* A new context is also refused by a GPU that is full. */
static bool lacks_address_space(const cudalog_case *failure) {
    bool all_have_room = failure->gpus.count != 0;
    CUDALOG_EACH(gpu, failure->gpus) {
        all_have_room &= gpu->free_bytes > INT64_C(2) << 30;
    }
    return failure->code == CUDALOG_CUDA_ERROR_OUT_OF_MEMORY &&
           (strcmp(failure->api, "cuInit") == 0 ||
            (all_have_room && cudalog_makes_context(failure->api)));
}

const char *cudalog_word_small_data_limit(const cudalog_survey *survey) {
    const int64_t most = survey->limits != NULL ? survey->limits->data : 0;
    return most > 0 && most < LEAST_DATA
               ? cudalog_sprint("This process may have only %s of data (ulimit -d), and CUDA needs "
                                "hundreds of megabytes to start. Lift that limit.",
                                cudalog_name_bytes(most))
               : NULL;
}

cudalog_verdict cudalog_check_limits(const cudalog_case *failure) {
    const cudalog_limits *const limits = failure->survey->limits;
    if (limits == NULL) {
        return CUDALOG_UNCHECKED;
    }
    const int64_t files = limits->open_files;
    const int64_t taken = limits->lowest_free_descriptor;
    const bool is_short = files > 0 && taken > files - FEWEST_DESCRIPTORS;
    const bool is_out_of_memory = failure->code == CUDALOG_CUDA_ERROR_OUT_OF_MEMORY;
    if (limits->address_space >= 0 && lacks_address_space(failure)) {
        return CUDALOG_FOUND(
            "This process may have only %s of address space (ulimit -v), and CUDA "
            "reserves far more than it uses. Lift that limit, and let a cgroup limit memory.",
            cudalog_name_bytes(limits->address_space));
    }
    const char *const of_data =
        lacks_address_space(failure) || failure->code == CUDALOG_CUDA_ERROR_OPERATING_SYSTEM
            ? cudalog_word_small_data_limit(failure->survey)
            : NULL;
    if (of_data != NULL) {
        return (cudalog_verdict){true, of_data};
    }
    if (is_short && (taken >= files || !is_out_of_memory)) {
        return CUDALOG_FOUND(
            "This process may have only %ld open files (ulimit -n)%s, and CUDA needs "
            "dozens for each GPU. Raise the limit%s.",
            files, taken >= files ? ", which it had used up" : "",
            taken >= FEWEST_DESCRIPTORS ? ", or find what leaks them" : "");
    }
    return is_short || limits->address_space >= 0 || limits->data >= 0 ? CUDALOG_UNCHECKED
                                                                       : CUDALOG_PASSED;
}

cudalog_verdict cudalog_check_compute_mode(const cudalog_case *failure) {
    bool is_known = failure->gpus.count != 0;
    CUDALOG_EACH(gpu, failure->gpus) {
        const cudalog_gpu_holder *const holder = CUDALOG_FIRST(gpu->holders);
        is_known &= gpu->compute_mode != 0;
        if (gpu->compute_mode == CUDALOG_MODE_PROHIBITED) {
            return CUDALOG_FOUND(
                "%s is set to allow no CUDA process. nvidia-smi -c DEFAULT, as root, allows them.",
                cudalog_name_gpu(gpu));
        }
        if (gpu->compute_mode == CUDALOG_MODE_EXCLUSIVE && !cudalog_lists_process(gpu) &&
            (holder != NULL || cudalog_has_hidden_holders(gpu))) {
            return CUDALOG_FOUND("%s is in exclusive mode, and %s has it. Give each process a GPU "
                                 "of its own, or set nvidia-smi -c DEFAULT as root.",
                                 cudalog_name_gpu(gpu),
                                 holder != NULL ? cudalog_name_holder(holder)
                                                : "a process that is hidden from here");
        }
    }
    return is_known ? CUDALOG_PASSED : CUDALOG_UNCHECKED;
}

cudalog_verdict cudalog_check_fabric(const cudalog_case *failure) {
    if (failure->survey->fabric_manager == CUDALOG_FABRIC_MISSING) {
        return failure->code == 0
                   ? CUDALOG_UNCHECKED
                   : CUDALOG_FOUND("This machine has NVSwitches, and no fabric manager is running. "
                                   "Start nvidia-fabricmanager, of the driver's own version.");
    }
    bool is_ready = failure->survey->fabric_manager == CUDALOG_FABRIC_RUNNING;
    CUDALOG_EACH(gpu, failure->gpus) {
        if (gpu->fabric != 0 && gpu->fabric != CUDALOG_FABRIC_READY) {
            return CUDALOG_FOUND(
                "%s %s the NVLink fabric. On the host, nvidia-fabricmanager must be "
                "running, and be of the driver's own version.",
                cudalog_name_gpu(gpu),
                gpu->fabric == CUDALOG_FABRIC_FAILED ? "failed to join"
                                                     : "is still waiting to join");
        }
        is_ready |= gpu->fabric != 0;
    }
    return is_ready ? CUDALOG_PASSED : CUDALOG_UNCHECKED;
}

/* "[^][=]NAME[:PORT],...": ^ takes all but those, and without =, any start of a name will do. */
static bool is_wanted(const char *at, const char *name) {
    const bool is_negated = cudalog_scan_literal(&at, "^");
    const bool is_exact = cudalog_scan_literal(&at, "=");
    bool is_named = at[strspn(at, ",")] == '\0';
    for (; *at != '\0'; at += strcspn(at, ","), at += *at != '\0') {
        const size_t length = strcspn(at, ":,");
        is_named |=
            length != 0 && strncmp(name, at, length) == 0 && (!is_exact || name[length] == '\0');
    }
    return is_named != is_negated;
}

const char *cudalog_word_missing_interface(const cudalog_survey *survey) {
    cudalog_texts usable = {0};
    const char *unusable = NULL;
    CUDALOG_EACH(interface, survey->interfaces) {
        if (interface->works) {
            *CUDALOG_PUSH(usable) = interface->name;
        }
        if (is_wanted(survey->nccl_interfaces, interface->name)) {
            if (interface->works) {
                return NULL;
            }
            unusable = unusable != NULL ? unusable : interface->name;
        }
    }
    return usable.count == 0
               ? NULL
               : cudalog_sprint("NCCL_SOCKET_IFNAME is \"%s\", %s%s. This machine's working "
                                "interfaces are: %s%s. Name one of those, or unset it.",
                                survey->nccl_interfaces,
                                unusable != NULL ? "but there is no link or no IP address on "
                                                 : "which leaves NCCL no interface",
                                cudalog_or_empty(unusable), cudalog_join(usable, MOST_NAMED, ", "),
                                usable.count > MOST_NAMED ? ", and more" : "");
}

cudalog_verdict cudalog_check_interfaces(const cudalog_case *failure) {
    const char *const found =
        failure->is_librarys && strstr(failure->cause, " interface found") != NULL
            ? cudalog_word_missing_interface(failure->survey)
            : NULL;
    return (cudalog_verdict){found != NULL, found};
}
