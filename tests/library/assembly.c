/* From lines to incidents, per thread. */
#include "collector.h"
#include "lines.h"

#include <dlfcn.h>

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
        {"Total threads per block 512 exceeds nvcc-set limit of 256", 9},
        {"Failed to load CUDA driver!", 35},
        {"Value of flags is not valid", 1},
        {"Value of flags is invalid", 1},
        {"Value of deviceFlags is not valid", 1},
        {"Invalid value for flags parameter", 1},
        {"flags must be 0", 1},
        {"pNodeParams cannot be NULL", 1},
        {"Cannot use this function with a non-primary current context", 49},
        {"CUDA Graph Node memory was not zeroed before use.", 1},
        {"CUDA driver returned node parameters which are unsupported by this runtime version.", 10},
        {"Invalid ctx specified. Only contexts explicitly created via CUDA Runtime APIs can be", 1},
        {"Module has managed variables but system does not support managed variables", 0},
        {"CUDA Stream does not belong to the expected context", 0},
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

TEST(standin, the_drivers_notices_are_warnings_and_spoil_no_probe) {
    static const char *const NOTICES[] = {
        "CUDA_SCALE_LAUNCH_QUEUES set to unrecognized value, ignoring.",
        "Ignoring CUDA_A because CUDA_B is set",
        ("Empty CUDA_COREDUMP_GENERATION_FLAGS is ignored when CUDA_ENABLE_LIGHTWEIGHT_COREDUMP is "
         "set"),
        "Failed to enable user-triggered coredumps, continuing with execution",
        "CUDA coredump is not supported with late attach. Disabling coredump.",
        "Disabling library preload because CUDA_DISABLE_JIT is set.",
        "Debugger does not support CUDA lazy loading, disabling it",
        "Unable to initialize CUDA Driver with HMM support, HMM will be disabled"};
    const collector *const heard = listen_with(INCIDENTS);
    for (size_t i = 0; i < COUNT_OF(NOTICES); i++) {
        say(NOTICES[i]);
        say_probe();
        assert_int_equal(heard->records[2 * i].severity, CUDALOG_SEVERITY_WARNING);
        assert_int_equal(heard->records[2 * i + 1].role, CUDALOG_ROLE_ROUTINE);
    }
    say_call("Kernel (ignoring_nans) cannot be found in library", 500, "cuLibraryGetKernel");
    assert_contains(heard->records[heard->count - 1].cause, "ignoring_nans");
}

/* CI has the 12.9 runtime, which runs on each driver. It logs once it has met the driver. */
TEST(real, the_stack_tells_the_runtimes_null_argument_from_the_drivers) {
    skip_unless_linux("CUDA runtime for Linux");
    char path[4096];
    (void)snprintf(path, sizeof path, "%s/cuda-header/targets/x86_64-linux/lib/libcudart.so.12",
                   getenv("CUDALOG_TEST_DEPS"));
    void *const runtime = dlopen(path, RTLD_NOW);
    if (runtime == NULL) {
        skip_as_missing("the CUDA 12.9 runtime is not installed: .ci/install gets it");
    }
    int (*const get_version)(int *) =
        __extension__(int (*)(int *)) dlsym(runtime, "cudaDriverGetVersion");
    get_version(&(int){0});
    const collector *const heard = listen_with(INCIDENTS);
    char why[256];
    cudalog_explain(get_version(NULL), why, sizeof why);
    assert_string_equal(why, "A CUDA runtime call failed with CUDA_ERROR_INVALID_VALUE (1): "
                             "driverVersion cannot be NULL");
    DRIVER_CALL(int (*)(void *, void *, void *), "cuLogsRegisterCallback")(NULL, NULL, NULL);
    assert_int_equal(heard->count, 2);
    assert_string_equal(heard->records[1].api, "cuLogsRegisterCallback");
    assert_string_equal(heard->records[1].cause, "callbackFunc cannot be NULL");
}

enum {
    OVER_A_SECOND_MS = 1100
};

TEST(standin, a_line_that_we_do_not_know_is_no_cause_after_a_second) {
    const collector *const heard = listen_with(INCIDENTS);
    say("harmless");
    sleep_ms(OVER_A_SECOND_MS);
    say_probe();
    assert_string_equal(heard->records[0].text, "harmless");
    assert_int_equal(heard->records[1].role, CUDALOG_ROLE_ROUTINE);
}

static int write_slowly(void *state, const cudalog_record *record) {
    (void)state, (void)record;
    sleep_ms(OVER_A_SECOND_MS);
    return 0;
}

TEST(standin, time_in_our_sinks_does_not_part_a_cause_from_its_call) {
    add_function(write_slowly, NULL, NULL);
    const collector *const heard = listen_with(INCIDENTS);
    say_call("the reason", 1, "cuA");
    assert_string_equal(heard->records[0].text, "cuA failed with CUDA_ERROR_1 (1): the reason");
}

/* As after a cuLibraryLoadData of bad PTX, which succeeds under lazy loading. */
static void say_what_the_compiler_does(void) {
    say("JIT compilation failed, to get more information when using CUDA Driver APIs use the");
    say("No device code available for GPU ISA 90");
}

TEST(standin, the_compilers_lines_explain_only_a_failure_to_load) {
    const collector *const heard = listen_with(INCIDENTS);
    say_what_the_compiler_does();
    say_probe();
    say_what_the_compiler_does();
    say("first");
    say_call("second", 1, "cuMemcpy");
    say_what_the_compiler_does();
    say_call(NULL, 218, "cuLaunchKernel");
    assert_int_equal(heard->count, 5);
    assert_contains(heard->records[0].text, "use the; No device code available for GPU ISA 90");
    assert_int_equal(heard->records[1].role, CUDALOG_ROLE_ROUTINE);
    assert_string_equal(heard->records[2].text, heard->records[0].text);
    assert_string_equal(heard->records[3].text,
                        "cuMemcpy failed with CUDA_ERROR_1 (1): first; second");
    assert_string_equal(heard->records[4].cause, heard->records[0].cause);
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
