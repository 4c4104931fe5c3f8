#include "command/common/pattern.h"
#include "command/facts/runtime_errors.h"
#include "command/facts/xid_kinds.h"
#include "command/input/printed.h"
#include "library/base/scan.h"
#include "library/incident/codes.h"

#include <string.h>

enum {
    LONGEST_CAUSE = 200
};

/* Of a message's line: how it begins; its last sentence before the error; and what follows that. */
#define IS_CODE_OR_PROSE                                                                         \
    "^(?:\\s*(?:#+ |//|/\\*|[-*|] |\\d+\\. |FAILED |>>> |(?:raise|except|return|case|assert) )|" \
    "(?:A|The|This|Last|Our) (?![^:]*(?:ed|rror):|[Kk]ernel (?:crashed|appears)).*\\.$|"         \
    "(?=.*+(?<=;))(?![^\"]*(?i:error|failure)[\\w ]{0,24}: ))"
#define LEADS_TO_MENTION                                                                       \
    "(?: # | // |printf\\(|Returning |\\b(?:Tip|TIP|Hint|HINT|Note|NOTE|errors):|"             \
    "\\bis (?:CUDA|\\w+Error)|(?:^| )(?:[Ii]f|I|I'm|[Ww]e|[Yy]ou|may|might|e\\.g\\.|such as|"  \
    "[Ff]or example,?|[Hh]ow to|avoid\\w*|prevent\\w*|[Ww]orkaround:?|Look for) )(?!.*[.?] )|" \
    "(?:[=!]= |[/._]|::| (?:when|about) (?:CUDA )?)$|"                                         \
    "^(?:[^\"`]*+[\"`][^\"`]*+[\"`])*+[^\"`]*+(?<!\\w\\(| err=| error=| msg=)[\"`][^\"`]++$"
#define GOES_ON_AS_MENTION "^['\")\\]]* (?:(?:is|are|means|comes|by|usually|can)\\b|[={])"

bool cudalog_is_report(const char *words, const char *start, const char *end) {
    const char *const newline = memrchr(words, '\n', (size_t)(start - words));
    const char *const line = newline != NULL ? newline + 1 : words;
    const size_t length = strcspn(line, "\n");
    return !cudalog_search_within(IS_CODE_OR_PROSE, line, length, NULL) &&
           !cudalog_search_within("PASSED", line, length, NULL) &&
           !cudalog_search_within(LEADS_TO_MENTION, line, (size_t)(start - line), NULL) &&
           !cudalog_has(GOES_ON_AS_MENTION, end);
}

#define OF_FAILURE                                                                        \
    "(?i)error(?!s)|fail|assert|fatal|exception|warning|abort|cannot|could not|unable|"   \
    "panic|(?:returned|result|code|status|hit|caught|raised|encountered|died with)\\W+$|" \
    "\\bcu\\w+(?:\\(\\):| returned \\d+\\n->) $"
#define NAMES_CUDA "(?i:cuda)|GPUassert|\\.cuh?\\b|\\bcu[A-Z]"

typedef struct {
    const char *words;
    bool is_exception;
    cudalog_match found;
} reading;

static bool leads_with(const reading *self, const char *pattern) {
    return cudalog_search_within(pattern, self->words, (size_t)(self->found.start - self->words),
                                 NULL);
}

/* With `stands_alone`, it needs no word of failure before it. Our own summary is no report. */
static bool finds(reading *self, const char *pattern, bool stands_alone) {
    return cudalog_search(pattern, self->words, &self->found) &&
           (self->is_exception ||
            ((stands_alone || *self->found.end == ':' || leads_with(self, OF_FAILURE)) &&
             cudalog_is_report(self->words, self->found.start, self->found.end) &&
             !(leads_with(self, " failed with $") &&
               cudalog_has("^ \\(\\d+\\)", self->found.end))));
}

static const char *whole_match(const reading *self) {
    return cudalog_keep_part(self->found.start, self->found.end);
}

/* Its first line or sentence. */
static const char *first_sentence(const char *text) {
    cudalog_match stop;
    cudalog_search("\\. |\\.?(?:\\n|$)", text, &stop);
    return cudalog_keep_part(text,
                             stop.start - text < LONGEST_CAUSE ? stop.start : text + LONGEST_CAUSE);
}

