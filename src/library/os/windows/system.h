/* It leaves out <windows.h>, whose many names the rest of the library should not meet. */
#ifndef CUDALOG_OS_WINDOWS_SYSTEM_H
#define CUDALOG_OS_WINDOWS_SYSTEM_H

#include <stdatomic.h>
#include <stdint.h>

/* GCC reaches each thread-local variable through a function. Ours is in thread_local.c. */
void *cudalog_thread_local(void *variable);
__asm__(".set __emutls_get_address, cudalog_thread_local");

#define CUDALOG_THREAD_LOCAL _Thread_local
#define CUDALOG_HIDDEN

typedef _Atomic uint32_t cudalog_mutex;
typedef _Atomic uint32_t cudalog_condition;
typedef void *cudalog_once;
typedef void *cudalog_thread_handle;
typedef intptr_t cudalog_file;
typedef struct {
    int of_system, of_runtime;
} cudalog_errors_before;

enum {
    CUDALOG_NO_FILE = -1,
    CUDALOG_STDERR = -12, /* stands for whichever handle that is at each write */
    CUDALOG_PATH_SIZE = 4096,
    CUDALOG_TELLS_EXIT_STATUS = 0,

    /* As GetLastError gives them: errno is of one C runtime, and the program may have another. */
    CUDALOG_ERROR_BAD_FILE = 6,
    CUDALOG_ERROR_INVALID = 87,
    CUDALOG_ERROR_IS_FOLDER = 5,
    CUDALOG_ERROR_NAME_TOO_LONG = 206,
    CUDALOG_ERROR_NO_MEMORY = 8,
    CUDALOG_ERROR_NOT_FOUND = 2
};

#define CUDALOG_LINE_END "\r\n"
#define CUDALOG_LAST_ERROR "GetLastError"
#define CUDALOG_DRIVER_NAME "nvcuda.dll"
#define CUDALOG_TO_GET_DRIVER "install the NVIDIA driver, which puts it in the system folder."
#define CUDALOG_IF_DRIVER_REFUSES "install it anew."

int cudalog_last_error(void);
void cudalog_set_last_error(int error);
cudalog_errors_before cudalog_save_errors(void);
void cudalog_restore_errors(cudalog_errors_before saved);

/* Windows kills a process's other threads wherever they stand, and only then runs the destructors
 * of its DLLs. From then on no lock is waited for, and the one thread does its workers' work. */
int cudalog_others_were_killed(void);

#endif
