/* The CUDA errors that frameworks, programs, the GPU and the kernel print. */
#include "command/facts/assertion.h"
#include "command/facts/xid_kinds.h"
#include "command/input/mentions.h"
#include "command/input/prefix.h"
#include "command/input/printed_match.h"
#include "command/input/text_parts.h"
#include "library/base/scan.h"
#include "library/incident/advice.h"
#include "library/incident/codes.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_CAUSE = 200,
    LONGEST_LINE_KEPT = 2000
};

static void begin_error(cudalog_entry *entry, int32_t code, size_t line) {
    const char *const drivers_name = cudalog_code_row(code)->name;
    const cudalog_runtime_error *const error = cudalog_runtime_error_of(code);
    cudalog_entry_reset(entry, CUDALOG_FORM_PRINTED);
    entry->kind = CUDALOG_FACT_FAILURE;
    entry->record.role = CUDALOG_ROLE_PRIMARY;
    entry->record.time_ns = CUDALOG_NO_TIME + line;
    entry->record.code = code;
    entry->record.code_name = drivers_name[0] != '\0' ? drivers_name : error->name;
    entry->record.cause = error->words;
}

static bool is_in_worker(const cudalog_record *incident) {
    for (size_t i = 0; i < incident->python_depth; i++) {
        const char *const file = incident->python_frames[i].file;
        if (strstr(file, "/_utils/worker.py") != NULL ||
            strstr(file, "/multiprocessing/p") != NULL ||
            strstr(file, "/concurrent/futures/process.py") != NULL) {
            return true;
        }
    }
    return false;
}

/* Gives the error what its speaker printed before it, and hands it over. `start` is where the error
 * begins in the line. An exception that is raised again is one error. */
static bool tell_error(const cudalog_match *match, const char *start, cudalog_entry *entry) {
    cudalog_printed_lines *const lines = match->lines;
    cudalog_record *const incident = &entry->record;
    cudalog_said *const from = cudalog_said_by(match, start);
    const char *const name = cudalog_map_string(&lines->texts, incident->code_name, LONGEST_CAUSE);
    const bool is_raised_again = from->is_chained && from->last_error == name;
    entry->speaker = from->speaker;
    if (from->entry.is_open) { /* torchrun quotes that rank */
        entry->speaker = cudalog_with_rank(from->speaker, from->entry.rank);
    } else if (cudalog_names_exception(match->line, start)) {
        cudalog_set_caller(incident, cudalog_take_traceback(from, &entry->stacks));
        from->last_error = name;
    }
    if (cudalog_is_marked_mild(match->line, start)) {
        incident->severity = CUDALOG_SEVERITY_WARNING;
    }
    if (incident->code == CUDALOG_CUDA_ERROR_NOT_INITIALIZED &&
        (is_in_worker(incident) || strstr(start, "forked") != NULL)) {
        incident->cause = "initialization error" CUDALOG_IN_WORKER;
    }
    if (incident->code == CUDALOG_CUDA_ERROR_ASSERT) {
        entry->quoted_line = lines->assertion.text;
        lines->assertion.claimed = true;
    }
    if (!is_raised_again) {
        lines->handle(lines->context, entry);
    }
    return true;
}

/* Where the exception's name begins, if the mark is all of its message so far. Else the mark. */
static const char *start_of_exception(const cudalog_match *match) {
    const char *start = match->mark;
    if (start - match->line < 2 || !cudalog_starts_with(start - 2, ": ")) {
        return start;
    }
    start = cudalog_start_of_dotted_name(match->line, start - 2);
    return cudalog_names_exception(start, match->mark) ? start : match->mark;
}

static bool is_reported(const cudalog_match *match) {
    return cudalog_leads_to_report(match->line, start_of_exception(match));
}

/* "400.00 GiB", "1.00TiB" or "1,024 bytes". 0 if there is no number. */
static uint64_t read_size(const char *at) {
    char digits[32];
    size_t count = 0;
    for (; count + 1 < sizeof digits && *at != '\0' && strchr("0123456789.,", *at) != NULL; at++) {
        digits[count] = *at;
        count += *at != ',';
    }
    digits[count] = '\0';
    at += *at == ' ';
    static const char UNITS[] = "KMGTPE";
    const char *const unit = *at != '\0' && at[1] == 'i' ? strchr(UNITS, *at) : NULL;
    const double bytes = strtod(digits, NULL) *
                         (unit != NULL ? (double)(UINT64_C(1) << 10 * (unit - UNITS + 1)) : 1);
    return bytes < (double)INT64_MAX ? (uint64_t)bytes : INT64_MAX;
}

/* JAX says "Out of memory allocating" of the CPU's too, so there the mark needs CuPy's name. */
bool cudalog_read_out_of_memory(const cudalog_match *match) {
    const char *size = match->rest;
    cudalog_scan_literal(&size, "more than ");
    if (!is_reported(match) || !cudalog_is_digit(*size) ||
        (match->mark[0] == 'O' && strstr(match->line, "OutOfMemoryError") == NULL)) {
        return false;
    }
    cudalog_entry entry;
    begin_error(&entry, CUDALOG_CUDA_ERROR_OUT_OF_MEMORY, match->number);
    cudalog_tracked *const tracked = cudalog_empty_tracked(&entry.tracked.room);
    tracked->requested_bytes = read_size(size);
    entry.record.tracked = cudalog_unless_empty(tracked);
    return tell_error(match, match->mark, &entry);
}

/* The first sentence of the text. */
static const char *keep_sentence(const cudalog_match *match, const char *text) {
    const char *const stop = strstr(text, ". ");
    const size_t length = stop != NULL ? (size_t)(stop - text) : strlen(text);
    return cudalog_map_string(&match->lines->texts, text,
                              length < LONGEST_CAUSE ? length : LONGEST_CAUSE);
}

