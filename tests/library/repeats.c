#include "collector.h"
#include "lines.h"

TEST(any, a_million_failures_make_few_lines_and_hide_no_other) {
    const long half = is_native() ? 500000 : 10000;
    const collector *const heard = listen_with(ROUTE(.repeat_limit = 3));
    fail_calls(half);
    init_driver(7);
    assert_contains(heard->records[heard->count - 1].text, "from cuInit");
    fail_calls(half);
    assert_ok(cudalog_flush());
    assert_between(heard->count, 11,
                   99); /* 3 of each line, cuInit's and notices: few, even on a slow machine */
    const cudalog_stats stats = stats_of(heard->sink);
    assert_int_equal(stats.delivered + noticed(heard), stats.received);
}

TEST(standin, the_notice_comes_before_the_next_record_that_passes) {
    const collector *const heard =
        listen_with(ROUTE(.kinds = CUDALOG_KIND_INCIDENT, .repeat_limit = 2,
                          .min_severity = CUDALOG_SEVERITY_ERROR));
    fail_calls(10);
    assert_int_equal(heard->count, 2);
    say_call(NULL, 2, "cuA");
    assert_int_equal(heard->records[2].kind, CUDALOG_KIND_NOTICE);
    assert_int_equal(heard->records[2].count, 8);
    assert_int_equal(heard->records[2].like, 6);
    assert_int_equal(heard->records[2].like_kind, CUDALOG_KIND_INCIDENT);
    assert_false(heard->records[2].other_causes);
    assert_string_equal(heard->records[2].text, "held back 8 repeats of #6: " FAIL_SENTENCE);
    assert_int_equal(heard->records[3].code, 2);
    assert_ok(cudalog_flush());
    assert_int_equal(heard->count, 4);
}

TEST(standin, a_new_interval_lets_the_first_few_pass_again) {
    const collector *const heard = listen_with(
        ROUTE(.kinds = CUDALOG_KIND_INCIDENT, .repeat_limit = 1, .repeat_interval_ms = 20));
    fail_calls(5);
    sleep_ms(60);
    fail_call();
    assert_int_equal(heard->records[heard->count - 1].sequence, 18); /* the sixth incident */
    assert_int_equal(count_role(heard, CUDALOG_ROLE_PRIMARY) + noticed(heard), 6);
}

TEST(standin, many_kinds_lose_no_count) {
    const collector *const heard =
        listen_with(ROUTE(.kinds = CUDALOG_KIND_INCIDENT, .repeat_limit = 1, .queue_length = 4096));
    for (int i = 0; i < 900; i++) {
        say_call(NULL, 1000 + i / 3, "cuA");
    }
    assert_ok(cudalog_remove_sink(heard->sink));
    assert_int_equal(count_role(heard, CUDALOG_ROLE_PRIMARY), 300); /* each code came three times */
    assert_int_equal(noticed(heard), 600);
}

/* The failures in a text log: those that are there, and those that its notices count. */
static uint64_t failures_in(const char *log) {
    uint64_t count = occurrences(log, "] [#");
    for (const char *at = log; (at = strstr(at, "held back ")) != NULL; at++) {
        count += strtoull(at + strlen("held back "), NULL, 10);
    }
    return count;
}

static const char *flood_stderr(void (*fail_nth)(long nth), long failures) {
    capture_stderr();
    assert_ok(cudalog_register());
    const time_t start = time(NULL);
    for (long i = 0; i < failures; i++) {
        fail_nth(i);
    }
    assert_ok(cudalog_unregister());
    const time_t intervals =
        1 + (time(NULL) - start + 1) / 10; /* one, unless the machine is slow */
    assert_between(lines_in("stderr.txt"), 1, 999 * intervals);
    assert_int_equal(failures_in(captured_stderr()), failures);
    return captured_stderr();
}

static long kinds;

static void fail_in_turn(long nth) {
    char cause[32];
    (void)snprintf(cause, sizeof cause, "cause %ld", nth % kinds);
    say_call(cause, 1, "cuA");
}

TEST(standin, stderr_holds_back_65_failures_in_turn) {
    kinds = 65;
    assert_contains(flood_stderr(fail_in_turn, 20000), "(1): cause 64\n");
}

/* Every cause differs. Every 1,000th failure is the first of its code, up to 300 of them. */
static void fail_differently(long nth) {
    char cause[32];
    (void)snprintf(cause, sizeof cause, "cause %ld", nth);
    say_call(cause, 2000 + (int)(nth / 1000 % 300), "cuA");
}

TEST(standin, stderr_is_bounded_and_still_shows_each_api_and_code) {
    const long failures = is_native() ? 1000000 : 30000;
    const char *const log = flood_stderr(fail_differently, failures);
    for (long first = 0; first < failures && first < 300000; first += 1000) {
        char shown[32];
        (void)snprintf(shown, sizeof shown, "): cause %ld\n", first);
        assert_contains(log, shown);
    }
    assert_contains(log, " failures like #");
}

static void break_a_capture(long nth) {
    say_call(NULL, nth % 2 == 0 ? 900 : 901, nth % 2 == 0 ? "cuStreamQuery" : "cuStreamEndCapture");
}

TEST(standin, a_new_root_does_not_make_a_follow_on_distinct) {
    const collector *const heard =
        collect(ROUTE(.kinds = CUDALOG_KIND_INCIDENT, .repeat_limit = 3, .passive = true));
    assert_contains(flood_stderr(break_a_capture, 2000), "follow-on of #");
    assert_int_equal(count_role(heard, CUDALOG_ROLE_FOLLOW_ON), 3);
}

TEST(standin, other_routes_hold_back_only_true_repeats) {
    const collector *const heard =
        listen_with(ROUTE(.kinds = CUDALOG_KIND_INCIDENT, .repeat_limit = 1));
    kinds = 3000; /* more than a route keeps track of */
    for (long i = 0; i < kinds; i++) {
        fail_in_turn(i);
    }
    fail_calls(1000);
    assert_int_equal(stats_of(heard->sink).delivered, kinds + 1);
}
