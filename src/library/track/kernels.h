/* The name of what a call launches. */
#ifndef CUDALOG_TRACK_KERNELS_H
#define CUDALOG_TRACK_KERNELS_H

#include "library/track/calls.h"

/* Maps its table, before anything else here. False if there is no memory. */
bool cudalog_kernels_map(void);

/* After a call that has handed out kernels. */
void cudalog_kernels_note(const cudalog_driver_call *call);

/* Before code is unloaded, since its handles may go to other kernels. */
void cudalog_kernels_forget(void);

/* Its place in the history's `names`. Needs a history, and no lock held. */
uint32_t cudalog_kernel_of(const cudalog_driver_call *call);

#endif
