#include "library/record/json.h"

#include "library/base/escape.h"
#include "library/os/process.h"
#include "library/record/builds.h"
#include "library/record/tracked.h"

#define KEY(name) ",\"" name "\":"

static void put_number(cudalog_buffer *out, const char *key, int64_t value) {
    cudalog_put(out, key);
    cudalog_put_signed(out, value);
}

static void put_known(cudalog_buffer *out, const char *key, int32_t value) {
    if (value != CUDALOG_UNKNOWN) {
        put_number(out, key, value);
    }
}

static void put_string(cudalog_buffer *out, const char *key, const char *text, size_t length) {
    if (length != 0) {
        cudalog_put(out, key);
        cudalog_put_json_string(out, text, length);
    }
}

static void put_word(cudalog_buffer *out, const char *key, const char *text) {
    put_string(out, key, text, strlen(cudalog_or_empty(text)));
}

/* For a member that is never left out, such as the one that opens an object. */
static void put_required(cudalog_buffer *out, const char *key, const char *text) {
    cudalog_put(out, key);
    cudalog_put_json_string(out, cudalog_or_empty(text), strlen(cudalog_or_empty(text)));
}

static void put_time(cudalog_buffer *out, uint64_t time_ns) {
    cudalog_put(out, KEY("time") "\"");
    cudalog_put_time(out, time_ns, 9);
    cudalog_put_char(out, '"');
}

void cudalog_put_json_opening(cudalog_buffer *out, const char *kind, uint64_t time_ns, int32_t pid,
                              const cudalog_origin *origin) {
    put_number(out, "{\"v\":", CUDALOG_JSON_VERSION);
    put_word(out, KEY("kind"), kind);
    put_time(out, time_ns);
    put_word(out, KEY("host"), origin->host);
    put_number(out, KEY("pid"), pid);
    put_known(out, KEY("rank"), origin->rank);
}

/* Offsets are strings, because some readers round large integers. */
static void put_call_site(cudalog_buffer *out, const cudalog_frame *frames, size_t depth,
                          bool is_first) {
    for (size_t i = 0; i < depth; i++) {
        put_required(out, i == 0 ? &(KEY("call_site") "[{\"module\":")[is_first] : ",{\"module\":",
                     frames[i].module);
        cudalog_put(out, KEY("offset") "\"0x");
        cudalog_put_hex(out, frames[i].offset, 1);
        cudalog_put(out, i + 1 == depth ? "\"}]" : "\"}");
    }
}

static void put_python_frames(cudalog_buffer *out, const cudalog_python_frame *frames, size_t depth,
                              bool is_first) {
    for (size_t i = 0; i < depth; i++) {
        put_required(out, i == 0 ? &(KEY("python_frames") "[{\"file\":")[is_first] : ",{\"file\":",
                     frames[i].file);
        put_number(out, KEY("line"), frames[i].line);
        put_word(out, KEY("function"), frames[i].function);
        cudalog_put(out, i + 1 == depth ? "}]" : "}");
    }
}

/* The last fields of an object. With `is_first`, they are its only ones. */
static void put_caller(cudalog_buffer *out, const cudalog_caller *caller, bool is_first) {
    put_python_frames(out, caller->python_frames, caller->python_depth, is_first);
    put_call_site(out, caller->call_site, caller->call_site_depth,
                  is_first && caller->python_depth == 0);
    cudalog_put_char(out, '}');
}

static void put_dimensions(cudalog_buffer *out, const char *opening, const uint32_t size[3]) {
    for (size_t i = 0; i < 3; i++) {
        put_number(out, i == 0 ? opening : ",", size[i]);
    }
    cudalog_put_char(out, ']');
}

static void put_launch(cudalog_buffer *out, const cudalog_launch *launch) {
    put_required(out, "{\"work\":", cudalog_work_name(launch->work));
    put_word(out, KEY("kernel"), launch->kernel);
    if (cudalog_work_has_shape(launch->work)) {
        put_dimensions(out, KEY("grid_dim") "[", launch->grid_dim);
        put_dimensions(out, KEY("block_dim") "[", launch->block_dim);
    }
    put_time(out, launch->time_ns);
    put_number(out, KEY("launches_since"), (int64_t)launch->launches_since);
    put_caller(out, &launch->caller, false);
}

