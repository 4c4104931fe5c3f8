/* The harness's part that is Windows's. The folders go with the build's Wine. */
#include "harness.h"

#include <windows.h>

bool harness_prepare(void) {
    char folder[MAX_PATH + 32];
    if (getenv("CUDALOG_TEST_IN_CHILD") != NULL) {
        return true;
    }
    const char *const driver = getenv("CUDALOG_TEST_DRIVER");
    if (driver != NULL && strcmp(driver, "old") == 0) {
        LoadLibraryA(MODULES "/../drivers/old/nvcuda.dll");
    }
    SetErrorMode(SEM_NOGPFAULTERRORBOX);
    const DWORD length = GetTempPathA(MAX_PATH, folder);
    (void)snprintf(folder + length, 32, "%lx-%llx", GetCurrentProcessId(), GetTickCount64());
    return CreateDirectoryA(folder, NULL) && SetCurrentDirectoryA(folder);
}

void harness_clean_up(void) {
}

int windows_lacks(const char *what) {
    skip_unless_linux(what);
    return -1;
}

int in_child(void (*body)(void)) {
    (void)body;
    return fork();
}
