"""What --track costs, beside CUDA_LAUNCH_BLOCKING=1. It needs an idle GPU.

CUDALOG_BENCHMARK_MODELS may name the models to measure, with commas between them.
"""

from __future__ import annotations

import importlib.util
import os
import random
import statistics
import subprocess
import sys
import time
from pathlib import Path

from timing import ratios, summarise

MODELS = Path(__file__).parents[1] / "gpu/benchmark_models.py"
# Processes differ, and so does one's speed from moment to moment. So a round is the mean of short
# turns that these take.
PROCESSES = ("plain", "tracked", "plain", "tracked", "plain", "tracked", "blocking")
ROUND_SECONDS = 0.8
GPU_BOUND, LAUNCH_BOUND, TINY = 1.01, 1.10, 1.30
CPP_TARGETS = {"cpp_loop": TINY, "cpp_server": LAUNCH_BOUND, "cpp_graph": LAUNCH_BOUND}
TARGETS = {
    "resnet_128": GPU_BOUND,
    "resnet_32": LAUNCH_BOUND,
    "bert_training": LAUNCH_BOUND,
    "bert_inference": LAUNCH_BOUND,
    "lora": LAUNCH_BOUND,
    "decoding": LAUNCH_BOUND,
    "decoding_on_a_thread": LAUNCH_BOUND,
    "decoding_from_a_graph": GPU_BOUND,
    "jax_training": LAUNCH_BOUND,
    "tiny": TINY,
}


class Job:
    """A process that times a step of the model that it is asked for."""

    def __init__(self, kind: str, command: list[str | Path]) -> None:
        self.kind = kind
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
        )

    def ask(self, model: str) -> None:
        assert self.process.stdin is not None
        self.process.stdin.write(f"{model}\n".encode())

    def answer(self) -> float:
        assert self.process.stdout is not None
        return float(self.process.stdout.readline())

    def poller_seconds(self) -> float:
        names = Path(f"/proc/{self.process.pid}/task").glob("*/comm")
        pollers = (name for name in names if name.read_text() == "cudalog\n")
        return (
            sum(int(each.with_name("schedstat").read_text().split()[0]) for each in pollers) / 1e9
        )


def measure_model(jobs: list[Job], model: str, target: float, rounds: int) -> None:
    for job in jobs:
        job.ask(model)
    for job in jobs:
        job.answer()  # warmed up
    times: dict[str, list[float]] = {job.kind: [] for job in jobs}
    shares = []
    for _ in range(rounds):
        turns: dict[str, list[float]] = {kind: [] for kind in times}
        end = time.perf_counter() + ROUND_SECONDS
        while time.perf_counter() < end:
            for job in random.sample(jobs, len(jobs)):
                before, start = job.poller_seconds(), time.perf_counter()
                job.ask(model)
                turns[job.kind].append(job.answer())
                taken = time.perf_counter() - start
                if job.kind == "tracked":
                    shares.append(100 * (job.poller_seconds() - before) / taken)
        for kind, values in turns.items():
            times[kind].append(statistics.mean(values))
    tracked = ratios(times["tracked"], times["plain"])
    print(
        f"| {model} | {summarise(times['plain'], 1)} | {summarise(tracked, 3)} "
        f"| {summarise(shares, 1)} | {summarise(ratios(times['blocking'], times['plain']), 2)} "
        f"| ≤ {target:.2f}{' **missed**' if statistics.median(tracked) > target else ''} |"
    )


def measure_program(
    build: Path, plain: list[str | Path], targets: dict[str, float], rounds: int
) -> None:
    commands: dict[str, list[str | Path]] = {
        "plain": plain,
        "tracked": [build / "cudalog", "run", "--exec", "--track", "--", *plain],
        "blocking": ["env", "CUDA_LAUNCH_BLOCKING=1", *plain],
    }
    chosen = os.environ.get("CUDALOG_BENCHMARK_MODELS", ",".join(targets)).split(",")
    jobs = [Job(kind, commands[kind]) for kind in PROCESSES]
    for model in chosen:
        if model in targets:
            measure_model(jobs, model, targets[model], rounds)
    for job in jobs:
        job.process.kill()
        job.process.communicate()


def measure(build: Path, rounds: int) -> None:
    loop: list[str | Path] = [build / "tests/gpu/unchanged", "loop"]
    if not Path(loop[0]).exists() or subprocess.run(loop, input=b"", check=False).returncode != 0:
        print("Tracking: not measured, since it needs nvcc and a GPU.")
        return
    print("| Step | µs | `--track` | Poller, % of a core | `CUDA_LAUNCH_BLOCKING=1` | Target |")
    print("|---|--:|--:|--:|--:|---|")
    measure_program(build, loop, CPP_TARGETS, rounds)
    if all(map(importlib.util.find_spec, ("torch", "torchvision", "transformers", "jax"))):
        measure_program(build, [sys.executable, MODELS], TARGETS, rounds)
    else:
        print("The models need PyTorch, torchvision, transformers and JAX.")
