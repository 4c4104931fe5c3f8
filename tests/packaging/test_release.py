"""The archive and the wheel that packaging/run left in the build folder."""

import lzma
import os
import platform
import re
import shutil
import sys
from pathlib import Path

from harness import BUILD, FAIL_SENTENCE, SOURCE, missing, read, run, test, tool

TOOLS = Path(os.environ["CUDALOG_TEST_DEPS"]) / "release-tools"
OLD_GLIBC = TOOLS / f"{platform.machine()}-conda-linux-gnu/sysroot/lib64"
DUMP = SOURCE / "tests/dumps/gather.core.xz"

LOOKS_UP_A_LAUNCH = """
#include <dlfcn.h>
#include <stdio.h>
int main(void) {
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    Dl_info launch;
    dladdr(dlsym(driver, "cuLaunchKernel"), &launch);
    ((int (*)(int))dlsym(driver, "cuInit"))(0);
    return puts(launch.dli_fname) < 0 || dlsym(RTLD_NEXT, "puts") == NULL;
}
"""


def released(pattern):
    return next(BUILD.glob(f"release/{pattern}"), None) or missing("packaging/run has not been run")


def unpacked_archive(folder="any where"):
    Path(folder).mkdir()
    run("tar", "xf", released("*.tar.gz"), "--strip-components=1", "-C", folder)
    return Path(folder).resolve()


def installed_wheel():
    wheel = released("*-py3-none-manylinux_2_28_*.whl")
    run(TOOLS / "bin/python", "-m", "venv", "venv")
    run("venv/bin/pip", "install", "--no-index", wheel)
    return Path("venv").resolve()


def on_glibc_2_28(command, *sources):
    """Builds ./program, and gives it and the command that glibc. Returns their variables."""
    (compiler,) = TOOLS.glob("bin/*-conda-linux-gnu-gcc")
    run(compiler, "-g", "-D_GNU_SOURCE", *sources, "-ldl", "-pthread", "-o", "program")
    (loader,) = OLD_GLIBC.glob("ld-linux*")
    for program in (command, "program"):
        run(TOOLS / "bin/patchelf", "--set-interpreter", loader, program)
    return {"LD_LIBRARY_PATH": f"{OLD_GLIBC}:{os.environ['LD_LIBRARY_PATH']}"}


def expect_the_command_to_work_on_glibc_2_28(prefix):
    command = prefix / "bin/cudalog"
    old = on_glibc_2_28(command, SOURCE / "examples/plain_program.c", SOURCE / "examples/provoke.c")
    listed = run(command, env={**old, "LD_TRACE_LOADED_OBJECTS": 1}).stdout
    folders = {Path(path).parent.resolve() for path in re.findall(r"=> (.*) \(0x", listed)}
    assert folders == {OLD_GLIBC.resolve(), prefix / "lib/cudalog"}

    said = run(command, "run", "--quiet", "./program", env=old).stderr
    assert FAIL_SENTENCE in said
    assert "examples/provoke.c:" in said or "examples/plain_program.c:" in said
    Path("core").write_bytes(lzma.decompress(DUMP.read_bytes()))
    assert "faults.cu:23" in run(command, "report", "core", env=old).stdout


def expect_a_licence_for_each_library(prefix):
    (notice,) = prefix.rglob("bundled/NOTICE")
    rows = dict(re.findall(r"^(lib\S+) +(\S+) \d", read(notice), re.MULTILINE))
    assert set(rows) == {library.name for library in (prefix / "lib/cudalog").iterdir()}
    for package in rows.values():
        assert list((notice.parent / package).glob("[LC][IO]*"))  # LICENSE or COPYING
    elfutils = notice.parent / rows["libdw.so.1"]
    assert "GNU LESSER GENERAL PUBLIC LICENSE" in read(elfutils / "COPYING-LGPLV3")
    assert "GNU GENERAL PUBLIC LICENSE" in read(elfutils / "GPL-3.0.txt")
    assert any("sha256" in read(recipe) for recipe in elfutils.glob("recipe/*.yaml"))


