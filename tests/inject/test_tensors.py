"""PyTorch's tensors, from a stand-in for its allocator."""

import signal
from pathlib import Path

from harness import built, report, test
from tracked_runs import own_lines, track

TORCH = """
import ctypes
from standin_gpu import *
from standin_gpu import _engine_run_backward

c10 = ctypes.CDLL("{}")
free_from = 0

def reserve():
    global free_from
    block = c_uint64()
    cuda.cuMemAlloc_v2(byref(block), c_uint64(1024 * MB))
    free_from = block.value
    c_uint64.in_dll(c10, "reserved").value += 1024 * MB

def tensor(size):
    global free_from
    c10.change_tensor(c_uint64(free_from), ctypes.c_int64(size))
    free_from += size
    return free_from - size, size

def drop(it):
    c10.change_tensor(c_uint64(it[0]), ctypes.c_int64(-it[1]))

def backward():
    _engine_run_backward(lambda: drop(tensor(512)))
"""
OUT_OF_MEMORY = "\nallocate(1025 * MB); sys.exit(1)"


def say_of_torch(script, *flags, **options):
    Path("site-packages/torch").mkdir(parents=True, exist_ok=True)
    Path("site-packages/torch/__init__.py").write_text(
        TORCH.format(built("tests/modules/libc10_cuda.so"))
    )
    said = track("; from torch import *; reserve()" + script, "--quiet", *flags, **options)
    return " ".join(said.split())


def run_torch(*arguments, **options):
    return say_of_torch(*arguments, **options), report("log.jsonl")["runs"][0]["causes"][0]


def holders(cause):
    found = cause["memory"]["holders"]
    return [(own_lines(each)[0], each["bytes"] >> 20, each["count"]) for each in found]


STEPS = """
weights = tensor(100 << 20)
for step in range({}):
    batch = tensor(16 << 20)
    kept = tensor(80 << 20)
    backward()
    drop(batch)"""


@test("standin")
def a_line_that_keeps_a_tensor_from_each_step_leaks():
    said, cause = run_torch(STEPS.format(8) + OUT_OF_MEMORY, "--file=log.txt", status=1)
    assert holders(cause) == [(5, 640, 8), (2, 100, 1)]
    assert (cause["memory"]["verdict"], cause["memory"]["tensor_bytes"]) == ("leak", 740 << 20)
    assert "640.0 MiB in 8 tensors, made at <module> (job.py:5)" in said
    assert "from each of the last 8 steps" in said and "memory_snapshot" not in said
    assert report("log.txt")["runs"][0]["causes"][0]["memory"]["verdict"] == "leak"


@test("standin")
def tensors_of_one_step_or_of_old_ones_are_no_leak():
    for script in (
        "\nlayers = [tensor(80 << 20) for _ in range(10)]\nbackward()",
        STEPS.format(8) + "\nfor step in range(3): drop(tensor(512)); backward()",
    ):
        _, cause = run_torch(script + OUT_OF_MEMORY, status=1)
        assert "verdict" not in cause["memory"] and holders(cause)[0][2] >= 8


@test("standin")
def small_tensors_are_listed_once_they_take_a_quarter_of_the_gpu():
    _, cause = run_torch("\nkept = [tensor(1 << 20) for _ in range(600)]" + OUT_OF_MEMORY, status=1)
    assert cause["memory"]["tensor_bytes"] == 600 << 20
    assert holders(cause) == [(2, 600 - 257, 600 - 257)]


@test("standin")
def a_pointer_is_told_by_its_tensor_and_the_profiler_still_hears():
    said, _ = run_torch("""
small = tensor(512)
state = tensor(128 << 20)
assert ctypes.c_int64.in_dll(c10, "profiled_bytes").value == 512 + (128 << 20)
launch("fault", given=[c_uint64(state[0]), c_uint64(small[0])])
drop(state)
wait()""")
    assert "given (a tensor of 128.0 MiB made at job.py:3, 0x40000000 in torch's memory)" in said, (
        said
    )


@test("standin")
def without_the_hook_the_blocks_are_listed():
    said, cause = run_torch(STEPS.format(8) + OUT_OF_MEMORY, "--libraries=none", status=1)
    assert holders(cause) == [(1, 1024, 1)] and "memory_snapshot" in said


@test("standin")
def a_bad_address_is_told_by_its_tensor():
    script = "\nsmall = tensor(512)\nstate = tensor(128 << 20)\nctypes.string_at({}[0], 1)"
    for name, words in (
        ("state", "inside a tensor of 128.0 MiB, made at <module> (job.py:3)"),
        ("small", "inside an allocation of 1.0 GiB"),
    ):
        assert words in say_of_torch(script.format(name), status=-signal.SIGSEGV)
