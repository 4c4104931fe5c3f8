/* A DLL that uses cudalog under the loader's lock, as a static constructor and destructor do. It is
 * built once with each library. */
#include "calls.h"

#include <cudalog/sinks.h>

#include <stdio.h>
#include <windows.h>

static cudalog_sink *sink;

static int print_record(void *state, const cudalog_record *record) {
    (void)state;
    char line[512];
    const int length = snprintf(line, sizeof line, "plugin: %s\n", record->text);
    return !WriteFile(GetStdHandle(STD_OUTPUT_HANDLE), line, (DWORD)length, &(DWORD){0}, NULL);
}

__declspec(dllexport) int plugin_start(void);
int plugin_start(void) {
    const cudalog_sink_vtable vtable = {.size = sizeof vtable, .write = print_record};
    const cudalog_route route = {.size = sizeof route, .queue_length = 64};
    return cudalog_sink_create(&vtable, NULL, &sink) || cudalog_add_sink(sink, &route) ||
           cudalog_acquire();
}

BOOL WINAPI DllMain(HINSTANCE own, DWORD reason, void *is_exit);
BOOL WINAPI DllMain(HINSTANCE own, DWORD reason, void *is_exit) {
    (void)own, (void)is_exit;
    if ((reason == DLL_PROCESS_ATTACH && getenv("PLUGIN_FAILS_AT_LOAD") != NULL) ||
        (reason == DLL_PROCESS_DETACH && getenv("PLUGIN_FAILS_AT_UNLOAD") != NULL)) {
        fail_call();
    }
    if (reason == DLL_PROCESS_ATTACH && getenv("PLUGIN_STARTS_AT_LOAD") != NULL) {
        return plugin_start() == 0;
    }
    if (reason == DLL_PROCESS_DETACH && sink != NULL &&
        (cudalog_sink_destroy(sink) != CUDALOG_OK || cudalog_release() != CUDALOG_OK)) {
        TerminateProcess(GetCurrentProcess(), 99);
    }
    return TRUE;
}
