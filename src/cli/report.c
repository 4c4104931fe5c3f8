/* cudalog report */
#include "report/report.h"
#include "cli/cli.h"
#include "cli/report.h"
#include "lifecycle/settings.h"

#include <errno.h>
#include <getopt.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void say_count(const json_t *result, const char *key, const char *what) {
    const json_int_t count = json_integer_value(json_object_get(result, key));
    if (count != 0) {
        (void)fprintf(stderr, "cudalog: passed over %lld line%s %s\n", count, count == 1 ? "" : "s",
                      what);
    }
}

int cudalog_report_command(int argc, char **argv) {
    enum {
        JSON = 256
    };
    static const struct option KNOWN[] = {
        {"json", no_argument, NULL, JSON}, {"help", no_argument, NULL, 'h'}, {0}};
    bool as_json = false;
    for (int found; (found = getopt_long(argc, argv, ":h", KNOWN, NULL)) != -1; as_json = true) {
        if (found != JSON) {
            return found == 'h' ? cudalog_help() : cudalog_option_error(found, argv);
        }
    }
    const int files = argc - optind;
    if (files == 0 && isatty(STDIN_FILENO)) {
        return cudalog_usage_error("report", "name a log file, or pipe one in");
    }

    cudalog_rule_set rules;
    cudalog_settings_read_rules(&rules);
    cudalog_summary *const summary = cudalog_summary_create(&rules);
    bool any_record = false;
    bool all_read = true;
    for (int i = 0; i == 0 || i < files; i++) {
        const char *const path = files != 0 ? argv[optind + i] : "-";
        const char *const name = strcmp(path, "-") == 0 ? "standard input" : path;
        const cudalog_read_result read = cudalog_read_log(summary, path, files > 1 ? name : NULL);
        if (read == CUDALOG_READ_FAILED) {
            cudalog_say(name, strerror(errno));
            all_read = false;
        } else if (read == CUDALOG_READ_NOTHING) {
            cudalog_say(name, "no record found; expected cudalog's JSON Lines or text, or a "
                              "CUDA_LOG_FILE log, uncompressed");
        }
        any_record = any_record || read == CUDALOG_READ_RECORDS;
    }

    json_t *const result = cudalog_summary_finish(summary);
    if (as_json) {
        json_dumpf(result, stdout, JSON_INDENT(2) | JSON_ENSURE_ASCII);
        printf("\n");
    } else if (any_record) {
        cudalog_print_result(stdout, result, SIZE_MAX, true);
    }
    (void)fflush(stdout);
    say_count(result, "lines_passed_over", "with no whole record");
    say_count(result, "lines_too_long", "over 1 MB, among those");
    say_count(result, "lines_of_newer_format",
              "from a newer cudalog, among those; update this one");
    json_decref(result);
    return any_record && all_read ? EXIT_SUCCESS : EXIT_FAILURE;
}
