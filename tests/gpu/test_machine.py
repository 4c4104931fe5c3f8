"""A real GPU, with a set-up that is broken for one process. Each test prints what a user sees."""

import json
import os
import shutil
import tempfile
from pathlib import Path

from harness import (
    BUILD,
    SOURCE,
    built,
    cudalog,
    read,
    ready,
    report,
    require_gpu,
    run,
    skip,
    started,
    test,
)
from on_gpu import line_with

PROGRAM = BUILD / "tests/gpu/on_machine"
GIB = 1 << 30

# Runs the rest with a /dev of its own, which lacks the device $0, and in which none can be made.
WITHOUT_DEVICE = """
set -e
mkdir -p dev
mount --rbind /dev dev
mount -t tmpfs none /dev
for path in dev/nvidia* dev/null; do
    if [ -c "$path" ] && [ "$path" != "dev/$0" ]; then
        touch "/$path"
        mount --bind "$path" "/$path"
    fi
done
mount -o remount,ro /dev
exec "$@"
"""


def require_program():
    require_gpu()
    if not PROGRAM.exists():
        skip("it needs the CUDA toolkit's nvcc")


def failed(case, *flags, under=()):
    require_program()
    folder = Path(tempfile.mkdtemp(dir="."))
    flags = ("--quiet", "--call-sites", f"--json={folder}/%p.jsonl", *flags)
    done = run(*under, built("cudalog"), "run", *flags, PROGRAM, case, status=1)
    print(f"$ {case}: {done.stdout}{done.stderr}")
    return " ".join(done.stderr.split()), folder


def cause_of(case, *flags, under=()):
    _, folder = failed(case, *flags, under=under)
    return report(folder)["runs"][0]["causes"][0]


def checkup(*flags, under=(), status=0):
    command = (*under, built("cudalog"), "doctor", *flags)
    print(run(*command, status=None).stdout)
    return json.loads(run(*command, "--json", status=status).stdout)


def both_find(words, *under):
    assert words in failed("starts", under=under)[0].partition("Found: ")[2]
    assert words in checkup("--strict", under=under, status=1)["problems"][0]


def require_one_gpu():
    require_program()
    if len(json.loads(cudalog("doctor", "--json").stdout)["gpus"]) != 1:
        skip("it needs a machine with just one GPU")


def require_kernels_log():
    require_program()
    try:
        os.close(os.open("/dev/kmsg", os.O_RDONLY))
    except OSError:
        skip("the kernel's log may not be read")


@test("gpu")
def a_healthy_machine_passes():
    require_program()
    result = checkup("--strict", PROGRAM)
    assert result["starts"]
    assert result["problems"] == []
    assert all(gpu["healthy"] and gpu["total_bytes"] > GIB for gpu in result["gpus"])
    assert cudalog("run", PROGRAM, "starts").stderr == ""


@test("gpu")
def each_bad_value_of_visible_devices():
    require_one_gpu()
    for value, words in (
        ("", "hides every GPU"),
        ("-1", "hides every GPU"),
        ("1", "one GPU, numbered 0"),
        ("0,0", "names 0 twice"),
        ("gpu0", "neither a number nor a UUID"),
        ('"0"', "the inner quotes"),
        ("GPU-1234", "is not the UUID"),
    ):
        both_find(words, "env", f"CUDA_VISIBLE_DEVICES={value}")
    assert cudalog("run", PROGRAM, "starts", env={"CUDA_VISIBLE_DEVICES": "0, 1"}).stderr == ""


@test("gpu")
def a_device_that_is_not_there():
    require_one_gpu()
    assert "This process sees one GPU, numbered 0" in cause_of("second_device")["diagnosis"]


@test("gpu")
def a_libcuda_older_than_the_kernel_module():
    require_program()
    older = Path(os.environ["CUDALOG_TEST_DEPS"]) / "driver-12.9/cuda-compat"
    if not older.exists():
        skip("the 12.9 driver is not installed")
    under = ("env", f"LD_LIBRARY_PATH={older.resolve()}")
    both_find("compat folder is stale", *under)
    assert "Update the driver" not in failed("starts", under=under)[0]
    shutil.copy(older / "libcuda.so.1", ".")
    under = ("env", f"LD_LIBRARY_PATH={Path.cwd()}")
    both_find("libcuda.so.1), but the kernel module is", *under)
    assert "Update the driver" not in failed("starts", under=under)[0]


@test("gpu")
def each_missing_device_file():
    require_one_gpu()
    namespace = ("unshare", "-m" if os.getuid() == 0 else "-rm")
    if run(*namespace, "true", status=None).returncode != 0:
        skip("it needs a mount namespace")
    minor = json.loads(cudalog("doctor", "--json").stdout)["survey"]["gpus"][0]["minor"]
    for name in ("nvidia-uvm", "nvidiactl", f"nvidia{minor}"):
        both_find(f"/dev/{name} is missing", *namespace, "sh", "-c", WITHOUT_DEVICE, name)


@test("gpu")
def limits_that_are_too_low():
    require_program()
    both_find("(ulimit -v)", "prlimit", "--as=4000000000")
    both_find("(ulimit -n)", "prlimit", "--nofile=20")
    assert len(checkup(under=("prlimit", "--nofile=20"))["gpus"]) == len(checkup()["gpus"])


@test("alone")
def a_neighbour_that_holds_the_memory():
    require_program()
    with started(PROGRAM, "holds") as neighbour:
        pid = ready(neighbour)
        (gpu,) = cause_of("fills")["memory"]["gpus"]
    (other,) = gpu["others"]
    assert (other["pid"], other["program"]) == (pid, PROGRAM.name)
    assert other["bytes"] > gpu["total_bytes"] - 6 * GIB


@test("gpu")
def pinned_memory_gets_the_hosts_figures():
    memory = cause_of("pins")["memory"]
    assert "gpus" not in memory
    assert memory["host"]["total_bytes"] > GIB


@test("alone")
def a_faults_xid_is_heard():
    cause = cause_of("null_pointer")
    assert (cause["xid"]["number"], cause["blame"]) == (31, "program")


@test("gpu")
def a_faults_address_is_null_or_the_hosts():
    require_kernels_log()
    assert cause_of("null_pointer")["xid"]["null"]
    assert "host_mapping" in cause_of("host_pointer")["xid"]


@test("gpu")
def a_faults_address_is_by_a_tracked_allocation():
    require_kernels_log()
    source = read(SOURCE / "tests/gpu/on_machine.cu")
    for case, words, marks in (
        ("overruns", "just past the end", ["// overrun"]),
        ("uses_freed", "inside argument 1's memory", ["// made", "// freed"]),
    ):
        said, _ = failed(case, "--track")
        assert words in said
        assert all(f"on_machine.cu:{line_with(mark, source)}" in said for mark in marks)
