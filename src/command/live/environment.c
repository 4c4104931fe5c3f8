#include "command/live/environment.h"

#include "inject/protocol.h"
#include "library/base/scan.h"
#include "library/os/launcher.h"
#include "library/os/process.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_VARIABLES = 1 << 16,
    LONGEST_VARIABLE = 256, /* of those that matter here */
    USUAL_NCCL_PORT = 28028
};

static bool adopt(char *variable) {
    char *const equals = strchr(variable, '=');
    if (equals != NULL) {
        *equals = '\0';
        setenv(variable, equals + 1, 0);
    }
    return false;
}

/* Visits the strings of a file of /proc/PID, until `visit` returns true. Returns whether it did. */
static bool each_string(pid_t pid, const char *name, bool (*visit)(char *text)) {
    FILE *const file = fopen(cudalog_sprint("/proc/%d/%s", pid, name), "re");
    char *text = NULL;
    bool found = false;
    for (size_t size = 0; !found && file != NULL && getdelim(&text, &size, '\0', file) > 0;) {
        found = visit(text);
    }
    if (file != NULL) {
        (void)fclose(file);
    }
    free(text);
    return found;
}

static bool marks_a_worker(char *argument) {
    return strcmp(argument, "--multiprocessing-fork") == 0;
}

void cudalog_adopt_first_variables(pid_t pid) {
    clearenv();
    each_string(pid, "environ", adopt);
}

void cudalog_adopt_present_variables(const cudalog_space *space) {
    uint64_t pointer = cudalog_export_of(space->program, "__environ");
    CUDALOG_EACH(module, space->modules) {
        const char *const name = basename(cudalog_name_of_module(module));
        if (pointer == 0 &&
            (cudalog_starts_with(name, "libc.so") || cudalog_starts_with(name, "libc-2."))) {
            pointer = cudalog_export_of(module, "__environ");
        }
    }
    const uint64_t list = cudalog_follow(space, pointer, 0);
    if (list != 0) {
        clearenv();
    }
    uint64_t address;
    for (size_t i = 0;
         i < MOST_VARIABLES && (address = cudalog_follow(space, list, i * sizeof address)) != 0;
         i++) {
        char variable[LONGEST_VARIABLE] = "";
        if (pread(space->memory, variable, sizeof variable - 1, (off_t)address) > 0) {
            adopt(variable);
        }
    }
}

/* What the ranks of one launch share on every host. One job of Slurm's may hold several. */
static const char *name_launch(void) {
    if (cudalog_is_set("MASTER_ADDR") && cudalog_is_set("MASTER_PORT")) {
        const char *const address = cudalog_or_empty(getenv("MASTER_ADDR"));
        const bool is_local = strcmp(address, "localhost") == 0 || strcmp(address, "::1") == 0 ||
                              cudalog_starts_with(address, "127.");
        return cudalog_sprint("%.64s:%.8s", is_local ? cudalog_origin_now()->host : address,
                              getenv("MASTER_PORT"));
    }
    return cudalog_is_set("PMIX_NAMESPACE")  ? cudalog_sprint("%.64s", getenv("PMIX_NAMESPACE"))
           : cudalog_is_set("SLURM_STEP_ID") ? cudalog_sprint("step %.16s", getenv("SLURM_STEP_ID"))
                                             : "";
}

static int32_t nccl_port(void) {
    const char *at = strrchr(cudalog_or_empty(getenv("NCCL_RAS_ADDR")), ':');
    int32_t port;
    return at != NULL && cudalog_scan_literal(&at, ":") &&
                   cudalog_scan_up_to(&at, UINT16_MAX, &port)
               ? port
               : USUAL_NCCL_PORT;
}

cudalog_standing cudalog_find_standing(pid_t pid) {
    cudalog_origin origin = {0};
    cudalog_launcher_read(&origin);
    /* Every process of a batch script is its task 0, which tells nothing. */
    const bool tells = origin.rank > 0 || origin.world_size > 1 || cudalog_is_set("PMIX_RANK");
    return (cudalog_standing){tells ? origin.rank : CUDALOG_UNKNOWN,
                              {cudalog_keep(origin.job), tells ? name_launch() : "", origin.attempt,
                               origin.requeue, tells ? origin.world_size : CUDALOG_UNKNOWN},
                              (uint32_t)nccl_port(),
                              each_string(pid, "cmdline", marks_a_worker)};
}