cudalog_printed_error *cudalog_error_with_code(int32_t code) {
    const cudalog_runtime_error known = cudalog_runtime_error_of(code);
    cudalog_printed_error *const error = CUDALOG_NEW(cudalog_printed_error);
    error->kind.code = (uint32_t)code;
    error->kind.code_name = code != 0 ? known.name : "";
    error->cause = known.words;
    return error;
}

static cudalog_printed_error *error_with_cause(int32_t code, const char *cause) {
    cudalog_printed_error *const error = cudalog_error_with_code(code);
    error->cause = first_sentence(cause);
    return error;
}

/* By its name, its words or its number. Below 100, old runtimes had other numbers. */
static cudalog_printed_error *find_cudas(reading *self) {
    if (finds(self, "\\b(?:cudaError[A-Z]|CUDA_ERROR_)\\w+", false)) {
        const cudalog_runtime_error named = cudalog_runtime_error_called(whole_match(self));
        if (named.code != 0) {
            return named.code != CUDALOG_CUDA_ERROR_NOT_READY ? cudalog_error_with_code(named.code)
                                                              : NULL;
        }
    }
    if (finds(self, cudalog_pattern_of_runtime_words(), true)) {
        const cudalog_runtime_error worded = cudalog_runtime_error_called(whole_match(self));
        const bool of_failure = self->is_exception || leads_with(self, OF_FAILURE);
        if (worded.is_common ? of_failure && (leads_with(self, NAMES_CUDA) ||
                                              cudalog_has("^ in \\S+\\.cuh?\\b", self->found.end))
                             : of_failure || leads_with(self, "(?:: |\\()$") ||
                                   cudalog_has("^\\.?(?:\\n|$)", self->found.end)) {
            return cudalog_error_with_code(worded.code);
        }
    }
    if (finds(self,
              "(?i)(?:cuda (?:\\w+ )?(?:error|failure)(?: code)?:? |CudaAPIError: \\[|"
              "\\bcu\\w+ returned error )(?<code>[1-9]\\d\\d)\\b",
              true) &&
        cudalog_code_row(cudalog_group_number(&self->found, "code"))->number != 0) {
        return cudalog_error_with_code(cudalog_group_number(&self->found, "code"));
    }
    return NULL;
}

/* What frameworks say in place of CUDA's words. */
static cudalog_printed_error *find_frameworks(reading *self) {
    static const struct {
        const char *pattern;
        int32_t code;
    } ROWS[] = {{"No CUDA GPUs are available", CUDALOG_CUDA_ERROR_NO_DEVICE},
                {"Found no NVIDIA driver|The NVIDIA driver on your system is too old",
                 CUDALOG_cudaErrorInsufficientDriver},
                {"Cannot re-initialize CUDA in forked", CUDALOG_CUDA_ERROR_NOT_INITIALIZED},
                {"(?<=OutOfResources: )out of resource: ", 0}};
    for (size_t i = 0; i < CUDALOG_COUNT_OF(ROWS); i++) {
        if (finds(self, ROWS[i].pattern, false)) {
            return error_with_cause(ROWS[i].code, self->found.start);
        }
    }
    if (finds(self, "(?m)^.* with CUDA capability sm_\\w+ is not compatible with", true)) {
        cudalog_printed_error *const error = error_with_cause(0, self->found.start);
        error->is_warning = true;
        return error;
    }
    const bool lacks_memory =
        finds(self,
              "CUDA out of memory\\.|Out of (?:GPU memory|memory while) trying to allocate|"
              "Out of memory allocating \\d+ bytes of device memory",
              true) ||
        finds(self,
              "Allocation on device|out_of_memory: RMM failure|"
              "RESOURCE_EXHAUSTED: Failed to allocate request",
              false) ||
        (self->is_exception &&
         cudalog_has("OutOfMemory|\\bOOM when|(?i:out of memory)", self->words) &&
         cudalog_has("(?i)gpu|cuda", self->words) &&
         !cudalog_has("HIP|MPS|XPU|\\b[Hh]ost\\b|gpu_host|^ray\\.", self->words));
    return lacks_memory ? cudalog_error_with_code(CUDALOG_CUDA_ERROR_OUT_OF_MEMORY) : NULL;
}

