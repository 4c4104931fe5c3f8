#include "library/os/host.h"

#include "library/os/clock.h"
#include "library/os/environment.h"

#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

uint64_t cudalog_clock(cudalog_clock_name clock) {
    struct timespec now;
    clock_gettime(clock == CUDALOG_WALL_CLOCK     ? CLOCK_REALTIME
                  : clock == CUDALOG_STEADY_CLOCK ? CLOCK_MONOTONIC
                                                  : CLOCK_MONOTONIC_COARSE,
                  &now);
    return (uint64_t)now.tv_sec * CUDALOG_SECOND + (uint64_t)now.tv_nsec;
}

int64_t cudalog_utc_offset(void) {
    struct tm local = {0};
    localtime_r(&(const time_t){time(NULL)}, &local);
    return local.tm_gmtoff;
}

const char *cudalog_variable(const char *name) {
    return secure_getenv(name);
}

int32_t cudalog_ask_for_pid(void) {
    return getpid();
}

int32_t cudalog_ask_for_parent(void) {
    return getppid();
}

void cudalog_put_host_name(cudalog_buffer *out) {
    char name[HOST_NAME_MAX + 1] = "";
    gethostname(name, HOST_NAME_MAX);
    cudalog_put(out, name);
}

void cudalog_put_program_name(cudalog_buffer *out) {
    cudalog_put(out, program_invocation_short_name);
}

bool cudalog_is_unused_tid(int32_t tid) {
    return kill(tid, 0) != 0 && errno == ESRCH;
}

void cudalog_put_error(cudalog_buffer *out, int error) {
    char words[128];
    cudalog_put(out, strerror_r(error, words, sizeof words));
}

void *cudalog_map_zeros(size_t size) {
    void *const memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return memory != MAP_FAILED ? memory : NULL;
}

void cudalog_unmap_zeros(void *memory, size_t size) {
    munmap(memory, size);
}

void cudalog_prepare_for_exit(void) {
}

bool cudalog_call_at_exit(void (*function)(void)) {
    return atexit(function) == 0;
}

bool cudalog_call_with_exit_status(void (*function)(int status, void *unused)) {
    return on_exit(function, NULL) == 0;
}
