/* GPU core dumps: turning them on, and finding those that this run's processes wrote. */
#ifndef CUDALOG_CLI_RUN_DUMPS_H
#define CUDALOG_CLI_RUN_DUMPS_H

#include "command/cli/run/options.h"
#include "command/common/pool.h"

typedef struct cudalog_dumps {
    uint64_t since_ns; /* older files are from another run */
    char *kept_glob;   /* matches what this run puts in the user's folder, on any host; or NULL */
    bool discarded;    /* they go to our private folder */
} cudalog_dumps;

/* Does what --kernel-faults asks, if it was given. `folder` is the private one, or NULL. Returns
 * false, having said why, if it cannot. Free `kept_glob` afterwards. */
bool cudalog_dumps_prepare(const cudalog_run_options *options, const char *folder,
                           cudalog_dumps *out);

/* The rest is in the pool. The path of each dump, once. */
cudalog_texts cudalog_find_dumps(const cudalog_dumps *dumps, const char *folder);

/* A sentence on what is known to have kept a dump from being written, or "". */
const char *cudalog_dumps_why_none(const cudalog_dumps *dumps, const char *folder);

/* Makes a folder that the user named for files to keep, with its parents. Returns its absolute path
 * to free, or NULL, having said why it cannot be written to. */
char *cudalog_make_kept_folder(const char *name);

#endif
