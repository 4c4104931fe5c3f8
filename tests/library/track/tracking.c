/* cudalog_track in a program that links the library, on the stand-in GPU. */
#include "harness.h"

#include "gpu.h"
#include "module_calls.h"
#include "other_stack.h"

#include <dirent.h>
#include <dlfcn.h>

#define LAUNCH(kernel, stream) cuLaunchKernel((kernel), 8, 1, 1, 64, 2, 1, 0, (stream), NULL, NULL)

int cuInit(unsigned flags);

static void start(void) {
    assert_ok(cudalog_acquire());
    assert_ok(cudalog_track());
}

static uint64_t new_stream(bool blocking) {
    uint64_t stream;
    cuStreamCreate(&stream, !blocking);
    return stream;
}

static const char *explained(int result) {
    static char text[8192];
    assert_above(cudalog_explain(result, text, sizeof text), 0);
    return text;
}

/* What was running, as "fault,stuck", or else the whole explanation. */
static const char *running(void) {
    static char names[1024];
    const char *const text = explained(cuCtxSynchronize());
    size_t length = 0;
    for (const char *at = text; (at = strstr(at, ". Running")) != NULL;) {
        at = strstr(at, ": ") + strlen(": ");
        at += strncmp(at, "kernel ", strlen("kernel ")) == 0 ? strlen("kernel ") : 0;
        length += (size_t)snprintf(names + length, sizeof names - length, ",%.*s",
                                   (int)strcspn(at, " ,"), at);
    }
    return length != 0 ? names + 1 : text;
}

TEST(standin, a_fault_is_explained_with_its_launch) {
    start();
    assert_ok(cudalog_track());
    LAUNCH("before", 0);
    LAUNCH("fault", 0);
    LAUNCH("after", 0);
    LAUNCH("after", 0);
    const char *const text = explained(cuCtxSynchronize());
    assert_contains(text, ". Running: kernel fault <<<8, (64,2,1)>>>, 2 launches ago, at test_");
    assert_contains(text,
                    "For the line inside the kernel, rerun under cudalog run --kernel-faults");
    assert_lacks(text, "--track");
    assert_contains(explained(LAUNCH("later", 0)), "earlier failure: cuCtxSynchronize failed with "
                                                   "CUDA_ERROR_ILLEGAL_ADDRESS (700): Sticky error "
                                                   "detected. Running: kernel fault");
}

static void describe_incident(void *text, const cudalog_record *incident) {
    assert_int_equal(incident->tracked->argument_count, 2);
    assert_int_equal(incident->tracked->arguments[1].released, CUDALOG_RELEASED_BY_FREE);
    cudalog_record_describe(incident, text, 4096);
}

TEST(standin, arguments_reach_a_queued_sink_and_the_explanation) {
    static char described[4096];
    assert_ok(cudalog_add_callback(describe_incident, described, NULL));
    start();
    uint64_t gone;
    cuMemAlloc_v2(&gone, 64);
    cuMemFree_v2(gone);
    standin_declare("fault", "4 8");
    cuLaunchKernelEx(&(cudalog_launch_config){{1, 1, 1}, {1, 1, 1}, 0, 0}, "fault",
                     (const void *[]){&(int){-7}, &gone}, NULL);
    const char *const text = explained(cuCtxSynchronize());
    assert_contains(text, ". Given: -7, 1073741824. Argument 2 was allocated, at test_tracking+");
    assert_ok(cudalog_flush());
    assert_contains(described, ". Argument 2 had been freed, at test_tracking+");
}

TEST(standin, an_untracked_fault_points_to_tracking_first) {
    assert_ok(cudalog_acquire());
    LAUNCH("fault", 0);
    assert_contains(explained(cuCtxSynchronize()),
                    "launched it, rerun under cudalog run --track; for the line inside the kernel");
}

