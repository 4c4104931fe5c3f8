#include "base/escape.h"
#include "record/format.h"

static void put_severity(cudalog_buffer *out, cudalog_severity severity, bool color) {
    if (severity >= CUDALOG_SEVERITY_ERROR && !color) {
        CUDALOG_PUT_LITERAL(out, "ERROR");
    } else if (severity >= CUDALOG_SEVERITY_ERROR) {
        cudalog_put(out, "\033[1;31mERROR\033[0m");
    } else {
        cudalog_put(out, color ? "\033[1;33mWARNING\033[0m" : "WARNING");
    }
}

static void put_number_tag(cudalog_buffer *out, const char *opening, int32_t number) {
    cudalog_put(out, opening);
    cudalog_put_signed(out, number);
    cudalog_put(out, "] ");
}

static void put_tags(cudalog_buffer *out, const cudalog_record *record,
                     const cudalog_origin *origin) {
    if (origin->rank != CUDALOG_UNKNOWN) {
        put_number_tag(out, "[rank ", origin->rank);
    }
    if (origin->attempt > 0) {
        put_number_tag(out, "[attempt ", origin->attempt);
    }
    if (record->kind == CUDALOG_KIND_INCIDENT) {
        cudalog_put(out, "[#");
        cudalog_put_unsigned(out, record->sequence);
        if (record->role == CUDALOG_ROLE_ROUTINE) {
            cudalog_put(out, " routine");
        } else if (record->role == CUDALOG_ROLE_FOLLOW_ON) {
            cudalog_put(out, " follow-on of #");
            cudalog_put_unsigned(out, record->root);
        }
        cudalog_put(out, "] ");
    } else if (record->kind == CUDALOG_KIND_NOTICE) {
        cudalog_put(out, "[notice] ");
    }
    if (record->scope[0] != '\0') {
        cudalog_put(out, "[in ");
        cudalog_put_escaped(out, record->scope, strlen(record->scope), ']');
        cudalog_put(out, "] ");
    }
}

static void put_heading(cudalog_buffer *out, const cudalog_record *record,
                        const cudalog_origin *origin) {
    cudalog_put_time(out, record->time_ns, 6);
    cudalog_put_char(out, ' ');
    cudalog_put_escaped(out, origin->host, strlen(origin->host), ' ');
    cudalog_put_char(out, ':');
    cudalog_put_signed(out, record->pid);
    cudalog_put_char(out, ':');
    cudalog_put_signed(out, record->tid);
    cudalog_put_char(out, ' ');
}

static void reuse_heading(cudalog_buffer *out, const cudalog_record *record,
                          const cudalog_origin *origin, cudalog_heading *last) {
    const uint64_t second = record->time_ns / 1000000000;
    if (last->origin != origin || last->second != second || last->tid != record->tid ||
        last->pid != record->pid) {
        put_heading(out, record, origin);
        *last = (cudalog_heading){origin, second, record->pid, record->tid, out->length};
        return;
    }
    char *const decimals = out->data + sizeof "YYYY-MM-DDThh:mm:ss";
    const uint32_t microseconds = (uint32_t)(record->time_ns % 1000000000) / 1000;
    cudalog_set_two_digits(decimals, microseconds / 10000);
    cudalog_set_two_digits(decimals + 2, microseconds / 100 % 100);
    cudalog_set_two_digits(decimals + 4, microseconds % 100);
    out->length = last->length;
}

void cudalog_put_text_record(cudalog_buffer *out, const cudalog_record *record,
                             const cudalog_origin *origin, bool color, cudalog_heading *last) {
    if (last != NULL) {
        reuse_heading(out, record, origin, last);
    } else {
        put_heading(out, record, origin);
    }
    put_severity(out, record->severity, color);
    CUDALOG_PUT_LITERAL(out, CUDALOG_TEXT_MARK);
    put_tags(out, record, origin);

    /* Each part's delimiter is escaped inside it, so a name cannot pose as the next part. */
    cudalog_put_escaped(out, record->text, record->length,
                        record->kind == CUDALOG_KIND_INCIDENT ? '|' : 0);
    if (record->hint[0] != '\0') {
        cudalog_put(out, CUDALOG_TEXT_HINT);
        cudalog_put_escaped(out, record->hint, strlen(record->hint), '|');
    }
    for (size_t i = 0; i < record->call_site_depth; i++) {
        const cudalog_frame *const frame = &record->call_site[i];
        cudalog_put(out, i == 0 ? CUDALOG_TEXT_CALL_SITE : " < ");
        cudalog_put_escaped(out, frame->module, strlen(frame->module), '<');
        cudalog_put(out, "+0x");
        cudalog_put_hex(out, frame->offset, 1);
    }
}
