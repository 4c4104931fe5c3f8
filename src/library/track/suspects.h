/* Looks into the work that may have faulted: at its graphs' kernels, and at their arguments. Like
 * reader.h, it serves any process, and no content makes it read outside the history. */
#ifndef CUDALOG_TRACK_SUSPECTS_H
#define CUDALOG_TRACK_SUSPECTS_H

#include "library/track/reader.h"

/* Set the first four. */
typedef struct cudalog_inquiry {
    const cudalog_track_history *history;
    cudalog_caller (*caller_at)(const cudalog_track_history *history, cudalog_track_site site);
    /* Whether a graph's kernel can be the guilty one. NULL if nothing has named that. */
    bool (*is_named)(const struct cudalog_inquiry *inquiry, const cudalog_operation *kernel);
    const void *name; /* for that function */

    /* Room to work in: the places of `allocations` that are in use, the released ones first. */
    size_t place_count;
    uint16_t places[CUDALOG_TRACK_ALLOCATIONS];
} cudalog_inquiry;

/* Describes each suspect. After a graph come those of its kernels that were given memory which had
 * gone, or failing that, those that are named. `are_all` says that no other launch can be guilty.
 * `arguments` may be NULL. */
void cudalog_describe_suspects(cudalog_inquiry *inquiry, const cudalog_running *suspects,
                               bool are_all, cudalog_tracked_room *room,
                               cudalog_argument arguments[CUDALOG_MAX_ARGUMENTS]);

#endif
