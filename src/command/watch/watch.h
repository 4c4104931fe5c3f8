/* While the program runs, the command keeps a *watch*: the list of the watched processes that are
 * alive. What it sees of them, it writes down as observations. */
#ifndef CUDALOG_WATCH_WATCH_H
#define CUDALOG_WATCH_WATCH_H

#include "command/watch/watchers.h"

void cudalog_watch_open(cudalog_watch *watch);

/* To be called when its `epoll` is readable, or the milliseconds that it last returned have passed.
 * -1 is for ever. */
int cudalog_watch_serve(cudalog_watch *watch);

void cudalog_watch_close(cudalog_watch *watch, int wait_status);

#endif
