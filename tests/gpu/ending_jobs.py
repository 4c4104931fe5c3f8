"""Jobs for test_endings.py: ending_jobs.py NAME."""

import contextlib
import os
import signal
import sys
import time

RANK = int(os.environ.get("RANK", "0"))


def torch_asks():
    import torch

    torch.empty(1 << 40, dtype=torch.uint8, device="cuda")


def cupy_asks():
    import cupy

    cupy.empty(1 << 40, dtype="u1")


def jax_asks():
    os.environ["XLA_PYTHON_CLIENT_ALLOCATOR"] = "platform"
    import jax.numpy as jnp

    jnp.ones(1 << 40, "u1").block_until_ready()


def handles():
    with contextlib.suppress(Exception):
        globals()[sys.argv[2]]()


def start_together():
    import torch

    torch.ones(1, device="cuda")
    torch.distributed.init_process_group("gloo")
    torch.distributed.barrier()


def loses_a_file():
    start_together()
    if RANK == 0:
        with contextlib.suppress(RuntimeError):
            torch_asks()
    time.sleep(2 if RANK == 1 else 30)
    os.stat("no such checkpoint")


def is_killed():
    start_together()
    if RANK == 1:
        os.kill(os.getpid(), signal.SIGKILL)
    time.sleep(30)


def retries():
    """The allocator frees its cache, and then gets the memory."""
    import torch

    free = torch.cuda.mem_get_info()[0]
    for share in (0.45, 0.6, 0.7):
        torch.empty(int(free * share), dtype=torch.uint8, device="cuda")
    assert torch.cuda.memory_stats()["num_alloc_retries"] > 0


def retries_and_lacks_a_key():
    retries()
    {}["label"]


def solves_too_many():
    import torch

    shapes = torch.randn(210_000, 3, 3, device="cuda")
    torch.linalg.eigh(shapes @ shapes.mT + torch.eye(3, device="cuda"))


def forks_too_late():
    import torch

    torch.ones(1, device="cuda")
    if os.fork() == 0:
        torch.ones(1, device="cuda")
    sys.exit(os.waitstatus_to_exitcode(os.wait()[1]))


def looks_up_too_far():
    import torch

    for row in (0, 9):
        torch.ones(4, device="cuda")[torch.tensor([row], device="cuda")].item()


def looks_for_a_gpu():
    import torch

    if torch.cuda.is_available():
        torch.ones(1, device="cuda")


def leaves_cudnn_no_room():
    import torch

    image, weights = torch.ones(1, 3, 32, 32, device="cuda"), torch.ones(4, 3, 3, 3, device="cuda")
    kept = []
    for size in (1 << 33, 1 << 30, 1 << 26, 20 << 20, 1 << 19):
        with contextlib.suppress(RuntimeError):
            while True:
                kept.append(torch.empty(size, dtype=torch.uint8, device="cuda"))
    kept.pop()
    torch.nn.functional.conv2d(image, weights).sum().item()


def host_reads_a_tensor():
    import ctypes

    import torch

    weights = torch.ones(1 << 24, device="cuda")
    torch.cuda.synchronize()
    ctypes.string_at(weights.data_ptr(), 64)


globals()[sys.argv[1]]()
