/* Writes operations into the history, each between its two marks. All of it needs a history, and no
 * lock held. */
#ifndef CUDALOG_TRACK_OPERATIONS_H
#define CUDALOG_TRACK_OPERATIONS_H

#include "library/track/calls.h"
#include "library/track/history.h"

/* As an operation's call is entered, and as it returns. */
void cudalog_operation_begin(const cudalog_driver_call *call);
void cudalog_operation_end(const cudalog_driver_call *call);

/* As a call is entered that may hold up its stream, or with none, every stream. */
void cudalog_note_wait(const cudalog_driver_call *call);

/* That of the call which this thread is in, or NULL. Needs the tracking lock. */
const cudalog_operation *cudalog_operation_under_way(void);

#endif
