import torch

x = torch.ones(1024, device="cuda")
side = torch.cuda.Stream(priority=-1)
graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    y = x * 2
with torch.cuda.stream(side):
    graph.replay()
start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
start.record(), torch.ones(9).pin_memory().cuda(non_blocking=True), end.record(), end.query()
end.synchronize(), start.elapsed_time(end), torch.cuda.empty_cache(), torch.cuda.mem_get_info()
