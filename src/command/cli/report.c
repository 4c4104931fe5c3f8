/* cudalog report */
#include "command/cli/cli.h"
#include "command/cli/run/child.h"
#include "command/cli/summary.h"
#include "command/common/terminal.h"
#include "command/print/print.h"
#include "library/lifecycle/settings.h"

#include <elf.h>
#include <errno.h>
#include <fts.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    cudalog_summary *summary;
    const cudalog_report_options *options;
    size_t files_with_records;
    bool all_read;
} reading;

static void say_count(uint64_t count, const char *what) {
    if (count != 0) {
        (void)fprintf(stderr, "cudalog: passed over %zu line%s %s\n", count, count == 1 ? "" : "s",
                      what);
    }
}

static cudalog_read_result read_file(reading *state, const char *path, const char *name,
                                     bool one_of_several) {
    const cudalog_read_result read =
        cudalog_summary_read(state->summary, path, one_of_several ? name : NULL);
    if (read == CUDALOG_READ_FAILED) {
        cudalog_say(name, strerror(errno));
    }
    state->files_with_records += read == CUDALOG_READ_RECORDS || read == CUDALOG_READ_PART;
    return read;
}

static int by_name(const FTSENT **one, const FTSENT **other) {
    return strverscmp((*one)->fts_name, (*other)->fts_name);
}

/* Whether it is a program, a library or an object file: any ELF file but a core dump. */
static bool is_binary(const char *path) {
    Elf64_Ehdr header = {0};
    FILE *const file = fopen(path, "re");
    const bool whole = file != NULL && fread(&header, sizeof header, 1, file) == 1;
    if (file != NULL) {
        (void)fclose(file);
    }
    return whole && memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 && header.e_type != ET_CORE;
}

/* A job's folder holds other files too, so one without records is no news. Hidden files are left
 * out, and links to folders are not followed. */
static void read_folder(reading *state, char *path) {
    FTS *const tree = cudalog_must(
        fts_open((char *[]){path, NULL}, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, by_name));
    for (FTSENT *each; (each = fts_read(tree)) != NULL;) {
        struct stat status;
        if (each->fts_level != FTS_ROOTLEVEL && each->fts_name[0] == '.') {
            fts_set(tree, each, FTS_SKIP);
        } else if (each->fts_info == FTS_DNR || each->fts_info == FTS_ERR ||
                   each->fts_info == FTS_NS) {
            cudalog_say(each->fts_path, strerror(each->fts_errno));
            state->all_read = false;
        } else if (stat(each->fts_path, &status) == 0 && S_ISREG(status.st_mode) &&
                   !is_binary(each->fts_path)) {
            const cudalog_read_result read = read_file(state, each->fts_path, each->fts_path, true);
            state->all_read =
                state->all_read && read != CUDALOG_READ_FAILED && read != CUDALOG_READ_PART;
        }
    }
    fts_close(tree);
}

static void say_nothing_found(const char *name, const cudalog_facts *facts, uint64_t lines_before) {
    if (facts->lines.passed_over == lines_before || facts->lines.of_newer_format != 0) {
        cudalog_say(name, "no record found; expected a job's output, cudalog's or the driver's "
                          "log, or a GPU core dump");
    } else if (facts->doubtful_end == NULL) {
        cudalog_say(name, "nothing failed in it: it has no CUDA error, no uncaught exception, no "
                          "fatal signal, and no record of cudalog's or the driver's");
    } else {
        cudalog_say(name, "it has no failure that we know, but these last lines may tell of one:");
        cudalog_print_quote(stderr, facts->doubtful_end, &(const cudalog_style){0});
    }
}

static void read_argument(reading *state, char *path, bool one_of_several) {
    const bool is_input = strcmp(path, "-") == 0;
    const char *const name = is_input ? "standard input" : path;
    const size_t before = state->files_with_records;
    const uint64_t lines_before = state->summary->facts.lines.passed_over;
    state->summary->facts.doubtful_end = NULL;
    state->summary->facts.own_words_line = 0;
    struct stat status;
    cudalog_read_result read = CUDALOG_READ_NOTHING;
    const bool is_folder = !is_input && stat(path, &status) == 0 && S_ISDIR(status.st_mode);
    if (is_folder) {
        read_folder(state, path);
    } else {
        read = read_file(state, path, name, one_of_several);
    }
    state->all_read =
        state->all_read && (read == CUDALOG_READ_RECORDS || read == CUDALOG_READ_NOTHING);
    const uint64_t own_line = state->summary->facts.own_words_line;
    if (own_line != 0) {
        cudalog_say(
            name, cudalog_sprint("%sit has what cudalog said at the time, which may tell more",
                                 is_folder ? "" : cudalog_sprint("from line %lu on, ", own_line)));
    } else if (read == CUDALOG_READ_NOTHING && state->files_with_records == before) {
        say_nothing_found(name, &state->summary->facts, lines_before);
    }
}

static int print(cudalog_result *result, const void *context) {
    const reading *const state = context;
    if (state->options->every_symbol) {
        cudalog_print_json(stdout, CUDALOG_AS(cudalog_result, result));
    } else if (state->files_with_records != 0) {
        cudalog_print_result(stdout, result, "", state->options);
        cudalog_print_notes(stdout, result, "", &state->options->style);
    }
    const bool written = cudalog_flush_output();
    say_count(state->summary->facts.has_printed || state->files_with_records == 0
                  ? 0
                  : result->lines.passed_over,
              "with no whole record");
    say_count(result->lines.too_long, "over 1 MB");
    say_count(result->lines.of_newer_format, "from a newer cudalog; update this one");
    return written && state->files_with_records != 0 && state->all_read ? EXIT_SUCCESS
                                                                        : EXIT_FAILURE;
}

int cudalog_report_command(int argc, char **argv) {
    cudalog_summary_flags flags = {0};
    const int status = cudalog_read_summary_flags(argc, argv, &flags);
    if (status != -1) {
        return status;
    }
    if (optind == argc && isatty(STDIN_FILENO)) {
        return cudalog_usage_error("report", "name a log file, or pipe one in");
    }
    const cudalog_report_options options = {.most_causes = SIZE_MAX,
                                            .whole_job = true,
                                            .every_symbol = flags.as_json,
                                            .style = cudalog_style_for(stdout, flags.all_frames)};

    cudalog_rule_set rules;
    cudalog_settings_read_rules(&rules);
    reading state = {
        .summary = cudalog_summary_create(&rules), .options = &options, .all_read = true};
    const int files = argc - optind;
    for (int i = 0; i == 0 || i < files; i++) {
        read_argument(&state, files != 0 ? argv[optind + i] : (char[]){"-"}, files > 1);
    }

    const int wait_status = cudalog_summary_finish(state.summary, &options, print, &state);
    cudalog_summary_free(state.summary);
    return cudalog_end_like(wait_status);
}
