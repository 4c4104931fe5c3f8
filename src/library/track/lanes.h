/* Puts marks on streams, and finds out which have been passed. history.h defines both, and lanes.
 * All of it needs a history.
 *
 * Only the thread that has claimed a lane adds marks to it, and only one that polls takes them off.
 * So the two need no lock between them. */
#ifndef CUDALOG_TRACK_LANES_H
#define CUDALOG_TRACK_LANES_H

#include "library/track/history.h"

#include <stdbool.h>

/* Maps its tables, before anything else here. False if there is no memory. */
bool cudalog_lanes_map(void);

/* Finds this thread's lane on the stream, or gives it one, and keeps it until cudalog_lane_leave.
 * False if every lane is busy. Needs the tracking lock. */
bool cudalog_lane_claim(const cudalog_track_stream *stream, uint32_t *index);
void cudalog_lane_leave(uint32_t index);

/* Puts a mark on the lane's stream, and returns the driver's result. Needs no lock held. */
int cudalog_lane_mark(uint32_t index, uint64_t stream, uint64_t number);

/* Whether it has more marks ahead of it than a stream can queue, and so has gone unpolled. */
bool cudalog_lane_is_overdue(uint32_t index);

bool cudalog_any_lane_is_behind(void);

/* These three need the poll lock (poller.c). */

/* Asks how far each lane has got. Returns 0, or the driver's error. */
int cudalog_lanes_poll(void);

/* Whether the last poll left one behind where it had been. */
bool cudalog_any_lane_stood_still(void);

/* Its events are gone, and its work counts as finished. Needs the tracking lock too. */
void cudalog_lanes_end_context(uint64_t context);

#endif
