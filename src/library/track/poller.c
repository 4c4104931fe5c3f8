#include "library/track/poller.h"

#include "library/incident/codes.h"
#include "library/os/clock.h"
#include "library/os/linux/proc.h"
#include "library/os/mutex.h"
#include "library/track/cupti_api.h"
#include "library/track/lanes.h"
#include "library/track/own_calls.h"
#include "library/track/store.h"

#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>

enum {
    IDLE_POLLS = 10,     /* before it sleeps, since to wake it costs a launch some microseconds */
    NS_TO_LOOK = 100000, /* a query that has run for this long has looked at its event */
    NS_TO_NEXT_LOOK = CUDALOG_TRACK_POLL_NS + 2 * NS_TO_LOOK /* from the start of a poll */
};

/* With another thread's poll, which may have lost its processor. */
#define PATIENCE (500 * CUDALOG_MS)

/* A poll asks about every busy lane, one thread at a time. So after a burst, the polls that follow
 * the program's waits get only a share of the time. One that lost its processor is not charged
 * for that. */
enum {
    NS_TO_PAY_FOR_ONE = 32,
    MOST_NS_OWED = 100000000,
    MOST_NS_CHARGED = 250000
};

/* The poll lock is held for a whole poll, and guards the two below. It comes before the driver's
 * log lock in the lock order (os/lock.h). */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static unsigned pauses;
static bool has_ended;

/* A launch queues its mark and then reads this. The poller sets it and then looks for marks. So at
 * least one of them sees the other. */
static atomic_bool is_asleep = true;
static sem_t alarm_clock;
/* No launch is named unless a lane stands still, so the timekeeper sleeps until one does. */
static atomic_bool stands_still;
static sem_t timekeepers_alarm;

static void nap(uint64_t ns) {
    nanosleep(&(const struct timespec){.tv_nsec = (long)ns}, NULL);
}

/* Keeps the first time at which the latest query is seen to be `least_ns` old. */
static void note_looked(uint64_t least_ns) {
    cudalog_track_head *const head = &cudalog_store_history()->head;
    const uint64_t now_ns = cudalog_clock(CUDALOG_WALL_CLOCK);
    const uint64_t asked_ns = head->asked_ns;
    if (head->looked_ns < asked_ns && asked_ns + least_ns <= now_ns) {
        head->looked_ns = now_ns;
    }
}

/* It wakes just after each poll should have looked, and again while that poll may yet be timely. */
static void *keep_time(void *unused) {
    (void)unused;
    pthread_setname_np(pthread_self(), CUDALOG_WORKER_NAME);
    const cudalog_track_head *const head = &cudalog_store_history()->head;
    for (;;) {
        sem_wait(&timekeepers_alarm);
        while (stands_still) {
            const uint64_t polled_ns = head->polled_ns;
            const uint64_t age_ns = cudalog_clock(CUDALOG_WALL_CLOCK) - polled_ns;
            nap(age_ns < NS_TO_NEXT_LOOK           ? NS_TO_NEXT_LOOK - age_ns
                : age_ns < CUDALOG_TRACK_TIMELY_NS ? NS_TO_LOOK
                                                   : CUDALOG_TRACK_POLL_NS);
            note_looked(NS_TO_LOOK);
        }
    }
    return NULL;
}

static bool has_work(void) {
    return !cudalog_store_history()->head.is_frozen && cudalog_any_lane_is_behind();
}

/* Needs the poll lock. In the relaxed mode, a query breaks no capture that is under way. */
static void poll_once(void) {
    if (pauses != 0 || has_ended || !has_work()) {
        return;
    }
    int mode = CUDALOG_CU_CAPTURE_MODE_RELAXED;
    CUDALOG_OWN_CALL(cuThreadExchangeStreamCaptureMode, &mode);
    const int result = cudalog_lanes_poll();
    CUDALOG_OWN_CALL(cuThreadExchangeStreamCaptureMode, &mode);
    if (result != 0) {
        note_looked(0);
        if (!cudalog_code_is_sticky(result)) {
            cudalog_store_go_blind(CUDALOG_BLIND_MARK_FAILED);
        }
        cudalog_store_history()->head.is_frozen = true;
    }
    if (result != 0 || !cudalog_any_lane_stood_still()) {
        stands_still = false;
    } else if (!atomic_exchange(&stands_still, true)) {
        sem_post(&timekeepers_alarm);
    }
}

