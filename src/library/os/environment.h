#ifndef CUDALOG_OS_ENVIRONMENT_H
#define CUDALOG_OS_ENVIRONMENT_H

#include "library/base/value.h"

#include <stdlib.h>

/* In UTF-8, or NULL. A set-user-ID program has none, so that it takes no paths from its caller. */
const char *cudalog_variable(const char *name);

static inline cudalog_value cudalog_value_from_environment(const char *name) {
    return cudalog_value_of(cudalog_variable(name));
}

#endif
