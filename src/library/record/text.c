#include "library/record/text.h"

#include "library/base/escape.h"
#include "library/record/builds.h"
#include "library/record/tracked.h"

static void put_severity(cudalog_buffer *out, cudalog_severity severity, bool color) {
    if (severity >= CUDALOG_SEVERITY_ERROR) {
        cudalog_put(out, color ? "\033[1;31mERROR\033[0m" : "ERROR");
    } else {
        cudalog_put(out, color ? "\033[1;33mWARNING\033[0m" : "WARNING");
    }
}

static void put_text_tag(cudalog_buffer *out, const char *opening, const char *text) {
    if (text[0] != '\0') {
        cudalog_put(out, opening);
        cudalog_put_escaped(out, text, strlen(text), ']');
        cudalog_put(out, "] ");
    }
}

static void put_number_tag(cudalog_buffer *out, const char *opening, int32_t number) {
    cudalog_put(out, opening);
    cudalog_put_signed(out, number);
    cudalog_put(out, "] ");
}

static void put_tags(cudalog_buffer *out, const cudalog_record *record,
                     const cudalog_origin *origin) {
    put_text_tag(out, "[job ", origin->job);
    if (origin->requeue > 0) {
        put_number_tag(out, "[requeue ", origin->requeue);
    }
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
    put_text_tag(out, "[in ", record->scope);
}

void cudalog_put_text_heading(cudalog_buffer *out, const cudalog_record *record,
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

/* Python has names such as <module>, so a '<' is escaped only where it reads as the separator. */
static void put_python_name(cudalog_buffer *out, const char *name) {
    for (const char *mark; (mark = strchr(name, '<')) != NULL; name = mark + 1) {
        cudalog_put_escaped(out, name, (size_t)(mark - name), '|');
        cudalog_put(out, mark[1] == ' ' || mark[1] == '\0' ? "\\x3c" : "<");
    }
    cudalog_put_escaped(out, name, strlen(name), '|');
}

static void put_python_frames(cudalog_buffer *out, const cudalog_record *record) {
    for (size_t i = 0; i < record->python_depth; i++) {
        const cudalog_python_frame *const frame = &record->python_frames[i];
        cudalog_put(out, i == 0 ? CUDALOG_TEXT_PYTHON : " < ");
        put_python_name(out, cudalog_or_empty(frame->file));
        cudalog_put_char(out, ':');
        cudalog_put_signed(out, frame->line);
        cudalog_put(out, " in ");
        put_python_name(out, cudalog_or_empty(frame->function));
    }
}

static void put_circumstances(cudalog_buffer *out, uint32_t mask) {
    for (size_t bit = 0; mask >> bit != 0 && bit < CUDALOG_CIRCUMSTANCES; bit++) {
        if ((mask >> bit & 1) != 0) {
            cudalog_put(out, (mask & ((1U << bit) - 1)) == 0 ? CUDALOG_TEXT_CIRCUMSTANCES : " ");
            cudalog_put(out, cudalog_circumstance_names[bit]);
        }
    }
}

static void put_builds(cudalog_buffer *out, const cudalog_record *record) {
    cudalog_build builds[CUDALOG_MAX_BUILDS];
    const size_t count = cudalog_named_builds(record, builds);
    for (size_t i = 0; i < count; i++) {
        cudalog_put(out, i == 0 ? CUDALOG_TEXT_BUILDS : " < ");
        cudalog_put_escaped(out, builds[i].module, strlen(builds[i].module), '<');
        cudalog_put_char(out, '=');
        cudalog_put_bytes(out, builds[i].id, strnlen(builds[i].id, CUDALOG_BUILD_DIGITS));
    }
}

/* cuDNN quotes conditions in C. Their || cannot be taken for the delimiter, and so stays legible.
 */
static void put_library_text(cudalog_buffer *out, const char *text, size_t length) {
    const char *const end = text + length;
    for (const char *at = text; at + 1 < end; at++) {
        if (at[0] == '|' && at[1] == '|') {
            cudalog_put_escaped(out, text, (size_t)(at++ - text), '|');
            cudalog_put(out, "||");
            text = at + 1;
        }
    }
    cudalog_put_escaped(out, text, (size_t)(end - text), '|');
}

void cudalog_put_text_body(cudalog_buffer *out, const cudalog_record *record,
                           const cudalog_origin *origin, bool color) {
    put_severity(out, record->severity, color);
    cudalog_put(out, " [");
    cudalog_put(out, cudalog_names_of_source(record->source)->title);
    cudalog_put(out, "] ");
    put_tags(out, record, origin);

    /* Each part's delimiter is escaped inside it, so a name cannot pose as the next part. */
    const bool has_parts = record->kind == CUDALOG_KIND_INCIDENT;
    if (has_parts && record->source != CUDALOG_SOURCE_DRIVER) {
        put_library_text(out, record->text, record->length);
    } else {
        cudalog_put_escaped(out, record->text, record->length, has_parts ? '|' : 0);
    }
    cudalog_put_tracked(out, record->tracked, CUDALOG_AS_PARTS);
    if (has_parts) {
        put_circumstances(out, record->circumstances);
        put_builds(out, record);
    }
    if (record->hint[0] != '\0') {
        cudalog_put(out, CUDALOG_TEXT_HINT);
        cudalog_put_escaped(out, record->hint, strlen(record->hint), '|');
    }
    put_python_frames(out, record);
    for (size_t i = 0; i < record->call_site_depth; i++) {
        const cudalog_frame *const frame = &record->call_site[i];
        cudalog_put(out, i == 0 ? CUDALOG_TEXT_CALL_SITE : " < ");
        const char *const module = cudalog_or_empty(frame->module);
        cudalog_put_escaped(out, module, strlen(module), '<');
        cudalog_put(out, "+0x");
        cudalog_put_hex(out, frame->offset, 1);
    }
}

void cudalog_put_text_record(cudalog_buffer *out, const cudalog_record *record,
                             const cudalog_origin *origin, bool color) {
    cudalog_put_text_heading(out, record, origin);
    cudalog_put_text_body(out, record, origin, color);
}
