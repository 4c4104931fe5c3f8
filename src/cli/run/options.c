#include "cli/run/options.h"

#include "base/value.h"
#include "cli/cli.h"
#include "inject/inject.h"
#include "os/path_pattern.h"

#include <getopt.h>
#include <stdlib.h>

/* Each stores a flag's value, or returns what is wrong with it. */
typedef const char *(*setter)(const char *variable, const char *value);

static const char *set(const char *variable, const char *value) {
    return setenv(variable, value, 1) == 0 ? NULL : "out of memory";
}

static const char *set_on(const char *variable, const char *value) {
    (void)value;
    return set(variable, "1");
}

static const char *set_off(const char *variable, const char *value) {
    (void)value;
    return set(variable, "0");
}

/* Made absolute here, since the program may change its directory before it starts CUDA. */
static const char *set_path(const char *variable, const char *value) {
    char pattern[PATH_MAX];
    cudalog_buffer absolute = cudalog_buffer_over(pattern, sizeof pattern);
    cudalog_buffer trial = cudalog_buffer_over(NULL, 0);
    if (value[0] == '\0' || strcmp(value, "--") == 0 ||
        !cudalog_put_path(&trial, value, &(const cudalog_origin){0}, 0)) {
        return "needs a path, with no patterns but %h, %p, %r, %j and %%";
    }
    if (!cudalog_put_absolute_pattern(&absolute, value) || !cudalog_buffer_fits(&absolute)) {
        return "the path is too long, or the working directory is gone";
    }
    cudalog_buffer_end(&absolute);
    return set(variable, pattern);
}

static const char *set_syslog(const char *variable, const char *value) {
    return value == NULL     ? set(variable, "1")
           : value[0] == '/' ? set(variable, value)
                             : "needs the socket's absolute path";
}

static const char *set_view(const char *variable, const char *value) {
    uint32_t kind;
    return cudalog_value_to_kind(cudalog_value_of(value), &kind) ? set(variable, value)
                                                                 : "use incidents or messages";
}

static const char *set_level(const char *variable, const char *value) {
    cudalog_severity severity;
    return cudalog_value_to_severity(cudalog_value_of(value), &severity) ? set(variable, value)
                                                                         : "use warning or error";
}

static const char *set_number(const char *variable, const char *value) {
    uint32_t number;
    return cudalog_value_to_number(cudalog_value_of(value), UINT32_MAX, &number)
               ? set(variable, value)
               : "needs a whole number";
}

static const struct {
    const char *flag;
    int argument;
    const char *variable;
    setter set;
} FLAGS[] = {
    {"--quiet", no_argument, "CUDALOG_STDERR", set_off},
    {"--file", required_argument, "CUDALOG_FILE", set_path},
    {"--json", required_argument, "CUDALOG_JSON", set_path},
    {"--trace", required_argument, "CUDALOG_TRACE", set_path},
    {"--metrics", required_argument, "CUDALOG_METRICS", set_path},
    {"--syslog", optional_argument, "CUDALOG_SYSLOG", set_syslog},
    {"--view", required_argument, "CUDALOG_VIEW", set_view},
    {"--level", required_argument, "CUDALOG_LEVEL", set_level},
    {"--routine", no_argument, "CUDALOG_ROUTINE", set_on},
    {"--call-sites", no_argument, "CUDALOG_CALL_SITES", set_on},
    {"--repeat-limit", required_argument, "CUDALOG_REPEAT_LIMIT", set_number},
    {"--break", no_argument, CUDALOG_BREAK_VARIABLE, set_on},
};

enum {
    HELP = 'h',
    EXEC = 256,
    ERROR_EXITCODE,
    FIRST_FLAG
};

int cudalog_run_options_parse(int argc, char **argv, cudalog_run_options *out) {
    struct option known[CUDALOG_COUNT_OF(FLAGS) + 4] = {
        {"help", no_argument, NULL, HELP},
        {"exec", no_argument, NULL, EXEC},
        {"error-exitcode", required_argument, NULL, ERROR_EXITCODE}};
    for (size_t i = 0; i < CUDALOG_COUNT_OF(FLAGS); i++) {
        known[i + 3] =
            (struct option){FLAGS[i].flag + 2, FLAGS[i].argument, NULL, FIRST_FLAG + (int)i};
    }
    *out = (cudalog_run_options){0};
    for (int found; (found = getopt_long(argc, argv, "+:h", known, NULL)) != -1;) {
        if (found >= FIRST_FLAG) {
            const size_t i = (size_t)(found - FIRST_FLAG);
            const char *const problem = FLAGS[i].set(FLAGS[i].variable, optarg);
            if (problem != NULL) {
                return cudalog_usage_error(FLAGS[i].flag, problem);
            }
        } else if (found == EXEC) {
            out->exec = true;
        } else if (found != ERROR_EXITCODE) {
            return found == HELP ? cudalog_help() : cudalog_option_error(found, argv);
        } else if (!cudalog_value_to_number(cudalog_value_of(optarg), 255, &out->error_exitcode) ||
                   out->error_exitcode == 0) {
            return cudalog_usage_error("--error-exitcode", "needs a number from 1 to 255");
        }
    }
    if (out->exec && out->error_exitcode != 0) {
        return cudalog_usage_error("--error-exitcode",
                                   "needs the summary, which --exec leaves out");
    }
    if (optind == argc) {
        return cudalog_usage_error("run", "name a program to run");
    }
    out->program = argv + optind;
    return 0;
}
