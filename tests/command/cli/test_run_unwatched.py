"""cudalog run says when it could not watch, and keeps its folder small."""

import os
import re
import resource
import shutil
import subprocess
import sys
from pathlib import Path

from harness import (
    ACTOR,
    FAIL_SENTENCE,
    INJECT,
    built,
    cudalog,
    proceed,
    ready,
    run,
    started,
    test,
    tool,
)

os.environ["CUDALOG_RULES"] = "cuInit"  # which fails on a machine with no GPU

MB = 10**6
ALL_ROUTINE = {"CUDALOG_RULES": "cu*"}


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
def a_process_with_no_free_descriptor_tells_of_its_loss():
    code = """
import ctypes, os, resource
cuda = ctypes.CDLL("libcuda.so.1")
cuda.cuInit(0)
os.closerange(3, 4096)
resource.setrlimit(resource.RLIMIT_NOFILE, (3, 3))
cuda.cuLogsUnregisterCallback(None)
print(os.getpid())
"""
    done = cudalog("run", "--error-exitcode=9", sys.executable, "-c", code, status=9)
    assert f"process {int(done.stdout)} could not write its log" in words(done)
    assert "Too many open files" in words(done)


@test("standin")
def a_json_log_that_could_not_be_written_fails_error_exitcode():
    for path, reason in (("absent/log.jsonl", "No such file"), ("/dev/full", "No space left")):
        done = cudalog("run", "--error-exitcode=9", "--json", path, ACTOR, "init", status=9)
        assert f"could not write its --json log ({reason}" in words(done)
    assert not cudalog("run", "--error-exitcode=9", "--json", "log.jsonl", ACTOR, "init").stderr


@test("standin")
def so_does_a_text_log():
    for path, reason in (("absent/log", "No such file"), ("/dev/full", "No space left")):
        flags = ("--error-exitcode=9", "--routine", "--file", path)
        done = cudalog("run", *flags, ACTOR, "init", "fail", env=ALL_ROUTINE, status=9)
        assert f"could not write its --file log ({reason}" in words(done)
    cudalog("run", "--error-exitcode=9", "--file=log", ACTOR, "init", "fail", env=ALL_ROUTINE)


@test("standin")
def a_json_log_that_is_lost_midway_fails_error_exitcode():
    Path("logs").mkdir()
    command = ("run", "--error-exitcode=9", "--json", "logs/log.jsonl", ACTOR, "init", "wait")
    with started(built("cudalog"), *command, stderr=subprocess.PIPE) as job:
        ready(job)
        shutil.rmtree("logs")
        proceed(job)
        assert job.wait() == 9
        assert "--json log" in " ".join(job.stderr.read().split())


@test("standin")
def a_cleaner_of_old_files_does_not_fail_a_healthy_run():
    old = r"\( -mtime +1 -o -atime +1 \)"
    script = f'"{ACTOR}" init; find "$CUDALOG_RUN_DIR" {old} -delete'
    assert cudalog("run", "--error-exitcode=9", "sh", "-c", script).stderr == ""
    # systemd-tmpfiles passes over a folder that it cannot lock.
    cleaner = f'sleep 0.3; {tool("flock")} -n -E 5 "$CUDALOG_RUN_DIR" true'
    for closed in ("", "<&- >&-"):
        run("sh", "-c", f'"$0" run sh -c "$1" {closed}', built("cudalog"), cleaner, status=5)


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
        assert re.search(r"\n200,?000 CUDA errors", done.stderr), done.stderr


@test("standin")
def a_count_that_was_cut_short_says_at_least():
    done = cudalog("run", "--quiet", sys.executable, "-c", FLOOD, "1", "_exit")
    count = int(re.search(r"at least (\d+)", words(done), re.IGNORECASE)[1])
    assert 100_000 <= count <= 200_000  # it is told each time that it doubles


@test("any")
def a_failure_with_nothing_watched_says_so():
    said = words(cudalog("run", ACTOR, "fail", "exit=1", status=1))
    assert said.startswith("cudalog: nothing was watched")
    assert "nsys" not in said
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
        assert f"cudalog: {FAIL_SENTENCE}" in cudalog("run", "--attach=preload", *command).stderr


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
