#include "command/common/json.h"
#include "command/common/times.h"
#include "command/input/parts.h"
#include "library/incident/fitted_hint.h"
#include "library/record/json.h"

#include <jansson.h>
#include <string.h>

/* Three views of the library's structs, each with the fields that one object of a record has. */
typedef cudalog_record stacks;
CUDALOG_SHAPE(stacks, ARRAY(call_site, cudalog_frame, .most = CUDALOG_MAX_FRAMES),
              ARRAY(python_frames, cudalog_python_frame, .most = CUDALOG_MAX_PYTHON_FRAMES),
              ARRAY(builds, cudalog_build, .most = CUDALOG_MAX_BUILDS));

typedef cudalog_tracked running;
CUDALOG_SHAPE(running, ARRAY(launches, cudalog_launch, .most = CUDALOG_MAX_LAUNCHES),
              ARRAY(arguments, cudalog_argument, .most = CUDALOG_MAX_ARGUMENTS),
              FIELD(launch_unknown));

typedef cudalog_tracked shortage;
CUDALOG_SHAPE(shortage, FIELD(requested_bytes), FIELD(held_bytes), FIELD(device),
              FIELD(tensor_bytes), FIELD(growing_steps),
              ARRAY(holders, cudalog_holder, .most = CUDALOG_MAX_HOLDERS));

static bool says(const json_t *object, const char *key, const char *word) {
    return strcmp(cudalog_string_of(object, key), word) == 0;
}

static int32_t int32_at(const json_t *object, const char *key, int32_t otherwise) {
    return (int32_t)cudalog_number_from(json_object_get(object, key), INT32_MAX, otherwise);
}

static uint64_t count_at(const json_t *object, const char *key) {
    return (uint64_t)cudalog_number_from(json_object_get(object, key), INT64_C(1) << 53, 0);
}

/* The steps of a refused pointer's memory: it was allocated, and then freed or destroyed. */
static void read_pointer(const json_t *steps, cudalog_tracked *out) {
    const json_t *const last = json_array_get(steps, 1);
    const bool freed = says(last, "was", cudalog_step_name(CUDALOG_STEP_FREED));
    if (freed || says(last, "was", cudalog_step_name(CUDALOG_STEP_DESTROYED))) {
        out->released = freed ? CUDALOG_RELEASED_BY_FREE : CUDALOG_RELEASED_WITH_CONTEXT;
        cudalog_take_fields(json_array_get(steps, 0), true,
                            CUDALOG_AS(cudalog_caller, &out->allocated_by));
        cudalog_take_fields(last, true, CUDALOG_AS(cudalog_caller, &out->released_by));
    }
}

static void read_details(const json_t *object, cudalog_entry *out) {
    cudalog_tracked *const tracked = cudalog_empty_tracked(&out->room);
    cudalog_take_fields(object, true, CUDALOG_AS(stacks, &out->record));
    cudalog_take_fields(object, true, CUDALOG_AS(running, tracked));
    cudalog_take_fields(json_object_get(object, "memory"), true, CUDALOG_AS(shortage, tracked));
    read_pointer(json_object_get(object, "pointer"), tracked);
    out->record.tracked = cudalog_unless_empty(tracked);
}

static bool read_observation(const json_t *object, cudalog_entry *out) {
    const json_t *const seen = json_object_get(object, "seen");
    cudalog_topic of = CUDALOG_OF_RUN;
    while (of != CUDALOG_OF_SOMETHING_NEWER && !says(object, "of", cudalog_topic_name(of))) {
        of--;
    }
    cudalog_shape_of *const shape = cudalog_shape_of_topic(of);
    out->kind = CUDALOG_FACT_OBSERVATION;
    out->form = CUDALOG_FORM_OBSERVED;
    out->observation = (cudalog_observation){.of = of};
    if (shape != NULL) {
        void *const fields = cudalog_new_blank(shape);
        cudalog_take_fields(seen, true, shape, fields);
        out->observation.any = fields;
    }
    return json_is_object(seen) &&
           (of != CUDALOG_OF_PRINTED || cudalog_set_printed(out, out->observation.printed));
}

