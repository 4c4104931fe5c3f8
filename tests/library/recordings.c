/* The right result for each recording, as tests/recordings/README.md gives it. */
#include "collector.h"

#include <glob.h>

static const collector *play(const char *name) {
    char path[4096];
    (void)snprintf(path, sizeof path, "%s/%s.tsv", RECORDINGS, name);
    const collector *const heard = listen_with(INCIDENTS);
    replay(path);
    assert_ok(cudalog_unregister());
    return heard;
}

/* The numbers are those of its incidents in each role. */
static const collector *expect(const char *name, size_t primary, size_t routine, size_t follow_on) {
    const collector *const heard = play(name);
    assert_int_equal(count_role(heard, CUDALOG_ROLE_PRIMARY), primary);
    assert_int_equal(count_role(heard, CUDALOG_ROLE_ROUTINE), routine);
    assert_int_equal(count_role(heard, CUDALOG_ROLE_FOLLOW_ON), follow_on);
    return heard;
}

static const cudalog_record *expect_one(const char *name, int32_t code, const char *api,
                                        const char *cause) {
    const cudalog_record *const incident = &expect(name, 1, 0, 0)->records[0];
    assert_int_equal(incident->code, code);
    assert_string_equal(incident->api, api);
    assert_string_equal(incident->cause, cause);
    return incident;
}

static void expect_all_follow_the_first(const collector *heard, int32_t code) {
    assert_int_equal(heard->records[0].code, code);
    assert_int_equal(heard->records[0].root, 0);
    for (size_t i = 1; i < heard->count; i++) {
        assert_int_equal(heard->records[i].root, heard->records[0].sequence);
    }
}

TEST(standin, healthy_torch_train) {
    expect("13.0/healthy-torch_train", 0, 23, 0);
}

TEST(standin, healthy_torch_conv) {
    expect("13.0/healthy-torch_conv", 0, 22, 0);
}

TEST(standin, healthy_torch_expandable) {
    assert_string_equal(with_code(expect("13.0/healthy-torch_expandable", 0, 7, 0), 800, 0)->api,
                        "cuMemCreate");
}

TEST(standin, healthy_cupy_matmul) {
    assert_string_equal(with_code(expect("13.0/healthy-cupy_matmul", 0, 52, 0), 0, 47)->api, "");
}

TEST(standin, healthy_torch_nccl) {
    assert_contains(with_code(expect("13.0/healthy-torch_nccl", 0, 11, 0), 209, 3)->cause, "nccl");
}

TEST(standin, healthy_numba_startup) {
    expect("13.0/healthy-numba_startup", 0, 34, 0);
}

/* Gives how many primary incidents the recording has. */
static size_t primaries_in(const char *path, cudalog_sink *counter) {
    assert_ok(cudalog_counter_reset(counter, NULL));
    assert_ok(cudalog_acquire());
    replay(path);
    assert_ok(cudalog_release());
    return counts_of(counter).primary;
}

TEST(standin, no_healthy_program_has_an_error_and_no_mistake_is_hidden) {
    cudalog_sink *const counter = add_counter();
    glob_t files;
    assert_int_equal(glob(RECORDINGS "/*/*.tsv", 0, NULL, &files), 0);
    for (size_t i = 0; i < files.gl_pathc; i++) {
        const char *const path = files.gl_pathv[i];
        if ((primaries_in(path, counter) == 0) != (strstr(path, "/healthy-") != NULL)) {
            fail_msg("%s", path);
        }
    }
    globfree(&files);
}

TEST(standin, healthy_cudnn_benchmark) {
    expect("13.0/healthy-cudnn_benchmark", 0, 16 + 6, 0); /* probes, and duplicate kernels */
}

TEST(standin, odd_queues) {
    const cudalog_record *const incident = &expect("13.0/odd-queues", 1, 0, 0)->records[0];
    assert_int_equal(incident->severity, CUDALOG_SEVERITY_WARNING);
    assert_int_equal(incident->driver_level, 0);
}