@test("newest")
def the_archives_command_needs_only_glibc_2_28():
    prefix = unpacked_archive()
    expect_a_licence_for_each_library(prefix)
    expect_the_command_to_work_on_glibc_2_28(prefix)


@test("newest")
def on_glibc_2_28_a_failing_call_takes_no_lock_of_the_loaders():
    """A child that was forked meanwhile would hang in dlopen."""
    command = unpacked_archive() / "bin/cudalog"
    support = SOURCE / "tests/support"
    sources = (f"-I{support}", support / "programs/loader_host.c", support / "calls.c")
    for kind in ("-pie", "-no-pie"):
        old = on_glibc_2_28(command, kind, "-fPIE", *sources)
        for way in ("locked", "namespace"):
            said = run(command, "run", "--quiet", "./program", way, env=old).stderr
            assert FAIL_SENTENCE in said
            assert "loader_host.c:" in said or way == "namespace", said  # which lacks the program


@test("newest")
def on_glibc_2_28_the_front_sees_the_calls():
    command = unpacked_archive("here") / "bin/cudalog"
    Path("main.c").write_text(LOOKS_UP_A_LAUNCH)
    old = on_glibc_2_28(command, "main.c")
    done = run(command, "run", "--track", "./program", env=old)
    assert done.stdout.endswith("/libcudalog-front.so\n") and "--track is off" not in done.stderr


@test("newest")
def the_wheel_needs_only_glibc_2_28():
    prefix = installed_wheel()
    script = (
        "import ctypes, cudalog; cudalog.register(callback=lambda record: None);"
        "ctypes.CDLL('libcuda.so.1').cuLogsUnregisterCallback(None); print(cudalog.explain())"
    )
    assert run(prefix / "bin/python", "-c", script).stdout == f"{FAIL_SENTENCE}\n"
    expect_a_licence_for_each_library(prefix)
    expect_the_command_to_work_on_glibc_2_28(prefix)


@test("none")
def auditwheel_accepts_the_wheels_tag():
    wheel = released("*.whl")
    said = " ".join(run(TOOLS / "bin/auditwheel", "show", wheel).stdout.split())
    (minor,) = re.findall(r'consistent with the following platform tag: "manylinux_2_(\d+)_', said)
    assert int(minor) <= int(re.findall(r"manylinux_2_(\d+)_", wheel.name)[0])


@test("standin")
def the_archives_libraries_link_on_this_machine():
    found = (f"-DCMAKE_PREFIX_PATH={unpacked_archive()}", "-DWAY=find_package")
    run("cmake", "-S", SOURCE / "tests/packaging/consumer", "-B", "b", *found, "-DALSO=static")
    run("cmake", "--build", "b")
    for program in ("b/with_cudalog", "b/with_static"):
        assert run(program).stdout == "Success.\n"


@test("none")
def no_binary_looks_for_libraries_where_it_was_built():
    prefix = unpacked_archive()
    for binary in (prefix / "bin/cudalog", *prefix.rglob("*.so*")):
        dynamic = run(tool("readelf"), "--dynamic", binary).stdout
        for paths in re.findall(r"PATH\).*\[(.*)\]", dynamic):
            assert all(path.startswith("$ORIGIN") for path in paths.split(":")), binary
        assert bytes(TOOLS) not in binary.read_bytes(), binary


@test("none")
def a_file_that_needs_a_newer_glibc_fails_the_build():
    Path("tree").mkdir()
    shutil.copy(shutil.which("sh"), "tree/cudalog")
    # Every program for a glibc of this century asks for something newer than 2.1.
    script = (sys.executable, SOURCE / "packaging/bundle.py", "--glibc=2.1", "--prefix=.")
    assert "which glibc 2.1 lacks" in run(*script, "tree", "a", "b", status=1).stderr