static void read_incident(const json_t *object, cudalog_entry *out) {
    cudalog_record *const incident = &out->record;
    out->kind = CUDALOG_FACT_FAILURE;
    incident->role = says(object, "role", "routine")     ? CUDALOG_ROLE_ROUTINE
                     : says(object, "role", "follow-on") ? CUDALOG_ROLE_FOLLOW_ON
                                                         : CUDALOG_ROLE_PRIMARY;
    incident->root = count_at(object, "root");
    incident->code = int32_at(object, "code", 0);
    incident->code_name = cudalog_string_of(object, "code_name");
    incident->api = cudalog_string_of(object, "api");
    incident->cause = cudalog_string_of(object, "cause");
    if (incident->api[0] == '\0' && incident->cause[0] == '\0' && incident->code == 0) {
        incident->cause = incident->text;
    }
    incident->hint = cudalog_string_of(object, "hint");
    read_details(object, out);
    const uint32_t matter = cudalog_circumstances_that_matter(incident);
    for (size_t bit = 0; matter != 0 && bit < CUDALOG_CIRCUMSTANCES; bit++) {
        incident->circumstances |=
            (uint32_t)json_is_true(json_object_get(object, cudalog_circumstance_names[bit])) << bit;
    }
}

static void read_notice(const json_t *object, cudalog_entry *out) {
    out->kind = CUDALOG_FACT_NOTICE;
    out->record.count = count_at(object, "count");
    out->notice.sequence = count_at(object, "like");
    out->notice.of_messages = says(object, "like_kind", "message");
    out->notice.other_causes = json_is_true(json_object_get(object, "other_causes"));
    if (out->notice.sequence == 0) {
        cudalog_read_notice_words(out);
    }
}

static bool read_record(const json_t *object, cudalog_entry *out) {
    cudalog_record *const record = &out->record;
    record->tid = int32_at(object, "tid", 0);
    record->sequence = count_at(object, "sequence");
    if (says(object, "severity", "warning")) {
        record->severity = CUDALOG_SEVERITY_WARNING;
    }
    for (size_t i = 0; json_object_get(object, "source") != NULL && i < CUDALOG_SOURCES; i++) {
        if (says(object, "source", cudalog_sources[i].name)) {
            record->source = cudalog_sources[i].source;
        }
    }
    record->scope = cudalog_string_of(object, "scope");
    record->text = cudalog_string_of(object, "text");
    record->length = strlen(record->text);
    if (says(object, "kind", "incident")) {
        read_incident(object, out);
    } else if (says(object, "kind", "notice")) {
        read_notice(object, out);
    }
    return out->kind != CUDALOG_FACT_MESSAGE || says(object, "kind", "message");
}

static void read_start(const json_t *object, cudalog_entry *out) {
    out->kind = CUDALOG_FACT_START;
    out->attempt = (cudalog_attempt_name){.job = cudalog_string_of(object, "job"),
                                          .requeue = int32_at(object, "requeue", 0),
                                          .number = int32_at(object, "attempt", 0)};
    out->start = (cudalog_start){.world_size = int32_at(object, "world_size", CUDALOG_UNKNOWN),
                                 .local_rank = int32_at(object, "local_rank", CUDALOG_UNKNOWN),
                                 .node_rank = int32_at(object, "node_rank", CUDALOG_UNKNOWN),
                                 .promises_end = json_is_true(json_object_get(object, "ends")),
                                 .without_cuda = json_is_false(json_object_get(object, "cuda")),
                                 .parents = out->parents};
    const json_t *const parents = json_object_get(object, "parents");
    size_t count = 0;
    for (; count < json_array_size(parents) && count < CUDALOG_MOST_PARENTS; count++) {
        out->parents[count] =
            (int32_t)cudalog_number_from(json_array_get(parents, count), INT32_MAX, 0);
    }
    out->parents[count] = 0;
}

bool cudalog_is_newer_record(const json_t *object) {
    return int32_at(object, "v", 0) > CUDALOG_JSON_VERSION;
}

bool cudalog_read_json_record(const json_t *object, cudalog_entry *out) {
    cudalog_entry_reset(out, CUDALOG_FORM_JSON);
    const char *time = cudalog_string_of(object, "time");
    if (!cudalog_scan_time(&time, &out->record.time_ns)) {
        return false;
    }
    out->host = cudalog_string_of(object, "host");
    out->speaker.rank = int32_at(object, "rank", CUDALOG_UNKNOWN);
    out->record.pid = int32_at(object, "pid", 0);
    if (says(object, "kind", "start")) {
        read_start(object, out);
        return true;
    }
    if (says(object, "kind", "end")) {
        out->kind = CUDALOG_FACT_END;
        out->exit_status = int32_at(object, "status", CUDALOG_UNKNOWN);
        return out->exit_status != CUDALOG_UNKNOWN;
    }
    if (says(object, "kind", "observation")) {
        return read_observation(object, out);
    }
    return read_record(object, out);
}
