/* The default outputs. */
#include "collector.h"
#include "lines.h"

#include <glob.h>
#include <sys/syscall.h>

static size_t files_matching(const char *pattern) {
    glob_t found = {0};
    const size_t count = glob(pattern, 0, NULL, &found) == 0 ? found.gl_pathc : 0;
    globfree(&found);
    return count;
}

static void register_with(const char *variable, const char *value) {
    assert_ok(cudalog_unregister());
    capture_stderr();
    setenv(variable, value, 1);
    assert_ok(cudalog_register());
}

TEST(any, stderr_speaks_while_the_program_has_no_sink) {
    register_with("CUDALOG_STDERR", "");
    add_counter();
    collect(ROUTE(.passive = true));
    fail_call();
    assert_contains(captured_stderr(), "[CUDA Driver] [#3] " FAIL_SENTENCE "\n");
    const collector *const own = collect(NULL);
    fail_call();
    assert_int_equal(lines_in("stderr.txt"), 1);
    assert_ok(cudalog_remove_sink(own->sink));
    fail_call();
    assert_int_equal(lines_in("stderr.txt"), 2);
}

TEST(standin, every_spelling_of_on_and_off_works) {
    static const char *const ON[] = {"1", "true", " YES ", "On\t"};
    static const char *const OFF[] = {"0", "FALSE", "no", "  off"};
    for (size_t i = 0; i < COUNT_OF(OFF); i++) {
        register_with("CUDALOG_STDERR", OFF[i]);
        fail_call();
        assert_string_equal(captured_stderr(), "");
    }
    collect(NULL);
    for (size_t i = 0; i < COUNT_OF(ON); i++) {
        register_with("CUDALOG_STDERR", ON[i]);
        fail_call();
        assert_int_equal(lines_in("stderr.txt"), 1);
    }
}

TEST(standin, view_level_and_routine_choose_the_records) {
    register_with("CUDALOG_VIEW", " Messages ");
    fail_call();
    assert_contains(captured_stderr(), "[CUDA Driver] " FAIL_RESULT "\n");
    register_with("CUDALOG_VIEW", "INCIDENTS");
    say_probe();
    assert_string_equal(captured_stderr(), "");
    register_with("CUDALOG_ROUTINE", "yes");
    say_probe();
    say_bytes(1, "careful", 7);
    assert_contains(captured_stderr(), " routine] cuCtxGetDevice_v2");
    assert_contains(captured_stderr(), " WARNING ");
    register_with("CUDALOG_LEVEL", "Error");
    say_bytes(1, "careful", 7);
    assert_string_equal(captured_stderr(), "");
    register_with("CUDALOG_CALL_SITES", "1");
    fail_call();
    assert_contains(captured_stderr(), is_linux() ? " | at /" : " | at Z:");
}

TEST(standin, repeats_are_limited_on_stderr_alone_unless_asked) {
    register_with("CUDALOG_FILE", "all.log");
    fail_calls(50);
    assert_ok(cudalog_flush());
    assert_int_equal(lines_in("stderr.txt"), 6);
    assert_contains(captured_stderr(), "[notice] held back 45 repeats of #15: " FAIL_SENTENCE);
    assert_int_equal(lines_in("all.log"), 50);
    register_with("CUDALOG_REPEAT_LIMIT", "0");
    fail_calls(50);
    assert_int_equal(lines_in("stderr.txt"), 50);
    register_with("CUDALOG_REPEAT_LIMIT", " 2 ");
    fail_calls(50);
    assert_int_equal(lines_in("all.log"), 50 + 50 + 2);
}

TEST(standin, a_bad_value_gets_one_line_and_the_rest_works) {
    static const char *const BAD[][2] = {
        {"CUDALOG_STDERR", "maybe"},     {"CUDALOG_VIEW", "all\n\033[2J"},
        {"CUDALOG_LEVEL", "info"},       {"CUDALOG_ROUTINE", "2"},
        {"CUDALOG_REPEAT_LIMIT", "-1"},  {"CUDALOG_REPEAT_LIMIT", "99999999999"},
        {"CUDALOG_FILE", "no/such/log"}, {"CUDALOG_FILE", "log.%x"},
        {"CUDALOG_TRACE", "no/such/t"},  {"CUDALOG_METRICS", "."},
        {"CUDALOG_SYSLOG", "local0"},    {"CUDALOG_BUILTIN_RULES", "some"}};
    setenv("CUDALOG_JSON", "good.jsonl", 1);
    for (size_t i = 0; i < COUNT_OF(BAD); i++) {
        register_with(BAD[i][0], BAD[i][1]);
        assert_int_equal(lines_in("stderr.txt"), 1);
        assert_contains(captured_stderr(), BAD[i][0]);
        assert_lacks(captured_stderr(), "\033");
        fail_call();
        assert_int_equal(lines_in("stderr.txt"), 2);
        assert_int_equal(occurrences(slurp("good.jsonl"), "\"incident\""), i + 1);
        unsetenv(BAD[i][0]);
    }
}

