"""The manual's commands and programs work, and its links lead somewhere."""

import os
import re
import shutil
import sys
from pathlib import Path

from harness import (
    ACTOR,
    BUILD,
    FAIL_SENTENCE,
    INJECT,
    SOURCE,
    built,
    cudalog,
    read,
    run,
    skip,
    test,
    tool,
)

PAGES = (SOURCE / "README.md", SOURCE / "CHANGELOG.md", *sorted(SOURCE.glob("docs/*.md")))
# Their commands build or test the project, which CI does apart.
BUILDING = ("install.md", "development.md", "performance.md", "cpp.md")
MOST_WORDS = 14_000


def blocks(language, pages=PAGES):
    pattern = rf"^```{language}\n(.*?)^```"
    return [each for page in pages for each in re.findall(pattern, read(page), re.S | re.M)]


def set_up_a_users_folder():
    """Each program that the manual names starts CUDA, which fails here for want of a GPU."""
    programs = {"app": f"{ACTOR} init", "faults": f"{ACTOR} init", "ctest": f"{ACTOR} init"}
    programs |= {"torchrun": 'shift 2; exec python "$@"', "python": f'exec {sys.executable} "$@"'}
    programs |= {"nvcc": "true", "srun": 'shift; exec "$@" $PPID'}
    for name, script in programs.items():
        Path(name).write_text(f"#!/bin/sh\n{script}\n")
        Path(name).chmod(0o755)
    for name in ("train.py", "kernels.py"):
        Path(name).write_text("import ctypes; ctypes.CDLL('libcuda.so.1').cuInit(0)")
    for folder in (".venv", ".local/lib"):
        Path(folder).mkdir(parents=True)
    Path(".local/lib", INJECT.name).symlink_to(INJECT)
    Path("tests").symlink_to(SOURCE / "tests")
    shutil.copy(SOURCE / "tests/printed/bad-label.log", "job.out")
    cudalog("run", "--json=cuda-earlier.jsonl", "./app")
    folders = f"{Path.cwd()}:{built('cudalog').parent}"
    return {"PATH": f"{folders}:{os.environ['PATH']}", "HOME": Path.cwd()}


def expect_to_work(script, variables):
    """With no GPU, doctor and inspect end with 1, and so does --error-exitcode 1."""
    lenient = re.sub(
        r"(?m)^(cudalog (doctor|inspect|run --error-exitcode 1)[^#\n]*)",
        r"\1 || [ $? = 1 ] ",
        script,
    )
    return run("bash", "-e", "-o", "pipefail", "-c", lenient, env=variables)


@test("newest")
def every_command_runs():
    tool("jq")
    variables = set_up_a_users_folder()
    pages = [page for page in PAGES if page.name not in BUILDING]
    scripts = [script for script in blocks("sh", pages) if "examples/run" not in script]
    scripts += [line for text in blocks("console") for line in re.findall(r"(?m)^\$ (.*)", text)]
    scripts += re.findall(r"\| `(cudalog [^`]*)` \|", read(SOURCE / "docs/errors.md"))
    assert len(scripts) > 20
    for script in scripts:
        # The PID in the manual could be anyone's here.
        expect_to_work(re.sub(r"^cudalog inspect\b.*", "cudalog inspect $$", script), variables)


@test("none")
def the_reports_of_stored_logs_are_what_it_prints():
    shown = [text.split("\n", 1) for text in blocks("console") if " report tests/" in text]
    assert shown
    for command, output in shown:
        assert cudalog(*command.split()[2:], cwd=SOURCE).stdout == output


# What the manual's programs use of the runtime, and a call that fails on any driver.
RUNTIME = """#include "provoke.h"
#define cudaMalloc(pointer, size) ((void)(pointer), provoke_cuda_error())
"""


@test("newest")
def the_c_programs_build_and_hear_a_failing_call_also_as_cpp():
    linking = (f"-L{BUILD}", "-lcudalog", "-ldl", f"-Wl,-rpath,{BUILD}")
    Path("cuda_runtime.h").write_text(RUNTIME)
    shutil.copy(SOURCE / "examples/provoke.h", ".")
    run("cc", "-c", SOURCE / "examples/provoke.c")
    assert len(blocks("c")) >= 2
    for program in blocks("c"):
        Path("program.c").write_text(
            program.replace("/* your CUDA calls */", "provoke_cuda_error();")
        )
        for compiler in (("cc",), (tool("c++"), "-std=c++11")):
            flags = (
                "-Wall",
                "-Wextra",
                "-Wpedantic",
                "-Werror",
                "-includecuda_runtime.h",
                "-I.",
                f"-I{SOURCE}/include",
            )
            if "int main" in program:
                run(*compiler, *flags, "program.c", "provoke.o", *linking)
                done = run("./a.out", status=None)
                assert (done.stdout + done.stderr).count(FAIL_SENTENCE) == 1
            else:
                run(*compiler, *flags, "program.c", "-c")


@test("newest")
def nvcc_builds_them_and_a_check_names_its_line():
    nvcc = shutil.which("nvcc") or shutil.which("/usr/local/cuda/bin/nvcc")
    if nvcc is None:
        skip("it needs the CUDA toolkit's nvcc")
    flags = ("-Werror", "all-warnings", f"-I{SOURCE}/include")
    for program in blocks("c"):
        Path("program.cu").write_text(program)
        run(nvcc, *flags, "-c", "program.cu")
    Path("app.cu").write_text(blocks("c")[0])
    run(nvcc, *flags, "app.cu", BUILD / "libcudalog.a", "-lpthread", "-ldl")
    said = run("./a.out", status=1, env={"CUDA_VISIBLE_DEVICES": ""}).stderr
    assert re.fullmatch(
        r"CUDA: cuInit failed with \w+ \(100\).* at app.cu:\d+: cudaMalloc.*\n", said
    )


@test("none")
def every_link_leads_somewhere():
    for page in PAGES:
        for path, anchor in re.findall(r"\]\(([^)# ]*)#?([^) ]*)\)", read(page)):
            target = page.parent / path if path else page
            assert target.exists(), (page, path)
            if anchor:
                headings = re.findall(r"(?m)^#+ (.*)", read(target).lower())
                anchors = [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]
                assert anchor in anchors, (page, path, anchor)


@test("none")
def it_stays_short():
    assert sum(len(read(page).split()) for page in PAGES) < MOST_WORDS
