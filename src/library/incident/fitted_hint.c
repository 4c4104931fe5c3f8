#include "library/incident/fitted_hint.h"

#include "library/base/scan.h"
#include "library/incident/codes.h"

#define RERUN ", rerun under cudalog run "
#define FOR_DUMP "--kernel-faults."

/* The driver logs that cause for a launch that it refuses, but not for a blocking launch whose own
 * kernel faults. */
static bool is_own_launch(const cudalog_record *incident) {
    return (cudalog_starts_with(incident->api, "cuLaunch") ||
            cudalog_starts_with(incident->api, "cuGraphLaunch")) &&
           !cudalog_starts_with(incident->cause, CUDALOG_STICKY_CAUSE);
}

static bool may_be_in_graph(const cudalog_tracked *tracked) {
    for (size_t i = 0; tracked != NULL && i < tracked->launch_count; i++) {
        if (tracked->launches[i].work == CUDALOG_WORK_GRAPH) {
            return true;
        }
    }
    return false;
}

static const char *advice_for(const cudalog_tracked *tracked, bool guilty, bool dumping) {
    if (dumping) {
        return guilty || tracked != NULL ? ""
                                         : " To find the line that launched it" RERUN "--track.";
    }
    if (may_be_in_graph(tracked)) {
        return " To name the kernel in the graph" RERUN FOR_DUMP;
    }
    return tracked == NULL || (tracked->launch_count == 1 && tracked->launch_unknown[0] == '\0')
               ? " For the line inside the kernel" RERUN FOR_DUMP
               : " To name the kernel" RERUN FOR_DUMP;
}

uint32_t cudalog_circumstances_that_matter(const cudalog_record *incident) {
    if (cudalog_code_row(incident->code)->deed != NULL) {
        return CUDALOG_DUMPS_ON | (is_own_launch(incident) ? CUDALOG_LAUNCHED_IT : 0U);
    }
    return incident->code == CUDALOG_CUDA_ERROR_NO_DEVICE ? CUDALOG_GPUS_HIDDEN : 0;
}

bool cudalog_put_fitted_hint(cudalog_buffer *out, const cudalog_record *incident) {
    if ((incident->circumstances & CUDALOG_GPUS_HIDDEN) != 0) {
        cudalog_put(out, "CUDA_VISIBLE_DEVICES is empty or -1, which hides every GPU from this "
                         "process; unset it, unless the process is meant to use the CPU alone.");
        return true;
    }
    const cudalog_code *const code = cudalog_code_row(incident->code);
    if (code->deed == NULL || (incident->circumstances == 0 && incident->tracked == NULL)) {
        return false;
    }
    const bool guilty = (incident->circumstances & CUDALOG_LAUNCHED_IT) != 0;
    cudalog_put(out, guilty ? "A kernel that this call launched " : CUDALOG_FAULT_OPENING);
    cudalog_put(out, code->deed);
    cudalog_put(out, code->after_deed);
    cudalog_put(out, guilty ? " The " CUDALOG_FAULT_LOST : CUDALOG_FAULT_NOTICED);
    cudalog_put(out, advice_for(incident->tracked, guilty,
                                (incident->circumstances & CUDALOG_DUMPS_ON) != 0));
    return true;
}
