"""cudalog under tight limits, and over processes that leave its user or its pid namespace."""

import ctypes
import os
import re
import resource
import shutil
import socket
import sys
from pathlib import Path

from harness import (
    ACTOR,
    FAIL_SENTENCE,
    INJECT,
    SOURCE,
    built,
    cudalog,
    json_lines,
    report,
    run,
    skip,
    test,
    tool,
)
from live_jobs import waiter
from machines import checkup, gpu, make_machine

os.environ["CUDALOG_RULES"] = "cuInit"  # which fails on a machine with no GPU

KIB = 1024
SANDBOX = "unshare --map-root-user --pid --fork"
AS_NOBODY = ("--reuid=65534", "--regid=65534", "--clear-groups")


def limited(kind, size):
    return {"preexec_fn": lambda: resource.setrlimit(kind, (size, size))}


@test("any")
def every_command_works_under_a_small_stack_or_little_data():
    log = SOURCE / "tests/printed/watchdog.log"
    for kind, size in ((resource.RLIMIT_STACK, 64 * KIB), (resource.RLIMIT_DATA, 30000 * KIB)):
        limit = limited(kind, size)
        said = cudalog("run", "--quiet", ACTOR, "init", "fail", **limit).stderr
        assert f"cudalog: {FAIL_SENTENCE} (the program survived it)\n   at fail_call (" in said
        assert cudalog("report", log, **limit).stdout == cudalog("report", log).stdout
        assert FAIL_SENTENCE in cudalog("doctor", **limit).stdout
        with waiter("sleep") as process:
            assert "at in_sleep (" in cudalog("inspect", str(process.pid), **limit).stdout


@test("standin")
def a_driver_that_fails_for_little_data_is_not_called_sick():
    make_machine(gpu())
    limit = limited(resource.RLIMIT_DATA, 30000 * KIB)
    for env in ({"STANDIN_DEVICES": "crash"}, {"STANDIN_DEVICES": "2"}, {"STANDIN_INIT": 304}):
        (problem,) = checkup(env=env, **limit)["problems"]
        assert "only 29.3 MiB of data (ulimit -d)" in problem


@test("real")
def a_driver_that_has_no_room_is_not_called_missing():
    problem, *_ = checkup(status=1, **limited(resource.RLIMIT_AS, 60000 * KIB))["problems"]
    assert "it is there, but ulimit -v or -d leaves no room" in problem


@test("standin")
def the_program_keeps_its_own_limit():
    done = cudalog("run", "sh", "-c", "ulimit -s", **limited(resource.RLIMIT_STACK, 192 * KIB))
    assert done.stdout == "192\n"


def require_sandboxes():
    if run(*SANDBOX.split(), "--mount-proc", "true", status=None).returncode != 0:
        skip("this user may make no namespaces")


@test("any")
def workers_in_pid_namespaces_of_their_own_are_told_apart():
    require_sandboxes()
    # A real driver does not start with another namespace's /proc.
    ways = (
        ("--mount-proc", "")
        if os.environ["CUDALOG_TEST_DRIVER"] == "standin"
        else ("--mount-proc",)
    )
    for number, flags in enumerate(ways):
        worker = f"{SANDBOX} {flags} sh -c 'sleep 0.5 | exec {ACTOR} init fail=2 wait exit=$0' $s"
        script = f"for s in 0 0 4; do {worker} & done; wait; exit 4"
        logs = (f"--json={number}.jsonl", f"--file={number}.log")
        said = cudalog("run", "--quiet", *logs, "sh", "-c", script, status=4).stderr
        assert "6 times in 3 processes" in said
        assert "exit status 4)" in " ".join(said.split())
        assert len({line["pid"] for line in json_lines(f"{number}.jsonl")}) == 1
        for paths in ([f"{number}.jsonl"], [f"{number}.log"], Path().glob(f"{number}.*")):
            result = report(*paths)
            assert (result["errors"], result["processes"]) == (6, 3)


