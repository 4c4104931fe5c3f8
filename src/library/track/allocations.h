/* Writes allocations into the history. All of it needs a history, and no lock held. */
#ifndef CUDALOG_TRACK_ALLOCATIONS_H
#define CUDALOG_TRACK_ALLOCATIONS_H

#include "library/track/calls.h"
#include "library/track/history.h"

/* The bytes that a call asks for, or 0, and the device that it wants them on. */
uint64_t cudalog_requested_bytes(const cudalog_driver_call *call, int32_t *device);

/* As a call on memory is entered, and at its exit if it succeeded. */
void cudalog_allocation_begin(const cudalog_driver_call *call);
void cudalog_allocation_end(const cudalog_driver_call *call);

void cudalog_allocations_end_context(uint64_t context);

/* These two need the tracking lock instead. */
void cudalog_add_allocation(cudalog_allocation allocation);
void cudalog_release_tensor(uint64_t address);

#endif
