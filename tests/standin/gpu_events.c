/* The stand-in GPU's events, and when its driver learns of a fault. */
#include "gpu.h"

#include "library/os/clock.h"
#include "library/track/history.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_EVENTS = 1 << 18,
    NOT_READY = 600
};

/* Events are numbered, so that one of a context that has ended is known for what it is. */
static standin_place events[MOST_EVENTS];
static _Atomic uint64_t last_event;
static _Atomic uint64_t last_destroyed;

/* While a call waits for a fault: the history, and since when. */
static _Atomic(const cudalog_track_history *) awaited;
static _Atomic uint64_t awaited_ns;

standin_timing standin_news;
int standin_record_result;
_Atomic size_t standin_queries;
_Thread_local size_t standin_own_queries;
_Atomic size_t standin_events;

static standin_place *place_of(uint64_t event) {
    if (event != 0 && event <= last_destroyed) {
        abort(); /* as the real driver would crash */
    }
    return &events[event % MOST_EVENTS];
}

standin_place standin_place_of_event(uint64_t event) {
    return *place_of(event);
}

void standin_destroy_events(void) {
    last_destroyed = last_event;
    standin_events = 0;
    nanosleep(&(const struct timespec){.tv_nsec = 3L * CUDALOG_TRACK_POLL_NS}, NULL);
}

int cuEventCreate(uint64_t *event, unsigned flags) {
    standin_events++;
    *event = ++last_event;
    return flags == CUDALOG_CU_EVENT_DISABLE_TIMING ? 0 : 1;
}

/* STANDIN_ILLEGAL_ADDRESS stands for a fault that comes just then. */
int cuEventRecord(uint64_t event, uint64_t stream) {
    if (standin_record_result == 0) {
        *place_of(event) = standin_place_now(stream);
    }
    return standin_logged(__func__, standin_record_result);
}

static const cudalog_track_history *find_history(void) {
    FILE *const maps = fopen("/proc/self/maps", "re");
    char line[4096];
    uintptr_t start = 0;
    while (start == 0 && fgets(line, sizeof line, maps) != NULL) {
        start = strstr(line, CUDALOG_TRACK_FILE_NAME) != NULL ? strtoull(line, NULL, 16) : 0;
    }
    (void)fclose(maps);
    return (const cudalog_track_history *)start; // NOLINT(performance-no-int-to-ptr)
}

static bool is_behind(const cudalog_track_history *history) {
    bool any = false;
    for (size_t i = 0; i < history->head.lane_count; i++) {
        any |= history->lanes[i].passed < history->lanes[i].queued;
    }
    return any;
}

void standin_await_polls(void) {
    const cudalog_track_history *const history = find_history();
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    awaited_ns = (uint64_t)now.tv_sec * CUDALOG_SECOND + (uint64_t)now.tv_nsec;
    awaited = standin_news != STANDIN_AT_ONCE ? history : NULL;
    while (awaited != NULL && !standin_has_faulted && !history->head.is_frozen &&
           is_behind(history)) {
        nanosleep(&(const struct timespec){.tv_nsec = 100000}, NULL);
    }
    awaited = NULL;
}

static bool has_stood_still(const cudalog_track_history *history) {
    bool has = history->head.polled_ns > awaited_ns;
    for (size_t i = 0; i < history->head.lane_count; i++) {
        has &= history->lanes[i].moved_ns + CUDALOG_TRACK_POLL_NS <= history->head.polled_ns;
    }
    return has;
}

static void stop_for_a_moment(void) {
    timer_t timer;
    struct sigevent goes_on = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGCONT};
    const struct timespec moment = {.tv_nsec = 10 * CUDALOG_MS};
    timer_create(CLOCK_MONOTONIC, &goes_on, &timer);
    timer_settime(timer, 0, &(const struct itimerspec){moment, moment}, NULL);
    (void)raise(SIGSTOP);
    timer_delete(timer);
}

/* As the real one, the query that meets a fault blocks. Gives whether that was seen in time. */
static bool block(const cudalog_track_head *head) {
    for (int naps = 0; naps < 100 && head->looked_ns < head->asked_ns; naps++) {
        nanosleep(&(const struct timespec){.tv_nsec = 100000}, NULL);
    }
    return head->looked_ns >= head->asked_ns &&
           head->looked_ns - head->polled_ns <= CUDALOG_TRACK_TIMELY_NS;
}

static void consider_news(const cudalog_track_head *head) {
    const bool is_timely = head->asked_ns - head->polled_ns <= CUDALOG_TRACK_TIMELY_NS;
    if (standin_news == STANDIN_AFTER_A_LATE_POLL && is_timely) {
        nanosleep(&(const struct timespec){.tv_nsec = CUDALOG_TRACK_TIMELY_NS}, NULL);
    } else if (standin_news == STANDIN_WHILE_STOPPED && is_timely) {
        stop_for_a_moment();
        if (!block(head)) {
            standin_has_faulted = true;
        }
    } else if (standin_news == STANDIN_AFTER_A_LATE_POLL ||
               (standin_news == STANDIN_AFTER_TIMELY_POLLS && is_timely && block(head))) {
        standin_has_faulted = true;
    }
}

static atomic_uint delay_ms;

void standin_delay_a_query(unsigned ms) {
    for (delay_ms = ms; delay_ms != 0;) {
        nanosleep(&(const struct timespec){.tv_nsec = 100000}, NULL);
    }
}

int cuEventQuery(uint64_t event) {
    const cudalog_track_history *const history = awaited;
    standin_queries++;
    standin_own_queries++;
    if (history != NULL && has_stood_still(history)) {
        consider_news(&history->head);
    }
    const int result = standin_logged(__func__, standin_refusal());
    const int found = result != 0 ? result : standin_has_passed(*place_of(event)) ? 0 : NOT_READY;
    const struct timespec delay = cudalog_timespec(atomic_exchange(&delay_ms, 0) * CUDALOG_MS);
    if (delay.tv_sec != 0 || delay.tv_nsec != 0) {
        nanosleep(&delay, NULL);
    }
    return found;
}
