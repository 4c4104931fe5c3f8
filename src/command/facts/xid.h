/* An *Xid* is the kernel driver's number for a GPU error. This says what each means, and reads the
 * kernel's line about one. */
#ifndef CUDALOG_FACTS_XID_H
#define CUDALOG_FACTS_XID_H

#include <cudalog/cudalog.h>
#include <jansson.h>
#include <stdbool.h>

/* What the GPU needs afterwards, from least to most. */
typedef enum cudalog_remedy {
    CUDALOG_REMEDY_NONE,    /* the Xid is a notice, or only follows from another: it is no error */
    CUDALOG_REMEDY_RESTART, /* it ended one process's work, and the GPU is fine for the next */
    CUDALOG_REMEDY_RESET,   /* these two harm every process on the GPU */
    CUDALOG_REMEDY_REBOOT
} cudalog_remedy;

typedef struct cudalog_xid_kind {
    int32_t number;
    cudalog_blame blame;
    cudalog_remedy remedy;
    const char *meaning; /* as "the GPU has fallen off the bus"; "" if we do not know it */
} cudalog_xid_kind;

typedef struct cudalog_xid {
    int32_t number;
    int32_t pid;      /* 0 if it names none. Outside any container, and so maybe not our number */
    int32_t recovery; /* of Xid 154: the driver's new recovery action. Else 0, for none */
    char pci[16];     /* the GPU, as "0000:3b:00"; "" if it names none */
    char program[16];
    const char *access; /* "read", "write" or "atomic" if there is an address; else NULL */
    uint64_t address;   /* the start of the 4 KiB page that could not be reached */
} cudalog_xid;

/* Finds "NVRM: Xid (...): 31, ..." anywhere in the line. */
bool cudalog_parse_xid(const char *line, cudalog_xid *out);

cudalog_xid_kind cudalog_kind_of_xid(const cudalog_xid *xid);

/* What to do, in whole sentences; "" if nothing, or if the blame is the program's. */
const char *cudalog_advise_remedy(cudalog_remedy remedy, cudalog_blame blame);

/* A new object, for a cause's `xid`. */
json_t *cudalog_describe_xid(const cudalog_xid *xid);

#endif
