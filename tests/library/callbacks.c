/* cudalog_add_callback, cudalog_emit, and the moment that queues get before a call fails. */
#include "collector.h"

#define OUT_OF_MEMORY "Returning 2 (CUDA_ERROR_OUT_OF_MEMORY) from cuMemAlloc_v2"

static pthread_mutex_t logger = PTHREAD_MUTEX_INITIALIZER;
static atomic_int calls;
static cudalog_record last;
static char last_text[1024];
static cudalog_frame last_caller;

static void keep(void *state, const cudalog_record *incident) {
    pthread_mutex_lock(&logger);
    last = *incident;
    (void)snprintf(last_text, sizeof last_text, "%s%s", state != NULL ? (char *)state : "",
                   incident->text);
    if (incident->caller_index < incident->call_site_depth) {
        last_caller = incident->call_site[incident->caller_index];
    }
    calls++;
    pthread_mutex_unlock(&logger);
}

static time_t now_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

TEST(any, a_callback_takes_the_place_of_stderr_until_it_is_destroyed) {
    cudalog_sink *sink;
    capture_stderr();
    assert_ok(cudalog_add_callback(keep, (char[]){"mine: "}, &sink));
    assert_ok(cudalog_register());
    const time_t start = now_ms();
    fail_call();
    const bool was_in_time = now_ms() - start < CUDALOG_QUEUE_WAIT_MS;
    assert_true(calls == 1 || !was_in_time);
    assert_ok(cudalog_sink_destroy(sink));
    assert_int_equal(calls, 1);
    assert_string_equal(last_text, "mine: " FAIL_SENTENCE);
    assert_true(captured_stderr()[0] == '\0' || !was_in_time);
    fail_call();
    assert_contains(captured_stderr(), FAIL_SENTENCE);
}

TEST(standin, a_callback_gets_no_probe_follow_on_or_notice) {
    assert_ok(cudalog_add_callback(keep, NULL, NULL));
    assert_ok(cudalog_routine_add(&(cudalog_rule){.size = sizeof(cudalog_rule), .api = FAIL_API}));
    assert_ok(cudalog_acquire());
    fail_call();
    say("Returning 700 (CUDA_ERROR_ILLEGAL_ADDRESS) from cuCtxSynchronize");
    say("Returning 700 (CUDA_ERROR_ILLEGAL_ADDRESS) from cuMemFree_v2");
    assert_ok(cudalog_flush());
    assert_int_equal(calls, 1);
    pthread_mutex_lock(&logger);
    for (int i = 0; i < 2000; i++) {
        say(OUT_OF_MEMORY);
    }
    pthread_mutex_unlock(&logger);
    assert_ok(cudalog_flush());
    assert_above(stats_of(NULL).dropped, 0);
    assert_int_equal(last.kind, CUDALOG_KIND_INCIDENT);
}

TEST(any, it_learns_the_first_frame_outside_the_driver) {
    const char *const driver = getenv("CUDALOG_TEST_DRIVER");
    if (driver == NULL || strcmp(driver, "standin") != 0) {
        skip_unless_linux("frames through a Linux driver");
    }
    assert_ok(cudalog_add_callback(keep, NULL, NULL));
    assert_ok(cudalog_acquire());
    fail_call();
    assert_ok(cudalog_flush());
    assert_contains(last_caller.module, "test_callbacks");
    assert_int_equal(last.caller_index, 0);
    assert_between(last.caller_address - (uintptr_t)fail_call, 1, 400);
}

/* As nvcc links the runtime in. The increments keep these calls from becoming jumps. */
static volatile int depth;

__attribute__((noinline)) static void libcudart_static_0123(void) {
    DRIVER_CALL(int (*)(void *), FAIL_API)(NULL);
    depth++;
}

__attribute__((noinline)) static void cudaMalloc(void) {
    libcudart_static_0123();
    depth++;
}

__attribute__((noinline)) static void cudaHelperOfTheProgram(void) {
    cudaMalloc();
    depth++;
}

TEST(any, a_runtime_that_is_linked_in_is_passed_over) {
    skip_unless_linux("symbols in a program");
    assert_ok(cudalog_add_callback(keep, NULL, NULL));
    assert_ok(cudalog_acquire());
    cudaHelperOfTheProgram();
    assert_ok(cudalog_flush());
    assert_int_equal(last.caller_index, 2);
    assert_between(last.caller_address - (uintptr_t)cudaHelperOfTheProgram, 1, 200);
    assert_int_equal((last.caller_address - last_caller.offset) % 4096, 0);
}

/* The names and calls that nvcc makes of a launch of `store`, without optimisation. */
__attribute__((noinline)) static void stub(void) __asm__("_Z24__device_stub__Z5storePiPi");
__attribute__((noinline)) static void host_side(void) __asm__("_Z5storePi");

static void stub(void) {
    libcudart_static_0123();
    depth += 2; /* or it would be merged with cudaMalloc */
}

static void host_side(void) {
    stub();
    depth++;
}

TEST(any, and_so_is_what_nvcc_makes_of_a_launch) {
    skip_unless_linux("symbols in a program");
    assert_ok(cudalog_add_callback(keep, NULL, NULL));
    assert_ok(cudalog_acquire());
    host_side();
    assert_ok(cudalog_flush());
    assert_int_equal(last.caller_index, 3);
    stub(); /* as with optimisation */
    assert_ok(cudalog_flush());
    assert_int_equal(last.caller_index, 2);
}