TEST(standin, with_dumps_on_it_is_refused_and_they_are_not_advised) {
    setenv("CUDA_ENABLE_COREDUMP_ON_EXCEPTION", "1", 1);
    assert_ok(cudalog_acquire());
    assert_int_equal(cudalog_track(), CUDALOG_ERR_CORE_DUMPS);
    LAUNCH("fault", 0);
    const char *const text = explained(cuCtxSynchronize());
    assert_contains(text, "To find the line that launched it, rerun under cudalog run --track.");
    assert_lacks(text, "--kernel-faults");
}

TEST(standin, a_profiler_keeps_cupti) {
    void *const cupti = dlopen("libcupti.so.13", RTLD_NOW);
    int (*const subscribe)(void *, int (*)(unsigned), void *) =
        __extension__(int (*)(void *, int (*)(unsigned), void *)) dlsym(cupti, "cuptiSubscribe");
    assert_int_equal(subscribe(NULL, cuInit, NULL), 0);
    assert_ok(cudalog_acquire());
    assert_int_equal(cudalog_track(), CUDALOG_ERR_CUPTI_REFUSED);
    LAUNCH("fault", 0);
    assert_lacks(explained(cuCtxSynchronize()), "The launch is unknown");
}

TEST(standin, the_variable_tracks_a_program_that_registers) {
    setenv("CUDALOG_TRACK", "1", 1);
    capture_stderr();
    assert_ok(cudalog_register());
    cuLaunchKernelEx(&(cudalog_launch_config){{1, 2, 3}, {4, 1, 1}, 0, 0}, "fault", NULL, NULL);
    assert_int_equal(cuLaunchKernelEx(NULL, "refused", NULL, NULL), 1);
    cuCtxSynchronize();
    assert_contains(captured_stderr(), " | Running: kernel fault <<<(1,2,3), 4>>>, at /");
}

TEST(standin, a_blocking_launch_is_the_guilty_one) {
    setenv("CUDA_LAUNCH_BLOCKING", "1", 1);
    start();
    const char *const text = explained(LAUNCH("fault", 0));
    assert_contains(text, "Running: kernel fault");
    assert_contains(text, "A kernel that this call launched used an illegal address. The context");
}

TEST(standin, each_busy_stream_is_a_candidate_but_not_one_that_waits) {
    start();
    const uint64_t waiting = new_stream(false);
    LAUNCH("stuck", new_stream(false));
    LAUNCH("finished", new_stream(false));
    LAUNCH("fault", 0);
    LAUNCH("behind_the_default_stream", new_stream(true));
    cuEventRecord(0, 0);
    cuStreamWaitEvent(waiting, 0);
    LAUNCH("behind_an_event", waiting);
    assert_string_equal(running(), "stuck,fault");
}

TEST(standin, the_default_stream_waits_for_a_blocking_one) {
    start();
    const uint64_t other = new_stream(true);
    LAUNCH("fault", new_stream(true));
    LAUNCH("stuck", other);
    LAUNCH("behind_both", 0);
    assert_string_equal(running(), "fault,stuck");
}

static void launch_on_own_stream(void) {
    cuLaunchKernel_ptsz("stuck", 1, 1, 1, 1, 1, 1, 0, 0, NULL, NULL);
}

TEST(standin, each_thread_has_its_own_default_stream) {
    start();
    on_other_thread(launch_on_own_stream);
    cuLaunchKernel_ptsz("fault", 1, 1, 1, 1, 1, 1, 0, 0, NULL, NULL);
    LAUNCH("behind", CUDALOG_CU_STREAM_PER_THREAD);
    assert_string_equal(running(), "stuck,fault");
}

static void launch_behind(void) {
    LAUNCH("overlapping", 0);
}

static void overlap(void) {
    on_other_thread(launch_behind);
}

TEST(standin, of_calls_that_overlap_on_one_stream_the_first_to_be_queued_is_named) {
    start();
    standin_inside_launch = overlap;
    LAUNCH("fault", 0);
    LAUNCH("behind", 0);
    assert_string_equal(running(), "fault");
}

TEST(standin, a_handle_that_is_used_again_is_a_new_stream) {
    start();
    const uint64_t stream = new_stream(false);
    LAUNCH("stuck", stream);
    cuStreamDestroy_v2(stream);
    assert_int_equal(new_stream(false), stream);
    LAUNCH("fault", stream);
    assert_string_equal(running(), "stuck,fault");
}

