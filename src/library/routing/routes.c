#include "library/routing/routes.h"

#include "library/base/buffer.h"
#include "library/base/glob.h"
#include "library/base/scan.h"

#include "library/incident/codes.h"
#include "library/os/thread.h"
#include "library/routing/floods.h"
#include "library/routing/queue.h"

#include <stdlib.h>

#define SHORTEST_REST (10 * CUDALOG_MS)
#define LONGEST_REST (260 * CUDALOG_MS)

#define EACH_SINK(sink) \
    for (cudalog_sink * (sink) = routes->first; (sink) != NULL; (sink) = (sink)->next)

static uint64_t time_in_sinks; /* guarded by the dispatch lock */

uint64_t cudalog_time_in_sinks(void) {
    return time_in_sinks;
}

/* Writes the record, or flushes for NULL. */
static void call_and_wait(cudalog_sink *sink, const cudalog_record *record) {
    const uint64_t start = cudalog_clock(CUDALOG_COARSE_CLOCK);
    if (record != NULL) {
        cudalog_sink_write(sink, record);
    } else {
        cudalog_sink_flush(sink);
    }
    time_in_sinks += cudalog_clock(CUDALOG_COARSE_CLOCK) - start;
}

static inline void deliver(cudalog_sink *sink, const cudalog_record *record) {
    if (sink->queue != NULL) {
        sink->is_full = !cudalog_queue_push(sink->queue, record, sink->worker);
        return;
    }
    ((sink->traits & CUDALOG_IN_MEMORY) != 0 ? cudalog_sink_write : call_and_wait)(sink, record);
    if (sink->worker != NULL) {
        cudalog_worker_notify(sink->worker, false);
    }
}

static inline bool is_listening(const cudalog_routes *routes, const cudalog_sink *sink) {
    return !sink->leaving &&
           !(routes->last_resort_is_off && (sink->traits & CUDALOG_LAST_RESORT) != 0);
}

static bool is_of_framework(const char *path) {
    static const char *const GLOBS[] = {"*-packages/torch*", "*/libc10_cuda.so", "*-packages/cupy*",
                                        "*-packages/jax*", "*-packages/tensorflow/*"};
    for (size_t i = 0; i < CUDALOG_COUNT_OF(GLOBS); i++) {
        if (cudalog_glob(GLOBS[i], path, strlen(path))) {
            return true;
        }
    }
    return false;
}

static inline bool may_spare(const cudalog_sink *sink, const cudalog_record *record) {
    return (sink->traits & CUDALOG_SPARES_ALLOCATORS) != 0 &&
           record->code == CUDALOG_CUDA_ERROR_OUT_OF_MEMORY &&
           cudalog_starts_with(record->api, "cuMem");
}

static bool is_allocators(const cudalog_record *record) {
    bool found = record->python_depth != 0 && is_of_framework(record->python_frames->file);
    for (size_t i = 0; i < record->call_site_depth; i++) {
        found = found || is_of_framework(record->call_site[i].module);
    }
    return found;
}

static inline bool passes(const cudalog_sink *sink, const cudalog_record *record) {
    const cudalog_route *const route = &sink->route;
    return (route->kinds & record->kind) != 0 && record->severity >= route->min_severity &&
           (record->role != CUDALOG_ROLE_ROUTINE || route->include_routine) &&
           (record->role != CUDALOG_ROLE_FOLLOW_ON || record->line != 0 ||
            (sink->traits & CUDALOG_CALLBACK) == 0) &&
           (record->source == CUDALOG_SOURCE_DRIVER || (sink->traits & CUDALOG_DRIVER_ONLY) == 0);
}

static inline bool takes_call_site(const cudalog_sink *sink, const cudalog_record *incident) {
    return sink->route.call_sites || (incident->code == CUDALOG_CUDA_ERROR_OUT_OF_MEMORY &&
                                      (sink->traits & CUDALOG_LOCATES_OUT_OF_MEMORY) != 0);
}

cudalog_site_wish cudalog_routes_want_call_site(const cudalog_routes *routes,
                                                const cudalog_record *incident) {
    cudalog_site_wish wish = CUDALOG_NO_SITE;
    EACH_SINK(sink) {
        if ((takes_call_site(sink, incident) || may_spare(sink, incident)) &&
            is_listening(routes, sink) && passes(sink, incident)) {
            if ((sink->traits & (CUDALOG_BUILT_IN | CUDALOG_IN_MEMORY)) != CUDALOG_BUILT_IN) {
                return CUDALOG_FRAMES_AND_CALLER;
            }
            wish = CUDALOG_FRAMES;
        }
    }
    return wish;
}

