/* What is particular to Windows. */
#include "collector.h"

#include <windows.h>

#define WITH_SITES ROUTE(.kinds = CUDALOG_KIND_INCIDENT, .call_sites = true)

static PROCESS_INFORMATION start_as_child(const char *test, DWORD flags) {
    char program[MAX_PATH];
    char command[2 * MAX_PATH];
    GetModuleFileNameA(NULL, program, sizeof program);
    (void)snprintf(command, sizeof command, "child %s", test);
    setenv("CUDALOG_TEST_IN_CHILD", "1", 1);
    SECURITY_ATTRIBUTES inherited = {sizeof inherited, NULL, TRUE};
    STARTUPINFOA start = {.cb = sizeof start, .dwFlags = STARTF_USESTDHANDLES};
    start.hStdOutput = start.hStdError =
        CreateFileA("child.txt", FILE_APPEND_DATA, FILE_SHARE_READ | FILE_SHARE_WRITE, &inherited,
                    OPEN_ALWAYS, 0, NULL);
    PROCESS_INFORMATION child;
    assert_true(
        CreateProcessA(program, command, NULL, NULL, TRUE, flags, NULL, NULL, &start, &child));
    return child;
}

static DWORD status_of(PROCESS_INFORMATION child) {
    DWORD status;
    WaitForSingleObject(child.hProcess, INFINITE);
    GetExitCodeProcess(child.hProcess, &status);
    return status;
}

/* Such a test runs again in a child, in the same folder, and writes to child.txt. */
#define IS_CHILD (getenv("CUDALOG_TEST_IN_CHILD") != NULL)
#define RUN_CHILD() status_of(start_as_child(__func__, 0))

TEST(standin, what_is_for_linux_says_so) {
    cudalog_sink *sink;
    assert_int_equal(cudalog_track(), CUDALOG_ERR_UNSUPPORTED);
    assert_int_equal(cudalog_watch_libraries(CUDALOG_SOURCE_CUDNN), CUDALOG_ERR_UNSUPPORTED);
    assert_int_equal(cudalog_syslog_sink_create(NULL, &sink), CUDALOG_ERR_UNSUPPORTED);
    assert_null(sink);
    capture_stderr();
    setenv("CUDALOG_TRACK", "1", 1);
    setenv("CUDALOG_SYSLOG", "1", 1);
    assert_ok(cudalog_register());
    assert_int_equal(occurrences(captured_stderr(), "on Linux only"), 2);
}

/* The loader's usual order has that folder first, as it has the program's. */
TEST(standin, a_driver_outside_the_system_folder_is_not_loaded) {
    assert_true(SetDllDirectoryA(MODULES "/../drivers/old"));
    assert_ok(cudalog_register());
}

TEST(standin, the_last_error_is_kept_and_tells_of_a_bad_path) {
    cudalog_sink *sink;
    assert_int_equal(cudalog_file_sink_create("no\\such\\log", NULL, &sink), CUDALOG_ERR_IO);
    assert_int_equal(GetLastError(), ERROR_PATH_NOT_FOUND);
    add_file("log", NULL, WITH_SITES);
    assert_ok(cudalog_register());
    fail_call();
    assert_true(DeleteFileA("log"));
    SetLastError(12345);
    assert_int_equal(CUDALOG_CHECK(7), 7);
    assert_int_equal(GetLastError(), 12345);
}

static bool exists(const wchar_t *path) {
    return GetFileAttributesW(path) != INVALID_FILE_ATTRIBUTES;
}

