#include "command/facts/assertion.h"

#include "library/base/scan.h"

#include <limits.h>
#include <string.h>

#define BLOCK ": block: ["
#define CONDITION "] Assertion `"

typedef struct {
    const char *file;
    const char *file_end;
    int32_t line;
    const char *function;
    const char *function_end;
    const char *condition;
} parts;

/* A prefix can end in ":12: " too, so the name before that must be a file's. On Windows there is no
 * function. */
static bool take_apart(const char *text, parts *out) {
    out->function_end = strstr(text, BLOCK);
    out->condition = out->function_end != NULL ? strstr(out->function_end, CONDITION) : NULL;
    out->file = text;
    bool is_file = false;
    for (const char *at = text; out->condition != NULL && at < out->function_end; at++) {
        out->function = at + 1;
        if (*at == ':' && is_file && cudalog_scan_int32(&out->function, &out->line) &&
            (out->function == out->function_end || cudalog_scan_literal(&out->function, ": "))) {
            out->file_end = at;
            return true;
        }
        const bool ends_word = *at == ' ' || *at == ':';
        is_file = !ends_word && (is_file || strchr("./<", *at) != NULL);
        out->file = ends_word ? at + 1 : out->file;
    }
    return false;
}

const char *cudalog_find_assertion(const char *text) {
    parts found;
    return take_apart(text, &found) ? found.file : NULL;
}

bool cudalog_same_assertion(const char *one, const char *other) {
    return strncmp(one, other, strcspn(one, " ") + 1) == 0;
}

static const char *part(const char *start, const char *end) {
    return cudalog_sprint("%.*s", (int)(end - start), start);
}

const cudalog_assertion *cudalog_describe_assertion(const char *text) {
    parts found;
    if (!take_apart(text, &found)) {
        return NULL;
    }
    const char *const condition = found.condition + strlen(CONDITION);
    const char *const end = strrchr(condition, '`');
    cudalog_assertion *const assertion = CUDALOG_NEW(cudalog_assertion);
    assertion->file = part(found.file, found.file_end);
    assertion->line = found.line;
    assertion->function = part(found.function, found.function_end);
    assertion->condition = part(condition, end != NULL ? end : strchr(condition, '\0'));
    return assertion;
}