TEST(standin, survived_allocator_retry) {
    assert_contains(with_code(expect("13.0/survived-allocator_retry", 1, 5, 0), 2, 0)->hint,
                    "free memory for this request");
}

TEST(standin, survived_no_device) {
    assert_int_equal(expect_one("13.0/survived-no_device", 100, "cuInit",
                                "Unable to enumerate any CUDA-capable devices")
                         ->blame,
                     CUDALOG_BLAME_SETUP);
}

TEST(standin, update_then_grid) {
    const collector *const heard = expect("13.0/mistake-update_then_grid", 1, 1, 0);
    assert_int_equal(with_code(heard, 910, 0)->role, CUDALOG_ROLE_ROUTINE);
    assert_string_equal(heard->records[1].cause,
                        "Grid Dimension Y of 65536 exceeds maximum value of 65535");
}

TEST(standin, runtime_null) {
    const collector *const heard = expect("13.0/mistake-runtime_null", 2, 0, 0);
    assert_string_equal(heard->records[0].cause, "driverVersion cannot be NULL");
    assert_string_equal(heard->records[1].cause, "");
}

TEST(standin, pinned_too_much) {
    assert_contains(expect_one("13.0/mistake-pinned_too_much", 2, "cuMemHostAlloc", "")->hint,
                    "host memory");
}

TEST(standin, invalid_ptx) {
    const cudalog_record *const incident = &expect("13.0/mistake-invalid_ptx", 1, 0, 0)->records[0];
    assert_contains(incident->hint, "The fault is in the PTX");
    assert_contains(incident->hint, "--modules");
}

TEST(standin, wrong_architecture) {
    const cudalog_record *const incident =
        with_code(expect("13.0/wrong-architecture", 6, 0, 1), 209, 0);
    assert_int_equal(incident->role, CUDALOG_ROLE_PRIMARY);
    assert_int_equal(occurrences(incident->cause, "\n"), 3);
    assert_contains(incident->text, "for GPU; No device code available for GPU ISA 90; Kernel");
    assert_contains(incident->hint, "-gencode");
}

TEST(standin, no_context) {
    expect_one("13.0/mistake-no_context", 201, "cuLaunchKernel",
               "No CUDA context is current to the calling thread");
}

TEST(standin, orphan_then_failure) {
    const collector *const heard = expect("13.0/mistake-orphan_then_failure", 2, 0, 0);
    assert_int_equal(heard->records[0].code, 101);
    assert_contains(heard->records[0].cause, "Invalid device number 99");
    assert_string_equal(heard->records[1].api, "cuMemFree_v2");
    assert_string_equal(heard->records[1].cause, "");
}

TEST(standin, odd_environment) {
    const collector *const heard = expect("13.0/odd-environment", 2, 0, 0);
    assert_int_equal(heard->records[0].severity, CUDALOG_SEVERITY_WARNING);
    assert_string_equal(heard->records[0].text,
                        "CUDA_MODULE_LOADING invalid value BOGUS, ignoring");
    assert_string_equal(heard->records[1].text,
                        "cuInit failed with CUDA_ERROR_INVALID_DEVICE (101)");
}

TEST(standin, pin_in_capture) {
    const collector *const heard = expect("13.0/mistake-pin_in_capture", 1, 0, 2);
    expect_all_follow_the_first(heard, 900);
    assert_string_equal(heard->records[0].api, "cuMemHostAlloc");
    assert_int_not_equal(heard->records[0].tid, heard->records[1].tid);
}

TEST(standin, sync_in_capture) {
    expect_all_follow_the_first(expect("13.0/mistake-sync_in_capture", 1, 0, 4), 900);
}

TEST(standin, sticky_flood) {
    expect_all_follow_the_first(expect("13.0/mistake-sticky_flood", 1, 0, 39), 700);
}

