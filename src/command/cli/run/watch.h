/* Keeps the watch (watcher.h), and calls the watchers. */
#ifndef CUDALOG_CLI_RUN_WATCH_H
#define CUDALOG_CLI_RUN_WATCH_H

#include "command/cli/run/watcher.h"

void cudalog_watch_open(cudalog_watch *watch, const cudalog_run_options *options,
                        const char *folder);

/* To be called when its `epoll` is readable, or the milliseconds that it last returned have passed.
 * -1 is for ever. */
int cudalog_watch_serve(cudalog_watch *watch);

void cudalog_watch_close(cudalog_watch *watch, int wait_status);

#endif
