// For tests/gpu/test_marks.py: random_fault SEED POLLER. Launches kernels of random lengths, of
// which one faults, and prints which. A launch's number is its count of blocks, so a log shows it.
// POLLER is "free", "starved" of its processor, "stopped" now and then with the whole process, or
// "crowded" by threads that launch and wait all the time.
#include "gpu_clock.h"

#include <cassert>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <random>
#include <sched.h>
#include <string>
#include <sys/prctl.h>
#include <thread>
#include <unistd.h>

enum kind {
    HARMLESS,
    READS,
    WRITES,
    ASSERTS,
    MISALIGNS,
    TRAPS,
    KINDS
};
const char *const KIND_NAMES[] = {"", "read", "write", "assert", "misaligned", "trap"};

// The driver loads each copy at its first launch.
template <int copy> __global__ void work(int kind, int microseconds, volatile float *memory) {
    if (blockIdx.x != 0) {
        return;
    }
    pass_microseconds(microseconds);
    switch (kind) {
    case READS:
        memory[0] = memory[1UL << 36];
        break;
    case WRITES:
        memory[1UL << 36] = 1;
        break;
    case ASSERTS:
        assert(memory == nullptr);
        break;
    case MISALIGNS:
        memory[0] = *(volatile float *)((volatile char *)memory + 1);
        break;
    case TRAPS:
        __trap();
    }
}

__global__ void bystander() {
}

static std::mt19937 generator;

static int below(int limit) {
    return static_cast<int>(generator() % limit);
}

// It shares a processor with a busy loop, and runs only when nothing else wants to.
static void starve_poller() {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    const sched_param none = {};
    for (bool found = false; !found; usleep(1000)) {
        for (const auto &task : std::filesystem::directory_iterator("/proc/self/task")) {
            std::string name;
            std::ifstream(task.path() / "comm") >> name;
            if (name == "cudalog") {
                const int tid = std::stoi(task.path().filename());
                found = sched_setaffinity(tid, sizeof one, &one) == 0 &&
                        sched_setscheduler(tid, SCHED_IDLE, &none) == 0;
            }
        }
    }
    std::thread([one] {
        sched_setaffinity(0, sizeof one, &one);
        for (volatile bool spins = true; spins;) {
        }
    }).detach();
}

static void stop_now_and_then() {
    const pid_t parent = getpid();
    if (fork() == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        while (getppid() == parent) {
            usleep(500 + below(6000));
            kill(parent, SIGSTOP);
            usleep(500 + below(8000));
            kill(parent, SIGCONT);
        }
        _exit(0);
    }
}

static void start_crowd() {
    for (int i = 0; i < 4; i++) {
        std::thread([] {
            do {
                bystander<<<1, 1, 0, cudaStreamPerThread>>>();
            } while (cudaStreamSynchronize(cudaStreamPerThread) == cudaSuccess);
        }).detach();
    }
    usleep(20000);
}

int main(int, char **argv) {
    generator.seed(atoi(argv[1]));
    const std::string poller = argv[2];
    const int stream_count = below(3) == 0 ? 3 : 1;
    const int launches = 2 + below(below(2) == 0 ? 30 : 1500);
    const int guilty = 1 + below(launches);
    const int kind = 1 + below(KINDS - 1);
    const bool naps = below(3) == 0;
    // A call that takes long in the driver, and may hold up a poll just as the fault comes.
    const int slow = guilty + below(3);
    const int slow_call = below(4);

    float *memory;
    cudaStream_t streams[3];
    if (cudaMalloc(&memory, 4096) != cudaSuccess) {
        return 2;
    }
    for (cudaStream_t &stream : streams) {
        cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    }
    work<0><<<1, 1>>>(HARMLESS, 0, memory);
    cudaDeviceSynchronize();
    printf("%d %s %d\n", guilty, KIND_NAMES[kind], stream_count);
    fflush(stdout);
    if (poller == "starved") {
        starve_poller();
    } else if (poller == "stopped") {
        stop_now_and_then();
    } else if (poller == "crowded") {
        start_crowd();
    }

    // A long kernel just before the guilty one is what a late poll would blame.
    for (int number = 1; number <= launches && cudaPeekAtLastError() == cudaSuccess; number++) {
        const bool is_long = number + 1 == guilty ? below(2) == 0 : below(launches) < 3;
        const auto kernel = number == slow && slow_call == 0 ? work<1> : work<0>;
        kernel<<<number, 1, 0, streams[below(stream_count)]>>>(number == guilty ? kind : HARMLESS,
                                                               below(is_long ? 8000 : 20), memory);
        if (void *more; number == slow && slow_call == 1) {
            cudaMallocHost(&more, 16 << 20);
        } else if (number == slow && slow_call == 2 && cudaMalloc(&more, 1 << 30) == cudaSuccess) {
            cudaFree(more);
        }
        if (below(launches) < 2) {
            usleep(below(3000));
        }
    }
    if (naps) {
        usleep(below(60000));
    }
    _exit(cudaDeviceSynchronize() == cudaSuccess ? 3 : 0);
}
