/* The driver's own variables that change what a failure looks like. */
#ifndef CUDALOG_SOURCES_SWITCHES_H
#define CUDALOG_SOURCES_SWITCHES_H

#include "library/os/environment.h"

#include <string.h>

#define CUDALOG_DUMPS_ON_FAULT "CUDA_ENABLE_COREDUMP_ON_EXCEPTION"
#define CUDALOG_DUMPS_ON_REQUEST "CUDA_ENABLE_USER_TRIGGERED_COREDUMP"

/* The driver reads its switches as numbers, and only 1 is on: "true" and "2" are off. */
static inline bool cudalog_is_switched_on(const char *variable) {
    const char *const value = cudalog_variable(variable);
    return value != NULL && strtol(value, NULL, 10) == 1;
}

static inline bool cudalog_dumps_are_on(void) {
    return cudalog_is_switched_on(CUDALOG_DUMPS_ON_FAULT) ||
           cudalog_is_switched_on(CUDALOG_DUMPS_ON_REQUEST);
}

/* Whether each launch waits for its kernel. */
static inline bool cudalog_launches_block(void) {
    return cudalog_is_switched_on("CUDA_LAUNCH_BLOCKING");
}

/* Whether the process has asked for no GPU, in one of the two usual ways. */
static inline bool cudalog_gpus_are_hidden(void) {
    const char *const value = cudalog_variable("CUDA_VISIBLE_DEVICES");
    return value != NULL && (value[0] == '\0' || strcmp(value, "-1") == 0);
}

#endif
