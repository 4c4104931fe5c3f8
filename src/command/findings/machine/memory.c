#include "command/common/array.h"
#include "command/findings/machine/checks.h"
#include "library/base/scan.h"

#include <string.h>

enum {
    MOST_GPUS = 8,
    MOST_OTHERS = 8,
    LEAST_HIDDEN = 200 << 20 /* less than any context takes, and more than the driver's own use */
};

bool cudalog_makes_context(const char *api) {
    return cudalog_starts_with(api, "cuDevicePrimaryCtxRetain") ||
           cudalog_starts_with(api, "cuCtxCreate");
}

/* Every holder has some memory, so 0 in a log says that NVML did not know. */
static bool knows_sizes(const cudalog_gpu *gpu) {
    CUDALOG_EACH(holder, gpu->holders) {
        if (holder->bytes <= 0) {
            return false;
        }
    }
    return true;
}

bool cudalog_has_hidden_holders(const cudalog_gpu *gpu) {
    return knows_sizes(gpu) && gpu->unlisted_bytes >= LEAST_HIDDEN;
}

bool cudalog_knows_all_holders(const cudalog_gpu *gpu) {
    return knows_sizes(gpu) && !cudalog_has_hidden_holders(gpu);
}

const char *cudalog_name_holder(const cudalog_gpu_holder *holder) {
    if (holder->this_job) {
        return holder->rank >= 0 ? cudalog_sprint("this job's rank %d", holder->rank)
                                 : cudalog_sprint("this job's pid %ld", holder->pid);
    }
    return holder->program[0] == '\0'
               ? cudalog_sprint("pid %ld%s", holder->pid, holder->outside_pid ? " of the host" : "")
               : cudalog_sprint("pid %ld (%s%s)", holder->pid, holder->program,
                                holder->other_user ? ", another user's" : "");
}

/* Lists the job's own holders, or the others. Returns their bytes, if all are known. */
static int64_t add_shares(const cudalog_gpu *gpu, bool of_job, cudalog_shares *shares) {
    uint64_t bytes = 0;
    bool is_known = true;
    CUDALOG_EACH(holder, gpu->holders) {
        if (holder->this_job != of_job) {
            continue;
        }
        bytes += (uint64_t)holder->bytes;
        is_known &= holder->bytes != 0;
        if (shares->count < MOST_OTHERS) {
            cudalog_share *const share = CUDALOG_ADD(cudalog_share, *shares);
            *share = (cudalog_share){cudalog_name_holder(holder), *holder};
            share->holder.this_job = share->holder.this_process = share->holder.outside_pid = false;
        }
    }
    return is_known && shares->count != 0 ? (int64_t)(bytes & INT64_MAX) : CUDALOG_UNKNOWN;
}

cudalog_told_gpu *cudalog_describe_gpu_memory(const cudalog_gpu *gpu) {
    cudalog_told_gpu *const told = CUDALOG_NEW(cudalog_told_gpu);
    told->name = cudalog_name_gpu(gpu);
    told->figures.index = gpu->index;
    told->figures.uuid = gpu->uuid;
    told->figures.total_bytes = gpu->total_bytes;
    told->figures.free_bytes = gpu->free_bytes;
    told->job_bytes = add_shares(gpu, true, &told->job);
    told->others_bytes = add_shares(gpu, false, &told->others);
    told->hidden_bytes = cudalog_has_hidden_holders(gpu) ? gpu->unlisted_bytes : CUDALOG_UNKNOWN;
    CUDALOG_EACH(holder, gpu->holders) {
        told->job_may_be_among_others |= told->job.count == 0 && holder->outside_pid;
    }
    return told;
}

static int by_free_bytes(const void *one, const void *other) {
    const cudalog_gpu *const gpus[] = {*(const cudalog_gpu *const *)one,
                                       *(const cudalog_gpu *const *)other};
    CUDALOG_DECIDE(gpus[0]->free_bytes, gpus[1]->free_bytes);
    return CUDALOG_ORDER(gpus[0]->index, gpus[1]->index);
}

/* Tracking knows the device. Otherwise it is a GPU that lists the process, unless the process was
 * refused a context: no GPU lists it then. */
static cudalog_gpu_list gpus_in_question(const cudalog_case *failure, int32_t device) {
    const cudalog_view *const view = failure->view;
    if (device >= 0 && view->is_exact && (size_t)device < view->visible.count) {
        return (cudalog_gpu_list){&view->visible.items[device], 1};
    }
    if (failure->knows_gpu || !cudalog_makes_context(failure->api)) {
        return failure->gpus;
    }
    return view->is_exact ? view->visible : view->reachable;
}

void cudalog_describe_shortage(const cudalog_case *failure, cudalog_shortage *memory) {
    const cudalog_gpu_list in_question = gpus_in_question(failure, memory->device);
    cudalog_gpu_list gpus = {0};
    CUDALOG_EACH(gpu, in_question) {
        *CUDALOG_PUSH(gpus) = gpu;
    }
    cudalog_sort(gpus.items, gpus.count, sizeof(cudalog_gpu *), by_free_bytes);
    const bool is_pinned = strstr(failure->api, "Host") != NULL;
    bool is_hosts = is_pinned || strcmp(failure->api, "cuInit") == 0;
    for (size_t i = 0; i < gpus.count && i < MOST_GPUS && !is_hosts; i++) {
        is_hosts = gpus.items[i]->shares_host_memory;
        if (gpus.items[i]->total_bytes >= 0 || is_hosts) {
            *CUDALOG_PUSH(memory->gpus) = cudalog_describe_gpu_memory(gpus.items[i]);
        }
    }
    const cudalog_host_memory *const host = failure->survey->host_memory;
    memory->host = is_hosts && host != NULL && host->total_bytes >= 0 ? host : NULL;
}
