/* Reads times, in the manner of base/scan.h. */
#ifndef CUDALOG_COMMON_TIMES_H
#define CUDALOG_COMMON_TIMES_H

#include <stdbool.h>
#include <stdint.h>

/* RFC 3339, as nanoseconds since the Unix epoch. */
bool cudalog_scan_time(const char **at, uint64_t *out);

/* The same with no zone, taken to be in ours. */
bool cudalog_scan_local_time(const char **at, uint64_t *out);

#endif
