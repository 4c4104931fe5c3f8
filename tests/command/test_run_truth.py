"""cudalog run says when it could not watch, and keeps its folder small."""

import os
import re
import resource
import shutil
import sys
from pathlib import Path

from harness import ACTOR, FAIL_SENTENCE, INJECT, built, cudalog, run, test

os.environ["CUDALOG_RULES"] = "cuInit"  # which fails on a machine with no GPU

MB = 10**6


def words(done):
    return " ".join(done.stderr.split())


def file_size_limit(size):
    """To a writer, it is a disk that fills."""
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


@test("standin")
def a_log_that_could_not_be_written_fails_error_exitcode():
    # No room for the start line, and room for that but for no incident.
    for size in (0, 400):
        command = ("run", "--quiet", "--error-exitcode=42", ACTOR, "init", "fail")
        said = words(cudalog(*command, preexec_fn=file_size_limit(size), status=42))
        assert "could not write its log" in said
        assert "File too large" in said
        assert "nothing was watched" not in said.lower()


@test("standin")
def a_lost_log_is_told_without_the_flag_too():
    done = cudalog("run", ACTOR, "init", "fail", preexec_fn=file_size_limit(0))
    assert "could not write its log" in words(done)


@test("standin")
def a_folder_that_was_removed_is_a_loss():
    script = f'"{ACTOR}" init fail; rm -r "$CUDALOG_RUN_DIR"'
    assert "was removed" in words(
        cudalog("run", "--error-exitcode=9", "sh", "-c", script, status=9)
    )


@test("standin")
def a_missing_end_line_is_no_loss():
    script = f'"{ACTOR}" init raise=9; "{ACTOR}" init'
    done = cudalog("run", "--error-exitcode=9", "sh", "-c", script)
    assert "cudalog" not in done.stderr


FLOOD = """
import ctypes, os, sys
cuda = ctypes.CDLL("libcuda.so.1")
cuda.cuInit(0)
last = b"Returning 1 (CUDA_ERROR_INVALID_VALUE) from cuMemAlloc_v2"
for n in range(200_000):
    for line in (b"Cause %d" % (n % int(sys.argv[1])), last):
        cuda.standin_log(0, line, ctypes.c_size_t(len(line)))
print(sum(entry.stat().st_size for entry in os.scandir(os.environ["CUDALOG_RUN_DIR"])), flush=True)
os._exit(0) if sys.argv[2] == "_exit" else None
"""


@test("standin")
def a_flood_of_many_kinds_leaves_a_small_log_and_an_exact_count():
    for kinds in ("65", "200000"):
        done = cudalog("run", "--quiet", sys.executable, "-c", FLOOD, kinds, "exit")
        assert int(done.stdout) < 10 * MB
        assert re.search(r"cudalog: 200,?000 CUDA errors", done.stderr), done.stderr


@test("standin")
def a_count_that_was_cut_short_says_at_least():
    done = cudalog("run", "--quiet", sys.executable, "-c", FLOOD, "1", "_exit")
    count = int(re.search(r"at least (\d+)", words(done), re.IGNORECASE)[1])
    assert 100_000 <= count <= 200_000  # it is told each time that it doubles


@test("any")
def a_failure_with_nothing_watched_says_what_to_try():
    said = words(cudalog("run", ACTOR, "fail", "exit=1", status=1))
    assert "nothing was watched" in said
    assert re.search(r"driver is for CUDA 1\d\.\d", said)
    assert "--attach preload" in said
    assert cudalog("run", ACTOR, "fail").stderr == ""
    assert cudalog("run", ACTOR, "init", "exit=1", status=1).stderr == ""


@test("none")
def with_no_driver_it_says_so():
    said = words(cudalog("run", "false", status=1))
    assert "install the NVIDIA driver" in said
    assert "--attach" not in said


@test("any")
def preloading_hears_what_injection_cannot():
    # One never calls cuInit, like a runtime that finds the driver too old. One is like nsys.
    taker = ("env", "CUDA_INJECTION64_PATH=/opt/profiler.so", ACTOR, "init", "fail")
    for command in ((ACTOR, "fail"), taker):
        assert cudalog("run", *command).stderr == ""
        assert f"1. {FAIL_SENTENCE}" in cudalog("run", "--attach=preload", *command).stderr


def install_at(folder):
    folder.mkdir(parents=True)
    shutil.copy(INJECT, folder)
    return shutil.copy(built("cudalog"), folder)


@test("any")
def a_very_long_install_path_is_watched_or_refused():
    deep = Path(*["d" * 200] * 6)  # the driver stops at 1023 bytes
    command = install_at(deep)
    assert FAIL_SENTENCE in run(command, "run", ACTOR, "init", "fail").stderr
    assert "1023" in run(command, "run", "--attach=injection", "true", status=125).stderr
    assert "move cudalog" in run(install_at(deep / "a b"), "run", "true", status=125).stderr


@test("standin")
def frames_all_shows_the_frames_that_are_not_the_users():
    assert "libc" not in cudalog("run", ACTOR, "init", "fail").stderr.partition("through")[0]
    assert "_start" in cudalog("run", "--frames", "all", ACTOR, "init", "fail").stderr
