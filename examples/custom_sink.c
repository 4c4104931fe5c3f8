/* A sink of your own. It runs under the driver's lock, so it only formats and writes. */
#include "provoke.h"

#include <cudalog/cudalog.h>

#include <stdio.h>
#include <unistd.h>

static int write_incident(void *state, const cudalog_record *incident) {
    const int *const fd = state;
    char what[2048];
    char text[sizeof what + 32];
    cudalog_record_describe(incident, what, sizeof what); /* what failed, why, and the hint */
    const int length = snprintf(text, sizeof text, "my sink heard: %s\n", what);
    return write(*fd, text, (size_t)length) == length ? 0 : -1;
}

int main(void) {
    static int fd = STDOUT_FILENO;
    const cudalog_sink_vtable vtable = {.size = sizeof vtable, .write = write_incident};
    const cudalog_route route = {.size = sizeof route, .kinds = CUDALOG_KIND_INCIDENT};
    cudalog_sink *sink;
    cudalog_status status = cudalog_sink_create(&vtable, &fd, &sink);
    if (status == CUDALOG_OK) {
        status = cudalog_add_sink(sink, &route);
    }
    if (status == CUDALOG_OK) {
        status = cudalog_register();
    }
    if (status != CUDALOG_OK) {
        (void)fprintf(stderr, "%s\n", cudalog_status_string(status));
        return 1;
    }
    provoke_cuda_error();
    cudalog_unregister();
    cudalog_sink_destroy(sink);
    return 0;
}