static void fail_and_abort(void) {
    fail_call();
    (void)signal(SIGABRT, SIG_DFL);
    abort();
}

static int append_to_file(void *state, const cudalog_record *record) {
    sleep_ms(5);
    return fprintf(state, "%s\n", record->text) < 0 || fflush(state) != 0;
}

/* On a machine too busy to run the worker in time, stderr has it. */
TEST(any, the_error_that_a_program_aborts_of_is_never_lost) {
    skip_unless_native("a forked child's worker");
    FILE *const file = fopen("heard", "a");
    capture_stderr();
    add_function(append_to_file, file, ROUTE(.kinds = CUDALOG_KIND_INCIDENT, .queue_length = 8));
    assert_ok(cudalog_register());
    for (size_t i = 1; i <= 20; i++) {
        assert_int_equal(WTERMSIG(in_child(fail_and_abort)), SIGABRT);
        const size_t on_stderr = occurrences(captured_stderr(), FAIL_SENTENCE);
        assert_at_least(lines_in("heard") + on_stderr, i);
    }
    assert_above(lines_in("heard"), 0);
}

TEST(standin, a_worker_that_waits_for_the_failing_thread_leaves_the_error_to_stderr) {
    capture_stderr();
    assert_ok(cudalog_add_callback(keep, NULL, NULL));
    assert_ok(cudalog_register());
    pthread_mutex_lock(&logger);
    const time_t start = now_ms();
    fail_call();
    assert_at_least(now_ms() - start, CUDALOG_QUEUE_WAIT_MS - 1);
    assert_int_equal(occurrences(captured_stderr(), FAIL_SENTENCE), 1);
    say(OUT_OF_MEMORY);
    assert_contains(captured_stderr(), "CUDA_ERROR_OUT_OF_MEMORY");
    pthread_mutex_unlock(&logger);
    assert_ok(cudalog_flush());
    assert_int_equal(calls, 2);
}

TEST(standin, but_not_if_a_file_has_it_or_stderr_is_off) {
    static const char *const VARIABLES[][2] = {{"CUDALOG_FILE", "log"}, {"CUDALOG_STDERR", "0"}};
    capture_stderr();
    assert_ok(cudalog_add_callback(keep, NULL, NULL));
    for (size_t i = 0; i < COUNT_OF(VARIABLES); i++) {
        setenv(VARIABLES[i][0], VARIABLES[i][1], 1);
        assert_ok(cudalog_register());
        pthread_mutex_lock(&logger);
        i == 0 ? (void)fail_call() : say(OUT_OF_MEMORY);
        pthread_mutex_unlock(&logger);
        assert_ok(cudalog_unregister());
        unsetenv(VARIABLES[i][0]);
    }
    assert_string_equal(captured_stderr(), "");
    assert_contains(slurp("log"), FAIL_SENTENCE);
}

/* If each of these waited, they would outlast the test's time limit. */
TEST(standin, a_flood_waits_once) {
    setenv("CUDALOG_STDERR", "0", 1);
    assert_ok(cudalog_add_callback(keep, NULL, NULL));
    assert_ok(cudalog_register());
    for (int i = 0; i < 2000; i++) {
        char cause[64];
        (void)snprintf(cause, sizeof cause, "Pointer %d is wrong", i);
        pthread_mutex_lock(&logger);
        say(cause);
        say(OUT_OF_MEMORY);
        pthread_mutex_unlock(&logger);
        assert_ok(cudalog_flush());
    }
    assert_int_equal(calls, 2000);
}

TEST(none, emitted_lines_need_no_driver_and_no_hold) {
    capture_stderr();
    const collector *const messages = collect(NULL);
    assert_ok(cudalog_add_callback(keep, NULL, NULL));
    assert_ok(cudalog_scope_push("test"));
    assert_ok(cudalog_emit(CUDALOG_SEVERITY_ERROR, "Failed to allocate physical memory"));
    assert_ok(cudalog_emit(CUDALOG_SEVERITY_ERROR, OUT_OF_MEMORY));
    assert_ok(cudalog_flush());
    assert_int_equal(messages->count, 2);
    assert_string_equal(messages->records[1].scope, "test");
    assert_string_equal(last_text, "cuMemAlloc_v2 failed with CUDA_ERROR_OUT_OF_MEMORY (2): "
                                   "Failed to allocate physical memory");
    assert_between(last.caller_address - (uintptr_t)emitted_lines_need_no_driver_and_no_hold, 1,
                   2000);
    char why[512];
    assert_above(cudalog_explain(2, why, sizeof why), 0);
    assert_ok(cudalog_emit(CUDALOG_SEVERITY_ERROR, "a line alone"));
    assert_ok(cudalog_flush());
    assert_string_equal(last_text, "a line alone");
    assert_ok(cudalog_emit(CUDALOG_SEVERITY_WARNING, "a warning"));
    assert_ok(cudalog_flush());
    assert_int_equal(last.severity, CUDALOG_SEVERITY_WARNING);
    assert_false(cudalog_is_registered());
    assert_string_equal(captured_stderr(), "");
}

TEST(any, emitting_does_not_let_the_drivers_lines_in) {
    const collector *const heard = listen_with(NULL);
    assert_ok(cudalog_unregister());
    assert_ok(cudalog_emit(CUDALOG_SEVERITY_WARNING, "mine"));
    fail_call();
    assert_int_equal(heard->count, 1);
    assert_ok(cudalog_register());
    fail_call();
    assert_int_equal(heard->count, 3);
}
