/* NULL, undersized, older and newer arguments. */
#include "collector.h"

#include <syslog.h>

#define SYSLOG_REFUSAL (is_linux() ? CUDALOG_ERR_BAD_ARGUMENT : CUDALOG_ERR_UNSUPPORTED)
#define assert_refused(call) assert_int_equal((call), CUDALOG_ERR_BAD_ARGUMENT)

static int ignore(void *state, const cudalog_record *record) {
    (void)state, (void)record;
    return 0;
}

TEST(none, null_is_refused) {
    const cudalog_sink_vtable vtable = {.size = sizeof vtable, .write = ignore};
    cudalog_counts counts = {.size = sizeof counts};
    cudalog_stats stats = {.size = sizeof stats};
    cudalog_sink *sink;
    assert_refused(cudalog_sink_create(NULL, NULL, &sink));
    assert_refused(cudalog_sink_create(&vtable, NULL, NULL));
    assert_refused(cudalog_stderr_sink_create(NULL, NULL));
    assert_refused(cudalog_file_sink_create(NULL, NULL, &sink));
    assert_refused(cudalog_file_sink_create("", NULL, &sink));
    assert_refused(cudalog_file_sink_create("log", NULL, NULL));
    assert_refused(cudalog_counter_sink_create(NULL));
    assert_refused(cudalog_prometheus_sink_create(NULL, &sink));
    assert_refused(cudalog_prometheus_sink_create("m.prom", NULL));
    assert_refused(cudalog_syslog_sink_create(NULL, NULL));
    assert_refused(cudalog_trace_sink_create(NULL, NULL));
    assert_refused(cudalog_memory_sink_create(NULL, NULL));
    assert_refused(cudalog_add_sink(NULL, NULL));
    assert_refused(cudalog_remove_sink(NULL));
    assert_refused(cudalog_sink_destroy(NULL));
    assert_refused(cudalog_counter_read(NULL, &counts));
    assert_refused(cudalog_counter_read(add_counter(), NULL));
    assert_refused(cudalog_counter_visit(add_counter(), NULL, NULL));
    assert_refused(cudalog_counter_to_prometheus(add_counter(), NULL, 10, NULL));
    assert_refused(cudalog_get_stats(NULL));
    assert_refused(cudalog_get_sink_stats(NULL, &stats));
    assert_refused(cudalog_routine_add(NULL));
    assert_int_equal(cudalog_record_to_text(NULL, NULL, 0), 0);
    assert_int_equal(cudalog_record_to_json(NULL, NULL, 0), 0);
    assert_int_equal(cudalog_escape(NULL, 5, NULL, 5), 0);
}

TEST(none, a_sink_of_another_type_is_refused) {
    cudalog_sink *const sink = add_function(ignore, NULL, NULL);
    cudalog_counts counts = {.size = sizeof counts};
    assert_refused(cudalog_counter_read(sink, &counts));
    assert_refused(cudalog_counter_reset(sink, NULL));
    assert_refused(cudalog_counter_write_prometheus(sink, "m.prom"));
    assert_refused(cudalog_trace_to_json(sink, NULL, 0, NULL));
    assert_refused(cudalog_trace_write_file(sink, "t.json"));
    assert_refused(cudalog_trace_clear(sink));
    assert_refused(cudalog_memory_drain(sink, ignore, NULL));
}

TEST(none, a_size_that_was_not_set_is_refused) {
    static const size_t SIZES[] = {0, 1, sizeof(size_t), SIZE_MAX};
    cudalog_sink *const counter = add_counter();
    assert_ok(cudalog_remove_sink(counter));
    for (size_t i = 0; i < COUNT_OF(SIZES); i++) {
        const size_t size = SIZES[i];
        cudalog_sink *sink;
        assert_refused(cudalog_add_sink(counter, &(cudalog_route){.size = size}));
        assert_refused(cudalog_sink_create(&(cudalog_sink_vtable){.size = size, .write = ignore},
                                           NULL, &sink));
        assert_refused(cudalog_file_sink_create("f", &(cudalog_file_options){.size = size}, &sink));
        assert_refused(cudalog_stderr_sink_create(&(cudalog_stderr_options){.size = size}, &sink));
        assert_int_equal(cudalog_syslog_sink_create(&(cudalog_syslog_options){.size = size}, &sink),
                         SYSLOG_REFUSAL);
        assert_refused(cudalog_trace_sink_create(&(cudalog_trace_options){.size = size}, &sink));
        assert_refused(cudalog_memory_sink_create(&(cudalog_memory_options){.size = size}, &sink));
        assert_refused(cudalog_counter_read(counter, &(cudalog_counts){.size = size}));
        assert_refused(cudalog_get_stats(&(cudalog_stats){.size = size}));
        assert_refused(cudalog_routine_add(&(cudalog_rule){.size = size, .code = 1}));
    }
}

