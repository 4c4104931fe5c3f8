"""cudalog run reads what the job writes to stderr, and the job does not notice."""

import fcntl
import os
import pty
import signal
import subprocess
import sys
from pathlib import Path

from harness import (
    assert_report_agrees,
    built,
    cudalog,
    environment,
    json_lines,
    read,
    report,
    test,
)
from tracked_runs import standins, write_job

SOLVER = "\nraise RuntimeError('cusolver error: CUSOLVER_STATUS_INTERNAL_ERROR')"
ASSERT = "/a/k.cu:9: pick: block: [0,0,0], thread: [1,0,0] Assertion `i < n` failed."


def start(*command, **options):
    return subprocess.Popen(
        (built("cudalog"), "run", "--json=log.jsonl", *command),
        env=environment(standins()),
        **options,
    )


def python(script):
    return sys.executable, "-c", "import os, sys, time\n" + script


@test("standin")
def a_pipe_and_a_file_give_an_error_that_only_the_job_printed():
    job = write_job("\nprint('chatter\\n' * 900000, file=sys.stderr)" + SOLVER)
    piped = cudalog("run", "--json=log.jsonl", *job, env=standins(), status=1).stderr
    assert_report_agrees(piped, "log.jsonl")
    assert "chatter" not in read("log.jsonl") and piped.count("chatter\n") == 900000
    Path("said").write_text("RuntimeError: CUDA error: an illegal memory access was encountered\n")
    with open("said", "a") as said:
        assert start(*job, stderr=said).wait() == 1
    for text in (piped, read("said")):
        summary = text.partition("\ncudalog: ")[2]
        assert summary.partition("\n")[0].endswith(" (exit status 1)")
        assert "STATUS_INTERNAL_ERROR\n   at <module> (job.py:3)" in summary


@test("standin")
def the_asserts_message_joins_the_drivers_error():
    script = (
        f"\nprint({ASSERT!r}, file=sys.stderr)"
        "\nline = b'Returning 710 (CUDA_ERROR_ASSERT) from cuCtxSynchronize'"
        "\ncuda.standin_log(0, line, c_uint64(len(line)))"
        "\nraise RuntimeError('CUDA error: device-side assert triggered')"
    )
    cudalog("run", "--json=log.jsonl", *write_job(script), env=standins(), status=1)
    ((cause,),) = [each["causes"] for each in report("log.jsonl")["runs"]]
    assert (cause["api"], cause["assertion"]["condition"]) == ("cuCtxSynchronize", "i < n")


@test("standin")
def a_handled_error_only_came_before_the_exception():
    job = write_job("\nallocate(1 << 40)\n{}['label']")
    said = cudalog("run", "--json=log.jsonl", *job, env=standins(), status=1).stderr
    ending = report("log.jsonl")["runs"][0]["ending"]
    assert (ending["exception"]["words"], "cause" in ending) == ("KeyError: 'label'", False)
    assert "cudalog: KeyError: 'label' (exit status 1)\n   at <module> (job.py:3)" in said


@test("standin")
def a_launch_after_an_error_shows_that_the_process_did_more():
    for more, is_behind in (("", True), ("launch('a'); ", False)):
        Path("log.jsonl").unlink(missing_ok=True)
        job = write_job(f"\nlaunch('a'); allocate(1 << 40); {more}ctypes.CDLL(None).exit(1)")
        cudalog("run", "--track", "--json=log.jsonl", *job, env=standins(), status=1)
        assert ("cause" in report("log.jsonl")["runs"][0]["ending"]) == is_behind


@test("standin")
def what_a_healthy_job_prints_is_not_read():
    job = write_job("\nprint('RuntimeError: CUDA error: out of memory', file=sys.stderr)")
    said = cudalog("run", "--json=log.jsonl", *job, env=standins()).stderr
    assert "cudalog" not in said
    assert [line["kind"] for line in json_lines("log.jsonl")] == ["start", "end"]


@test("standin")
def all_that_shares_the_pipe_stays_in_order():
    script = "for n in range(30000): os.write((1, 2, int(sys.argv[1]))[n % 3], b'%d\\n' % n)"
    reading, writing = os.pipe()
    job = start(*python(script), str(writing), stdout=writing, stderr=writing, pass_fds=[writing])
    os.close(writing)
    with open(reading) as pipe:
        assert pipe.read().split() == [str(n) for n in range(30000)]
    assert job.wait() == 0


@test("standin")
def a_reader_may_wait_for_the_end_before_it_reads():
    script = "for n in range(100): os.write(2, b'x' * 500); time.sleep(0.002)"
    job = start(*python(script), stderr=subprocess.PIPE)
    assert job.wait(60) == 0
    os.set_blocking(job.stderr.fileno(), False)
    assert job.stderr.read() == b"x" * 50000


@test("standin")
def the_lines_of_two_jobs_on_one_pipe_stay_whole():
    reading, writing = os.pipe()
    script = "for _ in range(20000): os.write(2, sys.argv[1].encode() * 999 + b'\\n')"
    jobs = [start(*python(script), letter, stderr=writing) for letter in "ab"]
    os.close(writing)
    with open(reading) as pipe:
        assert set(pipe) == {"a" * 999 + "\n", "b" * 999 + "\n"}
    assert [job.wait() for job in jobs] == [0, 0]


@test("standin")
def a_daemon_is_heard_after_the_command_has_gone():
    script = "if os.fork() == 0: os.setsid(); input(); os.write(2, b'late')"
    job = start(*python(script), stdin=subprocess.PIPE, stderr=subprocess.PIPE)
    assert job.wait(60) == 0
    assert job.communicate(b"\n")[1] == b"late"


@test("standin")
def nothing_is_lost_when_the_whole_group_is_killed():
    script = "os.write(2, b'x' * 30000); os.killpg(0, 9)"
    job = start(*python(script), stderr=subprocess.PIPE, start_new_session=True)
    assert (job.communicate()[1], job.wait()) == (b"x" * 30000, -signal.SIGKILL)


@test("standin")
def a_reader_that_goes_away_is_seen():
    job = start("sh", "-c", "while echo x >&2; do sleep 0.01; done", stderr=subprocess.PIPE)
    job.stderr.readline()
    job.stderr.close()
    assert job.wait(60) == -signal.SIGPIPE


@test("standin")
def the_program_finds_a_pipe_as_it_was_and_a_terminal_itself():
    reading, writing = os.pipe()
    os.set_blocking(writing, False)
    fcntl.fcntl(writing, 1031, 1 << 18)  # F_SETPIPE_SZ
    script = "import fcntl; print(os.get_blocking(2), fcntl.fcntl(2, 1032), os.listdir('/dev/fd'))"
    said = start(*python(script), stdout=subprocess.PIPE, stderr=writing).communicate()[0]
    assert said == b"False 262144 ['0', '1', '2', '3']\n"
    os.close(reading)
    _, terminal = pty.openpty()
    job = start(*python("print(os.ttyname(2))"), stdout=subprocess.PIPE, stderr=terminal)
    assert job.communicate()[0].decode().strip() == os.ttyname(terminal)