TEST(standin, a_silent_process_leaves_a_start_line_and_no_text_file) {
    setenv("CUDALOG_JSON", " out.jsonl ", 1);
    register_with("CUDALOG_FILE", "out.log");
    assert_ok(cudalog_unregister());
    assert_int_equal(files_matching("out.log*"), 0);
    assert_int_equal(lines_in("out.jsonl"), 1);
    assert_contains(slurp("out.jsonl"),
                    is_linux() ? "\"program\":\"test_environment\",\"driver_version\":13000,"
                               : "\"program\":\"test_environment.exe\",\"driver_version\":13000");
}

TEST(standin, paths_and_start_lines_take_the_innermost_launcher) {
    static const char *const RANKS[] = {"SLURM_PROCID", "PMI_RANK", "PMIX_RANK",
                                        "OMPI_COMM_WORLD_RANK", "RANK"};
    char name[300];
    setenv("TORCHELASTIC_RUN_ID", "none", 1);
    register_with("CUDALOG_JSON", "r%r-%j-%%.jsonl");
    assert_lacks(slurp("r0-none-%.jsonl"), "\"job\"");
    assert_int_equal(lines_in("r0-none-%.jsonl"), 1);

    setenv("SLURM_JOB_ID", "../7", 1);
    setenv("SLURM_RESTART_COUNT", "2", 1);
    for (size_t i = 0; i < COUNT_OF(RANKS); i++) {
        (void)snprintf(name, sizeof name, "%zu", i + 1);
        register_with(RANKS[i], name);
        (void)snprintf(name, sizeof name, "r%zu-_._7-%%.jsonl", i + 1);
        assert_contains(slurp(name), "\"job\":\"../7\",\"attempt\":2");
    }
}

static void fail_in_child(void) {
    char name[32];
    fail_call();
    assert_ok(cudalog_flush());
    (void)snprintf(name, sizeof name, "%d.jsonl", getpid());
    assert_int_equal(lines_in(name), 2);
    assert_contains(slurp(name), "\"kind\":\"start\"");
    (void)snprintf(name, sizeof name, "m.%d.prom", getpid());
    assert_contains(slurp(name), "role=\"primary\"} 1\n");
    assert_lacks(slurp(name), "} 3\n");
    (void)snprintf(name, sizeof name, "t%d.json", getpid());
    assert_int_equal(occurrences(slurp(name), "\"ph\":\"I\""), 1);
}

static void log_nothing(void) {
    exit(0);
}

TEST(any, a_forked_child_gets_its_own_files) {
    setenv("CUDALOG_METRICS", "m.prom", 1);
    setenv("CUDALOG_TRACE", "t%p.json", 1);
    register_with("CUDALOG_JSON", "%p.jsonl");
    fail_calls(3);
    assert_ok(cudalog_flush());
    assert_int_equal(in_child(fail_in_child), 0);
    assert_int_equal(in_child(log_nothing), 0);
    assert_int_equal(files_matching("*.jsonl"), 2);
    assert_int_equal(files_matching("*.prom"), 2);
    assert_contains(slurp("m.prom"), "role=\"primary\"} 3\n");
}

TEST(standin, registering_again_does_not_wipe_the_trace) {
    register_with("CUDALOG_TRACE", "t.json");
    fail_call();
    register_with("CUDALOG_TRACE", "t.json");
    fail_call();
    register_with("CUDALOG_TRACE", "other.json");
    assert_int_equal(occurrences(slurp("t.json"), "\"ph\":\"I\""), 2);
    assert_int_equal(occurrences(slurp("other.json"), "\"ph\":\"I\""), 0);
}

static void fail_and_flush(void) {
    fail_call();
    assert_ok(cudalog_flush());
}

TEST(standin, a_quoted_percent_before_p_is_no_process_id) {
    register_with("CUDALOG_METRICS", "100%%p.prom");
    /* A worker that is starting holds AddressSanitizer's lock, which a child would inherit. */
    assert_ok(cudalog_flush());
    assert_int_equal(in_child(fail_and_flush), 0);
    assert_contains(slurp("100%p.prom"), "role=\"primary\"} 0\n");
    assert_int_equal(files_matching("100%p.*.prom"), 1);
}

/* Linux gives no thread an id above 2^22, and process 1 is always alive. */
TEST(standin, what_killed_processes_left_beside_a_textfile_is_removed) {
    char of_living[64];
    (void)snprintf(of_living, sizeof of_living, "m-7.prom.tmp%ld-a1",
                   is_linux() ? 1 : syscall(SYS_gettid));
    const char *const names[] = {"m-7.prom.tmp5000000-a1", "m-8.9.prom.tmp5000001-0", of_living,
                                 "other.prom.tmp5000000-a1", "m-7.prom.tmp5000000-a1x"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        close(open(names[i], O_WRONLY | O_CREAT, 0600));
    }
    register_with("CUDALOG_METRICS", "m-%p.prom");
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        assert_int_equal(files_matching(names[i]), i >= 2);
    }
}
