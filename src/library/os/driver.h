/* How NVIDIA's driver is loaded, and what is known of its insides. Where nothing is, as on Windows,
 * nothing is touched. */
#ifndef CUDALOG_OS_DRIVER_H
#define CUDALOG_OS_DRIVER_H

#include <stdbool.h>
#include <stdint.h>

/* Both enter the loader, give NULL if they fail, and leave no error for the host to find. */
void *cudalog_open_driver(void);
void *cudalog_find_in_driver(void *driver, const char *name);

/* Whether the module with this name in the loader counts as part of the driver on a stack. */
bool cudalog_belongs_to_driver(const char *module);

/* The number by which the driver's own copy of the log knows this thread. */
uint64_t cudalog_thread_in_drivers_log(void);

/* The driver holds its log lock while it calls back. A child that is forked just then inherits the
 * lock without the thread, and would hang at its first failing call. The driver alone has that
 * fault for a few nanoseconds of each line. A callback makes it likely, so we mend what we add.
 *
 * The first learns where the driver's static data lies, and enters the loader. The second is for a
 * forked child, if the parent's thread with that id was in the callback. The driver lets a callback
 * call it again, so all that the lock guards is in order. */
void cudalog_log_lock_prepare(const void *in_driver);
void cudalog_log_lock_free(int32_t tid);

/* Keeps a callback from being called again, though its handle cannot be unregistered. */
void cudalog_disarm_callback(void *handle, const void *callback);

#endif
