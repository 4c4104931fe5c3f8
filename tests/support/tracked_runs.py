"""Runs Python programs on the stand-in GPU, under cudalog run --track."""

import sys
from pathlib import Path

from harness import BUILD, assert_report_agrees, built, cudalog, json_lines

WITHOUT_FRONT = ("env", "--unset=LD_PRELOAD")  # so the injected library turns to CUPTI


def standins():
    return {
        "LD_LIBRARY_PATH": built("tests/standin/with_gpu"),
        "PYTHONPATH": f"{Path('site-packages').resolve()}:{BUILD / 'python'}",
    }


def write_job(script):
    """Gives the command for it. Its helpers count as an installed package, not as its own."""
    Path("site-packages").mkdir(exist_ok=True)
    helpers = Path(__file__).with_name("standin_gpu.py")
    Path("site-packages", helpers.name).write_bytes(helpers.read_bytes())
    Path("job.py").write_text("import os, signal, sys, time; from standin_gpu import *" + script)
    return sys.executable, "job.py"


def track(script, *flags, env=None, status=0):
    """What the command printed. The log is log.jsonl."""
    Path("log.jsonl").unlink(missing_ok=True)
    command = ("run", "--track", "--call-sites", "--json=log.jsonl", *flags, *write_job(script))
    said = cudalog(*command, env={**standins(), **(env or {})}, status=status).stderr
    assert_report_agrees(said, *{"--frames=all"}.intersection(flags), "log.jsonl")
    return said


def logged(field):
    return [line[field] for line in json_lines("log.jsonl") if field in line]


def own_lines(caller):
    frames = caller.get("python_frames", ())
    return [frame["line"] for frame in frames if frame["file"].endswith("job.py")]