static void put_arguments(cudalog_buffer *out, const cudalog_tracked *tracked) {
    for (size_t i = 0; i < tracked->argument_count; i++) {
        const cudalog_argument *const argument = &tracked->arguments[i];
        put_number(out,
                   i == 0 ? KEY("arguments") "[{\"launch\":" : ",{\"launch\":", argument->launch);
        put_number(out, KEY("position"), argument->position);
        put_number(out, KEY("size"), argument->size);
        cudalog_put(out, KEY("value") "\"0x");
        cudalog_put_hex(out, argument->value, 1);
        cudalog_put_char(out, '"');
        put_word(out, KEY("points_into"), cudalog_target_name(argument->points_into));
        if (argument->bytes != 0) {
            put_number(out, KEY("offset"), (int64_t)argument->offset);
            put_number(out, KEY("bytes"), (int64_t)argument->bytes);
        }
        if (argument->released != CUDALOG_NOT_RELEASED) {
            put_word(out, KEY("released"), cudalog_release_name(argument->released));
            cudalog_put(out, KEY("released_by") "{");
            put_caller(out, &argument->released_by, true);
        }
        put_caller(out, &argument->allocated_by, false);
    }
    cudalog_put(out, tracked->argument_count != 0 ? "]" : "");
}

/* A request can be any number, such as a negative size that was converted. */
static void put_memory(cudalog_buffer *out, const cudalog_tracked *tracked) {
    put_number(out, KEY("memory") "{\"requested_bytes\":",
               tracked->requested_bytes <= INT64_MAX ? (int64_t)tracked->requested_bytes
                                                     : INT64_MAX);
    put_number(out, KEY("held_bytes"), (int64_t)tracked->held_bytes);
    put_known(out, KEY("device"), tracked->device);
    if (tracked->tensor_bytes != 0) {
        put_number(out, KEY("tensor_bytes"), (int64_t)tracked->tensor_bytes);
        put_number(out, KEY("growing_steps"), (int64_t)tracked->growing_steps);
    }
    for (size_t i = 0; i < tracked->holder_count; i++) {
        const cudalog_holder *const holder = &tracked->holders[i];
        cudalog_put(out, i == 0 ? KEY("holders") "[" : ",");
        put_number(out, "{\"bytes\":", (int64_t)holder->bytes);
        put_number(out, KEY("count"), (int64_t)holder->count);
        put_caller(out, &holder->caller, false);
    }
    cudalog_put(out, tracked->holder_count != 0 ? "]}" : "}");
}

static void put_tracked(cudalog_buffer *out, const cudalog_tracked *tracked) {
    for (size_t i = 0; i < tracked->launch_count; i++) {
        cudalog_put(out, i == 0 ? KEY("launches") "[" : ",");
        put_launch(out, &tracked->launches[i]);
    }
    cudalog_put(out, tracked->launch_count != 0 ? "]" : "");
    put_arguments(out, tracked);
    put_word(out, KEY("launch_unknown"), tracked->launch_unknown);
    if (tracked->requested_bytes != 0) {
        put_memory(out, tracked);
    }
    if (tracked->released != CUDALOG_NOT_RELEASED) {
        cudalog_put(out, KEY("pointer") "[{\"was\":\"allocated\"");
        put_caller(out, &tracked->allocated_by, false);
        put_required(out, ",{\"was\":", cudalog_release_name(tracked->released));
        put_caller(out, &tracked->released_by, false);
        cudalog_put_char(out, ']');
    }
}

static void put_circumstances(cudalog_buffer *out, uint32_t mask) {
    for (size_t bit = 0; bit < CUDALOG_CIRCUMSTANCES; bit++) {
        if ((mask >> bit & 1) != 0) {
            put_word(out, ",", cudalog_circumstance_names[bit]);
            cudalog_put(out, ":true");
        }
    }
}

