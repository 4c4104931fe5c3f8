/* An *Xid* is the kernel driver's number for a GPU's error, and an *SXid* for an NVSwitch's. This
 * reads the kernel's line about one. */
#ifndef CUDALOG_FACTS_XID_H
#define CUDALOG_FACTS_XID_H

#include <stdbool.h>
#include <stdint.h>
#include <unistd.h>

enum {
    CUDALOG_XID_OFF_THE_BUS = 79,
    CUDALOG_XID_CONTAINED_ECC_ERROR = 94,
    CUDALOG_XID_SLOW_SWITCH = 109 /* it asks for a reset, but is one process's */
};

typedef struct cudalog_xid {
    int32_t number;
    int32_t pid;      /* 0 if it names none. Outside any container, and so maybe not our number */
    int32_t recovery; /* of Xid 154: the driver's new recovery action. Else 0, for none */
    bool of_switch;
    bool is_fatal; /* by its own words, which only those of links have */
    char pci[16];  /* the GPU or the switch, as "0000:3b:00"; "" if it names none */
    char program[16];
    const char *access; /* "read", "write" or "atomic" if there is an address; else NULL */
    uint64_t address;   /* the start of the 4 KiB page that could not be reached */
} cudalog_xid;

/* Finds "NVRM: Xid (...): 31, ..." or "SXid (...): ..." anywhere in the line. The driver's word
 * that a GPU has fallen off the bus counts as that Xid. */
bool cudalog_parse_xid(const char *line, cudalog_xid *out);

/* As "Xid 79". */
const char *cudalog_name_xid(const cudalog_xid *xid);

#endif
