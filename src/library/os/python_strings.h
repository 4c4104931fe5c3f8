/* The text of Python's string objects. */
#ifndef CUDALOG_OS_PYTHON_STRINGS_H
#define CUDALOG_OS_PYTHON_STRINGS_H

#include "library/os/python_layouts.h"

#include <stddef.h>

/* Returns a terminated copy of the name that lasts, and never NULL. */
typedef const char *(*cudalog_python_keep)(const char *utf8, size_t length);

/* Cut at PATH_MAX characters. Not reentrant. */
const char *cudalog_keep_python_string(const cudalog_python_layout *layout, const char *object,
                                       cudalog_python_keep keep);

#endif
