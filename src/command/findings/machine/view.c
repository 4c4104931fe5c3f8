#include "command/findings/machine/checks.h"
#include "library/base/scan.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static bool is_in(cudalog_gpu_list list, const cudalog_gpu *gpu) {
    CUDALOG_EACH(each, list) {
        if (each == gpu) {
            return true;
        }
    }
    return false;
}

cudalog_device_state cudalog_state_of_device(const cudalog_survey *survey, const char *path) {
    CUDALOG_EACH(device, survey->devices) {
        if (strcmp(device->path, path) == 0) {
            return device->state;
        }
    }
    return CUDALOG_DEVICE_MISSING;
}

/* The process may be in a narrower cgroup or container than the command, and CUDA then numbers only
 * what it can open. */
static void find_reachable(cudalog_view *view) {
    cudalog_gpu_list all = {0};
    bool any_opens = false;
    for (size_t i = 0; i < view->survey->gpus.count && i < CUDALOG_MOST_GPUS; i++) {
        const cudalog_gpu *const gpu = *CUDALOG_PUSH(all) = view->survey->gpus.items[i];
        if (gpu->minor < 0 ||
            cudalog_state_of_device(view->survey, cudalog_sprint("/dev/nvidia%d", gpu->minor)) ==
                CUDALOG_DEVICE_USABLE) {
            *CUDALOG_PUSH(view->reachable) = gpu;
            any_opens |= gpu->minor >= 0;
        }
    }
    if (!any_opens) {
        view->reachable = all;
    }
}

/* By default CUDA puts the fastest first, and NVML goes by the bus. Of MIG instances, CUDA shows a
 * process only one. */
static void judge_order(cudalog_view *view) {
    const bool by_bus = view->survey->variables != NULL &&
                        strcmp(view->survey->variables->device_order, "PCI_BUS_ID") == 0;
    view->is_exact = true;
    CUDALOG_EACH(gpu, view->reachable) {
        view->is_exact &= by_bus || strcmp(gpu->name, view->reachable.items[0]->name) == 0;
        view->is_known &= gpu->instance < 0;
    }
}

/* Any start of a UUID will do, if only one GPU has it. */
static const cudalog_gpu *find_by_uuid(const cudalog_view *view, const char *entry) {
    const cudalog_gpu *found = NULL;
    size_t matches = 0;
    CUDALOG_EACH(gpu, view->reachable) {
        if (strncasecmp(gpu->uuid, entry, strcspn(entry, ", ")) == 0) {
            found = gpu;
            matches++;
        }
    }
    return matches == 1 ? found : NULL;
}

static bool all_have_uuids(cudalog_gpu_list list) {
    CUDALOG_EACH(gpu, list) {
        if (gpu->uuid[0] == '\0') {
            return false;
        }
    }
    return true;
}

static cudalog_flaw take_entry(cudalog_view *view, const char *entry, bool *has_numbers) {
    char *end;
    const long number = strtol(entry, &end, 10);
    const cudalog_gpu *gpu;
    if (cudalog_starts_with(entry, "GPU-") || cudalog_starts_with(entry, "MIG-")) {
        gpu = find_by_uuid(view, entry);
        view->is_known &= gpu != NULL || all_have_uuids(view->reachable);
    } else if (end == entry || number < 0) {
        return *entry == '\0' || number < 0 ? CUDALOG_FLAW_HIDES : CUDALOG_FLAW_NO_NAME;
    } else {
        gpu = (size_t)number < view->reachable.count ? view->reachable.items[number] : NULL;
        *has_numbers = true;
    }
    if (gpu == NULL) {
        return !view->is_known ? CUDALOG_FLAW_NONE
               : end == entry  ? CUDALOG_FLAW_UNKNOWN_UUID
                               : CUDALOG_FLAW_TOO_HIGH;
    }
    if (is_in(view->visible, gpu)) {
        return CUDALOG_FLAW_REPEATED;
    }
    *CUDALOG_PUSH(view->visible) = gpu;
    return CUDALOG_FLAW_NONE;
}

void cudalog_make_view(const cudalog_survey *survey, cudalog_view *out) {
    *out = (cudalog_view){.survey = survey,
                          .variable =
                              survey->variables != NULL && survey->variables->has_visible_devices
                                  ? survey->variables->visible_devices
                                  : NULL};
    find_reachable(out);
    out->is_known = survey->gpus_listed && out->reachable.count != 0;
    judge_order(out);
    bool has_numbers = out->variable == NULL;
    if (out->variable == NULL) {
        out->visible = out->reachable;
    }
    for (const char *at = out->variable; at != NULL && out->flaw == CUDALOG_FLAW_NONE;) {
        out->entry = at + strspn(at, " ");
        out->flaw = take_entry(out, out->entry, &has_numbers);
        at = strchr(at, ',');
        at = at != NULL ? at + 1 : NULL;
    }
    out->is_exact = has_numbers ? out->is_exact && out->is_known : out->visible.count != 0;
    CUDALOG_EACH(gpu, out->reachable) {
        if (cudalog_lists_process(gpu)) {
            *CUDALOG_PUSH(out->in_use) = gpu;
        }
    }
    if (out->in_use.count == 0) {
        out->in_use = out->is_exact ? out->visible : out->reachable;
    }
}

bool cudalog_lists_process(const cudalog_gpu *gpu) {
    CUDALOG_EACH(holder, gpu->holders) {
        if (holder->this_process) {
            return true;
        }
    }
    return false;
}

/* A lost GPU lists no processes. So it is taken for the process's GPU if the process could use it,
 * and no other GPU lists the process. */
bool cudalog_surely_used(const cudalog_view *view, const cudalog_gpu *gpu) {
    return is_in(view->in_use, gpu) && (cudalog_lists_process(gpu) || gpu->lost ||
                                        (view->in_use.count == 1 && view->survey->gpus_listed));
}

const char *cudalog_name_gpu(const cudalog_gpu *gpu) {
    const int32_t index = gpu->index > 0 ? gpu->index : 0;
    return gpu->instance >= 0 ? cudalog_sprint("MIG instance %d of GPU %d", gpu->instance, index)
                              : cudalog_sprint("GPU %d", index);
}
