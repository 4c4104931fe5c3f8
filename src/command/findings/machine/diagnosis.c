/* Brings the surveys in a job's logs to bear on its failures. */
#include "command/facts/xid_kinds.h"
#include "command/findings/fates.h"
#include "command/findings/machine/checks.h"
#include "command/findings/rules.h"
#include "library/incident/codes.h"

#include <string.h>

enum {
    OF_A_LIBRARY = -1,  /* in place of a code */
    MOST_SURVEYS = 128, /* of one process; `run` writes fewer */
    MOST_GPU_ERRORS = 16
};

typedef enum {
    ONLY_AS_CAUSE, /* what it finds is reported only with one of its codes */
    ALWAYS_WRONG,
    PROGRAMS_OWN /* likewise ONLY_AS_CAUSE, but the blame stays the program's */
} weight;

/* A finding is a diagnosis only for a code that it is known to give, and the first such row counts.
 * The numbers are those of library/incident/code_table.h. */
static const struct check_row {
    const char *name;
    cudalog_check *check;
    weight weight;
    int32_t codes[8];
} CHECKS[] = {
    {"the driver's library", cudalog_check_driver, ALWAYS_WRONG, {34, 35}},
    {"libcuda against the kernel module",
     cudalog_check_driver_versions,
     ALWAYS_WRONG,
     {35, 803, 804}},
    {"the runtime's version", cudalog_check_runtime, ALWAYS_WRONG, {35, 36}},
    {"the PTX's version", cudalog_check_ptx, ONLY_AS_CAUSE, {222}},
    {"the GPU's architecture", cudalog_check_architecture, ONLY_AS_CAUSE, {209}},
    {"CUDA_VISIBLE_DEVICES", cudalog_check_visible_devices, ALWAYS_WRONG, {100, 101}},
    {"the device's number", cudalog_check_device_number, PROGRAMS_OWN, {101}},
    {"the kernel module", cudalog_check_module, ONLY_AS_CAUSE, {34, 35, 100, 999}},
    {"the device files", cudalog_check_device_files, ONLY_AS_CAUSE, {100, 304, 999}},
    {"the compute mode", cudalog_check_compute_mode, ONLY_AS_CAUSE, {46}},
    {"the limits", cudalog_check_limits, ONLY_AS_CAUSE, {2, 46, 100, 304, 999}},
    {"the NVLink fabric", cudalog_check_fabric, ALWAYS_WRONG, {802, 919}},
    {"NCCL_SOCKET_IFNAME", cudalog_check_interfaces, ONLY_AS_CAUSE, {OF_A_LIBRARY}},
    {"that no library is loaded twice",
     cudalog_check_installs,
     ALWAYS_WRONG,
     {OF_A_LIBRARY, 302, 303}},
};

static bool explains(const struct check_row *row, const cudalog_case *failure) {
    const int32_t code = failure->is_librarys ? OF_A_LIBRARY : failure->code;
    for (const int32_t *one = row->codes; *one != 0; one++) {
        if (*one == code) {
            return true;
        }
    }
    return false;
}

/* The first check that explains the failure gives its diagnosis and blame. */
static void check_setup(const cudalog_case *failure, cudalog_cause *cause) {
    for (const struct check_row *row = CHECKS; row != CHECKS + CUDALOG_COUNT_OF(CHECKS); row++) {
        const cudalog_verdict verdict = row->check(failure);
        const bool fits = explains(row, failure);
        if (verdict.found == NULL && verdict.was_checked) {
            *CUDALOG_PUSH(cause->checked) = row->name;
        } else if (verdict.found != NULL && fits && cause->diagnosis[0] == '\0') {
            cause->diagnosis = verdict.found;
            cause->blame = row->weight == PROGRAMS_OWN ? cause->blame : CUDALOG_BLAME_SETUP;
        } else if (verdict.found != NULL && row->weight != PROGRAMS_OWN &&
                   (fits || row->weight == ALWAYS_WRONG)) {
            *CUDALOG_PUSH(cause->also_found) = verdict.found;
        }
    }
}

/* The codes that a call gives when the GPU is gone or broken, besides the sticky ones. */
static bool gpu_may_be_sick(const cudalog_case *failure) {
    return failure->code == CUDALOG_CUDA_ERROR_UNKNOWN ||
           failure->code == CUDALOG_CUDA_ERROR_DEVICE_UNAVAILABLE ||
           (failure->code != 0 && strcmp(failure->api, "cuInit") == 0);
}

void cudalog_diagnose(const cudalog_case *failure, bool had_fault, const cudalog_found_xid *xid,
                      cudalog_cause *cause) {
    if (!had_fault) {
        check_setup(failure, cause);
    }
    if ((had_fault || gpu_may_be_sick(failure)) && cause->diagnosis[0] == '\0') {
        cudalog_check_hardware(failure, xid, cause);
    }
    const bool asks_about_setup =
        failure->code == 0 ? !failure->is_librarys
                           : gpu_may_be_sick(failure) || cause->blame == CUDALOG_BLAME_SETUP;
    if (!asks_about_setup) {
        cause->checked = (cudalog_texts){0};
    }
    if (failure->code == CUDALOG_CUDA_ERROR_OUT_OF_MEMORY && cause->diagnosis[0] == '\0') {
        cudalog_describe_shortage(failure, &cause->memory);
    }
}

