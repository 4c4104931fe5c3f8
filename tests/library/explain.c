#include "harness.h"
#include "lines.h"

static const char *explain(int result) {
    static _Thread_local char text[2048];
    memset(text, 'x', sizeof text);
    const size_t length = cudalog_explain(result, text, sizeof text);
    assert_int_equal(length, strlen(text));
    return text;
}

TEST(any, explains_with_no_sink_and_only_once) {
    assert_ok(cudalog_acquire());
    assert_string_equal(explain(1), "");
    const int result = fail_call();
    assert_string_equal(explain(0), "");
    assert_string_equal(explain(2), "");
    assert_string_equal(explain(result), FAIL_SENTENCE);
    assert_string_equal(explain(result), "");
}

TEST(any, a_size_query_or_a_short_buffer_does_not_use_it_up) {
    char text[sizeof FAIL_SENTENCE];
    assert_ok(cudalog_acquire());
    fail_call();
    assert_int_equal(cudalog_explain(1, NULL, 0), sizeof text - 1);
    assert_int_equal(cudalog_explain(1, text, sizeof text - 1), sizeof text - 1);
    assert_int_equal(strlen(text), sizeof text - 2);
    assert_int_equal(cudalog_explain(1, text, sizeof text), sizeof text - 1);
    assert_string_equal(text, FAIL_SENTENCE);
    assert_int_equal(cudalog_explain(1, NULL, 0), 0);
}

TEST(any, clear_and_release_forget) {
    assert_ok(cudalog_acquire());
    fail_call();
    cudalog_explain_clear();
    assert_string_equal(explain(1), "");
    fail_call();
    assert_ok(cudalog_release());
    assert_string_equal(explain(1), "");
    assert_ok(cudalog_acquire());
    assert_string_equal(explain(1), "");
}

static void fail_unexplained(void) {
    assert_ok(cudalog_scope_push("so that it has a slot"));
    assert_string_equal(explain(1), "");
    fail_call();
}

TEST(standin, a_thread_sees_only_its_own_incidents) {
    assert_ok(cudalog_acquire());
    say_call("mine", 1, "cuA");
    on_other_thread(fail_unexplained);
    on_other_thread(fail_unexplained);
    assert_string_equal(explain(1), "cuA failed with CUDA_ERROR_1 (1): mine");
}

TEST(standin, the_latest_with_the_code_wins_over_other_codes_and_probes) {
    assert_ok(cudalog_acquire());
    say_call("old", 201, "cuA");
    say_call(NO_CONTEXT, 201, "cuLaunchKernel");
    for (int i = 0; i < 50; i++) {
        say_probe();
        say_call(NULL, 400 + i % 3, "cuB");
    }
    assert_contains(explain(201),
                    "cuLaunchKernel failed with CUDA_ERROR_201 (201): " NO_CONTEXT ". Hint: ");
    assert_string_equal(explain(201), "");
    say_probe();
    assert_contains(explain(201), "cuCtxGetDevice_v2 failed");
}

TEST(standin, runtime_codes_find_their_driver_incident) {
    assert_ok(cudalog_acquire());
    say_call("not a launch", 1, "cuMemFree_v2");
    assert_string_equal(explain(9), "");
    say_call("block", 1, "cuLaunchKernel");
    assert_contains(explain(9), "cuLaunchKernel failed");
    say_call(NULL, 500, "cuLibraryGetKernel");
    assert_contains(explain(98), "cuLibraryGetKernel failed");
    say("Invalid device number 99 provided, must be in the range of 0 to 0");
    assert_contains(explain(101),
                    "A CUDA runtime call failed with CUDA_ERROR_INVALID_DEVICE (101): I");
    say_call(NULL, 700, "cuDevicePrimaryCtxRetain");
    assert_contains(explain(46), "cuDevicePrimaryCtxRetain failed");
}

static void pin_memory(void) {
    say_call("conflicts with a capture from another thread", 900, "cuMemHostAlloc");
}

TEST(standin, a_follow_on_is_explained_with_its_root) {
    assert_ok(cudalog_acquire());
    on_other_thread(pin_memory);
    say_call(NULL, 901, "cuStreamEndCapture");
    say_call(NULL, 900, "cuOfTheNextCapture");
    const char *const text = explain(901);
    assert_contains(text, "cuStreamEndCapture failed with CUDA_ERROR_901 (901). It follows from an "
                          "earlier failure on thread ");
    assert_contains(text, ": cuMemHostAlloc failed with CUDA_ERROR_900 (900): conflicts");
    assert_contains(text, ". Hint: This call is not allowed");
}

TEST(standin, the_explanation_is_escaped_and_cut_between_characters) {
    char text[38];
    assert_ok(cudalog_acquire());
    say_call("\xc3\xa9\xc3\xa9\n\033[2J", 1, "cuA");
    cudalog_explain(1, text, sizeof text);
    assert_string_equal(text, "cuA failed with CUDA_ERROR_1 (1): \xc3\xa9");
    assert_contains(explain(1), "\xc3\xa9\\n\\x1b[2J");
}

TEST(standin, explain_finishes_its_threads_waiting_line) {
    cudalog_sink *const counter = add_counter();
    assert_ok(cudalog_acquire());
    say("a refusal that we do not know");
    assert_string_equal(explain(1), "a refusal that we do not know");
    assert_int_equal(counts_of(counter).primary, 1);
    say_call(NULL, 1, "cuA");
    assert_string_equal(explain(1), "cuA failed with CUDA_ERROR_1 (1)");

    say("long ago");
    sleep_ms(1100); /* a line that has waited over a second explains nothing */
    assert_string_equal(explain(1), "");
    assert_int_equal(counts_of(counter).primary, 3);
}

static const char *explain_last(void) {
    static char text[2048];
    assert_int_equal(cudalog_explain_last(NULL, 0), cudalog_explain_last(NULL, 0));
    cudalog_explain_last(text, sizeof text);
    return text;
}

TEST(standin, explain_last_gives_the_latest_real_failure_once_and_never_an_older_one) {
    assert_ok(cudalog_acquire());
    say_probe();
    assert_string_equal(explain_last(), "");
    say_call("older", 1, "cuA");
    say_call(NULL, 2, "cuMemAlloc_v2");
    say_probe();
    say_bytes(1, "a warning", 9);
    assert_contains(explain_last(), "cuMemAlloc_v2 failed with CUDA_ERROR_2 (2). Hint: ");
    assert_string_equal(explain_last(), "");
    assert_contains(explain(1), "older");
}
