// Graphs that lose the memory of one of their three kernels. Usage: graphs HOW
#include <cuda_runtime.h>

#include <cstring>

__global__ void scale(float *out, float by) {
    out[threadIdx.x] *= by;
}

__global__ void add(float *out, const float *in, int count) {
    out[threadIdx.x] += in[threadIdx.x % count];
}

static cudaGraph_t capture(cudaStream_t stream, float *out, const float *in) {
    cudaGraph_t graph;
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    scale<<<1, 32, 0, stream>>>(out, 2);
    add<<<1, 32, 0, stream>>>(out, in, 17); // CAPTURED
    scale<<<1, 32, 0, stream>>>(out, 3);
    cudaStreamEndCapture(stream, &graph);
    return graph;
}

int main(int, char **argv) {
    const size_t bytes = 64 << 20;
    float *out, *kept, *lost;
    cudaMalloc(&out, bytes);
    cudaMalloc(&kept, bytes);
    cudaMalloc(&lost, bytes); // MADE
    cudaStream_t stream;
    cudaStreamCreate(&stream);
    const bool is_updated = strcmp(argv[1], "instantiated") != 0;
    const cudaGraph_t graph = capture(stream, out, is_updated ? kept : lost);
    cudaGraphExec_t instance;
    cudaGraphInstantiate(&instance, graph, 0);
    if (strcmp(argv[1], "updated") == 0) {
        cudaGraphExecUpdateResultInfo outcome;
        cudaGraphExecUpdate(instance, capture(stream, out, lost), &outcome);
    } else if (is_updated) {
        cudaGraphNode_t nodes[3];
        size_t node_count = 3;
        cudaGraphGetNodes(graph, nodes, &node_count);
        int count = 17;
        void *arguments[] = {&out, &lost, &count};
        const cudaKernelNodeParams kernel = {(void *)add, 1, 32, 0, arguments, nullptr};
        cudaGraphExecKernelNodeSetParams(instance, nodes[1], &kernel);
    }
    cudaGraphLaunch(instance, stream);
    if (cudaStreamSynchronize(stream) != cudaSuccess) {
        return 0;
    }
    cudaFree(lost); // FREED
    cudaGraphLaunch(instance, stream);
    return cudaStreamSynchronize(stream) != cudaSuccess;
}
