/* doctor's verdict: on the trials, the GPUs, and the needs of the files that were given. */
#include "command/findings/machine/checkup.h"

#include "command/common/text.h"
#include "command/facts/xid_kinds.h"
#include "command/findings/machine/checks.h"
#include "library/incident/codes.h"

#include <string.h>

enum {
    MOST_NAMED = 3
};

/* As "a, b, c and 4 more". */
static const char *list_paths(cudalog_texts paths, uint64_t count) {
    const char *const named = cudalog_join(paths, MOST_NAMED, ", ");
    const size_t shown = paths.count < MOST_NAMED ? paths.count : MOST_NAMED;
    return count > shown ? cudalog_sprint("%s and %zu more", named, count - shown) : named;
}

const char *cudalog_word_lack(const cudalog_need *need) {
    const cudalog_lack *const lacks = need->lacks;
    const bool is_hiding = lacks->on_library_path;
    const bool has_other = lacks->defined_in[0] != '\0';
    return cudalog_sprint(
        "%s needs the symbol %s, which the %s that the loader finds lacks: %s. %s%s%s%s",
        lacks->needer, lacks->symbol, need->library, need->found,
        is_hiding ? "Take its folder off LD_LIBRARY_PATH" : "Update it",
        has_other ? is_hiding ? ", where it hides " : ", unless the program first loads " : "",
        lacks->defined_in, is_hiding && !has_other ? ", or update it." : ".");
}

bool cudalog_is_sure_lack(const cudalog_need *need) {
    const cudalog_lack *const lacks = need->lacks;
    return lacks != NULL && (lacks->on_library_path || lacks->defined_in[0] == '\0');
}

/* One that lies among the given files is often loaded first, by its path, as PyTorch does. */
static const char *word_absence(const cudalog_need *need) {
    if (need->found[0] != '\0') {
        return cudalog_sprint("and the loader finds the toolkit's stub, %s. Take that folder off "
                              "the library path and the run path.",
                              need->found);
    }
    if (need->among_given[0] != '\0') {
        return cudalog_sprint("which the loader finds only if the program has loaded it, or its "
                              "folder is on LD_LIBRARY_PATH: %s",
                              need->among_given);
    }
    if (need->optional) {
        return "which the loader cannot find. That matters only to a program that uses that part "
               "of its package.";
    }
    return need->instead.count != 0
               ? cudalog_sprint("which the loader cannot find. There is only %s. Install the "
                                "version that is needed, or a build for the one that is there.",
                                list_paths(need->instead, need->instead.count))
               : "which the loader cannot find, in any version. Install it, or add its folder to "
                 "LD_LIBRARY_PATH.";
}

static void judge_needs(const cudalog_survey *survey, cudalog_checkup *checkup) {
    const uint32_t driver = cudalog_libcuda_seems_stale(survey) ? 0 : survey->cuda_version;
    CUDALOG_EACH(row, survey->built_for) {
        if (driver != 0 && row->cuda_version > driver) {
            *CUDALOG_PUSH(checkup->problems) = cudalog_sprint(
                "%s %s built for CUDA %u, but the driver is for CUDA %s. %s",
                list_paths(row->binaries, row->count), row->count == 1 ? "is" : "are",
                row->cuda_version / 1000, cudalog_name_version(driver),
                cudalog_advise_driver(row->cuda_version));
        }
    }
    CUDALOG_EACH(need, survey->needs) {
        if (need->found[0] == '\0' || cudalog_is_stub_path(need->found)) {
            cudalog_add_once(
                need->among_given[0] != '\0' || need->optional ? &checkup->notes
                                                               : &checkup->problems,
                cudalog_sprint("%s need%s %s, %s", list_paths(need->binaries, need->count),
                               need->count == 1 ? "s" : "", need->library, word_absence(need)));
        } else if (need->lacks != NULL) {
            cudalog_add_once(cudalog_is_sure_lack(need) ? &checkup->problems : &checkup->notes,
                             cudalog_word_lack(need));
        }
    }
    if (survey->has_files && survey->binaries < 0) {
        *CUDALOG_PUSH(checkup->problems) =
            "The files could not all be read: one is damaged, or its disk does not answer.";
    }
}

