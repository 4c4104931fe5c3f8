"""A summary opens with the answer, quotes the user's line, and stays short."""

import lzma
import os
import shutil
from pathlib import Path

from harness import ACTOR, SOURCE, cudalog, report, run, test
from saved_logs import process
from tracked_runs import standins, track, write_job

PACKAGES = "/venv/lib/python3.12/site-packages"
LABEL = (
    "/pytorch/aten/src/ATen/native/cuda/Loss.cu:245: nll_loss_forward_reduce_cuda_kernel_2d: "
    "block: [0,0,0], thread: [2,0,0] Assertion `t >= 0 && t < n_classes` failed.\n"
)
UNDER_A_TRAINER = (
    ("/app/train.py", 31, "step", "loss = model(**batch).loss"),
    (f"{PACKAGES}/transformers/trainer.py", 2200, "train", "return inner_loop()"),
    (f"{PACKAGES}/torch/nn/modules/module.py", 1750, "_call_impl", "return forward_call()"),
    (f"{PACKAGES}/transformers/models/bert/modeling_bert.py", 1139, "forward", "loss = fct(x, y)"),
    (f"{PACKAGES}/accelerate/hooks.py", 170, "new_forward", "output = old_forward()"),
    (f"{PACKAGES}/torch/nn/functional.py", 3494, "cross_entropy", "return _nn.loss("),
)


def traceback(frames, words="RuntimeError: CUDA error: device-side assert triggered"):
    calls = "".join(
        f'  File "{f}", line {n}, in {name}\n    {text}\n' for f, n, name, text in frames
    )
    return f"Traceback (most recent call last):\n{calls}{words}\n"


def summary_of(log, *flags):
    return cudalog("report", *flags, input=log).stdout


@test("none")
def the_innermost_frame_that_tells_stands_beside_the_users():
    log = LABEL + traceback(UNDER_A_TRAINER)
    assert summary_of(log).split("\n")[:4] == [
        "A label is out of range for the loss",
        "   The assert `t >= 0 && t < n_classes` failed in nll_loss_forward_reduce_cuda_kernel_2d, "
        "at Loss.cu:245",
        "   noticed at step (/app/train.py:31), in transformers' modeling_bert.py:1139",
        "      | loss = model(**batch).loss",
    ]
    place = report(input=log)["runs"][0]["causes"][0]["place"]
    assert (place["source"], place["inner"]["line"]) == ("loss = model(**batch).loss", 1139)
    assert "(/app/train.py:31), through torch\n" in summary_of(traceback(UNDER_A_TRAINER[::5]))
    assert " at forward (transformers/models/bert/modeling_bert.py:1139), through " in summary_of(
        traceback(UNDER_A_TRAINER[1:])
    )


@test("none")
def a_line_that_a_log_quotes_in_two_ways_is_not_quoted():
    def failure(text):
        return traceback([("/app/a.py", 3, "<module>", text)], "KeyError: 'x'")

    assert "      | one()\n" in summary_of(failure("one()") * 2)
    assert "      | " not in summary_of(failure("one()") + failure("other()"))
    assert "\x1b" not in summary_of(failure("one('\x1b\x1b]0;title\x07')"))


@test("standin")
def a_python_file_is_quoted_only_as_it_ran():
    assert "      | allocate(1 << 40)\n" in track("\nallocate(1 << 40)")
    log = Path("log.jsonl").read_text()
    assert "      | " not in summary_of(log.replace(f'"{os.uname().nodename}"', '"elsewhere"'))
    written = os.stat("job.py")
    Path("job.py").write_text("\nsomething_else()")
    os.utime("job.py", ns=(written.st_atime_ns, written.st_mtime_ns))  # as cp -p does
    assert "job.py:2" in summary_of(log) and "      | " not in summary_of(log)


@test("standin")
def a_file_that_is_edited_before_cuda_starts_is_not_quoted():
    python, job = write_job("")
    Path(job).write_text(
        "import time; time.sleep(0.1); open(__file__, 'w').write('#\\n' * 9); time.sleep(0.1)\n"
        "from standin_gpu import *; allocate(1 << 40)\n"
    )
    said = cudalog("run", "--json=log.jsonl", python, job, env=standins()).stderr
    for text in (said, cudalog("report", "log.jsonl").stdout):
        assert "(job.py:2)" in text and "      | " not in text


