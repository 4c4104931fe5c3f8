"""cudalog run --stall, and the inspection after Ctrl-C."""

import os
import signal
import time
from contextlib import contextmanager
from pathlib import Path

from harness import (
    assert_report_agrees,
    built,
    cudalog,
    eventually,
    json_lines,
    proceed,
    read,
    report,
    test,
)
from live_jobs import family, groups_of, require_profiling
from tracked_runs import standins, write_job

STALL = "no launch had finished for 0.5 s.\n"
SAY_READY = "\nprint('ready', os.getpid(), flush=True)"


@contextmanager
def watched(script, *flags, env=None):
    """What the command says goes to the file `said`."""
    command = (built("cudalog"), "run", "--json=log.jsonl", *flags, *write_job(SAY_READY + script))
    with (
        open("said", "w") as said,
        family(*command, env=env or standins(), stderr=said, settles=False) as process,
    ):
        yield process


def inspections():
    return read("log.jsonl").count('"of":"inspection"')


def kill_program(process):
    os.kill(process.ready_pid, signal.SIGKILL)
    assert process.wait() == -signal.SIGKILL


@test("standin")
def a_stall_is_told_once_and_again_in_the_summary():
    require_profiling()
    with watched("\nwait_for_ever()", "--stall=500ms") as process:
        eventually(lambda: "kernel stuck" in read("said"))
        time.sleep(3)
        assert (process.poll(), read("said").count(STALL)) == (None, 1)
        kill_program(process)
    at_once, summary = read("said").split("\ncudalog: The program ")
    assert_report_agrees(read("said"), "log.jsonl")
    for text in (at_once, summary):
        assert STALL in text
        assert "waits for the GPU\n   at <module> (job.py:3), through" in text
        assert text.count("- kernel stuck,") == 1
        assert "not yet a hang" not in text
    (run,) = report("log.jsonl")["runs"]
    assert (groups_of(run), run["inspection"]["occasion"]) == ([([], "gpu")], "stall")


@test("standin")
def it_is_armed_again_when_work_resumes():
    with watched(
        "\ninput()\nlaunch('a')\ninput()\nlaunch('b')\nsys.exit(3)", "--stall=0.5"
    ) as process:
        for count in (1, 2):
            eventually(lambda count=count: read("said").count(STALL) == count)
            proceed(process)
        assert process.wait() == 3
    assert ["job.py:3)" in each for each in read("said").split(STALL)[1:]] == [True, False]
    assert "waiting" not in report("log.jsonl")["runs"][0]
    assert [line.get("of") for line in json_lines("log.jsonl")].count("resumed") == 2


@test("standin")
def a_job_that_moves_on_and_dies_before_the_next_poll_is_not_shown_as_stalled():
    script = "\nlaunch('a')\ninput()\nlaunch('b')\nos._exit(3)"
    with watched(script, "--stall=0.5") as process:
        eventually(lambda: STALL in read("said"))
        proceed(process)
        assert process.wait() == 3
    assert read("said").count(STALL) == 1
    assert "inspection" not in report("log.jsonl")["runs"][0]


@test("standin")
def a_launch_behind_stuck_work_is_no_moving_on():
    script = "\nlaunch('stuck')\ninput()\nlaunch('b')\nos._exit(3)"
    with watched(script, "--stall=0.5") as process:
        eventually(lambda: STALL in read("said"))
        proceed(process)
        assert process.wait() == 3
    assert read("said").count(STALL) == 2


@test("standin")
def a_job_that_then_succeeds_has_no_summary():
    with watched("\ninput()", "--stall=0.5s") as process:
        eventually(lambda: STALL in read("said"))
        proceed(process)
        assert process.wait() == 0
    assert read("said").count("cudalog: ") == 1
    assert "waiting" not in report("log.jsonl")["runs"][0]


@test("standin")
def with_if_failed_it_waits_for_the_summary():
    with watched("\ninput()", "--stall=0.5s", "--if-failed") as process:
        eventually(inspections)
        time.sleep(0.5)
        assert read("said") == ""
        kill_program(process)
    assert read("said").count(STALL) == 1


@test("standin")
def a_job_that_keeps_launching_is_silent():
    assert expect_silence(for_a_while("launch('add')")) == ""


def expect_silence(script, env=None):
    with watched(script + "\nos._exit(0)", "--stall=3s", env=env) as process:
        assert process.wait() == 0
    assert inspections() == 0
    return read("said")


def for_a_while(statement):
    return f"\nfor _ in range(100):\n    {statement}\n    time.sleep(0.05)"


@test("standin")
def a_job_that_only_copies_is_silent():
    assert expect_silence(for_a_while("cuda.cuMemcpyAsync(None, None, c_uint64(4), None)")) == ""


@test("standin")
def a_job_whose_history_is_blind_is_silent():
    assert expect_silence("\ncuda.cuLaunch(b'old')" + for_a_while("launch('add')")) == ""
    assert expect_silence(for_a_while("cuda.cuLaunch(b'old')")) == ""


@test("standin")
def without_a_history_it_says_so_and_never_fires():
    limit = "\nimport resource; resource.setrlimit(resource.RLIMIT_FSIZE, (MB, MB))"
    said = expect_silence(limit + for_a_while("launch('add')"))
    assert "--stall cannot tell whether the job moves" in said and "no launch had" not in said