static bool has_failed(const cudalog_survey *trial) {
    return trial->code != 0 || !trial->finished || trial->driver_error[0] != '\0';
}

/* As "cuInit failed with CUDA_ERROR_NO_DEVICE (100)". */
static const char *word_outcome(const cudalog_survey *trial) {
    const char *const api = trial->api[0] != '\0' ? trial->api : "loading the driver";
    if (trial->code != 0) {
        const char *const name = cudalog_code_row(trial->code)->name;
        return cudalog_sprint("%s failed with %s (%d)", api, name[0] != '\0' ? name : "an error",
                              trial->code);
    }
    return trial->driver_error[0] != '\0' ? "no driver loads"
           : trial->seconds_waited != 0
               ? cudalog_sprint("%s did not return in %zu s", api, trial->seconds_waited)
               : cudalog_sprint("%s crashed", api);
}

/* A failure that nothing explains is a problem all the same. Returns the checks that passed. */
static cudalog_texts judge_trial(const cudalog_view *view, const cudalog_survey *trial,
                                 const cudalog_gpu *gpu, cudalog_checkup *checkup) {
    const int32_t code =
        trial->driver_error[0] != '\0' ? CUDALOG_cudaErrorInsufficientDriver : trial->code;
    cudalog_cause *const found = CUDALOG_NEW(cudalog_cause);
    const cudalog_gpu_list gpus = gpu != NULL ? (cudalog_gpu_list){&gpu, 1} : view->in_use;
    const cudalog_case failure = {view->survey, view,  code, trial->api,
                                  "",           false, gpus, gpu != NULL};
    cudalog_diagnose(&failure, false, NULL, found);
    if (found->diagnosis[0] != '\0') {
        cudalog_add_once(&checkup->problems, found->diagnosis);
    } else if (has_failed(trial)) {
        /* A trial can die of that limit. */
        const char *const limit = cudalog_word_small_data_limit(view->survey);
        cudalog_add_once(
            &checkup->problems,
            cudalog_sprint(
                "%s%s%s. %s", gpu != NULL ? cudalog_name_gpu(gpu) : "", gpu != NULL ? ": " : "",
                word_outcome(trial),
                limit != NULL ? limit
                : code != 0   ? cudalog_code_row(code)->hint
                            : "The driver or a GPU is sick: look for NVRM in dmesg, and reboot."));
    }
    CUDALOG_EACH(other, found->also_found) {
        cudalog_add_once(&checkup->problems, other);
    }
    return found->checked;
}

/* NVML writes "GPU-" or "MIG-" before what CUDA gives. */
static bool is_trial_of(const cudalog_survey *trial, const cudalog_gpu *gpu) {
    const char *const uuid = strchr(gpu->uuid, '-');
    return uuid != NULL && strcmp(trial->uuid, uuid + 1) == 0;
}

static cudalog_told_gpu *describe_gpu(const cudalog_gpu *gpu, cudalog_checkup *checkup) {
    cudalog_told_gpu *const told = cudalog_describe_gpu_memory(gpu);
    told->model = gpu->name;
    told->figures.pci = gpu->pci;
    told->figures.architecture = gpu->architecture;
    told->figures.compute_mode = gpu->compute_mode;
    told->figures.ecc_errors = gpu->ecc_errors;
    cudalog_blame blame;
    const char *const sickness = cudalog_word_sickness(gpu, true, &blame);
    told->has_health = sickness != NULL || gpu->ecc_errors >= 0 || gpu->recovery_action >= 0;
    told->healthy = sickness == NULL || blame == CUDALOG_BLAME_SETUP;
    cudalog_add_once(&checkup->problems, sickness);
    return told;
}

/* Returns how many of CUDA's devices start. One that NVML does not list gets a row of its own. Of a
 * GPU that NVML could not read we know nothing, not even which of the trials it had. */
