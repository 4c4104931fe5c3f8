#include "command/cli/cli.h"
#include "command/cli/run/parts.h"
#include "inject/library_list.h"
#include "inject/protocol.h"
#include "library/base/scan.h"
#include "library/os/path_pattern.h"

#include <getopt.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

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

static const char *set_libraries(const char *variable, const char *value) {
    uint32_t mask;
    return cudalog_read_library_list(value, &mask) ? set(variable, value)
                                                   : CUDALOG_LIBRARY_LIST_ADVICE;
}

/* Each notes a flag's value in the options, or returns what is wrong with it. */
typedef const char *(*keeper)(cudalog_run_options *options, const char *value);

static const char *keep_exec(cudalog_run_options *options, const char *value) {
    (void)value;
    options->exec = true;
    return NULL;
}

static const char *keep_exitcode(cudalog_run_options *options, const char *value) {
    return cudalog_value_to_number(cudalog_value_of(value), 255, &options->error_exitcode) &&
                   options->error_exitcode != 0
               ? NULL
               : "needs a number from 1 to 255";
}

static const char *keep_attach(cudalog_run_options *options, const char *value) {
    options->attach = strcmp(value, "injection") == 0 ? CUDALOG_ATTACH_INJECTION
                      : strcmp(value, "preload") == 0 ? CUDALOG_ATTACH_PRELOAD
                                                      : CUDALOG_ATTACH_NONE;
    return options->attach != CUDALOG_ATTACH_NONE ? NULL : "use injection or preload";
}

static const char *keep_frames(cudalog_run_options *options, const char *value) {
    options->all_frames = strcmp(value, "all") == 0;
    return options->all_frames ? NULL : "use all";
}

static const char *check_folder(const char *value) {
    return value[0] == '\0' || strcmp(value, "--") == 0 ? "needs a folder" : NULL;
}

static const char *keep_kernel_faults(cudalog_run_options *options, const char *value) {
    options->kernel_faults = true;
    options->dump_folder = value;
    return value != NULL ? check_folder(value) : NULL;
}

static const char *keep_modules(cudalog_run_options *options, const char *value) {
    options->module_folder = value;
    return check_folder(value);
}

/* As "90", "1.5m" or "1h30m". */
static const char *keep_stall(cudalog_run_options *options, const char *value) {
    static const struct {
        const char *name;
        double seconds;
    } UNITS[] = {{"ms", 0.001}, {"s", 1}, {"m", 60}, {"h", 3600}, {"d", 86400}};
    const char *at = value;
    double seconds = 0;
    while (strspn(at, "0123456789") != 0) {
        char *end;
        const double number = strtod(at, &end);
        double unit = at == value && *end == '\0';
        at = end;
        for (size_t i = 0; i < CUDALOG_COUNT_OF(UNITS) && unit == 0; i++) {
            unit = cudalog_scan_literal(&at, UNITS[i].name) ? UNITS[i].seconds : 0;
        }
        seconds += unit != 0 ? number * unit : INFINITY;
    }
    if (*at != '\0' || !(seconds >= 0.01 && seconds <= 365 * 86400)) {
        return "needs a duration from 10ms to 365d, such as 90s, 5m or 1h";
    }
    options->stall_ns = (uint64_t)((seconds + 0.0005) * 1000) * CUDALOG_MS;
    return NULL;
}

static const char *keep_if_failed(cudalog_run_options *options, const char *value) {
    (void)value;
    options->if_failed = true;
    return NULL;
}

