/* Finds what a module exports, as dlsym would, but without entering the loader. */
#ifndef CUDALOG_OS_LINUX_EXPORTS_H
#define CUDALOG_OS_LINUX_EXPORTS_H

#include "library/os/loader.h"

/* The address of what the module itself defines under this name, or 0. Safe in the driver's
 * callback, if the module cannot be unloaded meanwhile. */
uintptr_t cudalog_find_export(cudalog_place module, const char *name);

#endif
