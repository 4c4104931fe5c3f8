/* The names of C++ functions, made readable. */
#ifndef CUDALOG_FRAMES_NAMES_H
#define CUDALOG_FRAMES_NAMES_H

#include "command/common/pool.h"

#include <stdbool.h>
#include <stddef.h>

enum {
    CUDALOG_FUNCTION_SIZE = 4096
};

/* Any other name is copied as it is. */
void cudalog_demangle(const char *name, char out[CUDALOG_FUNCTION_SIZE]);

/* Makes a demangled name fit in `width` bytes, by leaving out as little as it can of the return
 * type, anonymous namespaces, the template arguments and the parameters. */
void cudalog_shorten(const char *name, size_t width, char out[CUDALOG_FUNCTION_SIZE]);

/* The types of a kernel's parameters, in the pool. None if its symbol does not have them. */
cudalog_texts cudalog_parameters_of(const char *symbol);

/* Whether a function's name, as an assert prints it, is that of the kernel. */
bool cudalog_is_function_of_kernel(const char *function, const char *symbol);

#endif
