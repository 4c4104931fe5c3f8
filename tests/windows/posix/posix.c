#include "posix.h"

#include <string.h>
#include <windows.h>

/* For the C runtime, and in UTF-8 whatever the code page. */
int setenv(const char *name, const char *value, int replaces) {
    wchar_t wide[2][4096];
    (void)replaces;
    MultiByteToWideChar(CP_UTF8, 0, name, -1, wide[0], 4096);
    MultiByteToWideChar(CP_UTF8, 0, value, -1, wide[1], 4096);
    return _putenv_s(name, value) != 0 ||
           !SetEnvironmentVariableW(wide[0], value[0] != '\0' ? wide[1] : NULL);
}

long syscall(long only_gettid) {
    (void)only_gettid;
    return (long)GetCurrentThreadId();
}

void *dlopen(const char *path, int flags) {
    (void)flags;
    return LoadLibraryA(strcmp(path, "libcuda.so.1") == 0 ? "nvcuda.dll" : path);
}

void *dlsym(void *library, const char *name) {
    return __extension__(void *) GetProcAddress(library, name);
}

char *dlerror(void) {
    return NULL;
}

// NOLINTNEXTLINE(misc-no-recursion): once for each part
static void add_matches(const char *pattern, glob_t *out) {
    const char *const wild = pattern + strcspn(pattern, "*?");
    const char *const rest = wild + strcspn(wild, "/");
    const char *name = wild;
    while (name != pattern && name[-1] != '/') {
        name--;
    }
    char path[2 * MAX_PATH];
    (void)snprintf(path, sizeof path, "%.*s", (int)(rest - pattern), pattern);
    WIN32_FIND_DATAA found;
    const HANDLE listing = FindFirstFileA(path, &found);
    for (BOOL more = listing != INVALID_HANDLE_VALUE; more; more = FindNextFileA(listing, &found)) {
        (void)snprintf(path, sizeof path, "%.*s%s%s", (int)(name - pattern), pattern,
                       found.cFileName, rest);
        if (found.cFileName[0] != '.' && *rest != '\0') {
            add_matches(path, out);
        } else if (found.cFileName[0] != '.') {
            out->gl_pathv[out->gl_pathc++] = strdup(path);
        }
    }
    FindClose(listing);
}

int glob(const char *pattern, int flags, void *on_error, glob_t *out) {
    (void)flags, (void)on_error;
    out->gl_pathc = 0;
    add_matches(pattern, out);
    return out->gl_pathc == 0;
}

void globfree(glob_t *found) {
    while (found->gl_pathc != 0) {
        free(found->gl_pathv[--found->gl_pathc]);
    }
}