TEST(none, values_out_of_range_are_refused) {
    cudalog_sink *sink = add_counter();
    assert_refused(cudalog_add_sink(sink, NULL));
    assert_ok(cudalog_remove_sink(sink));
    assert_refused(cudalog_add_sink(sink, ROUTE(.kinds = 8)));
    assert_refused(cudalog_add_sink(sink, ROUTE(.min_severity = (cudalog_severity)41)));
    assert_refused(cudalog_add_sink(sink, ROUTE(.queue_length = (1 << 20) + 1)));
    const cudalog_file_options file = {.size = sizeof file, .format = (cudalog_format)2};
    const cudalog_syslog_options syslog = {.size = sizeof syslog, .facility = LOG_ERR};
    const cudalog_sink_vtable half_a_pointer = {.size = 20, .write = ignore};
    assert_refused(cudalog_file_sink_create("log", &file, &sink));
    assert_refused(cudalog_file_sink_create("100%.log", NULL, &sink));
    assert_int_equal(cudalog_syslog_sink_create(&syslog, &sink), SYSLOG_REFUSAL);
    assert_refused(cudalog_sink_create(&half_a_pointer, NULL, &sink));
}

TEST(none, an_unwritable_path_gives_errno) {
    skip_unless_linux("errno for its own errors");
    char long_path[5000] = {0};
    memset(long_path, 'a', sizeof long_path - 1);
    const cudalog_file_options lazy = {.size = sizeof lazy, .lazy = true};
    const cudalog_trace_options trace = {.size = sizeof trace, .path = "no/such/t.json"};
    const cudalog_syslog_options syslog = {.size = sizeof syslog, .socket_path = "no-socket"};
    cudalog_sink *sink;
#define assert_io(call, error)                \
    assert_int_equal((call), CUDALOG_ERR_IO); \
    assert_int_equal(errno, (error));         \
    assert_null(sink)
    assert_io(cudalog_file_sink_create("no/such/log", NULL, &sink), ENOENT);
    assert_io(cudalog_file_sink_create("no/such/log", &lazy, &sink), ENOENT);
    assert_io(cudalog_file_sink_create(".", &lazy, &sink), EISDIR);
    assert_io(cudalog_file_sink_create(long_path, NULL, &sink), ENAMETOOLONG);
    assert_io(cudalog_prometheus_sink_create("no/such/m.prom", &sink), ENOENT);
    assert_io(cudalog_trace_sink_create(&trace, &sink), ENOENT);
    assert_io(cudalog_syslog_sink_create(&syslog, &sink), ENOENT);
    assert_int_equal(mkfifo("pipe", 0600), 0);
    assert_io(cudalog_file_sink_create("pipe", NULL, &sink), ENXIO);
    assert_io(cudalog_prometheus_sink_create("pipe", &sink), EINVAL);
}

TEST(standin, an_older_shorter_struct_gets_defaults) {
    /* What lies past `size` is not the struct's, whatever it holds. */
    const cudalog_route route = {.size = offsetof(cudalog_route, kinds),
                                 .min_severity = CUDALOG_SEVERITY_ERROR,
                                 .kinds = CUDALOG_KIND_INCIDENT,
                                 .repeat_limit = 1};
    const cudalog_file_options options = {.size = offsetof(cudalog_file_options, lazy),
                                          .format = CUDALOG_FORMAT_JSON,
                                          .max_bytes = 1};
    cudalog_sink *const counter = add_counter();
    add_file("log", &options, &route);
    assert_ok(cudalog_register());
    say_bytes(1, "warning", 7);
    fail_calls(2);
    assert_int_equal(occurrences(slurp("log"), "\"kind\":\"message\""), 4);

    cudalog_counts counts = {.size = offsetof(cudalog_counts, primary), .primary = 99};
    assert_ok(cudalog_counter_read(counter, &counts));
    assert_int_equal(counts.errors, 4);
    assert_int_equal(counts.primary, 99);
}

