/* Running the program as if nothing stood between it and its caller. */
#ifndef CUDALOG_CLI_RUN_CHILD_H
#define CUDALOG_CLI_RUN_CHILD_H

#include "command/watch/watchers.h"

/* Becomes the program. Returns a shell's status (127 or 126) if it cannot, having said why. */
int cudalog_exec(char **program);

typedef struct cudalog_child {
    bool started; /* if not, we have said why */
    int wait_status;
    int output; /* the end of its stderr to read, if it failed; or -1 */
} cudalog_child;

/* Runs the program, keeps the watch, and passes signals on. They stay blocked afterwards, so
 * that a late one does not cost the summary. */
cudalog_child cudalog_supervise(char **program, cudalog_watch *watch);

/* After that: does `work` in a process of its own, which Ctrl-C ends wherever it is. Gives its
 * result as waitpid does. */
int cudalog_run_interruptibly(int (*work)(const void *context), const void *context);

/* Dies of the same signal as the program did, or else returns its exit status. */
int cudalog_end_like(int wait_status);

#endif
