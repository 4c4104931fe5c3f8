"""What a program that was built against an earlier release relies on."""

import platform
import re
from pathlib import Path

from harness import BUILD, INJECT, SOURCE, read, run, skip, test, tool

SHARED = BUILD / "libcudalog.so"


def symbols(*arguments):
    lines = run(tool("nm"), "--defined-only", "--extern-only", *arguments).stdout.splitlines()
    return {fields[2] for fields in map(str.split, lines) if len(fields) == 3 and fields[1] != "A"}


@test("none")
def the_shared_library_exports_the_public_names_alone():
    headers = "".join(read(header) for header in (SOURCE / "include/cudalog").glob("*.h"))
    public = set(re.findall(r"CUDALOG_API [^(;#]*?(cudalog_\w+)\(", headers))
    exported = [re.split("@@?", name) for name in symbols("--dynamic", SHARED)]
    assert {name for name, _ in exported} == public
    assert all(version.startswith("CUDALOG_1.") for _, version in exported)
    dynamic = run(tool("readelf"), "--dynamic", SHARED).stdout
    assert "[libcudalog.so.1]" in dynamic
    needed = re.findall(r"NEEDED.*\[(\w+)", dynamic)
    assert set(needed) <= {"libc", "libpthread", "libdl", "ld"}


@test("none")
def every_global_name_has_the_prefix():
    names = symbols(BUILD / "libcudalog.a")
    assert "cudalog_register" in names
    assert [name for name in names if not name.startswith("cudalog_")] == []


@test("none")
def a_module_that_links_the_static_library_exports_none_of_it():
    exported = symbols("--dynamic", BUILD / "tests/modules/libplugin_static.so")
    assert {name.split("_")[0] for name in exported} == {"plugin"}
    for_linked_copies = {
        f"cudalog_injected_{name}" for name in ("hear_cublas", "is_reloading", "join", "tracking_2")
    }
    for_the_loader = {"InitializeInjection", "__gmon_start__"}
    assert symbols("--dynamic", INJECT) == for_linked_copies | for_the_loader


@test("none")
def the_abi_matches_the_baseline():
    if platform.machine() != "x86_64":
        skip("the baseline is for x86-64")
    if ".debug_info" not in run(tool("readelf"), "--sections", SHARED).stdout:
        skip("abidiff needs a build with debug information")
    # Given the headers, abidiff would take every struct of the baseline for private, and pass it.
    baseline = SOURCE / "tests/abi/libcudalog.abi"
    run(tool("abidiff"), "--no-added-syms", baseline, SHARED)
    moved = read(baseline).replace("layout-offset-in-bits='128'", "layout-offset-in-bits='136'")
    Path("moved.abi").write_text(moved)
    run(tool("abidiff"), "--no-added-syms", "moved.abi", SHARED, status=4)  # 4: the ABI differs


@test("none")
def each_header_compiles_alone_as_c99_and_cpp11():
    strict = "-Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wundef -Wcast-qual -Werror"
    for header in ("cudalog.h", "sinks.h", "tracked.h"):
        Path("use").write_text(f"#include <cudalog/{header}>\n#include <syslog.h>\n")
        for compiler, language, flags in (
            ("cc", "c", "-std=c99 -Wstrict-prototypes"),
            ("cc", "c", "-std=c99 -DCUDALOG_DISABLE"),
            ("c++", "c++", "-std=c++11 -Wold-style-cast -Wzero-as-null-pointer-constant"),
        ):
            options = f"{strict} {flags} -x {language} -fsyntax-only -H".split()
            included = run(tool(compiler), *options, f"-I{SOURCE}/include", "use").stderr
            assert "/cuda.h" not in included
