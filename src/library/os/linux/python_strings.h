/* The text of Python's string objects. */
#ifndef CUDALOG_OS_LINUX_PYTHON_STRINGS_H
#define CUDALOG_OS_LINUX_PYTHON_STRINGS_H

#include "library/os/linux/python_layouts.h"
#include "library/os/python_stack.h"

#include <stddef.h>

/* Cut at PATH_MAX characters. Not reentrant. */
const char *cudalog_keep_python_string(const cudalog_python_layout *layout, const char *object,
                                       cudalog_python_keep keep);

#endif
