/* cudalog's JSON Lines, and the JSON envelopes in which Docker and journald keep a line. */
#include "record/json.h"
#include "report/entry.h"
#include "report/scan.h"

#include <jansson.h>
#include <stdalign.h>
#include <stdlib.h>

/* Each line is parsed in the same fixed block. That is faster than malloc, and bounds the memory: a
 * megabyte of "{},{},..." would otherwise take over 70. */
static alignas(max_align_t) char arena[6 << 20];
static size_t arena_used;

static void *take_from_arena(size_t size) {
    const size_t rounded = (size + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    if (size > sizeof arena || rounded > sizeof arena - arena_used) {
        return NULL;
    }
    arena_used += rounded;
    return arena + arena_used - rounded;
}

static void leave_in_arena(void *memory) {
    (void)memory;
}

static const json_t *parse(const char *text) {
    arena_used = 0;
    json_set_alloc_funcs(take_from_arena, leave_in_arena);
    const json_t *const value = json_loads(text, JSON_DISABLE_EOF_CHECK | JSON_ALLOW_NUL, NULL);
    json_set_alloc_funcs(malloc, free);
    return value;
}

static const char *string_at(const json_t *object, const char *key) {
    const char *const text = json_string_value(json_object_get(object, key));
    return text != NULL ? text : "";
}

/* Tools that rewrite JSON may turn 3 into 3.0 or "3". */
static int64_t number_at(const json_t *object, const char *key, int64_t most, int64_t otherwise) {
    const json_t *const value = json_object_get(object, key);
    const char *text = json_string_value(value);
    uint64_t digits;
    const double number = text != NULL && cudalog_scan_number(&text, &digits) ? (double)digits
                          : json_is_number(value) ? json_number_value(value)
                                                  : -1;
    return number >= 0 && number <= (double)most ? (int64_t)number : otherwise;
}

static int32_t int32_at(const json_t *object, const char *key, int32_t otherwise) {
    return (int32_t)number_at(object, key, INT32_MAX, otherwise);
}

static uint64_t count_at(const json_t *object, const char *key) {
    return (uint64_t)number_at(object, key, INT64_C(1) << 53, 0);
}

static void read_incident(const json_t *object, cudalog_entry *out) {
    cudalog_record *const incident = &out->record;
    const char *const role = string_at(object, "role");
    incident->role = strcmp(role, "routine") == 0     ? CUDALOG_ROLE_ROUTINE
                     : strcmp(role, "follow-on") == 0 ? CUDALOG_ROLE_FOLLOW_ON
                                                      : CUDALOG_ROLE_PRIMARY;
    incident->root = count_at(object, "root");
    incident->code = int32_at(object, "code", 0);
    incident->code_name = string_at(object, "code_name");
    incident->api = string_at(object, "api");
    incident->cause = string_at(object, "cause");
    if (incident->api[0] == '\0' && incident->cause[0] == '\0') {
        incident->cause = incident->text;
    }
    const json_t *const frames = json_object_get(object, "call_site");
    for (size_t i = 0; i < json_array_size(frames) && i < CUDALOG_MAX_FRAMES; i++) {
        const json_t *const frame = json_array_get(frames, i);
        out->frames[incident->call_site_depth++] = (cudalog_frame){
            string_at(frame, "module"), strtoull(string_at(frame, "offset"), NULL, 16)};
    }
}

static cudalog_parsed read_record(const json_t *object, const char *kind, cudalog_entry *out) {
    cudalog_entry_reset(out, CUDALOG_LOG_JSON);
    cudalog_record *const record = &out->record;
    if (!cudalog_scan_time(&(const char *){string_at(object, "time")}, &record->time_ns)) {
        return CUDALOG_PARSED_NOTHING;
    }
    out->host = string_at(object, "host");
    out->rank = int32_at(object, "rank", CUDALOG_UNKNOWN);
    record->pid = int32_at(object, "pid", 0);
    if (strcmp(kind, "start") == 0) {
        out->is_start = true;
        out->job = string_at(object, "job");
        out->attempt = int32_at(object, "attempt", CUDALOG_UNKNOWN);
        out->world_size = int32_at(object, "world_size", CUDALOG_UNKNOWN);
        return CUDALOG_PARSED_ENTRY;
    }
    record->tid = int32_at(object, "tid", 0);
    record->sequence = count_at(object, "sequence");
    record->severity = strcmp(string_at(object, "severity"), "warning") == 0
                           ? CUDALOG_SEVERITY_WARNING
                           : CUDALOG_SEVERITY_ERROR;
    record->scope = string_at(object, "scope");
    record->text = string_at(object, "text");
    record->length = strlen(record->text);
    if (strcmp(kind, "incident") == 0) {
        record->kind = CUDALOG_KIND_INCIDENT;
        read_incident(object, out);
    } else if (strcmp(kind, "notice") == 0) {
        record->kind = CUDALOG_KIND_NOTICE;
        record->count = count_at(object, "count");
    } else if (strcmp(kind, "message") != 0) {
        return CUDALOG_PARSED_NOTHING;
    }
    return CUDALOG_PARSED_ENTRY;
}

cudalog_parsed cudalog_read_json(char *line, const char *brace, cudalog_entry *out) {
    const json_t *const object = parse(brace);
    const int32_t version = int32_at(object, "v", 0);
    const char *const kind = string_at(object, "kind");
    if (version != 0 && kind[0] != '\0') {
        return version > CUDALOG_JSON_VERSION ? CUDALOG_PARSED_NEWER
                                              : read_record(object, kind, out);
    }
    const char *inner = string_at(object, "log");
    inner = inner[0] != '\0' ? inner : string_at(object, "MESSAGE");
    if (inner[0] == '\0') {
        return CUDALOG_PARSED_NOTHING;
    }
    const size_t length = strcspn(inner, "\r\n"); /* less than the line that held it */
    memcpy(line, inner, length);
    line[length] = '\0';
    return CUDALOG_PARSED_WRAPPED;
}
