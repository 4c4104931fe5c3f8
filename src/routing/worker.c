#include "routing/worker.h"

#include "core/thread.h"
#include "routing/ring.h"
#include "routing/sink.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

#define NEVER UINT64_MAX

/* Waking a thread costs more than writing a record. So after work the worker naps and looks again
 * by itself; the producer wakes it only from a long sleep, or when the queue is half full. */
#define NAP CUDALOG_MS
#define SHORTEST_REST_AFTER_PUBLISHING (10 * CUDALOG_MS)

struct cudalog_worker {
    cudalog_sink *sink;
    cudalog_ring ring;
    char before[64]; /* this and `apart` keep the two threads off each other's cache lines */

    _Atomic uint64_t tail;    /* records pushed */
    _Atomic uint64_t wake_at; /* the tail at which the producer wakes the worker */
    _Atomic uint64_t lost;    /* not yet told in a notice */
    uint64_t head_seen;       /* the producer's last look at `head` */
    char apart[64];
    _Atomic uint64_t head; /* records written */

    pthread_mutex_t mutex; /* guards what follows; last in the lock order; no sink runs under it */
    pthread_cond_t changed;
    uint64_t flushes_asked;
    uint64_t flushes_done;
    bool stopping;
    atomic_bool running; /* a thread exists that has not been joined */
    pthread_t thread;
};

static bool wait_until(cudalog_worker *worker, cudalog_deadline deadline) {
    const struct timespec limit = cudalog_timespec(deadline);
    return pthread_cond_timedwait(&worker->changed, &worker->mutex, &limit) == 0;
}

static void tell_of_losses(cudalog_worker *worker, uint64_t lost) {
    if (lost != 0) {
        char text[96];
        cudalog_buffer out = cudalog_buffer_over(text, sizeof text);
        cudalog_put(&out, "dropped ");
        cudalog_put_unsigned(&out, lost);
        cudalog_put(&out, lost == 1 ? " record" : " records");
        cudalog_put(&out, " because the queue was full");
        const cudalog_record notice = cudalog_notice(text, cudalog_buffer_end(&out), lost);
        cudalog_sink_write(worker->sink, &notice, &worker->sink->worker_tally);
    }
}

/* Does what is waiting. Returns how long to nap, or 0 if there was nothing to do. */
static uint64_t work(cudalog_worker *worker, bool flush) {
    cudalog_tally *const tally = &worker->sink->worker_tally;
    /* Taken before the tail, so that the notice comes after all that was queued before the loss. */
    const uint64_t lost = atomic_exchange(&worker->lost, 0);
    const uint64_t tail = worker->tail;
    const uint64_t head = worker->head;
    if (worker->ring.length == 0) {
        /* The rest grows with the work, so that a flood cannot keep a core busy. */
        const uint64_t start = cudalog_clock(CLOCK_MONOTONIC);
        worker->head = tail;
        if (flush || head != tail) {
            cudalog_sink_flush(worker->sink, tally);
        }
        const uint64_t took = cudalog_clock(CLOCK_MONOTONIC) - start;
        const uint64_t rest = took < CUDALOG_SECOND / 16 ? 4 * took : CUDALOG_SECOND / 4;
        return head != tail ? SHORTEST_REST_AFTER_PUBLISHING + rest : 0;
    }
    for (uint64_t number = head; number != tail; number++) {
        cudalog_sink_write(worker->sink, cudalog_ring_get(&worker->ring, number), tally);
        atomic_store_explicit(&worker->head, number + 1, memory_order_release);
    }
    tell_of_losses(worker, lost);
    if (flush) {
        cudalog_sink_flush(worker->sink, tally);
    }
    return head != tail ? NAP : 0;
}

static void sleep_for(cudalog_worker *worker, uint64_t nap) {
    const uint64_t head = worker->head;
    const uint32_t length = worker->ring.length;
    const uint64_t wake_at = nap == 0 ? head + 1 : length != 0 ? head + (length + 1) / 2 : NEVER;
    worker->wake_at = wake_at; /* either the producer sees this, or we see its tail */
    if (worker->tail < wake_at) {
        if (nap == 0) {
            pthread_cond_wait(&worker->changed, &worker->mutex);
        } else {
            wait_until(worker, cudalog_deadline_in(nap));
        }
    }
    worker->wake_at = NEVER;
}

