"""What cudalog run costs: on a short program, on a training step, and after a flood of failures."""

from __future__ import annotations

import os
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

from timing import interleave, ratios, seconds_of, summarise

START = """
import ctypes
cuda = ctypes.CDLL("libcuda.so.1")
exit(cuda.cuInit(0) or cuda.cuDevicePrimaryCtxRetain(ctypes.byref(ctypes.c_void_p()), 0))
"""

# For each line of input, it gives the milliseconds of one step, averaged over that many steps. One
# more goes first, untimed, since the GPU has just been with another process.
TRAINING = """
import sys, time, torch
layer = torch.nn.TransformerEncoderLayer(1024, 16, 4096, dropout=0, batch_first=True)
model = torch.nn.TransformerEncoder(layer, 4).to("cuda", torch.bfloat16)
optimizer = torch.optim.SGD(model.parameters(), 1e-4)
batch = torch.randn(64, 512, 1024, device="cuda", dtype=torch.bfloat16)
def train(steps):
    start = time.perf_counter()
    for _ in range(steps):
        optimizer.zero_grad()
        model(batch).square().mean().backward()
        optimizer.step()
    torch.cuda.synchronize()
    return (time.perf_counter() - start) / steps * 1e3
for line in sys.stdin:
    train(1)
    print(train(int(line)), flush=True)
"""
STEPS = 6
SANITIZER = "compute-sanitizer"
SANITIZER_ROUNDS = 2  # of one step each: it is that slow

# It prints the size of the folder, and then the time at which it ends.
FLOOD = """
import ctypes, os, time
cuda = ctypes.CDLL("libcuda.so.1")
cuda.cuInit(0)
last = b"Returning 1 (CUDA_ERROR_INVALID_VALUE) from cuMemAlloc_v2"
for n in range(1_000_000):
    for line in (b"Cause %d" % (n % 65), last):
        cuda.standin_log(0, line, ctypes.c_size_t(len(line)))
print(sum(file.stat().st_size for file in os.scandir(os.environ["CUDALOG_RUN_DIR"])), time.time())
"""


def ask(job: subprocess.Popen[bytes], steps: int) -> None:
    assert job.stdin is not None
    job.stdin.write(b"%d\n" % steps)


def answer(job: subprocess.Popen[bytes]) -> float:
    """It passes over other lines, such as the sanitizer's."""
    assert job.stdout is not None
    for line in job.stdout:
        if line[:1].isdigit():
            return float(line)
    sys.exit(f"{job.args!r} ended early")


def training(build: Path, rounds: int) -> None:
    probe = [sys.executable, "-c", "import torch; assert torch.cuda.is_available()"]
    if subprocess.run(probe, capture_output=True, check=False).returncode != 0:
        print("Finding kernel faults: not measured, since it needs PyTorch and a GPU.")
        return
    wrappers: dict[str, list[str | Path]] = {
        "nothing": [],
        "`cudalog run`": [build / "cudalog", "run"],
        "`cudalog run --kernel-faults`": [build / "cudalog", "run", "--kernel-faults"],
        "`CUDA_LAUNCH_BLOCKING=1`": ["env", "CUDA_LAUNCH_BLOCKING=1"],
    }
    if shutil.which(SANITIZER):
        wrappers[SANITIZER] = [SANITIZER]
    jobs = {
        name: subprocess.Popen(
            [*wrapper, sys.executable, "-c", TRAINING],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
        )
        for name, wrapper in wrappers.items()
    }
    for job in jobs.values():
        ask(job, 1)  # all warm up together, and then take turns
    for job in jobs.values():
        answer(job)
    values: dict[str, list[float]] = {name: [] for name in jobs}
    for round_ in range(rounds):
        for name in list(jobs)[:: -1 if round_ % 2 else 1]:
            if name != SANITIZER or round_ < SANITIZER_ROUNDS:
                ask(jobs[name], 1 if name == SANITIZER else STEPS)
                values[name].append(answer(jobs[name]))
    print("| A GPU-bound training step under | ms | Ratio |\n|---|--:|--:|")
    for name, times in values.items():
        jobs[name].communicate()
        print(
            f"| {name} | {summarise(times, 2)} | {summarise(ratios(times, values['nothing']), 3)} |"
        )


def short_program(build: Path, rounds: int) -> None:
    """From start to exit, so that the command's own work counts, such as listening for Xids."""
    commands: dict[str, list[str | Path]] = {"alone": [sys.executable, "-c", START]}
    commands["under `cudalog run`"] = [build / "cudalog", "run", *commands["alone"]]
    if subprocess.run(commands["alone"], check=False).returncode != 0:
        print("A program that only starts CUDA: not measured, since it needs a GPU.")
        return
    values = interleave(commands, rounds, lambda *command: 1e3 * seconds_of(*command))
    print("| A program that only starts CUDA | ms | Ratio |\n|---|--:|--:|")
    for name, times in values.items():
        print(
            f"| {name} | {summarise(times, 0)} | {summarise(ratios(times, values['alone']), 2)} |"
        )


def flood(build: Path) -> None:
    """No real driver fails in 65 ways without a GPU, so this uses the tests' stand-in."""
    done = subprocess.run(
        [build / "cudalog", "run", "--quiet", sys.executable, "-c", FLOOD],
        env={**os.environ, "LD_LIBRARY_PATH": library_path(build)},
        capture_output=True,
        check=True,
    )
    size, ended = map(float, done.stdout.split())
    print(
        f"A million failures of 65 kinds under `cudalog run`: a folder of {size / 1e6:.1f} MB, "
        f"summed up in {time.time() - ended:.2f} s."
    )


def stderr_pipe(build: Path, rounds: int) -> None:
    print("| Stderr into a pipe | Through `cat`, s | Under `run`, s |\n|---|--:|--:|")
    for name, size, count in (("1,000,000 lines", 100, 10**6), ("2 GB", 1 << 16, 1 << 15)):
        writer = f"dd if=/dev/zero bs={size} count={count} status=none >&2"
        commands: dict[str, list[str | Path]] = {
            middle: ["sh", "-c", f"{middle} | cat >/dev/null", build / "cudalog", writer]
            for middle in ('sh -c "$1" 2>&1 | cat', '"$0" run sh -c "$1" 2>&1')
        }
        seconds = interleave(commands, rounds, seconds_of)
        through_cat, under_run = map(statistics.median, seconds.values())
        print(f"| {name} | {through_cat:.2f} | {under_run:.2f} |")


def library_path(build: Path) -> str:
    folders = (str(build / "tests/drivers/standin"), os.environ.get("LD_LIBRARY_PATH"))
    return ":".join(filter(None, folders))


def measure(build: Path, rounds: int) -> None:
    if not (build / "cudalog").exists():
        print("run: not measured, since the cudalog command was not built.")
        return
    short_program(build, rounds)
    print()
    stderr_pipe(build, rounds)
    print()
    training(build, rounds)
    print()
    if (build / "tests/drivers/standin").exists():
        flood(build)
