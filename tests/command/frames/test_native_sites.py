"""Which frames of a C++ program the summary shows, and which make two causes the same."""

import os
import shutil
from pathlib import Path

from harness import (
    SOURCE,
    built,
    cudalog,
    missing,
    read,
    report,
    run,
    skip,
    test,
    with_crashing_libdw,
)

HERE = SOURCE / "tests/command/frames"


def line_of(mark, file="app.cpp"):
    lines = (HERE / file).read_text().split("\n")
    return next(number for number, text in enumerate(lines, 1) if text.endswith(f"// {mark}"))


def watch(program, *steps):
    """Leaves a log, and gives its causes."""
    Path("log.jsonl").unlink(missing_ok=True)
    cudalog("run", "--json=log.jsonl", "--call-sites", "--", program, *steps)
    return report("log.jsonl")["runs"][0]["causes"]


def app(build, *steps):
    causes = watch(built(f"tests/command/frames/app_{build}"), *steps)
    return [cause for cause in causes if cause["api"] == "cuLogsUnregisterCallback"]


def summary(*flags, cwd=HERE):
    return cudalog("report", *flags, Path("log.jsonl").resolve(), cwd=cwd).stdout


@test("standin")
def the_users_line_leads_and_then_its_callers():
    for build in ("debug", "optimised"):
        app(build, "prepare")
        assert (
            f"   at model::load() (app.cpp:{line_of('LOAD')}), through the CUDA runtime\n"
            f"      | {read(HERE / 'app.cpp').splitlines()[line_of('LOAD') - 1].strip()}\n"
            f"   called from model::prepare() (app.cpp:{line_of('PREPARE')})\n"
            f"   called from main (app.cpp:{line_of('MAIN')})\n"
            "   Blame: the program"
        ) in summary()
    assert f"({HERE}/app.cpp:" in summary(cwd=".")


@test("standin")
def json_has_every_frame_and_starts_outside_the_runtime():
    (cause,) = app("debug", "prepare")
    first, *_, last = cause["call_site"]
    assert (first["line"], first["own"], first["inlined"]) == (line_of("LOAD"), True, True)
    assert (last["function"], last["owner"]) == ("_start", "libc")
    inner = cause["runtime_frames"]
    assert (inner[0]["function"], inner[-1]["function"]) == ("libcudart_static_0a", "cudaPretend")
    assert "libc" in {frame["owner"] for frame in inner}
    everything = summary("--frames", "all")
    assert "   at libcudart_static_0a (" in everything
    assert "   called from _start (" in everything


@test("standin")
def one_line_is_one_cause_whatever_lies_around_it():
    for build in ("debug", "optimised"):
        (cause,) = app(build, "prepare", "prepare_again")
        assert cause["count"] == 2


@test("standin")
def two_lines_that_call_one_header_are_two_causes():
    causes = app("debug", "tensors", "tensors")
    lines = [next(each["line"] for each in cause["call_site"] if "own" in each) for cause in causes]
    assert lines == [line_of("FIRST TENSOR"), line_of("SECOND TENSOR")]
    assert [cause["count"] for cause in causes] == [2, 2]
    assert f"   at main (app.cpp:{lines[0]}), through tensors\n" in summary()


@test("standin")
def with_no_symbols_different_stacks_stay_apart():
    causes = app("stripped", "prepare", "tensors", "tensors")
    assert [cause["count"] for cause in causes] == [1, 2, 2]
    assert "app_stripped+0x" in summary()


@test("standin")
def templates_are_cut_to_fit_a_line():
    (cause,) = app("debug", "forward")
    (line,) = [line for line in summary().split("\n") if line.startswith("   at ")]
    line = line.partition(", through")[0]
    assert line.startswith("   at model::forward<std::map<...>, std::map<...> >(")
    assert line.endswith(f"(app.cpp:{line_of('FORWARD')})")
    assert len(line) <= 100
    name = next(frame["function"] for frame in cause["call_site"] if "own" in frame)
    assert len(name) > 250
    assert name in summary("--frames", "all")


def expect_main(*flags):
    nvcc = shutil.which("nvcc") or shutil.which("nvcc", path="/usr/local/cuda/bin")
    if not nvcc or os.environ["CUDALOG_TEST_INSTRUMENT"]:
        skip("it needs the CUDA toolkit's nvcc, and a build with no sanitizer")
    driver = Path(os.environ["CUDALOG_TEST_DEPS"]) / "driver-13.2/cuda-compat"
    if not driver.exists():
        missing("NVIDIA's 13.2 driver is not installed")
    os.environ.update(LD_LIBRARY_PATH=str(driver), CUDA_VISIBLE_DEVICES="")
    run(nvcc, *flags, HERE / "launches.cu", "-o", "launches")
    ways = "allocate plain thrust stub in_file anonymous unmangled generic"
    for way in ways.split():
        cause = watch("./launches", way)[0]
        first = next(frame for frame in cause["call_site"] if "own" in frame)
        line = line_of(way, "launches.cu") if "-g" in flags else None
        assert (first["function"], first.get("line")) == ("main", line), (way, cause["call_site"])
        assert way == "thrust" or cause["call_site"][0] == first


@test("standin")
def nvcc_with_debugging_information():
    expect_main("-g")


@test("standin")
def nvcc_optimised():
    expect_main("-g", "-O2")


@test("standin")
def nvcc_with_symbols_alone():
    expect_main()


@test("standin")
def nvcc_optimised_with_symbols_alone():
    expect_main("-O2")


@test("standin")
def a_binary_that_crashes_libdw_costs_only_its_lines():
    app("debug", "prepare")
    done = cudalog("report", "log.jsonl", env=with_crashing_libdw())
    assert "app_debug: its line tables are damaged, and are left out" in done.stderr
    assert "   at model::prepare() (" in done.stdout
    assert "app_debug+0x" in done.stdout


@test("standin")
def the_place_is_what_the_text_shows():
    (cause,) = app("debug", "prepare")
    place = cause["place"]
    assert (place["function"], place["line"]) == ("model::load()", line_of("LOAD"))
    assert place["through"] == ["the CUDA runtime"]
    assert [frame["line"] for frame in place["called_from"]] == [
        line_of("PREPARE"),
        line_of("MAIN"),
    ]


GUILTY = """#include <dlfcn.h>
int guilty(void *cuda) { return ((int (*)(void *))dlsym(cuda, "cuLogsUnregisterCallback"))(0); }
int main(void) {
    void *cuda = dlopen("libcuda.so.1", RTLD_NOW);
    ((int (*)(int))dlsym(cuda, "cuInit"))(0);
    return !guilty(cuda);
}
"""


@test("standin")
def a_binary_that_was_rebuilt_is_said_to_be_so():
    for linking in ("-pie", "-no-pie"):
        building = ("cc", "-g", linking, "-Wl,--build-id", "app.c", "-o", "app", "-ldl")
        Path("app.c").write_text(GUILTY)
        run(*building)
        logs = (f"log{linking}.jsonl", f"log{linking}.txt")
        cudalog("run", "--call-sites", f"--json={logs[0]}", f"--file={logs[1]}", "./app")
        run("strip", "--strip-debug", "app")  # which is still the same build
        assert all("at guilty (app+0x" in cudalog("report", log).stdout for log in logs)
        Path("app.c").write_text(GUILTY.replace("guilty", "innocent") + "int more = 1;")
        run(*building)
        for log in logs:
            said = cudalog("report", log).stdout
            assert "(rebuilt since it ran)" in said and "innocent" not in said
            assert report(log)["runs"][0]["causes"][0]["place"]["rebuilt"]
