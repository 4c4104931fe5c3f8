/* Regular expressions, by PCRE2. A pattern is compiled at its first use and known by its address
 * from then on, so it must be a constant. */
#ifndef CUDALOG_COMMON_PATTERN_H
#define CUDALOG_COMMON_PATTERN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    CUDALOG_MOST_GROUPS = 16
};

/* It points into the text. */
typedef struct cudalog_match {
    const char *start;
    const char *end;

    const char *text;
    const void *code;
    size_t offsets[2 * CUDALOG_MOST_GROUPS];
} cudalog_match;

/* Finds the first match. `out` may be NULL. */
bool cudalog_search(const char *pattern, const char *text, cudalog_match *out);

/* The same in the text's first bytes. */
bool cudalog_search_within(const char *pattern, const char *text, size_t length,
                           cudalog_match *out);

static inline bool cudalog_has(const char *pattern, const char *text) {
    return cudalog_search(pattern, text, NULL);
}

/* Where the named group begins, or NULL if the pattern has none or it took no part. */
const char *cudalog_group_start(const cudalog_match *match, const char *name);

/* Its text in the pool, or "". */
const char *cudalog_group(const cudalog_match *match, const char *name);

/* Its number, or CUDALOG_UNKNOWN. Keep it to nine digits. */
int32_t cudalog_group_number(const cudalog_match *match, const char *name);

#endif
