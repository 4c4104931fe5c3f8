/* The trampoline: what a message holds, and sinks that misbehave. */
#include "collector.h"

#include <sys/syscall.h>
#include <time.h>

TEST(any, a_message_has_its_facts) {
    const collector *const heard = listen_with(NULL);
    const time_t before = time(NULL);
    fail_call();
    const cudalog_record *const first = &heard->records[0];
    assert_int_equal(first->kind, CUDALOG_KIND_MESSAGE);
    assert_int_equal(first->severity, CUDALOG_SEVERITY_ERROR);
    assert_string_equal(first->text, FAIL_CAUSE);
    assert_int_equal(first->length, strlen(FAIL_CAUSE));
    assert_int_equal(first->sequence, 1);
    assert_int_equal(heard->records[1].sequence, 2);
    assert_int_equal(first->pid, getpid());
    assert_int_equal(first->tid, syscall(SYS_gettid));
    assert_between(first->time_ns / 1000000000, (uint64_t)before, (uint64_t)time(NULL) + 1);
    assert_int_equal(first->role, CUDALOG_ROLE_NONE);
    assert_string_equal(first->api, "");
}

TEST(standin, an_unknown_level_is_an_error) {
    const collector *const heard = listen_with(NULL);
    say_bytes(7, "new", 3);
    assert_int_equal(heard->records[0].severity, CUDALOG_SEVERITY_ERROR);
    assert_int_equal(heard->records[0].driver_level, 7);
}

TEST(standin, text_is_copied_by_its_length) {
    char long_text[3000];
    memset(long_text, 'x', sizeof long_text);
    const collector *const heard = listen_with(NULL);
    say_bytes(0, "a\0b", 3);
    say_bytes(0, "", 0);
    say_bytes(0, long_text, sizeof long_text);
    assert_memory_equal(heard->records[0].text, "a\0b", 4);
    assert_int_equal(heard->records[1].length, 0);
    assert_int_equal(heard->records[2].length, 1023); /* the longest line */
}

static int fail_and_set_errno(void *state, const cudalog_record *record) {
    (void)state, (void)record;
    errno = ENOSPC;
    return -1;
}

TEST(any, a_failing_sink_is_counted_and_disturbs_nothing) {
    const cudalog_sink *const failing = add_function(fail_and_set_errno, NULL, NULL);
    const collector *const heard = listen_with(NULL);
    fail_call();
    errno = EDOM;
    fail_call();
    assert_int_equal(errno, EDOM);
    assert_int_equal(heard->count, 4);
    assert_int_equal(stats_of(failing).failed, 4);
    const cudalog_stats all = stats_of(NULL);
    assert_int_equal(all.received, 4);
    assert_int_equal(all.delivered, 4);
    assert_int_equal(all.failed, 4);
    assert_int_equal(all.filtered, 4); /* two incidents, on two routes */
    assert_int_equal(all.dropped, 0);
}

static int call_cuda(void *calls, const cudalog_record *record) {
    (void)record;
    ++*(atomic_int *)calls;
    fail_call();
    return 0;
}

static void expect_no_recursion(const cudalog_route *route) {
    static atomic_int calls;
    add_function(call_cuda, &calls, route);
    assert_ok(cudalog_register());
    fail_call();
    assert_ok(cudalog_flush());
    assert_int_equal(calls, 2);
    assert_int_equal(stats_of(NULL).received, 6);
    assert_int_equal(stats_of(NULL).dropped, 4);
}

TEST(any, a_sink_that_fails_a_cuda_call_does_not_recurse) {
    expect_no_recursion(NULL);
}

TEST(any, a_queued_sink_that_fails_a_cuda_call_does_not_feed_itself) {
    expect_no_recursion(ROUTE(.queue_length = 8));
}

