/* Each TEST is a CTest test, and runs through cmocka in a process and an empty folder of its own.
 */
#ifndef TESTS_HARNESS_H
#define TESTS_HARNESS_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "calls.h"

#include <cudalog/sinks.h>

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

void harness_add(const char *name, CMUnitTestFunction function);

/* tests/CMakeLists.txt reads these lines. `drivers` says which libcuda.so.1 the test runs against:
 * standin, real (each of the three), any (all four), gpu, old, stub or none. */
#define TEST(drivers, name)                                     \
    static void name(void **state);                             \
    __attribute__((constructor)) static void add_##name(void) { \
        harness_add(#name, name);                               \
    }                                                           \
    static void name(void **state __attribute__((unused)))

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define ROUTE(...) (&(const cudalog_route){.size = sizeof(cudalog_route), __VA_ARGS__})
#define INCIDENTS ROUTE(.kinds = CUDALOG_KIND_INCIDENT, .include_routine = true)

#define assert_ok(call) assert_int_equal((call), CUDALOG_OK)
#define assert_between(value, low, high)                                                    \
    harness_expect_between((long long)(value), (long long)(low), (long long)(high), #value, \
                           __FILE__, __LINE__)
#define assert_at_least(value, low) assert_between(value, low, INT64_MAX)
#define assert_above(value, low) assert_between(value, (long long)(low) + 1, INT64_MAX)
void harness_expect_between(long long value, long long low, long long high, const char *what,
                            const char *file, int line);
#define assert_contains(text, part) harness_expect_part((text), (part), true, __FILE__, __LINE__)
#define assert_lacks(text, part) harness_expect_part((text), (part), false, __FILE__, __LINE__)
void harness_expect_part(const char *text, const char *part, bool wanted, const char *file,
                         int line);

_Noreturn void skip_because(const char *reason);

/* Skips for want of something that CI has, where it fails instead. */
_Noreturn void skip_as_missing(const char *reason);

/* Skips where a sanitizer or an emulator would get in the way of what the test looks at. */
void skip_unless_native(const char *what);
bool is_linux(void);
void skip_unless_linux(const char *what_windows_lacks);
bool is_native(void);

/* The whole file, or "" if there is none. Valid until the next call. */
const char *slurp(const char *path);
size_t occurrences(const char *text, const char *part);
size_t lines_in(const char *path);

/* Sends stderr to a file, and returns what it has got since. */
void capture_stderr(void);
const char *captured_stderr(void);

void sleep_ms(long milliseconds);

/* Waits for something that another thread will do. The test's time limit ends a hopeless wait. */
#define WAIT_UNTIL(condition) \
    while (!(condition)) {    \
        sleep_ms(1);          \
    }

/* Runs `body` in a forked child, which then calls _exit(0). Returns the status from waitpid. */
int in_child(void (*body)(void));

pthread_t start_thread(void *(*body)(void *), void *argument);
void on_other_thread(void (*body)(void));

cudalog_stats stats_of(const cudalog_sink *sink); /* NULL: of the process */
cudalog_counts counts_of(cudalog_sink *counter);

/* Each creates a sink and adds it. */
cudalog_sink *add_function(int (*write)(void *, const cudalog_record *), void *state,
                           const cudalog_route *route);
cudalog_sink *add_file(const char *path, const cudalog_file_options *options,
                       const cudalog_route *route);
cudalog_sink *add_counter(void);

/* Each system has these two: see on_linux.c. The first makes an empty folder the working one. */
bool harness_prepare(void);
void harness_clean_up(void);

/* The same generator everywhere, so that a seed names one run. */
uint32_t next_random(uint64_t *seed);

#endif
