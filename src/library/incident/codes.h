/* The codes of failed calls. code_table.h has a row for each. */
#ifndef CUDALOG_INCIDENT_CODES_H
#define CUDALOG_INCIDENT_CODES_H

#include <cudalog/cudalog.h>

/* Each is the code's own name with our prefix, such as CUDALOG_CUDA_ERROR_OUT_OF_MEMORY. */
enum {
#define CODE(name, number, aftermath, blame, hint) CUDALOG_##name = (number),
#include "library/incident/code_table.h"
#undef CODE
};

/* What a failure leaves behind, so that later calls fail too. */
typedef enum cudalog_aftermath {
    CUDALOG_LEAVES_NOTHING,
    CUDALOG_LEAVES_LOST_CONTEXT, /* the code is "sticky": every later call returns it */
    CUDALOG_LEAVES_BROKEN_CAPTURE
} cudalog_aftermath;

typedef struct cudalog_code {
    int32_t number;
    const char *name;
    cudalog_aftermath aftermath;
    cudalog_blame blame;
    const char *hint;
    const char *deed; /* of a kernel's fault: "failed an assert"; else NULL */
    const char *after_deed;
} cudalog_code;

/* For a code that we do not know, a row of zeros and "". */
const cudalog_code *cudalog_code_row(int32_t number);

/* The hint of a kernel's fault: the opening, what the kernel did, and the other two. */
#define CUDALOG_FAULT_OPENING "An earlier kernel "
#define CUDALOG_FAULT_LOST "context is lost."
#define CUDALOG_FAULT_NOTICED " This call only noticed it, and the " CUDALOG_FAULT_LOST
#define CUDALOG_FAULT_ADVICE                                                             \
    " To find the line that launched it, rerun under cudalog run --track; for the line " \
    "inside the kernel, under cudalog run --kernel-faults."

#define CUDALOG_STICKY_CAUSE "Sticky error detected"

static inline bool cudalog_code_is_sticky(int32_t number) {
    return cudalog_code_row(number)->aftermath == CUDALOG_LEAVES_LOST_CONTEXT;
}

/* Whether the incident reports a fault that has ended the context, by its code or its cause. */
bool cudalog_is_sticky(const cudalog_record *incident);

#endif