static int call_back(void *state, const cudalog_record *record) {
    (void)record;
    cudalog_sink *const self = *(cudalog_sink **)state;
    const cudalog_status statuses[] = {cudalog_register(),        cudalog_unregister(),
                                       cudalog_acquire(),         cudalog_release(),
                                       cudalog_flush(),           cudalog_add_sink(self, NULL),
                                       cudalog_remove_sink(self), cudalog_sink_destroy(self),
                                       cudalog_routine_clear(),   cudalog_scope_push("x"),
                                       cudalog_scope_pop()};
    for (size_t i = 0; i < COUNT_OF(statuses); i++) {
        assert_int_equal(statuses[i], CUDALOG_ERR_IN_SINK);
    }
    assert_true(cudalog_is_registered());
    assert_above(stats_of(NULL).received, 0);
    return 0;
}

TEST(any, a_sink_that_calls_back_gets_a_status) {
    static cudalog_sink *direct;
    static cudalog_sink *queued;
    direct = add_function(call_back, &direct, NULL);
    queued = add_function(call_back, &queued, ROUTE(.queue_length = 8));
    assert_ok(cudalog_register());
    fail_call();
    assert_ok(cudalog_flush());
    assert_int_equal(stats_of(direct).delivered, 2);
    assert_int_equal(stats_of(queued).delivered, 2);
}

static void *fail_once(void *unused) {
    fail_call();
    return unused;
}

TEST(any, a_stuck_sink_gives_a_timeout_and_the_call_can_be_repeated) {
    collector *const heard = listen_with(NULL);
    heard->blocked = true;
    const pthread_t thread = start_thread(fail_once, NULL);
    WAIT_UNTIL(heard->entered == 1)
    assert_int_equal(cudalog_unregister(), CUDALOG_ERR_TIMEOUT);
    heard->blocked = false;
    pthread_join(thread, NULL);
    assert_ok(cudalog_unregister());
    assert_int_equal(heard->count, 1);
    assert_ok(cudalog_sink_destroy(heard->sink));
}

static int flush_through_cuda(void *state) {
    *(pthread_t *)state = start_thread(fail_once, NULL);
    sleep_ms(200); /* the other thread now holds the driver's lock, and waits for ours */
    fail_call();
    return 1;
}

TEST(standin, a_flush_that_calls_cuda_costs_a_line_and_not_a_deadlock) {
    static pthread_t thread;
    const cudalog_sink_vtable vtable = {
        .size = sizeof vtable, .write = fail_and_set_errno, .flush = flush_through_cuda};
    cudalog_sink *sink;
    assert_ok(cudalog_sink_create(&vtable, &thread, &sink));
    assert_ok(cudalog_add_sink(sink, NULL));
    assert_ok(cudalog_acquire());
    assert_ok(cudalog_remove_sink(sink));
    pthread_join(thread, NULL);
    assert_int_equal(stats_of(sink).failed_flushes, 1);
    assert_int_equal(stats_of(NULL).received, 4);
    assert_at_least(stats_of(NULL).dropped, 2);
    assert_ok(cudalog_sink_destroy(sink));
}

static void count_destroy(void *count) {
    ++*(int *)count;
}

TEST(standin, the_default_route_fills_zero_fields_and_destroy_runs_once) {
    int destroyed = 0;
    const cudalog_sink_vtable vtable = {
        .size = sizeof vtable,
        .write = fail_and_set_errno,
        .destroy = count_destroy,
        .default_route = ROUTE(.kinds = CUDALOG_KIND_INCIDENT, .repeat_limit = 1)};
    cudalog_sink *sink;
    assert_ok(cudalog_sink_create(&vtable, &destroyed, &sink));
    assert_ok(cudalog_add_sink(sink, ROUTE(.repeat_limit = 2)));
    assert_ok(cudalog_register());
    fail_calls(3);
    assert_int_equal(stats_of(sink).failed, 2);
    assert_ok(cudalog_sink_destroy(sink));
    assert_int_equal(destroyed, 1);
}
