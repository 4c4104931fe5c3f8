"""cudalog run: attaching, flags and the summary."""

import json
import os
import re
import shutil
import signal
from pathlib import Path

from harness import (
    ACTOR,
    FAIL_CAUSE,
    FAIL_SENTENCE,
    INJECT,
    LINKED,
    SOURCE,
    built,
    cudalog,
    json_lines,
    proceed,
    read,
    ready,
    recording,
    report,
    run,
    started,
    test,
    tool,
)

# On a machine with no GPU, a real driver's cuInit is a failure of its own. This hides it.
os.environ["CUDALOG_RULES"] = "cuInit"


def live(done):
    return [line for line in done.stderr.splitlines() if "[CUDA Driver]" in line]


def summary(done):
    return done.stderr.partition("\ncudalog: ")[2]


@test("any")
def an_unmodified_program_is_explained_down_to_the_line():
    done = cudalog("run", "--", ACTOR, "init", "fail=3", "exit=7", status=7)
    calls = SOURCE / "tests/support/calls.c"
    line = next(n for n, text in enumerate(read(calls).splitlines(), 1) if "CALL SITE" in text)
    assert [FAIL_SENTENCE in text for text in live(done)] == [True] * 3
    assert f"{FAIL_SENTENCE} (3 times; exit status 7)\n" in summary(done)
    assert re.search(rf"\n   at fail_call \({calls}:{line}\)\n      \| .*CALL SITE", summary(done))


@test("standin")
def a_healthy_programs_output_is_unchanged():
    Path("tmp").mkdir()
    script = f'"{ACTOR}" init "{recording("healthy-torch_train")}"; cat; echo "$1" >&2'
    arguments = ("sh", "-c", script, "sh", "--quiet  two")
    done = cudalog("run", *arguments, input="in", env={"TMPDIR": Path("tmp").resolve()})
    assert (done.stdout, done.stderr) == ("in", "--quiet  two\n")
    assert not list(Path("tmp").iterdir())


@test("standin")
def a_process_that_never_uses_cuda_loads_nothing():
    assert "cudalog" not in cudalog("run", "cat", "/proc/self/maps").stdout


@test("standin")
def the_summary_has_roots_first_whatever_the_filters_and_after_a_crash():
    steps = [recording("odd-environment"), recording("mistake-sticky_flood"), "raise=9"]
    done = cudalog(
        *("run", "--quiet", "--level", "error", "--view", "messages", "--repeat-limit", "1"),
        *("--", ACTOR, "init", "fail", *steps),
        status=-9,
    )
    assert not live(done)
    first, *others = re.findall(r"^\S.*", summary(done), re.MULTILINE)
    assert first == "An earlier kernel used an illegal address (killed by SIGKILL)"
    assert [line.split()[:2] for line in others] == [
        ["Also:", "cuLogsUnregisterCallback"],
        ["Warning:", "CUDA_MODULE_LOADING"],
    ]


@test("standin")
def a_flood_is_limited_and_still_counted():
    done = cudalog("run", ACTOR, "init", "fail=30000")
    assert len(live(done)) < 30
    assert "30000 times" in summary(done)


@test("any")
def descendants_are_covered_and_orphans_are_not_awaited():
    script = f'"{ACTOR}" init fail; "{ACTOR}" init fork fail; "{ACTOR}" init fail orphan wait'
    with (
        open("err", "w") as err,
        started(built("cudalog"), "run", "sh", "-c", script, stderr=err) as job,
    ):
        assert job.wait() == 0
        ready(job)  # the orphan is still there
        proceed(job)
    assert "3 times in 3 processes" in read("err")


@test("standin")
def nested_runs_each_get_the_summary():
    done = cudalog("run", built("cudalog"), "run", ACTOR, "init", "fail")
    assert len(live(done)) == 1
    assert done.stderr.count(f"cudalog: {FAIL_SENTENCE}") == 2


@test("any")
def a_profilers_variable_is_left_alone():
    script = f'"{ACTOR}" fail; echo "$CUDA_INJECTION64_PATH"'
    done = cudalog("run", "sh", "-c", script, env={"CUDA_INJECTION64_PATH": "/opt/profiler.so"})
    assert done.stdout == "/opt/profiler.so\n"
    assert len(live(done)) == 1
    assert FAIL_SENTENCE in summary(done)


@test("any")
def the_variable_works_by_hand():
    done = run(ACTOR, "init", "fail", env={"CUDA_INJECTION64_PATH": INJECT, "CUDALOG_FILE": "log"})
    assert FAIL_SENTENCE in done.stderr
    assert FAIL_SENTENCE in read("log")


@test("any")
def a_program_that_links_cudalog_prints_nothing_twice():
    for variables in ({}, {"CUDA_INJECTION64_PATH": "/opt/profiler.so"}):
        steps = ("register", "fail", "init", "sink", "fail")
        done = cudalog("run", "--file", "log", LINKED, *steps, env=variables)
        assert len(live(done)) == read("log").count("\n") == 2
        assert done.stdout.count(f"own sink: {FAIL_CAUSE}") == 1
        assert "2 times" in summary(done)
        Path("log").unlink()


