#include "inject/answers.h"

#include "inject/protocol.h"
#include "library/base/path.h"
#include "library/base/scan.h"
#include "library/lifecycle/defaults.h"
#include "library/os/path_pattern.h"
#include "library/os/process.h"
#include "library/routing/sink.h"
#include "library/sinks/file.h"
#include "library/sinks/stderr.h"

#include <cudalog/sinks.h>

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

enum {
    MOST_NESTED_RUNS = 8,
    /* The command keeps a folder's path well under this. A small stack has room for it. */
    PATH_SIZE = 1200
};

/* Filled once, at the start. */
static struct run { char folder[PATH_SIZE]; } runs[MOST_NESTED_RUNS];
static size_t run_count;

static cudalog_buffer begin_path(char path[PATH_SIZE], const struct run *run, const char *name) {
    cudalog_buffer out = cudalog_buffer_over(path, PATH_SIZE);
    cudalog_put_joined_path(&out, run->folder, name);
    return out;
}

/* Where the folder is missing this does nothing: the run is over, or is on another host. */
static void tell_loss(const struct run *run, const char *ending, int error) {
    char intact[PATH_SIZE];
    char lost[PATH_SIZE];
    cudalog_buffer out = begin_path(intact, run, CUDALOG_INTACT_FILE);
    cudalog_buffer_end(&out);
    out = begin_path(lost, run, "");
    cudalog_put_signed(&out, getpid());
    cudalog_put_char(&out, '-');
    cudalog_put_signed(&out, error);
    cudalog_put(&out, ending);
    cudalog_buffer_end(&out);
    if (rename(intact, lost) != 0 && errno != ENOENT && unlink(intact) != 0) {
        (void)!symlink(CUDALOG_INTACT_FILE, lost);
    }
}

static void tell_loss_of_own_log(void *run, int error) {
    tell_loss(run, CUDALOG_LOST_OWN_LOG, error);
}

static void tell_loss_of_users_log(void *ending, int error) {
    for (size_t i = 0; i < run_count; i++) {
        tell_loss(&runs[i], ending, error);
    }
}

static void start_log(struct run *run) {
    /* With the budget, a log stays under 10 MB however long the flood. Notices keep the counts. */
    static const cudalog_budget BUDGET = {.bytes = 2500000, .tell_early = true};
    static const cudalog_route ROUTE = {.size = sizeof ROUTE,
                                        .kinds = CUDALOG_KIND_INCIDENT,
                                        .call_sites = true,
                                        .repeat_limit = 10,
                                        .repeat_interval_ms = UINT32_MAX,
                                        .passive = true};
    static const cudalog_file_options OPTIONS = {.size = sizeof OPTIONS,
                                                 .format = CUDALOG_FORMAT_JSON};
    char pattern[PATH_SIZE];
    cudalog_buffer out = cudalog_buffer_over(pattern, sizeof pattern);
    cudalog_put_path_literal(&out, run->folder);
    cudalog_put(&out, CUDALOG_LOG_PATTERN);
    cudalog_buffer_end(&out);

    cudalog_sink *sink;
    const cudalog_loss_listener listener = {tell_loss_of_own_log, run};
    if (cudalog_file_sink_create_with_listener(pattern, &OPTIONS, listener, &sink) == CUDALOG_OK) {
        cudalog_sink_set_budget(sink, BUDGET);
        if (cudalog_add_sink(sink, &ROUTE) != CUDALOG_OK) {
            tell_loss_of_own_log(run, ENOMEM);
            cudalog_sink_destroy(sink);
        }
    }
}

/* On another host the folder is missing, and the number means nothing. */
static void note_pids_of(const struct run *run) {
    const char *at = strrchr(run->folder, '-');
    uint64_t number;
    if (at != NULL && cudalog_scan_literal(&at, "-") && cudalog_scan_number(&at, &number) &&
        *at == '\0' && access(run->folder, F_OK) == 0) {
        cudalog_process_note_outer_pids(number);
    }
}

void cudalog_answers_start(void) {
    static char text_ending[] = CUDALOG_LOST_TEXT_LOG;
    static char json_ending[] = CUDALOG_LOST_JSON_LOG;
    const char *at = secure_getenv(CUDALOG_RUN_FOLDERS);
    while (at != NULL && *at != '\0' && run_count < MOST_NESTED_RUNS) {
        const size_t length = strcspn(at, ":");
        if (length != 0 && length < PATH_SIZE) {
            memcpy(runs[run_count].folder, at, length);
            note_pids_of(&runs[run_count++]);
        }
        at += length + (at[length] == ':');
    }
    for (size_t i = 0; i < run_count; i++) {
        start_log(&runs[i]);
    }
    cudalog_defaults_listen_for_loss((cudalog_loss_listener){tell_loss_of_users_log, text_ending},
                                     (cudalog_loss_listener){tell_loss_of_users_log, json_ending});
}

void cudalog_say_if_shut_out(void) {
    static atomic_bool asked;
    if (atomic_exchange(&asked, true)) {
        return;
    }
    for (size_t i = 0; i < run_count; i++) {
        if (faccessat(AT_FDCWD, runs[i].folder, X_OK, AT_EACCESS) != 0 && errno == EACCES) {
            cudalog_say_live("a process that has changed user has a CUDA error, and is left out "
                             "of the summary. Set TMPDIR to a folder that its user may enter.");
            return;
        }
    }
}

void cudalog_each_run_folder(void (*visit)(const char *folder, void *context), void *context) {
    for (size_t i = 0; i < run_count; i++) {
        visit(runs[i].folder, context);
    }
}

bool cudalog_leave_numbered_note(uint32_t number, const char *ending, const char *text) {
    bool left = false;
    for (size_t i = 0; i < run_count; i++) {
        char path[PATH_SIZE];
        cudalog_buffer out = begin_path(path, &runs[i], "");
        cudalog_put_path(&out, CUDALOG_NOTE_PATTERN, cudalog_origin_now(), getpid());
        cudalog_put_unsigned(&out, number);
        cudalog_put(&out, ending);
        cudalog_buffer_end(&out);
        unlink(path); /* from before an exec */
        left = symlink(text, path) == 0 || left;
    }
    return left;
}

bool cudalog_leave_note(const char *ending, const char *text) {
    static _Atomic uint32_t notes;
    return cudalog_leave_numbered_note(notes++, ending, text);
}

void cudalog_note_or_say(const char *ending, const char *text) {
    if (!cudalog_leave_note(ending, text)) {
        cudalog_say_live(text);
    }
}

void cudalog_add_own_sink(int (*use)(void *state, const cudalog_record *record),
                          const cudalog_route *route) {
    const cudalog_sink_vtable vtable = {.size = sizeof vtable, .write = use};
    cudalog_sink *sink;
    if (cudalog_sink_create(&vtable, NULL, &sink) == CUDALOG_OK &&
        cudalog_add_sink(sink, route) != CUDALOG_OK) {
        cudalog_sink_destroy(sink);
    }
}

void cudalog_say_live(const char *text) {
    for (const char *at = text; *at != '\0';) {
        char line[2 * PATH_SIZE] = "cudalog: ";
        const size_t length = strcspn(at, "\n");
        const size_t start = strlen(line);
        cudalog_escape(at, length, line + start, sizeof line - start);
        const size_t end = strlen(line);
        line[end] = '\n';
        cudalog_stderr_write(line, end + 1);
        at += length + (at[length] == '\n');
    }
}