TEST(standin, a_newer_longer_struct_is_taken_unless_it_uses_what_is_new) {
    struct {
        cudalog_route known;
        uint64_t future;
    } route = {{.size = sizeof route, .kinds = CUDALOG_KIND_INCIDENT}, 0};
    const collector *const heard = listen_with(&route.known);
    fail_call();
    assert_int_equal(heard->count, 1);
    assert_ok(cudalog_remove_sink(heard->sink));
    route.future = 1;
    assert_refused(cudalog_add_sink(heard->sink, &route.known));

    struct {
        cudalog_stats known;
        uint64_t future;
    } stats = {{.size = sizeof stats}, 99};
    assert_ok(cudalog_get_stats(&stats.known));
    assert_int_equal(stats.known.size, sizeof stats);
    assert_int_equal(stats.known.received, 2);
    assert_int_equal(stats.future, 0);
}

#define assert_blames(call, name)                                                 \
    do {                                                                          \
        assert_refused(call);                                                     \
        assert_contains(cudalog_status_string(CUDALOG_ERR_BAD_ARGUMENT), (name)); \
    } while (0)

TEST(none, the_status_says_which_argument) {
    cudalog_sink *const added = add_function(ignore, NULL, NULL);
    cudalog_sink *sink;
    assert_blames(cudalog_add_sink(added, NULL), "added already");
    assert_blames(cudalog_add_sink(NULL, NULL), "sink is NULL");
    assert_blames(cudalog_add_sink(added, &(cudalog_route){.kinds = 1}), "route.size");
    assert_blames(cudalog_add_sink(added, ROUTE(.kinds = 64)), "route.kinds");
    assert_blames(cudalog_add_sink(added, ROUTE(.queue_length = 1 << 30)), "route.queue_length");
    assert_blames(cudalog_add_sink(added, ROUTE(.kinds = CUDALOG_KIND_MESSAGE, .call_sites = true)),
                  "route.call_sites");
    assert_blames(cudalog_sink_create(NULL, NULL, &sink), "vtable");
    assert_blames(cudalog_counter_sink_create(NULL), "out");
    assert_blames(cudalog_counter_reset(added, NULL), "another type");
    assert_blames(cudalog_file_sink_create("%q", NULL, &sink), "%p");
    assert_blames(cudalog_add_callback(NULL, NULL, NULL), "callback");
    assert_blames(cudalog_emit(CUDALOG_SEVERITY_ANY, ""), "severity");
    assert_blames(cudalog_emit(CUDALOG_SEVERITY_ERROR, NULL), "text");
    assert_blames(cudalog_registration_end(), "registration");
    assert_blames(cudalog_release(), "acquire");
    assert_blames(cudalog_scope_pop(), "scope");
}

TEST(any, asking_for_call_sites_alone_brings_incidents) {
    const collector *const heard = listen_with(ROUTE(.call_sites = true));
    fail_call();
    assert_int_equal(heard->count, 3);
    assert_above(heard->records[2].call_site_depth, 0);
}

TEST(none, a_record_with_its_other_fields_zero_is_formatted) {
    static const cudalog_frame FRAME = {0};
    static const cudalog_python_frame PYTHON = {0};
    static const cudalog_launch LAUNCH = {.work = CUDALOG_WORK_KERNEL,
                                          .caller = {&FRAME, 1, &PYTHON, 1}};
    static const cudalog_tracked NOTHING = {0};
    static const cudalog_tracked LAUNCHED = {.launches = &LAUNCH, .launch_count = 1};
    const cudalog_record records[] = {
        {0},
        {.length = 5, .call_site_depth = 2, .python_depth = 2},
        {.call_site = &FRAME, .call_site_depth = 1, .python_frames = &PYTHON, .python_depth = 1},
        {.tracked = &NOTHING},
        {.tracked = &LAUNCHED}};
    for (size_t i = 0; i < COUNT_OF(records); i++) {
        for (cudalog_kind kind = 0; kind <= CUDALOG_KIND_NOTICE; kind++) {
            cudalog_record record = records[i];
            record.size = sizeof record;
            record.kind = kind;
            char text[1024];
            assert_above(cudalog_record_to_text(&record, text, sizeof text), 0);
            assert_above(cudalog_record_to_json(&record, text, sizeof text), 0);
            cudalog_record_describe(&record, text, sizeof text);
            assert_true(text[0] == '\0' || record.tracked == &LAUNCHED);
        }
    }
}
