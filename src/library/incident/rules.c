#include "library/incident/rules.h"

#include "library/base/buffer.h"
#include "library/base/glob.h"
#include "library/incident/builtin_rules.h"
#include "library/record/status.h"

/* The driver names its entry points with suffixes, such as _v2 and _ptsz, which a glob may leave
 * out. */
static bool api_matches(const char *glob, const char *api) {
    return cudalog_glob(glob, api, strcspn(api, "_")) || cudalog_glob(glob, api, strlen(api));
}

static bool matches_set(const cudalog_rule_set *set, const cudalog_record *incident) {
    for (size_t i = 0; i < set->count; i++) {
        if ((set->rules[i].code == 0 || set->rules[i].code == incident->code) &&
            api_matches(set->rules[i].api, incident->api) &&
            cudalog_glob(set->rules[i].cause, incident->cause, strlen(incident->cause))) {
            return true;
        }
    }
    return false;
}

bool cudalog_is_routine(const cudalog_rules *rules, const cudalog_record *incident) {
    const bool builtin = !rules->program.builtin_off && !rules->environment.builtin_off;
    return (builtin && cudalog_matches_builtin_rule(incident)) ||
           matches_set(&rules->program, incident) || matches_set(&rules->environment, incident);
}

cudalog_status cudalog_rule_set_add(cudalog_rule_set *set, const cudalog_rule *rule) {
    if (cudalog_is_wrong(rule->code < 0, "rule.code is negative.") ||
        cudalog_is_wrong(rule->api == NULL && rule->code == 0 && rule->cause == NULL,
                         "The rule is NULL, or sets none of api, code and cause.")) {
        return CUDALOG_ERR_BAD_ARGUMENT;
    }
    const size_t next = set->count;
    if (next == CUDALOG_MAX_RULES ||
        !cudalog_copy_string(set->rules[next].api, sizeof set->rules[next].api,
                             rule->api != NULL ? rule->api : "*") ||
        !cudalog_copy_string(set->rules[next].cause, sizeof set->rules[next].cause,
                             rule->cause != NULL ? rule->cause : "*")) {
        return CUDALOG_ERR_LIMIT;
    }
    set->rules[next].code = rule->code;
    set->count++;
    return CUDALOG_OK;
}

void cudalog_rule_set_copy(cudalog_rule_set *target, const cudalog_rule_set *source) {
    memcpy(target->rules, source->rules, source->count * sizeof source->rules[0]);
    target->count = source->count;
    target->builtin_off = source->builtin_off;
}

/* Cuts the text before `separator`, or all of it, from the front of *rest. */
static cudalog_value take_field(cudalog_value *rest, char separator) {
    const char *const end = memchr(rest->text, separator, rest->length);
    const size_t length = end != NULL ? (size_t)(end - rest->text) : rest->length;
    const size_t taken = end != NULL ? length + 1 : length;
    const cudalog_value field = cudalog_value_trim(rest->text, length);
    *rest = cudalog_value_trim(rest->text + taken, rest->length - taken);
    return field;
}

static bool parse_rule(cudalog_rule_set *set, cudalog_value rest) {
    char api[sizeof set->rules[0].api];
    char cause[sizeof set->rules[0].cause];
    uint32_t code = 0;
    const cudalog_value api_field = take_field(&rest, ':');
    const cudalog_value code_field = take_field(&rest, ':');
    const bool any_code = code_field.length == 0 || cudalog_value_is(code_field, "*");
    if (!cudalog_value_to_string(api_field, api, sizeof api) || strchr(api, ' ') != NULL ||
        !(any_code || cudalog_value_to_number(code_field, INT32_MAX, &code)) ||
        !cudalog_value_to_string(rest, cause, sizeof cause)) {
        return false;
    }
    const cudalog_rule rule = {sizeof rule, api[0] != '\0' ? api : NULL, (int32_t)code,
                               cause[0] != '\0' ? cause : NULL};
    return cudalog_rule_set_add(set, &rule) == CUDALOG_OK;
}

bool cudalog_rule_set_parse(cudalog_rule_set *set, cudalog_value text) {
    bool all_good = true;
    while (text.length != 0) {
        const cudalog_value rule = take_field(&text, ';');
        if (rule.length != 0 && !parse_rule(set, rule)) {
            all_good = false;
        }
    }
    return all_good;
}
