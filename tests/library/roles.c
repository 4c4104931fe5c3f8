/* Routine rules and follow-ons, beyond what the recordings show. */
#include "collector.h"
#include "lines.h"

#define RULE(...) (&(const cudalog_rule){.size = sizeof(cudalog_rule), __VA_ARGS__})

static const collector *heard;

static const cudalog_record *call(const char *cause, int code, const char *api) {
    say_call(cause, code, api);
    return &heard->records[heard->count - 1];
}

static bool is_routine(const char *cause, int code, const char *api) {
    return call(cause, code, api)->role == CUDALOG_ROLE_ROUTINE;
}

TEST(standin, routine_incidents_are_withheld_but_counted) {
    cudalog_sink *const counter = add_counter();
    heard = listen_with(ROUTE(.kinds = CUDALOG_KIND_INCIDENT));
    say_probe();
    assert_int_equal(heard->count, 0);
    assert_int_equal(counts_of(counter).routine, 1);
}

TEST(standin, a_builtin_rule_covers_the_whole_cause) {
    heard = listen_with(INCIDENTS);
    assert_true(is_routine(NO_CONTEXT, 201, "cuCtxGetDevice"));
    assert_false(is_routine(NULL, 201, "cuCtxGetDevice"));
    assert_false(is_routine(NO_CONTEXT, 201, "cuCtxGetDeviceList"));
    say("Something else went wrong");
    assert_false(is_routine(NO_CONTEXT, 201, "cuCtxGetDevice"));
    say("cudaVersion argument (1) exceeds the driver version (0)");
    assert_false(is_routine("and more (2)", 1, "cuGetProcAddress_v2"));
    assert_false(is_routine("Failed to allocate physical memory", 2, "cuMemCreate"));
}

TEST(standin, handled_refusals_are_routine_and_their_look_alikes_are_not) {
    heard = listen_with(INCIDENTS);
    assert_true(is_routine(NULL, 910, "cuGraphExecUpdate_v2"));
    assert_true(is_routine("Topology changed", 910, "cuGraphExecUpdate"));
    assert_false(is_routine(NULL, 1, "cuGraphExecUpdate_v2"));
    assert_true(is_routine(NULL, 704, "cuCtxEnablePeerAccess"));
    assert_false(is_routine(NULL, 217, "cuCtxEnablePeerAccess"));
    say("CUDA Stream does not belong to the expected context");
    assert_int_equal(heard->records[heard->count - 1].role, CUDALOG_ROLE_ROUTINE);
    say("Duplicate entry kernels named \"_Z15my_cudnn_kernelv\" detected. The Runtime will use");
    assert_int_equal(heard->records[heard->count - 1].role, CUDALOG_ROLE_PRIMARY);
}

TEST(standin, nccls_probe_is_routine_in_its_other_wording_too) {
    static const char ADVICE[] = "To get more information, use the CU_JIT_ERROR_LOG_BUFFER and "
                                 "CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES environment variables";
    heard = listen_with(INCIDENTS);
    say("Kernel (_Z47ncclSymkDevKernel_ReduceScatter_LDMC_sum_f8e4m321ncclSymkDevWorkArgs4K) "
        "cannot be found in library due to compilation error");
    assert_true(is_routine(ADVICE, 209, "cuLibraryGetKernel"));
    say("Kernel (_Z4minev) cannot be found in library due to compilation error");
    assert_false(is_routine(ADVICE, 209, "cuLibraryGetKernel"));
}

TEST(standin, a_program_adds_rules_and_switches_the_builtin_ones_off) {
    heard = listen_with(INCIDENTS);
    assert_ok(cudalog_routine_add(RULE(.api = "cuMemAlloc", .code = 2, .cause = "")));
    assert_ok(cudalog_routine_add(RULE(.cause = "*optional ?ernel\\**")));
    assert_true(is_routine(NULL, 2, "cuMemAlloc_v2"));
    assert_false(is_routine("why", 2, "cuMemAlloc_v2"));
    assert_false(is_routine(NULL, 1, "cuMemAlloc_v2"));
    assert_false(is_routine(NULL, 2, "cuMemAllocHost"));
    say("first line");
    assert_true(is_routine("an OPTIONAL kernel* is missing", 500, "cuA"));
    assert_false(is_routine("an optional kernel is missing", 500, "cuA"));

    assert_ok(cudalog_routine_use_builtin(false));
    assert_false(is_routine(NO_CONTEXT, 201, "cuCtxGetDevice"));
    assert_ok(cudalog_routine_clear());
    assert_ok(cudalog_routine_use_builtin(true));
    assert_false(is_routine(NULL, 2, "cuMemAlloc_v2"));
    assert_true(is_routine(NO_CONTEXT, 201, "cuCtxGetDevice"));
}

