/* A process can hold two copies of cudalog: one that the program links, and the one that `cudalog
 * run` injects. The injected copy then writes the default outputs, so nothing is printed twice. */
#ifndef CUDALOG_LIFECYCLE_INJECTION_H
#define CUDALOG_LIFECYCLE_INJECTION_H

#include "library/sources/line.h"
#include "library/track/tracker.h"

#define CUDALOG_INJECTION_LIBRARY "libcudalog-inject.so"
#define CUDALOG_INJECTION_VARIABLE "CUDA_INJECTION64_PATH"
#define CUDALOG_MODULES_VARIABLE "CUDALOG_MODULES"
#define CUDALOG_TRACK_VARIABLE "CUDALOG_TRACK"

/* Whether the path names the injected library. */
bool cudalog_is_injection_path(const char *path);

/* Whether LD_PRELOAD names it. */
bool cudalog_injection_is_preloaded(void);

/* Starts the injected copy, if the environment names one, and returns whether it is running. The
 * driver would start it only inside cuInit, too late for earlier lines. Enters the loader. */
bool cudalog_start_injected_copy(void);

/* One of the injected copy's exports, or NULL. It starts that copy too. */
void *cudalog_injected_symbol(const char *name);

/* With --modules, the injected copy loads a failed image a second time, which no copy may count as
 * an error. cudalog_learn_of_reloads asks the injected copy whether such loads can happen, and
 * enters the loader. If they can, cudalog_without_reloads wraps `listener` in one that drops their
 * lines; otherwise it returns `listener` itself. */
void cudalog_learn_of_reloads(void);
cudalog_listener cudalog_without_reloads(cudalog_listener listener);

/* What the injected copy exports as cudalog_injected_tracking_2. The two copies may be of different
 * releases, so that number goes up whenever this struct, or cudalog_tracked_room, changes. */
typedef struct cudalog_injected_tracking {
    const cudalog_tracker *tracker;
    cudalog_status (*start)(void);
} cudalog_injected_tracking;

/* Lets this copy's incidents use the injected copy's tracker, whether or not it has started. NULL
 * if there is no such copy. Enters the loader. */
const cudalog_injected_tracking *cudalog_share_injected_tracker(void);

/* cudalog_register, for the injected copy itself. */
cudalog_status cudalog_register_injected(void);

#endif
