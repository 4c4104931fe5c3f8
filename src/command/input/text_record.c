#include "command/common/times.h"
#include "command/input/parts.h"
#include "library/base/scan.h"
#include "library/record/sentence.h"
#include "library/record/text.h"

#include <string.h>

static char *after_last(char *from, const char *end, char byte) {
    char *const found = memrchr(from, byte, (size_t)(end - from));
    return found != NULL ? found + 1 : NULL;
}

/* "TIME host:pid:tid SEVERITY ", read from the right, since anything may come before it. */
static bool read_heading(char *line, const char *mark, cudalog_entry *out) {
    enum {
        TIME_LENGTH = sizeof "2026-01-01T00:00:00.000000Z" - 1
    };
    cudalog_record *const record = &out->record;
    const char *severity = mark != line ? after_last(line, mark - 1, ' ') : NULL;
    char *const host = severity != NULL ? after_last(line, severity - 1, ' ') : NULL;
    const char *tid = host != NULL ? after_last(host, severity, ':') : NULL;
    char *const pid = tid != NULL ? after_last(host, tid - 1, ':') : NULL;
    if (pid == NULL || host - line <= TIME_LENGTH) {
        return false;
    }
    const char *time = host - 1 - TIME_LENGTH;
    const bool warning = cudalog_scan_literal(&severity, "WARNING");
    if (!(warning || cudalog_scan_literal(&severity, "ERROR")) ||
        !cudalog_scan_time(&time, &record->time_ns) || !cudalog_scan_int32(&tid, &record->tid) ||
        !cudalog_scan_int32(&(const char *){pid}, &record->pid)) {
        return false;
    }
    record->severity = warning ? CUDALOG_SEVERITY_WARNING : CUDALOG_SEVERITY_ERROR;
    pid[-1] = '\0';
    out->host = cudalog_unescape(host);
    return true;
}

static bool scan_mark(const char **at, cudalog_source *out) {
    for (size_t i = 0; i < CUDALOG_SOURCES; i++) {
        const char *end = *at + 1;
        if (cudalog_scan_literal(&end, cudalog_sources[i].title) &&
            cudalog_scan_literal(&end, "] ")) {
            *at = end;
            *out = cudalog_sources[i].source;
            return true;
        }
    }
    return false;
}

char *cudalog_find_text_mark(char *text) {
    cudalog_source source;
    char *mark = strchr(text, '[');
    while (mark != NULL && !scan_mark(&(const char *){mark}, &source)) {
        mark = strchr(mark + 1, '[');
    }
    return mark;
}

/* Each scan_*_tag returns true for a tag that is whole, or that is not there. */
static bool scan_number_tag(const char **at, const char *opening, int32_t *out) {
    return !cudalog_scan_literal(at, opening) ||
           (cudalog_scan_int32(at, out) && cudalog_scan_literal(at, "] "));
}

static bool scan_text_tag(const char **at, const char *opening, const char **out) {
    if (!cudalog_scan_literal(at, opening)) {
        return true;
    }
    *out = *at;
    *at = strchrnul(*at, ']');
    return cudalog_scan_literal(at, "] ");
}

static bool scan_kind_tag(const char **at, cudalog_entry *out) {
    cudalog_record *const record = &out->record;
    if (cudalog_scan_literal(at, "[notice] ")) {
        out->kind = CUDALOG_FACT_NOTICE;
    } else if (cudalog_scan_literal(at, "[#")) {
        out->kind = CUDALOG_FACT_FAILURE;
        const bool numbered = cudalog_scan_number(at, &record->sequence);
        record->role =
            cudalog_scan_literal(at, " routine") ? CUDALOG_ROLE_ROUTINE
            : cudalog_scan_literal(at, " follow-on of #") && cudalog_scan_number(at, &record->root)
                ? CUDALOG_ROLE_FOLLOW_ON
                : CUDALOG_ROLE_PRIMARY;
        return numbered && cudalog_scan_literal(at, "] ");
    }
    return true;
}

/* Makes a string of what scan_text_tag found in the line. */
static const char *end_text_tag(char *line, const char *found) {
    if (found[0] == '\0') {
        return found;
    }
    char *const text = line + (found - line);
    *strchrnul(text, ']') = '\0';
    return cudalog_unescape(text);
}

