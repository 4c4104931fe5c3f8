"""cudalog report."""

import contextlib
import os
import pty
import subprocess
from pathlib import Path

from harness import (
    ACTOR,
    FAIL_SENTENCE,
    LINKED,
    SOURCE,
    built,
    cudalog,
    environment,
    read,
    recording,
    report,
    run,
    test,
)
from saved_logs import as_driver_log, causes, line

FORMATS = SOURCE / "tests/formats"


@test("none")
def version_1_logs_always_open_whole():
    """Never change these files: later releases must read what this one stored."""
    for name in ("v1.jsonl", "v1.log"):
        result = report(FORMATS / name)
        assert (result["errors"], result["warnings"], result["follow_ons"]) == (10, 1, 41)
        assert result["records"] == read(FORMATS / name).count("\n")
        first, second = result["runs"]
        assert [cause.get("code") for cause in first["causes"]] == [1, 900, 101, 500, 500, None]
        assert (first["first"]["rank"], first["first"]["scope"]) == (2, "step 12")
        assert first["causes"][0]["count"] == 5
        assert first["causes"][0]["call_site"][0]["module"] == "/opt/app/train"
        assert (second["attempt"], second["causes"][0]["follow_ons"]) == (1, 39)
    first = report(FORMATS / "v1.jsonl")["runs"][0]
    assert (first["job"], first["healthy_ranks"], first["missing_ranks"]) == ("4711", [1], [3])


@test("standin")
def every_format_gives_the_same_causes_and_none_counts_twice():
    for name in (
        "driver-api-errors",
        "torch-failures",
        "mistake-pin_in_capture",
        "odd-environment",
    ):
        os.mkdir(name)
        os.chdir(name)
        for view in ("incidents", "messages"):
            files = {"CUDALOG_FILE": f"{view}.log", "CUDALOG_JSON": f"{view}.jsonl"}
            run(LINKED, "register", recording(name), env={**files, "CUDALOG_VIEW": view})
        Path("driver.log").write_text(as_driver_log(name))
        expected = causes(report("incidents.jsonl"))
        assert expected
        for files in ("incidents.log", "messages.log", "messages.jsonl", "driver.log"):
            assert causes(report(files)) == expected, files
        assert causes(report("incidents.log", "incidents.jsonl")) == expected
        assert causes(report("messages.jsonl", "messages.log")) == expected
        os.chdir("..")


@test("real")
def a_real_cuda_log_file_is_read():
    run(ACTOR, "fail=2", env={"CUDA_LOG_FILE": "driver.log"})
    assert causes(report("driver.log")) == [[FAIL_SENTENCE, 2, 0]]


@test("none")
def which_rank_failed_first_and_who_shares_each_cause():
    log = "".join(line("start", rank=rank, pid=rank, world_size=8) for rank in (0, 1, 2, 3, 5))
    for rank in (0, 1, 2):
        log += line(seconds=9, rank=rank, pid=rank, cause=f"bad ptr 0x7f{rank}")
    log += line(seconds=1, rank=5, pid=5, severity="warning", cause="careful")
    log += line(seconds=2, rank=3, pid=3, code=2, cause="the real cause")
    (job,) = report(input=log)["runs"]
    assert [cause["ranks"] for cause in job["causes"]] == [[3], [0, 1, 2], [5]]
    assert (job["first"]["rank"], job["failed_ranks"]) == (3, [0, 1, 2, 3])
    shown = cudalog("report", input=log).stdout
    assert "Missing, with no log: ranks 4, 6-7\n" in shown
    assert "No error on rank 5\n" in shown


@test("none")
def close_times_are_unsure_only_between_hosts():
    def shown(host, seconds):
        log = line(rank=0) + line(seconds=seconds, host=host, pid=6, rank=1)
        return cudalog("report", input=log).stdout

    assert "Too close to order, since the clocks of hosts differ: rank 1, b:6" in shown("b", 0.02)
    assert "Too close" not in shown("a", 0.02)
    assert "Too close" not in shown("b", 5)


@test("none")
def restarts_with_the_same_host_and_pid_are_kept_apart():
    follow = {"code": 700, "role": "follow-on", "root": 1, "sequence": 2}
    log = line("start", 0, attempt=0) + line(seconds=1, code=700) + line(seconds=2, **follow)
    log += line("start", 3, attempt=1) + line(seconds=4, code=700, api="cuB")
    result = report(input=log)
    assert [job["attempt"] for job in result["runs"]] == [0, 1]
    assert [row[1:] for row in causes(result)] == [[1, 1], [1, 0]]
    assert report(input=line(seconds=1, sequence=9) + line(seconds=2))["processes"] == 2


@test("none")
def rotated_files_may_come_in_any_order():
    follow = {"code": 700, "role": "follow-on", "root": 1}
    Path("log.1").write_text(line("start") + line(seconds=1, code=700))
    Path("log").write_text(line("start") + line(seconds=2, sequence=2, **follow))
    assert causes(report("log", "log.1")) == [["cuA failed with BAD (700)", 1, 1]]
    assert "an earlier failure that these logs do not hold" in cudalog("report", "log").stdout


