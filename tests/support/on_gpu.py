"""For tests that run a failing program on a GPU."""

import importlib.util
import resource

from harness import cudalog, require_gpu, skip


def summary_of(*arguments, needs=None):
    """Prints and gives what cudalog run says after the program has failed."""
    require_gpu()
    if needs and not importlib.util.find_spec(needs):
        skip(f"{needs} is not installed")
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # the CPU's core of an abort is slow to write
    done = cudalog("run", "--quiet", *arguments, status=None)
    summary = "".join(("\n" + done.stderr).partition("\ncudalog: ")[1:])
    print(summary or done.stderr)
    assert done.returncode != 0
    return summary


def line_with(mark, text):
    return next(number for number, line in enumerate(text.split("\n"), 1) if mark in line)
