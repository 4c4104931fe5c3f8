/* Hints and blame. Codes are numbered as in cuda.h. */
#include "collector.h"
#include "lines.h"

TEST(standin, each_hint_fits_its_call_and_blames_whoever_can_fix_it) {
    static const struct {
        int code;
        const char *api;
        const char *cause;
        cudalog_blame blame;
        const char *part;
    } CASES[] = {
        {2, "cuMemAlloc_v2", NULL, CUDALOG_BLAME_UNKNOWN, "free memory for this request"},
        {2, "cuMemHostAlloc", NULL, CUDALOG_BLAME_UNKNOWN, "host memory"},
        {2, "cuMemAllocHost_v2", NULL, CUDALOG_BLAME_UNKNOWN, "host memory"},
        {2, "cuInit", NULL, CUDALOG_BLAME_UNKNOWN, "to start CUDA"},
        {2, "cuCtxCreate_v4", NULL, CUDALOG_BLAME_UNKNOWN, "to start CUDA"},
        {2, "cuDevicePrimaryCtxRetain", NULL, CUDALOG_BLAME_UNKNOWN, "to start CUDA"},
        {2, "cuLaunchKernel", NULL, CUDALOG_BLAME_UNKNOWN, "for its own needs"},
        {2, "cuMemFree_v2", "Sticky error detected", CUDALOG_BLAME_UNKNOWN, "context is lost"},
        {35, "cuA", NULL, CUDALOG_BLAME_SETUP, "older"},
        {100, "cuInit", NULL, CUDALOG_BLAME_SETUP, "no GPU"},
        {101, "cuInit", NULL, CUDALOG_BLAME_SETUP, "CUDA_VISIBLE_DEVICES"},
        {205, "cuIpcOpenMemHandle_v2", NULL, CUDALOG_BLAME_UNKNOWN, "mapped"},
        {209, "cuA", NULL, CUDALOG_BLAME_SETUP, "compute capability"},
        {214, "cuA", "Sticky error detected", CUDALOG_BLAME_HARDWARE, "ECC"},
        {220, "cuA", NULL, CUDALOG_BLAME_HARDWARE, "NVLink"},
        {222, "cuA", NULL, CUDALOG_BLAME_SETUP, "PTX"},
        {226, "cuA", NULL, CUDALOG_BLAME_UNKNOWN, "or a hardware error"},
        {400, "cuEventRecord", NULL, CUDALOG_BLAME_PROGRAM, "current device"},
        {700, "cuA", NULL, CUDALOG_BLAME_PROGRAM, "--kernel-faults"},
        {701, "cuA", NULL, CUDALOG_BLAME_PROGRAM, "registers"},
        {710, "cuA", NULL, CUDALOG_BLAME_PROGRAM, "assert"},
        {802, "cuInit", NULL, CUDALOG_BLAME_SETUP, "nvidia-fabricmanager"},
        {803, "cuInit", NULL, CUDALOG_BLAME_SETUP, "do not match"},
        {804, "cuInit", NULL, CUDALOG_BLAME_SETUP, "forward-compat"},
        {810, "cuA", NULL, CUDALOG_BLAME_UNKNOWN, "MPS"},
        {901, "cuA", NULL, CUDALOG_BLAME_PROGRAM, "broke this capture"},
        {999, "cuInit", NULL, CUDALOG_BLAME_UNKNOWN, "dmesg"},
    };
    const collector *const heard = listen_with(INCIDENTS);
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        say_call(CASES[i].cause, CASES[i].code, CASES[i].api);
        assert_contains(heard->records[i].hint, CASES[i].part);
        assert_int_equal(heard->records[i].blame, CASES[i].blame);
    }
}

TEST(standin, no_hint_where_there_is_nothing_to_add) {
    const collector *const heard = listen_with(INCIDENTS);
    fail_call();
    say_probe();
    say_call(NULL, 12345, "cuOfTheFuture");
    say_call(NULL, 214, "cuA");
    say_call("Sticky error detected", 214, "cuB");
    assert_int_equal(heard->records[0].blame, CUDALOG_BLAME_PROGRAM);
    assert_int_equal(heard->records[1].blame, CUDALOG_BLAME_UNKNOWN);
    assert_int_equal(heard->records[2].blame, CUDALOG_BLAME_UNKNOWN);
    assert_int_equal(heard->records[4].root, heard->records[3].sequence);
    for (size_t i = 0; i < heard->count; i++) {
        assert_int_equal(heard->records[i].hint[0] != '\0', i == 3);
    }
}

TEST(standin, a_description_is_the_sentence_and_its_hint_on_one_line) {
    char text[1024];
    const collector *const heard = listen_with(INCIDENTS);
    fail_call();
    say_call("two\nlines\033", 207, "cuArrayDestroy");
    assert_int_equal(cudalog_record_describe(&heard->records[0], text, sizeof text),
                     strlen(FAIL_SENTENCE));
    assert_string_equal(text, FAIL_SENTENCE);
    cudalog_record_describe(&heard->records[1], text, sizeof text);
    assert_string_equal(text, "cuArrayDestroy failed with CUDA_ERROR_207 (207): two\\nlines\\x1b. "
                              "Hint: Unmap the array before destroying it.");
    assert_int_equal(cudalog_record_describe(NULL, text, sizeof text), 0);
}
