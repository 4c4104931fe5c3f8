/* A Python module that needs nothing from Python, so it loads where the interpreter is private.
 * Importing it fails a driver call, and then fails itself. */
#include "calls.h"

void *PyInit_failing_module(void);

void *PyInit_failing_module(void) {
    fail_call();
    return NULL;
}
