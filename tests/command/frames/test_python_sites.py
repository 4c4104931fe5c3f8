"""Which frames of a Python program the summary shows. Most logs name files that are not here."""

import json
import re
import sys
from pathlib import Path

from harness import SOURCE, cudalog, json_lines, report, test

PACKAGES = "/venv/lib/python3.12/site-packages"
NATIVE = [
    f"{PACKAGES}/nvidia/cu13/lib/libcublasLt.so.13",
    f"{PACKAGES}/torch/lib/libtorch_cuda.so",
    "/usr/bin/python3.12",
    "/lib/x86_64-linux-gnu/libc.so.6",
]
LINEAR = (f"{PACKAGES}/torch/nn/modules/linear.py", 125, "forward")
PYTEST = [
    (f"{PACKAGES}/_pytest/python.py", 159, "pytest_pyfunc_call"),
    (f"{PACKAGES}/pluggy/_callers.py", 103, "_multicall"),
    ("<frozen runpy>", 88, "_run_code"),
]

TRAIN = """import ctypes
driver = ctypes.CDLL("libcuda.so.1")
driver.cuInit(0)
def step():
    driver.cuLogsUnregisterCallback(None)
step()
"""


def write_log(*stacks, native=NATIVE, **fields):
    """One failure for each Python stack, in the shape of a released log's first."""
    records = json_lines(SOURCE / "tests/formats/v1.jsonl")
    model = next(each for each in records if each.get("role") == "primary")
    with open("log.jsonl", "w") as log:
        for number, stack in enumerate(stacks, 1):
            python = [dict(zip(("file", "line", "function"), frame)) for frame in stack]
            site = [{"module": module, "offset": "0x10"} for module in native]
            record = {
                **model,
                "sequence": number,
                "call_site": site,
                "python_frames": python,
                **fields,
            }
            print(json.dumps(record), file=log)
    return "log.jsonl"


def places(*stacks, flags=(), **options):
    lines = cudalog("report", *flags, write_log(*stacks, **options)).stdout.split("\n")
    lines = [part for line in lines for part in re.split(r", (?=through )", line)]
    starts = ("at ", "noticed at ", "through ", "called from ")
    return [line.strip() for line in lines if line.strip().startswith(starts)]


def own(line, function="step", file="train.py"):
    return (str(Path(file).resolve()), line, function)


@test("standin")
def the_users_line_leads_and_the_rest_folds():
    assert places([LINEAR, own(31), LINEAR, own(50, "<module>")]) == [
        "at step (train.py:31)",
        "through torch, cuBLASLt",
        "called from <module> (train.py:50)",
    ]


@test("standin")
def test_runners_and_the_interpreter_are_not_the_users():
    others = [
        *PYTEST,
        ("/usr/lib/python3.11/threading.py", 975, "run"),
        ("/usr/lib/python3/dist-packages/nose2/main.py", 1, "main"),
        ("/tmp/torchinductor_me/ab/cab.py", 7, "call"),
        (f"{PACKAGES}/accelerate/commands/launch.py", 9, "main"),
        ("/venv/bin/accelerate", 8, "<module>"),
    ]
    assert places([own(3), *others]) == ["at step (train.py:3)", "through torch, cuBLASLt"]


@test("standin")
def paths_that_only_look_installed_are_the_users():
    for file in (
        "/home/me/bin/train",
        "/home/me/torch/a.py",
        "/home/me/lib/python_a/b.py",
        "<string>",
    ):
        assert places([LINEAR, (file, 2, "<module>")])[0] == f"at <module> ({file}:2)"


@test("standin")
def a_binary_with_no_names_folds_too():
    native = [f"{PACKAGES}/nvidia/lib/libcudart.so.13", "/app/ops.so", *NATIVE[1:]]
    assert places([own(31)], native=native) == ["at step (train.py:31)", "through torch, ops.so"]


@test("standin")
def code_from_exec_belongs_to_its_caller():
    generated = ("<string>", 4, "forward")
    assert places([generated, LINEAR, own(31)])[0] == "at step (train.py:31)"
    assert places([generated, own(31)])[0] == "at forward (<string>:4)"
    given_with_c = ("<string>", 9, "<module>")
    assert places([generated, LINEAR, given_with_c])[0] == "at forward (<string>:4)"


@test("any")
def a_real_interpreter():
    Path("train.py").write_text(TRAIN)
    assert (
        "   at step (train.py:5), through ctypes\n"
        f"      | {TRAIN.splitlines()[4].strip()}\n"
        "   called from <module> (train.py:6)\n"
    ) in cudalog("run", "--", sys.executable, "train.py").stderr


@test("standin")
def with_no_frame_of_the_users_the_most_telling_are_shown():
    assert places([LINEAR, *PYTEST[2:]]) == [
        "at forward (torch/nn/modules/linear.py:125)",
        "through torch, cuBLASLt",
    ]
    assert places([]) == ["at libcublasLt.so.13+0x10", "called from libtorch_cuda.so+0x10"]


@test("standin")
def all_frames_are_shown_in_the_order_of_the_calls():
    assert places([LINEAR, own(31)], flags=("--frames", "all")) == [
        f"at {NATIVE[0]}+0x10",
        f"called from {NATIVE[1]}+0x10",
        f"called from forward ({LINEAR[0]}:125)",
        "called from step (train.py:31)",
        f"called from {NATIVE[2]}+0x10",
        f"called from {NATIVE[3]}+0x10",
    ]


@test("standin")
def the_users_python_line_tells_causes_apart():
    stacks = [LINEAR, own(31)], [LINEAR, own(32)], [own(31), own(60)], [own(31, file="b.py")]
    causes = report(write_log(*stacks))["runs"][0]["causes"]
    assert [cause["count"] for cause in causes] == [2, 1, 1]
    assert causes[0]["python_frames"] == [
        {"file": LINEAR[0], "line": 125, "function": "forward", "owner": "torch"},
        {"file": own(31)[0], "line": 31, "function": "step", "own": True},
    ]


@test("standin")
def a_recursion_takes_one_line():
    assert places([own(2), *[own(5)] * 100, own(9, "main")])[2:] == [
        "called from step (train.py:5)",
        "called from main (train.py:9)",
    ]


@test("standin")
def a_sticky_fault_was_only_noticed_there():
    sticky = {"code": 700, "code_name": "CUDA_ERROR_ILLEGAL_ADDRESS"}
    assert places([own(31)], **sticky)[0] == "noticed at step (train.py:31)"


@test("standin")
def names_stay_text():
    hostile = "\x1b[2J\n"
    text = cudalog("report", write_log([(f"{PACKAGES}/{hostile}/a.py", 1, "f"), own(1, hostile)]))
    assert text.stdout.count("\\x1b[2J\\n") == 2
    assert "\x1b" not in text.stdout
