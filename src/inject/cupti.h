/* The little of CUPTI that --modules needs: a call after each load of a module that failed. */
#ifndef CUDALOG_INJECT_CUPTI_H
#define CUDALOG_INJECT_CUPTI_H

#include "base/buffer.h"

typedef struct cudalog_failed_load {
    const char *function;
    int result;
    const void *image;
    bool as_library; /* by cuLibraryLoadData, which needs no context */
} cudalog_failed_load;

/* `report` runs on the failing thread, before its call returns. After false, `problem` has a
 * sentence. */
bool cudalog_cupti_subscribe(void (*report)(const cudalog_failed_load *load),
                             cudalog_buffer *problem);

#endif
