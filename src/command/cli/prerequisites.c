#include "command/cli/prerequisites.h"

#include "command/common/text.h"
#include "inject/protocol.h"
#include "library/base/buffer.h"
#include "library/lifecycle/injection.h"
#include "library/os/environment.h"

#include <dlfcn.h>
#include <limits.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

const char *cudalog_find_injection_library(void) {
    static const char *const PLACES[] = {".", CUDALOG_BIN_TO_LIB};
    const char *const command = cudalog_read_link("/proc/self/exe");
    char path[PATH_MAX];
    for (size_t i = 0; i < CUDALOG_COUNT_OF(PLACES) && command[0] != '\0'; i++) {
        const char *const candidate =
            cudalog_sprint("%.*s%s/" CUDALOG_INJECTION_LIBRARY, (int)(basename(command) - command),
                           command, PLACES[i]);
        if (realpath(candidate, path) != NULL && access(path, R_OK) == 0) {
            return cudalog_keep(path);
        }
    }
    return NULL;
}

bool cudalog_profiler_holds_injection(void) {
    const char *const holder = getenv(CUDALOG_INJECTION_VARIABLE);
    return holder != NULL && holder[0] != '\0' && !cudalog_is_injection_path(holder);
}

const char *cudalog_mps_obstacle(void) {
    const char *const folder = getenv("CUDA_MPS_PIPE_DIRECTORY");
    char *const control = cudalog_path_in(folder != NULL ? folder : "/tmp/nvidia-mps", "control");
    const bool is_in_use = access(control, F_OK) == 0;
    free(control);
    return is_in_use
               ? "MPS is in use: one client's core dump faults every other client on the GPU, and "
                 "those write none."
               : NULL;
}

#define DEBUGGER_LIBRARY "libcudadebugger.so.1"

/* In a process of its own, since the constructors of a damaged copy abort. */
static bool debugger_library_loads(void) {
    const pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_DUMPABLE, 0);
        close(STDERR_FILENO);
        _exit(dlopen(DEBUGGER_LIBRARY, RTLD_LAZY | RTLD_LOCAL) == NULL);
    }
    int wait_status = 0;
    if (child > 0) {
        waitpid(child, &wait_status, 0);
    }
    return wait_status == 0;
}

bool cudalog_dumps_are_refused(void) {
    bool wanted = true;
    cudalog_value_to_bool(cudalog_value_from_environment(CUDALOG_DUMPS_ON_FAULT), &wanted);
    return !wanted;
}

const char *cudalog_dump_switch_mistake(void) {
    return cudalog_is_set(CUDALOG_DUMPS_ON_FAULT) &&
                   !cudalog_is_switched_on(CUDALOG_DUMPS_ON_FAULT) && !cudalog_dumps_are_refused()
               ? "Your " CUDALOG_DUMPS_ON_FAULT " is off to the driver, which takes only 1 for "
                 "on. --kernel-faults sets it to 1."
               : NULL;
}

const char *cudalog_dump_obstacle(void) {
    if (cudalog_dumps_are_refused()) {
        return "You have turned core dumps off with " CUDALOG_DUMPS_ON_FAULT "; unset it.";
    }
    if (cudalog_profiler_holds_injection()) {
        return "A profiler holds " CUDALOG_INJECTION_VARIABLE ", which turns core dumps off.";
    }
    if (cudalog_is_switched_on("CUDA_DEVICE_WAITS_ON_EXCEPTION")) {
        return "CUDA_DEVICE_WAITS_ON_EXCEPTION is set, which turns core dumps off.";
    }
    if (!debugger_library_loads()) {
        return DEBUGGER_LIBRARY ", which writes core dumps, does not load. It comes with "
                                "the driver; a container needs it mounted too.";
    }
    return cudalog_mps_obstacle();
}
