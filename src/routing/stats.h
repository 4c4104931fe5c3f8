/* The process's totals. */
#ifndef CUDALOG_ROUTING_STATS_H
#define CUDALOG_ROUTING_STATS_H

#include "routing/sink.h"

/* Lines that went on to the routes. Written under the dispatch lock. */
extern _Atomic uint64_t cudalog_lines_dispatched;

/* Lines that reached no route. Each counts as received, offered and dropped. */
extern _Atomic uint64_t cudalog_lines_dropped;

/* Both need the store lock. */
void cudalog_stats_begin_route(cudalog_sink *sink);
void cudalog_stats_end_route(const cudalog_sink *sink);

void cudalog_stats_after_fork(void);

#endif