static void put_builds(cudalog_buffer *out, const cudalog_record *record) {
    cudalog_build builds[CUDALOG_MAX_BUILDS];
    const size_t count = cudalog_named_builds(record, builds);
    for (size_t i = 0; i < count; i++) {
        put_word(out, i == 0 ? KEY("builds") "[{\"module\":" : ",{\"module\":", builds[i].module);
        put_word(out, KEY("id"), builds[i].id);
        cudalog_put(out, i + 1 == count ? "}]" : "}");
    }
}

void cudalog_put_json_details(cudalog_buffer *out, const cudalog_record *record) {
    if (record->kind == CUDALOG_KIND_NOTICE) {
        put_string(out, KEY("text"), record->text, record->length);
        put_number(out, KEY("count"), (int64_t)record->count);
        if (record->like != 0) {
            put_number(out, KEY("like"), (int64_t)record->like);
            put_word(out, KEY("like_kind"), cudalog_kind_name(record->like_kind));
            cudalog_put(out, record->other_causes ? KEY("other_causes") "true" : "");
        }
        return;
    }
    put_number(out, KEY("sequence"), (int64_t)record->sequence);
    put_number(out, KEY("tid"), record->tid);
    put_word(out, KEY("severity"), cudalog_severity_name(record->severity));
    put_number(out, KEY("driver_level"), record->driver_level);
    if (record->source != CUDALOG_SOURCE_DRIVER) {
        put_word(out, KEY("source"), cudalog_names_of_source(record->source)->name);
    }
    put_word(out, KEY("scope"), record->scope);
    put_string(out, KEY("text"), record->text, record->length);
    put_python_frames(out, record->python_frames, record->python_depth, false);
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
    put_word(out, KEY("blame"), cudalog_blame_name(record->blame));
    put_circumstances(out, record->circumstances);
    put_call_site(out, record->call_site, record->call_site_depth, false);
    if (record->tracked != NULL) {
        put_tracked(out, record->tracked);
    }
    put_builds(out, record);
}

void cudalog_put_json_record(cudalog_buffer *out, const cudalog_record *record,
                             const cudalog_origin *origin) {
    cudalog_put_json_opening(out, cudalog_kind_name(record->kind), record->time_ns, record->pid,
                             origin);
    cudalog_put_json_details(out, record);
    cudalog_put_char(out, '}');
}

void cudalog_put_json_start(cudalog_buffer *out, int32_t driver_version, bool promises_end) {
    const cudalog_origin *const origin = cudalog_origin_now();
    cudalog_put_json_opening(out, "start", cudalog_start_time(), cudalog_pid(), origin);
    put_word(out, KEY("program"), origin->program);
    if (driver_version != 0) {
        put_number(out, KEY("driver_version"), driver_version);
    }
    put_word(out, KEY("job"), origin->job);
    put_known(out, KEY("attempt"), origin->attempt);
    put_known(out, KEY("world_size"), origin->world_size);
    put_known(out, KEY("requeue"), origin->requeue);
    put_known(out, KEY("local_rank"), origin->local_rank);
    put_known(out, KEY("node_rank"), origin->node_rank);
    const int32_t *const parents = cudalog_process_parents();
    for (size_t i = 0; parents[i] != 0; i++) {
        put_number(out, i == 0 ? KEY("parents") "[" : ",", parents[i]);
        cudalog_put(out, parents[i + 1] == 0 ? "]" : "");
    }
    cudalog_put(out, cudalog_process_uses_cuda() ? "" : KEY("cuda") "false");
    cudalog_put(out, promises_end ? KEY("ends") "true}" : "}");
}

void cudalog_put_json_end(cudalog_buffer *out, int32_t status) {
    cudalog_put_json_opening(out, "end", cudalog_process_end_time(), cudalog_pid(),
                             cudalog_origin_now());
    put_number(out, KEY("status"), status);
    put_number(out, KEY("text") "\"the process exited with status ", status);
    cudalog_put(out, "\"}");
}