TEST(none, rules_have_limits) {
    char long_glob[300] = {0};
    memset(long_glob, 'x', sizeof long_glob - 1);
    assert_int_equal(cudalog_routine_add(RULE(.code = 0)), CUDALOG_ERR_BAD_ARGUMENT);
    assert_int_equal(cudalog_routine_add(RULE(.cause = long_glob)), CUDALOG_ERR_LIMIT);
    for (int i = 1; i <= 33; i++) {
        assert_int_equal(cudalog_routine_add(RULE(.code = i)),
                         i <= 32 ? CUDALOG_OK : CUDALOG_ERR_LIMIT);
    }
}

TEST(standin, the_environment_adds_rules_and_switches_the_builtin_ones_off) {
    capture_stderr();
    setenv("CUDALOG_RULES", " cumemalloc : 2 ; cuA:two ; ::Check failed: * ;", 1);
    setenv("CUDALOG_BUILTIN_RULES", "Off", 1);
    heard = listen_with(INCIDENTS);
    assert_int_equal(occurrences(captured_stderr(), "cudalog: CUDALOG_RULES="), 1);
    assert_true(is_routine("any", 2, "cuMemAlloc_v2"));
    assert_true(is_routine("Check failed: x", 400, "cuB"));
    assert_false(is_routine(NULL, 2, "cuA"));
    assert_false(is_routine(NO_CONTEXT, 201, "cuCtxGetDevice"));
}

static void notice_the_fault(void) {
    say_call("Sticky error detected", 700, "cuMemAlloc_v2");
}

TEST(standin, repeats_of_each_sticky_fault_follow_the_first) {
    static const int CODES[] = {214, 220, 226, 702, 710, 714, 715, 716,
                                717, 718, 719, 721, 810, 911, 700};
    heard = listen_with(INCIDENTS);
    uint64_t first = 0;
    for (size_t i = 0; i < COUNT_OF(CODES); i++) {
        first = call(NULL, CODES[i], "cuCtxSynchronize")->sequence;
        assert_int_equal(heard->records[2 * i].role, CUDALOG_ROLE_PRIMARY);
        assert_int_equal(call(NULL, CODES[i], "cuMemFree")->root, first);
    }
    on_other_thread(notice_the_fault);
    assert_int_equal(heard->records[heard->count - 1].root, first);
    call(NULL, 701, "cuLaunchKernel");
    assert_int_equal(call(NULL, 701, "cuLaunchKernel")->role, CUDALOG_ROLE_PRIMARY);
}

TEST(standin, each_broken_capture_has_its_own_root) {
    static const int BREAKERS[] = {900, 905, 906, 907, 900};
    heard = listen_with(INCIDENTS);
    for (size_t i = 0; i < COUNT_OF(BREAKERS); i++) {
        const uint64_t root = call(NULL, BREAKERS[i], "cuStreamQuery")->sequence;
        assert_int_equal(call(NULL, 901, "cuLaunchKernel")->root, root);
        assert_int_equal(call(NULL, 900, "cuMemAlloc_v2")->role, CUDALOG_ROLE_PRIMARY);
        assert_int_equal(call(NULL, 901, "cuStreamEndCapture_ptsz")->root, root);
    }
    assert_int_equal(call(NULL, 901, "cuLaunchKernel")->role, CUDALOG_ROLE_PRIMARY);
}

TEST(standin, with_no_known_root_an_incident_is_primary) {
    heard = listen_with(INCIDENTS);
    call(NULL, 900, "cuStreamBeginCapture_v2");
    call(NULL, 904, "cuStreamEndCapture");
    call(NULL, 908, "cuStreamEndCapture");
    call(NULL, 901, "cuLaunchKernel");
    call(NULL, 901, "cuStreamEndCapture");
    call("Sticky error detected", 700, "cuMemAlloc_v2");
    assert_int_equal(count_role(heard, CUDALOG_ROLE_PRIMARY), 6);
}

static void break_and_end_own_capture(void) {
    const uint64_t root = call(NULL, 900, "cuStreamSynchronize")->sequence;
    assert_int_equal(call(NULL, 901, "cuStreamEndCapture")->root, root);
}

TEST(standin, captures_that_overlap_on_two_threads_keep_their_roots) {
    heard = listen_with(INCIDENTS);
    const uint64_t root = call(NULL, 900, "cuStreamSynchronize")->sequence;
    on_other_thread(break_and_end_own_capture);
    assert_int_equal(call(NULL, 901, "cuStreamEndCapture")->root, root);
}

static void synchronise_the_context(void) {
    say_call(NULL, 900, "cuCtxSynchronize_v2");
}

static void synchronise_the_stream(void) {
    say_call(NULL, 900, "cuStreamSynchronize");
}

TEST(standin, another_threads_failure_is_the_root_if_it_came_first) {
    heard = listen_with(INCIDENTS);
    on_other_thread(synchronise_the_context);
    call(NULL, 900, "cuStreamSynchronize");
    assert_int_equal(call(NULL, 901, "cuStreamEndCapture")->root, heard->records[0].sequence);
    on_other_thread(synchronise_the_stream);
    assert_int_equal(call(NULL, 901, "cuStreamEndCapture")->root, heard->records[3].sequence);
}
