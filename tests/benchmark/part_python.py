"""What 30 Python frames add to an incident that is written as JSON.

Before Python 3.11 each Python frame is also several native ones, whose unwinding is in the figure.
"""

from __future__ import annotations

import sys
from pathlib import Path

from timing import interleave, summarise

TARGET_US = 10

# Prints the microseconds of one failing call. Each frame has a file and a name of its own.
PROGRAM = """
import ctypes, sys, threading, time
fail = ctypes.CDLL("libcuda.so.1").cuLogsUnregisterCallback
def call():
    fail(None)
    start = time.perf_counter()
    for _ in range(5000):
        fail(None)
    print((time.perf_counter() - start) / 5000 * 1e6)
for depth in range(int(sys.argv[1])):
    source = f"def layer_{depth}():\\n    inner()"
    names = {"inner": call}
    exec(compile(source, f"/home/user/project/model/layer_{depth}.py", "exec"), names)
    call = names[f"layer_{depth}"]
call() if sys.argv[2] == "main" else threading.Thread(target=call).start()
"""


def measure(build: Path, rounds: int) -> None:
    def command(call_sites: int, frames: int, thread: str) -> list[str | Path]:
        variables = [f"LD_PRELOAD={build}/libcudalog-inject.so", f"CUDALOG_CALL_SITES={call_sites}"]
        outputs = ["CUDALOG_JSON=/dev/null", "CUDALOG_STDERR=0"]
        return ["env", *variables, *outputs, sys.executable, "-c", PROGRAM, str(frames), thread]

    print(f"| Python {sys.version.split()[0]} | µs an incident | µs that 30 frames add | Target |")
    print("|---|--:|--:|---|")
    for label, call_sites, thread, target in (
        ("call sites, main thread", 1, "main", f"< {TARGET_US}"),
        ("call sites, another thread", 1, "other", f"< {TARGET_US}"),
        ("no route asks", 0, "main", "0"),
    ):
        times = interleave({str(n): command(call_sites, n, thread) for n in (0, 30)}, rounds)
        added = [deep - shallow for deep, shallow in zip(times["30"], times["0"])]
        print(f"| {label} | {summarise(times['0'], 1)} | {summarise(added, 1)} | {target} |")
