#include "library/incident/line.h"

#include "library/base/buffer.h"
#include "library/base/glob.h"
#include "library/base/scan.h"
#include "library/incident/codes.h"

#define REFUSAL(name) CUDALOG_SHAPE_REFUSAL, CUDALOG_##name, false
#define REMARK CUDALOG_SHAPE_REMARK, 0, false
#define WARNING CUDALOG_SHAPE_REMARK, 0, true
#define COMPILER CUDALOG_SHAPE_COMPILER, 0, false
#define CAUSE CUDALOG_SHAPE_CAUSE, 0, false

enum {
    PLAIN_OPENING = 4
};

/* The lines that we know, as globs. None has a wildcard in its first PLAIN_OPENING bytes, and the
 * first match is taken. */
static const struct {
    char glob[56];
    cudalog_line_shape shape;
    int32_t code;
    bool is_warning; /* whatever its level */
} KNOWN[] = {
    /* All that the 12.9, 13.0 and 13.2 runtimes log, apart from "NAME cannot be NULL". */
    {"Invalid device number * provided*", REFUSAL(CUDA_ERROR_INVALID_DEVICE)},
    {"Insufficient driver: *", REFUSAL(cudaErrorInsufficientDriver)},
    {"Failed to load CUDA driver!", REFUSAL(cudaErrorInsufficientDriver)},
    {"Value of flags is not valid", REFUSAL(CUDA_ERROR_INVALID_VALUE)},
    {"Value of flags is invalid", REFUSAL(CUDA_ERROR_INVALID_VALUE)},
    {"Value of deviceFlags is not valid", REFUSAL(CUDA_ERROR_INVALID_VALUE)},
    {"Invalid value for flags parameter", REFUSAL(CUDA_ERROR_INVALID_VALUE)},
    {"Invalid ctx specified. Only contexts *", REFUSAL(CUDA_ERROR_INVALID_VALUE)},
    {"CUDA Graph Node memory was not zeroed*", REFUSAL(CUDA_ERROR_INVALID_VALUE)},
    {"Cannot use this function with a non-primary*", REFUSAL(cudaErrorIncompatibleDriverContext)},
    {"CUDA driver returned node parameters which *", REFUSAL(cudaErrorVersionTranslation)},
    {"flags must be 0", CUDALOG_SHAPE_AMBIGUOUS, CUDALOG_CUDA_ERROR_INVALID_VALUE, false},
    {"Duplicate entry kernels named *", REMARK},
    {"Module has managed variables but *", REMARK},
    /* The 12.9 runtime checks a launch itself. Later ones leave that to the driver. */
    {"Grid Dimensions (*) include one or more *", REFUSAL(cudaErrorInvalidConfiguration)},
    {"Block Dimensions (*) include one or more *", REFUSAL(cudaErrorInvalidConfiguration)},
    {"Total threads per block * exceeds * limit of *", REFUSAL(cudaErrorInvalidConfiguration)},

    /* The driver logs these in calls that go on to succeed. */
    {"Kernel ($__internal_*) cannot be found in library", REMARK},
    {"CUDA Stream does not belong to the expected context", REMARK},
    {"Unable to * HMM will be disabled", WARNING},
    {"Pageable memory * will be disabled*", WARNING},

    /* These keep their result line however long it takes: the compiler can run in between, and a
     * probe must stay whole when thousands of threads queue for the driver's lock. */
    {"No CUDA context is current to the calling thread", CAUSE},
    {"cudaVersion argument (*", CAUSE},
    {"Failed to allocate physical memory", CAUSE},
    {"Kernel (*", CAUSE},
    {CUDALOG_STICKY_CAUSE, CAUSE},
    {"Error handling *", COMPILER},
    {"Error linking binary*", COMPILER},
    {"JIT compilation failed*", COMPILER},
    {"No available relocatable PTX *", COMPILER},
    {"No device code available *", COMPILER},
    {"To get more information*", COMPILER},
};

/* With these words the driver says that it carries on. Each has a 'g', which rules out most lines
 * in one look. Those that can open a sentence lack their first letter. */
static const char *const CARRYING_ON[] = {"gnoring", " ignored", "continuing", "isabling "};

static bool copy_name(char out[CUDALOG_NAME_SIZE], const char *start, const char *end) {
    const size_t length = (size_t)(end - start);
    if (end <= start || length >= CUDALOG_NAME_SIZE) {
        return false;
    }
    memcpy(out, start, length);
    out[length] = '\0';
    return true;
}

