#include "base/escape.h"
#include "record/format.h"

const char *cudalog_kind_name(cudalog_kind kind) {
    return kind == CUDALOG_KIND_INCIDENT ? "incident"
           : kind == CUDALOG_KIND_NOTICE ? "notice"
                                         : "message";
}

const char *cudalog_severity_name(cudalog_severity severity) {
    return severity >= CUDALOG_SEVERITY_ERROR ? "error" : "warning";
}

const char *cudalog_role_name(cudalog_role role) {
    return role == CUDALOG_ROLE_ROUTINE     ? "routine"
           : role == CUDALOG_ROLE_FOLLOW_ON ? "follow-on"
                                            : "primary";
}

#define KEY(name) ",\"" name "\":"

static void put_number(cudalog_buffer *out, const char *key, int64_t value) {
    cudalog_put(out, key);
    cudalog_put_signed(out, value);
}

static void put_string(cudalog_buffer *out, const char *key, const char *text, size_t length) {
    if (length != 0) {
        cudalog_put(out, key);
        cudalog_put_json_string(out, text, length);
    }
}

static void put_word(cudalog_buffer *out, const char *key, const char *text) {
    put_string(out, key, text, strlen(text));
}

static void put_opening(cudalog_buffer *out, const char *kind, uint64_t time_ns, int32_t pid,
                        const cudalog_origin *origin) {
    put_number(out, "{\"v\":", CUDALOG_JSON_VERSION);
    put_word(out, KEY("kind"), kind);
    cudalog_put(out, KEY("time") "\"");
    cudalog_put_time(out, time_ns, 9);
    cudalog_put_char(out, '"');
    put_word(out, KEY("host"), origin->host);
    put_number(out, KEY("pid"), pid);
    if (origin->rank != CUDALOG_UNKNOWN) {
        put_number(out, KEY("rank"), origin->rank);
    }
}

/* Offsets are strings, because some readers round large integers. */
static void put_call_site(cudalog_buffer *out, const cudalog_record *record) {
    for (size_t i = 0; i < record->call_site_depth; i++) {
        const cudalog_frame *const frame = &record->call_site[i];
        cudalog_put(out, i == 0 ? KEY("call_site") "[{\"module\":" : ",{\"module\":");
        cudalog_put_json_string(out, frame->module, strlen(frame->module));
        cudalog_put(out, KEY("offset") "\"0x");
        cudalog_put_hex(out, frame->offset, 1);
        cudalog_put(out, i + 1 == record->call_site_depth ? "\"}]" : "\"}");
    }
}

void cudalog_put_json_details(cudalog_buffer *out, const cudalog_record *record) {
    if (record->kind == CUDALOG_KIND_NOTICE) {
        put_string(out, KEY("text"), record->text, record->length);
        put_number(out, KEY("count"), (int64_t)record->count);
        return;
    }
    put_number(out, KEY("sequence"), (int64_t)record->sequence);
    put_number(out, KEY("tid"), record->tid);
    put_word(out, KEY("severity"), cudalog_severity_name(record->severity));
    put_number(out, KEY("driver_level"), record->driver_level);
    put_word(out, KEY("scope"), record->scope);
    put_string(out, KEY("text"), record->text, record->length);
    if (record->kind != CUDALOG_KIND_INCIDENT) {
        return;
    }
    if (record->code != 0) {
        put_number(out, KEY("code"), record->code);
    }
    put_word(out, KEY("code_name"), record->code_name);
    put_word(out, KEY("api"), record->api);
    put_word(out, KEY("cause"), record->cause);
    put_word(out, KEY("hint"), record->hint);
    put_word(out, KEY("role"), cudalog_role_name(record->role));
    if (record->root != 0) {
        put_number(out, KEY("root"), (int64_t)record->root);
    }
    put_call_site(out, record);
}

void cudalog_put_json_record(cudalog_buffer *out, const cudalog_record *record,
                             const cudalog_origin *origin) {
    put_opening(out, cudalog_kind_name(record->kind), record->time_ns, record->pid, origin);
    cudalog_put_json_details(out, record);
    cudalog_put_char(out, '}');
}

void cudalog_put_json_start(cudalog_buffer *out, uint64_t time_ns, int32_t pid,
                            int32_t driver_version, const cudalog_origin *origin) {
    put_opening(out, "start", time_ns, pid, origin);
    put_word(out, KEY("program"), origin->program);
    if (driver_version != 0) {
        put_number(out, KEY("driver_version"), driver_version);
    }
    put_word(out, KEY("job"), origin->job);
    if (origin->attempt != CUDALOG_UNKNOWN) {
        put_number(out, KEY("attempt"), origin->attempt);
    }
    if (origin->world_size != CUDALOG_UNKNOWN) {
        put_number(out, KEY("world_size"), origin->world_size);
    }
    cudalog_put_char(out, '}');
}
