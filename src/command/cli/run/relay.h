#ifndef CUDALOG_CLI_RUN_RELAY_H
#define CUDALOG_CLI_RUN_RELAY_H

#include "library/os/clock.h"

#include <signal.h>
#include <stddef.h>
#include <sys/types.h>

/* Passes the command's signals on to the program, and stops the command when the program stops.
 * Only a stop makes a call wait, so one loop can serve this and other sources of events.
 *
 * The program stays in our process group, so the terminal and job control treat it as they would
 * without us. That makes a signal ambiguous. One sent to the group (Ctrl-C, mpirun) or to every
 * process of the job (Slurm) has reached the program already; one sent to us alone has not; and
 * nothing in the signal says which. So an idle second child, the witness, is asked whether it got
 * the signal too. */

typedef struct cudalog_witness {
    pid_t pid;
    int channel;
} cudalog_witness;

enum {
    CUDALOG_MOST_HELD_SIGNALS = 256 /* past this, the oldest goes on early */
};

typedef struct cudalog_relay {
    pid_t program;
    int fd; /* can be read while a signal is pending, a child's SIGCHLD included */
    cudalog_witness witness;
    /* Signals that the witness has not had. They wait a moment, oldest first, in case whoever sent
     * them is still working through the job's processes. */
    struct cudalog_held_signal {
        int number;
        bool has_value; /* it came by sigqueue */
        union sigval value;
        cudalog_deadline due;
    } held[CUDALOG_MOST_HELD_SIGNALS];
    size_t held_count;
} cudalog_relay;

/* All signals must be blocked. `arguments` is any tail of main's argv. */
void cudalog_relay_start(cudalog_relay *relay, pid_t program, char **arguments);
void cudalog_relay_end(cudalog_relay *relay);

/* The longest that the caller may wait for `fd`, as poll takes it. */
int cudalog_relay_patience_ms(const cudalog_relay *relay);

/* Does what is due, and returns the signals that have come. It may take a SIGCHLD, so look for
 * ended children afterwards. */
sigset_t cudalog_relay_serve(cudalog_relay *relay);

/* For a child of the command, so that `pkill cudalog` means the command alone. */
void cudalog_drop_name(char **arguments, const char *name);

#endif