static inline void offer(cudalog_sink *sink, const cudalog_record *record) {
    const bool is_spared = may_spare(sink, record) && is_allocators(record);
    cudalog_record without_site;
    if (record->call_site_depth + record->python_depth != 0 && !takes_call_site(sink, record)) {
        without_site = *record;
        without_site.call_site = NULL;
        without_site.python_frames = NULL;
        without_site.call_site_depth = without_site.python_depth = without_site.caller_index = 0;
        without_site.caller_address = 0;
        record = &without_site;
    }
    cudalog_count(&sink->tally, CUDALOG_OFFERED);
    if (!is_spared && passes(sink, record) &&
        (sink->repeats == NULL || cudalog_repeats_admit(sink->repeats, record))) {
        deliver(sink, record);
    } else {
        cudalog_count(&sink->tally, CUDALOG_FILTERED);
    }
}

void cudalog_routes_offer(const cudalog_routes *routes, const cudalog_record *record) {
    EACH_SINK(sink) {
        if (is_listening(routes, sink)) {
            (record->kind == CUDALOG_KIND_NOTICE ? deliver : offer)(sink, record);
        }
    }
}

/* The user may never see what only goes into memory, or to a library's passive sink. */
static bool is_output(const cudalog_routes *routes, const cudalog_sink *sink) {
    return is_listening(routes, sink) &&
           (sink->traits & (CUDALOG_IN_MEMORY | CUDALOG_PUBLISHES)) == 0 &&
           (!sink->route.passive || (sink->traits & CUDALOG_BUILT_IN) != 0);
}

bool cudalog_routes_have_output_for(const cudalog_routes *routes, const cudalog_record *incident) {
    EACH_SINK(sink) {
        if (is_output(routes, sink) && passes(sink, incident)) {
            return true;
        }
    }
    return false;
}

static bool hears_of(const cudalog_sink *sink, const cudalog_record *error) {
    return !sink->leaving &&
           (passes(sink, error) || (sink->route.kinds & CUDALOG_KIND_MESSAGE) != 0);
}

/* One that is still behind with what it was last asked for is not waited for again. */
static void wait_for_queues(const cudalog_routes *routes, const cudalog_record *error) {
    const uint64_t start = cudalog_clock(CUDALOG_STEADY_CLOCK);
    const int cancel_state = cudalog_hold_cancel();
    EACH_SINK(sink) {
        if (sink->queue != NULL && hears_of(sink, error)) {
            sink->is_behind = sink->is_behind && !cudalog_worker_await(sink->worker, start);
            cudalog_worker_ask(sink->worker, false);
        }
    }
    EACH_SINK(sink) {
        if (sink->queue != NULL && hears_of(sink, error) && !sink->is_behind) {
            sink->is_behind =
                !cudalog_worker_await(sink->worker, start + CUDALOG_QUEUE_WAIT_MS * CUDALOG_MS);
        }
    }
    cudalog_restore_cancel(cancel_state);
    time_in_sinks += cudalog_clock(CUDALOG_STEADY_CLOCK) - start;
}

void cudalog_routes_hand_over(const cudalog_routes *routes, const cudalog_record *error) {
    if (!cudalog_is_news(error)) {
        return;
    }
    wait_for_queues(routes, error);
    cudalog_sink *last_resort = NULL;
    bool is_missed = false;
    EACH_SINK(sink) {
        if (hears_of(sink, error) && (sink->is_behind || sink->is_full)) {
            is_missed = true;
        } else if (hears_of(sink, error) && is_output(routes, sink)) {
            return;
        } else if ((sink->traits & CUDALOG_LAST_RESORT) != 0 && !sink->leaving) {
            last_resort = sink;
        }
    }
    if (is_missed && last_resort != NULL) {
        offer(last_resort, error);
    }
}

static void begin_flush(cudalog_sink *sink) {
    if (sink->repeats != NULL) {
        cudalog_repeats_tell(sink->repeats);
    }
    if (sink->worker == NULL) {
        call_and_wait(sink, NULL);
    }
}

void cudalog_routes_begin_flush(const cudalog_routes *routes, unsigned traits) {
    EACH_SINK(sink) {
        if ((sink->traits & traits) == traits) {
            begin_flush(sink);
            if (sink->worker != NULL) {
                cudalog_worker_ask(sink->worker, true);
            }
        }
    }
}

