/* This process's own history: making it, its lock, and the names and frames in it. */
#ifndef CUDALOG_TRACK_STORE_H
#define CUDALOG_TRACK_STORE_H

#include "library/os/clock.h"
#include "library/track/history.h"

#include <cudalog/cudalog.h>

/* Is lent the descriptor of a new history, on the thread that makes it, or -1 if that failed. */
typedef void (*cudalog_history_taker)(int fd);

/* Maps its tables, before anything else here. False if there is no memory. */
bool cudalog_store_map(void);

/* Once, before the first open. `taker` may be NULL. */
void cudalog_store_start(cudalog_history_taker taker);

/* Makes the history at the first call. That waits for the program's first use of a GPU, so that
 * each process that is forked before it gets its own. NULL if it could not be made, and in a child
 * forked afterwards, which cannot use CUDA. */
cudalog_track_history *cudalog_store_open(void);

extern _Atomic(cudalog_track_history *) cudalog_own_history;

/* The same, but NULL before it was made. */
static inline cudalog_track_history *cudalog_store_history(void) {
    return cudalog_own_history;
}

/* The first reason stays. Needs a history. */
void cudalog_store_go_blind(cudalog_blindness reason);

/* The tracking lock guards the history, apart from what is atomic there. It is last in the lock
 * order (os/lock.h), and nothing waits or calls the driver while holding it. */
void cudalog_store_lock(void);
bool cudalog_store_lock_until(cudalog_deadline deadline);
void cudalog_store_unlock(void);

/* The rest need that lock, and a history. */

/* Numbers the calls, from 1. */
uint64_t cudalog_store_take_number(void);
uint64_t cudalog_store_next_number(void);

/* Its place in `names`, or 0 once that is full. Equal texts share one place. */
uint32_t cudalog_store_name(const char *text);

/* The record's stacks. One that finds no room is 0, never cut short. */
cudalog_track_site cudalog_store_site(const cudalog_record *stacks);

#endif