/* Returns false if the process is exiting. */
static bool poll_until_idle(void) {
    bool goes_on = true;
    for (unsigned idle = 0; idle < IDLE_POLLS && goes_on; idle++) {
        if (has_work()) {
            idle = 0;
            pthread_mutex_lock(&lock);
            poll_once();
            goes_on = !has_ended;
            pthread_mutex_unlock(&lock);
        }
        nap(CUDALOG_TRACK_POLL_NS);
    }
    return goes_on;
}

static void *run(void *unused) {
    (void)unused;
    pthread_setname_np(pthread_self(), CUDALOG_WORKER_NAME);
    for (bool is_awake = false;; is_awake = has_work() && atomic_exchange(&is_asleep, false)) {
        while (!is_awake) {
            is_awake = sem_wait(&alarm_clock) == 0;
        }
        const bool goes_on = poll_until_idle();
        stands_still = false;
        if (!goes_on) {
            return NULL;
        }
        is_asleep = true;
    }
}

/* It is registered after the driver has started, and so runs before the driver shuts down. A forked
 * child has no history, and its copy of the lock may be taken for good. */
static void end_at_exit(void) {
    if (cudalog_store_history() != NULL &&
        cudalog_mutex_lock_until(&lock, cudalog_deadline_in(CUDALOG_TIME_LIMIT))) {
        has_ended = true;
        pthread_mutex_unlock(&lock);
    }
}

/* Without a thread, only the program's own calls poll, and a fault has a span of launches. */
static void start(void) {
    pthread_t thread;
    sem_init(&alarm_clock, 0, 0);
    sem_init(&timekeepers_alarm, 0, 0);
    if (atexit(end_at_exit) == 0 && cudalog_start_thread(&thread, run, NULL)) {
        pthread_detach(thread);
        if (cudalog_start_thread(&thread, keep_time, NULL)) {
            pthread_detach(thread);
        }
    }
}

void cudalog_poller_wake(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (is_asleep && atomic_exchange(&is_asleep, false)) {
        pthread_once(&once, start);
        sem_post(&alarm_clock);
    }
}

static bool lock_within(uint64_t ns) {
    return cudalog_mutex_try(&lock) ||
           (ns != 0 && cudalog_mutex_lock_until(&lock, cudalog_deadline_in(ns)));
}

void cudalog_poll_now(bool is_patient) {
    if (lock_within(is_patient ? PATIENCE : 0)) {
        poll_once();
        pthread_mutex_unlock(&lock);
    }
}

/* A poll that is under way may have looked too early, so only one that begins from now on will do.
 * Patience counts from the start of a query, so one that is stuck does not hold up every wait. */
static void poll_afresh(void) {
    const cudalog_track_head *const head = &cudalog_store_history()->head;
    const uint64_t now_ns = cudalog_clock(CUDALOG_WALL_CLOCK);
    const uint64_t asked_ns = head->asked_ns;
    const uint64_t age_ns = asked_ns != 0 && asked_ns < now_ns ? now_ns - asked_ns : 0;
    if (lock_within(age_ns < PATIENCE ? PATIENCE - age_ns : 0)) {
        if (head->polled_ns <= now_ns) {
            poll_once();
        }
        pthread_mutex_unlock(&lock);
    }
}

void cudalog_poll_after_wait(void) {
    static _Atomic uint64_t paid_until_ns;
    const uint64_t began_ns = cudalog_clock(CUDALOG_STEADY_CLOCK);
    if (paid_until_ns <= began_ns + MOST_NS_OWED && has_work()) {
        poll_afresh();
        const uint64_t taken_ns = cudalog_clock(CUDALOG_STEADY_CLOCK) - began_ns;
        const uint64_t paid_ns = paid_until_ns; /* others may have waited beside this one */
        paid_until_ns =
            (paid_ns > began_ns ? paid_ns : began_ns) +
            NS_TO_PAY_FOR_ONE * (taken_ns < MOST_NS_CHARGED ? taken_ns : MOST_NS_CHARGED);
    }
}

void cudalog_poller_pause(void) {
    pthread_mutex_lock(&lock);
    pauses++;
    pthread_mutex_unlock(&lock);
}

void cudalog_poller_resume(uint64_t ended_context) {
    cudalog_track_head *const head = &cudalog_store_history()->head;
    pthread_mutex_lock(&lock);
    if (ended_context != 0) {
        cudalog_store_lock();
        cudalog_lanes_end_context(ended_context);
        cudalog_store_unlock();
    }
    if (!cudalog_any_lane_is_behind()) { /* so a fault has gone with its context */
        head->is_frozen = false;
        head->asked_ns = 0;
    }
    pauses--;
    pthread_mutex_unlock(&lock);
}
