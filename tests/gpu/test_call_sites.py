"""The summary leads with the user's own line. Each test prints what a user would see."""

import re
import signal
import sys
from pathlib import Path

from harness import BUILD, SOURCE, read, run, skip, test, tool
from on_gpu import gpu_program, line_with, summary_of

OUT_OF_MEMORY = """
import torch

def allocate():
    return torch.empty(1 << 40, device="cuda")  # HERE

allocate()
"""

BROKEN_CAPTURE = """
import torch
x = torch.ones(8, device="cuda")
with torch.cuda.graph(torch.cuda.CUDAGraph()):
    torch.cuda.current_stream().synchronize()  # HERE
"""

OVERSIZED_BLOCK = """
import cupy
kernel = cupy.RawKernel('extern "C" __global__ void idle() {}', "idle")
kernel((1,), (2048,), ())  # HERE
"""


def first_place(summary):
    return re.search(r"^   at (.*?\))(?:, |$)", summary, re.MULTILINE)[1]


def expect_line(code, function, needs):
    Path("train.py").write_text(code)
    summary = summary_of("--", sys.executable, "train.py", needs=needs)
    assert first_place(summary) == f"{function} (train.py:{line_with('HERE', code)})"
    assert f"), through {needs}" in summary


@test("gpu")
def pytorch_out_of_memory():
    expect_line(OUT_OF_MEMORY, "allocate", "torch")


@test("gpu")
def pytorch_with_a_broken_capture():
    expect_line(BROKEN_CAPTURE, "<module>", "torch")


@test("gpu")
def cupy_with_an_oversized_block():
    expect_line(OVERSIZED_BLOCK, "<module>", "cupy")


@test("gpu")
def a_statically_linked_program():
    program = BUILD / "tests/gpu/unmodified"
    if not program.exists():
        skip("it needs the CUDA toolkit's nvcc")
    line = line_with("OVERSIZED", read(SOURCE / "tests/gpu/mistakes.cu"))
    place = first_place(summary_of("--", program))
    assert place.startswith("launch_oversized_block (")
    assert place.endswith(f"mistakes.cu:{line})")


@test("gpu")
def checks_reach_a_callback_with_their_lines_before_the_abort():
    program, source = gpu_program("tests/gpu/checked"), read(SOURCE / "tests/gpu/checked.cu")
    done = run(program, status=-signal.SIGABRT)
    print(done.stdout, done.stderr)
    heard = [line.split("\t") for line in done.stdout.splitlines()]
    expected = {
        "MEMORY": "failed with CUDA_ERROR_OUT_OF_MEMORY (2)",
        "SILENT": "cudaMemcpy failed with cudaErrorInvalidMemcpyDirection (21). Checked at",
        "LAUNCH": "2048",
        "LAST": "2048",
        "FAULT": "CUDA_ERROR_ILLEGAL_ADDRESS (700)",
    }
    assert len(heard) == len(expected)
    for (checked, offset, text), (mark, words) in zip(heard, expected.items()):
        line = line_with(mark, source)
        caller = run(tool("addr2line"), "-e", program, offset).stdout
        print(mark, caller, end="")
        assert words in text and int(checked) == (0 if mark == "LAUNCH" else line)
        assert f"checked.cu:{line}" in caller
