/* What the command says once the program has ended. */
#ifndef CUDALOG_CLI_RUN_SUMMARY_H
#define CUDALOG_CLI_RUN_SUMMARY_H

#include "command/cli/run/child.h"
#include "command/cli/run/dumps.h"

/* One run of a program: how it was set up, and how it ended. */
typedef struct cudalog_run {
    const cudalog_run_options *options;
    cudalog_attachment attachment;
    cudalog_dumps dumps;
    cudalog_watch watch;
    cudalog_child child;
} cudalog_run;

/* Says nothing about a healthy run. Returns 0 if the run passes --error-exitcode. */
int cudalog_sum_up(const cudalog_run *run);

#endif
