#include "library/os/thread.h"

#include "library/os/host.h"
#include "library/os/windows/win32.h"

#include <stdlib.h>
#include <tlhelp32.h>

/* Since Windows 10, as CUDA 12.9 is. MinGW's headers lack them. */
WINBASEAPI HRESULT WINAPI SetThreadDescription(HANDLE thread, PCWSTR name);
WINBASEAPI HRESULT WINAPI GetThreadDescription(HANDLE thread, PWSTR *name);

int32_t cudalog_tid(void) {
    return (int32_t)GetCurrentThreadId();
}

static bool has_ended(HANDLE thread) {
    return WaitForSingleObject(thread, 0) == WAIT_OBJECT_0;
}

static HANDLE open_thread(int32_t tid) {
    return OpenThread(SYNCHRONIZE | THREAD_QUERY_LIMITED_INFORMATION, FALSE, (DWORD)tid);
}

static bool is_gone(int32_t tid, bool from_this_process) {
    const cudalog_errors_before errors = cudalog_save_errors();
    const HANDLE thread = open_thread(tid);
    bool gone = GetLastError() == ERROR_INVALID_PARAMETER;
    if (thread != NULL) {
        gone = has_ended(thread) ||
               (from_this_process && GetProcessIdOfThread(thread) != GetCurrentProcessId());
        CloseHandle(thread);
    }
    cudalog_restore_errors(errors);
    return gone;
}

bool cudalog_thread_is_gone(int32_t tid) {
    return is_gone(tid, true);
}

bool cudalog_is_unused_tid(int32_t tid) {
    return is_gone(tid, false);
}

cudalog_thread_name cudalog_name_of_thread(int32_t tid) {
    const cudalog_errors_before errors = cudalog_save_errors();
    cudalog_thread_name name = {""};
    const HANDLE thread = open_thread(tid);
    wchar_t *wide;
    if (thread != NULL && SUCCEEDED(GetThreadDescription(thread, &wide))) {
        cudalog_buffer out = cudalog_buffer_over(name.text, sizeof name.text);
        cudalog_put_wide(&out, wide);
        cudalog_buffer_end(&out);
        LocalFree(wide);
    }
    if (thread != NULL) {
        CloseHandle(thread);
    }
    cudalog_restore_errors(errors);
    return name;
}

/* A thread ends only with the loader's lock, which its joiner holds if that is a DLL's destructor.
 * So a thread's handle is an event, which tells that its function has returned. */
typedef struct {
    void *(*run)(void *);
    void *argument;
    HANDLE returned;
} start;

static DWORD WINAPI run_and_tell(void *context) {
    const start own = *(start *)context;
    free(context);
    own.run(own.argument);
    SetEvent(own.returned);
    return 0;
}

bool cudalog_start_thread(cudalog_thread_handle *thread, void *(*run)(void *), void *argument) {
    start *const context = cudalog_others_were_killed() ? NULL : malloc(sizeof *context);
    *thread = context != NULL ? CreateEventW(NULL, TRUE, FALSE, NULL) : NULL;
    if (*thread != NULL) {
        *context = (start){run, argument, *thread};
        if (CloseHandle(CreateThread(NULL, 0, run_and_tell, context, 0, NULL))) {
            return true;
        }
        CloseHandle(*thread);
    }
    free(context);
    return false;
}

bool cudalog_join_thread(cudalog_thread_handle thread, cudalog_deadline deadline) {
    return WaitForSingleObject(thread, cudalog_milliseconds_until(deadline)) == WAIT_OBJECT_0 &&
           CloseHandle(thread);
}

void cudalog_become_worker(void) {
    SetThreadDescription(GetCurrentThread(), L"" CUDALOG_WORKER_NAME);
}

/* The oldest that is no worker, or NULL. Our own if the threads cannot be listed. */
static HANDLE find_hosts_thread(void) {
    const HANDLE threads = CreateToolhelp32Snapshot(TH32CS_SNAPTHREAD, 0);
    THREADENTRY32 entry = {.dwSize = sizeof entry};
    HANDLE found = NULL;
    if (threads == INVALID_HANDLE_VALUE) {
        return open_thread(cudalog_tid());
    }
    for (BOOL more = Thread32First(threads, &entry); more && found == NULL;
         more = Thread32Next(threads, &entry)) {
        const int32_t tid = (int32_t)entry.th32ThreadID;
        if (entry.th32OwnerProcessID == GetCurrentProcessId() && !cudalog_thread_is_gone(tid) &&
            strcmp(cudalog_name_of_thread(tid).text, CUDALOG_WORKER_NAME) != 0) {
            found = open_thread(tid);
        }
    }
    CloseHandle(threads);
    return found;
}

/* A list is of all the machine's threads, and slow. So one thread is watched until it ends. */
bool cudalog_only_workers_remain(void) {
    static _Atomic(HANDLE) kept;
    HANDLE watched = atomic_exchange(&kept, NULL);
    if (watched != NULL && has_ended(watched)) {
        CloseHandle(watched);
        watched = NULL;
    }
    watched = watched != NULL ? watched : find_hosts_thread();
    const HANDLE other = atomic_exchange(&kept, watched);
    if (other != NULL) {
        CloseHandle(other);
    }
    return watched == NULL;
}

static BOOL CALLBACK run_function(PINIT_ONCE once, void *function, void **unused) {
    (void)once, (void)unused;
    (*(void (**)(void))function)();
    return TRUE;
}

void cudalog_run_once(cudalog_once *once, void (*function)(void)) {
    InitOnceExecuteOnce((PINIT_ONCE)(void *)once, run_function, (void *)&function, NULL);
}
