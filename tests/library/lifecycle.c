/* Register, acquire, and what happens when the driver will not play. */
#include "collector.h"

#include <dlfcn.h>

static int hooks(void) {
    return DRIVER_CALL(int (*)(void), "standin_callbacks")();
}

TEST(any, register_and_unregister_are_idempotent) {
    assert_ok(cudalog_unregister());
    const collector *const heard = listen_with(NULL);
    assert_ok(cudalog_register());
    assert_true(cudalog_is_registered());
    fail_call();
    assert_int_equal(heard->count, 2);
    assert_ok(cudalog_unregister());
    assert_ok(cudalog_unregister());
    assert_false(cudalog_is_registered());
    fail_call();
    assert_int_equal(heard->count, 2);
    assert_int_equal(heard->flushes, 1);
}

TEST(any, release_does_not_end_the_programs_hook) {
    const collector *const heard = listen_with(NULL);
    assert_ok(cudalog_acquire());
    assert_ok(cudalog_release());
    assert_int_equal(cudalog_release(), CUDALOG_ERR_BAD_ARGUMENT);
    fail_call();
    assert_int_equal(heard->count, 2);
}

TEST(any, acquires_are_counted_and_outlast_unregister) {
    const collector *const heard = listen_with(NULL);
    assert_ok(cudalog_acquire());
    assert_ok(cudalog_acquire());
    assert_ok(cudalog_unregister());
    assert_ok(cudalog_release());
    assert_true(cudalog_is_registered());
    fail_call();
    assert_ok(cudalog_release());
    fail_call();
    assert_int_equal(heard->count, 2);
}

TEST(any, acquire_starts_no_output) {
    capture_stderr();
    setenv("CUDALOG_JSON", "out.jsonl", 1);
    assert_ok(cudalog_acquire());
    fail_call();
    assert_string_equal(captured_stderr(), "");
    assert_int_equal(access("out.jsonl", F_OK), -1);
    assert_int_equal(stats_of(NULL).received, 2);
}

TEST(standin, the_driver_is_hooked_once_and_unhooked) {
    assert_ok(cudalog_register());
    assert_ok(cudalog_acquire());
    assert_int_equal(hooks(), 1);
    assert_ok(cudalog_unregister());
    assert_ok(cudalog_release());
    assert_int_equal(hooks(), 0);
}

TEST(standin, a_failed_unhook_is_not_followed_by_a_second_hook) {
    const collector *const heard = listen_with(NULL);
    DRIVER_CALL(void (*)(void), "standin_shut_down")();
    assert_ok(cudalog_unregister());
    say("unheard");
    assert_ok(cudalog_register());
    say("heard");
    assert_int_equal(heard->count, 1);
    assert_int_equal(hooks(), 1);
}

static void expect_refusal(cudalog_status status, const char *advice) {
    capture_stderr();
    assert_int_equal(cudalog_register(), status);
    assert_int_equal(cudalog_acquire(), status);
    assert_null(dlerror());
    assert_contains(cudalog_status_string(status), advice);
    assert_false(cudalog_is_registered());

    char text[8] = "x";
    cudalog_sink *const counter = add_counter();
    assert_ok(cudalog_scope_push("harmless"));
    assert_int_equal(cudalog_explain(1, text, sizeof text), 0);
    assert_ok(cudalog_flush());
    assert_ok(cudalog_sink_destroy(counter));
    assert_ok(cudalog_unregister());
    assert_string_equal(captured_stderr(), "");
}

TEST(none, no_driver) {
    expect_refusal(CUDALOG_ERR_NO_DRIVER, "install the NVIDIA driver");
}

TEST(old, missing_symbols) {
    expect_refusal(CUDALOG_ERR_DRIVER_TOO_OLD, "12.9");
}

TEST(standin, old_version) {
    setenv("STANDIN_VERSION", "12080", 1);
    expect_refusal(CUDALOG_ERR_DRIVER_TOO_OLD, "12.9");
}

TEST(stub, toolkit_stub) {
    expect_refusal(CUDALOG_ERR_DRIVER_REFUSED, "stub");
}

TEST(standin, refused_registration_can_be_tried_again) {
    setenv("STANDIN_RESULT", "1", 1);
    expect_refusal(CUDALOG_ERR_DRIVER_REFUSED, "refused");
    unsetenv("STANDIN_RESULT");
    const collector *const heard = listen_with(NULL);
    fail_call();
    assert_int_equal(heard->count, 2);
}

TEST(none, each_status_has_its_own_sentence) {
    for (int one = 0; one <= CUDALOG_ERR_UNSUPPORTED + 1; one++) {
        for (int other = 0; other < one; other++) {
            assert_string_not_equal(cudalog_status_string((cudalog_status)one),
                                    cudalog_status_string((cudalog_status)other));
        }
    }
    assert_string_equal(cudalog_version(), PROJECT_VERSION);
}

static void count_lines(void *count, int level, char *text, size_t length) {
    (void)level, (void)text, (void)length;
    ++*(int *)count;
}

TEST(any, another_librarys_callback_is_undisturbed) {
    typedef int (*hook)(void (*)(void *, int, char *, size_t), void *, void **);
    static int count;
    void *handle;
    assert_int_equal(DRIVER_CALL(hook, "cuLogsRegisterCallback")(count_lines, &count, &handle), 0);
    const collector *const heard = listen_with(NULL);
    fail_call();
    assert_ok(cudalog_unregister());
    fail_call();
    assert_ok(cudalog_register());
    assert_int_equal(DRIVER_CALL(int (*)(void *), FAIL_API)(handle), 0);
    fail_call();
    assert_int_equal(count, 4);
    assert_int_equal(heard->count, 4);
}
