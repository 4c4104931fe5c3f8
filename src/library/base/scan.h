/* Small steps of parsing terminated text. Each moves *at past what it took, and leaves it alone on
 * failure. Unlike strtol they read no locale, and take no sign or space. */
#ifndef CUDALOG_BASE_SCAN_H
#define CUDALOG_BASE_SCAN_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

static inline bool cudalog_is_digit(char byte) {
    return byte >= '0' && byte <= '9';
}

static inline bool cudalog_starts_with(const char *text, const char *prefix) {
    return prefix[0] == '\0' ||
           (text[0] == prefix[0] && strncmp(text, prefix, strlen(prefix)) == 0);
}

static inline bool cudalog_scan_literal(const char **at, const char *literal) {
    const bool found = cudalog_starts_with(*at, literal);
    *at += found ? strlen(literal) : 0;
    return found;
}

bool cudalog_scan_number(const char **at, uint64_t *out);
bool cudalog_scan_hex(const char **at, uint64_t *out); /* with no "0x" */
bool cudalog_scan_up_to(const char **at, int32_t most, int32_t *out);
bool cudalog_scan_int32(const char **at, int32_t *out);

/* "hh:mm:ss", with any decimals, as nanoseconds since midnight. */
bool cudalog_scan_clock_time(const char **at, uint64_t *out);

/* Where that byte next stands, or else the text's end. */
static inline const char *cudalog_next_or_end(const char *text, char byte) {
    const char *const found = strchr(text, byte);
    return found != NULL ? found : text + strlen(text);
}

#endif
