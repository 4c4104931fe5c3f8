#include "routing/stats.h"

#include "base/sized.h"
#include "lifecycle/fork_and_exit.h"
#include "os/lock.h"
#include "routing/routes.h"

_Atomic uint64_t cudalog_lines_dispatched;
_Atomic uint64_t cudalog_lines_dropped;

static cudalog_stats of_ended_routes; /* guarded by the store lock */

static void add_tally(cudalog_stats *sum, const cudalog_tally *tally) {
    sum->delivered += tally->delivered;
    sum->filtered += tally->filtered;
    sum->failed += tally->failed;
    sum->dropped += tally->dropped;
    sum->failed_flushes += tally->failed_flushes;
    sum->offered += tally->offered;
}

static void add(cudalog_stats *sum, const cudalog_sink *sink) {
    add_tally(sum, &sink->worker_tally);
    add_tally(sum, &sink->tally);
}

static void clear(cudalog_tally *tally) {
    tally->offered = tally->delivered = tally->filtered = 0;
    tally->failed = tally->dropped = tally->failed_flushes = 0;
}

void cudalog_stats_begin_route(cudalog_sink *sink) {
    clear(&sink->tally);
    clear(&sink->worker_tally);
}

void cudalog_stats_end_route(const cudalog_sink *sink) {
    add(&of_ended_routes, sink);
}

/* What was queued or under way at the fork is the parent's to deliver. */
void cudalog_stats_after_fork(void) {
    CUDALOG_EACH_SINK(sink) {
        cudalog_stats stats = {0};
        add(&stats, sink);
        sink->tally.offered = stats.delivered + stats.filtered + stats.failed + stats.dropped;
    }
}

static cudalog_status hand_over(cudalog_stats *stats, cudalog_stats *out) {
    if (!cudalog_sized_writable(out)) {
        return CUDALOG_ERR_BAD_ARGUMENT;
    }
    stats->received = cudalog_lines_dispatched + cudalog_lines_dropped;
    cudalog_sized_write(out, stats, sizeof *stats);
    return CUDALOG_OK;
}

cudalog_status cudalog_get_stats(cudalog_stats *out) {
    cudalog_host_start();
    pthread_mutex_lock(&cudalog_store_lock);
    cudalog_stats stats = of_ended_routes;
    CUDALOG_EACH_SINK(sink) {
        add(&stats, sink);
    }
    pthread_mutex_unlock(&cudalog_store_lock);
    const uint64_t unrouted = cudalog_lines_dropped;
    stats.offered += unrouted;
    stats.dropped += unrouted;
    return hand_over(&stats, out);
}

cudalog_status cudalog_get_sink_stats(const cudalog_sink *sink, cudalog_stats *out) {
    if (sink == NULL) {
        return CUDALOG_ERR_BAD_ARGUMENT;
    }
    cudalog_stats stats = {0};
    add(&stats, sink);
    return hand_over(&stats, out);
}
