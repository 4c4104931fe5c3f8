/* A route's repeat limit. Guarded by the dispatch lock. */
#ifndef CUDALOG_ROUTING_REPEATS_H
#define CUDALOG_ROUTING_REPEATS_H

#include <cudalog/cudalog.h>

typedef struct cudalog_repeats cudalog_repeats;
typedef void (*cudalog_deliver)(cudalog_sink *sink, const cudalog_record *record);

/* Notices go to deliver(sink, notice). Release the result with free. */
cudalog_repeats *cudalog_repeats_create(const cudalog_route *route, cudalog_deliver deliver,
                                        cudalog_sink *sink);

/* Whether the record may pass. Before one does, all that was held back is told. */
bool cudalog_repeats_admit(cudalog_repeats *repeats, const cudalog_record *record);

/* Tells of all that was held back. */
void cudalog_repeats_tell(cudalog_repeats *repeats);

void cudalog_repeats_forget(cudalog_repeats *repeats);

#endif
