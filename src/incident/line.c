#include "incident/line.h"

#include "base/buffer.h"
#include "base/glob.h"

#define BAD_LAUNCH 9, "cudaErrorInvalidConfiguration"

/* Lines that no result line follows. Time cannot tell them from causes: the next call's line has
 * come 10 microseconds after one, and one call's own lines have come 1.7 milliseconds apart. */
static const struct {
    const char *glob;
    cudalog_shape shape;
    int32_t code;
    const char *code_name;
} ALONE[] = {
    {"Kernel ($__internal_*) cannot be found in library", CUDALOG_SHAPE_ASIDE, 0, ""},
    {"Duplicate entry kernels named *", CUDALOG_SHAPE_ASIDE, 0, ""},
    {"Invalid device number * provided*", CUDALOG_SHAPE_RUNTIME, 101, "CUDA_ERROR_INVALID_DEVICE"},
    {"Insufficient driver: *", CUDALOG_SHAPE_RUNTIME, 35, "cudaErrorInsufficientDriver"},
    /* The 12.9 runtime checks a launch itself. Later ones leave it to the driver, in other words.
     */
    {"Grid Dimensions (*) include one or more *", CUDALOG_SHAPE_RUNTIME, BAD_LAUNCH},
    {"Block Dimensions (*) include one or more *", CUDALOG_SHAPE_RUNTIME, BAD_LAUNCH},
    {"Total threads per block * exceeds * limit of *", CUDALOG_SHAPE_RUNTIME, BAD_LAUNCH},
};

static inline bool take(const char **at, const char *end, const char *literal) {
    const size_t length = strlen(literal);
    if ((size_t)(end - *at) < length || memcmp(*at, literal, length) != 0) {
        return false;
    }
    *at += length;
    return true;
}

static bool take_code(const char **at, const char *end, int32_t *out) {
    const char *const start = *at;
    for (*out = 0; *at < end && *at - start < 9 && **at >= '0' && **at <= '9'; ++*at) {
        *out = *out * 10 + (**at - '0');
    }
    return *at != start;
}

static inline bool take_name(const char **at, const char *name_end, char *out) {
    const size_t length = (size_t)(name_end - *at);
    if (length == 0 || length >= CUDALOG_NAME_SIZE) {
        return false;
    }
    memcpy(out, *at, length);
    out[length] = '\0';
    *at = name_end;
    return true;
}

static bool parse_result(const char *at, const char *end, cudalog_line *out) {
    if (!take(&at, end, "Returning ") || !take_code(&at, end, &out->code) ||
        !take(&at, end, " (")) {
        return false;
    }
    const char *const space = memchr(at, ' ', (size_t)(end - at));
    return space != NULL && space != at && take_name(&at, space - 1, out->code_name) &&
           take(&at, end, ") from ") && memchr(at, ' ', (size_t)(end - at)) == NULL &&
           take_name(&at, end, out->api);
}

void cudalog_line_parse(const char *text, size_t length, cudalog_severity severity,
                        cudalog_line *out) {
    if (parse_result(text, text + length, out)) {
        out->shape = CUDALOG_SHAPE_RESULT;
        return;
    }
    out->shape = severity < CUDALOG_SEVERITY_ERROR ? CUDALOG_SHAPE_ASIDE : CUDALOG_SHAPE_CAUSE;
    out->code = 0;
    out->code_name[0] = '\0';
    out->api[0] = '\0';
    for (size_t i = 0; length != 0 && i < CUDALOG_COUNT_OF(ALONE); i++) {
        if (text[0] == ALONE[i].glob[0] && cudalog_glob(ALONE[i].glob, text, length)) {
            out->shape = ALONE[i].shape;
            out->code = ALONE[i].code;
            cudalog_copy_string(out->code_name, sizeof out->code_name, ALONE[i].code_name);
            return;
        }
    }
}
