"""How fast cudalog report reads a job's own output, in which few lines are records."""

from __future__ import annotations

import statistics
import subprocess
import time
from pathlib import Path

SIZE = 200_000_000
TARGET = 50  # MB/s
KINDS = {
    "a training log": "[rank3]: 2026-03-01 10:00:00 INFO step {0} loss 2.{0} tokens/s {0}\n",
    "tracebacks": '[rank3]:   File "/venv/torch/nn/modules/module.py", line {0}, in _call_impl\n'
    "[rank3]:     return forward_call(*args, **kwargs)\n[rank3]: KeyError: {0}\n",
    "an error on every line": "ERROR: request {0} failed with status 503, retrying in 4 s\n",
    "a flood of asserts": "/pytorch/aten/Indexing.cu:1141: indexSelect: block: [{0},0,0], "
    "thread: [5,0,0] Assertion `srcIndex < srcSelectDimSize` failed.\n",
}


def measure(build: Path, rounds: int) -> None:
    print("| Output | MB/s | Target |\n|---|--:|---|")
    for name, line in KINDS.items():
        text = "".join(line.format(number) for number in range(2000))
        with open("job.out", "w") as out:  # in pieces, since a child's peak memory starts from ours
            size = sum(out.write(text) for _ in range(SIZE // len(text)))
        speeds = []
        for _ in range(min(rounds, 3)):
            start = time.perf_counter()
            subprocess.run(
                [build / "cudalog", "report", "job.out"], capture_output=True, check=False
            )
            speeds.append(size / 1e6 / (time.perf_counter() - start))
        speed = statistics.median(speeds)
        print(f"| {name} | {speed:.0f} | ≥ {TARGET}{' **missed**' if speed < TARGET else ''} |")
    Path("job.out").unlink()