TEST(standin, a_destroyed_context_takes_its_work_along) {
    start();
    LAUNCH("stuck", 0);
    cuCtxDestroy_v2(STANDIN_CONTEXT);
    LAUNCH("fault", 0);
    assert_string_equal(running(), "fault");
}

TEST(standin, a_copy_or_a_graph_can_be_the_culprit) {
    start();
    cuMemcpyAsync(0, 0, STANDIN_FAULTY_BYTES, 0);
    LAUNCH("behind", 0);
    cuGraphLaunch("stuck", new_stream(false));
    assert_string_equal(running(), "copy,graph");
    assert_contains(explained(cuCtxSynchronize()), "To name the kernel in the graph, rerun");
}

TEST(standin, a_capture_gets_no_marks) {
    start();
    const uint64_t stream = new_stream(false);
    standin_graph *graph;
    cuStreamBeginCapture_v2(stream);
    LAUNCH("captured", stream);
    LAUNCH("fault", 0);
    cuStreamEndCapture(stream, &graph);
    assert_int_equal(graph->turns, 1);
    assert_string_equal(running(), "fault");
}

TEST(standin, a_stuck_stream_keeps_its_history) {
    start();
    const uint64_t other = new_stream(false);
    LAUNCH("fault", 0);
    for (int i = 0; i < 40000; i++) {
        LAUNCH("finished", other);
    }
    assert_contains(explained(cuCtxSynchronize()), "fault <<<8, (64,2,1)>>>, 40000 launches ago");
}

TEST(standin, a_history_that_ran_over_names_nothing) {
    start();
    for (int i = 0; i < 20000; i++) {
        LAUNCH("stuck", 0);
    }
    LAUNCH("fault", new_stream(false));
    assert_contains(running(), "The launch is unknown: more work was queued");
}

TEST(standin, too_many_busy_streams_name_nothing) {
    start();
    for (int i = 0; i < 17; i++) {
        LAUNCH("fault", new_stream(false));
    }
    assert_contains(running(), "The launch is unknown: more than 16 streams");
}

TEST(standin, a_mark_that_failed_names_nothing_and_is_no_incident) {
    start();
    standin_record_result = 1;
    assert_int_equal(LAUNCH("innocent", 0), 0);
    assert_int_equal(stats_of(NULL).received, 0);
    standin_record_result = 0;
    LAUNCH("fault", 0);
    assert_contains(running(), "The launch is unknown: the driver refused to mark");
}

static void fail_records(void) {
    standin_record_result = STANDIN_ILLEGAL_ADDRESS;
}

TEST(standin, a_mark_that_meets_the_fault_changes_nothing) {
    start();
    standin_inside_launch = fail_records;
    assert_int_equal(LAUNCH("fault", 0), 0);
    assert_int_equal(stats_of(NULL).received, 0);
    assert_string_equal(running(), "fault");
}

TEST(standin, a_call_that_is_not_followed_names_nothing) {
    start();
    cuLaunch("fault");
    LAUNCH("innocent", 0);
    assert_contains(running(), "The launch is unknown: the program launches through a call");
}

TEST(standin, unseen_work_is_not_blamed_on_the_launch_behind_it) {
    start();
    LAUNCH("before", 0);
    standin_launch_unseen("fault", 0);
    LAUNCH("innocent", 0);
    assert_contains(running(), "The launch is unknown: work that is not tracked was running");
}

TEST(standin, unseen_work_is_not_blamed_on_a_launch_beside_it) {
    start();
    const uint64_t stream = new_stream(false);
    LAUNCH("stuck", new_stream(false));
    standin_launch_unseen("fault", stream);
    LAUNCH("innocent", stream);
    assert_string_equal(running(), "untracked.,stuck");
}

