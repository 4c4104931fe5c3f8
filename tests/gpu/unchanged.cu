// For tests/gpu/test_marks.py and the benchmark: measures what marks might change, and prints it as
// JSON. With an argument, it times the loop that each line of its input names.
#include "gpu_clock.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <thread>
#include <unistd.h>
#include <vector>

__global__ void busy(int microseconds) {
    pass_microseconds(microseconds);
}

__global__ void tiny() {
}

static double milliseconds() {
    using namespace std::chrono;
    return duration<double, std::milli>(steady_clock::now().time_since_epoch()).count();
}

static cudaStream_t streams[9];

// How many kernels of 20 ms, one on each stream, would have taken that long in a row.
static double overlap() {
    const double start = milliseconds();
    for (cudaStream_t stream : streams) {
        busy<<<1, 1, 0, stream>>>(20000);
    }
    cudaDeviceSynchronize();
    return (milliseconds() - start) / 20;
}

// How many launches are taken while a host function holds the stream.
static int depth() {
    static std::atomic<int> queued, taken;
    const auto hold = [](void *) {
        usleep(200000);
        taken = queued.load();
    };
    cudaLaunchHostFunc(streams[0], hold, nullptr);
    for (; queued < 3000; queued++) {
        tiny<<<1, 1, 0, streams[0]>>>();
    }
    cudaDeviceSynchronize();
    return taken;
}

// The GPU's time for one tiny kernel, as the program's own events tell it.
static double gpu_microseconds(bool starts_early) {
    constexpr int LAUNCHES = 250;
    cudaLaunchAttribute early = {cudaLaunchAttributeProgrammaticStreamSerialization};
    early.val.programmaticStreamSerializationAllowed = 1;
    const cudaLaunchConfig_t config = {1, 1, 0, streams[0], &early, starts_early};
    cudaEvent_t start, end;
    cudaEventCreate(&start);
    cudaEventCreate(&end);
    float least = 1e9, taken;
    for (int round = 0; round < 9; round++) {
        busy<<<1, 1, 0, streams[0]>>>(10000);
        cudaEventRecord(start, streams[0]);
        for (int i = 0; i < LAUNCHES; i++) {
            cudaLaunchKernelEx(&config, tiny);
        }
        cudaEventRecord(end, streams[0]);
        cudaEventSynchronize(end);
        cudaEventElapsedTime(&taken, start, end);
        least = std::min(least, taken);
    }
    return least * 1000 / LAUNCHES;
}

// These three return how many steps they took.
static int launch_often() {
    constexpr int LAUNCHES = 10000;
    for (int i = 0; i < LAUNCHES; i++) {
        tiny<<<1, 1, 0, streams[0]>>>();
    }
    cudaDeviceSynchronize();
    return LAUNCHES;
}

// As a server does: each thread has a stream, and waits for each request's kernels.
static int serve() {
    constexpr int REQUESTS = 300;
    std::vector<std::thread> threads;
    for (cudaStream_t stream : streams) {
        threads.emplace_back([stream] {
            for (int request = 0; request < REQUESTS; request++) {
                for (int i = 0; i < 3; i++) {
                    busy<<<1, 1, 0, stream>>>(30);
                }
                cudaStreamSynchronize(stream);
            }
        });
    }
    for (std::thread &thread : threads) {
        thread.join();
    }
    return REQUESTS;
}

// As llama.cpp does for each token: captures a graph anew, updates the last one, and replays that.
static int update_graph() {
    constexpr int TOKENS = 10;
    static cudaGraphExec_t instance;
    for (int token = 0; token < TOKENS; token++) {
        cudaGraph_t graph;
        cudaStreamBeginCapture(streams[0], cudaStreamCaptureModeRelaxed);
        for (int i = 0; i < 500; i++) {
            busy<<<1, 1, 0, streams[0]>>>(5);
        }
        cudaStreamEndCapture(streams[0], &graph);
        if (cudaGraphExecUpdateResultInfo outcome; instance != nullptr) {
            cudaGraphExecUpdate(instance, graph, &outcome);
        } else {
            cudaGraphInstantiate(&instance, graph);
        }
        cudaGraphLaunch(instance, streams[0]);
        cudaStreamSynchronize(streams[0]);
        cudaGraphDestroy(graph);
    }
    return TOKENS;
}

static void time_loops() {
    for (char line[64]; fgets(line, sizeof line, stdin) != nullptr; fflush(stdout)) {
        const double start = milliseconds();
        const int steps = strcmp(line, "cpp_server\n") == 0  ? serve()
                          : strcmp(line, "cpp_graph\n") == 0 ? update_graph()
                                                             : launch_often();
        printf("%f\n", (milliseconds() - start) * 1000 / steps);
    }
}

int main(int argc, char **) {
    for (cudaStream_t &stream : streams) {
        cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    }
    busy<<<1, 1>>>(0);
    tiny<<<1, 1>>>();
    if (cudaDeviceSynchronize() != cudaSuccess) {
        return 77;
    }
    if (argc > 1) {
        time_loops();
        return 0;
    }
    printf("{\"overlap\": %.2f, ", std::min(overlap(), overlap()));
    printf("\"depth\": %d, ", depth());
    printf("\"kernel\": %.2f, ", gpu_microseconds(false));
    printf("\"dependent\": %.2f}\n", gpu_microseconds(true));
}
