/* The call site of a launch or an allocation. A capture takes as long as ten launches, so each
 * stack is captured once, and then recognised. */
#ifndef CUDALOG_TRACK_SITES_H
#define CUDALOG_TRACK_SITES_H

#include "library/track/history.h"

#include <cudalog/cudalog.h>

#include <stdbool.h>

/* How stacks are captured: core/call_site.h, and the dispatch lock that it needs. */
typedef struct cudalog_capturer {
    bool (*lock)(void);
    void (*capture)(cudalog_record *stacks, const void *source_address);
    void (*unlock)(void);
} cudalog_capturer;

/* Maps its tables, before anything else here. False if there is no memory. */
bool cudalog_sites_map(void);

void cudalog_sites_capture_with(const cudalog_capturer *capturer);

/* The site of this thread's call into the module that holds `address`, or zeros. `call` is any
 * number that helps to tell calls apart, and `launches` says whether it launches. Needs a history,
 * and no lock held. */
cudalog_track_site cudalog_site_into(const void *address, uint64_t call, bool launches);

/* The same for the driver. */
static inline cudalog_track_site cudalog_site_here(uint64_t call, bool launches) {
    return cudalog_site_into(NULL, call, launches);
}

#endif
