/* Zeroed memory for the large tables. As static data they would count against every host's
 * `ulimit -d`, and be resident under mlockall, whether or not they are used. */
#ifndef CUDALOG_OS_PAGES_H
#define CUDALOG_OS_PAGES_H

#include <stdatomic.h>
#include <stddef.h>

enum {
    CUDALOG_SMALLEST_PAGE = 4096
};

/* Starts as NULL. */
typedef _Atomic(void *) cudalog_pages;

void *cudalog_map_pages(cudalog_pages *pages, size_t size);

/* Maps them at the first call. NULL if there is no memory, and the next call then tries again. It
 * takes no lock, makes no malloc and keeps errno, so it is safe in the driver's callback. */
static inline void *cudalog_pages_of(cudalog_pages *pages, size_t size) {
    void *const mapped = atomic_load_explicit(pages, memory_order_acquire);
    return mapped != NULL ? mapped : cudalog_map_pages(pages, size);
}

/* Unmaps the first 16 that were mapped, which are all that a plugin's copy has as a rule. It is for
 * unloading, when no thread runs our code. */
void cudalog_unmap_tables(void);

#endif
