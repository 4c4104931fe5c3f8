"""cudalog report."""

import gzip
import json
import lzma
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
from saved_logs import as_driver_log, causes, line, process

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


def each_line(change):
    return lambda text: "".join(change(row) + "\n" for row in text.splitlines()).encode()


def rows(text):
    return text.splitlines(True)


def coloured(row):
    return f"\033[31m{row}\033[0m".encode()


def notebook(text, image):
    outputs = [{"data": {"image/png": image}}, {"name": "stderr", "text": rows(text)}]
    cell = {"cell_type": "code", "outputs": outputs, "source": ["train()"]}
    return json.dumps({"cells": [cell], "nbformat": 4}, indent=1).encode()


GREP_COLOUR = "\033[01;31m\033[K{}\033[m\033[K"

UNTIDY = {
    "crlf": each_line(lambda row: row + "\r"),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16-be": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "blank lines": each_line(lambda row: f"\n  \n{row} \t"),
    "no last newline": lambda text: text.rstrip("\n").encode(),
    "other output": each_line(lambda row: f'loss {{"step": 1}} [3]\n 5%|#  |\r{row}'),
    "torchrun": each_line(lambda row: f"[rank3]: {row}"),
    "torchrun tee": each_line(lambda row: f"[default1]:{row}"),
    "mpirun": each_line(lambda row: f"[1,0]<stderr>:{row}"),
    "srun": each_line(lambda row: f" 3: {row}"),
    "kubernetes": each_line(lambda row: f"2026-03-01T10:00:00.1Z stderr F {row}"),
    "syslog": each_line(lambda row: f'Mar  1 10:00:00 h app[7]: {{"pod":"x"}} {row}'),
    "docker": each_line(lambda row: json.dumps({"log": row + "\n", "stream": "stderr"})),
    "colour": each_line(lambda row: row.replace(" ERROR ", " \033[1;31mERROR\033[0m ")),
    "no-break spaces": lambda text: text.replace(" ", "\xa0").encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
    "gzip of utf-16": lambda text: gzip.compress(text.encode("utf-16")),
    "mpich": each_line(lambda row: f"[3] {row}"),
    "grep --color": each_line(lambda row: row.replace("CUDA", GREP_COLOUR.format("CUDA"))),
    "grep -Hn": each_line(lambda row: f"logs/job.out:{len(row)}:{row}"),
    "message": each_line(lambda row: json.dumps({"level": "info", "message": row})),
    "textPayload": each_line(lambda row: json.dumps({"textPayload": row, "labels": {"a": "b"}})),
    "unknown key, nested": each_line(lambda row: json.dumps({"a": [{"b": row}], "c": 1})),
    "two keys": each_line(lambda row: json.dumps({"message": row, "original": row})),
    "two envelopes": each_line(lambda row: json.dumps({"log": json.dumps({"msg": row})})),
    "journald's bytes": each_line(lambda row: json.dumps({"MESSAGE": list(coloured(row))})),
    "journald, pretty": each_line(
        lambda row: json.dumps({"MESSAGE": list(coloured(row)), "_PID": "7"}, indent="\t")
    ),
    "one array": lambda text: json.dumps([{"message": row} for row in rows(text)]).encode(),
    "notebook": lambda text: notebook(text, ""),
    "notebook with an image": lambda text: notebook(text, "A" * (2 << 20)),
    "truncation hole": lambda text: bytes(3 << 20) + text.encode(),
}


@test("none")
def files_as_people_keep_them_give_the_same_result():
    logs = [read(FORMATS / "v1.jsonl"), read(FORMATS / "v1.log"), as_driver_log("torch-failures")]
    for text in logs:
        Path("clean").write_text(text, encoding="utf-8")
        expected = cudalog("report", "clean").stdout
        for name, change in UNTIDY.items():
            Path("untidy").write_bytes(change(text))
            assert cudalog("report", "untidy").stdout == expected, name


@test("none")
def a_last_line_cut_short_anywhere_is_passed_over():
    sentence = "cuA failed with BAD (1): some cause"
    text = f"2026-03-01T10:00:00.000000Z a:5:5 ERROR [CUDA Driver] [#1] [in x] {sentence}\n"
    for whole in (line(cause="some cause"), text, as_driver_log("mistake-grid_z")):
        expected = causes(report(input=whole))
        last = whole.splitlines()[-1]
        for length in range(1, len(last)):
            result = report(input=whole + last[:length])
            assert (causes(result), result["lines_passed_over"]) == (expected, 1), last[:length]


