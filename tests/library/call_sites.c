#include "collector.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>

#define WITH_SITES(...) ROUTE(.kinds = CUDALOG_KIND_INCIDENT, .call_sites = true, __VA_ARGS__)

static uint64_t offset_of(void *address) {
    Dl_info info;
    struct link_map *module;
    assert_true(dladdr1(address, &info, (void **)&module, RTLD_DL_LINKMAP));
    return (uintptr_t)address - module->l_addr;
}

TEST(any, the_first_frame_is_the_caller) {
    const collector *const without = collect(INCIDENTS);
    const collector *const heard = listen_with(WITH_SITES(.queue_length = 4));
    fail_call();
    assert_ok(cudalog_flush());
    assert_int_equal(without->records[0].call_site_depth, 0);
    const cudalog_record *const incident = &heard->records[0];
    assert_at_least(incident->call_site_depth, 3);
    assert_contains(incident->call_site[0].module, "/test_call_sites");
    const uint64_t function = offset_of(__extension__(void *) fail_call);
    assert_between(incident->call_site[0].offset, function,
                   function + 512); /* fail_call is shorter than that */
    for (size_t i = 0; i < incident->call_site_depth; i++) {
        assert_int_equal(incident->call_site[i].module[0], '/');
        assert_lacks(incident->call_site[i].module, "libcuda.so");
        assert_lacks(incident->call_site[i].module, "libcudalog");
    }
}

static void fail_once(void) {
    fail_call();
}

TEST(standin, a_run_of_interpreter_frames_is_folded) {
    typedef void (*recursion)(int, void (*)(void));
    void *const python = dlopen(MODULES "/libpython3.so", RTLD_NOW);
    assert_non_null(python);
    const collector *const heard = listen_with(WITH_SITES());
    (__extension__(recursion) dlsym(python, "interpret"))(60, fail_once);
    dlclose(python);
    const cudalog_record *const incident = &heard->records[0];
    size_t python_frames = 0;
    for (size_t i = 0; i < incident->call_site_depth; i++) {
        python_frames += strstr(incident->call_site[i].module, "libpython3.so") != NULL;
    }
    assert_int_equal(python_frames, 1);
    assert_lacks(incident->call_site[incident->call_site_depth - 1].module, "libpython3.so");
}

TEST(standin, a_library_that_was_found_by_a_relative_path_keeps_its_place) {
    typedef void (*recursion)(int, void (*)(void));
    char here[PATH_MAX];
    char module[PATH_MAX];
    assert_non_null(getcwd(here, sizeof here));
    assert_non_null(realpath(MODULES "/libpython3.so", module));
    assert_int_equal(chdir(MODULES), 0);
    void *const library = dlopen("./libpython3.so", RTLD_NOW);
    assert_int_equal(chdir(here), 0);
    const collector *const heard = listen_with(WITH_SITES());
    (__extension__(recursion) dlsym(library, "interpret"))(1, fail_once);
    const cudalog_frame *frame = heard->records[0].call_site;
    while (strstr(frame->module, "libpython3") == NULL) {
        frame++;
    }
    assert_string_equal(frame->module, module);
}

/* With dladdr in the callback, this deadlocks within a few rounds. */
TEST(any, no_deadlock_against_a_constructor_that_fails_a_call) {
    static atomic_size_t sites;
    cudalog_sink *const sink = add_function(count_sites, &sites, WITH_SITES());
    assert_ok(cudalog_register());
    fail_call();
    const pthread_t thread = start_failing();
    for (int i = 0; i < 300; i++) {
        void *const module = dlopen(MODULES "/libfailing_constructor.so", RTLD_NOW);
        assert_non_null(module);
        dlclose(module);
    }
    stop_failing(thread);
    assert_above(sites, 300);
    assert_int_equal(sites, stats_of(sink).delivered);
}
