"""What a program's files need of NVIDIA's libraries, as doctor and run find it."""

import os
import re
import sys
from pathlib import Path

from harness import BUILD, cudalog, run, skip, test, tool
from machines import checkup, gpu, make_machine, words, write

PACKAGES = "venv/lib/python3/site-packages"
SYMBOL = "__nvJitLinkCreate_13_0"


def link(path, *flags, source=""):
    """A library that leaves a file behind if any of its code is run."""
    write(
        "a.c",
        source + 'int creat(); __attribute__((constructor)) void f(void) { creat("ran", 0600); }',
    )
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    own = ("-shared", "-fPIC", f"-Wl,-soname,{Path(path).name},--no-as-needed")
    run(tool("cc"), "a.c", *own, *flags, "-o", path)
    return str(Path(path).resolve())


@test("standin")
def what_binaries_need_and_what_is_there_instead():
    make_machine(gpu())
    needed = link("elsewhere/libcudnn.so.8")
    instead = link("venv/lib/libcudnn.so.9")
    helper = link("venv/lib/libhelper.so", needed)
    link("venv/module.so", helper, "-Wl,-rpath,$ORIGIN/lib")
    for given in ("venv", "venv/module.so", "venv/lib/libhelper.so venv/lib/libcudnn.so.9"):
        (problem,) = checkup("--strict", *given.split(), status=1)["problems"]
        assert problem.startswith(f"{helper} needs libcudnn.so.8, which the loader cannot find.")
        assert (
            given == "venv/module.so" or f"There is only venv/lib/{Path(instead).name}" in problem
        )
    path = f"{Path(needed).parent}:{os.environ['LD_LIBRARY_PATH']}"
    shown = cudalog("doctor", "--strict", "venv", env={"LD_LIBRARY_PATH": path}).stdout
    assert f"libcudnn.so.8 => {needed}" in words(shown)
    assert not Path("ran").exists()


@test("standin")
def a_binary_that_needs_a_newer_driver_and_files_that_are_none():
    make_machine(gpu())
    program = link("app/program.so", link("app/libcudart.so.13"), "-Wl,-rpath,$ORIGIN")
    write("app/notes.so", "no library")
    Path("app/cut.so").write_bytes(Path(program).read_bytes()[:200])
    Path("app/loop").symlink_to(".")
    os.mkfifo("app/pipe.so")
    assert checkup("--strict", "app")["problems"] == []
    (problem,) = checkup("app", env={"STANDIN_VERSION": 12090})["problems"]
    assert problem.startswith(f"{program} is built for CUDA 13, but the driver is for CUDA 12.9.")
    assert "No such file" in cudalog("doctor", "absent", status=2).stderr


@test("real")
def a_program_that_cannot_start_hears_of_its_own_libraries_too():
    make_machine(module=None, driver=os.environ["LD_LIBRARY_PATH"], error=9)
    write("main.c", "int main(void) { return 0; }")
    run(tool("cc"), "main.c", "-Wl,--no-as-needed", link("gone/libcudnn.so.8"), "-o", "app")
    said = words(cudalog("run", "./app", status=127).stderr)
    assert "Found: NVIDIA's kernel module is not loaded" in said
    assert re.search(r"Also found: \S*app needs libcudnn.so.8, which the loader cannot", said)


@test("standin")
def the_ptx_in_a_program_that_nvcc_built():
    program = BUILD / "tests/gpu/unmodified"
    if not program.exists():
        skip("it needs the CUDA toolkit's nvcc")
    make_machine(gpu())
    (problem,) = checkup(program, env={"STANDIN_VERSION": 11080}, status=1)["problems"]
    assert re.match(
        rf"{program} is built for CUDA 1[2-9], but the driver is for CUDA 11.8", problem
    )


def on_library_path(library):
    return {"LD_LIBRARY_PATH": f"{Path(library).parent}:{os.environ['LD_LIBRARY_PATH']}"}


def install_wheels(versioned=True):
    """cuSPARSE, the nvJitLink that goes with it, and an older one."""
    write("map", "libnvJitLink.so.13 { global: *; };")
    flags = ["-Wl,--version-script=map"] * versioned
    right = link(f"{PACKAGES}/nvidia/lib/libnvJitLink.so.13", *flags, source=f"int {SYMBOL};")
    uses = f"extern int {SYMBOL}; int *used = &{SYMBOL};"
    sparse = link(
        f"{PACKAGES}/nvidia/lib/libcusparse.so.12", right, "-Wl,-rpath,$ORIGIN", source=uses
    )
    return sparse, right, link("old/libnvJitLink.so.13", *flags)


