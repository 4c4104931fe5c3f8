/* What a call launches: the kernel, its shape and its arguments. */
#ifndef CUDALOG_TRACK_KERNELS_H
#define CUDALOG_TRACK_KERNELS_H

#include "library/track/calls.h"
#include "library/track/history.h"

/* Maps its table, before anything else here. False if there is no memory. */
bool cudalog_kernels_map(void);

/* After a call that has handed out kernels. */
void cudalog_kernels_note(const cudalog_driver_call *call);

/* Before code is unloaded, since its handles may go to other kernels. */
void cudalog_kernels_forget(void);

/* These two need a history, and no lock held. */

/* Its place in the history's `kernels`. `name` is NULL unless the source of calls knows it. */
uint32_t cudalog_kernel_of(const cudalog_kernel_call *call, const char *name);

/* Fills in an operation's kernel, shape and arguments. Its `work` says which ring gets those. */
void cudalog_describe_kernel(const cudalog_kernel_call *call, const char *name,
                             cudalog_operation *operation);

#endif
