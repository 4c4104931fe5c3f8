/* What the driver's own buffer holds from before the hook. */
#include "collector.h"

#include <time.h>

static void fail_once(void) {
    fail_call();
}

TEST(real, earlier_failures_come_once_and_later_ones_are_not_doubled) {
    char text[256];
    setenv("TZ", "EAST-9", 1); /* the driver writes local times */
    tzset();
    const time_t start = time(NULL);
    on_other_thread(fail_once);
    fail_call();
    assert_int_equal(cudalog_catch_up(), CUDALOG_ERR_BAD_ARGUMENT);
    const collector *const heard = listen_with(INCIDENTS);
    init_driver(7);
    assert_ok(cudalog_catch_up());
    assert_ok(cudalog_catch_up());

    assert_int_equal(heard->count, 3);
    assert_string_equal(heard->records[0].api, "cuInit");
    assert_string_equal(heard->records[1].text, FAIL_SENTENCE);
    assert_int_equal(heard->records[1].tid, 0);
    assert_between(heard->records[2].time_ns / 1000000000, start - 1, time(NULL) + 1);
    /* Under Wine, the Linux driver's number for a thread is not that of Windows. */
    assert_int_equal(heard->records[2].tid, is_linux() ? getpid() : 0);
    cudalog_explain_last(text, sizeof text);
    assert_contains(text, is_linux() ? FAIL_SENTENCE : "cuInit failed");
}

TEST(real, only_what_came_between_two_holds_is_caught_up) {
    const collector *const heard = listen_with(INCIDENTS);
    fail_call();
    assert_ok(cudalog_unregister());
    init_driver(7);
    assert_ok(cudalog_register());
    assert_ok(cudalog_catch_up());
    assert_int_equal(heard->count, 2);
    assert_string_equal(heard->records[1].api, "cuInit");
}

TEST(real, a_notice_counts_what_the_buffer_has_lost) {
    fail_calls(80); /* 160 lines, and 10 more after the hook, in a buffer of 100 */
    const collector *const heard = listen_with(NULL);
    fail_calls(5);
    assert_ok(cudalog_catch_up());
    assert_int_equal(heard->records[10].kind, CUDALOG_KIND_NOTICE);
    assert_contains(heard->records[10].text, "rolled over");
    assert_int_equal(noticed(heard), 70); /* 160 less the 90 that are left */
    assert_int_equal(heard->count, 10 + 1 + 90);
    assert_string_equal(heard->records[heard->count - 1].text, FAIL_RESULT);
}

TEST(real, an_earlier_warning_keeps_its_level_and_its_newlines) {
    setenv("CUDA_MODULE_LOADING", "A\nB", 1);
    init_driver(0);
    const collector *const heard = listen_with(NULL);
    assert_ok(cudalog_catch_up());
    assert_int_equal(heard->records[0].severity, CUDALOG_SEVERITY_WARNING);
    assert_string_equal(heard->records[0].text, "CUDA_MODULE_LOADING invalid value A\nB, ignoring");
}

static void *fail_on_a_thread(void *unused) {
    fail_call();
    return unused;
}

TEST(real, a_catch_up_behind_a_stuck_sink_times_out_and_can_be_repeated) {
    fail_call();
    collector *const heard = listen_with(NULL);
    heard->blocked = true;
    const pthread_t thread = start_thread(fail_on_a_thread, NULL);
    WAIT_UNTIL(heard->entered == 1)
    assert_int_equal(cudalog_catch_up(), CUDALOG_ERR_TIMEOUT);
    heard->blocked = false;
    pthread_join(thread, NULL);

    assert_ok(cudalog_catch_up());
    assert_int_equal(heard->count, 4);
    assert_string_equal(heard->records[3].text, FAIL_RESULT);
}