static size_t judge_gpus(const cudalog_view *view, cudalog_checkup *checkup) {
    cudalog_gpu_list listed = {0};
    CUDALOG_EACH(gpu, view->survey->gpus) {
        if (!gpu->unreadable) {
            *CUDALOG_PUSH(listed) = gpu;
            *CUDALOG_PUSH(checkup->gpus) = describe_gpu(gpu, checkup);
        }
    }
    size_t starting = 0;
    int32_t device = 0;
    CUDALOG_EACH(trial, view->survey->trials) {
        size_t at = 0;
        while (at < listed.count && !is_trial_of(trial, listed.items[at])) {
            at++;
        }
        cudalog_told_gpu *const row = at < listed.count
                                          ? checkup->gpus.items[at]
                                          : CUDALOG_ADD(cudalog_told_gpu, checkup->gpus);
        if (at == listed.count) {
            row->name = cudalog_sprint("device %d", device);
            row->model = trial->name;
        }
        row->device = device++;
        row->was_tried = true;
        row->starts = !has_failed(trial);
        starting += row->starts;
        if (!row->starts) {
            row->failure = word_outcome(trial);
            judge_trial(view, trial, at < listed.count ? listed.items[at] : NULL, checkup);
        }
    }
    return starting;
}

/* A reset since may have mended a GPU, so an old Xid is told of, and is no problem. */
static void judge_old_xids(const cudalog_survey *survey, cudalog_checkup *checkup) {
    CUDALOG_EACH(logged, survey->old_xids) {
        cudalog_xid xid;
        cudalog_parse_xid(logged->line, &xid);
        cudalog_add_once(
            &checkup->notes,
            cudalog_sprint("The kernel's log has %s for the %s at %s, %ld minutes ago: %s.",
                           cudalog_name_xid(&xid), xid.of_switch ? "switch" : "GPU", xid.pci,
                           logged->seconds_ago / 60, cudalog_kind_of_xid(&xid).meaning));
    }
}

static void judge_nvml(const cudalog_survey *survey, cudalog_checkup *checkup) {
    if (survey->timed_out) {
        *CUDALOG_PUSH(checkup->problems) =
            "NVML, which nvidia-smi uses too, did not answer in time. The driver or a GPU may be "
            "sick: look for NVRM in dmesg.";
    } else if (survey->nvml_error[0] != '\0' && !survey->no_module) {
        *CUDALOG_PUSH(checkup->notes) = cudalog_sprint(
            "The GPUs' memory and health are unknown, since NVML cannot be used: %s.",
            survey->nvml_error);
    }
}

static const char *word_verdict(const cudalog_survey *survey, size_t starting, size_t problems) {
    const size_t tried = survey->trials.count;
    if (has_failed(survey)) {
        return cudalog_sprint("CUDA does not start here: %s.", word_outcome(survey));
    }
    const char *const rest =
        problems == 0 ? ", and no problem was found" : ", but something is wrong";
    return starting != tried ? cudalog_sprint("CUDA starts on %zu of %zu GPU%s.", starting, tried,
                                              tried == 1 ? "" : "s")
           : tried > 1
               ? cudalog_sprint("CUDA starts on all %zu GPUs%s.", tried, rest)
               : cudalog_sprint("CUDA starts%s%s.", tried == 1 ? " on the one GPU" : "", rest);
}

cudalog_checkup *cudalog_judge_checkup(const cudalog_survey *survey) {
    cudalog_checkup *const checkup = CUDALOG_NEW(cudalog_checkup);
    cudalog_view view;
    cudalog_make_view(survey, &view);
    checkup->v = 1;
    checkup->survey = survey;
    checkup->starts = !has_failed(survey);
    checkup->checked = judge_trial(&view, survey, NULL, checkup);
    const size_t starting = judge_gpus(&view, checkup);
    judge_nvml(survey, checkup);
    judge_old_xids(survey, checkup);
    /* A note, since only a program that uses NCCL fails of it. */
    cudalog_add_once(&checkup->notes, cudalog_word_missing_interface(survey));
    const size_t of_machine = survey->unversioned_stub[0] != '\0' ? 0 : checkup->problems.count;
    judge_needs(survey, checkup);
    checkup->obstacle =
        of_machine < checkup->problems.count ? checkup->problems.items[of_machine] : "";
    checkup->verdict = word_verdict(survey, starting, checkup->problems.count);
    return checkup;
}
