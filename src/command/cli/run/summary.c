#include "command/cli/summary.h"
#include "command/cli/prerequisites.h"
#include "command/cli/run/parts.h"
#include "command/common/terminal.h"
#include "command/findings/notes.h"
#include "command/machine/surveying.h"
#include "command/print/print.h"
#include "command/watch/folder.h"
#include "inject/protocol.h"
#include "library/base/unconst.h"

#include <errno.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MOST_OF_A_KIND = 5
};

typedef struct {
    const cudalog_run *run;
    cudalog_report_options shown;
    cudalog_run_facts facts;
} reading;

/* Ranks tend to leave the same note, but for the file that it ends with: HOST-PID-HASH. So notes
 * that agree in their first line, and from the last dash on, count once. This keeps the first few,
 * and the last, which tells of a full folder. */
static cudalog_texts collect_notes(const char *folder, const char *ending) {
    const cudalog_texts all = cudalog_folder_notes(folder, ending);
    cudalog_texts kept = {0};
    cudalog_map kinds = {0};
    CUDALOG_EACH(text, all) {
        const size_t first_line = strcspn(text, "\n");
        const size_t before = kinds.count;
        cudalog_map_at(&kinds,
                       cudalog_sprint("%.*s%s", (int)first_line, text,
                                      cudalog_or_empty(strrchr(text + first_line, '-'))),
                       0);
        if (kinds.count != before) {
            kept.count -= kept.count == MOST_OF_A_KIND;
            *CUDALOG_PUSH(kept) = text;
        }
    }
    if (kinds.count > MOST_OF_A_KIND) {
        *CUDALOG_PUSH(kept) = cudalog_sprint("%zu more like those", kinds.count - MOST_OF_A_KIND);
    }
    cudalog_map_free(&kinds);
    return kept;
}

static cudalog_run_facts gather_facts(const cudalog_run *run) {
    const char *const folder = run->watch.folder;
    cudalog_run_facts facts = CUDALOG_BLANK(cudalog_run_facts);
    facts.began_ns = run->began_ns;
    facts.end = cudalog_end_from_wait_status(run->child.wait_status);
    facts.checks = run->options->error_exitcode != 0;
    facts.preloaded = run->attachment == CUDALOG_ATTACH_PRELOAD;
    facts.loss = cudalog_folder_loss(folder);
    facts.kernel_faults = run->options->kernel_faults;
    facts.dumps_on = cudalog_is_switched_on(CUDALOG_DUMPS_ON_FAULT);
    facts.dumps_discarded = run->dumps.discarded;
    facts.dump_switch_mistake = cudalog_or_empty(cudalog_dump_switch_mistake());
    facts.of_profilers = collect_notes(folder, CUDALOG_NOTE_PROFILER);
    facts.of_modules = collect_notes(folder, CUDALOG_NOTE_MODULE);
    facts.of_tracking = collect_notes(folder, CUDALOG_NOTE_TRACK);
    facts.of_unheard = collect_notes(folder, CUDALOG_NOTE_UNHEARD);
    return facts;
}

static void read_logs(cudalog_summary *summary, const char *folder, cudalog_run_facts *facts) {
    const cudalog_texts paths = cudalog_folder_files(folder, CUDALOG_LOG_ENDING);
    CUDALOG_EACH(path, paths) {
        struct stat status;
        if (lstat(path, &status) == 0 && status.st_uid != geteuid() && !S_ISREG(status.st_mode)) {
            continue; /* another user's link or pipe, which we do not open with our own rights */
        }
        if (cudalog_summary_read(summary, path, NULL) == CUDALOG_READ_FAILED) {
            cudalog_say("a process's log cannot be read, and is left out", strerror(errno));
            facts->has_unread_log = true;
        }
        facts->logs += strcmp(strrchr(path, '/') + 1, CUDALOG_OBSERVED_LOG) != 0;
    }
}

/* So that the log tells of a fault whose dump is not kept. */
static void log_dump(const void *watch, const cudalog_dump *dump) {
    cudalog_observe_job(watch, CUDALOG_OBSERVED(DUMP, .dump = dump));
}

static void read_dumps(cudalog_summary *summary, const cudalog_run *run, cudalog_run_facts *facts) {
    const cudalog_texts paths = cudalog_find_dumps(&run->dumps, run->watch.folder);
    summary->on_dump = log_dump;
    summary->context = &run->watch;
    CUDALOG_EACH(path, paths) {
        cudalog_summary_read(summary, path, NULL);
        if (facts->dump_count++ < MOST_OF_A_KIND && !run->dumps.discarded) {
            *CUDALOG_PUSH(facts->dumps) = path;
        }
    }
}

