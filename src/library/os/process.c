#include "library/os/process.h"

#include "library/base/buffer.h"
#include "library/os/clock.h"
#include "library/os/host.h"
#include "library/os/launcher.h"
#include "library/os/thread.h"

#include <stdatomic.h>
#include <stdlib.h>

/* Readers take no lock, so a change of facts adds a version and leaves the old one in place. */
typedef struct version {
    cudalog_origin origin;
    const struct version *previous;
} version;

static const version NOTHING_KNOWN = {{"unknown", "", "", CUDALOG_UNKNOWN, CUDALOG_UNKNOWN,
                                       CUDALOG_UNKNOWN, CUDALOG_UNKNOWN, CUDALOG_UNKNOWN,
                                       CUDALOG_UNKNOWN},
                                      NULL};
static version first;
static atomic_flag first_taken = ATOMIC_FLAG_INIT;
static _Atomic(const version *) current = &NOTHING_KNOWN;

enum {
    MOST_PARENTS = 12
};

static int32_t pid;
static uint64_t start_time;
static int32_t parents[MOST_PARENTS + 1];
static atomic_bool without_cuda;
static _Atomic uint64_t outer_pids; /* 0 if unknown */
static _Atomic int32_t end_status = CUDALOG_UNKNOWN;
static _Atomic uint64_t end_time;

static void name_sandbox(cudalog_origin *origin) {
    const uint64_t own = outer_pids != 0 ? cudalog_pid_namespace() : 0;
    if (own != 0 && own != outer_pids) {
        cudalog_buffer out = cudalog_buffer_over(origin->host, sizeof origin->host);
        out.length = strcspn(origin->host, ".");
        cudalog_put(&out, CUDALOG_SANDBOX_MARK);
        cudalog_put_unsigned(&out, own);
        cudalog_buffer_end(&out);
    }
}

void cudalog_origin_refresh(void) {
    cudalog_origin origin = {0};
    cudalog_launcher_read(&origin);
    cudalog_buffer name = cudalog_buffer_over(origin.host, sizeof origin.host);
    cudalog_put_host_name(&name);
    if (cudalog_buffer_end(&name) == 0) {
        cudalog_copy_string(origin.host, sizeof origin.host, NOTHING_KNOWN.origin.host);
    }
    name_sandbox(&origin);
    name = cudalog_buffer_over(origin.program, sizeof origin.program);
    cudalog_put_program_name(&name);
    cudalog_buffer_end(&name);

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

void cudalog_process_note_outer_pids(uint64_t pid_namespace) {
    if (outer_pids == 0) {
        outer_pids = pid_namespace;
        cudalog_origin_refresh();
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

static void read_parents(void) {
    parents[0] = cudalog_ask_for_parent();
    for (size_t i = 1; i < MOST_PARENTS && parents[i - 1] > 1; i++) {
        parents[i] = cudalog_parent_of(parents[i - 1]);
    }
}

const int32_t *cudalog_process_parents(void) {
    static cudalog_once once;
    cudalog_run_once(&once, read_parents);
    return parents;
}

void cudalog_process_note_preloaded(void) {
    without_cuda = true;
}

void cudalog_process_note_cuda(void) {
    without_cuda = false;
}

bool cudalog_process_uses_cuda(void) {
    return !without_cuda;
}

void cudalog_process_note_end(int32_t status) {
    end_time = cudalog_clock(CUDALOG_WALL_CLOCK);
    end_status = status;
}

uint64_t cudalog_process_end_time(void) {
    return end_time;
}

int32_t cudalog_process_end_status(void) {
    return end_status;
}

static void begin(void) {
    pid = cudalog_ask_for_pid();
    start_time = cudalog_clock(CUDALOG_WALL_CLOCK);
}

static void begin_in_child(void) {
    memmove(parents + 1, parents, (MOST_PARENTS - 1) * sizeof parents[0]);
    parents[0] = pid;
    if (outer_pids != 0 && cudalog_ask_for_parent() == 0) { /* its parent is outside its sandbox */
        parents[0] = 0;
        cudalog_origin_refresh();
    }
    cudalog_tid_after_fork();
    begin();
}

static void start(void) {
    begin();
    cudalog_call_after_fork(begin_in_child);
}

void cudalog_process_start(void) {
    static cudalog_once once;
    cudalog_run_once(&once, start);
}
