#include "command/cli/prerequisites.h"

#include "inject/protocol.h"
#include "library/base/path.h"
#include "library/lifecycle/injection.h"
#include "library/os/environment.h"

#include <dlfcn.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

bool cudalog_find_injection_library(char path[PATH_MAX]) {
    static const char *const PLACES[] = {CUDALOG_INJECTION_LIBRARY,
                                         CUDALOG_BIN_TO_LIB "/" CUDALOG_INJECTION_LIBRARY};
    char folder[PATH_MAX];
    if (realpath("/proc/self/exe", folder) == NULL) {
        return false;
    }
    strrchr(folder, '/')[1] = '\0';
    for (size_t i = 0; i < CUDALOG_COUNT_OF(PLACES); i++) {
        char candidate[PATH_MAX];
        cudalog_buffer out = cudalog_buffer_over(candidate, sizeof candidate);
        cudalog_put_joined_path(&out, folder, PLACES[i]);
        cudalog_buffer_end(&out);
        if (cudalog_buffer_fits(&out) && realpath(candidate, path) != NULL &&
            access(path, R_OK) == 0) {
            return true;
        }
    }
    return false;
}

bool cudalog_profiler_holds_injection(void) {
    const char *const holder = getenv(CUDALOG_INJECTION_VARIABLE);
    return holder != NULL && holder[0] != '\0' && !cudalog_is_injection_path(holder);
}

const char *cudalog_mps_obstacle(void) {
    const char *const folder = getenv("CUDA_MPS_PIPE_DIRECTORY");
    char control[PATH_MAX];
    cudalog_buffer out = cudalog_buffer_over(control, sizeof control);
    cudalog_put_joined_path(&out, folder != NULL ? folder : "/tmp/nvidia-mps", "control");
    cudalog_buffer_end(&out);
    return access(control, F_OK) == 0
               ? "MPS is in use: one client's core dump faults every other client on the GPU, and "
                 "those write none."
               : NULL;
}

/* In a process of its own, since the constructors of a damaged copy abort. */
static bool debugger_library_loads(void) {
    const pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_DUMPABLE, 0);
        close(STDERR_FILENO);
        _exit(dlopen(CUDALOG_DEBUGGER_LIBRARY, RTLD_LAZY | RTLD_LOCAL) == NULL);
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
        return CUDALOG_DEBUGGER_LIBRARY ", which writes core dumps, does not load. It comes with "
                                        "the driver; a container needs it mounted too.";
    }
    return cudalog_mps_obstacle();
}
