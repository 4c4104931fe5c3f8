#include "os/process.h"

#include "base/buffer.h"
#include "base/value.h"
#include "os/clock.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

/* Readers take no lock, so a change of facts adds a version and leaves the old one in place. */
typedef struct version {
    cudalog_origin origin;
    const struct version *previous;
} version;

static const version NOTHING_KNOWN = {
    {"unknown", "", "", CUDALOG_UNKNOWN, CUDALOG_UNKNOWN, CUDALOG_UNKNOWN}, NULL};
static version first;
static atomic_flag first_taken = ATOMIC_FLAG_INIT;
static _Atomic(const version *) current = &NOTHING_KNOWN;

static int32_t pid;
static uint64_t start_time;

static int32_t first_number(const char *const *names) {
    uint32_t number;
    for (; *names != NULL; names++) {
        if (cudalog_value_to_number(cudalog_value_from_environment(*names), INT32_MAX, &number)) {
            return (int32_t)number;
        }
    }
    return CUDALOG_UNKNOWN;
}

static void read_job(cudalog_origin *origin) {
    cudalog_value job = cudalog_value_from_environment("SLURM_JOB_ID");
    if (job.length == 0) {
        job = cudalog_value_from_environment("TORCHELASTIC_RUN_ID");
    }
    if (!cudalog_value_is(job, "none")) { /* torchrun's default */
        job.length = job.length < sizeof origin->job ? job.length : sizeof origin->job - 1;
        cudalog_value_to_string(job, origin->job, sizeof origin->job);
    }
}

void cudalog_origin_refresh(void) {
    /* The innermost launcher comes first: torchrun's workers inherit their Slurm script's rank. */
    static const char *const RANK[] = {"RANK",     "OMPI_COMM_WORLD_RANK", "PMIX_RANK",
                                       "PMI_RANK", "SLURM_PROCID",         NULL};
    static const char *const WORLD_SIZE[] = {"WORLD_SIZE", "OMPI_COMM_WORLD_SIZE", "PMI_SIZE",
                                             "SLURM_NTASKS", NULL};
    static const char *const ATTEMPT[] = {"TORCHELASTIC_RESTART_COUNT", "SLURM_RESTART_COUNT",
                                          NULL};

    cudalog_origin origin = {.rank = first_number(RANK),
                             .attempt = first_number(ATTEMPT),
                             .world_size = first_number(WORLD_SIZE)};
    if (gethostname(origin.host, sizeof origin.host - 1) != 0 || origin.host[0] == '\0') {
        cudalog_copy_string(origin.host, sizeof origin.host, NOTHING_KNOWN.origin.host);
    }
    cudalog_copy_string(origin.program, sizeof origin.program, program_invocation_short_name);
    read_job(&origin);

    const version *const previous = current;
    if (memcmp(&origin, &previous->origin, sizeof origin) == 0) {
        return;
    }
    version *const next = atomic_flag_test_and_set(&first_taken) ? malloc(sizeof *next) : &first;
    if (next != NULL) {
        *next = (version){origin, previous};
        current = next;
    }
}

const cudalog_origin *cudalog_origin_now(void) {
    const version *const now = current;
    return &now->origin;
}

int32_t cudalog_pid(void) {
    return pid;
}

uint64_t cudalog_start_time(void) {
    return start_time;
}

void cudalog_process_begin(void) {
    pid = getpid();
    start_time = cudalog_clock(CLOCK_REALTIME);
}