TEST(standin, paths_are_utf8_and_start_where_they_did_at_first) {
    char here[MAX_PATH];
    char path[3 * MAX_PATH];
    assert_true(CreateDirectoryW(L"\u65e5\u5fd7", NULL) && CreateDirectoryW(L"later", NULL));
    GetCurrentDirectoryA(sizeof here, here);
    const cudalog_file_options lazy = {.size = sizeof lazy, .lazy = true};
    add_file("\u65e5\u5fd7\\r\u00e9.log", &lazy, NULL);
    (void)snprintf(path, sizeof path, "%s\\whole.log", here);
    add_file(path, &lazy, NULL);
    (void)snprintf(path, sizeof path, "%s/rooted.log", here + strlen("C:"));
    add_file(path, &lazy, NULL);
    (void)snprintf(path, sizeof path, "%.2son_drive.log", here);
    add_file(path, &lazy, NULL);
    (void)snprintf(path, sizeof path, "%0220d.log", 0); /* with the folder, past MAX_PATH */
    const cudalog_sink *const long_one = add_file(path, &lazy, NULL);
    const cudalog_sink *const nowhere = add_file("NUL", NULL, NULL);
    setenv("CUDALOG_METRICS", "\u65e5\u5fd7/m.prom", 1);
    assert_ok(cudalog_register());
    assert_true(SetCurrentDirectoryA("later"));
    fail_call();
    assert_true(SetCurrentDirectoryA(".."));
    assert_true(exists(L"\u65e5\u5fd7\\r\u00e9.log") && exists(L"\u65e5\u5fd7\\m.prom"));
    assert_true(exists(L"whole.log") && exists(L"rooted.log") && exists(L"on_drive.log"));
    assert_int_equal(stats_of(long_one).delivered + stats_of(nowhere).delivered, 4);
}

TEST(standin, lines_end_in_crlf) {
    char text[512] = "";
    add_file("log", NULL, INCIDENTS);
    assert_ok(cudalog_register());
    fail_call();
    assert_above(fread(text, 1, sizeof text - 1, fopen("log", "rb")), 0);
    assert_contains(text, FAIL_SENTENCE "\r\n");
}

TEST(standin, rotation_waits_for_a_reader_that_forbids_it_and_loses_nothing) {
    const cudalog_file_options options = {.size = sizeof options, .max_bytes = 1000, .keep = 9};
    add_file("log", &options, INCIDENTS);
    assert_ok(cudalog_register());
    fail_calls(15);
    FILE *const reader = fopen("log", "r");
    fail_calls(50);
    assert_above(lines_in("log"), 50);
    assert_int_equal(fclose(reader), 0);
    fail_call();
    assert_int_equal(lines_in("log"), 1);
    assert_int_equal(lines_in("log.1") + lines_in("log.2") + lines_in("log.3") + lines_in("log.4"),
                     65);
}

TEST(standin, a_textfile_is_replaced_once_its_reader_has_closed_it) {
    setenv("CUDALOG_METRICS", "m.prom", 1);
    assert_ok(cudalog_register());
    sleep_ms(100);
    FILE *const reader = fopen("m.prom", "r");
    fail_call();
    sleep_ms(100);
    assert_int_equal(fclose(reader), 0);
    WAIT_UNTIL(strstr(slurp("m.prom"), "role=\"primary\"} 1\n") != NULL)
}

/* They take turns: Windows appends in one step, but Wine first looks for the end. */
TEST(standin, processes_share_a_log) {
    add_file("log", NULL, ROUTE(.kinds = CUDALOG_KIND_INCIDENT));
    assert_ok(cudalog_register());
    for (int i = 0; i < 3; i++) {
        fail_calls(10);
        if (IS_CHILD) {
            exit(0);
        }
        assert_int_equal(RUN_CHILD(), 0);
        unsetenv("CUDALOG_TEST_IN_CHILD");
    }
    assert_int_equal(occurrences(slurp("log"), "] " FAIL_SENTENCE "\n"), 60);
}

