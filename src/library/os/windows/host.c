#include "library/os/host.h"

#include "library/os/clock.h"
#include "library/os/environment.h"
#include "library/os/loader.h"
#include "library/os/windows/win32.h"

#include <errno.h>

/* Declared by no header, though it is documented. */
NTSYSAPI BOOLEAN NTAPI RtlDllShutdownInProgress(void);

int cudalog_others_were_killed(void) {
    return RtlDllShutdownInProgress();
}

int cudalog_last_error(void) {
    return (int)GetLastError();
}

void cudalog_set_last_error(int error) {
    SetLastError((DWORD)error);
}

cudalog_errors_before cudalog_save_errors(void) {
    const int of_system = cudalog_last_error();
    return (cudalog_errors_before){of_system, errno};
}

void cudalog_restore_errors(cudalog_errors_before saved) {
    errno = saved.of_runtime;
    cudalog_set_last_error(saved.of_system);
}

/* What does not fit is only counted. */
void cudalog_put_wide(cudalog_buffer *out, const wchar_t *text) {
    const int count = lstrlenW(text);
    const int length = WideCharToMultiByte(CP_UTF8, 0, text, count, NULL, 0, NULL, NULL);
    if (cudalog_buffer_fits(out)) {
        const size_t room = out->size - out->length;
        memset(out->data + out->length, 0, (size_t)length < room ? 0 : room);
        WideCharToMultiByte(CP_UTF8, 0, text, count, out->data + out->length,
                            (size_t)length < room ? length : (int)room, NULL, NULL);
    }
    out->length += (size_t)length;
}

uint64_t cudalog_clock(cudalog_clock_name clock) {
    if (clock == CUDALOG_COARSE_CLOCK) {
        return GetTickCount64() * CUDALOG_MS;
    }
    if (clock == CUDALOG_WALL_CLOCK) {
        static const uint64_t TICKS_BEFORE_1970 = 116444736000000000;
        FILETIME now;
        GetSystemTimePreciseAsFileTime(&now);
        return (((uint64_t)now.dwHighDateTime << 32 | now.dwLowDateTime) - TICKS_BEFORE_1970) * 100;
    }
    LARGE_INTEGER count;
    LARGE_INTEGER frequency;
    QueryPerformanceCounter(&count);
    QueryPerformanceFrequency(&frequency);
    const uint64_t ticks = (uint64_t)count.QuadPart;
    const uint64_t per_second = (uint64_t)frequency.QuadPart;
    return ticks / per_second * CUDALOG_SECOND + ticks % per_second * CUDALOG_SECOND / per_second;
}

DWORD cudalog_milliseconds_until(uint64_t deadline) {
    const uint64_t left = (cudalog_time_left(deadline) + CUDALOG_MS - 1) / CUDALOG_MS;
    return left < INFINITE ? (DWORD)left : INFINITE - 1;
}

int64_t cudalog_utc_offset(void) {
    TIME_ZONE_INFORMATION zone = {0};
    const bool is_summer = GetTimeZoneInformation(&zone) == TIME_ZONE_ID_DAYLIGHT;
    return (zone.Bias + (is_summer ? zone.DaylightBias : zone.StandardBias)) * INT64_C(-60);
}

/* Each different value is kept for good, since nobody says when they are done with it. */
typedef struct kept_value {
    struct kept_value *next;
    char text[];
} kept_value;

static const char *keep_value(const wchar_t *wide) {
    static _Atomic(kept_value *) values;
    const size_t size = 3 * (size_t)lstrlenW(wide) + 1;
    kept_value *const value = malloc(sizeof *value + size);
    if (value == NULL) {
        return NULL;
    }
    cudalog_buffer out = cudalog_buffer_over(value->text, size);
    cudalog_put_wide(&out, wide);
    cudalog_buffer_end(&out);
    for (const kept_value *known = value->next = values; known != NULL; known = known->next) {
        if (strcmp(known->text, value->text) == 0) {
            free(value);
            return known->text;
        }
    }
    while (!atomic_compare_exchange_weak(&values, &value->next, value)) {
    }
    return value->text;
}

