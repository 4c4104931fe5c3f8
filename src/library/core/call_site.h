/* The failing call's stack, as modules and offsets. Symbols are resolved in another process. */
#ifndef CUDALOG_CORE_CALL_SITE_H
#define CUDALOG_CORE_CALL_SITE_H

#include "library/record/record.h"

/* Leaves at most CUDALOG_MAX_FRAMES, and returns how many. Frames of one module must share one copy
 * of its name. */
size_t cudalog_shorten_stack(cudalog_frame *frames, size_t depth);

/* Enters the loader, so call this with no lock held, before any capture. */
void cudalog_call_sites_prepare(void);

/* The rest need the dispatch lock, inside a source's callback. */

/* Sets the incident's frames, which last until the next capture; the names in them last for ever.
 * They begin with the caller of the module that holds `source_address`. */
void cudalog_call_site_capture(cudalog_record *incident, const void *source_address);

/* One of the two is set: an address in the source, or the return address of the first frame. */
typedef struct cudalog_stack_start {
    const void *source;
    const void *caller;
} cudalog_stack_start;

/* The same from either start. `with_caller` also finds the first frame outside NVIDIA's code. */
void cudalog_call_site_from(cudalog_record *incident, cudalog_stack_start start, bool with_caller);

#endif
