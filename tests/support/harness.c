#include "harness.h"

#include <time.h>

enum {
    MOST_TESTS = 64,
    SKIPPED = 77
};

static struct CMUnitTest tests[MOST_TESTS];
static size_t test_count;

void harness_add(const char *name, CMUnitTestFunction function) {
    tests[test_count++] = (struct CMUnitTest){.name = name, .test_func = function};
}

void harness_expect_part(const char *text, const char *part, bool wanted, const char *file,
                         int line) {
    if ((strstr(text, part) != NULL) != wanted) {
        print_message("%s:%d: \"%s\" is %s:\n%s\n", file, line, part, wanted ? "not in" : "in",
                      text);
        fail();
    }
}

void harness_expect_between(long long value, long long low, long long high, const char *what,
                            const char *file, int line) {
    if (value < low || value > high) {
        print_message("%s:%d: %s is %lld, not from %lld to %lld\n", file, line, what, value, low,
                      high);
        fail();
    }
}

void skip_because(const char *reason) {
    printf("skipped: %s\n", reason);
    (void)fflush(stdout);
    harness_clean_up();
    _exit(SKIPPED);
}

void skip_as_missing(const char *reason) {
    if (getenv("CUDALOG_TEST_REQUIRE_ALL") != NULL) {
        printf("required, but %s\n", reason);
        exit(1);
    }
    skip_because(reason);
}

static const char *instrument(void) {
    const char *const name = getenv("CUDALOG_TEST_INSTRUMENT");
    return name != NULL ? name : "";
}

bool is_native(void) {
    return instrument()[0] == '\0';
}

bool is_linux(void) {
    return strcmp(instrument(), "Wine") != 0;
}

void skip_unless_linux(const char *what_windows_lacks) {
    if (!is_linux()) {
        char reason[200];
        (void)snprintf(reason, sizeof reason, "Windows has no %s", what_windows_lacks);
        skip_because(reason);
    }
}

void skip_unless_native(const char *what) {
    if (!is_native()) {
        char reason[200];
        (void)snprintf(reason, sizeof reason, "%s cannot be observed under %s", what, instrument());
        skip_because(reason);
    }
}

const char *slurp(const char *path) {
    static char *text;
    FILE *const file = fopen(path, "r");
    if (file == NULL) {
        return "";
    }
    size_t length = 0;
    for (size_t size = 4096; length + 1 == size / 2 || size == 4096; size *= 2) {
        text = realloc(text, size);
        length += fread(text + length, 1, size - 1 - length, file);
    }
    text[length] = '\0';
    (void)fclose(file);
    return text;
}

size_t occurrences(const char *text, const char *part) {
    const char *const end = text + strlen(text);
    const size_t length = strlen(part);
    size_t count = 0;
    for (const char *at = text; at + length <= end; at++) {
        count += *at == *part && memcmp(at, part, length) == 0;
    }
    return count;
}

size_t lines_in(const char *path) {
    return occurrences(slurp(path), "\n");
}

void capture_stderr(void) {
    const int fd = open("stderr.txt", O_WRONLY | O_CREAT | O_TRUNC | O_APPEND, 0600);
    assert_true(dup2(fd, STDERR_FILENO) >= 0);
    close(fd);
}

const char *captured_stderr(void) {
    return slurp("stderr.txt");
}

void sleep_ms(long milliseconds) {
    struct timespec time = {milliseconds / 1000, milliseconds % 1000 * 1000000};
    while (nanosleep(&time, &time) != 0) {
    }
}

pthread_t start_thread(void *(*body)(void *), void *argument) {
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, body, argument), 0);
    return thread;
}

static void *call(void *body) {
    (*(void (**)(void))body)();
    return NULL;
}

void on_other_thread(void (*body)(void)) {
    pthread_join(start_thread(call, &body), NULL);
}

uint32_t next_random(uint64_t *seed) {
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(*seed >> 33);
}

static int run(const struct CMUnitTest *test) {
    const char *const missing = getenv("CUDALOG_TEST_MISSING");
    if (missing != NULL) {
        skip_as_missing(missing);
    }
    if (!harness_prepare()) {
        return 1;
    }
    /* A failed assertion on another thread, or in a child, must end the process where it stands. */
    setenv("CMOCKA_TEST_ABORT", "1", 1);
    (void)setvbuf(stdout, NULL, _IOLBF, 0);
    const struct CMUnitTest one[] = {*test};
    const int failed = cmocka_run_group_tests(one, NULL, NULL);
    harness_clean_up();
    return failed;
}

int main(int argc, char **argv) {
    for (size_t i = 0; argc == 2 && i < test_count; i++) {
        if (strcmp(tests[i].name, argv[1]) == 0) {
            return run(&tests[i]);
        }
    }
    printf("usage: %s TEST, where TEST is one of:\n", argv[0]);
    for (size_t i = 0; i < test_count; i++) {
        printf("  %s\n", tests[i].name);
    }
    return 2;
}