#define STATUS                                                                                \
    "\\b(?:(?:CU[A-Z]{3,9}|NVJPEG)_STATUS|NV(?:RTC|JITLINK|ML)_ERROR)_(?!SUCCESS)[A-Z_]+\\b|" \
    "\\bCUFFT_(?:INVALID_[A-Z]+|[A-Z]+_FAILED|[A-Z]+_ERROR|NOT_[A-Z]+)\\b"
#define NCCL_FAILED                                     \
    "\\bNCCL (?:\\w+ )?(?:[Ee]rror|fail(?:ed|ure))\\b|" \
    "\\bnccl(?:UnhandledCuda|System|Internal|Remote)Error|\\bncclInvalid(?:Usage|Argument)"

static cudalog_printed_error *find_librarys(reading *self) {
    cudalog_printed_error *const error = cudalog_error_with_code(0);
    cudalog_match found;
    if (finds(self, STATUS, false)) {
        error->kind.code_name = whole_match(self);
        error->kind.source =
            cudalog_starts_with(self->found.start, "CUBLAS")  ? CUDALOG_SOURCE_CUBLAS
            : cudalog_starts_with(self->found.start, "CUDNN") ? CUDALOG_SOURCE_CUDNN
                                                              : CUDALOG_SOURCE_DRIVER;
        return error;
    }
    if (!finds(self, NCCL_FAILED, true)) {
        return NULL;
    }
    error->kind.source = CUDALOG_SOURCE_NCCL;
    const bool has_reason =
        cudalog_search("Last [Ee]rror:\\s(?<reason>\\S.*)", self->words, &found) ||
        cudalog_search("(?<reason>unhandled \\w+ error|internal error|invalid (?:usage|argument)|"
                       "remote process exited or there was a network error)",
                       self->words, &found);
    error->cause = first_sentence(has_reason ? cudalog_group(&found, "reason") : self->found.start);
    return error;
}

/* It says that CUDA or one of its libraries failed, in words that we do not know. */
static cudalog_printed_error *find_unknown(reading *self) {
    if (!self->is_exception && cudalog_has(cudalog_pattern_of_runtime_words(), self->words)) {
        return NULL;
    }
    const bool found =
        finds(self,
              "\\b(?:CUDA|Cuda|cuDNN|cuBLAS) (?:\\w+ )?(?:[Ee]rror|failure|Exception)"
              "(?=:|$|\\n| at | in )",
              true) ||
        (self->is_exception &&
         finds(self,
               "\\b(?:CUDA|(?i:cu(?:dnn|blas|solver|fft|sparse|rand|tlass)|nvrtc)|NCCL|TensorRT)\\b"
               "(?: \\w+){0,3}?:? (?:[Ee]rror|[Ff]ail|version)|Triton Error|"
               "(?<=: )\\S*lib(?:cu|nv|nccl)\\w*\\.so|Torch not compiled with CUDA",
               true));
    return found && !cudalog_has("(?i)^\\W*(?:no error|none|\\w*success|0\\b)", self->found.end)
               ? error_with_cause(0, self->found.start)
               : NULL;
}

/* The driver prints these as it writes a core dump. The outermost frame is the kernel. */
static cudalog_printed_error *find_dumped(const reading *self) {
    static const struct {
        const char *pattern;
        int32_t code;
    } KINDS[] = {{"ILLEGAL_ADDRESS|MMU_FAULT|OUT_OF_RANGE", CUDALOG_CUDA_ERROR_ILLEGAL_ADDRESS},
                 {"MISALIGNED", CUDALOG_CUDA_ERROR_MISALIGNED_ADDRESS},
                 {"ASSERT", CUDALOG_CUDA_ERROR_ASSERT},
                 {"ILLEGAL_INSTRUCTION", CUDALOG_CUDA_ERROR_ILLEGAL_INSTRUCTION},
                 {"", CUDALOG_CUDA_ERROR_LAUNCH_FAILED}};
    cudalog_match found;
    if (!cudalog_search("^coredump: Detected an exception of type (?<kind>\\w+)"
                        "(?:(?s:.*)#\\d+\\s+0x\\w+\\s+(?<kernel>\\S+))?",
                        self->words, &found)) {
        return NULL;
    }
    size_t row = 0;
    while (!cudalog_has(KINDS[row].pattern, cudalog_group(&found, "kind"))) {
        row++;
    }
    cudalog_printed_error *const error = cudalog_error_with_code(KINDS[row].code);
    error->kernel = cudalog_group(&found, "kernel");
    error->words = first_sentence(self->words);
    return error;
}

