/* Reads back what tracking added to an incident: see library/record/tracked.h. */
#ifndef CUDALOG_INPUT_TRACKED_H
#define CUDALOG_INPUT_TRACKED_H

#include "command/input/stacks.h"
#include "library/record/tracked.h"

typedef struct cudalog_parsed_tracked {
    cudalog_tracked_room room;
    cudalog_stacks of_launches[CUDALOG_MAX_LAUNCHES];
    cudalog_stacks of_holders[CUDALOG_MAX_HOLDERS];
    cudalog_stacks of_pointer[2];
    cudalog_argument arguments[CUDALOG_MAX_ARGUMENTS];
} cudalog_parsed_tracked;

/* NULL if there is nothing. The strings stay where they were read. `parts` is "| PART | PART", and
 * is changed. Unless the hint followed them, the line may have been cut before the guilty launch,
 * and so none is read. */
const cudalog_tracked *cudalog_read_text_tracked(char *parts, bool hint_followed,
                                                 cudalog_parsed_tracked *out);

static inline cudalog_tracked *cudalog_empty_tracked(cudalog_tracked_room *room) {
    room->tracked = (cudalog_tracked){
        .launches = room->launches, .launch_unknown = "", .holders = room->holders, .device = -1};
    return &room->tracked;
}

static inline const cudalog_tracked *cudalog_unless_empty(const cudalog_tracked *tracked) {
    return tracked->launch_count + tracked->requested_bytes != 0 ||
                   tracked->launch_unknown[0] != '\0' || tracked->released != CUDALOG_NOT_RELEASED
               ? tracked
               : NULL;
}

#endif
