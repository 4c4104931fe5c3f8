"""Mistakes from public bug reports, in why/. Each summary must have what its author needed."""

import os
import re
import shutil
import sys
from pathlib import Path

from harness import SOURCE, read, report, run, skip, test
from on_gpu import line_with, require_modules, summary_of

WHY = SOURCE / "tests/gpu/why"


def build(source, output, *flags):
    require_modules()
    nvcc = shutil.which("nvcc") or skip("it needs the CUDA toolkit's nvcc")
    run(nvcc, "-O3", "-g", "-arch=native", *flags, WHY / source, "-o", output)
    return Path(output).resolve()


def explained(*command, flag="--track", needs=None):
    """The summary on one line, and the cause that ended the job, if any."""
    Path("log.jsonl").unlink(missing_ok=True)
    said = summary_of(flag, "--json=log.jsonl", "--", *command, needs=needs)
    (result,) = report("log.jsonl")["runs"]
    index = result.get("ending", {}).get("cause")
    return " ".join(said.split()), None if index is None else result["causes"][index]


def python_case(name, *variables, needs="torch", **options):
    command = ("env", "PYTHONDONTWRITEBYTECODE=1", *variables, sys.executable, WHY / "why.py", name)
    return explained(*command, needs=needs, **options)


def line_of(mark, source="why.py"):
    return line_with(mark, read(WHY / source))


def lines_of(argument):
    return [step["place"]["line"] for step in argument["allocation"]["pointer"]]


def lost_argument(cause):
    (graph,) = cause["launches"]
    (kernel,) = graph["kernels"]
    gone = (
        each
        for each in kernel["arguments"]
        if len(each.get("allocation", {}).get("pointer", ())) > 1
    )
    return kernel, next(gone)


@test("gpu")
def odd_width():
    flags = ("-DEXTENSION", "-shared", "-Xcompiler", "-fPIC", "-cudart", "shared")
    build("why.cu", "libextension.so", *flags)
    said, cause = python_case("odd_width", flag="--kernel-faults")
    assert cause["launches"][0]["arguments"][2]["value"] == "3420"
    assert ", 3420)" in said and cause["kernel"]["access"]["bytes"] == 16


@test("gpu")
def padding_slot():
    said, cause = python_case("padding_slot", needs="triton")
    state = cause["launches"][0]["arguments"][0]
    assert (state["allocation"]["bytes"], state["allocation"]["tensor"]) == (128 << 20, True)
    assert lines_of(state) == [line_of("state = torch.zeros")]
    if "xid" not in cause or "address" not in cause["xid"]:
        skip("it needs the kernel's log, since a dump does not show this address")
    assert "Kernel decay_state read 2.0 MiB before the start of its argument 1" in said


@test("gpu")
def graph_lost_weight():
    _, cause = python_case("graph_lost_weight")
    kernel, argument = lost_argument(cause)
    assert kernel["place"]["line"] == line_of("self.best = ")
    assert lines_of(argument) == [line_of("joined = torch.cat"), line_of("empties PyTorch's cache")]


@test("gpu")
def a_graph_is_followed_through_each_update():
    program = build("graphs.cu", "graphs", "-O0")
    for how in ("instantiated", "updated", "set"):
        kernel, argument = lost_argument(explained(program, how)[1])
        assert (kernel["kernel"], kernel["place"]["line"]) == (
            "add",
            line_of("CAPTURED", "graphs.cu"),
        )
        assert lines_of(argument) == [line_of(mark, "graphs.cu") for mark in ("MADE", "FREED")]
        assert (argument["position"], kernel["arguments"][2]["value"]) == (2, "17")


@test("gpu")
def host_copies_device():
    said, _ = explained(build("why.cu", "why"), "host_copies_device")
    assert "copy_plane" in said and "new_plane" in said and "GPU memory" in said


@test("gpu")
def block_of_heads():
    said, _ = explained(build("why.cu", "why"), "block_of_heads")
    assert "<<<1, (64,32,1)>>>" in said and "(16,32,1)" not in said


@test("alone")
def meter_keeps_graph():
    _, cause = python_case("meter_keeps_graph")
    assert cause["memory"]["verdict"] == "leak"
    assert cause["memory"]["holders"][0]["place"]["function"] == "chamfer"


@test("alone")
def cached_block_split():
    _, cause = python_case("cached_block_split")
    assert cause["memory"]["verdict"] == "fragmentation"
    assert 0 < cause["memory"]["tensor_bytes"] < 1 << 30


@test("alone")
def eigh_batch():
    said, _ = python_case("eigh_batch")
    assert re.search("cusolver", said, re.IGNORECASE) and f"why.py:{line_of('linalg.eigh')}" in said


@test("gpu")
def absent_interface():
    said, _ = python_case("absent_interface", "NCCL_SOCKET_IFNAME=ib7")
    assert "NCCL_SOCKET_IFNAME" in said and "ib7" in said and re.search(r"\blo\b", said)


@test("gpu")
def old_jitlink():
    Path("old").mkdir()
    Path("old.map").write_text("libnvJitLink.so.13 { global: *; };")
    link = "-Wl,-soname,libnvJitLink.so.13,--version-script=old.map"
    old = Path("old/libnvJitLink.so.13").resolve()
    source = "int nvJitLinkVersion(void) { return 0; }"
    run("cc", "-xc", "-shared", "-fPIC", "-", link, "-o", old, input=source)
    path = f"LD_LIBRARY_PATH={old.parent}:{os.environ.get('LD_LIBRARY_PATH', '')}"
    said, _ = python_case("old_jitlink", path, needs="jax")
    assert str(old) in said
