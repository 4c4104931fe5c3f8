"""cudalog report, on files as people keep them."""

import gzip
import json
import lzma
import os
from pathlib import Path

from harness import (
    ACTOR,
    SOURCE,
    cudalog,
    read,
    report,
    test,
)
from saved_logs import as_driver_log, causes, line, process

FORMATS = SOURCE / "tests/formats"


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
    "srun": each_line(lambda row: f" 3: {row}"),
    "kubernetes": each_line(lambda row: f"2026-03-01T10:00:00.1Z stderr F {row}"),
    "syslog": each_line(lambda row: f'Mar  1 10:00:00 h app[7]: {{"pod":"x"}} {row}'),
    "docker": each_line(lambda row: json.dumps({"log": row + "\n", "stream": "stderr"})),
    "colour": each_line(lambda row: row.replace(" ERROR ", " \033[1;31mERROR\033[0m ")),
    "no-break spaces": lambda text: text.replace(" ", "\xa0").encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
    "gzip of utf-16": lambda text: gzip.compress(text.encode("utf-16")),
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
def a_launchers_prefix_adds_only_who_printed_the_line():
    prefixes = {
        "[rank3]: ": {"rank": 3},
        "[rank1]:[rank3]: ": {"rank": 3},
        "[default1]:": {"local_rank": 1},
        "[3] ": {"rank": 3},
        "[1,3]<stderr>:": {"rank": 3},
        "[3]<stderr>: ": {"rank": 3},
        "[1,3][node1:4242]<stderr>: ": {"rank": 3},
        "[Sun Mar  1 10:00:00 2026][prterun-node1-77@1,3]<stdout>: ": {"rank": 3},
        "(pid=123) ": {"prefix": "pid=123"},
        "(Worker pid=7, ip=10.0.0.1) ": {"prefix": "Worker pid=7, ip=10.0.0.1"},
    }
    driver = as_driver_log("torch-failures")
    for prefix, who in prefixes.items():
        add = each_line(lambda row, prefix=prefix: prefix + row)
        for ours in (read(FORMATS / "v1.jsonl"), read(FORMATS / "v1.log")):
            assert report(input=add(ours).decode()) == report(input=ours), prefix
        clean, prefixed = report(input=driver), report(input=add(driver).decode())
        assert causes(prefixed) == causes(clean)
        assert prefixed["runs"][0]["first"] == {**clean["runs"][0]["first"], **who}, prefix


@test("none")
def a_number_is_a_rank_only_among_other_numbers():
    log = as_driver_log("mistake-grid_z", " 3: ")
    assert report(input=log)["runs"][0]["failed_ranks"] == []
    assert report(input=log + " 0: step 12\n")["runs"][0]["failed_ranks"] == [3]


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
    assert done.stdout.startswith("cuA failed") and "times" not in done.stdout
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
    assert cudalog("report", "good", "good").stdout == cudalog("report", "good").stdout
    Path("junk").write_text("hello\n")
    assert cudalog("report", "junk", "junk", status=1).stdout == ""
    done = cudalog("report", "gone", "good", status=1)
    assert "gone: No such file" in done.stderr
    assert done.stdout.startswith("cuA failed")
    assert cudalog("report", input=line("start")).stdout == "No CUDA errors in 1 process\n"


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
    assert "cuLaunchKernel failed" in done.stdout and "cuA failed" in done.stdout
    assert report("job", "job/rank0.log")["errors"] == 2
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
    assert "cuA failed with BAD (1): cause 1" in done.stdout
    assert "log.xz: compressed with xz" in cudalog("report", "log.xz", status=1).stderr