TEST(standin, a_reader_of_stderr_that_has_stopped_is_waited_for_once) {
    HANDLE ends[2];
    assert_true(CreatePipe(&ends[0], &ends[1], NULL, 4096) &&
                SetStdHandle(STD_ERROR_HANDLE, ends[1]));
    cudalog_sink *sink;
    assert_ok(cudalog_stderr_sink_create(NULL, &sink));
    assert_ok(cudalog_add_sink(sink, NULL));
    assert_ok(cudalog_register());
    fail_calls(100); /* at a second each, the test's time would run out */
    assert_above(stats_of(sink).delivered, 10);
    assert_above(stats_of(sink).failed, 100);
    CloseHandle(ends[0]);
    fail_call();
}

TEST(standin, with_no_console_the_last_resort_goes_to_a_debugger) {
    if (IS_CHILD) {
        SetStdHandle(STD_ERROR_HANDLE, NULL);
        assert_ok(cudalog_register());
        fail_call();
        exit(0);
    }
    const PROCESS_INFORMATION child = start_as_child(__func__, DEBUG_ONLY_THIS_PROCESS);
    char text[1024] = "";
    for (DEBUG_EVENT event = {0}; event.dwDebugEventCode != EXIT_PROCESS_DEBUG_EVENT;) {
        assert_true(WaitForDebugEvent(&event, INFINITE));
        if (event.dwDebugEventCode == OUTPUT_DEBUG_STRING_EVENT) {
            ReadProcessMemory(child.hProcess, event.u.DebugString.lpDebugStringData, text,
                              event.u.DebugString.nDebugStringLength, NULL);
        }
        ContinueDebugEvent(event.dwProcessId, event.dwThreadId, DBG_CONTINUE);
    }
    assert_contains(text, FAIL_SENTENCE);
}

TEST(standin, the_first_frame_is_the_caller) {
    char program[MAX_PATH];
    GetModuleFileNameA(NULL, program, sizeof program);
    const collector *const heard = listen_with(WITH_SITES);
    fail_call();
    const cudalog_record *const incident = &heard->records[0];
    const uintptr_t function = (uintptr_t)fail_call - (uintptr_t)GetModuleHandleA(NULL);
    assert_string_equal(incident->call_site[0].module, program);
    assert_between(incident->call_site[0].offset, function, function + 512);
    assert_at_least(incident->call_site_depth, 3);
}

TEST(standin, no_deadlock_against_a_constructor_that_fails_a_call) {
    static atomic_size_t sites;
    const cudalog_sink *const sink = add_function(count_sites, &sites, WITH_SITES);
    setenv("PLUGIN_FAILS_AT_LOAD", "1", 1);
    assert_ok(cudalog_register());
    fail_call();
    const pthread_t thread = start_failing();
    for (int i = 0; i < 50; i++) {
        assert_true(FreeLibrary(LoadLibraryA(MODULES "/plugin_shared.dll")));
    }
    stop_failing(thread);
    assert_above(sites, 50);
    assert_int_equal(sites, stats_of(sink).delivered);
}

static void say_unfinished(void) {
    say("of an ended thread");
}

TEST(standin, threads_that_end_unfinished_lose_nothing) {
    cudalog_sink *const counter = add_counter();
    assert_ok(cudalog_acquire());
    for (size_t i = 0; i < 200; i++) {
        on_other_thread(say_unfinished);
    }
    assert_ok(cudalog_release());
    assert_int_equal(counts_of(counter).primary, 200);
}

static HMODULE start_plugin(const char *path) {
    const HMODULE plugin = LoadLibraryA(path);
    assert_int_equal((__extension__(int (*)(void)) dlsym(plugin, "plugin_start"))(), 0);
    return plugin;
}

/* The plugin ends the process with 99 if a call in its destructor fails, as by running out of time.
 */
TEST(standin, a_plugin_ends_its_queue_under_the_loaders_lock) {
    if (IS_CHILD) {
        const HMODULE plugin = start_plugin(MODULES "/plugin_shared.dll");
        fail_call();
        assert_true(FreeLibrary(plugin));
        assert_null(GetModuleHandleA("plugin_shared.dll"));
        fail_call();
        exit(7);
    }
    assert_int_equal(RUN_CHILD(), 7);
    assert_int_equal(occurrences(slurp("child.txt"), "plugin: "), 2);
}

