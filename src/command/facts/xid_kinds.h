/* What each Xid means, whose fault it is, and what to do. */
#ifndef CUDALOG_FACTS_XID_KINDS_H
#define CUDALOG_FACTS_XID_KINDS_H

#include "command/facts/xid.h"

#include <cudalog/cudalog.h>

/* What the GPU needs afterwards, from least to most. */
typedef enum cudalog_remedy {
    CUDALOG_REMEDY_NONE,    /* the Xid is a notice, or only follows from another: it is no error */
    CUDALOG_REMEDY_RESTART, /* it ended one process's work, and the GPU is fine for the next */
    CUDALOG_REMEDY_RESET,   /* these two harm every process on the GPU */
    CUDALOG_REMEDY_REBOOT
} cudalog_remedy;

typedef struct cudalog_xid_kind {
    cudalog_blame blame;
    cudalog_remedy remedy;
    const char *meaning; /* as "the GPU has fallen off the bus"; "" if we do not know it */
    const char *advice;  /* NULL where that is the remedy's own */
} cudalog_xid_kind;

cudalog_xid_kind cudalog_kind_of_xid(const cudalog_xid *xid);

/* Of an action that NVML or Xid 154 asks for; that of 0 has no remedy. */
cudalog_xid_kind cudalog_kind_of_recovery(int32_t action);

/* What to do, in whole sentences; "" if nothing, or if the blame is the program's. */
const char *cudalog_advise_on(cudalog_xid_kind kind);

#endif
