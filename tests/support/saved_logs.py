"""Makes the lines of saved logs, for the tests of cudalog report."""

import json
from datetime import datetime, timedelta

from harness import read, recording

ILLEGAL_ADDRESS = 700
ECC_UNCORRECTABLE = 214
CAPTURE_UNSUPPORTED = 900
CAPTURE_INVALIDATED = 901


def time_at(seconds):
    return f"{datetime(2026, 3, 1, 10) + timedelta(seconds=seconds):%Y-%m-%dT%H:%M:%S.%f}Z"


def line(kind="incident", seconds=0.0, **fields):
    usual = {"sequence": 1, "severity": "error", "api": "cuA", "code": 1, "code_name": "BAD"}
    record = {"v": 1, "kind": kind, "time": time_at(seconds), "host": "a", "pid": 5}
    return json.dumps({**record, **(usual if kind == "incident" else {}), **fields}) + "\n"


def text_line(
    tags, sentence="cuA failed with BAD (1)", seconds=0.0, who="a:5:5", mark="CUDA Driver"
):
    return f"{time_at(seconds)} {who} ERROR [{mark}] {tags} {sentence}\n"


def process(rank, *incidents, status=None, start=0.0, end=59.0, host="a", pid=None, **facts):
    """A whole process, which promises an end line. With no status, it was killed."""
    who = {"host": host, "pid": pid or 100 + rank, **({} if rank is None else {"rank": rank})}
    log = line("start", start, ends=True, **who, **facts)
    for number, incident in enumerate(incidents, 1):
        log += line(**{"sequence": number, "seconds": start + 1, **who, **incident})
    return log + ("" if status is None else line("end", end, status=status, **who))


def held(count, sequence, how="repeats of", **fields):
    text = f"held back {count} {how} #{sequence}: cuA failed with BAD (1)"
    return line("notice", **{"text": text, "count": count, **fields})


def causes(result):
    keys = ("text", "count", "follow_ons")
    return [[cause[key] for key in keys] for job in result["runs"] for cause in job["causes"]]


def recorded_lines(name):
    return [row.split("\t") for row in read(recording(name).partition("=")[2]).splitlines()]


def as_driver_log(name, prefix="", clock="06:02:04"):
    return "".join(
        f"{prefix}[{clock}.{n:03}][13979951509280{thread}][CUDA][{'EW'[int(level)]}] {text}\n"
        for n, (_, thread, level, text) in enumerate(recorded_lines(name))
    )
