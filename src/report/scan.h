/* Scans times. Each moves *at past what it took, and leaves it alone on failure. */
#ifndef CUDALOG_REPORT_SCAN_H
#define CUDALOG_REPORT_SCAN_H

#include "base/scan.h"

/* "hh:mm:ss", with any decimals, as nanoseconds. */
bool cudalog_scan_time_of_day(const char **at, uint64_t *out);

/* RFC 3339, as nanoseconds since the Unix epoch. */
bool cudalog_scan_time(const char **at, uint64_t *out);

#endif