/* Undoes cudalog_put_sentence. Any other text is a line that stands alone. */
static void read_sentence(char *text, cudalog_record *incident) {
    const bool of_driver = incident->source == CUDALOG_SOURCE_DRIVER;
    const char *const no_api =
        of_driver ? CUDALOG_SENTENCE_NO_API : cudalog_names_of_source(incident->source)->title;
    char *const api_end =
        strchrnul(text + (cudalog_starts_with(text, no_api) ? strlen(no_api) : 0), ' ');
    const char *at = api_end;
    const bool has_status = cudalog_scan_literal(&at, CUDALOG_SENTENCE_VERB);
    incident->cause = text;
    if (!has_status && (of_driver || !cudalog_scan_literal(&at, CUDALOG_SENTENCE_BARE_VERB))) {
        return;
    }
    char *const name = text + (at - text);
    char *const name_end = name + (has_status ? strcspn(name, " :") : 0);
    int32_t code = 0;
    at = name_end;
    if ((!of_driver || (cudalog_scan_literal(&at, " (") && cudalog_scan_int32(&at, &code) &&
                        cudalog_scan_literal(&at, ")"))) &&
        (*at == '\0' || cudalog_scan_literal(&at, ": "))) {
        *api_end = *name_end = '\0';
        incident->api = strcmp(text, no_api) == 0 ? "" : text;
        incident->code_name = name;
        incident->code = code;
        incident->cause = at;
    }
}

static uint32_t read_circumstances(const char *names) {
    uint32_t mask = 0;
    for (size_t bit = 0; names != NULL && bit < CUDALOG_CIRCUMSTANCES; bit++) {
        mask |= (uint32_t)(strstr(names, cudalog_circumstance_names[bit]) != NULL) << bit;
    }
    return mask;
}

static void read_builds(char *text, cudalog_entry *out) {
    out->record.builds = out->builds;
    for (char *next; text != NULL && out->record.build_count < CUDALOG_MAX_BUILDS; text = next) {
        next = cudalog_split_at(text, " < ");
        char *const sign = strrchr(text, '=');
        if (sign != NULL) {
            *sign = '\0';
            out->builds[out->record.build_count++] =
                (cudalog_build){cudalog_unescape(text), sign + 1};
        }
    }
}

static void read_incident(char *text, cudalog_entry *out) {
    char *const native = cudalog_split_at(text, CUDALOG_TEXT_CALL_SITE);
    char *const python = cudalog_split_at(text, CUDALOG_TEXT_PYTHON);
    cudalog_set_caller(&out->record, cudalog_read_text_stacks(native, python));
    const char *const hint = cudalog_split_at(text, CUDALOG_TEXT_HINT);
    read_builds(cudalog_split_at(text, CUDALOG_TEXT_BUILDS), out);
    out->record.circumstances =
        read_circumstances(cudalog_split_at(text, CUDALOG_TEXT_CIRCUMSTANCES));
    char *parts = strchrnul(text, '|');
    while (cudalog_starts_with(parts, "||")) {
        parts = strchrnul(parts + 2, '|');
    }
    out->record.hint = hint != NULL ? hint : "";
    cudalog_read_text_tracked(parts, hint != NULL, out);
    *parts = '\0';
    for (char *end = strchr(text, '\0'); end != text && end[-1] == ' '; end--) {
        end[-1] = '\0';
    }
    cudalog_split_at(text, CUDALOG_SENTENCE_CHECK);
    read_sentence(cudalog_unescape(text), &out->record);
}

bool cudalog_read_text_record(char *line, char *mark, cudalog_entry *out) {
    cudalog_entry_reset(out, CUDALOG_FORM_TEXT);
    cudalog_record *const record = &out->record;
    const char *at = mark;
    if (!scan_mark(&at, &record->source) || !scan_text_tag(&at, "[job ", &out->attempt.job) ||
        !scan_number_tag(&at, "[requeue ", &out->attempt.requeue) ||
        !scan_number_tag(&at, "[rank ", &out->speaker.rank) ||
        !scan_number_tag(&at, "[attempt ", &out->attempt.number) || !scan_kind_tag(&at, out) ||
        !scan_text_tag(&at, "[in ", &record->scope)) {
        return false;
    }
    if (!read_heading(line, mark, out)) {
        if (out->kind != CUDALOG_FACT_FAILURE) {
            return false;
        }
        out->form = CUDALOG_FORM_BARE;
        record->pid = 0;
        if (memmem(line, (size_t)(mark - line), "WARNING", strlen("WARNING")) != NULL) {
            record->severity = CUDALOG_SEVERITY_WARNING;
        }
    }
    out->attempt.job = end_text_tag(line, out->attempt.job);
    record->scope = end_text_tag(line, record->scope);
    char *const text = line + (at - line);
    if (out->kind == CUDALOG_FACT_FAILURE) {
        read_incident(text, out);
    } else {
        record->text = cudalog_unescape(text);
        record->length = strlen(text);
    }
    if (out->kind == CUDALOG_FACT_NOTICE) {
        cudalog_scan_number(&(const char *){text + strcspn(text, "0123456789")}, &record->count);
        cudalog_read_notice_words(out);
    }
    return true;
}
