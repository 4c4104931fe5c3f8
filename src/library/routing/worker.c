#include "library/routing/worker.h"

#include "library/os/lock.h"
#include "library/os/thread.h"
#include "library/routing/inside.h"

#include <stdatomic.h>
#include <stdlib.h>

/* Nothing tells a thread that it is the last one, so a sleeping worker looks this often. */
#define LOOK_FOR_HOST (500 * CUDALOG_MS)

struct cudalog_worker {
    cudalog_work work;
    void *context;
    /* The producer sets `news` and then reads `asleep`. The worker sets `asleep` and then reads
     * `news`. So at least one of them sees the other. */
    atomic_bool news;
    atomic_bool asleep; /* or it has no thread */

    cudalog_mutex mutex; /* guards what follows; last in the lock order; no sink runs under it */
    cudalog_condition changed;
    uint64_t rounds_asked; /* of work, which somebody will wait for */
    uint64_t rounds_done;
    bool flush_asked;
    bool woken;
    bool stopping;
    bool running; /* a thread exists that has not been joined */
    cudalog_thread_handle thread;
};

static bool wait_until(cudalog_worker *worker, cudalog_deadline deadline) {
    return cudalog_condition_wait(&worker->changed, &worker->mutex, deadline);
}

static void wake(cudalog_worker *worker) {
    worker->woken = true;
    cudalog_condition_wake_all(&worker->changed);
}

static void nap_for(cudalog_worker *worker, uint64_t nanoseconds) {
    const cudalog_deadline deadline = cudalog_deadline_in(nanoseconds);
    while (!worker->woken && wait_until(worker, deadline)) {
    }
}

/* Returns false if the host has no thread left, so that we alone keep its process alive. */
static bool sleep_until_woken(cudalog_worker *worker) {
    worker->asleep = true;
    for (bool alone = false; !worker->woken && !worker->news;) {
        if (alone) {
            return false;
        }
        nap_for(worker, LOOK_FOR_HOST);
        if (!worker->woken) {
            cudalog_mutex_unlock(&worker->mutex);
            alone = cudalog_only_workers_remain();
            cudalog_mutex_lock(&worker->mutex);
        }
    }
    worker->asleep = false;
    return true;
}

static void *run(void *argument) {
    cudalog_worker *const worker = argument;
    cudalog_set_inside_sink(true);
    cudalog_become_worker();
    cudalog_mutex_lock(&worker->mutex);
    for (;;) {
        const uint64_t asked = worker->rounds_asked;
        const bool flush = worker->flush_asked;
        const bool last = worker->stopping;
        worker->woken = worker->flush_asked = false;
        cudalog_mutex_unlock(&worker->mutex);
        const uint64_t nap =
            worker->work(worker->context, atomic_exchange(&worker->news, false), flush);
        cudalog_mutex_lock(&worker->mutex);
        if (worker->rounds_done != asked) {
            worker->rounds_done = asked;
            cudalog_condition_wake_all(&worker->changed);
        }
        if (last) {
            break;
        }
        if (nap != 0) {
            nap_for(worker, nap);
        } else if (!sleep_until_woken(worker)) {
            worker->running = false;
            cudalog_set_inside_sink(false);
            cudalog_leave_to_exit(worker->thread);
            break;
        }
    }
    cudalog_mutex_unlock(&worker->mutex);
    return NULL;
}

static bool start(cudalog_worker *worker) {
    return worker->running = cudalog_start_thread(&worker->thread, run, worker);
}

/* A forked child starts its thread at its first record. Starting it in the fork handler would put a
 * thread into every child, also those that only exec or must stay single-threaded. */
void cudalog_worker_after_fork(cudalog_worker *worker) {
    cudalog_condition_init(&worker->changed);
    cudalog_mutex_init(&worker->mutex);
    worker->rounds_asked = worker->rounds_done = 0;
    worker->news = worker->running = worker->flush_asked = false;
    worker->asleep = true;
}

cudalog_worker *cudalog_worker_create(cudalog_work work, void *context) {
    cudalog_worker *const worker = calloc(1, sizeof *worker);
    if (worker == NULL) {
        return NULL;
    }
    worker->work = work;
    worker->context = context;
    cudalog_worker_after_fork(worker); /* which leaves it with no work and no thread */
    cudalog_mutex_lock(&worker->mutex);
    const bool started = start(worker);
    cudalog_mutex_unlock(&worker->mutex);
    if (!started) {
        free(worker);
        return NULL;
    }
    return worker;
}

void cudalog_worker_notify(cudalog_worker *worker, bool urgent) {
    worker->news = true;
    if ((worker->asleep && atomic_exchange(&worker->asleep, false)) || urgent) {
        cudalog_mutex_lock(&worker->mutex);
        if (!worker->running && !start(worker)) {
            worker->asleep = true; /* try again at the next record */
        }
        wake(worker);
        cudalog_mutex_unlock(&worker->mutex);
    }
}

/* Once its thread was killed, the caller does the work, also what that thread had begun. */
static void work_in_its_place(cudalog_worker *worker, bool flush) {
    const bool was_inside = cudalog_is_inside_sink();
    cudalog_set_inside_sink(true);
    worker->work(worker->context, true, flush);
    cudalog_set_inside_sink(was_inside);
    worker->rounds_done = worker->rounds_asked;
}

/* With no thread and no news, as in a child that has logged nothing, there is no work. */
static bool ask(cudalog_worker *worker, bool flush, bool to_stop) {
    if (cudalog_others_were_killed()) {
        work_in_its_place(worker, flush);
        return false;
    }
    cudalog_mutex_lock(&worker->mutex);
    if (!worker->stopping && (worker->running || (worker->news && start(worker)))) {
        worker->rounds_asked++;
        worker->flush_asked = worker->flush_asked || flush;
        worker->stopping = to_stop;
        wake(worker);
    }
    const bool running = worker->running;
    cudalog_mutex_unlock(&worker->mutex);
    return running;
}

void cudalog_worker_ask(cudalog_worker *worker, bool flush) {
    ask(worker, flush, false);
}

bool cudalog_worker_await(cudalog_worker *worker, cudalog_deadline deadline) {
    cudalog_mutex_lock(&worker->mutex);
    const uint64_t asked = worker->rounds_asked;
    while (worker->rounds_done < asked && cudalog_time_left(deadline) != 0) {
        wait_until(worker, deadline);
    }
    const bool done = worker->rounds_done >= asked;
    cudalog_mutex_unlock(&worker->mutex);
    return done;
}

bool cudalog_worker_stop(cudalog_worker *worker, bool flush, cudalog_deadline deadline) {
    if (ask(worker, flush, true) && !cudalog_join_thread(worker->thread, deadline)) {
        return false;
    }
    cudalog_mutex_lock(&worker->mutex);
    worker->running = false;
    cudalog_mutex_unlock(&worker->mutex);
    return true;
}
