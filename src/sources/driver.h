/* Finds libcuda, and hooks and unhooks its log. */
#ifndef CUDALOG_SOURCES_DRIVER_H
#define CUDALOG_SOURCES_DRIVER_H

#include "sources/line.h"

#define CUDALOG_DRIVER_NAME "libcuda.so.1"

/* Enters the loader until it has succeeded once, so call it with no cudalog lock held. */
cudalog_status cudalog_driver_load(void);

/* As cuDriverGetVersion gives it (13020), or 0 if unknown. */
int32_t cudalog_driver_version(void);

/* Whether cuInit has succeeded in this process. It logs nothing. */
bool cudalog_driver_was_initialised(void);

/* Some address in the loaded driver's code. */
void *cudalog_driver_address(void);

/* Both are idempotent, need a loaded driver, and are serialised by the caller. They wait for any
 * running callback, so the caller holds no lock that the listener takes. After an unhook the
 * listener may still be called: the caller keeps a gate of its own. */
cudalog_status cudalog_driver_hook(cudalog_listener listener);
void cudalog_driver_unhook(void);

void cudalog_driver_after_fork(void);

#endif
