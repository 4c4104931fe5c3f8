#ifndef CUDALOG_INJECT_OWN_SINK_H
#define CUDALOG_INJECT_OWN_SINK_H

#include <cudalog/cudalog.h>

/* Adds a sink with no state, for the life of the process. */
static inline void cudalog_add_own_sink(const cudalog_sink_vtable *vtable,
                                        const cudalog_route *route) {
    cudalog_sink *sink;
    if (cudalog_sink_create(vtable, NULL, &sink) == CUDALOG_OK &&
        cudalog_add_sink(sink, route) != CUDALOG_OK) {
        cudalog_sink_destroy(sink);
    }
}

#endif
