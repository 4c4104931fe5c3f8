#include "command/common/times.h"
#include "command/input/parts.h"
#include "command/input/prefix.h"
#include "command/input/text_parts.h"
#include "library/base/glob.h"
#include "library/base/hash.h"
#include "library/base/scan.h"

#include <string.h>

/* "host:pid:tid [0] ", anywhere before `end`. Returns where it starts, or NULL. */
static char *find_process(char *line, const char *end, cudalog_entry *out) {
    for (char *colon = line; (colon = memchr(colon, ':', (size_t)(end - colon))) != NULL; colon++) {
        const char *at = colon + 1;
        if (cudalog_scan_int32(&at, &out->record.pid) && cudalog_scan_literal(&at, ":") &&
            cudalog_scan_int32(&at, &out->record.tid) && cudalog_scan_literal(&at, " [") &&
            at[strspn(at, "-0123456789")] == ']') {
            char *host = colon;
            while (host != line && strchr(" :]|", host[-1]) == NULL) {
                host--;
            }
            *colon = '\0';
            return host;
        }
    }
    return NULL;
}

/* "[2026-03-01 10:00:00] host:pid:tid [0] init.cc:808 NCCL WARN text". Old ones have no time. */
static bool read_nccl(char *line, cudalog_entry *out) {
    static const char MARK[] = " NCCL WARN ";
    const char *const mark = strstr(line, MARK);
    if (mark == NULL) {
        return false;
    }
    cudalog_entry_reset(out, CUDALOG_FORM_LIBRARY);
    const char *const host = find_process(line, mark, out);
    const char *start = host != NULL ? host : mark;
    if (host != NULL) {
        const char *const bracket = memrchr(line, '[', (size_t)(host - line));
        const char *time = bracket != NULL ? bracket + 1 : "";
        start = cudalog_scan_local_time(&time, &out->record.time_ns) ? bracket : host;
        out->host = host;
    } else {
        const char *place = mark; /* without even "init.cc:808", someone only speaks of it */
        while (place != line && (cudalog_is_digit(place[-1]) || place[-1] == ':')) {
            place--;
        }
        if (*place != ':' || place + 1 == mark) {
            return false;
        }
        out->record.pid = out->record.tid = 0;
    }
    cudalog_read_prefix(line, start, &out->speaker);
    out->record.source = CUDALOG_SOURCE_NCCL;
    out->record.cause = mark + strlen(MARK);
    return true;
}

/* LAPACK words its refusals alike, so the routine must be one that cuBLAS has. */
static bool is_blas_routine(const char *name, size_t length) {
    static const char *const ROUTINES[] = {
        "cublas*", "*_EX*",  "*batched*", "*GEMM*", "??GEMV*", "?GEMV*", "?GEAM", "?DGMM",
        "???MV",   "???MM",  "?TRSM*",    "?T?SV",  "?GER",    "?GER?",  "?SYR",  "?HER",
        "?SYR2*",  "?HER2*", "?SYRK*",    "?HERK*", "?SPR",    "?SPR2",  "?HPR",  "?HPR2"};
    for (size_t i = 0; i < CUDALOG_COUNT_OF(ROUTINES); i++) {
        if (cudalog_glob(ROUTINES[i], name, length)) {
            return true;
        }
    }
    return false;
}

/* " ** On entry to GEMM_EX  parameter number 9 had an illegal value" */
static bool read_cublas(char *line, cudalog_entry *out) {
    static const char MARK[] = "** On entry to ";
    char *const mark = strstr(line, MARK);
    if (mark == NULL) {
        return false;
    }
    char *const name = mark + strlen(MARK) + strspn(mark + strlen(MARK), " ");
    const size_t length = strcspn(name, " ");
    char *const cause = name + length + strspn(name + length, " ");
    const char *at = cause;
    int32_t parameter;
    if (!cudalog_scan_literal(&at, "parameter number ") || !cudalog_scan_int32(&at, &parameter) ||
        !cudalog_scan_literal(&at, " had an illegal value") || !is_blas_routine(name, length)) {
        return false;
    }
    cudalog_entry_reset(out, CUDALOG_FORM_LIBRARY);
    cudalog_read_prefix(line, mark != line && mark[-1] == ' ' ? mark - 1 : mark, &out->speaker);
    name[length] = cause[at - cause] = '\0';
    out->record.source = CUDALOG_SOURCE_CUBLAS;
    out->record.api = name;
    out->record.cause = cause;
    return true;
}

bool cudalog_read_library_line(char *line, cudalog_entry *out) {
    if (!read_nccl(line, out) && !read_cublas(line, out)) {
        return false;
    }
    out->kind = CUDALOG_FACT_FAILURE;
    out->record.role = CUDALOG_ROLE_PRIMARY;
    return true;
}

#define DAY (86400 * CUDALOG_SECOND)

