/* cudalog run */
#include "base/buffer.h"
#include "cli/cli.h"
#include "cli/run/child.h"
#include "cli/run/options.h"
#include "inject/inject.h"
#include "lifecycle/injection.h"
#include "report/report.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    OUR_FAILURE = 125,
    MOST_CAUSES_SHOWN = 10
};

static void append_to(const char *variable, const char *item) {
    const char *const before = getenv(variable);
    const bool empty = before == NULL || before[0] == '\0';
    char *list = NULL;
    if (asprintf(&list, "%s%s%s", empty ? "" : before, empty ? "" : ":", item) < 0) {
        list = NULL;
    }
    setenv(variable, cudalog_must(list), 1);
    free(list);
}

/* The driver says nothing about a library that it cannot find, so we look first. */
static bool attach(void) {
    char library[PATH_MAX];
    if (!cudalog_find_injection_library(library)) {
        cudalog_say(CUDALOG_INJECTION_LIBRARY,
                    "not found; keep the install's lib folder beside its bin folder");
        return false;
    }
    const char *const holder = getenv(CUDALOG_INJECTION_VARIABLE);
    const char *const preloaded = getenv("LD_PRELOAD");
    if (preloaded != NULL && strstr(preloaded, CUDALOG_INJECTION_LIBRARY) != NULL) {
        return true;
    }
    if (holder == NULL || holder[0] == '\0' || cudalog_is_injection_path(holder)) {
        return setenv(CUDALOG_INJECTION_VARIABLE, library, 1) == 0;
    }
    if (strpbrk(library, " :") != NULL) {
        cudalog_say(library,
                    "a profiler holds " CUDALOG_INJECTION_VARIABLE ", and LD_PRELOAD cannot "
                    "take a path with a space or a colon; move cudalog");
        return false;
    }
    append_to("LD_PRELOAD", library);
    return true;
}

static bool make_folder(char folder[PATH_MAX]) {
    const char *const places[] = {getenv("TMPDIR"), "/tmp", "/dev/shm"};
    for (size_t i = 0; i < CUDALOG_COUNT_OF(places); i++) {
        if (places[i] != NULL && places[i][0] == '/' && strchr(places[i], ':') == NULL &&
            snprintf(folder, PATH_MAX, "%s/cudalog-XXXXXX", places[i]) < PATH_MAX &&
            mkdtemp(folder) != NULL) {
            append_to(CUDALOG_RUN_FOLDERS, folder);
            return true;
        }
    }
    cudalog_say("no folder for the summary; set TMPDIR or use --exec", strerror(errno));
    return false;
}

/* Reads and removes the folder, and returns how many processes wrote there. It is renamed first, so
 * that an orphan that is still running cannot add to it. */
static size_t collect(const char *folder, cudalog_summary *summary) {
    char moved[PATH_MAX + 8];
    (void)snprintf(moved, sizeof moved, "%s.done", folder);
    const char *const place = rename(folder, moved) == 0 ? moved : folder;
    DIR *const listing = opendir(place);
    size_t processes = 0;
    for (const struct dirent *file; listing != NULL && (file = readdir(listing)) != NULL;) {
        char path[2 * PATH_MAX];
        if (file->d_name[0] != '.') {
            (void)snprintf(path, sizeof path, "%s/%s", place, file->d_name);
            cudalog_read_log(summary, path, NULL);
            unlink(path);
            processes++;
        }
    }
    if (listing != NULL) {
        closedir(listing);
    }
    rmdir(place);
    return processes;
}

/* Prints the summary if anything failed. Returns why --error-exitcode applies, or NULL. */
static const char *sum_up(const char *folder) {
    cudalog_summary *const summary = cudalog_summary_create(NULL);
    const size_t processes = collect(folder, summary);
    json_t *const result = cudalog_summary_finish(summary);
    const bool failed = json_integer_value(json_object_get(result, "errors")) != 0;
    if (failed) {
        (void)fputs("\ncudalog: ", stderr);
        cudalog_print_result(stderr, result, MOST_CAUSES_SHOWN, false);
    }
    json_decref(result);
    return failed           ? "the program had a primary CUDA error"
           : processes == 0 ? "nothing was watched: no process started CUDA on a driver with a log "
                              "(cudalog doctor checks the driver)"
                            : NULL;
}

int cudalog_run_command(int argc, char **argv) {
    cudalog_run_options options;
    const int status = cudalog_run_options_parse(argc, argv, &options);
    if (options.program == NULL) {
        return status;
    }
    char folder[PATH_MAX];
    if (!attach() || (!options.exec && !make_folder(folder))) {
        return OUR_FAILURE;
    }
    if (options.exec) {
        return cudalog_exec(options.program);
    }
    int wait_status;
    const bool started = cudalog_supervise(options.program, &wait_status);
    (void)setvbuf(stderr, NULL, _IOLBF, BUFSIZ); /* ranks that share stderr get whole lines */
    const char *const failure = sum_up(folder);
    if (started && failure != NULL && options.error_exitcode != 0) {
        cudalog_say("--error-exitcode", failure);
        if (wait_status == 0) {
            return (int)options.error_exitcode;
        }
    }
    return cudalog_end_like(wait_status);
}
