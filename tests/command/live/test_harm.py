"""cudalog inspect never harms a job."""

import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

from harness import built, eventually, read, run, started, test
from live_jobs import family, inspect, inspect_without_profiling


def sensitive():
    return family(built("tests/command/live/sensitive"))


def signals_counted(process):
    """Ends it. It would have ended before, had a call been cut short."""
    said, _ = process.communicate("")
    assert process.returncode == 0, said
    return int(said)


def threads_traced(pid):
    statuses = [read(path) for path in Path(f"/proc/{pid}/task").glob("*/status")]
    return sum("TracerPid:\t0\n" not in each or "State:\tt" in each for each in statuses)


def intrusive_look_at(process):
    command = (built("cudalog"), "inspect", "--intrusive", str(process.pid))
    return (built("tests/command/live/no_profiling"), "fails", *command)


def fatal_stops():
    """A preloaded library kills the command at the instant when it would read the registers."""
    library = built("tests/command/live/libdying_tracer.so")
    return {"LD_PRELOAD": library, "ASAN_OPTIONS": "verify_asan_link_order=0"}


@contextmanager
def ignored_signals(pid):
    """While a main thread is traced, Linux wakes another for each of these."""
    script = f"import os, time\nwhile True: os.kill({pid}, {signal.SIGCHLD:d}); time.sleep(1e-4)"
    with started(sys.executable, "-c", script):
        yield


@test("none")
def no_thread_is_stopped_and_no_call_is_cut_short():
    with sensitive() as process:
        with ignored_signals(process.pid):
            inspect("--frames", "all", process.pid, env=fatal_stops())
            inspect_without_profiling("fails", process.pid, env=fatal_stops())
        assert signals_counted(process) == 0


@test("standin")
def nor_does_run_stop_a_job_that_outlasts_ctrl_c():
    """The look begins at once, so the job signals from the line where it stays."""
    script = """
import ctypes, os, signal, time
ctypes.CDLL("libcuda.so.1").cuInit(0)
signal.signal(signal.SIGINT, signal.SIG_IGN)
def stops():
    return open("/proc/self/status").read().partition("voluntary_ctxt_switches:")[2].split()[0]
before, end, sent = stops(), time.monotonic() + 8, False
while time.monotonic() < end: sent = sent or not os.kill(0, signal.SIGINT)
print(int(stops()) - int(before))
exit(1)
"""
    command = (built("tests/command/live/no_profiling"), "fails", built("cudalog"), "run")
    done = run(*command, sys.executable, "-c", script, status=1, start_new_session=True)
    assert "did not end on Ctrl-C" in done.stderr
    assert done.stdout == "0\n"


@test("none")
def an_intrusive_look_spares_the_calls_that_it_can():
    with sensitive() as process:
        flags = ("--intrusive", "--frames", "all")
        text = inspect_without_profiling("fails", *flags, process.pid)
        assert signals_counted(process) == 0
    assert "is running\n      at " in text, "so it did stop a thread"


@test("none")
def no_signal_is_lost_or_added():
    with sensitive() as process, started(*intrusive_look_at(process)) as looking:
        sent = 0
        while looking.poll() is None:
            for _ in range(50):
                os.kill(process.pid, signal.SIGRTMIN)
            sent += 50
            time.sleep(0.001)
        assert signals_counted(process) == sent


@test("none")
def all_run_on_if_it_is_killed_while_it_holds_a_thread():
    with sensitive() as process:
        for _ in range(5):
            with started(*intrusive_look_at(process), env=fatal_stops()) as looking:
                assert looking.wait() == -signal.SIGKILL
            eventually(lambda: threads_traced(process.pid) == 0)
        assert signals_counted(process) == 0


@test("none")
def several_may_inspect_at_once():
    with sensitive() as process:
        command = intrusive_look_at(process)
        all_looking = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(4)]
        for looking in all_looking:
            assert b"waits for a file or socket (pipe)" in looking.communicate()[0]
        assert threads_traced(process.pid) == 0
        assert signals_counted(process) == 0