/* A launcher passes on its ranks' lines a little out of order. A longer step back is a new day. */
#define MOST_DISORDER (600 * CUDALOG_SECOND)

static const struct {
    const char *text;
    cudalog_severity severity;
} MARKS[] = {
    {"[CUDA][E]", CUDALOG_SEVERITY_ERROR},
    {"[CUDA][W]", CUDALOG_SEVERITY_WARNING},
    {"Cuda Driver error detected:", CUDALOG_SEVERITY_ERROR}, /* cuda-gdb */
    {"Cuda Driver warning detected:", CUDALOG_SEVERITY_WARNING},
    {"= CUDA API Error:", CUDALOG_SEVERITY_ERROR}, /* compute-sanitizer */
    {"= CUDA API Warning:", CUDALOG_SEVERITY_WARNING},
};

/* Each mark has a 'C' within its first three bytes, which is quicker to look for. */
char *cudalog_find_driver_mark(char *text) {
    for (char *at = text; (at = strchr(at, 'C')) != NULL; at++) {
        for (size_t i = 0; (at[1] == 'U' || at[1] == 'u') && i < CUDALOG_COUNT_OF(MARKS); i++) {
            const size_t before = (size_t)(strchr(MARKS[i].text, 'C') - MARKS[i].text);
            if ((size_t)(at - text) >= before && cudalog_starts_with(at - before, MARKS[i].text)) {
                return at - before;
            }
        }
    }
    return NULL;
}

bool cudalog_trim_result_line(char *text) {
    const char *at = text;
    int32_t code;
    if (!cudalog_scan_literal(&at, "Returning ") || !cudalog_scan_int32(&at, &code) ||
        !cudalog_scan_literal(&at, " (")) {
        return false;
    }
    at += cudalog_name_length(at);
    if (!cudalog_scan_literal(&at, ") from ") || cudalog_name_length(at) == 0) {
        return false;
    }
    text[(size_t)(at - text) + cudalog_name_length(at)] = '\0';
    return true;
}

/* A file's lines are in order, so each is on the first day that does not take it back in time. */
static uint64_t on_its_day(uint64_t of_day, uint64_t *latest_ns) {
    const uint64_t earliest = *latest_ns != 0 ? *latest_ns - MOST_DISORDER : DAY;
    uint64_t time_ns = earliest / DAY * DAY + of_day;
    time_ns += time_ns < earliest ? DAY : 0;
    *latest_ns = time_ns > *latest_ns ? time_ns : *latest_ns;
    return time_ns;
}

/* The "[...]" that ends at `end`, or NULL. */
static const char *field_before(const char *line, const char *end) {
    return end != line && end[-1] == ']' ? memrchr(line, '[', (size_t)(end - line)) : NULL;
}

/* "[06:02:04.214][139799515092800]". People paste lines without either. Returns where it starts. */
static const char *read_heading(const char *line, const char *mark, uint64_t *latest_ns,
                                cudalog_entry *out) {
    const char *start = mark;
    const char *field = field_before(line, start);
    if (field != NULL && field + 2 + strspn(field + 1, "0123456789abcdefx") == start) {
        /* It is no kernel thread id, and is too wide for one. */
        out->record.tid =
            (int32_t)(cudalog_hash_bytes(0, field, (size_t)(start - field)) >> 33) | 1;
        start = field;
        field = field_before(line, start);
    }
    const char *at = field != NULL ? field + 1 : "";
    uint64_t of_day;
    if (!cudalog_scan_clock_time(&at, &of_day) || *at != ']') {
        return start;
    }
    out->form = CUDALOG_FORM_DRIVER;
    out->record.time_ns = on_its_day(of_day, latest_ns);
    return field;
}

bool cudalog_read_driver_line(char *line, char *mark, uint64_t *latest_ns, cudalog_entry *out) {
    cudalog_entry_reset(out, CUDALOG_FORM_BARE);
    cudalog_record *const message = &out->record;
    char *text = mark;
    for (size_t i = 0; i < CUDALOG_COUNT_OF(MARKS); i++) {
        if (cudalog_starts_with(mark, MARKS[i].text)) {
            text = mark + strlen(MARKS[i].text);
            message->severity = MARKS[i].severity;
        }
    }
    if (*text == '\0') {
        return false;
    }
    cudalog_read_prefix(line, read_heading(line, mark, latest_ns, out), &out->speaker);

    /* "[CUDA][E][cuLogsDumpToMemory] buffer cannot be NULL" */
    char *const tag_end =
        cudalog_starts_with(text, "[cu") ? text + 1 + cudalog_name_length(text + 1) : text;
    if (*tag_end == ']' && tag_end != text) {
        *tag_end = '\0';
        message->api = text + 1;
        text = tag_end + 1;
    }
    text += *text == ' ';
    cudalog_trim_result_line(text);
    message->text = text;
    message->length = strlen(text);
    return true;
}