@test("standin")
def a_source_that_is_newer_than_its_binary_is_not_quoted():
    Path("app.c").write_text(
        "int cuInit(unsigned), cuLogsUnregisterCallback(void *);\n"
        "int main(void) { return cuInit(0) + !cuLogsUnregisterCallback(0); }\n"
    )
    run("cc", "-g", "app.c", f"-L{os.environ['LD_LIBRARY_PATH']}", "-l:libcuda.so.1", "-oapp")
    said = cudalog("run", "--json=log.jsonl", "./app", status=None).stderr
    assert "   at main (app.c:2)\n      | int main(void) {" in said
    shutil.copy2(ACTOR, "app.c")
    said = cudalog("report", "log.jsonl").stdout
    assert "   at main (app.c:2)\n" in said and "      | " not in said


@test("none")
def a_lone_cause_in_any_stored_input_takes_eight_lines_at_most():
    inputs = [*SOURCE.glob("tests/printed/**/*.log"), *SOURCE.glob("tests/pasted/*.log")]
    inputs += SOURCE.glob("tests/compatibility/*/logs/*.jsonl")
    for packed in SOURCE.glob("tests/dumps/*.xz"):
        inputs.append(Path(packed.stem))
        inputs[-1].write_bytes(lzma.decompress(packed.read_bytes()))
    lone = 0
    for path in inputs:
        result = report(path, status=None)
        only = result["runs"][0] if len(result["runs"]) == 1 else {"causes": ()}
        if len(only["causes"]) == 1 and result["processes"] == 1 and "other_exceptions" not in only:
            lone += 1
            lines = cudalog("report", path).stdout.splitlines()
            assert len(lines) <= 8 + len(result.get("notes", ())), (path, lines)
    assert lone >= 25


@test("standin")
def what_tells_least_makes_room_and_frames_all_brings_it_back():
    script = """
def a(): launch("fault", given=[gone, ctypes.c_int(7)])
def b(): a()
def c(): b()
gone, other = allocate(MB), allocate(MB)
def d(): c()
cuda.cuMemFree_v2(gone); d()
wait()
"""
    short = track(script, "--quiet").strip().split("\n")
    assert len(short) == 8 and short[-1].startswith("   Keep that memory until")
    assert "called from c (" in track(script, "--quiet", "--frames=all")


@test("none")
def hosts_ranks_and_times_appear_where_they_tell_things_apart():
    def ranks(*hosts):
        failing = process(0, {}, status=1, end=1.5, host=hosts[0])
        return summary_of(failing + process(1, status=0, host=hosts[1]))

    title = "cuA failed with BAD (1) (rank 0 ended the job: exit status 1)\n"
    rest = "   Blame: the program\nNo error on rank 1\n"
    assert ranks("a", "a") == title + rest
    assert ranks("a", "b") == f"{title}   logged: a:100\n{rest}"
    alone = summary_of(process(None, {}, status=1, end=1.5, pid=7))
    assert alone == "cuA failed with BAD (1) (exit status 1)\n   Blame: the program\n"


@test("none")
def warnings_take_a_line_each_after_the_error():
    warnings = [{"severity": "warning", "api": f"cuW{n}", "seconds": n / 10} for n in (1, 2, 2)]
    lines = summary_of(process(None, *warnings, {}, status=1, end=1.5, pid=7)).splitlines()
    assert lines[0] == "cuA failed with BAD (1) (exit status 1)"
    assert sorted(lines[2:]) == [
        "Warning: cuW1 failed with BAD (1)",
        "Warning: cuW2 failed with BAD (1) (2 times)",
    ]


@test("none")
def many_scattered_ranks_are_listed_whole():
    log = "".join(process(rank, {}, status=0) for rank in range(0, 40_000, 2))
    title = summary_of(log).partition("\n")[0]
    assert title.count(", ") == 19_999 and " 39996, 39998; " in title


@test("none")
def suspects_that_read_the_same_share_a_line():
    def launch(kernel, number):
        frames = [{"file": "/app/a.py", "line": number, "function": "step"}]
        shape = {"grid_dim": [1, 1, 1], "block_dim": [32, 1, 1]}
        return {"work": "kernel", "kernel": kernel, "python_frames": frames, **shape}

    launches = [launch("first", 1), *[launch("behind", 2)] * 14, launch("behind", 3)]
    fault = {"code": 700, "launches": launches, "launch_unknown": "no poll shows it"}
    lines = summary_of(process(None, fault, status=1, pid=7)).splitlines()
    assert lines[2:-1] == [
        "   - kernel first, launched at step (/app/a.py:1), as <<<1, 32>>>",
        "   - kernel behind, more than once, launched at step (/app/a.py:2), as <<<1, 32>>>",
        "   - kernel behind, launched at step (/app/a.py:3), as <<<1, 32>>>",
    ]
