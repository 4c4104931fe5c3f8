#include "library/record/status.h"

#include "library/os/thread.h"

static CUDALOG_THREAD_LOCAL const char *wrong_argument;

void cudalog_note_wrong(const char *sentence) {
    wrong_argument = sentence;
}

const char *cudalog_version(void) {
    return CUDALOG_TEXT_OF(CUDALOG_VERSION_MAJOR) "." CUDALOG_TEXT_OF(
        CUDALOG_VERSION_MINOR) "." CUDALOG_TEXT_OF(CUDALOG_VERSION_PATCH);
}

const char *cudalog_status_string(cudalog_status status) {
    switch (status) {
    case CUDALOG_OK:
        return "Success.";
    case CUDALOG_ERR_NO_DRIVER:
        return CUDALOG_DRIVER_NAME " could not be loaded; " CUDALOG_TO_GET_DRIVER;
    case CUDALOG_ERR_DRIVER_TOO_OLD:
        return "This driver has no error log; update to one for CUDA 12.9 or later (version 575).";
    case CUDALOG_ERR_DRIVER_REFUSED:
        return "The driver refused the log callback; " CUDALOG_IF_DRIVER_REFUSES;
    case CUDALOG_ERR_BAD_ARGUMENT:
        return wrong_argument != NULL
                   ? wrong_argument
                   : "An argument is wrong; the thread that made the call is told which.";
    case CUDALOG_ERR_IO:
        return "A file or socket could not be used; check that its folder exists and is writable "
               "(" CUDALOG_LAST_ERROR " says what went wrong).";
    case CUDALOG_ERR_NO_MEMORY:
        return "There is no memory or thread to be had; free some, or use a smaller queue or "
               "capacity.";
    case CUDALOG_ERR_TIMEOUT:
        return "A sink did not finish within the time limit; it is still alive, so keep its state "
               "and try again.";
    case CUDALOG_ERR_IN_SINK:
        return "A sink called back into cudalog; make this call outside the sink's write and "
               "flush.";
    case CUDALOG_ERR_LIMIT:
        return "A buffer or a fixed limit is too small for this; pass a larger buffer, or use "
               "fewer or shorter scopes or rules.";
    case CUDALOG_ERR_NO_CUPTI:
        return "CUPTI (libcupti.so) is not among the program's libraries, in its Python "
               "environment, on the library path, or under $CUDA_HOME or /usr/local/cuda; add its "
               "folder to LD_LIBRARY_PATH.";
    case CUDALOG_ERR_CUPTI_REFUSED:
        return "CUPTI refused; it needs a GPU, and serves one tool at a time, so run without a "
               "profiler or debugger.";
    case CUDALOG_ERR_CORE_DUMPS:
        return "GPU core dumps are on, and CUPTI would spoil them; cudalog run --kernel-faults "
               "needs none, if its LD_PRELOAD reaches the program.";
    case CUDALOG_ERR_UNSUPPORTED:
        return "Tracking, watching NVIDIA's libraries and syslog work on Linux only; the "
               "program can carry on without them.";
    }
    return "This is no cudalog status; check where the value came from.";
}
