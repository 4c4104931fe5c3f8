/* The list of added sinks, and the way from a record to each of them. */
#ifndef CUDALOG_ROUTING_ROUTES_H
#define CUDALOG_ROUTING_ROUTES_H

#include "os/clock.h"
#include "routing/sink.h"

/* The head of the list. It changes under the control, dispatch and store locks together, so any one
 * of them is enough to walk it. */
extern _Atomic(cudalog_sink *) cudalog_first_sink;

#define CUDALOG_EACH_SINK(sink) \
    for (cudalog_sink * (sink) = cudalog_first_sink; (sink) != NULL; (sink) = (sink)->next)

/* Needs the dispatch lock. `in_call` says that the stack is that of the record's failing call. */
void cudalog_routes_offer(const cudalog_record *record, bool in_call);

/* Sends pending notices, and flushes or asks each worker to. Needs the dispatch lock. */
void cudalog_routes_begin_flush(void);

/* The rest need the control lock. */
bool cudalog_routes_await_flush(cudalog_deadline deadline);

/* `route` is complete and checked. */
cudalog_status cudalog_routes_add(cudalog_sink *sink, const cudalog_route *route,
                                  cudalog_deadline deadline);
cudalog_status cudalog_routes_remove(cudalog_sink *sink, cudalog_deadline deadline);

/* The route with its zero fields filled from the sink's default. */
cudalog_route cudalog_route_complete(const cudalog_sink *sink, cudalog_route route);

void cudalog_routes_after_fork(void);

#endif
