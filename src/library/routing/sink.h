/* A sink, its route, and the calls into it. */
#ifndef CUDALOG_ROUTING_SINK_H
#define CUDALOG_ROUTING_SINK_H

#include "library/record/status.h"
#include "library/routing/repeats.h"
#include "library/routing/stats.h"

typedef enum cudalog_trait {
    /* Its code and state are ours, so it is safe to call after the host's exit handlers ran. */
    CUDALOG_BUILT_IN = 1,
    /* Its `write` is CUDALOG_IN_MEMORY, and is called at once. Its `flush` rewrites a file, and a
     * worker calls that whenever records have come. The two may run at the same time. */
    CUDALOG_PUBLISHES = 2,
    /* It hears nothing while a route that is not passive exists. */
    CUDALOG_LAST_RESORT = 4,
    /* Its `write` reaches no cancellation point. */
    CUDALOG_IN_MEMORY = 8,
    /* Its `flush` writes down that the process has started CUDA, or is ending, and nothing else. */
    CUDALOG_TELLS_OF_PROCESS = 16,
    /* Records from NVIDIA's libraries pass it by. */
    CUDALOG_DRIVER_ONLY = 32,
    /* Running out of memory has its call site on any route. Only that shows the command whether a
     * framework's allocator was asking. */
    CUDALOG_LOCATES_OUT_OF_MEMORY = 64,
    /* Made by cudalog_add_callback: follow-ons pass it by, except those of a check. */
    CUDALOG_CALLBACK = 128,
    /* The program did not take its handle. */
    CUDALOG_OWNED_BY_NOBODY = 256,
    /* A framework's allocator that is refused memory passes it by. It frees its cache and asks
     * again, and if that fails too, the framework says so itself. */
    CUDALOG_SPARES_ALLOCATORS = 512
} cudalog_trait;

struct cudalog_sink {
    cudalog_sink_vtable vtable;
    void *state;
    unsigned traits;
    cudalog_route default_route;
    cudalog_budget budget;
    cudalog_tally tally;

    /* The route. It changes under the control and dispatch locks together. */
    cudalog_route route;
    bool leaving;                  /* a remove has begun, so it is offered nothing more */
    unsigned exits_before;         /* see cudalog_retire_host_sinks */
    struct cudalog_worker *worker; /* of its queue, or of its publishing; else NULL */
    struct cudalog_queue *queue;
    bool is_behind; /* its queue did not take the last error in time */
    bool is_full;   /* its queue dropped the last record */
    cudalog_repeats *repeats;
    _Atomic(cudalog_sink *) next;
};

/* Bounds what a route with a repeat limit lets through. Call it before the sink is added. */
static inline void cudalog_sink_set_budget(cudalog_sink *sink, cudalog_budget budget) {
    sink->budget = budget;
}

/* The route with its zero fields filled from the sink's default. */
cudalog_route cudalog_route_complete(const cudalog_sink *sink, cudalog_route route);

static inline bool cudalog_sink_is_null(const cudalog_sink *sink) {
    return cudalog_is_wrong(sink == NULL, "The sink is NULL.");
}

/* False, as cudalog_is_wrong says it, for a route that is not valid. */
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

/* These call the sink and count the result. The caller is marked as inside a sink. */
void cudalog_sink_write(cudalog_sink *sink, const cudalog_record *record);
void cudalog_sink_flush(cudalog_sink *sink);

/* At exit: the host's own sinks are about to lose their state, so none that is added by now is
 * called again. It takes no lock, and so works when a sink is stuck. */
void cudalog_retire_host_sinks(void);

/* For a sink that is being added: only a later cudalog_retire_host_sinks concerns it. */
void cudalog_sink_revive(cudalog_sink *sink);

#endif
