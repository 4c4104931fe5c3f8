"""Healthy programs over the usual frameworks raise no alarm. They take every processor."""

import os
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import SOURCE, cudalog, read, report, test
from on_gpu import gpu_program, require_modules

PROGRAMS = sorted((SOURCE / "tests/gpu/healthy").glob("*.py"))

# Runs a program under a profiler of our own, and writes down both counts of its launches.
COUNTED = """
import ctypes, runpy, sys
counter = ctypes.CDLL(sys.argv.pop(1))
assert counter.start_counting() == 0
runpy.run_path(sys.argv[1], run_name="__main__")
ctypes.CDLL("libcuda.so.1").cuCtxSynchronize()
open("counts", "w").write(f"{counter.launches_that_ran()} {counter.launches_in_history()}")
"""
NOT_COUNTED = ("torch_profiler", "torch_shared_tensor")  # a profiler itself, and one that spawns
OWN_CALLS = (
    r"from cu(\w+Get(Name|Param\w+)|StreamGet(Id|Ctx_v2|Flags|CaptureInfo_v3)|StreamIsCapturing"
    r"|Event(Record|Query)|Graph(GetNodes|NodeGetType))"
)


def watch(program, counter, *more):
    folder = Path(program.stem)
    folder.mkdir()
    flags = ("--error-exitcode=42", "--json=%p.jsonl", "--routine", *more)
    # JAX would take most of the GPU's memory for itself.
    shared = {"XLA_PYTHON_CLIENT_PREALLOCATE": "false", "TRITON_CACHE_DIR": folder.resolve()}
    counted = ("-c", COUNTED, counter) if counter and program.stem not in NOT_COUNTED else ()
    command = ("run", *flags, "--", sys.executable, *counted, program)
    done = cudalog(*command, cwd=folder, env={**shared, "CUDA_LOG_FILE": "driver"}, status=None)
    result = report(*folder.glob("*.jsonl"), status=None)
    healthy = done.returncode == 0 and result["errors"] == 0 and "\ncudalog: " not in done.stderr
    counts = ", ".join(f"{result[key]} {key}" for key in ("routine", "warnings", "errors"))
    if healthy and counted:
        profiled, tracked = read(folder / "counts").split()
        counts += f"; the profiler saw {profiled} launches, and cudalog {tracked}"
        healthy = profiled == tracked
    ours = re.findall(OWN_CALLS, read(folder / "driver"))
    print(f"{program.stem}: {counts}", *ours[:3], "" if healthy else done.stderr[-3000:])
    return healthy and not ours


def expect_silence(counter, *flags):
    require_modules(
        *set(re.findall(r"^(?:import|from) (\w+)", "\n".join(map(read, PROGRAMS)), re.MULTILINE))
    )
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(lambda program: watch(program, counter, *flags), PROGRAMS))
    assert [program.stem for program, healthy in zip(PROGRAMS, results) if not healthy] == []


@test("alone")
def every_healthy_program_is_silent():
    expect_silence(None)


@test("alone")
def every_healthy_program_is_silent_when_tracked_and_no_launch_is_missed():
    expect_silence(gpu_program("tests/gpu/libcount_launches.so"), "--track", "--libraries=all")
