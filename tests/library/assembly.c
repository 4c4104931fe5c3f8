/* From lines to incidents, per thread. */
#include "collector.h"
#include "lines.h"

TEST(any, a_failed_call_is_one_incident) {
    const collector *const heard = listen_with(INCIDENTS);
    fail_call();
    const cudalog_record *const incident = &heard->records[0];
    assert_int_equal(heard->count, 1);
    assert_int_equal(incident->kind, CUDALOG_KIND_INCIDENT);
    assert_int_equal(incident->role, CUDALOG_ROLE_PRIMARY);
    assert_int_equal(incident->code, 1);
    assert_string_equal(incident->code_name, "CUDA_ERROR_INVALID_VALUE");
    assert_string_equal(incident->api, FAIL_API);
    assert_string_equal(incident->cause, FAIL_CAUSE);
    assert_string_equal(incident->text, FAIL_SENTENCE);
}

TEST(standin, lines_that_stand_alone_come_at_once_and_are_not_blamed) {
    static const struct {
        const char *text;
        int32_t code;
    } LINES[] = {
        {"Invalid device number -1 provided, must be in the range of 0 to 0", 101},
        {"Insufficient driver: 12090 < 13000", 35},
        {"Duplicate entry kernels named \"k\" detected. The Runtime will use the one", 0},
        {"Kernel ($__internal_0_$__cuda_sm20_div_u64) cannot be found in library", 0},
        {"Block Dimensions (2048,1,1) include one or more values that exceed the device limit", 9},
        {"Grid Dimensions (0,1,1) include one or more zero values. All dimensions must be", 9},
        {"Total threads per block 2048 exceeds device limit of 1024", 9},
    };
    const collector *const heard = listen_with(INCIDENTS);
    for (size_t i = 0; i < COUNT_OF(LINES); i++) {
        say(LINES[i].text);
        assert_int_equal(heard->count, 2 * i + 1);
        assert_int_equal(heard->records[2 * i].code, LINES[i].code);
        say_call(NULL, 1, "cuNext");
        assert_string_equal(heard->records[2 * i + 1].cause, "");
    }
}

TEST(standin, a_warning_inside_a_call_does_not_split_it) {
    const collector *const heard = listen_with(INCIDENTS);
    say("first");
    say_bytes(1, "aside", 5);
    say_call("second", 1, "cuA");
    assert_string_equal(heard->records[0].text, "aside");
    assert_string_equal(heard->records[1].cause, "first\nsecond");
}

TEST(standin, a_runtime_line_ends_what_was_waiting) {
    const collector *const heard = listen_with(INCIDENTS);
    say("unknown");
    say("Invalid device number 9 provided");
    say_call(NULL, 1, "cuA");
    assert_int_equal(heard->count, 3);
    assert_string_equal(heard->records[0].text, "unknown");
    assert_string_equal(heard->records[2].cause, "");
}

TEST(standin, only_a_whole_result_line_ends_a_call) {
    const collector *const heard = listen_with(INCIDENTS);
    say("Kernel (x\nReturning 0 (CUDA_SUCCESS) from cuA");
    say("Returning 99999999999 (X) from cuA");
    say("Returning 1 (X) from cuA and more");
    say("Returning 1 (X) from ");
    assert_int_equal(heard->count, 0);
}

TEST(standin, more_lines_than_fit_are_not_lost) {
    char line[256] = {0};
    memset(line, 'x', 255);
    const collector *const heard = listen_with(INCIDENTS);
    for (int i = 0; i < 40; i++) {
        say(i < 20 ? line : "x");
    }
    say_call(NULL, 1, "cuA");
    size_t bytes = 0;
    for (size_t i = 0; i < heard->count; i++) {
        bytes += occurrences(heard->records[i].cause, "x");
    }
    assert_int_equal(bytes, 20 * 255 + 20);
    assert_int_equal(heard->records[heard->count - 1].code, 1);
}

static void say_unfinished(void) {
    assert_ok(cudalog_scope_push("there"));
    say("of an ended thread");
}

static atomic_int stage;

static void *say_and_stay(void *unused) {
    say("of a live thread");
    stage = 1;
    WAIT_UNTIL(stage == 2)
    return unused;
}

TEST(standin, unfinished_lines_come_out_at_flush_and_unregister) {
    const collector *const heard = listen_with(INCIDENTS);
    say("of the caller");
    on_other_thread(say_unfinished);
    const pthread_t thread = start_thread(say_and_stay, NULL);
    WAIT_UNTIL(stage == 1)
    assert_int_equal(heard->count, 0);

    assert_ok(cudalog_flush());
    assert_int_equal(heard->count, 2);
    assert_string_equal(heard->records[0].text, "of the caller");
    assert_string_equal(heard->records[1].text, "of an ended thread");
    assert_string_equal(heard->records[1].scope, "there");
    assert_int_not_equal(heard->records[1].tid, heard->records[0].tid);

    assert_ok(cudalog_unregister());
    assert_string_equal(heard->records[2].text, "of a live thread");
    assert_int_equal(heard->records[2].role, CUDALOG_ROLE_PRIMARY);
    stage = 2;
    pthread_join(thread, NULL);
}

static void exit_with_a_line_unfinished(void) {
    add_file("log", NULL, INCIDENTS);
    assert_ok(cudalog_register());
    say("last words");
    exit(0);
}

TEST(standin, an_unfinished_line_comes_out_at_exit) {
    assert_int_equal(in_child(exit_with_a_line_unfinished), 0);
    assert_contains(slurp("log"), "last words");
}

TEST(standin, each_hint_names_what_to_check) {
    static const struct {
        int code;
        const char *part;
    } HINTS[] = {{700, "CUDA_LAUNCH_BLOCKING"},
                 {710, "assert"},
                 {810, "MPS"},
                 {2, "memory"},
                 {701, "registers"},
                 {209, "compute capability"},
                 {222, "PTX"},
                 {803, "do not match"},
                 {804, "forward-compat"},
                 {35, "older"},
                 {100, "no GPU"},
                 {901, "broke this capture"}};
    const collector *const heard = listen_with(INCIDENTS);
    for (size_t i = 0; i < COUNT_OF(HINTS); i++) {
        say_call(NULL, HINTS[i].code, "cuA");
        assert_contains(heard->records[i].hint, HINTS[i].part);
        assert_string_equal(heard->records[i].cause, "");
    }
    fail_call();
    assert_string_equal(heard->records[COUNT_OF(HINTS)].hint, "");
}
