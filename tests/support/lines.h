/* Driver lines for the stand-in to say. */
#ifndef TESTS_LINES_H
#define TESTS_LINES_H

#include "harness.h"

#define NO_CONTEXT "No CUDA context is current to the calling thread"

/* A failed call, with its cause unless that is NULL. Tests give codes as the log does. Those that
 * recur are 1 invalid value, 2 out of memory, 201 invalid context, 700 illegal address, 900 not
 * allowed in a capture, and 901 capture invalidated. */
static inline void say_call(const char *cause, int code, const char *api) {
    char line[256];
    (void)snprintf(line, sizeof line, "Returning %d (CUDA_ERROR_%d) from %s", code, code, api);
    if (cause != NULL) {
        say(cause);
    }
    say(line);
}

static inline void say_probe(void) {
    say_call(NO_CONTEXT, 201, "cuCtxGetDevice_v2");
}

#endif
