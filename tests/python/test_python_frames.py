"""Python frames in call sites, from programs that know nothing of cudalog."""

import json
import os
import sys
from pathlib import Path

from harness import BUILD, INJECT, SOURCE, built, json_lines, read, run, test, tool

sys.path.insert(0, str(SOURCE / "tests/python"))
from interpreters import DEPS, HERE, NEWEST, OLDEST, installed_versions, python  # noqa: E402

MOST_FRAMES = 128
WALKED = 3  # the exit status of an impostor whose stack was asked for
FAIL = "import ctypes; fail = ctypes.CDLL('libcuda.so.1').cuLogsUnregisterCallback\n"


def watch(*command, **variables):
    """Runs with cudalog preloaded, so it starts before Python. Gives each incident's frames."""
    Path("log.jsonl").unlink(missing_ok=True)
    outputs = {"CUDALOG_JSON": "log.jsonl", "CUDALOG_CALL_SITES": 1, "CUDALOG_STDERR": 0}
    done = run(*command, env={"LD_PRELOAD": INJECT, "PYTHONUTF8": 1, **outputs, **variables})
    incidents = [line for line in json_lines("log.jsonl") if line["kind"] == "incident"]
    return done, [incident.get("python_frames", []) for incident in incidents]


def expect_true_stacks(*places, versions=None):
    for version in versions or installed_versions():
        done, stacks = watch(python(version), HERE / "stacks.py", *places)
        expected = [json.loads(line)[:MOST_FRAMES] for line in done.stdout.splitlines()]
        assert len(stacks) == len(expected) > 0, (version, len(stacks), len(expected))
        for ours, theirs in zip(stacks, expected):
            assert ours == theirs, (version, ours, theirs)


def expect_no_frames(interpreter, **variables):
    _, stacks = watch(interpreter, HERE / "stacks.py", "lock_held_and_released", **variables)
    assert stacks == [[]] * 4


@test("standin")
def layouts_match_each_versions_headers():
    for version in installed_versions():
        headers = DEPS / f"python-{version}/include/python{version}"
        run(tool("cc"), f"-I{SOURCE}/src", "-isystem", headers, HERE / "layout.c", "-o", "layout")
        layout = run("./layout").stdout
        assert layout and layout in read(SOURCE / "src/library/os/linux/python_layouts.h")


@test("real")
def through_a_real_driver():
    expect_true_stacks("lock_held_and_released", versions=(OLDEST, NEWEST))


@test("standin")
def with_the_lock_held_and_released_and_other_threads_busy():
    expect_true_stacks("lock_held_and_released", "threads")


@test("standin")
def in_generators_and_coroutines():
    expect_true_stacks("generators", "coroutines")


@test("standin")
def in_constructors_destructors_and_under_a_tracer():
    expect_true_stacks("calls_through_c", "traced")


@test("standin")
def a_backward_pass_goes_on_with_the_thread_that_waits():
    expect_true_stacks("backward_pass")


@test("standin")
def in_a_forked_child():
    expect_true_stacks("forked_child")


@test("standin")
def with_names_that_are_not_ascii():
    expect_true_stacks("odd_names")


@test("standin")
def deep_recursion_keeps_the_innermost():
    expect_true_stacks("deep_recursion")


@test("standin")
def while_the_interpreter_starts_and_ends():
    Path("sitecustomize.py").write_text(FAIL + "fail(None)")
    code = """
import atexit, sys
from sitecustomize import fail
atexit.register(lambda: fail(None))
class Last:
    def __del__(self, fail=fail):
        fail(None)
last = Last()
"""
    for version in installed_versions():
        _, (starting, exiting, ending) = watch(python(version), "-c", code, PYTHONPATH=os.getcwd())
        assert (Path(starting[0]["file"]).name, starting[0]["line"]) == ("sitecustomize.py", 2)
        assert exiting == [{"file": "<string>", "line": 4, "function": "<lambda>"}]
        assert ending == []


@test("standin")
def threads_that_fail_while_their_frames_are_freed():
    code = """
import threading
def flood(depth):
    while depth == 0:
        fail(None)
        started.set()
    flood(depth - 1)
started = threading.Event()
for _ in range(4):
    threading.Thread(target=flood, args=(100,), daemon=True).start()
started.wait()
"""
    for version in installed_versions():
        for _ in range(8):
            _, stacks = watch(python(version), "-c", FAIL + code)
            assert {stack[100]["function"] for stack in stacks if stack} == {"flood"}


@test("standin")
def embedded_and_loaded_later_in_private():
    code = "def load():\n import failing_module\ntry:\n load()\nexcept SystemError:\n pass"
    for version in installed_versions():
        home = DEPS / f"python-{version}"
        if version == NEWEST:  # whose package has no shared library
            continue
        command = (built("tests/python/python_host"), home / f"lib/libpython{version}.so", code)
        _, stacks = watch(*command, PYTHONHOME=home, PYTHONPATH=BUILD / "tests/python")
        assert stacks[:3] + stacks[4:] == [[]] * 5
        assert stacks[3][-2:] == [
            {"file": "<string>", "line": 2, "function": "load"},
            {"file": "<string>", "line": 4, "function": "<module>"},
        ]


@test("standin")
def none_unless_a_route_asks():
    expect_no_frames(python(NEWEST), CUDALOG_CALL_SITES=0)


@test("standin")
def none_from_a_free_threaded_build():
    expect_no_frames(python("free-threaded"))


@test("standin")
def none_from_a_debug_build():
    interpreter = python("debug", "usr/bin/python3.11d")
    modules = interpreter.parents[1] / "lib/python3.11/lib-dynload"
    expect_no_frames(interpreter, PYTHONHOME="/usr", PYTHONPATH=modules)


@test("standin")
def none_from_pypy():
    expect_no_frames(python("pypy"))


def impostor(version, status):
    variables = {"LD_PRELOAD": INJECT, "CUDALOG_CALL_SITES": 1}
    run(built("tests/python/python_impostor"), f"{version} (main)", status=status, env=variables)


@test("standin")
def frames_that_were_unmapped_do_no_harm():
    for version in ("3.9.0", "3.12.4", "3.13.1+", "3.14.0rc2"):
        impostor(version, WALKED)


@test("standin")
def none_from_a_version_that_is_not_known():
    for version in ("3.8.18", "3.16.0", "3.90.0", "4.9.0", "3.15.0b1", "3.10.5+cinder", ""):
        impostor(version, 0)
