/* The value of --libraries, which both the command and the injected library read. */
#ifndef CUDALOG_INJECT_LIBRARY_LIST_H
#define CUDALOG_INJECT_LIBRARY_LIST_H

#include "library/base/buffer.h"
#include "library/base/value.h"

#define CUDALOG_LIBRARY_LIST_ADVICE \
    "use all, none, or any of cublas, cudnn and nccl with commas between"

/* Reads "cublas,nccl", "all" or "none" to a mask of cudalog_source. A failure leaves *out. */
static inline bool cudalog_read_library_list(const char *list, uint32_t *out) {
    static const struct {
        const char *name;
        uint32_t bit;
    } NAMES[] = {{"none", 0},
                 {"all", UINT32_MAX},
                 {"cublas", CUDALOG_SOURCE_CUBLAS},
                 {"cudnn", CUDALOG_SOURCE_CUDNN},
                 {"nccl", CUDALOG_SOURCE_NCCL}};
    uint32_t mask = 0;
    for (const char *at = list;; at++) {
        const size_t length = strcspn(at, ",");
        size_t i = 0;
        while (!cudalog_value_is(cudalog_value_trim(at, length), NAMES[i].name)) {
            if (++i == CUDALOG_COUNT_OF(NAMES)) {
                return false;
            }
        }
        mask |= NAMES[i].bit;
        at += length;
        if (*at == '\0') {
            *out = mask;
            return true;
        }
    }
}

#endif
