/* cudalog doctor */
#include "command/cli/cli.h"
#include "command/cli/prerequisites.h"
#include "command/common/terminal.h"
#include "command/findings/machine/checks.h"
#include "command/findings/machine/checkup.h"
#include "command/machine/surveying.h"
#include "command/print/machine.h"
#include "library/lifecycle/injection.h"
#include "library/sources/driver.h"

#include <dlfcn.h>
#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    FIRST_WITH_LOG = 12090,
    LOG_TEST_SECONDS = 5
};

static const char *advise(cudalog_status status) {
    return status != CUDALOG_ERR_DRIVER_TOO_OLD
               ? cudalog_status_string(status)
               : cudalog_sprint(
                     "This driver has no error log, so cudalog run and the library hear nothing. "
                     "%s Until then, cudalog doctor and cudalog inspect work, and cudalog report "
                     "explains what a job printed, and GPU core dumps.",
                     cudalog_advise_driver(FIRST_WITH_LOG));
}

/* An errand. The provoked error needs no GPU and changes nothing. */
static void try_the_log(const void *unused) {
    (void)unused;
    typedef int (*unregister)(void *);
    cudalog_own_state *const part = CUDALOG_NEW(cudalog_own_state);
    const cudalog_status status = cudalog_acquire();
    char text[512];
    if (status != CUDALOG_OK) {
        part->to_do = advise(status);
    } else if (cudalog_explain(
                   (__extension__(unregister) dlsym(dlopen(CUDALOG_DRIVER_NAME, RTLD_NOW),
                                                    "cuLogsUnregisterCallback"))(NULL),
                   text, sizeof text) != 0) {
        part->log_test = text;
    }
    cudalog_answer(CUDALOG_AS(cudalog_own_state, part));
}

static void describe_own_state(const cudalog_survey *survey, cudalog_own_state *own) {
    own->version = cudalog_version();
    cudalog_run_errand(try_the_log, NULL, LOG_TEST_SECONDS * CUDALOG_SECOND,
                       CUDALOG_AS(cudalog_own_state, own));
    if (own->log_test[0] == '\0' && own->to_do[0] == '\0') {
        own->to_do = "The driver logged nothing for a provoked error; check that this libcuda.so.1 "
                     "is NVIDIA's own, and update it.";
    }
    own->inject = cudalog_or_empty(cudalog_find_injection_library());
    if (own->inject[0] == '\0' && own->to_do[0] == '\0') {
        own->to_do =
            "cudalog run needs " CUDALOG_INJECTION_LIBRARY
            ", which is missing; install cudalog again, with its lib folder beside its bin.";
    }
    own->has_driver = survey->driver_error[0] == '\0';
    if (own->has_driver) { /* Dumps are opt-in, so an obstacle is no reason to fail. */
        const char *const obstacle = cudalog_dump_obstacle();
        own->kernel_faults = obstacle == NULL;
        cudalog_add_once(&own->about_dumps, obstacle);
        cudalog_add_once(&own->about_dumps, cudalog_dump_switch_mistake());
    }
}

static int check_up(char *const *files, bool as_json, bool strict) {
    cudalog_checkup *const checkup = cudalog_judge_checkup(cudalog_examine_machine(files, true));
    describe_own_state(checkup->survey, &checkup->cudalog);
    const cudalog_style style = cudalog_style_for(stdout, false);
    if (as_json) {
        cudalog_print_json(stdout, CUDALOG_AS(cudalog_checkup, checkup));
    } else {
        cudalog_print_checkup(stdout, checkup, &style);
    }
    return checkup->cudalog.to_do[0] != '\0' || (strict && checkup->problems.count != 0)
               ? EXIT_FAILURE
               : EXIT_SUCCESS;
}

int cudalog_doctor_command(int argc, char **argv) {
    int as_json = 0;
    int strict = 0;
    const struct option options[] = {{"json", no_argument, &as_json, 1},
                                     {"strict", no_argument, &strict, 1},
                                     {"help", no_argument, NULL, 'h'},
                                     {NULL, 0, NULL, 0}};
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
