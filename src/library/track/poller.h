/* The *poller* is a thread that asks the driver which marks have been passed. It must ask while the
 * work runs, since after a fault every event gives only the fault's code.
 *
 * The query that meets a fault blocks for long, and so does any in which the process is stopped or
 * throttled. Only the first tells when the fault came. So a second thread, the *timekeeper*, notes
 * whether the process ran on.
 *
 * Both start with the first mark. The poller sleeps while none is ahead of a lane, and ends at
 * exit. All of this needs a history, and no lock held. */
#ifndef CUDALOG_TRACK_POLLER_H
#define CUDALOG_TRACK_POLLER_H

#include <stdbool.h>
#include <stdint.h>

/* After each new mark. */
void cudalog_poller_wake(void);

/* Polls on this thread. If another is doing so, only a patient one waits, for a limited time. */
void cudalog_poll_now(bool is_patient);

/* After a call that waited for the GPU, in case the process dies before the next poll. It does
 * nothing while such calls come too fast. */
void cudalog_poll_after_wait(void);

/* No event is asked about between these two, so a context may end. Pauses may overlap. */
void cudalog_poller_pause(void);
void cudalog_poller_resume(uint64_t ended_context); /* or 0 */

#endif
