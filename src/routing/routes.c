#include "routing/routes.h"

#include "core/call_site.h"
#include "core/thread.h"
#include "os/lock.h"
#include "routing/repeats.h"
#include "routing/stats.h"
#include "routing/worker.h"

#include <stdlib.h>

_Atomic(cudalog_sink *) cudalog_first_sink;

static bool last_resort_is_off; /* guarded by the dispatch lock */

static void deliver(cudalog_sink *sink, const cudalog_record *record) {
    if (sink->worker == NULL || (sink->traits & CUDALOG_PUBLISHES) != 0) {
        cudalog_sink_write(sink, record, &sink->tally);
    }
    if (sink->worker != NULL && !cudalog_worker_push(sink->worker, record) &&
        record->kind != CUDALOG_KIND_NOTICE) {
        cudalog_count(&sink->tally.dropped);
    }
}

static bool passes(const cudalog_route *route, const cudalog_record *record) {
    return (route->kinds & record->kind) != 0 && record->severity >= route->min_severity &&
           (record->role != CUDALOG_ROLE_ROUTINE || route->include_routine);
}

void cudalog_routes_offer(const cudalog_record *record, bool in_call) {
    cudalog_record with_site; /* made once, for the first route that asks */
    bool captured = false;
    CUDALOG_EACH_SINK(sink) {
        if (sink->leaving || (last_resort_is_off && (sink->traits & CUDALOG_LAST_RESORT) != 0)) {
            continue;
        }
        cudalog_count(&sink->tally.offered);
        if (!passes(&sink->route, record)) {
            cudalog_count(&sink->tally.filtered);
            continue;
        }
        const bool wants_site = in_call && sink->route.call_sites;
        if (wants_site && !captured) {
            with_site = *record;
            cudalog_call_site_capture(&with_site);
            captured = true;
        }
        const cudalog_record *const offered = wants_site ? &with_site : record;
        if (sink->repeats == NULL || cudalog_repeats_admit(sink->repeats, offered)) {
            deliver(sink, offered);
        } else {
            cudalog_count(&sink->tally.filtered);
        }
    }
}

static void begin_flush(cudalog_sink *sink) {
    if (sink->repeats != NULL) {
        cudalog_repeats_tell(sink->repeats);
    }
    if (sink->worker == NULL) {
        cudalog_sink_flush(sink, &sink->tally);
    }
}

void cudalog_routes_begin_flush(void) {
    CUDALOG_EACH_SINK(sink) {
        begin_flush(sink);
        if (sink->worker != NULL) {
            cudalog_worker_ask_flush(sink->worker);
        }
    }
}

bool cudalog_routes_await_flush(cudalog_deadline deadline) {
    bool done = true;
    CUDALOG_EACH_SINK(sink) {
        if (sink->worker != NULL && !cudalog_worker_await_flush(sink->worker, deadline)) {
            done = false;
        }
    }
    return done;
}

cudalog_route cudalog_route_complete(const cudalog_sink *sink, cudalog_route route) {
#define FILL(field) (route.field = route.field != 0 ? route.field : sink->default_route.field)
    FILL(min_severity);
    FILL(kinds);
    FILL(include_routine);
    FILL(call_sites);
    FILL(queue_length);
    FILL(repeat_limit);
    FILL(repeat_interval_ms);
    FILL(passive);
#undef FILL
    route.kinds = route.kinds != 0 ? route.kinds : CUDALOG_KIND_MESSAGE;
    return route;
}

static void review_last_resort(void) {
    last_resort_is_off = false;
    CUDALOG_EACH_SINK(sink) {
        last_resort_is_off = last_resort_is_off || (!sink->route.passive && !sink->leaving);
    }
}

/* The link that points to `sink`; for NULL, the end of the list. */
static _Atomic(cudalog_sink *) *link_to(const cudalog_sink *sink) {
    _Atomic(cudalog_sink *) *link = &cudalog_first_sink;
    for (cudalog_sink *other = *link; other != sink; other = *link) {
        link = &other->next;
    }
    return link;
}

