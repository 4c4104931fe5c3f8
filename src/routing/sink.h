/* A sink, its route, and the calls into it. */
#ifndef CUDALOG_ROUTING_SINK_H
#define CUDALOG_ROUTING_SINK_H

#include <cudalog/cudalog.h>

#include <stdatomic.h>

typedef enum cudalog_trait {
    /* Its code and state are ours, so it is safe to call after the host's exit handlers ran. */
    CUDALOG_BUILT_IN = 1,
    /* Its `write` is CUDALOG_IN_MEMORY, and is called at once. Its `flush` rewrites a file, and a
     * worker calls that whenever records have come. The two may run at the same time. */
    CUDALOG_PUBLISHES = 2,
    /* It hears nothing while a route that is not passive exists. */
    CUDALOG_LAST_RESORT = 4,
    /* Its `write` reaches no cancellation point. */
    CUDALOG_IN_MEMORY = 8
} cudalog_trait;

/* One thread's counts for one route, so each count has one writer at a time. */
typedef struct cudalog_tally {
    _Atomic uint64_t offered, delivered, filtered, failed, dropped, failed_flushes;
} cudalog_tally;

static inline void cudalog_count(_Atomic uint64_t *count) {
    atomic_store_explicit(count, atomic_load_explicit(count, memory_order_relaxed) + 1,
                          memory_order_relaxed);
}

struct cudalog_sink {
    cudalog_sink_vtable vtable;
    void *state;
    unsigned traits;
    cudalog_route default_route;

    /* The route. It changes under the control and dispatch locks together. */
    bool leaving;        /* a remove has begun, so it is offered nothing more */
    atomic_bool retired; /* the host is exiting, and its state may be gone */
    cudalog_route route;
    struct cudalog_worker *worker;
    struct cudalog_repeats *repeats;
    _Atomic(cudalog_sink *) next;

    /* Each is written all the time, so it is kept off the cache lines that others read. */
    char before[64];
    cudalog_tally tally; /* guarded by the dispatch lock */
    char between[64];
    cudalog_tally worker_tally;
};

bool cudalog_route_read(cudalog_route *ours, const cudalog_route *theirs);

/* As cudalog_sink_create, for a built-in sink. After an error it has destroyed `state`. */
cudalog_status cudalog_builtin_create(const cudalog_sink_vtable *vtable, void *state,
                                      unsigned traits, cudalog_sink **out);

/* The start of every built-in create function. Returns false if `out` is NULL. */
bool cudalog_builtin_begin(cudalog_sink **out);

/* The sink's state, if it is of the same type as `vtable`; else NULL. */
void *cudalog_sink_state(const cudalog_sink *sink, const cudalog_sink_vtable *vtable);

/* For a sink that is not added. */
void cudalog_sink_free(cudalog_sink *sink);

/* These call the sink and count the result. The caller has set cudalog_self.in_sink. */
void cudalog_sink_write(const cudalog_sink *sink, const cudalog_record *record,
                        cudalog_tally *tally);
void cudalog_sink_flush(const cudalog_sink *sink, cudalog_tally *tally);

/* A notice from this thread, now, with the given NUL-terminated text. */
cudalog_record cudalog_notice(const char *text, size_t length, uint64_t count);

#endif