@test("standin")
def a_job_that_is_found_moving_has_not_stalled_until_it_stops():
    script = """
launch("add")
def tokenise():
    end = time.thread_time() + 0.0003
    while time.thread_time() < end: pass
while not os.path.exists("stop"): tokenise(); time.sleep(0.002)
input()
"""
    with watched(script, "--stall=0.5s") as process:
        eventually(lambda: inspections() >= 2)
        assert read("said") == ""
        assert "inspection" not in report("log.jsonl")["runs"][0]
        Path("stop").touch()
        eventually(lambda: STALL in read("said"))
        assert "job.py:8" in eventually(lambda: "job.py:" in read("said") and read("said"))
        kill_program(process)


@test("standin")
def the_time_counts_from_when_cuda_started():
    python, job = write_job("\nlaunch('add')\nos._exit(0)")  # an exit can wait for the disk
    shell = f"sleep 6; {python} {job}; sleep 6; {python} {job}"
    said = cudalog("run", "--stall=5s", "sh", "-c", shell, env=standins()).stderr
    assert said == "", said


@test("standin")
def time_under_ctrl_z_does_not_count():
    with watched("\ninput()\nlaunch('add')", "--stall=3s") as process:
        os.killpg(process.pid, signal.SIGSTOP)
        time.sleep(3.5)
        os.killpg(process.pid, signal.SIGCONT)
        time.sleep(0.5)
        proceed(process)
        assert process.wait() == 0
    assert (read("said"), inspections()) == ("", 0)


@test("standin")
def a_rank_that_never_started_cuda_is_shown_too():
    require_profiling()
    script = """
import subprocess
if "RANK" in os.environ:
    wait_for_ever()
late = "import time; time.sleep(1000)"
for rank, arguments in enumerate((["job.py"], ["-c", late], ["job.py"])):
    variables = os.environ | {"RANK": str(rank), "WORLD_SIZE": "3"}
    subprocess.Popen([sys.executable, *arguments], env=variables)
input()
"""
    with watched(script, "--stall=3s"):
        eventually(lambda: "kernel stuck" in read("said"))
    assert "Rank 1 is not where the others are." in read("said")
    (run,) = report("log.jsonl")["runs"]
    assert groups_of(run) == [([1], "sleep"), ([0, 2], "gpu")]


@test("standin")
def without_tracking_it_says_that_it_cannot_tell():
    script = "\ninput()"
    variables = {**standins(), "LD_LIBRARY_PATH": os.environ["LD_LIBRARY_PATH"]}
    with watched(script, "--stall=0.5s", env=variables) as process:
        eventually(lambda: "--stall cannot tell" in read("said"))
        proceed(process)
        assert process.wait() == 0
    assert inspections() == 0


DEAF = "\nsignal.signal(signal.SIGINT, signal.SIG_IGN)\nprint(flush=True)\ninput()"


def interrupt_and_await_inspection(process):
    process.stdout.readline()
    os.killpg(process.pid, signal.SIGINT)
    eventually(inspections)
    time.sleep(0.3)
    assert read("said") == ""


@test("standin")
def after_ctrl_c_a_job_that_is_then_killed_shows_where_it_stood():
    with watched(DEAF) as process:
        interrupt_and_await_inspection(process)
        kill_program(process)
    assert "the job did not end on Ctrl-C.\n" in read("said")
    assert "waits for a file or socket (pipe)\n   at <module> (job.py:5)" in read("said")


@test("standin")
def after_ctrl_c_a_job_that_carries_on_prints_nothing():
    with watched(DEAF) as process:
        interrupt_and_await_inspection(process)
        proceed(process)
        assert process.wait() == 0
    assert read("said") == ""


def await_quiet_look(process):
    """It shows only in the errands that the command starts for it, beside its own two children."""

    def children():
        return len(read(f"/proc/{process.pid}/task/{process.pid}/children").split())

    eventually(lambda: children() > 2 and (time.sleep(1) or children() > 2))
    eventually(lambda: children() == 2)
    time.sleep(0.3)
    assert (read("said"), inspections()) == ("", 0)


@test("standin")
def a_tracked_job_that_is_killed_as_it_hangs_shows_where_it_stood():
    with watched("\nlaunch('a')\ninput()", "--track", "--if-failed") as process:
        await_quiet_look(process)
        process.terminate()
        assert process.wait() == -signal.SIGTERM
    assert "waits for a file or socket (pipe)\n   at <module> (job.py:4)" in read("said")
    assert_report_agrees(read("said"), "log.jsonl")
    assert report("log.jsonl")["runs"][0]["inspection"]["occasion"] == "standstill"


@test("standin")
def a_quiet_look_is_dropped_if_the_job_moves_on_or_fails_by_itself():
    for rest, status in (
        ("launch('b'); time.sleep(1); os.kill(os.getpid(), 15)", -15),
        ("1 / 0", 1),
        ("", 0),
    ):
        Path("log.jsonl").unlink(missing_ok=True)
        with watched("\nlaunch('a')\ninput()\n" + rest, "--track") as process:
            await_quiet_look(process)
            proceed(process)
            assert process.wait() == status
        assert "cudalog: " not in read("said")
        assert status != 0 or inspections() == 0


@test("standin")
def a_job_that_is_stopped_as_it_works_is_not_shown_as_hung():
    with watched("\nwhile True: launch('a')", "--track") as process:
        time.sleep(0.5)
        process.terminate()
        assert process.wait() == -signal.SIGTERM
    assert read("said") == ""