/* The command itself acts on what is kept. What is set reaches every descendant. */
static const struct flag {
    const char *name;
    int argument;
    keeper keep; /* either may be NULL */
    setter set;
    const char *variable;
} FLAGS[] = {
    {"--quiet", no_argument, NULL, set_off, "CUDALOG_STDERR"},
    {"--file", required_argument, NULL, set_path, "CUDALOG_FILE"},
    {"--json", required_argument, NULL, set_path, "CUDALOG_JSON"},
    {"--trace", required_argument, NULL, set_path, "CUDALOG_TRACE"},
    {"--metrics", required_argument, NULL, set_path, "CUDALOG_METRICS"},
    {"--syslog", optional_argument, NULL, set_syslog, "CUDALOG_SYSLOG"},
    {"--view", required_argument, NULL, set_view, "CUDALOG_VIEW"},
    {"--level", required_argument, NULL, set_level, "CUDALOG_LEVEL"},
    {"--routine", no_argument, NULL, set_on, "CUDALOG_ROUTINE"},
    {"--call-sites", no_argument, NULL, set_on, "CUDALOG_CALL_SITES"},
    {"--repeat-limit", required_argument, NULL, set_number, "CUDALOG_REPEAT_LIMIT"},
    {"--break", no_argument, NULL, set_on, CUDALOG_BREAK_VARIABLE},
    {"--libraries", required_argument, NULL, set_libraries, CUDALOG_LIBRARIES_VARIABLE},
    {"--exec", no_argument, keep_exec, NULL, NULL},
    {"--error-exitcode", required_argument, keep_exitcode, NULL, NULL},
    {"--if-failed", no_argument, keep_if_failed, set_off, "CUDALOG_STDERR"},
    {"--attach", required_argument, keep_attach, NULL, NULL},
    {"--frames", required_argument, keep_frames, NULL, NULL},
    {"--kernel-faults", optional_argument, keep_kernel_faults, set_on, CUDALOG_TRACK_VARIABLE},
    {"--modules", required_argument, keep_modules, NULL, NULL},
    {"--track", no_argument, NULL, set_on, CUDALOG_TRACK_VARIABLE},
    {"--stall", required_argument, keep_stall, set_on, CUDALOG_TRACK_VARIABLE},
};

/* Says what is wrong with the flags together, if anything is, and returns the exit status. */
static int check_together(const cudalog_run_options *options) {
    if (options->exec && (options->error_exitcode != 0 || options->if_failed)) {
        return cudalog_usage_error(options->if_failed ? "--if-failed" : "--error-exitcode",
                                   "needs the summary, which --exec leaves out");
    }
    if (options->exec && options->stall_ns != 0) {
        return cudalog_usage_error("--stall", "needs the command to stay, and --exec replaces it");
    }
    if (options->kernel_faults && options->exec && options->dump_folder == NULL &&
        !cudalog_is_set(CUDALOG_DUMP_FILE)) {
        return cudalog_usage_error("--kernel-faults", "with --exec there is no summary, so name a "
                                                      "folder for the dumps: --kernel-faults=DIR");
    }
    return 0;
}

enum {
    FIRST_FLAG = 256 /* what getopt_long returns for it */
};

int cudalog_run_options_parse(int argc, char **argv, cudalog_run_options *out) {
    struct option known[CUDALOG_COUNT_OF(FLAGS) + 2] = {{"help", no_argument, NULL, 'h'}};
    for (int i = 0; i < (int)CUDALOG_COUNT_OF(FLAGS); i++) {
        known[i + 1] = (struct option){FLAGS[i].name + 2, FLAGS[i].argument, NULL, FIRST_FLAG + i};
    }
    *out = (cudalog_run_options){0};
    for (int found; (found = getopt_long(argc, argv, "+:h", known, NULL)) != -1;) {
        if (found < FIRST_FLAG) {
            return found == 'h' ? cudalog_help(argv[0]) : cudalog_option_error(found, argv);
        }
        const struct flag *const flag = &FLAGS[found - FIRST_FLAG];
        const char *problem = flag->keep != NULL ? flag->keep(out, optarg) : NULL;
        if (problem == NULL && flag->set != NULL) {
            problem = flag->set(flag->variable, optarg);
        }
        if (problem != NULL) {
            return cudalog_usage_error(flag->name, problem);
        }
    }
    const int status = check_together(out);
    if (status != 0) {
        return status;
    }
    if (optind == argc) {
        return cudalog_usage_error("run", "name a program to run");
    }
    out->program = argv + optind;
    return 0;
}