@test("none")
def times_that_a_tool_rewrote_are_read():
    for time in ("2026-03-01 10:00:00Z", "2026-03-01T12:30:00+02:30", "2026-03-01T08:30:00.0-0130"):
        first = report(input=line(time=time))["runs"][0]["first"]
        assert first["time"] == "2026-03-01T10:00:00.000000Z"


@test("none")
def it_says_what_it_passed_over():
    newer = line(v=2)
    done = cudalog("report", input=f"other\n\n{'x' * (1 << 20)}y\n{newer}{line()[:50]}{line()}")
    assert "1 CUDA error" in done.stdout
    assert "passed over 3 lines with no whole record" in done.stderr
    assert "1 line over 1 MB" in done.stderr
    assert "1 line from a newer cudalog" in done.stderr


@test("none")
def a_file_with_no_record_gets_a_message():
    Path("empty").touch()
    Path("good").write_text(line())
    done = cudalog("report", "empty", status=1)
    assert (done.stdout, done.stderr[:31]) == ("", "cudalog: empty: no record found")
    assert "empty: no record found" in cudalog("report", "empty", "good").stderr
    done = cudalog("report", "gone", "good", status=1)
    assert "gone: No such file" in done.stderr
    assert "1 CUDA error" in done.stdout
    assert cudalog("report", input=line("start")).stdout == "No CUDA errors in 1 process\n"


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
    assert "First to fail, with cause 1: b, at 06:02:04.001\nThe order is unsure" in shown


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
def records_that_jq_or_a_collector_reshaped_are_read():
    records = [json.loads(row) for row in read(FORMATS / "v1.jsonl").splitlines()]
    expected = cudalog("report", FORMATS / "v1.jsonl").stdout
    for text in (
        "\n".join(json.dumps(record, indent=2, sort_keys=True) for record in records),
        json.dumps(records),
        json.dumps([{"jsonPayload": record} for record in records], indent=2),
    ):
        assert cudalog("report", input=text).stdout == expected


@test("none")
def a_kind_that_is_not_known_is_passed_over():
    result = report(input=line() + line("heartbeat", text="Returning 1 (CUDA_ERROR_X) from cuB"))
    assert (result["errors"], result["lines_passed_over"]) == (1, 1)


@test("none")
def a_folder_is_read_with_its_subfolders():
    os.makedirs("job/node1")
    os.makedirs("job/.git")
    os.mkfifo("job/pipe")
    os.symlink("..", "job/node1/loop")
    os.symlink(ACTOR, "job/program")
    Path("job/notes.txt").write_text("nothing here\n")
    Path("job/.git/old").write_text(process(2, {}))
    Path("job/rank0.log").write_text(as_driver_log("mistake-grid_z"))
    Path("job/node1/rank1.jsonl.gz").write_bytes(gzip.compress(process(1, {}).encode()))
    done = cudalog("report", "job", "job/rank0.log")
    assert done.stdout.startswith("2 CUDA errors in 2 processes")
    assert done.stderr == "cudalog: passed over 1 line with no whole record\n"
    os.mkdir("empty")
    assert "empty: no record found" in cudalog("report", "empty", status=1).stderr


@test("none")
def what_cannot_be_unpacked_gets_a_message():
    log = "".join(line(sequence=n, cause=f"cause {n * n}") for n in range(1, 3000)).encode()
    packed = gzip.compress(log)
    Path("cut.gz").write_bytes(packed[: len(packed) // 2])
    Path("log.xz").write_bytes(lzma.compress(log))
    done = cudalog("report", "cut.gz", status=1)
    assert "cut.gz: the gzip data is cut short" in done.stderr
    assert "1. cuA failed with BAD (1): cause 1\n" in done.stdout
    assert "log.xz: compressed with xz" in cudalog("report", "log.xz", status=1).stderr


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
    return os.read(ours, 1 << 16).decode()


@test("none")
def a_terminal_gets_colour_and_wrapped_hints():
    Path("log").write_text(line(code=700))
    hint = report("log")["runs"][0]["causes"][0]["hint"]
    assert "\033[1;31m1. cuA failed" in on_a_terminal("report", "log")
    plain = on_a_terminal("report", "log", env={"NO_COLOR": 1})
    assert "\033" not in plain
    assert max(map(len, plain.splitlines())) <= 80 < len(hint)
    assert hint in " ".join(plain.split())
    assert f"   Hint: {hint}\n" in cudalog("report", "log").stdout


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
