/* The parts of `cudalog run`, before and after its program runs. */
#ifndef CUDALOG_CLI_RUN_PARTS_H
#define CUDALOG_CLI_RUN_PARTS_H

#include "command/cli/run/child.h"

/* attach.c: getting the injected library into the program and its descendants. */

typedef enum cudalog_attachment {
    CUDALOG_ATTACH_NONE,
    CUDALOG_ATTACH_INJECTION, /* the driver loads it, in a process that starts CUDA */
    CUDALOG_ATTACH_PRELOAD    /* the loader does, in every process */
} cudalog_attachment;

/* Sets the environment for the way that is `wanted`, or with NONE for the best one. Returns the way
 * taken, or NONE, having said why. `with_front`: the driver's calls are to be followed too. */
cudalog_attachment cudalog_attach(cudalog_attachment wanted, bool with_front);

/* options.c */

typedef struct cudalog_run_options {
    char **program; /* and its arguments; NULL if there is nothing to run */
    bool exec;
    uint32_t error_exitcode;   /* 0: none */
    cudalog_attachment attach; /* NONE: whichever is best */
    bool if_failed;
    bool all_frames;
    bool kernel_faults;
    uint64_t stall_ns;         /* 0: none */
    const char *dump_folder;   /* or NULL */
    const char *module_folder; /* or NULL */
} cudalog_run_options;

/* Flags that configure outputs go into the environment, which is how they reach every descendant.
 * Where there is nothing to run, returns the exit status. */
int cudalog_run_options_parse(int argc, char **argv, cudalog_run_options *out);

/* dumps.c: GPU core dumps: turning them on, and finding those that this run's processes wrote. */

typedef struct cudalog_dumps {
    uint64_t since_ns;        /* older files are from another run */
    const char *kept_pattern; /* the driver's, if they go to the user's folder; or NULL */
    bool discarded;           /* they go to our private folder */
} cudalog_dumps;

/* Does what --kernel-faults asks, if it was given. `folder` is the private one, or NULL. Returns
 * false, having said why, if it cannot. */
bool cudalog_dumps_prepare(const cudalog_run_options *options, const char *folder,
                           cudalog_dumps *out);

/* The rest is in the pool. The path of each dump, once. */
cudalog_texts cudalog_find_dumps(const cudalog_dumps *dumps, const char *folder);

/* A sentence on what is known to have kept a dump from being written, or "". */
const char *cudalog_dumps_why_none(const cudalog_dumps *dumps, const char *folder);

/* Makes a folder that the user named for files to keep, with its parents. Returns its absolute
 * path, or NULL, having said why it cannot be written to. */
const char *cudalog_make_kept_folder(const char *name);

/* summary.c: what the command says once the program has ended. */

/* One run of a program: how it was set up, and how it ended. */
typedef struct cudalog_run {
    const cudalog_run_options *options;
    uint64_t began_ns;
    cudalog_attachment attachment;
    cudalog_dumps dumps;
    cudalog_watch watch;
    cudalog_child child;
} cudalog_run;

/* Takes a cudalog_run. Says nothing of a healthy one. Returns 0 if it passes --error-exitcode. */
int cudalog_sum_up(const void *context);

#endif
