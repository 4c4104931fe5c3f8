/* A thread that calls one sink, for a queue or for a publisher. Whoever holds the dispatch lock
 * gives it work. */
#ifndef CUDALOG_ROUTING_WORKER_H
#define CUDALOG_ROUTING_WORKER_H

#include "library/os/clock.h"

typedef struct cudalog_worker cudalog_worker;

/* Does what is waiting. `news` says that the worker was notified since the last call. Returns how
 * many nanoseconds to nap before looking again, or 0 to sleep until notified. Waking a thread costs
 * more than writing a record, so news does not end a nap. */
typedef uint64_t (*cudalog_work)(void *context, bool news, bool flush);

/* NULL if there is no memory or thread to be had. Once it has stopped, release it with free. */
cudalog_worker *cudalog_worker_create(cudalog_work work, void *context);

/* Says that there is work. With `urgent`, that ends a nap too. */
void cudalog_worker_notify(cudalog_worker *worker, bool urgent);

/* Asks for all that waits now to be done, and with `flush` for the sink to be flushed. */
void cudalog_worker_ask(cudalog_worker *worker, bool flush);

/* Waits for all that has been asked by now. */
bool cudalog_worker_await(cudalog_worker *worker, cudalog_deadline deadline);

/* Ends the thread, after a flush if asked. If that takes too long it goes on, and the call can be
 * repeated. */
bool cudalog_worker_stop(cudalog_worker *worker, bool flush, cudalog_deadline deadline);

void cudalog_worker_after_fork(cudalog_worker *worker);

#endif
