#include "command/common/pattern.h"
#include "command/common/times.h"
#include "command/input/parts.h"
#include "command/input/prefix.h"
#include "library/base/hash.h"
#include "library/base/scan.h"

#include <string.h>

/* "[2026-03-01 10:00:00] host:pid:tid [0] init.cc:808 (function) NCCL WARN text". Old ones have no
 * time, and before 2.32 no function. Without even "init.cc:808", someone only speaks of it. */
static bool read_nccl(const char *line, cudalog_entry *out) {
    static const char MARK[] = " NCCL WARN ";
    const char *const mark = strstr(line, MARK);
    if (mark == NULL) {
        return false;
    }
    cudalog_match found;
    const size_t length = (size_t)(mark - line);
    if (!cudalog_search_within(
            "(?:\\[(?<time>[\\d :.-]{19,30})\\] )?(?<![^] :|])(?<host>[^] :|]{1,255}+):"
            "(?<pid>\\d{1,9}):(?<tid>\\d{1,9}) \\[-?\\d+\\]",
            line, length, &found) &&
        !cudalog_search_within(":\\d+(?: \\(\\w+\\))?$", line, length, &found)) {
        return false;
    }
    cudalog_entry_reset(out, CUDALOG_FORM_LIBRARY);
    if (cudalog_group_start(&found, "host") != NULL) {
        cudalog_scan_local_time(&(const char *){cudalog_group(&found, "time")},
                                &out->record.time_ns);
        out->host = cudalog_group(&found, "host");
        out->record.pid = cudalog_group_number(&found, "pid");
        out->record.tid = cudalog_group_number(&found, "tid");
    }
    out->speaker = cudalog_read_prefix(line, found.start).speaker;
    out->record.source = CUDALOG_SOURCE_NCCL;
    out->record.cause = mark + strlen(MARK);
    return true;
}

/* " ** On entry to GEMM_EX  parameter number 9 had an illegal value". LAPACK words its refusals
 * alike, so the routine must be one that cuBLAS has. */
static bool read_cublas(const char *line, cudalog_entry *out) {
    cudalog_match found;
    if (!cudalog_search("\\*\\* On entry to +(?<api>\\w{1,63}) +"
                        "(?<cause>parameter number \\d{1,9} had an illegal value)",
                        line, &found) ||
        !cudalog_has("^cublas|_EX|batched|GEMM|^..?GEMV|^.(?:TRSM|SYR[2K]|HER[2K])|"
                     "^(?:.(?:GEAM|DGMM|T.SV|GER.?|SYR|HER|[SH]PR2?)|...M[VM])$",
                     cudalog_group(&found, "api"))) {
        return false;
    }
    cudalog_entry_reset(out, CUDALOG_FORM_LIBRARY);
    out->speaker = cudalog_read_prefix(line, found.start).speaker;
    out->record.source = CUDALOG_SOURCE_CUBLAS;
    out->record.api = cudalog_group(&found, "api");
    out->record.cause = cudalog_group(&found, "cause");
    return true;
}

bool cudalog_read_library_line(const char *line, cudalog_entry *out) {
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

void cudalog_trim_result_line(char *text) {
    cudalog_match found;
    if (cudalog_search("^Returning \\d+ \\(\\w*\\) from \\w+", text, &found)) {
        text[found.end - text] = '\0';
    }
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
    out->speaker = cudalog_read_prefix(line, read_heading(line, mark, latest_ns, out)).speaker;

    /* "[CUDA][E][cuLogsDumpToMemory] buffer cannot be NULL" */
    cudalog_match tag;
    if (*text == '[' && cudalog_search("^\\[(?<api>cu\\w*)\\]", text, &tag)) {
        message->api = cudalog_group(&tag, "api");
        text += tag.end - text;
    }
    text += *text == ' ';
    cudalog_trim_result_line(text);
    message->text = text;
    message->length = strlen(text);
    return true;
}