@test("standin")
def an_older_library_that_lacks_a_symbol():
    make_machine(gpu())
    for versioned in (True, False):
        sparse, right, old = install_wheels(versioned)
        assert checkup("--strict", "venv")["notes"] == []
        (problem,) = checkup("--strict", "venv", env=on_library_path(old), status=1)["problems"]
        assert problem == (
            f"{sparse} needs the symbol {SYMBOL}, which the libnvJitLink.so.13 that the loader "
            f"finds lacks: {old}. Take its folder off LD_LIBRARY_PATH, where it hides {right}."
        )


@test("standin")
def a_symbol_that_is_weak_the_drivers_or_anothers_is_not_missed():
    make_machine(gpu())
    uses = """extern int ncclWeak __attribute__((weak)), ncclOwn, cuNew;
        int *used[] = {&ncclWeak, &ncclOwn, &cuNew};"""
    libraries = [
        link("app/libnccl.so.2"),
        link("app/libcuda.so.1"),
        link("app/own.so", source="int ncclOwn;"),
    ]
    link("app/module.so", *libraries, "-Wl,-rpath,$ORIGIN", source=uses)
    assert checkup("--strict", "app")["notes"] == []
    link("app/own.so")
    (problem,) = checkup("app")["problems"]
    assert "needs the symbol ncclOwn, which the libnccl.so.2" in problem


@test("standin")
def run_says_the_same_of_a_job_that_fails_of_it():
    make_machine(gpu())
    sparse, right, old = install_wheels()
    Path("venv/bin").mkdir()
    Path("venv/bin/python").symlink_to(sys.executable)
    path = "LD_LIBRARY_PATH=" + on_library_path(old)["LD_LIBRARY_PATH"]
    found = f"{sparse} needs the symbol {SYMBOL}, which the libnvJitLink.so.13"

    def said(*steps, status=1):
        script = ";".join(("from ctypes import CDLL", "import time", *steps))
        return words(
            cudalog("run", "env", path, "venv/bin/python", "-c", script, status=status).stderr
        )

    starts = "CDLL('libcuda.so.1').cuInit(0); time.sleep(1)"
    assert found in said(f"CDLL('{sparse}')")
    assert found in said(starts, f"CDLL('{sparse}')")
    assert said("pass", status=0) == ""
    assert said(f"CDLL('{right}')", f"CDLL('{sparse}')", starts, "exit(1)") == "", (
        "as PyTorch loads them"
    )
    write("main.c", "int main(void) { return 0; }")
    run(
        tool("cc"),
        "main.c",
        "-Wl,--no-as-needed",
        sparse,
        f"-Wl,-rpath,{Path(right).parent}",
        "-o",
        "app",
    )
    assert found in words(cudalog("run", "env", path, "./app", status=127).stderr)


@test("standin")
def a_folder_on_the_path_is_not_taken_for_the_program():
    make_machine(gpu())
    write("main.c", "int main(void) { return 0; }")
    for folder in ("bin", "sources/app"):
        Path(folder).mkdir(parents=True)
    run(tool("cc"), "main.c", "-Wl,--no-as-needed", link("gone/libcudnn.so.8"), "-o", "bin/app")
    for path in ("bin", "sources:bin"):
        said = words(cudalog("run", "app", env={"PATH": path}, status=127).stderr)
        assert "bin/app needs libcudnn.so.8" in said, path


@test("standin")
def a_packages_add_ons_and_variants_are_no_problem():
    make_machine(gpu())
    tensor = link("gone/libcutensor.so.2")
    add_on = link("venv/cupy/cutensor.cpython-312-x86_64-linux-gnu.so", tensor)
    link("venv/onnx/libonnxruntime_providers_tensorrt.so", link("gone/libnvinfer.so.10"))
    link("venv/bits/libbitsandbytes_cuda140.so", link("gone/libcudart.so.14"))
    notes = checkup("--strict", "venv")["notes"]
    assert len(notes) == 3
    assert all("matters only to a program that uses that part" in note for note in notes)
    assert len(checkup(add_on)["problems"]) == 1, "it was asked about"
    core = link("venv/other/core.so", tensor)
    (problem,) = checkup("venv")["problems"]
    assert problem.startswith(f"{core} needs libcutensor.so.2")
