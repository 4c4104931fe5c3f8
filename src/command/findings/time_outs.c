#include "command/findings/time_outs.h"

#include "command/common/fields.h"
#include "command/common/terminal.h"
#include "command/facts/observation.h"

enum {
    MOST_GROUPS = 100
};

/* Its first progress that has this value of the field, as a new object; or NULL. */
static json_t *find_progress(const cudalog_process *process, const char *key, const json_t *value) {
    for (size_t i = 0; i < process->count; i++) {
        json_t *const fields = cudalog_observes(&process->facts[i], CUDALOG_OF_PROGRESS)
                                   ? cudalog_fields_of(&process->facts[i])
                                   : NULL;
        if (json_equal(json_object_get(fields, key), value)) {
            return fields;
        }
        json_decref(fields);
    }
    return NULL;
}

/* Takes over `place`, which has all that the members of a group share. */
static void join(json_t *groups, const cudalog_process *process, json_t *place) {
    size_t at = 0;
    for (; at < json_array_size(groups); at++) {
        const json_t *const group = json_array_get(groups, at);
        if (cudalog_number_of(group, "sequence") == cudalog_number_of(place, "sequence") &&
            cudalog_says(group, "collective", cudalog_string_of(place, "collective"))) {
            break;
        }
    }
    if (at == json_array_size(groups) && at < MOST_GROUPS) {
        cudalog_new_list(place, "ranks");
        json_array_append(groups, place);
    }
    if (at < MOST_GROUPS) {
        cudalog_add_rank(json_object_get(json_array_get(groups, at), "ranks"), process->rank);
    }
    json_decref(place);
}

/* Each process group counts its own collectives. So a rank is behind only by its count in the group
 * that timed out, and only if there is just one such. */
static void add_those_behind(const cudalog_attempt *attempt, json_t *groups, const json_t *group) {
    const long long sequence = cudalog_number_of(json_array_get(groups, 0), "sequence");
    for (size_t i = 0; i < attempt->count; i++) {
        const cudalog_process *const process = attempt->processes[i];
        json_t *const progress = find_progress(process, "group", group);
        if (progress != NULL && cudalog_number_of(progress, "enqueued") < sequence &&
            cudalog_last_observation(process, CUDALOG_OF_TIME_OUT) == NULL) {
            join(groups, process,
                 cudalog_must(json_pack("{s:b, s:I}", "behind", true, "sequence",
                                        cudalog_number_of(progress, "enqueued"))));
        }
        json_decref(progress);
    }
}

void cudalog_find_time_outs(const cudalog_subject *subject, json_t *object) {
    const cudalog_attempt *const attempt = subject->attempt;
    json_t *const groups = cudalog_must(json_array());
    json_t *failed = NULL;
    for (size_t i = 0; i < attempt->count; i++) {
        const cudalog_process *const process = attempt->processes[i];
        const cudalog_fact *const seen = cudalog_last_observation(process, CUDALOG_OF_TIME_OUT);
        if (seen != NULL && seen->form == CUDALOG_FORM_PRINTED) {
            json_t *const place = cudalog_fields_of(seen);
            cudalog_set_flag(place, "timed_out", true);
            join(groups, process, place);
            failed = failed != NULL ? failed : find_progress(process, "failed", json_true());
        }
    }
    if (json_array_size(groups) == 1 && failed != NULL) {
        add_those_behind(attempt, groups, json_object_get(failed, "group"));
    }
    if (json_array_size(groups) != 0) {
        json_object_set(object, "waiting", groups);
    }
    json_decref(failed);
    json_decref(groups);
}
