/* What the history says about an incident. */
#ifndef CUDALOG_TRACK_EVIDENCE_H
#define CUDALOG_TRACK_EVIDENCE_H

#include "library/record/tracked.h"
#include "library/track/calls.h"

/* Maps its tables, before anything else here. False if there is no memory. */
bool cudalog_evidence_map(void);

/* As a call is entered, keeps the arguments that would explain its failure. Needs no lock held. */
void cudalog_evidence_note_arguments(const cudalog_driver_call *call);

/* For an incident of this thread's call that is returning. NULL if there is nothing to say. The
 * callers and arguments that it points to last for ever. */
const cudalog_tracked *cudalog_evidence_for(const cudalog_record *incident,
                                            cudalog_tracked_room *room);

#endif
