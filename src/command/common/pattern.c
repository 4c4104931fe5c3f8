#include "command/common/pattern.h"

#include "command/common/pool.h"
#include "command/common/terminal.h"
#include "library/os/origin.h"

#include <pcre2.h>
#include <stdlib.h>
#include <string.h>

enum {
    SLOTS = 1024 /* several times as many as there are patterns */
};

typedef struct {
    const char *pattern;
    pcre2_code *code;
    bool is_jitted; /* where the system forbids that, PCRE2 interprets it */
} compiled;

static const compiled *compile(const char *pattern) {
    static compiled all[SLOTS];
    size_t at = (uintptr_t)pattern / 2 % SLOTS;
    while (all[at].pattern != pattern && all[at].pattern != NULL) {
        at = (at + 1) % SLOTS;
    }
    if (all[at].pattern == NULL) {
        pcre2_code *const code = cudalog_must(pcre2_compile(
            (PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED, 0, &(int){0}, &(PCRE2_SIZE){0}, NULL));
        all[at] = (compiled){pattern, code, pcre2_jit_compile(code, PCRE2_JIT_COMPLETE) == 0};
    }
    return &all[at];
}

bool cudalog_search_within(const char *pattern, const char *text, size_t length,
                           cudalog_match *out) {
    static pcre2_match_data *data;
    if (data == NULL) {
        data = cudalog_must(pcre2_match_data_create(CUDALOG_MOST_GROUPS, NULL));
    }
    const compiled *const known = compile(pattern);
    const pcre2_code *const code = known->code;
    const int groups = (known->is_jitted ? pcre2_jit_match : pcre2_match)(code, (PCRE2_SPTR)text,
                                                                          length, 0, 0, data, NULL);
    if (groups > 0 && out != NULL) {
        const PCRE2_SIZE *const offsets = pcre2_get_ovector_pointer(data);
        *out = (cudalog_match){text + offsets[0], text + offsets[1], text, code, {0}};
        memset(out->offsets, UINT8_MAX, sizeof out->offsets); /* PCRE2_UNSET */
        memcpy(out->offsets, offsets, 2 * (size_t)groups * sizeof *offsets);
    }
    return groups > 0;
}

bool cudalog_search(const char *pattern, const char *text, cudalog_match *out) {
    return cudalog_search_within(pattern, text, strlen(text), out);
}

static const size_t *offsets_of(const cudalog_match *match, const char *name) {
    const int number = pcre2_substring_number_from_name(match->code, (PCRE2_SPTR)name);
    const size_t *const offsets = number > 0 ? &match->offsets[2 * (size_t)number] : NULL;
    return offsets != NULL && offsets[0] != PCRE2_UNSET ? offsets : NULL;
}

const char *cudalog_group_start(const cudalog_match *match, const char *name) {
    const size_t *const offsets = offsets_of(match, name);
    return offsets != NULL ? match->text + offsets[0] : NULL;
}

const char *cudalog_group(const cudalog_match *match, const char *name) {
    const size_t *const offsets = offsets_of(match, name);
    return offsets != NULL ? cudalog_keep_part(match->text + offsets[0], match->text + offsets[1])
                           : "";
}

int32_t cudalog_group_number(const cudalog_match *match, const char *name) {
    const char *const start = cudalog_group_start(match, name);
    return start != NULL ? (int32_t)strtol(start, NULL, 10) : CUDALOG_UNKNOWN;
}
