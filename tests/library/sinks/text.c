/* Text and JSON lines, and the stderr sink. */
#include "collector.h"

#include <pty.h>
#include <regex.h>
#include <time.h>

static const char *escaped(const char *text) {
    static char out[256];
    const size_t length = cudalog_escape(text, strlen(text), out, sizeof out);
    assert_int_equal(length, strlen(out));
    return out;
}

TEST(none, what_is_not_text_is_escaped) {
    assert_string_equal(escaped("a\nb\r\t\\ \"%s\""), "a\\nb\\r\\t\\\\ \"%s\"");
    assert_string_equal(escaped("long enough \033[2J\x7f"), "long enough \\x1b[2J\\x7f");
    assert_string_equal(escaped("\xc3\xa9 \xe2\x82\xac \xf0\x9f\x98\x80"),
                        "\xc3\xa9 \xe2\x82\xac \xf0\x9f\x98\x80");
    assert_string_equal(escaped("\xc2\x9b"), "\\xc2\\x9b");                   /* a C1 control */
    assert_string_equal(escaped("\xe2\x80\xa8"), "\\xe2\\x80\\xa8");          /* line separator */
    assert_string_equal(escaped("\xc0\x80"), "\\xc0\\x80");                   /* overlong */
    assert_string_equal(escaped("\xed\xa0\x80"), "\\xed\\xa0\\x80");          /* a surrogate */
    assert_string_equal(escaped("\xf4\x90\x80\x80"), "\\xf4\\x90\\x80\\x80"); /* too large */
    assert_string_equal(escaped("cut by the driver \xe2\x82"), "cut by the driver \\xe2\\x82");
}

static cudalog_record example(void) {
    static const cudalog_frame FRAMES[] = {{"/a<b", 0x12}, {"/lib.so", 0xff}};
    return (cudalog_record){.size = sizeof(cudalog_record),
                            .kind = CUDALOG_KIND_INCIDENT,
                            .severity = CUDALOG_SEVERITY_ERROR,
                            .pid = 7,
                            .tid = 8,
                            .code = 901,
                            .text = "a|b",
                            .length = 3,
                            .sequence = 14,
                            .time_ns = 1709251199123456789,
                            .scope = "x[1]",
                            .code_name = "NAME",
                            .api = "cuA",
                            .cause = "c\nd",
                            .hint = "h",
                            .role = CUDALOG_ROLE_FOLLOW_ON,
                            .root = 12,
                            .call_site = FRAMES,
                            .call_site_depth = 2};
}

TEST(none, a_librarys_conditions_stay_legible_but_cannot_pose_as_a_part) {
    char text[1024];
    cudalog_record record = example();
    record.source = CUDALOG_SOURCE_CUDNN;
    record.text = "a || b ||| c | at d";
    record.length = strlen(record.text);
    cudalog_record_to_text(&record, text, sizeof text);
    assert_contains(text, "] a || b ||\\x7c c \\x7c at d | hint: h");
}

TEST(none, an_incident_has_every_part) {
    char text[1024];
    setenv("RANK", "3", 1);
    setenv("TORCHELASTIC_RESTART_COUNT", "1", 1);
    add_counter(); /* reads the launcher's variables */
    const cudalog_record record = example();
    cudalog_record_to_text(&record, text, sizeof text);
    assert_contains(text, "2024-02-29T23:59:59.123456Z ");
    assert_string_equal(strstr(text, ":7:8 "),
                        ":7:8 ERROR [CUDA Driver] [rank 3] [attempt 1] [#14 follow-on of #12] "
                        "[in x[1\\x5d] a\\x7cb | hint: h | at /a\\x3cb+0x12 < /lib.so+0xff");
    cudalog_record_to_json(&record, text, sizeof text);
    assert_contains(text,
                    "{\"v\":1,\"kind\":\"incident\",\"time\":\"2024-02-29T23:59:59.123456789Z\"");
    assert_string_equal(
        strstr(text, "\"pid\""),
        "\"pid\":7,\"rank\":3,\"sequence\":14,\"tid\":8,\"severity\":\"error\",\"driver_level\":0,"
        "\"scope\":\"x[1]\",\"text\":\"a|b\",\"code\":901,\"code_name\":\"NAME\",\"api\":\"cuA\","
        "\"cause\":\"c\\nd\",\"hint\":\"h\",\"role\":\"follow-on\",\"root\":12,\"call_site\":["
        "{\"module\":\"/a<b\",\"offset\":\"0x12\"},{\"module\":\"/lib.so\",\"offset\":\"0xff\"}]}");
}

