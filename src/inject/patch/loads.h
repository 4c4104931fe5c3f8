/* Tells when one of NVIDIA's libraries is loaded, before the program can call it.
 *
 * The loader has no notice of a load for a library that is itself loaded late, and a timer would
 * miss the first calls. But the start-up code of every shared library calls gprof's hook, if
 * anything in the global scope defines it. That call comes before the library's constructors, when
 * it cannot yet be used, so we swap its last constructor for one that also tells us. */
#ifndef CUDALOG_INJECT_PATCH_LOADS_H
#define CUDALOG_INJECT_PATCH_LOADS_H

#include <stdbool.h>

#define CUDALOG_LOAD_HOOK "__gmon_start__"

typedef struct cudalog_awaited {
    const char *prefix; /* of the library's file name */
    /* Runs after the library's constructors, perhaps under the loader's lock, and perhaps more than
     * once for a library. The handle is the hook's to close. */
    void (*hook)(void *library);
    bool at_once; /* the hook calls nothing in the library, and so runs before its constructors */
} cudalog_awaited;

/* From now on, hooks each as it comes. Call it once, with a list that lasts and ends in a NULL
 * prefix. `missed` is called if a load may go unnoticed. */
void cudalog_await_libraries(const cudalog_awaited *list, void (*missed)(void));

/* For gprof's hook to call, with its return address. */
void cudalog_follow_constructors(const void *caller);

#endif
