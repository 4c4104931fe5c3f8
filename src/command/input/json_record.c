#include "command/common/json.h"
#include "command/common/times.h"
#include "command/input/parts.h"
#include "library/incident/fitted_hint.h"
#include "library/record/json.h"

#include <jansson.h>
#include <string.h>

typedef struct {
    uint64_t requested_bytes;
    uint64_t held_bytes;
    int32_t device;
    const cudalog_holder *holders;
    size_t holder_count;
    uint64_t tensor_bytes;
    uint64_t growing_steps;
} shortage;
CUDALOG_SHAPE(shortage, FIELD(requested_bytes), FIELD(held_bytes), FIELD(device),
              FIELD(tensor_bytes), FIELD(growing_steps),
              ARRAY(holders, cudalog_holder, .most = CUDALOG_MAX_HOLDERS));

typedef struct {
    cudalog_step_kind was;
    cudalog_caller caller;
} step;
CUDALOG_SHAPE(step, WORD(was, cudalog_step_name), WITHIN(caller, cudalog_caller));

/* The parts of an incident that have parts. */
typedef struct {
    cudalog_caller caller;
    const cudalog_build *builds;
    size_t build_count;
    const cudalog_launch *launches;
    size_t launch_count;
    const cudalog_argument *arguments;
    size_t argument_count;
    const char *launch_unknown;
    const shortage *memory;
    const step *pointer;
    size_t step_count;
} details;
CUDALOG_SHAPE(details, WITHIN(caller, cudalog_caller),
              ARRAY(builds, cudalog_build, .most = CUDALOG_MAX_BUILDS),
              ARRAY(launches, cudalog_launch, .most = CUDALOG_MAX_LAUNCHES),
              ARRAY(arguments, cudalog_argument, .most = CUDALOG_MAX_ARGUMENTS),
              FIELD(launch_unknown), OBJECT(memory, shortage), ARRAY(pointer, step, .most = 2));

static bool says(const json_t *object, const char *key, const char *word) {
    return strcmp(cudalog_string_of(object, key), word) == 0;
}

static int32_t int32_at(const json_t *object, const char *key, int32_t otherwise) {
    return (int32_t)cudalog_number_from(json_object_get(object, key), INT32_MAX, otherwise);
}

static uint64_t count_at(const json_t *object, const char *key) {
    return (uint64_t)cudalog_number_from(json_object_get(object, key), INT64_C(1) << 53, 0);
}

static void read_details(const json_t *object, cudalog_entry *out) {
    details read = CUDALOG_BLANK(details);
    cudalog_take_fields(object, true, CUDALOG_AS(details, &read));
    cudalog_set_caller(&out->record, read.caller);
    out->record.builds = read.builds;
    out->record.build_count = read.build_count;
    cudalog_tracked *const tracked = cudalog_empty_tracked(&out->room);
    tracked->launches = read.launches;
    tracked->launch_count = read.launch_count;
    tracked->arguments = read.arguments;
    tracked->argument_count = read.argument_count;
    tracked->launch_unknown = read.launch_unknown;
    if (read.memory != NULL) {
        tracked->requested_bytes = read.memory->requested_bytes;
        tracked->held_bytes = read.memory->held_bytes;
        tracked->device = read.memory->device;
        tracked->tensor_bytes = read.memory->tensor_bytes;
        tracked->growing_steps = read.memory->growing_steps;
        tracked->holders = read.memory->holders;
        tracked->holder_count = read.memory->holder_count;
    }
    if (read.step_count == 2 && read.pointer[1].was > CUDALOG_STEP_ALLOCATED) {
        tracked->released = read.pointer[1].was == CUDALOG_STEP_FREED
                                ? CUDALOG_RELEASED_BY_FREE
                                : CUDALOG_RELEASED_WITH_CONTEXT;
        tracked->allocated_by = read.pointer[0].caller;
        tracked->released_by = read.pointer[1].caller;
    }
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
        void *const fields = cudalog_make_blank(shape, cudalog_allocate(shape()->size));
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
