#include "library/os/output.h"

#include "library/os/clock.h"
#include "library/os/windows/win32.h"

enum {
    PIECE = 2048 /* bytes that are turned into UTF-16 at once */
};

/* A write to a pipe or a console cannot be told not to wait, and the host shares their modes. So a
 * timer cancels it. */
static void CALLBACK cancel_write(PTP_CALLBACK_INSTANCE instance, void *thread, PTP_TIMER timer) {
    (void)instance, (void)timer;
    CancelSynchronousIo(thread);
}

typedef struct {
    HANDLE thread;
    PTP_TIMER timer;
} watchdog;

static watchdog start_watchdog(DWORD milliseconds) {
    watchdog dog = {OpenThread(THREAD_TERMINATE, FALSE, GetCurrentThreadId()), NULL};
    dog.timer = dog.thread != NULL ? CreateThreadpoolTimer(cancel_write, dog.thread, NULL) : NULL;
    if (dog.timer != NULL) {
        const uint64_t from_now = -(uint64_t)milliseconds * 10000;
        SetThreadpoolTimer(dog.timer, &(FILETIME){(DWORD)from_now, (DWORD)(from_now >> 32)}, 10, 0);
    }
    return dog;
}

static void stop_watchdog(watchdog dog) {
    if (dog.timer != NULL) {
        SetThreadpoolTimer(dog.timer, NULL, 0, 0);
        WaitForThreadpoolTimerCallbacks(dog.timer, TRUE);
        CloseThreadpoolTimer(dog.timer);
    }
    if (dog.thread != NULL) {
        CloseHandle(dog.thread);
    }
}

/* To a console, whatever its code page; or with none, to a debugger. */
static int write_wide(HANDLE console, const char *text, size_t length) {
    for (size_t part; length != 0; text += part, length -= part) {
        part = length < PIECE ? length : PIECE;
        while (part < length && part > PIECE - 4 && (text[part] & 0xc0) == 0x80) {
            part--;
        }
        wchar_t wide[PIECE + 1];
        const int count = MultiByteToWideChar(CP_UTF8, 0, text, (int)part, wide, PIECE);
        wide[count] = L'\0';
        if (console == NULL) {
            OutputDebugStringW(wide);
        } else if (!WriteConsoleW(console, wide, (DWORD)count, &(DWORD){0}, NULL)) {
            return cudalog_last_error();
        }
    }
    return 0;
}

static int write_all(cudalog_output *output, HANDLE file, const char *text, size_t length) {
    if (output->may_block && GetConsoleMode(file, &(DWORD){0})) {
        return write_wide(file, text, length);
    }
    for (size_t done = 0; done < length;) {
        DWORD written = 0;
        const DWORD part = length - done < MAXLONG ? (DWORD)(length - done) : MAXLONG;
        const bool is_written = WriteFile(file, text + done, part, &written, NULL);
        done += written;
        output->torn = done == length ? 0 : output->torn + written;
        if (!is_written || written == 0) {
            return is_written ? ERROR_WRITE_FAULT : cudalog_last_error();
        }
    }
    return 0;
}

/* NULL for a program that has no console, and was given no stderr. */
static HANDLE stderr_now(void) {
    const HANDLE file = GetStdHandle(STD_ERROR_HANDLE);
    return file != INVALID_HANDLE_VALUE && GetFileType(file) != FILE_TYPE_UNKNOWN ? file : NULL;
}

int cudalog_output_write(cudalog_output *output, const char *text, size_t length) {
    const HANDLE file = output->fd == CUDALOG_STDERR ? stderr_now() : (HANDLE)output->fd;
    if (file == NULL) {
        return write_wide(NULL, text, length);
    }
    const bool may_block = output->may_block && GetFileType(file) != FILE_TYPE_DISK;
    if (may_block && output->stalled && cudalog_others_were_killed()) {
        return ERROR_OPERATION_ABORTED; /* no thread is left to cancel it */
    }
    const watchdog dog = may_block && !cudalog_others_were_killed()
                             ? start_watchdog(output->stalled ? 1 : 1000)
                             : (watchdog){0};
    int error =
        output->torn != 0 ? write_all(output, file, CUDALOG_LINE_END, strlen(CUDALOG_LINE_END)) : 0;
    error = error != 0 ? error : write_all(output, file, text, length);
    stop_watchdog(dog);
    output->stalled = error == ERROR_OPERATION_ABORTED;
    output->torn += output->stalled; /* a cancelled write does not say how far it got */
    return error;
}

bool cudalog_has_stderr(void) {
    return true;
}

/* Its mode is the host's to set. */
bool cudalog_stderr_is_terminal(void) {
    DWORD mode = 0;
    return GetConsoleMode(stderr_now(), &mode) && (mode & ENABLE_VIRTUAL_TERMINAL_PROCESSING) != 0;
}