TEST(standin, a_streams_write_can_be_the_culprit) {
    start();
    LAUNCH("stuck", new_stream(false));
    cuStreamWriteValue32_v2(0, 0);
    LAUNCH("innocent", 0);
    assert_string_equal(running(), "stuck,stream-value");
}

/* The last poll that ended well saw another kernel running, as it did for long. */
TEST(standin, after_a_late_poll_the_span_is_given) {
    start();
    standin_news = STANDIN_AFTER_A_LATE_POLL;
    LAUNCH("finished", 0);
    LAUNCH("stuck", 0);
    LAUNCH("fault", 0);
    LAUNCH("behind", 0);
    assert_string_equal(running(), "stuck,behind");
    assert_contains(explained(cuCtxSynchronize()), "unknown: no poll shows where the GPU stopped");
}

/* Meanwhile the GPU may have gone on from the kernel that the last polls saw. */
TEST(standin, so_it_is_after_a_stop_just_as_a_query_began) {
    start();
    standin_news = STANDIN_WHILE_STOPPED;
    LAUNCH("stuck", 0);
    LAUNCH("fault", 0);
    assert_contains(explained(cuCtxSynchronize()), "unknown: no poll shows where the GPU stopped");
}

TEST(standin, a_driver_that_learns_at_once_never_has_the_wrong_launch_named) {
    start();
    standin_news = STANDIN_AT_ONCE;
    for (int i = 0; i < 5000; i++) {
        LAUNCH("finished", 0);
    }
    LAUNCH("fault", 0);
    const char *const text = explained(cuCtxSynchronize());
    assert_contains(text, "kernel fault");
    assert_lacks(text, "Running: kernel finished");
}

static int count_threads(void) {
    DIR *const tasks = opendir("/proc/self/task");
    int count = -2;
    while (readdir(tasks) != NULL) {
        count++;
    }
    closedir(tasks);
    return count;
}

static void await_quiet(void) {
    for (size_t before = SIZE_MAX; before != standin_queries; sleep_ms(100)) {
        before = standin_queries;
    }
}

TEST(standin, the_poller_starts_with_the_first_launch_and_asks_only_about_unfinished_work) {
    start();
    const int threads = count_threads();
    LAUNCH("stuck", 0);
    assert_above(count_threads(), threads);
    while (standin_queries < 20) {
        sleep_ms(1);
    }
    standin_unstick();
    await_quiet();
    LAUNCH("fault", 0);
    assert_string_equal(running(), "fault");
}

TEST(standin, a_program_that_waits_often_beside_busy_streams_seldom_polls) {
    enum {
        STREAMS = 30,
        WAITS = 100000
    };
    start();
    for (int i = 0; i < STREAMS; i++) {
        LAUNCH("stuck", new_stream(false));
    }
    for (int i = 0; i < WAITS; i++) {
        assert_int_equal(cuCtxSynchronize(), 0); /* the stand-in's waits only for a fault */
    }
    assert_in_range(standin_own_queries / STREAMS, 1, WAITS / 2);
}

TEST(standin, the_poller_takes_no_signal) {
    start();
    LAUNCH("stuck", 0);
    sigset_t user;
    sigemptyset(&user);
    sigaddset(&user, SIGUSR1);
    pthread_sigmask(SIG_BLOCK, &user, NULL);
    kill(getpid(), SIGUSR1); /* which would end the process, if any thread took it */
    sleep_ms(50);
    assert_int_equal(sigwaitinfo(&user, NULL), SIGUSR1);
}

/* The stand-in aborts if it is asked about an event that has gone with its context. */
TEST(standin, a_context_ends_under_the_poller_and_leaves_nothing) {
    start();
    for (int i = 0; i < 100; i++) {
        LAUNCH("stuck", 0);
        if (i % 2 == 0) {
            cuCtxDestroy_v2(STANDIN_CONTEXT);
        } else {
            cuDevicePrimaryCtxRelease_v2(0);
            standin_retain();
        }
    }
    LAUNCH("fault", 0);
    assert_string_equal(running(), "fault");
    assert_between(standin_events, 2, 3);
}

