"""What cudalog report takes over a large GPU core dump, and over call sites in a large library."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import time
from pathlib import Path

from timing import summarise

SUPPORT = Path(__file__).resolve().parents[1] / "support"
SYMBOLS = 500_000
CALL_SITES = 400
FUNCTION_SIZE = 16
FIRST_FUNCTION = 0x10000000

# Another process makes it, since a child's peak memory starts from ours.
MAKE_DUMP = "import dump_editor; dump_editor.on_every_sm().save('dump')"


def make_library() -> Path:
    with open("large.s", "w") as source:
        for number in range(SYMBOLS):
            name = f"function_{number}"
            source.write(f".type {name}, %function\n{name}: nop\n.balign {FUNCTION_SIZE}\n")
            source.write(f".size {name}, {FUNCTION_SIZE}\n")
    placed = f"-Wl,-Ttext={FIRST_FUNCTION:#x}"
    subprocess.run(
        ["cc", "-shared", "-nostdlib", placed, "large.s", "-o", "liblarge.so"], check=True
    )
    return Path("liblarge.so").resolve()


def make_log(library: Path) -> str:
    """Each failure has a stack of eight frames that no other has."""
    model = {"v": 1, "kind": "incident", "time": "2026-01-01T00:00:00Z", "host": "node", "pid": 1}
    model |= {"severity": "error", "role": "primary", "api": "cuMemAlloc_v2", "code": 2}
    with open("sites.jsonl", "w") as log:
        for site in range(CALL_SITES):
            functions = range(site * SYMBOLS // CALL_SITES, SYMBOLS)[:8]
            offsets = [hex(FIRST_FUNCTION + FUNCTION_SIZE * each) for each in functions]
            frames = [{"module": str(library), "offset": offset} for offset in offsets]
            print(json.dumps({**model, "sequence": site + 1, "call_site": frames}), file=log)
    return "sites.jsonl"


def time_report(label: str, target: str, expected: str, rounds: int, *command: str | Path) -> None:
    seconds, peak = [], 0
    for _ in range(max(rounds, 2)):
        with open("summary", "w") as summary:
            start = time.perf_counter()
            _, _, usage = os.wait4(subprocess.Popen(command, stdout=summary).pid, 0)
            seconds.append(time.perf_counter() - start)
        peak = max(peak, usage.ru_maxrss >> 10)
        if expected not in Path("summary").read_text():
            sys.exit(f"cudalog report did not find {expected}")
    print(f"| {label} | {summarise(seconds, 2)} | ≤ {peak} MB | {target} |")


def measure(build: Path, rounds: int) -> None:
    """CUDALOG_BENCHMARK_DUMP names a real dump to read instead of the one made here."""
    report: tuple[str | Path, ...] = (build / "cudalog", "report")
    print("| `cudalog report` on | Seconds | Peak memory | Target |\n|---|--:|--:|--:|")
    dump = os.environ.get("CUDALOG_BENCHMARK_DUMP", "dump")
    if dump == "dump":
        support = {**os.environ, "PYTHONPATH": str(SUPPORT)}
        subprocess.run([sys.executable, "-B", "-c", MAKE_DUMP], env=support, check=True)
    label = f"a GPU core dump of {os.path.getsize(dump) / 1e6:.0f} MB"
    time_report(label, "1 s, 200 MB", "Kernel ", rounds, *report, dump)

    label = f"{CALL_SITES} call sites, all shown, in a library of {SYMBOLS:,} symbols"
    time_report(label, "1 s", "at function_0 ", rounds, *report, make_log(make_library()))