static void *run(void *argument) {
    cudalog_worker *const worker = argument;
    cudalog_self.in_sink = true;
    pthread_setname_np(pthread_self(), "cudalog");
    pthread_mutex_lock(&worker->mutex);
    for (bool last = false; !last;) {
        const uint64_t asked = worker->flushes_asked;
        const bool flush = asked != worker->flushes_done;
        last = worker->stopping;
        pthread_mutex_unlock(&worker->mutex);
        const uint64_t nap = work(worker, flush);
        pthread_mutex_lock(&worker->mutex);
        if (flush) {
            worker->flushes_done = asked;
            pthread_cond_broadcast(&worker->changed);
        }
        if (!last && worker->flushes_asked == asked) {
            sleep_for(worker, nap);
        }
    }
    pthread_mutex_unlock(&worker->mutex);
    return NULL;
}

/* The thread blocks every signal, so that the host's handlers run on the host's threads. */
static bool start(cudalog_worker *worker) {
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    worker->running = pthread_create(&worker->thread, NULL, run, worker) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return worker->running;
}

/* An empty queue and no thread. */
static void reset(cudalog_worker *worker) {
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&worker->changed, &monotonic);
    pthread_condattr_destroy(&monotonic);
    pthread_mutex_init(&worker->mutex, NULL);
    worker->tail = worker->head = worker->head_seen = 0;
    worker->lost = 0;
    worker->wake_at = 0;
    worker->flushes_asked = worker->flushes_done = 0;
    worker->running = false;
}

cudalog_status cudalog_worker_create(cudalog_sink *sink, uint32_t length, cudalog_worker **out) {
    cudalog_worker *const worker = calloc(1, sizeof *worker);
    if (worker == NULL) {
        return CUDALOG_ERR_NO_MEMORY;
    }
    worker->sink = sink;
    reset(worker);
    if ((length != 0 && cudalog_ring_create(&worker->ring, length) != CUDALOG_OK) ||
        !start(worker)) {
        cudalog_worker_free(worker);
        return CUDALOG_ERR_NO_MEMORY;
    }
    *out = worker;
    return CUDALOG_OK;
}

/* A forked child starts its thread at its first record. Starting it in the fork handler would put a
 * thread into every child, also those that only exec or must stay single-threaded. */
static void wake(cudalog_worker *worker) {
    pthread_mutex_lock(&worker->mutex);
    if (!worker->running && !start(worker)) {
        worker->wake_at = 0; /* try again at the next record */
    }
    pthread_mutex_unlock(&worker->mutex);
    pthread_cond_broadcast(&worker->changed);
}

bool cudalog_worker_push(cudalog_worker *worker, const cudalog_record *record) {
    const uint64_t tail = atomic_load_explicit(&worker->tail, memory_order_relaxed);
    const uint32_t length = worker->ring.length;
    if (length != 0) {
        if (tail - worker->head_seen == length) {
            worker->head_seen = worker->head;
        }
        if (tail - worker->head_seen == length) {
            worker->lost += record->kind == CUDALOG_KIND_NOTICE ? record->count : 1;
            return false;
        }
        cudalog_ring_put(&worker->ring, tail, record);
    }
    worker->tail = tail + 1;
    if (tail + 1 >= worker->wake_at && atomic_exchange(&worker->wake_at, NEVER) != NEVER) {
        wake(worker);
    }
    return true;
}

/* With no thread and nothing queued, as in a child that has logged nothing, there is no work. */
static void ask(cudalog_worker *worker, bool to_stop) {
    pthread_mutex_lock(&worker->mutex);
    if (!worker->stopping && (worker->running || (worker->head != worker->tail && start(worker)))) {
        worker->flushes_asked++;
        worker->stopping = to_stop;
        pthread_cond_broadcast(&worker->changed);
    }
    pthread_mutex_unlock(&worker->mutex);
}

void cudalog_worker_ask_flush(cudalog_worker *worker) {
    ask(worker, false);
}

bool cudalog_worker_await_flush(cudalog_worker *worker, cudalog_deadline deadline) {
    pthread_mutex_lock(&worker->mutex);
    while (worker->flushes_done != worker->flushes_asked && wait_until(worker, deadline)) {
    }
    const bool done = worker->flushes_done == worker->flushes_asked;
    pthread_mutex_unlock(&worker->mutex);
    return done;
}

bool cudalog_worker_stop(cudalog_worker *worker, cudalog_deadline deadline) {
    ask(worker, true);
    const struct timespec limit = cudalog_wall_deadline(deadline);
    if (worker->running && pthread_timedjoin_np(worker->thread, NULL, &limit) != 0) {
        return false;
    }
    worker->running = false;
    return true;
}

void cudalog_worker_free(cudalog_worker *worker) {
    if (worker != NULL) {
        cudalog_ring_destroy(&worker->ring);
        pthread_cond_destroy(&worker->changed);
        pthread_mutex_destroy(&worker->mutex);
        free(worker);
    }
}

void cudalog_worker_after_fork(cudalog_worker *worker) {
    reset(worker);
}
