/* cudalog doctor */
#include "command/cli/doctor.h"

#include "command/cli/cli.h"
#include "command/cli/examination.h"
#include "command/cli/prerequisites.h"
#include "command/common/errand.h"
#include "command/common/fields.h"
#include "command/common/text.h"
#include "command/findings/machine/checkup.h"
#include "command/findings/machine/software.h"
#include "command/print/checkup.h"
#include "command/print/print.h"
#include "library/lifecycle/injection.h"
#include "library/sources/driver.h"

#include <dlfcn.h>
#include <errno.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    FIRST_WITH_LOG = 12090,
    LOG_TEST_SECONDS = 5
};

static char *advise(cudalog_status status) {
    if (status != CUDALOG_ERR_DRIVER_TOO_OLD) {
        return cudalog_text_of("%s", cudalog_status_string(status));
    }
    char *const update = cudalog_advise_driver(FIRST_WITH_LOG);
    char *const text = cudalog_text_of(
        "This driver has no error log, so cudalog run and the library hear nothing. %s Until then, "
        "cudalog doctor and cudalog inspect work, and cudalog report explains what a job printed, "
        "and GPU core dumps.",
        update);
    free(update);
    return text;
}

/* An errand. The provoked error needs no GPU and changes nothing. */
static void try_the_log(const void *unused) {
    (void)unused;
    typedef int (*unregister)(void *);
    json_t *const answer = cudalog_must(json_object());
    const cudalog_status status = cudalog_acquire();
    char text[512];
    if (status != CUDALOG_OK) {
        char *const advice = advise(status);
        cudalog_set_string(answer, "to_do", advice);
        free(advice);
    } else if (cudalog_explain(
                   (__extension__(unregister) dlsym(dlopen(CUDALOG_DRIVER_NAME, RTLD_NOW),
                                                    "cuLogsUnregisterCallback"))(NULL),
                   text, sizeof text) != 0) {
        cudalog_set_string(answer, "log_test", text);
    }
    cudalog_answer(answer);
}

/* Dumps are opt-in, so an obstacle is no reason to fail. */
static void describe_dump_prospects(json_t *own) {
    const char *const remarks[] = {cudalog_dump_obstacle(), cudalog_dump_switch_mistake()};
    json_object_set_new(own, "kernel_faults", json_boolean(remarks[0] == NULL));
    for (size_t i = 0; i < CUDALOG_COUNT_OF(remarks); i++) {
        if (remarks[i] != NULL) {
            json_array_append_new(cudalog_list_in(own, "about_dumps"), json_string(remarks[i]));
        }
    }
}

static json_t *describe_own_state(const json_t *survey) {
    json_t *const own = cudalog_must(json_pack("{s:s}", "version", cudalog_version()));
    cudalog_run_errand(try_the_log, NULL, LOG_TEST_SECONDS * CUDALOG_SECOND, own);
    if (!cudalog_has(own, "log_test") && !cudalog_has(own, "to_do")) {
        cudalog_set_string(own, "to_do",
                           "The driver logged nothing for a provoked error; check that this "
                           "libcuda.so.1 is NVIDIA's own, and update it.");
    }
    char path[PATH_MAX];
    if (cudalog_find_injection_library(path)) {
        cudalog_set_string(own, "inject", path);
    } else if (!cudalog_has(own, "to_do")) {
        cudalog_set_string(
            own, "to_do",
            "cudalog run needs " CUDALOG_INJECTION_LIBRARY
            ", which is missing; install cudalog again, with its lib folder beside its bin.");
    }
    if (!cudalog_has(survey, "driver_error")) {
        describe_dump_prospects(own);
    }
    return own;
}

static int check_up(char *const *files, bool as_json, bool strict) {
    json_t *const survey = cudalog_examine_machine(files, true);
    json_t *const checkup = cudalog_judge_checkup(survey);
    json_t *const own = describe_own_state(survey);
    json_object_set_new(checkup, "cudalog", own);
    json_object_set_new(checkup, "survey", survey);
    const cudalog_style style = cudalog_style_for(stdout, false);
    if (as_json) {
        cudalog_print_json(stdout, checkup);
    } else {
        cudalog_print_checkup(stdout, checkup, &style);
    }
    const bool failed = cudalog_has(own, "to_do") ||
                        (strict && json_array_size(json_object_get(checkup, "problems")) != 0);
    json_decref(checkup);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

int cudalog_doctor_command(int argc, char **argv) {
    int as_json = 0;
    int strict = 0;
    const struct option options[] = {{"json", no_argument, &as_json, 1},
                                     {"strict", no_argument, &strict, 1},
                                     {"help", no_argument, NULL, 'h'},
                                     {NULL, 0, NULL, 0}};
    opterr = 0;
    for (int option; (option = getopt_long(argc, argv, ":h", options, NULL)) != -1;) {
        if (option != 0) {
            return option == 'h' ? cudalog_help(argv[0]) : cudalog_option_error(option, argv);
        }
    }
    for (int i = optind; i < argc; i++) {
        if (access(argv[i], R_OK) != 0) {
            return cudalog_usage_error(argv[i], strerror(errno));
        }
    }
    return check_up(argv + optind, as_json, strict);
}
