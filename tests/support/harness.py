"""Runs one test of whole programs, in an empty folder: harness.py FILE NAME.

CTest sets the environment, with the test's driver on the library path.
"""

import json
import os
import re
import runpy
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["CUDALOG_TEST_BUILD"])
UNPACKED = Path(os.environ["CUDALOG_TEST_DEPS"]) / "debian/usr"
ACTOR = BUILD / "tests/actor"
LINKED = BUILD / "tests/actor_linked"
# The command, the injected library and python/ may come from a release instead of the build.
PRODUCTS = Path(os.environ.get("CUDALOG_TEST_PRODUCTS", BUILD))
INJECT = (PRODUCTS / "libcudalog-inject.so").resolve()

FAIL_CAUSE = "Callback handle cannot be NULL"
FAIL_SENTENCE = f"cuLogsUnregisterCallback failed with CUDA_ERROR_INVALID_VALUE (1): {FAIL_CAUSE}"


def test(_drivers):
    """Marks a test. tests/Suites.cmake reads these lines, as it does TEST in C."""
    return lambda function: function


def skip(reason):
    print(f"skipped: {reason}")
    sys.exit(77)


def missing(reason):
    if os.environ.get("CUDALOG_TEST_REQUIRE_ALL"):
        sys.exit(f"required, but {reason}")
    skip(reason)


def tool(name):
    folders = [os.environ["PATH"], "/usr/sbin", UNPACKED / "bin", UNPACKED / "sbin"]
    found = shutil.which(name, path=os.pathsep.join(map(str, folders)))
    return found or missing(f"{name} is not installed")


def built(path):
    """A program that the build leaves out where its dependencies are missing."""
    found = (folder / path for folder in (PRODUCTS, BUILD) if (folder / path).exists())
    return next(found, None) or missing(f"{path} was not built")


def recording(name):
    return f"replay={SOURCE}/tests/recordings/13.0/{name}.tsv"


def environment(variables):
    return {**os.environ, **{name: str(value) for name, value in (variables or {}).items()}}


def run(*command, status=0, env=None, **options):
    """Runs to the end, and checks the exit status unless `status` is None."""
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    done = subprocess.run(
        command, capture_output=True, encoding="utf-8", env=environment(env), check=False, **options
    )
    assert status in (None, done.returncode), (
        f"{command} gave {done.returncode}, not {status}:\n{done.stdout}\n{done.stderr}"
    )
    return done


def cudalog(*arguments, **options):
    return run(built("cudalog"), *arguments, **options)


def with_crashing_libdw():
    """Variables under which every line table stops the command, as a damaged one can."""
    order = os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"
    return {"LD_PRELOAD": BUILD / "tests/modules/libcrashing_libdw.so", "ASAN_OPTIONS": order}


def require_gpu():
    if cudalog("run", "--error-exitcode=1", ACTOR, "init", status=None).returncode != 0:
        skip("this machine has no GPU with a driver for CUDA 12.9 or later")


def report(*files, **options):
    return json.loads(cudalog("report", "--json", *files, **options).stdout)


def assert_report_agrees(said, *logs):
    """If `run` said a summary, then `report` on its --json log prints that one, and its notes.
    Only `report` tells of missing ranks, since `run` may have watched one host of several."""
    if "\n\ncudalog: " in "\n" + said:  # unlike a note, it follows an empty line
        later = re.sub("Missing, with no log: .*", "", cudalog("report", *logs).stdout)
        assert " ".join(said.replace("cudalog: ", "").split()).endswith(" ".join(later.split())), (
            f"run said:\n{said}\nand report:\n{later}"
        )


@contextmanager
def started(*command, env=None, **options):
    """A process that runs beside the test, and does not outlive it."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, **options}
    with subprocess.Popen(command, encoding="utf-8", env=environment(env), **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def ready(process):
    """Waits for an actor to reach a `wait` step, and gives its process id."""
    word, pid = process.stdout.readline().split()
    assert word == "ready"
    return int(pid)


def proceed(process):
    process.stdin.write("\n")
    process.stdin.flush()


def eventually(condition):
    deadline = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


def read(path):
    return Path(path).read_text(encoding="utf-8") if Path(path).exists() else ""


def json_lines(path):
    return [json.loads(line) for line in read(path).split("\n") if line]


def show_where_it_hangs(*_):
    print(cudalog("inspect", "--frames=all", str(os.getpid()), status=None).stdout, flush=True)


def main(path, name):
    if os.environ["CUDALOG_TEST_DRIVER"] == "gpu":  # where a hang is hard to bring about again
        signal.signal(signal.SIGALRM, show_where_it_hangs)
        signal.alarm(120)
    if reason := os.environ.get("CUDALOG_TEST_MISSING"):
        missing(reason)
    function = runpy.run_path(path)[name]
    with tempfile.TemporaryDirectory(prefix="cudalog-test-") as folder:
        os.chdir(folder)
        function()


if __name__ == "__main__":
    main(*sys.argv[1:])
