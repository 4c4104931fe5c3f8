"""Kernels that fault under cudalog run --kernel-faults. Each test prints what a user would see."""

import re
import shutil
import sys
import tempfile
from pathlib import Path

from harness import SOURCE, read, report, run, skip, test
from on_gpu import gpu_program, line_with, summary_of

BAD_LABEL = """
import torch
logits = torch.randn(4, 10, device="cuda")
labels = torch.tensor([1, 2, 99, 3], device="cuda")
print(torch.nn.functional.cross_entropy(logits, labels).item())
"""

TRITON = """
import torch, triton, triton.language as tl

@triton.jit
def overrun(values, far):
    at = tl.arange(0, 128)
    tl.store(values + at, tl.load(values + at + far))  # HERE

overrun[(4,)](torch.ones(128, device="cuda"), 1 << 36)
torch.cuda.synchronize()
"""

TWO_RANKS = """
import os, sys, time
if os.environ["RANK"] == "1":
    os.execv(sys.argv[1], [sys.argv[1], "gather"])
time.sleep(60)
"""


def fault_of(*command, needs=None):
    folder = Path(tempfile.mkdtemp(dir=".")).resolve()
    summary = summary_of(f"--kernel-faults={folder}", "--", *command, needs=needs)
    (dump,) = folder.glob("core*")
    (cause,) = report(dump)["runs"][0]["causes"]
    assert cause["kernel"]["name"].partition("(")[0].partition("<")[0] in summary
    return summary, dump, cause["kernel"]


def faults():
    return gpu_program("tests/dumps/faults")


def expect(case, name, fault, *lines):
    summary, _, kernel = fault_of(faults(), case)
    assert (kernel["name"].partition("(")[0], kernel["fault"]) == (name, fault)
    assert tuple(dict.fromkeys(frame["line"] for frame in kernel["frames"])) == lines
    assert f"faults.cu:{lines[0]}" in summary
    launcher = re.search(r"\n   (?:launched|replayed) at .*?faults.cu:(\d+)\)", summary)
    assert (
        f'"{case}"' in read(SOURCE / "tests/dumps/faults.cu").split("\n")[int(launcher[1]) - 1]
        or case == "graph"
    )
    return kernel


@test("alone")
def cuda_gdb_names_the_same_lines():
    """It fails on some dumps whose warp has exited, so only a line that it names counts."""
    debugger = shutil.which("cuda-gdb") or shutil.which("cuda-gdb", path="/usr/local/cuda/bin")
    debugger or skip("cuda-gdb is not installed")
    compared = 0
    for case in ("gather", "scatter", "unaligned", "shared"):
        _, dump, kernel = fault_of(faults(), case)
        said = run(debugger, "-nx", "-batch", "-ex", f"target cudacore {dump}", status=None).stdout
        lines = re.findall(r"faults\.cu:(\d+)", said)
        assert not lines or str(kernel["frames"][0]["line"]) in lines, said
        compared += bool(lines)
    compared or skip("cuda-gdb names no line to compare with")


@test("gpu")
def bad_addresses():
    assert expect("gather", "gather_rows", "illegal address", 23)["block"] == [5, 0, 0]
    expect("scatter", "scatter_rows", "illegal address", 9, 12)
    expect("unaligned", "read_unaligned", "misaligned address", 14)


@test("gpu")
def shared_memory_and_the_stack():
    expect("shared", "shared_overrun", "out of range in shared or local memory", 17)
    expect("stack", "recurse", "stack overflow", 18, 19)


@test("gpu")
def an_assert_and_a_trap():
    assert expect("assert", "check_label", "assert", 15)["threads"]["first"] == [3, 0, 0]
    assert expect("trap", "give_up", "trap", 16)["block"] == [2, 0, 0]


@test("alone")
def every_sm_at_once():
    """Beside other jobs so large a dump takes over a minute, and the GPU may report Xid 109."""
    assert expect("everyone", "fill_all<double>", "illegal address", 20)["sms"] > 1


@test("gpu")
def a_graph_replay():
    expect("graph", "scatter_rows", "illegal address", 9, 12)


@test("gpu")
def noticed_late_or_on_another_thread():
    expect("late", "scatter_rows", "illegal address", 9, 12)
    expect("threads", "scatter_rows", "illegal address", 9, 12)


@test("gpu")
def with_no_dump_no_kernel_is_named():
    folder = Path("dumps").resolve()
    summary = summary_of(f"--kernel-faults={folder}", "--", faults(), "polled")
    assert ("Kernel scatter_rows" in summary) == any(
        each.stat().st_size for each in folder.glob("core*")
    )
    assert "no CUDA error" not in summary


@test("gpu")
def pytorch_with_a_bad_label():
    summary, _, kernel = fault_of(sys.executable, "-c", BAD_LABEL, needs="torch")
    assert "nll_loss_forward" in kernel["name"]
    assert kernel["fault"] == "assert"
    assert kernel["threads"]["first"] == [2, 0, 0]  # the third label is the bad one
    assert "A label is out of range" in summary
    assert "nll_loss_forward" in summary and "launched at <module> (<string>:5)" in summary


@test("gpu")
def a_triton_kernel():
    Path("kernels.py").write_text(TRITON)
    summary, _, kernel = fault_of(sys.executable, "kernels.py", needs="triton")
    assert (kernel["name"], kernel["fault"]) == ("overrun", "illegal address")
    assert f"   at kernels.py:{line_with('HERE', TRITON)}\n      | tl.store(" in summary


@test("gpu")
def one_rank_of_two():
    Path("job.py").write_text(TWO_RANKS)
    torchrun = ("-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1")
    summary, _, _ = fault_of(sys.executable, *torchrun, "job.py", faults(), needs="torch")
    assert "faults.cu:23" in summary
    assert "rank 1" in summary