/* The C runtime's copy of the environment would miss what a program with another runtime sets. */
const char *cudalog_variable(const char *name) {
    const cudalog_errors_before errors = cudalog_save_errors();
    wchar_t wide_name[64];
    const DWORD size = cudalog_widen(name, wide_name, CUDALOG_COUNT_OF(wide_name))
                           ? GetEnvironmentVariableW(wide_name, NULL, 0)
                           : 0;
    wchar_t *const wide = size != 0 ? calloc(size, sizeof *wide) : NULL;
    const char *const text = wide != NULL && GetEnvironmentVariableW(wide_name, wide, size) < size
                                 ? keep_value(wide)
                                 : NULL;
    free(wide);
    cudalog_restore_errors(errors);
    return text;
}

int32_t cudalog_ask_for_pid(void) {
    return (int32_t)GetCurrentProcessId();
}

/* A process's number for its parent may be another's by now, so none is given. */
int32_t cudalog_ask_for_parent(void) {
    return 0;
}

int32_t cudalog_parent_of(int32_t pid) {
    (void)pid;
    return 0;
}

uint64_t cudalog_pid_namespace(void) {
    return 0;
}

void cudalog_put_host_name(cudalog_buffer *out) {
    wchar_t name[256];
    if (GetComputerNameExW(ComputerNameDnsHostname, name, &(DWORD){CUDALOG_COUNT_OF(name)})) {
        cudalog_put_wide(out, name);
    }
}

/* Unlike GetModuleFileName, this does not wait for the loader. */
void cudalog_put_program_name(cudalog_buffer *out) {
    wchar_t path[CUDALOG_PATH_SIZE];
    if (QueryFullProcessImageNameW(GetCurrentProcess(), 0, path, &(DWORD){CUDALOG_PATH_SIZE})) {
        const wchar_t *const backslash = wcsrchr(path, L'\\');
        cudalog_put_wide(out, backslash != NULL ? backslash + 1 : path);
    }
}

void cudalog_put_error(cudalog_buffer *out, int error) {
    wchar_t words[200];
    DWORD length = FormatMessageW(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS |
                                      FORMAT_MESSAGE_MAX_WIDTH_MASK,
                                  NULL, (DWORD)error, 0, words, CUDALOG_COUNT_OF(words), NULL);
    while (length != 0 && words[length - 1] <= L' ') {
        length--;
    }
    words[length] = L'\0';
    cudalog_put_wide(out, words);
    cudalog_put(out, " (error ");
    cudalog_put_signed(out, error);
    cudalog_put_char(out, ')');
}

void *cudalog_map_zeros(size_t size) {
    return VirtualAlloc(NULL, size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
}

void cudalog_unmap_zeros(void *memory, size_t size) {
    (void)size;
    VirtualFree(memory, 0, MEM_RELEASE);
}

/* A DLL's own atexit runs too late: after the program's destructors, and once our workers are dead.
 * So we ask the runtimes that programs share. One that has linked its own into itself has neither.
 */
typedef int (*exit_registrar)(void (*function)(void));
static _Atomic(exit_registrar) registrars[2];

void cudalog_prepare_for_exit(void) {
    static const char *const NAMES[][2] = {{"ucrtbase.dll", "_crt_atexit"},
                                           {"msvcrt.dll", "atexit"}};
    static atomic_bool is_done;
    for (size_t i = 0; !is_done && i < CUDALOG_COUNT_OF(NAMES); i++) {
        HMODULE runtime;
        cudalog_pin_own_module();
        if (GetModuleHandleExA(GET_MODULE_HANDLE_EX_FLAG_PIN, NAMES[i][0], &runtime)) {
            registrars[i] = (exit_registrar)(void (*)(void))GetProcAddress(runtime, NAMES[i][1]);
        }
    }
    is_done = true;
}

bool cudalog_call_at_exit(void (*function)(void)) {
    bool is_registered = false;
    for (size_t i = 0; i < CUDALOG_COUNT_OF(registrars) && !cudalog_others_were_killed(); i++) {
        const exit_registrar registrar = registrars[i];
        is_registered |= registrar != NULL && registrar(function) == 0;
    }
    return is_registered;
}

bool cudalog_call_with_exit_status(void (*function)(int status, void *unused)) {
    (void)function;
    return false;
}
