/* <windows.h>, and its text: the library's is UTF-8, and that of Windows is UTF-16. */
#ifndef CUDALOG_OS_WINDOWS_WIN32_H
#define CUDALOG_OS_WINDOWS_WIN32_H

#include "library/base/buffer.h"
#include "library/os/system.h"

#include <wchar.h>
#include <windows.h>

/* False, with the last error set, if it does not fit in `size` characters. */
static inline bool cudalog_widen(const char *text, wchar_t *wide, int size) {
    if (MultiByteToWideChar(CP_UTF8, 0, text, -1, wide, size) == 0) {
        SetLastError(CUDALOG_ERROR_NAME_TOO_LONG);
        return false;
    }
    return true;
}

void cudalog_put_wide(cudalog_buffer *out, const wchar_t *text);

/* For a wait until then, rounded up. */
DWORD cudalog_milliseconds_until(uint64_t deadline);

#endif