TEST(standin, a_plugin_with_its_own_copy_stays_once_it_is_used) {
    if (IS_CHILD) {
        assert_true(FreeLibrary(LoadLibraryA(MODULES "/plugin_static.dll")));
        assert_null(GetModuleHandleA("plugin_static.dll"));
        setenv("PLUGIN_STARTS_AT_LOAD", "1", 1);
        assert_true(FreeLibrary(LoadLibraryA(MODULES "/plugin_static.dll")));
        fail_call();
        exit(7);
    }
    assert_int_equal(RUN_CHILD(), 7);
    assert_int_equal(occurrences(slurp("child.txt"), "plugin: "), 2);
}

/* Wine can abort a process whose thread it kills in the middle of a file's operation. */
static void let_workers_rest(void) {
    sleep_ms(1000);
}

static bool is_destroyed;

static void destroy_state(void) {
    is_destroyed = true;
    fail_call();
    let_workers_rest();
}

static int write_slowly(void *state, const cudalog_record *record) {
    (void)state, (void)record;
    sleep_ms(5);
    printf(is_destroyed ? "too late\n" : "in time\n");
    return fflush(stdout);
}

TEST(standin, exit_drains_the_programs_sinks_before_its_destructors) {
    if (IS_CHILD) {
        assert_int_equal(atexit(destroy_state), 0);
        add_function(write_slowly, NULL, ROUTE(.queue_length = 64));
        add_file("log", NULL, ROUTE(.queue_length = 64));
        setenv("CUDALOG_METRICS", "m.prom", 1);
        assert_ok(cudalog_register());
        setenv("PLUGIN_FAILS_AT_UNLOAD", "1", 1); /* when the workers are dead */
        assert_non_null(LoadLibraryA(MODULES "/plugin_shared.dll"));
        fail_calls(10);
        exit(7);
    }
    assert_int_equal(RUN_CHILD(), 7);
    assert_int_equal(occurrences(slurp("child.txt"), "in time"), 20);
    assert_lacks(slurp("child.txt"), "too late");
    assert_int_equal(lines_in("log"), 24);
    assert_contains(slurp("m.prom"), "role=\"primary\"} 12\n");
}

/* Windows kills that thread as it holds our lock and the driver's. */
TEST(standin, exit_does_not_wait_for_a_thread_that_it_has_killed) {
    if (IS_CHILD) {
        start_plugin(MODULES "/plugin_shared.dll");
        add_file("log", NULL, ROUTE(.queue_length = 64));
        collector *const heard = listen_with(NULL);
        heard->blocked = true;
        start_failing();
        WAIT_UNTIL(heard->entered == 1)
        let_workers_rest();
        ExitProcess(7);
    }
    assert_int_equal(RUN_CHILD(), 7);
    assert_at_least(lines_in("log"), 1);
}

TEST(standin, a_queues_thread_keeps_no_process_alive) {
    if (IS_CHILD) {
        listen_with(ROUTE(.queue_length = 8));
        collect(ROUTE(.queue_length = 8));
        fail_call();
        ExitThread(0);
    }
    assert_int_equal(RUN_CHILD(), 0);
}

/* check_from_linux.py also runs this, and reads them. */
TEST(standin, writes_logs_for_the_command) {
    setenv("CUDALOG_CALL_SITES", "1", 1);
    setenv("CUDALOG_FILE", "windows.log", 1);
    setenv("CUDALOG_JSON", "windows.jsonl", 1);
    assert_ok(cudalog_register());
    assert_ok(cudalog_scope_push("step 1"));
    for (int i = 0; i < 2; i++) {
        assert_int_equal(CUDALOG_CHECK(fail_call()), 1);
    }
    assert_int_equal(lines_in("windows.log"), 2);
}
