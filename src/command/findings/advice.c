/* Fits a cause's hint to what is known of it by now. */
#include "command/common/pattern.h"
#include "command/findings/rules.h"
#include "library/incident/codes.h"

#include <string.h>

/* The code's own hint sends the reader to the message, and to a line that the message has. */
static const char *advise_on_assertion(const cudalog_cause *cause) {
    const char *const remedy = cause->assertion->remedy;
    const bool has_launch = cause->suspects.launches.count != 0 || cause->launched_it;
    return cudalog_sprint(
        "%s%s", remedy[0] != '\0' ? remedy : "Check the values that this kernel was given.",
        has_launch ? "" : " For the line that launched it, rerun under cudalog run --track.");
}

/* The line inside a kernel is of no use if that is a library's, or if its memory had gone. */
static const char *advise_on_culprit(const cudalog_cause *cause, const char *rerun) {
    const cudalog_told_launch *const launch = cause->suspects.launches.items[0];
    const cudalog_told_launch *const kernel = cudalog_guilty_kernel(&cause->suspects);
    if (launch->given_freed_memory && cause->code == CUDALOG_CUDA_ERROR_ILLEGAL_ADDRESS) {
        return launch->work == CUDALOG_WORK_GRAPH
                   ? "A graph uses the addresses that it was captured with. Keep that memory for "
                     "as long as it is replayed."
                   : "Keep that memory until the work that uses it has finished.";
    }
    return kernel != NULL && kernel->is_librarys
               ? "That kernel is a library's, so check the sizes, indexes and lifetimes of what it "
                 "was given."
               : rerun;
}

/* The hint of a kernel's fault says what happened, and then what to do. A summary opens with the
 * former. A hint that the user's rule gave is left alone. */
void cudalog_fit_hint(cudalog_cause *cause) {
    const char *const lost = strstr(cause->hint, CUDALOG_FAULT_LOST);
    const char *const deed = cudalog_code_row((int32_t)cause->code)->deed;
    const bool is_fault = lost != NULL && deed != NULL && cause->kernel == NULL &&
                          cause->blame == CUDALOG_BLAME_PROGRAM && cause->diagnosis[0] == '\0';
    if (is_fault && cause->culprit[0] == '\0') {
        cause->deed = deed;
    }
    if (cause->assertion != NULL && cause->hint[0] != '\0') {
        cause->hint = advise_on_assertion(cause);
    } else if (is_fault) {
        const char *rerun = lost + strlen(CUDALOG_FAULT_LOST);
        rerun += *rerun == ' ';
        const bool has_no_kernel =
            cause->suspects.launches.count != 0 && cudalog_count_kernels(&cause->suspects) == 0;
        cause->hint = cause->culprit[0] != '\0' ? advise_on_culprit(cause, rerun)
                      : has_no_kernel ? "Check the addresses and sizes that it was given, and that "
                                        "their memory lives until it has finished."
                                      : rerun;
    }
}

void cudalog_defer_to_sanitizer(const cudalog_causes *causes, cudalog_told_run *run) {
    bool has_report = false;
    for (size_t i = 0; i < causes->map.count && !has_report; i++) {
        const char *const words = causes->list[i]->first.fact->failure->key.printed;
        has_report = words != NULL && cudalog_has(CUDALOG_SANITIZERS_FAULT, words);
    }
    for (size_t i = 0; has_report && i < run->causes.count; i++) {
        cudalog_cause *const cause = run->causes.items[i];
        if (cause->code == CUDALOG_CUDA_ERROR_LAUNCH_FAILED && cause->hint[0] != '\0') {
            cause->hint =
                "compute-sanitizer ends a kernel that faults with this error. See its report.";
        }
    }
}
