/* Gets at the end of what the program writes to stderr, without its noticing.
 *
 * A file is read back. In a pipe's place the program gets one of ours, and a process of ours, the
 * *forwarder*, passes on what comes for as long as anything writes there. A terminal or a socket is
 * left alone, since both ends could tell. */
#ifndef CUDALOG_CLI_RUN_OUTPUT_H
#define CUDALOG_CLI_RUN_OUTPUT_H

#include <stdbool.h>
#include <sys/types.h>

typedef struct cudalog_output_tap {
    off_t start;     /* in a file; else -1 */
    pid_t forwarder; /* or 0, and then none of the rest is set */
    int programs_end;
    int channel;
    int tail;
} cudalog_output_tap;

/* All signals must be blocked. `arguments` is any tail of main's argv. */
cudalog_output_tap cudalog_tap_output(char **arguments);

/* In the program's process, before exec. */
void cudalog_enter_tap(const cudalog_output_tap *tap);

/* Once the program has started, or could not. */
void cudalog_leave_tap(const cudalog_output_tap *tap);

/* Once it has ended. What it wrote has been passed on when this returns. Gives a descriptor from
 * which to read the last 4 MB, if they are `wanted` and to be had; else -1. */
int cudalog_close_tap(const cudalog_output_tap *tap, bool wanted);

#endif