TEST(standin, odd_names) {
    const cudalog_file_options json = {.size = sizeof json, .format = CUDALOG_FORMAT_JSON};
    add_file("text", NULL, INCIDENTS);
    add_file("json", &json, INCIDENTS);
    expect("13.0/mistake-odd_names", 2, 0, 0);
    assert_int_equal(lines_in("text"), 2);
    assert_contains(slurp("text"), "Kernel (two\\nlines \"\xc3\xa9\\xff\\x1b[31m%s\\t) cannot");
    assert_int_equal(lines_in("json"), 3);
    assert_contains(slurp("json"), "(two\\nlines \\\"\xc3\xa9\\ufffd\\u001b[31m%s\\t)");
}

TEST(standin, registers) {
    assert_contains(expect_one("13.0/mistake-registers", 701, "cuLaunchKernel", "")->hint,
                    "registers");
}

TEST(standin, tensor_map) {
    expect_one("13.0/mistake-tensor_map", 1, "cuTensorMapEncodeTiled", "");
}

TEST(standin, elapsed_13_0) {
    expect_one("13.0/mistake-elapsed", 400, "cuEventElapsedTime_v2", "");
}

TEST(standin, elapsed_13_2) {
    expect_one("13.2/mistake-elapsed", 400, "cuEventElapsedTime_v2",
               "Start event has not been recorded");
}

TEST(standin, grid_z) {
    expect_one("13.0/mistake-grid_z", 1, "cuLaunchKernel",
               "Grid Dimension Z of 65536 exceeds maximum value of 65535");
}

TEST(standin, shared_memory) {
    const cudalog_record *const incident =
        expect_one("13.0/mistake-shared_memory", 1, "cuLaunchKernel",
                   "Requested dynamic shared memory size of 49152 bytes exceeds maximum dynamic "
                   "shared memory size of 49152 bytes");
    assert_contains(incident->hint, "static and dynamic");
}

static void expect_driver_api_errors(const char *name) {
    const collector *const heard = expect(name, 28, 1, 3);
    assert_int_equal(with_code(heard, 901, 0)->root, with_code(heard, 900, 0)->sequence);
    assert_int_equal(with_code(heard, 700, 2)->root, with_code(heard, 700, 0)->sequence);
}

TEST(standin, driver_api_errors_13_0) {
    expect_driver_api_errors("13.0/driver-api-errors");
}

TEST(standin, driver_api_errors_13_2) {
    expect_driver_api_errors("13.2/driver-api-errors");
}

TEST(standin, runtime_api_errors) {
    const collector *const heard = expect("13.0/runtime-api-errors", 9, 0, 2);
    assert_int_equal(with_code(heard, 710, 1)->root, with_code(heard, 710, 0)->sequence);
}

TEST(standin, torch_failures) {
    const collector *const heard = expect("13.0/torch-failures", 5, 23, 1);
    assert_int_equal(with_code(heard, 901, 0)->root, with_code(heard, 900, 0)->sequence);
}

TEST(standin, no_line_of_any_recording_is_lost) {
    glob_t files;
    assert_int_equal(glob(RECORDINGS "/*/*.tsv", 0, NULL, &files), 0);
    const collector *const messages = collect(NULL);
    const collector *const incidents = listen_with(INCIDENTS);
    for (size_t i = 0; i < files.gl_pathc; i++) {
        replay(files.gl_pathv[i]);
    }
    globfree(&files);
    size_t next = 0; /* no recording interleaves its threads within a call */
    for (size_t i = 0; i < incidents->count; i++) {
        const cudalog_record *const incident = &incidents->records[i];
        for (; next < messages->count && messages->records[next].sequence < incident->sequence;
             next++) {
            const char *const text = messages->records[next].text;
            const bool result = strncmp(text, "Returning ", 10) == 0;
            assert_contains(result ? text : incident->cause, result ? incident->api : text);
        }
    }
    assert_int_equal(next, messages->count);
}