static bool parse_result(const char *at, const char *end, cudalog_line *out) {
    if (!cudalog_scan_literal(&at, "Returning ") || !cudalog_scan_int32(&at, &out->code) ||
        !cudalog_scan_literal(&at, " (")) {
        return false;
    }
    const char *const name = at;
    at = cudalog_next_or_end(name, ' ') - 1;
    return copy_name(out->code_name, name, at) && cudalog_scan_literal(&at, ") from ") &&
           cudalog_next_or_end(at, ' ') == end && copy_name(out->api, at, end);
}

/* For "WORDS cannot be NULL", the commonest form of all, the length of the words. Otherwise 0. */
static size_t null_argument_length(const char *text, size_t length) {
    static const char ENDING[] = " cannot be NULL";
    const size_t ending = sizeof ENDING - 1;
    return length > ending && memcmp(text + length - ending, ENDING, ending) == 0 ? length - ending
                                                                                  : 0;
}

static bool says_it_carries_on(const char *text) {
    for (size_t i = 0; i < CUDALOG_COUNT_OF(CARRYING_ON) && strchr(text, 'g') != NULL; i++) {
        if (strstr(text, CARRYING_ON[i]) != NULL) {
            return true;
        }
    }
    return false;
}

static void classify(const char *text, size_t length, cudalog_line *out) {
    out->shape = CUDALOG_SHAPE_UNKNOWN;
    const size_t argument = null_argument_length(text, length);
    if (argument != 0) {
        if (strcspn(text, " :%") == argument) { /* one identifier, as the runtime writes it */
            out->shape = CUDALOG_SHAPE_AMBIGUOUS;
            out->code = CUDALOG_CUDA_ERROR_INVALID_VALUE;
        }
        return;
    }
    char opening[PLAIN_OPENING] = {0};
    if (length >= sizeof opening) {
        memcpy(opening, text, sizeof opening);
    }
    for (size_t i = 0; i < CUDALOG_COUNT_OF(KNOWN); i++) {
        if (memcmp(opening, KNOWN[i].glob, sizeof opening) == 0 &&
            cudalog_glob(KNOWN[i].glob, text, length)) {
            out->shape = KNOWN[i].shape;
            out->code = KNOWN[i].code;
            out->severity = KNOWN[i].is_warning ? CUDALOG_SEVERITY_WARNING : out->severity;
            return;
        }
    }
    if (says_it_carries_on(text)) {
        out->severity = CUDALOG_SEVERITY_WARNING;
    }
}

void cudalog_line_parse(const char *text, size_t length, cudalog_severity severity,
                        cudalog_line *out) {
    out->severity = severity;
    if (parse_result(text, text + length, out)) {
        out->shape = CUDALOG_SHAPE_RESULT;
        return;
    }
    out->code = 0;
    out->code_name[0] = out->api[0] = '\0';
    classify(text, length, out);
    if (out->severity < CUDALOG_SEVERITY_ERROR && out->shape != CUDALOG_SHAPE_REFUSAL) {
        out->shape = CUDALOG_SHAPE_REMARK;
        out->code = 0;
    }
    if (out->code != 0) {
        cudalog_copy_string(out->code_name, sizeof out->code_name,
                            cudalog_code_row(out->code)->name);
    }
}

/* Under lazy loading any call that first needs a kernel can load it, and so the codes count too. */
bool cudalog_is_failure_to_load(const char *api, int32_t code) {
    static const char *const APIS[] = {"cuModule", "cuLibrary", "cuLink"};
    static const int32_t CODES[] = {CUDALOG_CUDA_ERROR_INVALID_IMAGE,
                                    CUDALOG_CUDA_ERROR_NO_BINARY_FOR_GPU,
                                    CUDALOG_CUDA_ERROR_INVALID_PTX,
                                    CUDALOG_CUDA_ERROR_JIT_COMPILER_NOT_FOUND,
                                    CUDALOG_CUDA_ERROR_UNSUPPORTED_PTX_VERSION,
                                    CUDALOG_CUDA_ERROR_JIT_COMPILATION_DISABLED,
                                    CUDALOG_CUDA_ERROR_UNSUPPORTED_DEVSIDE_SYNC,
                                    CUDALOG_CUDA_ERROR_INVALID_SOURCE,
                                    CUDALOG_CUDA_ERROR_NOT_FOUND};
    bool found = false;
    for (size_t i = 0; i < CUDALOG_COUNT_OF(APIS); i++) {
        found = found || cudalog_starts_with(api, APIS[i]);
    }
    for (size_t i = 0; i < CUDALOG_COUNT_OF(CODES); i++) {
        found = found || code == CODES[i];
    }
    return found;
}