static void free_route(cudalog_sink *sink) {
    cudalog_worker *const worker = sink->worker;
    cudalog_repeats *const repeats = sink->repeats;
    sink->worker = NULL;
    sink->repeats = NULL;
    cudalog_worker_free(worker);
    free(repeats);
}

static cudalog_status create_route(cudalog_sink *sink, const cudalog_route *route) {
    const bool publishes = (sink->traits & CUDALOG_PUBLISHES) != 0;
    sink->route = *route;
    sink->leaving = false;
    sink->retired = false;
    sink->next = NULL;
    sink->worker = NULL;
    sink->repeats = route->repeat_limit != 0 ? cudalog_repeats_create(route, deliver, sink) : NULL;
    if (route->repeat_limit != 0 && sink->repeats == NULL) {
        return CUDALOG_ERR_NO_MEMORY;
    }
    if (publishes || route->queue_length != 0) {
        return cudalog_worker_create(sink, publishes ? 0 : route->queue_length, &sink->worker);
    }
    return CUDALOG_OK;
}

static bool is_added(const cudalog_sink *wanted) {
    CUDALOG_EACH_SINK(sink) {
        if (sink == wanted) {
            return true;
        }
    }
    return false;
}

cudalog_status cudalog_routes_add(cudalog_sink *sink, const cudalog_route *route,
                                  cudalog_deadline deadline) {
    if (is_added(sink)) {
        return CUDALOG_ERR_BAD_ARGUMENT;
    }
    cudalog_status status = create_route(sink, route);
    if (status == CUDALOG_OK && !cudalog_lock_until(&cudalog_dispatch_lock, deadline)) {
        status = CUDALOG_ERR_TIMEOUT;
        sink->retired = true; /* so the worker ends at once, without calling the sink */
        while (sink->worker != NULL &&
               !cudalog_worker_stop(sink->worker, cudalog_deadline_in(CUDALOG_TIME_LIMIT))) {
        }
    }
    if (status != CUDALOG_OK) {
        free_route(sink);
        return status;
    }
    pthread_mutex_lock(&cudalog_store_lock);
    cudalog_stats_begin_route(sink);
    *link_to(NULL) = sink;
    pthread_mutex_unlock(&cudalog_store_lock);
    review_last_resort();
    cudalog_unlock(&cudalog_dispatch_lock);
    return CUDALOG_OK;
}

cudalog_status cudalog_routes_remove(cudalog_sink *sink, cudalog_deadline deadline) {
    if (!is_added(sink)) {
        return CUDALOG_OK;
    }
    if (!cudalog_lock_until(&cudalog_dispatch_lock, deadline)) {
        return CUDALOG_ERR_TIMEOUT;
    }
    sink->leaving = true;
    review_last_resort();
    cudalog_self.in_sink = true;
    begin_flush(sink);
    cudalog_self.in_sink = false;
    if (sink->worker != NULL) {
        cudalog_unlock(&cudalog_dispatch_lock); /* failing calls go on while the queue drains */
        if (!cudalog_worker_stop(sink->worker, deadline) ||
            !cudalog_lock_until(&cudalog_dispatch_lock, deadline)) {
            return CUDALOG_ERR_TIMEOUT;
        }
    }
    pthread_mutex_lock(&cudalog_store_lock);
    *link_to(sink) = sink->next;
    cudalog_stats_end_route(sink);
    pthread_mutex_unlock(&cudalog_store_lock);
    cudalog_unlock(&cudalog_dispatch_lock);
    free_route(sink);
    return CUDALOG_OK;
}

void cudalog_routes_after_fork(void) {
    CUDALOG_EACH_SINK(sink) {
        if (sink->worker != NULL) {
            cudalog_worker_after_fork(sink->worker);
        }
        if (sink->repeats != NULL) {
            cudalog_repeats_forget(sink->repeats);
        }
    }
    review_last_resort();
}