@test("standin")
def a_linked_copy_speaks_if_the_injected_one_is_missing():
    variables = {"CUDA_INJECTION64_PATH": "/gone/libcudalog-inject.so"}
    assert FAIL_SENTENCE in run(LINKED, "register", "fail", env=variables).stderr


@test("standin")
def flags_reach_a_program_that_changes_its_directory():
    Path("100%").mkdir()
    steps = (recording("mistake-no_context"), recording("healthy-torch_train"))
    flags = ["--file", "f", "--json=%r.j", "--trace", "t", "--metrics", "m"]
    cudalog(
        "run",
        *flags,
        "--routine",
        "--call-sites",
        "env",
        "-C",
        "/",
        ACTOR,
        "init",
        *steps,
        cwd="100%",
    )
    assert read("100%/f").count(" | at ") == 24
    assert len(json_lines("100%/0.j")) == 1 + 24 + 2  # start, incidents, its end and the run's
    assert [event["ph"] for event in json.loads(read("100%/t"))["traceEvents"]].count("I") == 24
    assert 'role="routine"} 23' in read("100%/m")


@test("any")
def error_exitcode_says_which_and_the_programs_status_wins():
    def check(*steps, status):
        return cudalog("run", "--error-exitcode", "42", ACTOR, *steps, status=status).stderr

    assert check("init", status=0) == ""
    assert "had a primary CUDA error" in check("init", "fail", status=42)
    assert "nothing was watched" in check(status=42)
    check("init", "fail", "exit=3", status=3)
    check("init", "fail", "raise=15", status=-15)


@test("standin")
def a_warning_is_no_error():
    done = cudalog("run", "--error-exitcode", "42", ACTOR, "init", recording("odd-environment"))
    assert len(live(done)) == 1
    assert summary(done) == ""


@test("old")
def nothing_is_watched_on_an_old_driver():
    done = cudalog("run", "--error-exitcode=9", "true", env={"LD_PRELOAD": INJECT}, status=9)
    assert "nothing was watched" in done.stderr


@test("any")
def break_traps_at_the_first_error_after_showing_it():
    done = cudalog("run", "--break", ACTOR, "init", "fail=2", status=-signal.SIGTRAP)
    assert len(live(done)) == 1
    assert FAIL_SENTENCE in summary(done) and "times" not in summary(done)


@test("any")
def exec_keeps_the_process_id_and_gives_no_summary():
    command = (built("cudalog"), "run", "--exec", ACTOR, "init", "fail", "wait")
    with open("err", "w") as err, started(*command, stderr=err) as job:
        assert ready(job) == job.pid
        proceed(job)
        assert job.wait() == 0
    assert read("err").count("\n") == 1


@test("standin")
def a_program_that_cannot_run_gives_a_shells_status():
    for flags in ([], ["--exec"], ["--error-exitcode=9"]):
        said = cudalog("run", *flags, "no-such\033[2J", status=127).stderr
        assert said == "cudalog: no-such\\x1b[2J: No such file or directory\n"
        cudalog("run", *flags, "/", status=126)


@test("standin")
def a_command_without_its_library_says_so():
    shutil.copy(built("cudalog"), "cudalog")
    assert "libcudalog-inject.so: not found" in run("./cudalog", "run", "true", status=125).stderr
    assert "libcudalog-inject.so" in run("./cudalog", "doctor", status=1).stdout


@test("real")
def four_ranks_under_mpirun():
    script = f"""case $OMPI_COMM_WORLD_RANK in
        2) "{ACTOR}" init fail; touch first;;
        1) until [ -e first ]; do sleep 0.05; done; "{ACTOR}" init fail=2;;
        *) "{ACTOR}" init;; esac"""
    mpirun = [tool("mpirun"), "--oversubscribe", "--host", "localhost:4", "-n", "4", "--tag-output"]
    mpirun += ["--mca", "plm", "isolated", "--mca", "oob_tcp_if_include", "lo"]
    mpirun += ["--allow-run-as-root"] if os.geteuid() == 0 else []
    done = cudalog("run", "--json", "rank%r.jsonl", "--", *mpirun, "sh", "-c", script)
    assert "   first: rank 2, at " in summary(done)
    assert "No error on ranks 0, 3\n" in summary(done)
    assert "3 times on ranks 1-2" in summary(done)

    (job,) = report("rank1.jsonl", "rank2.jsonl", "rank3.jsonl")["runs"]
    assert (job["first"]["rank"], job["missing_ranks"], job["world_size"]) == (2, [0], 4)
    (job,) = report(input=done.stderr)["runs"]
    assert (job["first"]["rank"], job["causes"][0]["count"]) == (2, 3)
