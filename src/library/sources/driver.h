/* Finds the driver, and hooks and unhooks its log.
 *
 * NVIDIA documents neither the callback's thread nor its locking. What follows was seen with the
 * Linux drivers for CUDA 12.9 to 13.2. We rely on it for good results, never for memory safety.
 *
 * - The driver calls back on the failing thread, under one recursive lock for the whole process. It
 *   releases that between lines, so the lines of different threads interleave.
 * - It passes on the runtime library's lines too, and names in them are raw: they may hold
 *   newlines, escape codes and invalid UTF-8.
 * - It enters the callback again when a CUDA call fails in there, and does not restore errno.
 * - In exit handlers that were registered before cuInit, every call returns 4.
 * - It keeps its last 100 lines whether or not anyone listens, in the form of its own log file (see
 *   command/input/parts.h). A dump of them may open with a notice that some were lost. */
#ifndef CUDALOG_SOURCES_DRIVER_H
#define CUDALOG_SOURCES_DRIVER_H

#include "library/os/system.h"
#include "library/sources/line.h"

/* Enters the loader until it has succeeded once, so call it with no cudalog lock held. */
cudalog_status cudalog_driver_load(void);

/* As cuDriverGetVersion gives it (13020), or 0 if unknown. */
int32_t cudalog_driver_version(void);

/* Whether cuInit has succeeded in this process. It logs nothing. */
bool cudalog_driver_was_initialised(void);

/* Some address in the loaded driver's code. */
void *cudalog_driver_address(void);

/* Whether the line that the driver is passing on comes from the CUDA runtime library. */
bool cudalog_runtime_is_logging(void);

/* Both are idempotent, need a loaded driver, and are serialised by the caller. They wait for any
 * running callback, so the caller holds no lock that the listener takes. After an unhook the
 * listener may still be called: the caller keeps a gate of its own. */
cudalog_status cudalog_driver_hook(cudalog_listener listener);
void cudalog_driver_unhook(void);

/* For a module that is being unloaded: also where it cannot unhook, as in a forked child, the
 * listener is not called again. */
void cudalog_driver_forget_us(void);

/* The driver numbers its lines from 0. These need a loaded driver, take its log lock, and are
 * serialised by the caller. Where that lock may be held for good, as after a fork, they fail. */

/* Gives the number that the next line will have. */
bool cudalog_driver_next_line(uint32_t *number);

/* Gives the lines from *number on that the driver still has, as text, and moves *number past them.
 */
bool cudalog_driver_dump(uint32_t *number, char *text, size_t size);

void cudalog_driver_after_fork(void);

#endif
