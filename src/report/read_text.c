/* cudalog's text lines, as src/record/text.c writes them. */
#include "record/sentence.h"
#include "record/text.h"
#include "report/entry.h"
#include "report/scan.h"

#include <ctype.h>
#include <stdlib.h>

/* In place. A \x00 becomes a space, so that the result is one string. */
static char *unescape(char *text) {
    char *out = strchrnul(text, '\\');
    for (const char *at = out; *at != '\0'; at++) {
        const char *const letter = at[0] == '\\' && at[1] != '\0' ? strchr("nrt\\", at[1]) : NULL;
        if (letter != NULL) {
            *out++ = (char)(*letter == 'n'   ? '\n'
                            : *letter == 'r' ? '\r'
                            : *letter == 't' ? '\t'
                                             : '\\');
            at++;
        } else if (at[0] == '\\' && at[1] == 'x' && isxdigit((unsigned char)at[2]) &&
                   isxdigit((unsigned char)at[3])) {
            const long byte = strtol((const char[]){at[2], at[3], '\0'}, NULL, 16);
            *out++ = (char)(byte != 0 ? byte : ' ');
            at += 3;
        } else {
            *out++ = *at;
        }
    }
    *out = '\0';
    return text;
}

/* Ends the text at the first `separator`, and returns what follows it, or NULL. */
static char *split_at(char *text, const char *separator) {
    char *const found = strstr(text, separator);
    if (found == NULL) {
        return NULL;
    }
    *found = '\0';
    return found + strlen(separator);
}

static char *after_last(char *from, const char *end, char byte) {
    char *const found = memrchr(from, byte, (size_t)(end - from));
    return found != NULL ? found + 1 : NULL;
}

/* "TIME host:pid:tid SEVERITY", read from the right, since anything may come before it. */
static bool read_heading(char *line, const char *mark, cudalog_entry *out) {
    enum {
        TIME_LENGTH = sizeof "2026-01-01T00:00:00.000000Z" - 1
    };
    cudalog_record *const record = &out->record;
    const char *severity = after_last(line, mark, ' ');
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
    out->host = unescape(host);
    return true;
}

static bool read_number_tag(const char **at, const char *opening, int32_t *out) {
    return !cudalog_scan_literal(at, opening) ||
           (cudalog_scan_int32(at, out) && cudalog_scan_literal(at, "] "));
}

static bool read_kind_tag(const char **at, cudalog_record *record) {
    if (cudalog_scan_literal(at, "[notice] ")) {
        record->kind = CUDALOG_KIND_NOTICE;
    } else if (cudalog_scan_literal(at, "[#")) {
        record->kind = CUDALOG_KIND_INCIDENT;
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

static void read_call_site(char *text, cudalog_entry *out) {
    while (text != NULL && out->record.call_site_depth < CUDALOG_MAX_FRAMES) {
        char *const next = split_at(text, " < ");
        char *const offset = strrchr(text, '+');
        if (offset == NULL) {
            return;
        }
        *offset = '\0';
        out->frames[out->record.call_site_depth++] =
            (cudalog_frame){unescape(text), strtoull(offset + 1, NULL, 16)};
        text = next;
    }
}

/* "API failed with NAME (CODE): CAUSE", or else a line that stands alone. */
static void read_sentence(char *text, cudalog_record *incident) {
    const bool no_api = cudalog_starts_with(text, CUDALOG_SENTENCE_NO_API);
    char *const api_end = no_api ? text + strlen(CUDALOG_SENTENCE_NO_API) : strchrnul(text, ' ');
    incident->cause = text;
    if (!cudalog_starts_with(api_end, CUDALOG_SENTENCE_VERB)) {
        return;
    }
    char *const name = api_end + strlen(CUDALOG_SENTENCE_VERB);
    char *const name_end = strchrnul(name, ' ');
    const char *at = name_end;
    int32_t code;
    if (cudalog_scan_literal(&at, " (") && cudalog_scan_int32(&at, &code) &&
        cudalog_scan_literal(&at, ")") && (*at == '\0' || cudalog_scan_literal(&at, ": "))) {
        *api_end = *name_end = '\0';
        incident->api = no_api ? "" : text;
        incident->code_name = name;
        incident->code = code;
        incident->cause = at;
    }
}

cudalog_parsed cudalog_read_text(char *line, char *mark, cudalog_entry *out) {
    cudalog_entry_reset(out, CUDALOG_LOG_TEXT);
    cudalog_record *const record = &out->record;
    const char *at = mark + strlen(CUDALOG_TEXT_MARK);
    if (!read_number_tag(&at, "[rank ", &out->rank) ||
        !read_number_tag(&at, "[attempt ", &out->attempt) || !read_kind_tag(&at, record)) {
        return CUDALOG_PARSED_NOTHING;
    }
    char *text = mark + (at - mark);
    const bool scoped = cudalog_starts_with(text, "[in ");
    if ((scoped && strstr(text, "] ") == NULL) || !read_heading(line, mark, out)) {
        return CUDALOG_PARSED_NOTHING;
    }
    if (scoped) {
        char *const scope = text + strlen("[in ");
        text = split_at(scope, "] ");
        record->scope = unescape(scope);
    }
    if (record->kind == CUDALOG_KIND_INCIDENT) {
        read_call_site(split_at(text, CUDALOG_TEXT_CALL_SITE), out);
        *strchrnul(text, '|') = '\0'; /* the hint, whole or cut short, is worked out again */
        for (char *end = strchr(text, '\0'); end != text && end[-1] == ' '; end--) {
            end[-1] = '\0';
        }
        read_sentence(unescape(text), record);
    } else {
        record->text = unescape(text);
        record->length = strlen(text);
    }
    if (record->kind == CUDALOG_KIND_NOTICE) {
        cudalog_scan_number(&(const char *){text + strcspn(text, "0123456789")}, &record->count);
    }
    return CUDALOG_PARSED_ENTRY;
}
