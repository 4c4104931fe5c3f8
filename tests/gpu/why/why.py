"""Mistakes from public bug reports, each with the fact that its author needed. ../test_why.py runs
them. Usage: why.py NAME"""

import ctypes
import os
import sys


def pointer(tensor):
    return ctypes.c_void_p(tensor.data_ptr())


def current_stream():
    import torch

    return ctypes.c_void_p(torch.cuda.current_stream().cuda_stream)


def odd_width():
    """flashinfer-ai/flashinfer#5013. Needed: the gate kernel's 16-byte load is at an address that
    is only 8-aligned, as the row width (3420) is no multiple of 8."""
    import torch

    extension = ctypes.CDLL("./libextension.so")

    def gate(x):
        out = x.new_empty(len(x), x.shape[1] // 2)
        extension.gate(pointer(x), pointer(out), len(x), out.shape[1], current_stream())
        return out

    text = gate(torch.randn(4, 2 * 4096, device="cuda", dtype=torch.half))
    # MISTAKE: the kernel takes for granted that the width is a multiple of 8
    vision = gate(torch.randn(4, 2 * 3420, device="cuda", dtype=torch.half))
    print(text.float().mean().item(), vision.float().mean().item())


def padding_slot():
    """vllm-project/vllm#33326. Needed: the Triton kernel reads one slot BEFORE the state tensor:
    its index is -1."""
    import torch
    import triton
    from why_triton import decay_state

    size = 32 * 128 * 128
    out = torch.zeros(4, 1024, device="cuda")
    slots = torch.zeros(4, device="cuda", dtype=torch.int32)
    state = torch.zeros(64, size, device="cuda")
    for running in ([5, 9, 2, 40], [5, 9, 2, 40], [5, 9, 40]):
        slots.copy_(torch.tensor(running + [-1] * (4 - len(running))))
        decay_state[(4,)](state, slots, out, size, BLOCK=1024)
        tokens = out.argmax(dim=1).tolist()
    print(tokens, triton.__version__)


def graph_lost_weight():
    """vllm-project/vllm#43909. Needed: the replayed graph reads a tensor (the joined weight) that
    was freed after its capture."""
    import torch

    class Drafter:
        def __init__(self):
            self.shards = [
                torch.randn(16384, 1024, device="cuda", dtype=torch.bfloat16) for _ in range(2)
            ]
            self.candidates = torch.randint(0, 32768, (8,), device="cuda")
            self.hidden = torch.randn(1024, device="cuda", dtype=torch.bfloat16)

        def capture(self):
            # MISTAKE: a local, which dies while the graph keeps its address
            joined = torch.cat(self.shards)
            (joined[self.candidates] * self.hidden).sum(dim=1).argmax()
            self.graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(self.graph):
                self.best = (joined[self.candidates] * self.hidden).sum(dim=1).argmax()

    drafter = Drafter()
    drafter.capture()
    target = torch.cuda.CUDAGraph()
    with torch.cuda.graph(target):  # this empties PyTorch's cache
        drafter.hidden.mul_(0.5)
    for _ in range(3):
        target.replay()
        drafter.graph.replay()
        print(drafter.best.item())


def old_jitlink():
    """jax-ml/jax#28929. Needed: an older libnvJitLink on LD_LIBRARY_PATH (its path) hides the
    wheel's."""
    import jax  # MISTAKE: the test has an older toolkit's folder on LD_LIBRARY_PATH

    print(jax.device_put(jax.numpy.ones(4), jax.devices("gpu")[0]).sum())


def eigh_batch():
    """mujocolab/mjlab#732. Needed: the batch (210,000 matrices) is more than cuSOLVER's batched
    eigensolver takes."""
    import torch

    for worlds in (100, 10_000):
        shape = torch.randn(worlds, 21, 3, 3, device="cuda")
        inertia = shape @ shape.mT + torch.eye(3, device="cuda")
        # MISTAKE: all in one call
        moments, _ = torch.linalg.eigh(inertia)
        print(worlds, moments.mean().item())


def absent_interface():
    """EvolvingLMMs-Lab/open-r1-multimodal#7. Needed: NCCL_SOCKET_IFNAME names an interface that
    this machine lacks."""
    # MISTAKE: the test sets NCCL_SOCKET_IFNAME as on somebody else's cluster
    import torch
    import torch.distributed as dist

    dist.init_process_group(
        "nccl", f"file://{os.getcwd()}/meeting{os.getpid()}", rank=0, world_size=1
    )
    weights = torch.ones(16, device="cuda")
    dist.broadcast(weights, 0)
    print(weights.sum().item())


def meter_keeps_graph():
    """microsoft/SpareNet#12. Needed: memory grows at every step since the meter keeps each step's
    autograd graph (it is given a tensor, not .item())."""
    import torch

    class Meter:
        total, count = 0, 0

        def update(self, value):
            self.total, self.count = self.total + value, self.count + 1

    def chamfer(a, b):
        distance = (a[:, None] - b[None]).square().sum(dim=-1)
        return distance.min(dim=1).values.mean()

    model = torch.nn.Sequential(
        torch.nn.Linear(3, 256), torch.nn.ReLU(), torch.nn.Linear(256, 3)
    ).cuda()
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-3)
    meter = Meter()
    for _ in range(2000):
        cloud = torch.rand(8192, 3, device="cuda")
        completed = model(cloud)
        loss = (completed - cloud).abs().mean()
        # MISTAKE: no .item()
        meter.update(chamfer(completed, cloud))
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    print(float(meter.total / meter.count))


def cached_block_split():
    """pytorch/pytorch#35901. Needed: fragmentation: the large block that step 1 freed is pinned by
    small long-lived tensors (the optimizer's state), so it can be neither reused nor released; the
    job itself fits."""
    import torch

    rows = int((torch.cuda.get_device_properties(0).total_memory * 0.56 / 4) ** 0.5)
    model = torch.nn.Sequential(
        torch.nn.Linear(4096, 4096), torch.nn.ReLU(), torch.nn.Linear(4096, 4096)
    ).cuda()
    optimizer = torch.optim.Adam(model.parameters())
    corpus = torch.randn(rows, 16, device="cuda")
    for step in range(3):
        with torch.no_grad():
            nearest = (corpus @ corpus.T).argmax(dim=1)
        loss = model(corpus[nearest[:4096]].reshape(16, 4096)).square().mean()
        optimizer.zero_grad()
        loss.backward()
        # MISTAKE: Adam's state is made now, inside the cached block
        optimizer.step()
        print(step, loss.item())


globals()[sys.argv[1]]()
