#include "command/facts/xid.h"

#include "command/common/pool.h"
#include "library/base/scan.h"

#include <stdio.h>
#include <string.h>

/* Moves *at past the next `words`, however far on they are. */
static bool skip_past(const char **at, const char *words) {
    const char *const found = strstr(*at, words);
    *at = found != NULL ? found + strlen(words) : *at;
    return found != NULL;
}

/* "faulted @ 0x7f7f_e7e00000. Fault is of type FAULT_PDE ACCESS_TYPE_VIRT_READ" */
static void parse_address(const char *at, cudalog_xid *out) {
    uint64_t high = 0;
    uint64_t low = 0;
    if (skip_past(&at, "faulted @ 0x") && cudalog_scan_hex(&at, &high) &&
        cudalog_scan_literal(&at, "_") && cudalog_scan_hex(&at, &low) &&
        skip_past(&at, "ACCESS_TYPE_")) {
        out->address = high << 32 | low;
        out->access = strstr(at, "ATOMIC") != NULL  ? "atomic"
                      : strstr(at, "WRITE") != NULL ? "write"
                                                    : "read";
    }
}

/* "GPU recovery action changed from 0x0 (None) to 0x2 (Node Reboot Required)" */
static void parse_recovery(const char *at, cudalog_xid *out) {
    if (skip_past(&at, "recovery action changed") && skip_past(&at, " to 0x")) {
        (void)cudalog_scan_int32(&at, &out->recovery);
    }
}

/* "0000:3b:00", without the function that may follow. */
static void parse_pci(const char *at, cudalog_xid *out) {
    const size_t length = strspn(at, "0123456789abcdefABCDEF:");
    if (memchr(at, ':', length) != NULL) {
        (void)snprintf(out->pci, sizeof out->pci, "%.*s", (int)length, at);
    }
}

/* "GPU 0000:18:00.0: GPU has fallen off the bus.", or the last of three lines, with no GPU. */
static bool parse_fall(const char *at, cudalog_xid *out) {
    if (!skip_past(&at, "NVRM: ") || strstr(at, "fallen off the bus") == NULL) {
        return false;
    }
    if (skip_past(&at, "GPU ")) {
        (void)cudalog_scan_literal(&at, "at ");
        parse_pci(at, out);
    }
    out->number = CUDALOG_XID_OFF_THE_BUS;
    return true;
}

bool cudalog_parse_xid(const char *line, cudalog_xid *out) {
    *out = (cudalog_xid){0};
    const char *at = line;
    if (!skip_past(&at, "NVRM: Xid (") && !(out->of_switch = skip_past(&at, "SXid ("))) {
        return parse_fall(line, out);
    }
    (void)cudalog_scan_literal(&at, "PCI:");
    parse_pci(at, out);
    if (!skip_past(&at, "): ") || !cudalog_scan_int32(&at, &out->number)) {
        return false;
    }
    out->is_fatal = strstr(at, " Fatal") != NULL;
    if (out->of_switch) { /* whose further lines give only registers */
        return out->is_fatal || cudalog_starts_with(at, ", Non-fatal");
    }
    /* With no process, it says: pid='<unknown>', name=<unknown> */
    if (cudalog_scan_literal(&at, ", pid=") && cudalog_scan_int32(&at, &out->pid) &&
        cudalog_scan_literal(&at, ", name=")) {
        (void)snprintf(out->program, sizeof out->program, "%.*s", (int)strcspn(at, ","), at);
    }
    parse_address(at, out);
    parse_recovery(at, out);
    return true;
}

const char *cudalog_name_xid(const cudalog_xid *xid) {
    return cudalog_sprint("%sXid %d", xid->of_switch ? "S" : "", xid->number);
}
