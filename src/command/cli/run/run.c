/* cudalog run */
#include "command/cli/cli.h"
#include "command/cli/run/parts.h"
#include "command/cli/summary.h"
#include "command/common/terminal.h"
#include "command/watch/folder.h"
#include "command/watch/watch.h"
#include "inject/protocol.h"
#include "library/os/environment.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>

enum {
    OUR_FAILURE = 125
};

static bool prepare_modules(const char *name) {
    const char *const folder = name != NULL ? cudalog_make_kept_folder(name) : NULL;
    return name == NULL || (folder != NULL && setenv(CUDALOG_MODULES_VARIABLE, folder, 1) == 0);
}

/* The variables count, whether a flag or the user set them. */
static bool wants_calls(void) {
    bool tracks = false;
    cudalog_value_to_bool(cudalog_value_from_environment(CUDALOG_TRACK_VARIABLE), &tracks);
    return tracks || cudalog_is_set(CUDALOG_MODULES_VARIABLE);
}

/* Sets the program's environment. Returns false, having said why, if it cannot be watched. */
static bool prepare(cudalog_run *run) {
    if (!cudalog_dumps_prepare(run->options, run->watch.folder, &run->dumps) ||
        !prepare_modules(run->options->module_folder)) {
        return false;
    }
    run->attachment = cudalog_attach(run->options->attach, wants_calls());
    return run->attachment != CUDALOG_ATTACH_NONE;
}

/* Returns how the command is to end, as waitpid would give it. */
static int judge(const cudalog_run *run) {
    const int summed_up = run->child.started ? cudalog_run_interruptibly(cudalog_sum_up, run) : 0;
    if (WIFSIGNALED(summed_up)) {
        if (WTERMSIG(summed_up) == SIGINT) {
            return summed_up;
        }
        cudalog_say("the summary was cut short", strsignal(WTERMSIG(summed_up)));
    }
    return run->child.wait_status == 0 && summed_up != 0
               ? W_EXITCODE((int)run->options->error_exitcode, 0)
               : run->child.wait_status;
}

static bool judge_inspection(const char *lines, bool prints, bool all_frames) {
    const cudalog_report_options options = {.most_causes = CUDALOG_MOST_SHOWN_BY_RUN,
                                            .style = cudalog_style_for(stderr, all_frames)};
    return cudalog_print_inspection_lines(lines, prints ? stderr : NULL, "cudalog: ", true,
                                          &options) == W_EXITCODE(CUDALOG_NO_STALL, 0);
}

int cudalog_run_command(int argc, char **argv) {
    cudalog_run_options options;
    const int status = cudalog_run_options_parse(argc, argv, &options);
    if (options.program == NULL) {
        return status;
    }
    cudalog_run run = {.options = &options,
                       .began_ns = cudalog_clock(CUDALOG_WALL_CLOCK),
                       .watch = {.stall_ns = options.stall_ns,
                                 .all_frames = options.all_frames,
                                 .prints_stalls = !options.if_failed,
                                 .judge = judge_inspection}};
    int wait_status = W_EXITCODE(OUR_FAILURE, 0);
    if (options.exec) {
        wait_status = W_EXITCODE(prepare(&run) ? cudalog_exec(options.program) : OUR_FAILURE, 0);
    } else if ((run.watch.folder = cudalog_folder_create()) != NULL) {
        if (prepare(&run)) {
            cudalog_watch_open(&run.watch);
            run.child = cudalog_supervise(options.program, &run.watch);
            cudalog_watch_close(&run.watch, run.child.wait_status);
            run.watch.folder = cudalog_folder_close(run.watch.folder);
            wait_status = judge(&run);
        }
        cudalog_folder_remove(run.watch.folder);
    }
    cudalog_map_free(&run.watch.speakers);
    return cudalog_end_like(wait_status);
}
