/* A fixture that fails any test which caused a primary incident, even one that swallowed the error.
 * set_up and tear_down fit any test framework. */
#include "provoke.h"

#include <cudalog/sinks.h>

#include <stdio.h>

static cudalog_sink *incidents;

static bool set_up(void) {
    const cudalog_route route = {.size = sizeof route,
                                 .min_severity = CUDALOG_SEVERITY_ERROR,
                                 .kinds = CUDALOG_KIND_INCIDENT};
    return cudalog_memory_sink_create(NULL, &incidents) == CUDALOG_OK &&
           cudalog_add_sink(incidents, &route) == CUDALOG_OK && cudalog_acquire() == CUDALOG_OK;
}

/* A follow-on fails the test too: a flood of them may have pushed out the primary before them. */
static int complain(void *clean, const cudalog_record *incident) {
    char text[2048];
    cudalog_record_describe(incident, text, sizeof text);
    printf("  %s\n", text);
    *(bool *)clean = false;
    return 0;
}

static bool tear_down(void) {
    bool clean = true;
    cudalog_flush();
    cudalog_memory_drain(incidents, complain, &clean);
    cudalog_release();
    cudalog_sink_destroy(incidents);
    return clean;
}

static bool run(const char *name, void (*test)(void)) {
    if (!set_up()) {
        printf("FAIL %s: the driver's log cannot be watched\n", name);
        return false;
    }
    test();
    const bool passed = tear_down();
    printf("%s %s\n", passed ? "PASS" : "FAIL", name);
    return passed;
}

static void swallows_an_error(void) {
    provoke_cuda_error();
}

static void makes_no_mistake(void) {
}

int main(void) {
    bool passed = run("swallows_an_error", swallows_an_error);
    passed &= run("makes_no_mistake", makes_no_mistake);
    return passed ? 0 : 1;
}