bool cudalog_read_frameworks_error(const cudalog_match *match) {
    if (start_of_exception(match) == match->mark || !is_reported(match)) {
        return false;
    }
    cudalog_entry entry;
    begin_error(&entry, match->value, match->number);
    if (match->value != CUDALOG_CUDA_ERROR_OUT_OF_MEMORY) {
        entry.record.cause = keep_sentence(match, match->mark);
    }
    return tell_error(match, match->mark, &entry);
}

static const char *keep_word(const cudalog_match *match, const char *word) {
    const size_t length = cudalog_name_length(word);
    return cudalog_map_string(&match->lines->texts, word,
                              length < CUDALOG_NAME_SIZE ? length : CUDALOG_NAME_SIZE - 1);
}

/* Numba's "CudaAPIError: [700] Call to cuMemcpyDtoH results in UNKNOWN_CUDA_ERROR" */
bool cudalog_read_failed_call(const cudalog_match *match) {
    const char *const bracket = memrchr(match->line, '[', (size_t)(match->mark - match->line));
    int32_t code = cudalog_find_error(match->rest, match->phrases).code;
    if (code == 0 && bracket != NULL) {
        cudalog_scan_int32(&(const char *){bracket + 1}, &code);
    }
    if (cudalog_code_row(code)->number == 0 || strstr(match->rest, " results in ") == NULL ||
        !cudalog_names_exception(match->line, match->mark) || !is_reported(match)) {
        return false;
    }
    cudalog_entry entry;
    begin_error(&entry, code, match->number);
    entry.record.api = keep_word(match, match->rest - strlen("cu"));
    return tell_error(match, match->mark, &entry);
}

/* "CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`", or
 * "NCCL error in: FILE:LINE, invalid usage (run with NCCL_DEBUG=WARN for details), NCCL version" */
bool cudalog_read_librarys_error(const cudalog_match *match) {
    if (!cudalog_names_exception(match->line, match->mark) || !is_reported(match)) {
        return false;
    }
    cudalog_entry entry;
    begin_error(&entry, 0, match->number);
    entry.record.source = (cudalog_source)match->value;
    const char *const call = strchr(match->rest, '`');
    const char *const words = strstr(match->rest, ", ");
    if (match->value != CUDALOG_SOURCE_NCCL) {
        entry.record.code_name = keep_word(match, match->mark);
        entry.record.api = call != NULL ? keep_word(match, call + 1) : "";
    } else if (words != NULL) {
        size_t length = strcspn(words + 2, ",(");
        length -= length != 0 && words[1 + length] == ' ';
        entry.record.cause = cudalog_map_string(&match->lines->texts, words + 2,
                                                length < LONGEST_CAUSE ? length : LONGEST_CAUSE);
    } else {
        return false;
    }
    return tell_error(match, match->mark, &entry);
}

bool cudalog_read_cudas_error(const cudalog_match *match) {
    const cudalog_error_place error = cudalog_find_error(match->line, match->phrases);
    if (error.code == 0 || !cudalog_reports_error(match->line, &error)) {
        return false;
    }
    cudalog_entry entry;
    begin_error(&entry, error.code, match->number);
    return tell_error(match, error.start, &entry);
}

/* Each thread that fails prints a line. The first stands for them all. */
bool cudalog_read_assert(const cudalog_match *match) {
    struct cudalog_printed_assert *const kept = &match->lines->assertion;
    const char *const start = cudalog_find_assertion(match->line);
    if (start == NULL || (kept->text != NULL && !kept->claimed)) {
        return start != NULL; /* they come in floods, of which the first is enough */
    }
    if (!cudalog_leads_to_report(match->line, start)) {
        return false;
    }
    const char *const text = cudalog_map_string(&match->lines->texts, start, LONGEST_LINE_KEPT);
    if (kept->text == NULL || !cudalog_same_assertion(kept->text, text)) {
        *kept = (struct cudalog_printed_assert){text, false, match->number,
                                                cudalog_said_by(match, start)->speaker};
    }
    return true;
}

void cudalog_tell_unclaimed_assert(cudalog_printed_lines *lines) {
    const struct cudalog_printed_assert *const kept = &lines->assertion;
    if (kept->text != NULL && !kept->claimed) {
        cudalog_entry entry;
        begin_error(&entry, CUDALOG_CUDA_ERROR_ASSERT, kept->line);
        entry.speaker = kept->speaker;
        entry.quoted_line = kept->text;
        lines->handle(lines->context, &entry);
    }
}

/* Its words leave out what differs from line to line. */
bool cudalog_read_xid(const cudalog_match *match) {
    cudalog_xid xid;
    if (!cudalog_parse_xid(match->mark, &xid) ||
        !cudalog_leads_to_report(match->line, match->mark)) {
        return false;
    }
    const cudalog_xid_kind kind = cudalog_kind_of_xid(&xid);
    const bool is_known = kind.meaning[0] != '\0';
    char words[LONGEST_CAUSE];
    (void)snprintf(words, sizeof words, "%s on %s%s%s%s", cudalog_name_xid(&xid),
                   xid.of_switch        ? "switch "
                   : xid.pci[0] != '\0' ? "GPU "
                                        : "a GPU",
                   xid.pci, is_known ? ": " : "", kind.meaning);
    cudalog_entry entry;
    begin_error(&entry, 0, match->number);
    entry.record.cause = words;
    entry.record.severity = is_known && kind.remedy == CUDALOG_REMEDY_NONE
                                ? CUDALOG_SEVERITY_WARNING
                                : CUDALOG_SEVERITY_ERROR;
    entry.quoted_line = match->mark;
    match->lines->handle(match->lines->context, &entry);
    return true;
}