@test("none")
def driver_logs_of_several_ranks_are_told_apart():
    one = as_driver_log("mistake-grid_z", "[1,0]<stderr>:", "06:02:05").splitlines(True)
    other = as_driver_log("mistake-shared_memory", "[1,3]<stderr>:").splitlines(True)
    (job,) = report(input="".join(a + b for a, b in zip(one, other)))["runs"]
    assert [(cause["ranks"], cause["cause"][:4]) for cause in job["causes"]] == [
        ([3], "Requ"),
        ([0], "Grid"),
    ]
    Path("a").write_text("".join(one))
    Path("b").write_text("".join(other))
    shown = cudalog("report", "a", "b").stdout
    assert "the job's first error: rank 3, b, at 06:02:04.001\n" in shown
    assert "\nThe order is unsure" in shown


@test("none")
def a_driver_log_may_pass_midnight():
    log = as_driver_log("mistake-grid_z", clock="23:59:59")
    log += as_driver_log("mistake-registers", clock="00:00:01")
    assert [cause["code"] for cause in report(input=log)["runs"][0]["causes"]] == [1, 701]


@test("none")
def text_from_a_log_never_reaches_the_terminal_raw():
    os.mkfifo("pipe")
    bad = "\033]0;x\007\x9b\u202e"
    frames = [{"module": module, "offset": "0x1"} for module in (bad, "pipe", __file__)]
    log = line("start", job=bad, host=bad, attempt=1)
    log += line(host=bad, scope=bad, api=bad, code_name=bad, cause=bad, call_site=frames)
    for flags in ([], ["--json"]):
        shown = cudalog("report", *flags, input=log).stdout
        assert all(" " <= character <= "~" for character in shown.replace("\n", ""))
    assert report(input=log)["runs"][0]["causes"][0]["cause"] == bad


@test("none")
def two_scopes_with_one_hash_stay_two():
    """Whatever a first word is, the hash has a second word that makes a collision."""

    def step(state, word):
        state = (state ^ word) * 0x9E3779B97F4A7C15 % 2**64
        return state ^ state >> 32

    def word(text):
        return int.from_bytes(text.encode(), "little")

    start = step(0, 16)  # both scopes have 16 bytes
    wanted = step(start, word("scope on")) ^ word("e, first")
    for n in range(10**6):
        second = (wanted ^ step(start, word(f"{n:<8}"))).to_bytes(8, "little")
        if all(ord(" ") < byte < 0x7F for byte in second):
            break
    scopes = ["scope one, first", f"{n:<8}{second.decode()}"]
    log = line(scope=scopes[0]) + line(sequence=2, code=2, scope=scopes[1])
    assert [cause["first"]["scope"] for cause in report(input=log)["runs"][0]["causes"]] == scopes


def on_a_terminal(*arguments, env=None):
    ours, theirs = pty.openpty()
    env = environment({"TERM": "xterm", "NO_COLOR": "", **(env or {})})
    subprocess.run([built("cudalog"), *arguments], stdout=theirs, env=env, check=True)
    os.close(theirs)
    shown = b""
    with contextlib.suppress(OSError):  # a terminal hands its text on in parts, and ends with EIO
        while part := os.read(ours, 1 << 16):
            shown += part
    return shown.decode()


@test("none")
def a_terminal_gets_colour_and_wrapped_hints():
    Path("log").write_text(line(code=700))
    hint = report("log")["runs"][0]["causes"][0]["hint"]
    assert "\033[1;31mAn earlier kernel" in on_a_terminal("report", "log")
    plain = on_a_terminal("report", "log", env={"NO_COLOR": 1})
    assert "\033" not in plain
    assert max(map(len, plain.splitlines())) <= 80 < len(hint)
    assert hint in " ".join(plain.split())
    assert f"   {hint} Blame: the program\n" in cudalog("report", "log").stdout


@test("none")
def python_frames_are_read_from_both_formats_and_tell_causes_apart():
    heading = "2026-03-01T10:00:00.000000Z a:5:5 ERROR [CUDA Driver]"
    as_json = as_text = ""
    for sequence, number in enumerate((31, 40, 31), 1):
        frames = [{"file": "/app/a in b.py", "line": number, "function": "<module>"}]
        as_json += line(sequence=sequence, code=700, role="primary", python_frames=frames)
        as_text += f"{heading} [#{sequence}] cuA failed with BAD (700) | hint: x"
        as_text += f" | python /app/a in b.py:{number} in <module>\n"
    for log in (as_json, as_text):
        found = report(input=log)["runs"][0]["causes"]
        lines = [(cause["python_frames"][0]["line"], cause["count"]) for cause in found]
        assert lines == [(31, 2), (40, 1)]
        assert "   noticed at <module> (/app/a in b.py:31)" in cudalog("report", input=log).stdout


@test("none")
def the_one_error_opens_the_summary_and_each_warning_takes_a_line():
    warning = line(api="", code=0, code_name="", cause="careful", severity="warning")
    said = cudalog("report", input=warning + line()).stdout.splitlines()
    assert said[0].startswith("cuA failed") and said[-1] == "Warning: careful"
    assert not any("CUDA error" in each or "1 time" in each for each in said)