TEST(none, a_kind_that_has_no_name_leaves_the_json_whole) {
    static const cudalog_launch LAUNCH = {0};
    static const cudalog_tracked TRACKED = {
        .launches = &LAUNCH, .launch_count = 1, .released = (cudalog_release_kind)3};
    char text[1024];
    cudalog_record record = example();
    record.tracked = &TRACKED;
    cudalog_record_to_json(&record, text, sizeof text);
    assert_contains(text, "\"launches\":[{\"work\":\"\",\"time\":");
    assert_contains(text, "\"pointer\":[{\"was\":\"allocated\"},{\"was\":\"\"}]");
}

TEST(none, every_date_agrees_with_gmtime) {
    cudalog_record record = example();
    for (time_t second = 0; second < (time_t)86400 * 366 * 450; second += 86400 - 7) {
        char ours[512];
        char expected[32];
        struct tm fields;
        record.time_ns = (uint64_t)second * 1000000000;
        cudalog_record_to_text(&record, ours, sizeof ours);
        assert_memory_equal(ours, expected,
                            strftime(expected, sizeof expected, "%Y-%m-%dT%H:%M:%S.000000Z",
                                     gmtime_r(&second, &fields)));
    }
}

static void add_stderr(cudalog_color color, cudalog_format format) {
    const cudalog_stderr_options options = {sizeof options, color, format};
    cudalog_sink *sink;
    assert_ok(cudalog_stderr_sink_create(&options, &sink));
    assert_ok(cudalog_add_sink(sink, NULL));
    assert_ok(cudalog_register());
    fail_call();
    assert_ok(cudalog_sink_destroy(sink));
}

TEST(any, a_line_has_time_place_severity_and_text) {
    capture_stderr();
    add_stderr(CUDALOG_COLOR_AUTO, CUDALOG_FORMAT_TEXT);
    regex_t line;
    assert_int_equal(
        regcomp(&line,
                "^[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9:]{8}\\.[0-9]{6}Z [^ ]+:[0-9]+:[0-9]+ "
                "ERROR \\[CUDA Driver\\] " FAIL_CAUSE "\n",
                REG_EXTENDED | REG_NOSUB),
        0);
    assert_int_equal(regexec(&line, captured_stderr(), 0, NULL, 0), 0);
    assert_int_equal(occurrences(captured_stderr(), "\n"), 2);
    regfree(&line);
}

TEST(standin, stderr_can_be_json) {
    capture_stderr();
    add_stderr(CUDALOG_COLOR_ALWAYS, CUDALOG_FORMAT_JSON);
    assert_memory_equal(captured_stderr(), "{\"v\":1,\"kind\":\"start\"", 21);
    assert_int_equal(occurrences(captured_stderr(), "}\n"), 3);
    assert_lacks(captured_stderr(), "\033");
}

static bool is_coloured_on_a_terminal(cudalog_color color) {
    int reader;
    int terminal;
    assert_int_equal(openpty(&reader, &terminal, NULL, NULL, NULL), 0);
    dup2(terminal, STDERR_FILENO);
    add_stderr(color, CUDALOG_FORMAT_TEXT);
    char text[1024] = {0};
    for (size_t length = 0; strstr(text, FAIL_RESULT) == NULL; length = strlen(text)) {
        assert_above(read(reader, text + length, (unsigned)(sizeof text - 1 - length)), 0);
    }
    return strstr(text, "\033[1;31mERROR\033[0m") != NULL;
}

TEST(standin, colour_needs_a_terminal_and_honours_no_color) {
    setenv("TERM", "xterm", 1);
    setenv("NO_COLOR", "", 1);
    assert_true(is_coloured_on_a_terminal(CUDALOG_COLOR_AUTO));
    assert_false(is_coloured_on_a_terminal(CUDALOG_COLOR_NEVER));
    setenv("NO_COLOR", "1", 1);
    assert_false(is_coloured_on_a_terminal(CUDALOG_COLOR_AUTO));
    assert_true(is_coloured_on_a_terminal(CUDALOG_COLOR_ALWAYS));
}