/* compute-sanitizer reports each thread. The cause has what they share: the line, or else the
 * function. It has no code, since the kernel may not fault when it runs alone. */
static cudalog_printed_error *find_sanitized(const reading *self) {
    cudalog_match found;
    if (!cudalog_search(
            "^(?|(?<what>.*?)\\.?\\nat (?<where>.*)\\nby thread \\(|"
            "(?:Error|ERROR): (?<what>Race reported) between \\w+ access at (?<where>.*))",
            self->words, &found)) {
        return NULL;
    }
    cudalog_match place;
    const char *const where = cudalog_group(&found, "where");
    const bool has_line = cudalog_search("[^\\s/\\\\:]++:\\d++", where, &place);
    const bool has_place =
        has_line || cudalog_search("\\b[A-Za-z_]\\w*+(?=[<(+]|$)", where, &place);
    cudalog_printed_error *const error = cudalog_error_with_code(0);
    error->cause =
        cudalog_sprint("%.*s%s%s", LONGEST_CAUSE, cudalog_group(&found, "what"),
                       has_line    ? " at "
                       : has_place ? " in "
                                   : "",
                       has_place ? first_sentence(cudalog_keep_part(place.start, place.end)) : "");
    error->words = self->words;
    return error;
}

/* Its cause leaves out what differs from line to line. */
static cudalog_printed_error *find_xid(reading *self) {
    cudalog_xid xid;
    if (!finds(self, "NVRM: (?:Xid \\(|GPU |fallen off the bus)|SXid \\(PCI:", true) ||
        !cudalog_parse_xid(self->found.start, &xid)) {
        return NULL;
    }
    const cudalog_xid_kind kind = cudalog_kind_of_xid(&xid);
    const bool is_known = kind.meaning[0] != '\0';
    cudalog_printed_error *const error = cudalog_error_with_code(0);
    error->cause = cudalog_sprint("%s on %s%s%s%s", cudalog_name_xid(&xid),
                                  xid.of_switch        ? "switch "
                                  : xid.pci[0] != '\0' ? "GPU "
                                                       : "a GPU",
                                  xid.pci, is_known ? ": " : "", kind.meaning);
    error->is_warning = is_known && kind.remedy == CUDALOG_REMEDY_NONE;
    error->quoted_line = self->found.start;
    return error;
}

/* A fault says more than the library that met it, and a library more than any other code. */
static cudalog_printed_error *find_kind(reading *self) {
    cudalog_printed_error *const cudas = find_cudas(self);
    if (cudas != NULL && cudalog_code_is_sticky((int32_t)cudas->kind.code)) {
        return cudas;
    }
    cudalog_printed_error *error = find_librarys(self);
    error = error != NULL ? error : cudas;
    error = error != NULL ? error : find_frameworks(self);
    return error != NULL ? error : find_unknown(self);
}

/* Each of the patterns above has one of these, or the runtime's words. */
#define MAY_BE_OURS                                                            \
    "(?i)c(?:u|oredump)|n(?:v|ccl)|xid|memory|oom|alloc|r(?:esource|ace rep)|" \
    "t(?:riton|ensorrt)|by thread"

cudalog_printed_error *cudalog_find_error(const char *words, bool is_exception) {
    if (!cudalog_has(MAY_BE_OURS, words) &&
        !cudalog_has(cudalog_pattern_of_runtime_words(), words)) {
        return NULL;
    }
    reading self = {words, is_exception, {.start = NULL}};
    cudalog_printed_error *error = find_xid(&self);
    error = error != NULL ? error : find_dumped(&self);
    error = error != NULL ? error : find_sanitized(&self);
    if (error != NULL || (error = find_kind(&self)) == NULL) {
        return error;
    }
    cudalog_match call;
    if (cudalog_search("(?|when calling `(?<api>\\w{1,63})|Call to (?<api>cu\\w{1,61}) results in)",
                       words, &call)) {
        error->api = cudalog_group(&call, "api");
    }
    const int64_t requested = error->kind.code == CUDALOG_CUDA_ERROR_OUT_OF_MEMORY
                                  ? cudalog_read_memory_figures(words).requested
                                  : 0;
    error->requested_bytes = requested > 0 ? (uint64_t)requested : 0;
    error->words = words;
    return error;
}