@test("standin")
def workers_with_one_pid_make_their_files_side_by_side():
    """Each tries the log's folder, and replaces the textfile, with a file of a name of its own."""
    require_sandboxes()
    libc, in_create = ctypes.CDLL(None), 0x100
    watch = libc.inotify_init()
    libc.inotify_add_watch(watch, b".", in_create)
    script = f"for s in 1 2; do {SANDBOX} --mount-proc {ACTOR} init; done"
    cudalog("run", "--file=log", "--metrics=metrics.prom", "sh", "-c", script)
    names = re.findall(rb"(?:log|prom)\.tmp[^\0]*", os.read(watch, 1 << 16))
    assert len(set(names)) == len(names) >= 4


@test("standin")
def only_a_sandbox_gets_a_name_of_its_own():
    require_sandboxes()
    run(*SANDBOX.split(), "--mount-proc", built("cudalog"), "run", "--json=a", ACTOR, "init")
    cudalog("run", "--json=b", *SANDBOX.split(), ACTOR, "init")
    assert {line["host"] for line in json_lines("a")} == {socket.gethostname()}
    (name,) = {line["host"] for line in json_lines("b")}
    assert name.rstrip("0123456789") == socket.gethostname().partition(".")[0] + "+"


@test("standin")
def nccls_line_from_a_sandbox_is_its_processs():
    require_sandboxes()
    cudalog("run", "--json=log", *SANDBOX.split(), ACTOR, "init", "fail")
    Path("out").write_text(f"{socket.gethostname()}:1:1 [0] init.cc:8 NCCL WARN Duplicate GPU\n")
    assert report("log", "out")["processes"] == 1


def open_to_all():
    """Copies what another user's process needs to where it may read it. Gives the command."""
    if os.geteuid() != 0:
        skip("only root can change user")
    Path().chmod(0o755)
    for path in (INJECT, ACTOR, Path(os.environ["LD_LIBRARY_PATH"]) / "libcuda.so.1"):
        shutil.copy(path, ".")
    os.environ["LD_LIBRARY_PATH"] = os.getcwd()
    return shutil.copy(built("cudalog"), ".")


def as_nobody(*steps):
    return (tool("setpriv"), *AS_NOBODY, "./actor", "init", *steps)


@test("standin")
def a_process_that_changes_user_is_watched_all_the_same():
    command = (open_to_all(), "run", "--quiet", "--error-exitcode=9")
    os.umask(0o077)
    assert f"cudalog: {FAIL_SENTENCE}" in run(*command, *as_nobody("fail"), status=9).stderr
    assert run(*command, *as_nobody()).stderr == ""
    assert "killed by SIGKILL" in run(*command, *as_nobody("raise=9"), status=-9).stderr
    said = run(*command, "--json=log", *as_nobody(), status=9).stderr
    assert "could not write its --json log (Permission denied)" in " ".join(said.split())
    later = "from ctypes import *; import os; c = CDLL('libcuda.so.1'); c.cuInit(0); "
    later += "os.setuid(65534); os.fork() or c.cuLogsUnregisterCallback(None) and os._exit(0); "
    assert (
        FAIL_SENTENCE in run(*command, sys.executable, "-c", f"{later}os.wait()", status=9).stderr
    )


@test("standin")
def one_that_cannot_be_watched_is_told_of():
    command = (open_to_all(), "run", "--quiet")
    Path("private").mkdir(0o700)
    private = {"TMPDIR": Path("private").resolve()}
    script = f"./actor init; {' '.join(as_nobody())} $0"
    said = run(*command, "sh", "-c", script, "fail=3", env=private).stderr
    assert said.count("has changed user has a CUDA error, and is left out") == 1
    assert run(*command, "sh", "-c", script, "init", env=private).stderr == ""
    Path(INJECT.name).chmod(0o700)
    said = run(*command, "--error-exitcode=9", *as_nobody("fail"), status=9).stderr
    assert "A process that changes user may not read" in " ".join(said.split())


@test("standin")
def other_users_can_neither_find_the_folder_nor_misdirect_the_command():
    command = open_to_all()
    Path("secret.jsonl").write_text((SOURCE / "tests/formats/v1.jsonl").read_text())
    script = """cd "$CUDALOG_RUN_DIR" && ! ls .. && ! rm -f observed.jsonl intact &&
        ln -s "$OLDPWD/secret.jsonl" link.jsonl && mkfifo pipe.jsonl"""
    said = run(command, "run", tool("setpriv"), *AS_NOBODY, "sh", "-c", script).stderr
    assert "cudalog: " not in said
