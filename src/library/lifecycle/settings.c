#include "library/lifecycle/settings.h"

#include "library/base/escape.h"
#include "library/os/system.h"
#include "library/sinks/stderr.h"

enum {
    DEFAULT_STDERR_REPEAT_LIMIT = 5,
    MOST_QUOTED = 200
};

void cudalog_complain(const char *variable, const char *problem) {
    const cudalog_value value = cudalog_value_from_environment(variable);
    char text[4 * MOST_QUOTED + 100 + CUDALOG_LONGEST_COMPLAINT];
    cudalog_buffer out = cudalog_buffer_over(text, sizeof text);
    cudalog_put(&out, "cudalog: ");
    cudalog_put(&out, variable);
    cudalog_put_char(&out, '=');
    cudalog_put_escaped(&out, value.text, value.length < MOST_QUOTED ? value.length : MOST_QUOTED,
                        0);
    cudalog_put(&out, value.length > MOST_QUOTED ? "...: " : ": ");
    cudalog_put(&out, problem);
    cudalog_put(&out, CUDALOG_LINE_END);
    cudalog_stderr_write(text, cudalog_buffer_end(&out));
}

cudalog_choice cudalog_settings_read_choice(const char *variable) {
    const cudalog_value value = cudalog_value_from_environment(variable);
    bool on;
    if (cudalog_value_to_bool(value, &on)) {
        return on ? CUDALOG_ON : CUDALOG_OFF;
    }
    if (value.length != 0) {
        cudalog_complain(variable, "ignored; use 1, true, yes or on, or 0, false, no or off");
    }
    return CUDALOG_UNSET;
}

cudalog_settings cudalog_settings_read(void) {
    cudalog_settings settings = {
        .to_stderr = cudalog_settings_read_choice("CUDALOG_STDERR"),
        .route = {.size = sizeof settings.route, .kinds = CUDALOG_KIND_INCIDENT, .passive = true},
        .stderr_repeat_limit = DEFAULT_STDERR_REPEAT_LIMIT};
    cudalog_route *const route = &settings.route;
    route->include_routine = cudalog_settings_read_choice("CUDALOG_ROUTINE") == CUDALOG_ON;
    route->call_sites = cudalog_settings_read_choice("CUDALOG_CALL_SITES") == CUDALOG_ON;

    cudalog_value value = cudalog_value_from_environment("CUDALOG_VIEW");
    if (value.length != 0 && !cudalog_value_to_kind(value, &route->kinds)) {
        cudalog_complain("CUDALOG_VIEW", "ignored; use incidents or messages");
    }
    value = cudalog_value_from_environment("CUDALOG_LEVEL");
    if (value.length != 0 && !cudalog_value_to_severity(value, &route->min_severity)) {
        cudalog_complain("CUDALOG_LEVEL", "ignored; use warning or error");
    }
    value = cudalog_value_from_environment("CUDALOG_REPEAT_LIMIT");
    if (cudalog_value_to_number(value, UINT32_MAX, &route->repeat_limit)) {
        settings.stderr_repeat_limit = route->repeat_limit;
    } else if (value.length != 0) {
        cudalog_complain("CUDALOG_REPEAT_LIMIT", "ignored; use a whole number, or 0 for no limit");
    }
    return settings;
}

void cudalog_settings_read_rules(cudalog_rule_set *rules) {
    rules->count = 0;
    rules->builtin_off = cudalog_settings_read_choice("CUDALOG_BUILTIN_RULES") == CUDALOG_OFF;
    if (!cudalog_rule_set_parse(rules, cudalog_value_from_environment("CUDALOG_RULES"))) {
        cudalog_complain("CUDALOG_RULES",
                         "a rule is ignored; write up to 32 as API:CODE:CAUSE, with ; between");
    }
}
