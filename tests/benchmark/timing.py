"""What the parts of the benchmark share."""

from __future__ import annotations

import statistics
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

UNAVAILABLE = 77


def number_from(*command: str | Path) -> float | None:
    done = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    if done.returncode == UNAVAILABLE:
        return None
    done.check_returncode()
    return float(done.stdout)


def seconds_of(*command: str | Path) -> float:
    start = time.perf_counter()
    subprocess.run(command, check=True)
    return time.perf_counter() - start


def summarise(values: list[float], digits: int) -> str:
    """The median, and half the distance between the quartiles."""
    low, middle, high = statistics.quantiles(values, n=4, method="inclusive")
    return f"{middle:.{digits}f} ±{(high - low) / 2:.{digits}f}"


def interleave(
    commands: dict[str, list[str | Path]],
    rounds: int,
    measure: Callable[..., float | None] = number_from,
) -> dict[str, list[float]]:
    """Each round runs every command once, and the next does so backwards."""
    values: dict[str, list[float]] = {name: [] for name in commands}
    for round_ in range(rounds):
        for name in list(commands)[:: -1 if round_ % 2 else 1]:
            if (value := measure(*commands[name])) is not None:
                values[name].append(value)
    return values


def ratios(ours: list[float], theirs: list[float]) -> list[float]:
    return [one / other for one, other in zip(ours, theirs)]
