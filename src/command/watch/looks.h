/* A *look* is an inspection of the watched job. One is made at a time. */
#ifndef CUDALOG_WATCH_LOOKS_H
#define CUDALOG_WATCH_LOOKS_H

#include "command/watch/watchers.h"

void cudalog_start_look(const cudalog_watch *watch, cudalog_occasion occasion);
bool cudalog_is_looking(void);

/* As a watcher's `serve` and `finish`. */
int cudalog_serve_look(const cudalog_watch *watch);
void cudalog_finish_looks(const cudalog_watch *watch);

/* Work has finished, so the last look may no longer hold. */
void cudalog_note_resumption(const cudalog_watch *watch);

/* A CUDA process has gone, so a look that is under way may see a job that is only ending. */
void cudalog_note_going(void);

/* The last quiet look is only kept, until the job fails or this is called. */
void cudalog_log_quiet_look(const cudalog_watch *watch);

/* True once, some time after a look for --stall that found the whole job moving. */
bool cudalog_stall_proved_moving(void);

#endif