TEST(standin, a_release_that_is_not_the_last_loses_nothing) {
    start();
    LAUNCH("fault", 0);
    standin_retain();
    cuDevicePrimaryCtxRelease_v2(0);
    LAUNCH("stuck", new_stream(false));
    assert_string_equal(running(), "fault,stuck");
}

TEST(standin, streams_that_come_and_go_share_their_events) {
    start();
    for (int i = 0; i < 3000; i++) {
        const uint64_t stream = new_stream(false);
        LAUNCH("finished", stream);
        cuCtxSynchronize();
        cuStreamDestroy_v2(stream);
    }
    LAUNCH("fault", 0);
    assert_string_equal(running(), "fault");
    assert_between(standin_events, 2, 4000);
}

TEST(standin, a_handle_of_code_that_was_unloaded_may_be_another_kernels) {
    char handle[] = "first";
    start();
    LAUNCH(handle, 0);
    cuCtxSynchronize();
    cuLibraryUnload(NULL);
    strcpy(handle, "fault");
    LAUNCH(handle, 0);
    assert_string_equal(running(), "fault");
}

TEST(standin, a_late_start_names_what_it_saw) {
    cuInit(0);
    LAUNCH("finished", 0);
    start();
    LAUNCH("fault", 0);
    assert_string_equal(running(), "fault");
}

TEST(standin, a_late_start_does_not_blame_what_came_behind) {
    cuInit(0);
    LAUNCH("fault", 0);
    start();
    LAUNCH("innocent", 0);
    assert_contains(running(), "The launch is unknown: work that is not tracked was running");
}

static void *launch_many(void *stream) {
    for (int i = 0; i < 10000; i++) {
        LAUNCH("finished", *(const uint64_t *)stream);
    }
    return NULL;
}

TEST(standin, threads_launch_side_by_side) {
    start();
    uint64_t streams[] = {new_stream(false), new_stream(false)};
    pthread_t threads[4];
    for (size_t i = 0; i < COUNT_OF(threads); i++) {
        threads[i] = start_thread(launch_many, &streams[i % 2]);
    }
    LAUNCH("fault", 0);
    for (size_t i = 0; i < COUNT_OF(threads); i++) {
        pthread_join(threads[i], NULL);
    }
    assert_string_equal(running(), "fault");
}

static void fault_in_child(void) {
    LAUNCH("fault", 0);
    _exit(strcmp(running(), "fault") != 0);
}

static void launch_in_child(void) {
    LAUNCH("stuck", 0);
}

TEST(standin, a_child_never_writes_in_its_parents_history) {
    start();
    assert_int_equal(in_child(fault_in_child), 0);
    LAUNCH("finished", 0);
    assert_int_equal(in_child(launch_in_child), 0);
    LAUNCH("fault", 0);
    assert_string_equal(running(), "fault");
}

/* Two callers at one depth, with one kernel, must not be taken for each other. */
static uint64_t offsets[2];

static int keep_offsets(void *state, const cudalog_record *record) {
    (void)state;
    for (size_t i = 0; record->tracked != NULL && i < record->tracked->launch_count; i++) {
        offsets[i] = record->tracked->launches[i].caller.call_site[0].offset;
    }
    return 0;
}

TEST(standin, a_queued_sink_gets_each_launch_with_its_own_site) {
    start();
    add_function(keep_offsets, NULL, ROUTE(.kinds = CUDALOG_KIND_INCIDENT, .queue_length = 4));
    const uint64_t streams[] = {new_stream(false), new_stream(false)};
    LAUNCH("fault", streams[0]);
    LAUNCH("fault", streams[1]);
    cuCtxSynchronize();
    assert_ok(cudalog_flush());
    assert_between(offsets[1] - offsets[0], 1, 200);
}

static void launch_stuck(void) {
    LAUNCH("stuck", 0);
}

TEST(standin, a_stack_that_is_recognised_may_have_lost_what_lay_past_it) {
    start();
    call_on_stack_that_shrinks(launch_stuck);
    LAUNCH("fault", new_stream(false));
    assert_string_equal(running(), "stuck,fault");
}
