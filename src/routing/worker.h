/* A route's queue and the thread that empties it. The producer is whoever holds the dispatch lock,
 * and never waits for the sink. */
#ifndef CUDALOG_ROUTING_WORKER_H
#define CUDALOG_ROUTING_WORKER_H

#include "os/clock.h"

typedef struct cudalog_worker cudalog_worker;

/* With a `length` of 0 there is no queue: the worker serves a sink that CUDALOG_PUBLISHES. */
cudalog_status cudalog_worker_create(cudalog_sink *sink, uint32_t length, cudalog_worker **out);

/* Returns false if the queue is full; the worker then tells of the loss in a notice. With no queue,
 * it only asks for the sink's file to be rewritten. */
bool cudalog_worker_push(cudalog_worker *worker, const cudalog_record *record);

/* Asks for all that is queued now to be written, and the sink flushed. */
void cudalog_worker_ask_flush(cudalog_worker *worker);
bool cudalog_worker_await_flush(cudalog_worker *worker, cudalog_deadline deadline);

/* Drains, flushes and ends the thread. If that takes too long it goes on, and the call can be
 * repeated. */
bool cudalog_worker_stop(cudalog_worker *worker, cudalog_deadline deadline);
void cudalog_worker_free(cudalog_worker *worker);

void cudalog_worker_after_fork(cudalog_worker *worker);

#endif
