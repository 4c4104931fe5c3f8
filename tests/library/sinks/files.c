/* The file sink on a healthy disk. */
#include "harness.h"

static off_t size_of(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 ? status.st_size : -1;
}

TEST(any, a_second_sink_appends) {
    assert_ok(cudalog_register());
    for (size_t round = 1; round <= 2; round++) {
        cudalog_sink *const sink = add_file("log", NULL, NULL);
        fail_call();
        assert_ok(cudalog_sink_destroy(sink));
        assert_int_equal(lines_in("log"), 2 * round);
    }
}

static int format_afresh(void *text, const cudalog_record *record) {
    char *const end = strchr(text, '\0');
    end[cudalog_record_to_text(record, end, 256)] = '\n';
    return 0;
}

static void fail_twice(void) {
    fail_calls(2);
}

/* The sink reuses the start of its last line while the second and the thread stay the same. */
TEST(standin, each_line_has_its_own_time_and_thread) {
    static char expected[65536];
    add_file("log", NULL, NULL);
    add_function(format_afresh, expected, NULL);
    assert_ok(cudalog_register());
    for (int i = 0; i < 12; i++) {
        on_other_thread(fail_twice);
        fail_twice();
        sleep_ms(100);
        fail_twice();
    }
    assert_string_equal(slurp("log"), expected);
}

TEST(standin, rotation_keeps_the_newest_files_of_whole_lines) {
    const cudalog_file_options options = {.size = sizeof options, .max_bytes = 1000, .keep = 2};
    add_file("log", &options, NULL);
    assert_ok(cudalog_register());
    for (int i = 0; i < 200; i++) {
        char line[32];
        say_bytes(1, line, (size_t)snprintf(line, sizeof line, "line %d.", i));
    }
    assert_int_equal(size_of("log.3"), -1);
    static const char *const OLDEST_FIRST[] = {"log.2", "log.1", "log"};
    size_t next = 200 - lines_in("log") - lines_in("log.1") - lines_in("log.2");
    for (size_t i = 0; i < COUNT_OF(OLDEST_FIRST); i++) {
        assert_between((uint64_t)size_of(OLDEST_FIRST[i]), i < 2 ? 800 : 1, 1000);
        for (const char *at = slurp(OLDEST_FIRST[i]); (at = strstr(at, "] line ")) != NULL; at++) {
            assert_int_equal(strtoul(at + 7, NULL, 10), next++);
        }
    }
    assert_int_equal(next, 200);
}

TEST(standin, rotation_moves_the_target_of_a_symbolic_link) {
    assert_int_equal(mkdir("logs", 0700), 0);
    assert_int_equal(symlink("real", "logs/link"), 0);
    assert_int_equal(symlink("logs/link", "log"), 0);
    const cudalog_file_options options = {.size = sizeof options, .max_bytes = 1000};
    add_file("log", &options, NULL);
    assert_ok(cudalog_register());
    fail_calls(100);
    assert_between(size_of("logs/real"), 1, 1000);
    assert_between(size_of("logs/real.3"), 800, 1000);
    assert_int_equal(size_of("log"), size_of("logs/real"));
}

TEST(standin, a_file_that_is_named_by_its_descriptor_is_never_rotated) {
    skip_unless_linux("/dev/fd");
    char path[32];
    (void)snprintf(path, sizeof path, "/dev/fd/%d", open("theirs", O_WRONLY | O_CREAT, 0600));
    const cudalog_file_options options = {.size = sizeof options, .max_bytes = 1000};
    add_file(path, &options, NULL);
    assert_ok(cudalog_register());
    fail_calls(100);
    assert_int_equal(lines_in("theirs"), 200);
}

TEST(standin, each_rotated_json_file_opens_with_the_start_line) {
    const cudalog_file_options options = {
        .size = sizeof options, .format = CUDALOG_FORMAT_JSON, .max_bytes = 1000};
    add_file("log", &options, NULL);
    assert_ok(cudalog_register());
    fail_calls(20);
    static const char *const FILES[] = {"log", "log.1", "log.2", "log.3"};
    for (size_t i = 0; i < COUNT_OF(FILES); i++) {
        assert_memory_equal(slurp(FILES[i]), "{\"v\":1,\"kind\":\"start\"", 21);
        assert_int_equal(occurrences(slurp(FILES[i]), "\"start\""), 1);
    }
    assert_int_equal(size_of("log.4"), -1);
}

TEST(standin, a_moved_file_is_followed_at_once_at_low_rates) {
    add_file("log", NULL, NULL);
    assert_ok(cudalog_register());
    fail_call();
    assert_int_equal(rename("log", "moved"), 0);
    fail_call();
    assert_int_equal(lines_in("moved"), 2);
    assert_int_equal(lines_in("log"), 2);
}

TEST(standin, a_deleted_file_is_followed_at_once_at_low_rates) {
    skip_unless_linux("sign, under Wine, that an open file was deleted");
    add_file("log", NULL, NULL);
    assert_ok(cudalog_register());
    fail_call();
    assert_int_equal(unlink("log"), 0);
    fail_call();
    assert_int_equal(lines_in("log"), 2);
}

TEST(standin, a_deleted_file_is_followed_within_a_second_in_a_flood) {
    skip_unless_linux("sign, under Wine, that an open file was deleted");
    add_file("log", NULL, NULL);
    assert_ok(cudalog_register());
    fail_calls(100);
    assert_int_equal(unlink("log"), 0);
    sleep_ms(1000);
    fail_call();
    assert_int_equal(lines_in("log"), 2);
}

TEST(standin, a_moved_file_still_serves_while_no_new_one_can_be_made) {
    skip_unless_linux("way to move a folder with an open file");
    assert_int_equal(mkdir("folder", 0700), 0);
    const cudalog_sink *const sink = add_file("folder/log", NULL, NULL);
    assert_ok(cudalog_register());
    assert_int_equal(rename("folder", "moved"), 0);
    fail_call();
    assert_int_equal(lines_in("moved/log"), 2);
    assert_int_equal(unlink("moved/log"), 0);
    fail_call();
    assert_int_equal(stats_of(sink).failed, 2);
}

TEST(any, eight_processes_appending_lose_and_tear_no_line) {
    enum {
        WRITERS = 8,
        CALLS = 1000
    };
    for (int i = 0; i < WRITERS; i++) {
        if (fork() == 0) {
            add_file("log", NULL, ROUTE(.kinds = CUDALOG_KIND_INCIDENT));
            assert_ok(cudalog_register());
            fail_calls(CALLS);
            _exit(0);
        }
    }
    for (int i = 0, status; i < WRITERS; i++) {
        assert_above(wait(&status), 0);
        assert_int_equal(status, 0);
    }
    const char *const text = slurp("log");
    assert_int_equal(occurrences(text, "\n"), WRITERS * CALLS);
    assert_int_equal(occurrences(text, "] " FAIL_SENTENCE "\n2"), WRITERS * CALLS - 1);
}
