/* The sentences here are those of stored logs, so they stay when today's are reworded. */
#include "command/input/parts.h"
#include "library/base/scan.h"

#include <string.h>

#define NOTICED "This call only noticed it, and the context is lost."

/* Up to 1.2, only the hint told of an incident's circumstances. */
static uint32_t circumstances_in(const char *hint) {
    if (cudalog_starts_with(hint, "CUDA_VISIBLE_DEVICES is empty or -1, which hides every GPU")) {
        return CUDALOG_GPUS_HIDDEN;
    }
    const bool launched_it = cudalog_starts_with(hint, "A kernel that this call launched ");
    const char *const noticed =
        cudalog_starts_with(hint, "An earlier kernel ") ? strstr(hint, NOTICED) : NULL;
    const bool dumps_on =
        strstr(hint, "--kernel-faults") == NULL &&
        (launched_it || (noticed != NULL && (strcmp(noticed, NOTICED) == 0 ||
                                             strstr(noticed, "cudalog run --track") != NULL)));
    return (launched_it ? CUDALOG_LAUNCHED_IT : 0U) | (dumps_on ? CUDALOG_DUMPS_ON : 0U);
}

void cudalog_upgrade_incident(cudalog_record *incident) {
    if (incident->circumstances == 0) {
        incident->circumstances = circumstances_in(incident->hint);
    }
}
