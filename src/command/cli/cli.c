#include "command/cli/cli.h"

#include "command/cli/help.h"
#include "command/common/terminal.h"

#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <string.h>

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

int cudalog_read_summary_flags(int argc, char **argv, cudalog_summary_flags *out) {
    enum {
        JSON = 256,
        FRAMES,
        INTRUSIVE
    };
    static const struct option KNOWN[] = {{"intrusive", no_argument, NULL, INTRUSIVE},
                                          {"json", no_argument, NULL, JSON},
                                          {"frames", required_argument, NULL, FRAMES},
                                          {"help", no_argument, NULL, 'h'},
                                          {0}};
    const struct option *const known = strcmp(argv[0], "inspect") == 0 ? KNOWN : KNOWN + 1;
    for (int found; (found = getopt_long(argc, argv, ":h", known, NULL)) != -1;) {
        if (found == JSON) {
            out->as_json = true;
        } else if (found == INTRUSIVE) {
            out->intrusive = true;
        } else if (found != FRAMES) {
            return found == 'h' ? cudalog_help(argv[0]) : cudalog_option_error(found, argv);
        } else if (!(out->all_frames = strcmp(optarg, "all") == 0)) {
            return cudalog_usage_error("--frames", "its only value is all");
        }
    }
    return -1;
}

bool cudalog_flush_output(void) {
    const bool written = fflush(stdout) == 0 && !ferror(stdout);
    if (!written) {
        cudalog_say("standard output", strerror(errno));
    }
    return written;
}
