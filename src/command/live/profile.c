#include "command/common/errand.h"
#include "command/live/looks.h"

#include <linux/perf_event.h>
#include <poll.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    PERIOD_NS = 50000,
    RING_BYTES = 1 << 16, /* a power of two, and a whole number of pages of any size */
    STACK_BYTES = RING_BYTES - 1024,
    MOST_MS_TO_TRY = 1000
};
_Static_assert((int)STACK_BYTES <= (int)CUDALOG_SAMPLED_STACK_BYTES, "a sample has room for it");

typedef struct {
    struct perf_event_header header;
    uint64_t abi;
    uint64_t registers[CUDALOG_REGISTERS + 1];
    uint64_t room;
    unsigned char stack[STACK_BYTES];
    uint64_t stack_size;
} record;

/* Only root may sample a thread while it is in the kernel. */
static int open_event(pid_t tid) {
    struct perf_event_attr event = {.type = PERF_TYPE_SOFTWARE,
                                    .size = sizeof event,
                                    .config = PERF_COUNT_SW_TASK_CLOCK,
                                    .sample_period = PERIOD_NS,
                                    .sample_type = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
                                    .sample_regs_user = CUDALOG_PROFILED_REGISTERS,
                                    .sample_stack_user = STACK_BYTES,
                                    .disabled = 1,
                                    .exclude_hv = 1,
                                    .wakeup_events = 1};
    const long fd = syscall(SYS_perf_event_open, &event, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
    event.exclude_kernel = 1;
    return (int)(fd >= 0 ? fd
                         : syscall(SYS_perf_event_open, &event, tid, -1, -1, PERF_FLAG_FD_CLOEXEC));
}

typedef struct {
    bool works;
} outcome;
CUDALOG_SHAPE(outcome, FIELD(works));

static void try_on_self(const void *unused) {
    (void)unused;
    cudalog_answer(outcome_shape, &(outcome){open_event(0) >= 0});
}

bool cudalog_can_profile(void) {
    outcome tried = {false};
    cudalog_run_errand(try_on_self, NULL, MOST_MS_TO_TRY * CUDALOG_MS, CUDALOG_AS(outcome, &tried));
    return tried.works;
}

static bool take_record(const struct perf_event_mmap_page *ring, size_t page,
                        cudalog_sample *sample) {
    const record *const first = (const void *)((const char *)ring + page);
    if (__atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE) < sizeof *first ||
        first->header.type != PERF_RECORD_SAMPLE || first->header.size != sizeof *first ||
        first->abi != PERF_SAMPLE_REGS_ABI_64 || first->stack_size > sizeof first->stack) {
        return false;
    }
    sample->registers = cudalog_profiled_registers(first->registers);
    sample->stack_size = first->stack_size;
    memcpy(sample->stack, first->stack, first->stack_size);
    return true;
}

bool cudalog_profile_thread(cudalog_sample *sample, int patience_ms) {
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    const int fd = open_event(sample->tid);
    sample->blocked = sample->stopped = sample->has_registers = false;
    if (fd < 0) {
        return false;
    }
    void *const ring = mmap(NULL, page + RING_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (ring != MAP_FAILED) {
        ioctl(fd, PERF_EVENT_IOC_REFRESH, 1); /* on, until it has one sample */
        poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, patience_ms);
        sample->has_registers = take_record(ring, page, sample);
        munmap(ring, page + RING_BYTES);
    }
    close(fd);
    return sample->has_registers;
}