/* The first that followed a failure with that code. A dump has no call, and takes the last. */
static const cudalog_fact *find_survey(const cudalog_process *process,
                                       const cudalog_fact *failure) {
    const cudalog_fact *fact = process->first_survey;
    for (size_t i = 1; fact != NULL; i++, fact += fact->survey_distance) {
        if (failure != NULL && cudalog_is_logged(failure->form) &&
            fact->time_ns >= failure->time_ns &&
            fact->observation->survey->code == failure->failure->sample.code) {
            return fact;
        }
        if (fact->survey_distance == 0 || i == MOST_SURVEYS) {
            break;
        }
    }
    return failure == NULL || failure->form == CUDALOG_FORM_DUMP ? fact : NULL;
}

cudalog_told_xid *cudalog_describe_xid(const cudalog_xid *xid) {
    static const char *const REMEDY_NAMES[] = {"none", "restart", "reset", "reboot"};
    const cudalog_xid_kind kind = cudalog_kind_of_xid(xid);
    cudalog_told_xid *const told = CUDALOG_NEW(cudalog_told_xid);
    told->said = *xid;
    told->has_address = xid->access != NULL;
    told->meaning = kind.meaning;
    told->action = kind.meaning[0] != '\0' ? REMEDY_NAMES[kind.remedy] : "";
    return told;
}

static const cudalog_told_xid *describe_found_xid(const cudalog_found_xid *found,
                                                  cudalog_sites *sites) {
    cudalog_told_xid *const told = cudalog_describe_xid(&found->xid);
    told->gpu = found->gpu != NULL ? found->gpu->index : CUDALOG_UNKNOWN;
    if (!told->has_address) {
        return told;
    }
    told->null = found->xid.address < CUDALOG_NEAR_NULL;
    told->host_mapping = found->heard->host_mapping;
    CUDALOG_EACH(seen, found->heard->allocations) {
        *CUDALOG_PUSH(told->allocations) = cudalog_tell_allocation(seen, sites);
    }
    return told;
}

/* Without tracking the size of the request is unknown, so it is worth a word if most was free. */
static void say_when(const cudalog_case *failure, double seconds, cudalog_shortage *memory) {
    memory->seconds_later = seconds;
    memory->process_had_gone = failure->survey->process_had_gone;
    CUDALOG_EACH(gpu, failure->survey->gpus) {
        memory->process_had_gone &= !cudalog_lists_process(gpu);
    }
    memory->mostly_free = memory->gpus.count != 0 && memory->requested_bytes == 0 &&
                          !memory->process_had_gone && !cudalog_makes_context(failure->api);
    CUDALOG_EACH(gpu, memory->gpus) {
        memory->mostly_free &= gpu->figures.free_bytes > gpu->figures.total_bytes / 2;
    }
}

void cudalog_diagnose_cause(const cudalog_onset *first, cudalog_sites *sites,
                            cudalog_cause *cause) {
    const cudalog_failure *const failure = first->fact->failure;
    const cudalog_fact *const seen = find_survey(first->moment.process, first->fact);
    if (seen == NULL) {
        return;
    }
    cudalog_view view;
    cudalog_make_view(seen->observation->survey, &view);
    const cudalog_case question = {.survey = view.survey,
                                   .view = &view,
                                   .code = failure->sample.code,
                                   .api = failure->sample.api,
                                   .cause = failure->sample.cause,
                                   .is_librarys = cudalog_is_from_library(failure),
                                   .gpus = view.in_use};
    const bool had_fault = failure->sticky || failure->kernel != NULL;
    cudalog_found_xid xid;
    const bool has_xid =
        (had_fault || gpu_may_be_sick(&question)) && cudalog_find_xid(&view, had_fault, &xid);
    if (has_xid) {
        cause->xid = describe_found_xid(&xid, sites);
    }
    cudalog_diagnose(&question, had_fault, has_xid ? &xid : NULL, cause);
    if (cause->memory.gpus.count != 0 || cause->memory.host != NULL) {
        say_when(&question, cudalog_seconds_between(first->fact->time_ns, seen->time_ns),
                 &cause->memory);
    }
    cause->nvml_timed_out = view.survey->timed_out;
}

/* Without `with_own`, only an Xid that struck the whole GPU counts. */
static bool find_last_xid(const cudalog_process *process, bool with_own, cudalog_found_xid *out) {
    const cudalog_fact *const seen = find_survey(process, NULL);
    cudalog_view view;
    if (seen != NULL) {
        cudalog_make_view(seen->observation->survey, &view);
    }
    return seen != NULL && cudalog_find_xid(&view, with_own && cudalog_had_fault(process), out);
}

bool cudalog_had_hardware_xid(const cudalog_process *process) {
    cudalog_found_xid found;
    return find_last_xid(process, true, &found) && found.kind.blame == CUDALOG_BLAME_HARDWARE;
}

static bool is_told(const cudalog_told_run *run, const char *host, const char *text) {
    bool is = run->gpu_errors.count == MOST_GPU_ERRORS;
    CUDALOG_EACH(cause, run->causes) {
        is |= strcmp(cause->diagnosis, text) == 0 && strcmp(cause->first.host, host) == 0;
    }
    CUDALOG_EACH(error, run->gpu_errors) {
        is |= strcmp(error->text, text) == 0 && strcmp(error->host, host) == 0;
    }
    return is;
}

void cudalog_find_gpu_errors(const cudalog_subject *subject, cudalog_told_run *run) {
    for (size_t i = 0; i < subject->attempt->count; i++) {
        const cudalog_process *const process = subject->attempt->processes[i];
        cudalog_found_xid found;
        if (cudalog_fate_of(process) != CUDALOG_FATE_SUCCEEDED &&
            find_last_xid(process, false, &found)) {
            const cudalog_host_trouble error = {process->writer->key.host, cudalog_word_xid(&found),
                                                0};
            if (!is_told(run, error.host, error.text)) {
                *CUDALOG_ADD(cudalog_host_trouble, run->gpu_errors) = error;
            }
        }
    }
}