bool cudalog_routes_await_flush(const cudalog_routes *routes, cudalog_deadline deadline) {
    bool done = true;
    EACH_SINK(sink) {
        if (sink->worker != NULL && !cudalog_worker_await(sink->worker, deadline)) {
            done = false;
        }
    }
    return done;
}

void cudalog_route_close(cudalog_sink *sink) {
    while (sink->worker != NULL &&
           !cudalog_worker_stop(sink->worker, false, cudalog_deadline_in(CUDALOG_TIME_LIMIT))) {
    }
    free(sink->worker);
    cudalog_queue_free(sink->queue);
    free(sink->repeats);
}

/* The cudalog_work that keeps the file of a sink that CUDALOG_PUBLISHES current. The worker rests
 * four times as long as it worked, so that a flood cannot keep a core busy. */
static uint64_t publish(void *sink, bool news, bool flush) {
    const uint64_t start = cudalog_clock(CUDALOG_STEADY_CLOCK);
    if (news || flush) {
        cudalog_sink_flush(sink);
    }
    const uint64_t rest = SHORTEST_REST + 4 * (cudalog_clock(CUDALOG_STEADY_CLOCK) - start);
    return !news ? 0 : rest < LONGEST_REST ? rest : LONGEST_REST;
}

cudalog_status cudalog_route_open(cudalog_sink *sink, const cudalog_route *route) {
    const bool publishes = (sink->traits & CUDALOG_PUBLISHES) != 0;
    const bool queued = !publishes && route->queue_length != 0;
    sink->route = *route;
    sink->leaving = sink->is_behind = sink->is_full = false;
    sink->next = NULL;
    cudalog_sink_revive(sink);
    sink->repeats = route->repeat_limit != 0
                        ? cudalog_repeats_create(route, sink->budget, deliver, sink)
                        : NULL;
    sink->queue = queued ? cudalog_queue_create(sink, route->queue_length) : NULL;
    sink->worker = publishes             ? cudalog_worker_create(publish, sink)
                   : sink->queue != NULL ? cudalog_worker_create(cudalog_queue_work, sink->queue)
                                         : NULL;
    if ((route->repeat_limit != 0 && sink->repeats == NULL) ||
        ((publishes || queued) && sink->worker == NULL)) {
        cudalog_route_close(sink);
        return CUDALOG_ERR_NO_MEMORY;
    }
    return CUDALOG_OK;
}

bool cudalog_routes_has(const cudalog_routes *routes, const cudalog_sink *sink) {
    EACH_SINK(other) {
        if (other == sink) {
            return true;
        }
    }
    return false;
}

static void review(cudalog_routes *routes) {
    bool off = false;
    routes->has_queue = false;
    EACH_SINK(sink) {
        routes->has_queue = routes->has_queue || (sink->queue != NULL && !sink->leaving);
        off = off || (!sink->route.passive && !sink->leaving);
    }
    routes->last_resort_is_off = off;
}

/* The link that points to `sink`; for NULL, the end of the list. */
static _Atomic(cudalog_sink *) *link_to(cudalog_routes *routes, const cudalog_sink *sink) {
    _Atomic(cudalog_sink *) *link = &routes->first;
    for (cudalog_sink *other = *link; other != sink; other = *link) {
        link = &other->next;
    }
    return link;
}

void cudalog_routes_link(cudalog_routes *routes, cudalog_sink *sink) {
    cudalog_tally_clear(&sink->tally);
    *link_to(routes, NULL) = sink;
    review(routes);
}

void cudalog_routes_begin_leaving(cudalog_routes *routes, cudalog_sink *sink) {
    sink->leaving = true;
    review(routes);
    begin_flush(sink);
}

void cudalog_routes_unlink(cudalog_routes *routes, cudalog_sink *sink) {
    *link_to(routes, sink) = sink->next;
}

void cudalog_routes_after_fork(cudalog_routes *routes) {
    EACH_SINK(sink) {
        if (sink->worker != NULL) {
            cudalog_worker_after_fork(sink->worker);
        }
        if (sink->queue != NULL) {
            cudalog_queue_after_fork(sink->queue);
        }
        if (sink->repeats != NULL) {
            cudalog_repeats_after_fork(sink->repeats);
        }
        cudalog_tally_after_fork(&sink->tally);
    }
    cudalog_totals_after_fork();
    review(routes);
}