/* For an absolute path. */
static bool may_all_read(const char *path) {
    char part[PATH_MAX];
    struct stat status;
    cudalog_copy_string(part, sizeof part, path);
    bool may = stat(part, &status) == 0 && (status.st_mode & S_IROTH) != 0;
    for (char *slash; may && (slash = strrchr(part, '/')) != part;) {
        *slash = '\0';
        may = stat(part, &status) == 0 && (status.st_mode & S_IXOTH) != 0;
    }
    return may;
}

/* A program can give up before it calls cuInit, so if it failed, CUDA is tried here. Where dumps
 * are on, a job in which no process starts CUDA passes, as it does when preloaded. */
static void ask_why_unwatched(const cudalog_run *run, cudalog_run_facts *facts) {
    char *const *const words = run->options->program;
    if (cudalog_program_failed(facts)) {
        facts->trial = cudalog_examine_machine(
            (char *const[]){cudalog_unconst(cudalog_find_program(words)), NULL}, false);
    }
    /* The toolkit's stub fails only here. A trial that hung would hang us too. */
    const cudalog_status status =
        facts->trial == NULL || facts->trial->finished ? cudalog_acquire() : CUDALOG_ERR_TIMEOUT;
    facts->driver_problem = status != CUDALOG_OK ? cudalog_status_string(status) : "";
    facts->may_lack_cuda =
        status == CUDALOG_OK && cudalog_release() == CUDALOG_OK && !facts->preloaded &&
        (facts->kernel_faults ||
         (cudalog_dumps_are_on() && run->options->attach == CUDALOG_ATTACH_NONE));
    const char *const library = cudalog_find_injection_library();
    if (fnmatch("@(su|runuser|sudo|gosu|su-exec|setpriv)", basename(words[0]), FNM_EXTMATCH) == 0 &&
        library != NULL && !may_all_read(library)) {
        facts->private_library = library;
    }
}

/* These take time, and so are asked only where the answer may matter. */
static void ask_further(const cudalog_run *run, const cudalog_result *result,
                        cudalog_run_facts *facts) {
    if (cudalog_misses_a_dump(facts, result)) {
        facts->dump_obstacle = cudalog_dumps_why_none(&run->dumps, run->watch.folder);
    }
    if (cudalog_misses_a_watch(facts)) {
        ask_why_unwatched(run, facts);
    }
    bool has_code = false;
    CUDALOG_EACH(attempt, result->runs) {
        CUDALOG_EACH(cause, attempt->causes) {
            has_code |= cause->code != 0 && cause->severity == CUDALOG_SEVERITY_ERROR;
        }
    }
    if (!has_code && facts->end.status != 0) {
        facts->unmet = cudalog_find_unmet_needs(run->options->program, run->watch.libraries);
    }
}

static int print_and_judge(cudalog_result *result, const void *context) {
    const reading *const state = context;
    const cudalog_run *const run = state->run;
    cudalog_run_facts facts = state->facts;
    const bool is_muted = run->options->if_failed && run->child.wait_status == 0;
    if (is_muted && !facts.checks) {
        return EXIT_SUCCESS;
    }
    const bool has_news = cudalog_has_news(&facts, result);
    if (has_news && !is_muted) { /* before any wait */
        (void)fputc('\n', stderr);
        cudalog_print_result(stderr, result, "cudalog: ", &state->shown);
    }
    ask_further(run, result, &facts);
    const bool passes = cudalog_run_passes(&facts, result);
    if (is_muted && passes) {
        return EXIT_SUCCESS;
    }
    if (has_news && is_muted) {
        (void)fputc('\n', stderr);
        cudalog_print_result(stderr, result, "cudalog: ", &state->shown);
    }
    cudalog_add_notes(&facts, result);
    cudalog_print_notes(stderr, result, "cudalog: ", &state->shown.style);
    if (has_news || result->notes.count != 0) {
        cudalog_observe_job(&run->watch, CUDALOG_OBSERVED(RUN, .run = &facts));
    }
    return passes ? EXIT_SUCCESS : EXIT_FAILURE;
}

int cudalog_sum_up(const void *context) {
    const cudalog_run *const run = context;
    (void)setvbuf(stderr, NULL, _IOLBF, BUFSIZ); /* ranks that share stderr get whole lines */
    reading state = {run,
                     {.most_causes = CUDALOG_MOST_SHOWN_BY_RUN,
                      .began_ns = run->began_ns,
                      .style = cudalog_style_for(stderr, run->options->all_frames)},
                     gather_facts(run)};
    cudalog_summary *const summary = cudalog_summary_create(NULL);
    if (run->child.output >= 0) {
        cudalog_log_printed(&run->watch, run->child.output);
    }
    read_logs(summary, run->watch.folder, &state.facts);
    read_dumps(summary, run, &state.facts);
    const int wait_status = cudalog_summary_finish(summary, &state.shown, print_and_judge, &state);
    cudalog_summary_free(summary);
    return cudalog_end_like(wait_status);
}
