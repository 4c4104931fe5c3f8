/* The last N records, for the memory and trace sinks. Any thread may call these. */
#ifndef CUDALOG_SINKS_RECENT_H
#define CUDALOG_SINKS_RECENT_H

#include "library/os/thread.h"
#include "library/routing/ring.h"

#include <cudalog/sinks.h>

#include <stdatomic.h>

/* Guarded by the lock in recent.c. The ends are atomic only so that a forked child finds them in
 * step with the ring. */
typedef struct cudalog_recent {
    cudalog_ring ring;
    cudalog_thread_name *threads; /* NULL, or for each place in the ring its thread's name */
    _Atomic uint64_t first;
    _Atomic uint64_t end;
} cudalog_recent;

void cudalog_recent_add(cudalog_recent *recent, const cudalog_record *record);
void cudalog_recent_clear(cudalog_recent *recent);

/* As cudalog_memory_visit or, with `remove`, cudalog_memory_drain. Where names are kept, `thread`
 * is set to that of each record's thread before the record is visited. */
void cudalog_recent_walk(cudalog_recent *recent, bool remove, cudalog_visitor visit, void *context,
                         cudalog_thread_name *thread);

void cudalog_recent_after_fork(void);

#endif
