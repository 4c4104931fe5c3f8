#include "cli/cli.h"

#include "base/escape.h"
#include "lifecycle/injection.h"

#include <getopt.h>
#include <stdlib.h>
#include <unistd.h>

int cudalog_usage_error(const char *subject, const char *message) {
    cudalog_say(subject, message);
    (void)fputs("Try 'cudalog --help'.\n", stderr);
    return CUDALOG_EXIT_USAGE;
}

int cudalog_option_error(int result, char **argv) {
    const char letter[] = {'-', (char)optopt, '\0'};
    return cudalog_usage_error(optopt > ' ' && optopt <= '~' ? letter : argv[optind - 1],
                               result == ':' ? "this option needs a value" : "unknown option");
}

bool cudalog_find_injection_library(char path[PATH_MAX]) {
    static const char *const PLACES[] = {".", CUDALOG_BIN_TO_LIB};
    char folder[PATH_MAX];
    if (realpath("/proc/self/exe", folder) == NULL) {
        return false;
    }
    *strrchr(folder, '/') = '\0';
    for (size_t i = 0; i < CUDALOG_COUNT_OF(PLACES); i++) {
        char candidate[PATH_MAX];
        const int length = snprintf(candidate, sizeof candidate, "%s/%s/" CUDALOG_INJECTION_LIBRARY,
                                    folder, PLACES[i]);
        if (length < PATH_MAX && realpath(candidate, path) != NULL && access(path, R_OK) == 0) {
            return true;
        }
    }
    return false;
}
