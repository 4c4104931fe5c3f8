/* Remembers the kernels of each graph that can be replayed. It only asks, and changes no graph. All
 * of it needs a history, and no lock held. */
#ifndef CUDALOG_TRACK_GRAPHS_H
#define CUDALOG_TRACK_GRAPHS_H

#include "library/track/calls.h"
#include "library/track/history.h"

/* Maps its tables, before anything else here. False if there is no memory. */
bool cudalog_graphs_map(void);

/* After a launch that was captured. */
void cudalog_graphs_note_capture(const cudalog_driver_call *call);

/* After a call on a graph that succeeded. */
void cudalog_graphs_note_change(const cudalog_driver_call *call);

/* In the history's `captured`; none if they are not known. */
cudalog_track_parts cudalog_kernels_of_graph(uint64_t instance);

#endif
