"""cudalog run: signals and the terminal."""

import itertools
import os
import pty
import signal
import subprocess
import sys
import time
from pathlib import Path

from harness import ACTOR, built, cudalog, eventually, proceed, read, ready, started, test

SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGUSR1, signal.SIGUSR2)


def children(pid, with_tap=False):
    found = []
    for stat in (folder / "stat" for folder in Path("/proc").glob("[0-9]*")):
        try:
            name, _, rest = stat.read_text().partition("(")[2].rpartition(")")
        except OSError:
            continue
        if int(rest.split()[1]) == pid and (with_tap or name != "output-tap"):
            found.append(int(stat.parent.name))
    return found


def expect_each_once(send, *wrapper):
    command = (built("cudalog"), "run", *wrapper, ACTOR, "signals", "wait")
    with started(*command, start_new_session=True) as job:
        program = ready(job)
        eventually(lambda: len(children(job.pid)) == 2)
        for number in SIGNALS:
            send(job.pid, number)
            assert job.stdout.readline() == f"[{number:02}]\n"
            # Signals are handled in order, so once this one is through, any double would be too.
            os.kill(job.pid, signal.SIGALRM)
            assert job.stdout.readline() == f"[{signal.SIGALRM:02}]\n"
        assert program in children(job.pid)
        proceed(job)
        assert job.stdout.read() == ""
        assert job.wait() == 0


@test("standin")
def a_signal_to_the_command_arrives_once():
    expect_each_once(os.kill)


@test("standin")
def a_signal_to_the_group_arrives_once():
    expect_each_once(os.killpg)


@test("standin")
def so_does_one_that_comes_as_the_program_starts():
    script = "trap 'echo got' USR1; kill -USR1 0; sleep 0.2"
    many = [os.open(os.devnull, os.O_RDONLY) for _ in range(900)]  # for the command to close
    for _ in range(10):
        done = cudalog("run", "sh", "-c", script, start_new_session=True, pass_fds=many)
        assert done.stdout == "got\n"


@test("standin")
def a_signal_to_every_process_arrives_once():
    def send(pid, number):
        for each in (*children(pid, with_tap=True), pid):
            os.kill(each, number)

    expect_each_once(send)


@test("standin")
def a_signal_to_the_group_reaches_a_program_that_left_it():
    expect_each_once(os.killpg, "setsid")


@test("standin")
def the_program_has_the_terminal_and_ctrl_c_arrives_once():
    script = f'test -t 0 && test -t 1 && test -t 2 && exec "{ACTOR}" signals wait'
    command = built("cudalog")
    pid, terminal = pty.fork()
    if pid == 0:
        os.execv(command, [command, "run", "sh", "-c", script])
    seen = b""

    def read_until(text):
        nonlocal seen
        while text not in seen:
            seen += os.read(terminal, 100)

    read_until(b"ready")
    eventually(lambda: len(children(pid)) == 2)
    os.write(terminal, b"\x03")
    read_until(b"[02]")
    os.kill(pid, signal.SIGALRM)
    read_until(b"[14]")
    os.write(terminal, b"\n")
    assert os.waitpid(pid, 0)[1] == 0
    assert seen.count(b"[02]") == 1


@test("standin")
def sigterm_still_gives_the_summary():
    command = (built("cudalog"), "run", ACTOR, "init", "fail", "wait")
    with started(*command, stderr=subprocess.PIPE) as job:
        ready(job)
        job.terminate()
        assert job.wait() == -signal.SIGTERM
        assert "stopped by SIGTERM.\n\nAlso: cuLogsUnregisterCallback" in job.stderr.read()


@test("standin")
def killing_the_command_leaves_no_process():
    with started(built("cudalog"), "run", ACTOR, "wait", env={"TMPDIR": Path.cwd()}) as job:
        ready(job)
        job.kill()
        assert job.stdout.read() == ""  # ends when the program does


@test("standin")
def the_program_inherits_masks_and_ignored_signals():
    def ignore_some():
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        signal.signal(signal.SIGHUP, signal.SIG_IGN)

    show = ("grep", "^Sig[BI]", "/proc/self/status")
    plain = cudalog("run", "--exec", *show, preexec_fn=ignore_some).stdout
    assert cudalog("run", *show, preexec_fn=ignore_some).stdout == plain
    cudalog("run", ACTOR, "exit=5", preexec_fn=ignore_some, status=5)


# It takes each signal from its queue, and says which.
LISTENER = """
import os, signal
signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
print("ready", os.getpid(), flush=True)
while True:
    print(signal.sigwaitinfo(signal.valid_signals()).si_signo, flush=True)
"""


@test("standin")
def every_signal_that_can_be_caught_arrives_once():
    numbers = sorted(signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP})
    command = (built("cudalog"), "run", sys.executable, "-c", LISTENER)
    with started(*command, start_new_session=True, env={"TMPDIR": Path.cwd()}) as job:
        ready(job)
        eventually(lambda: len(children(job.pid)) == 2)
        for send in (os.killpg, os.kill):
            for number in numbers:
                send(job.pid, number)
                assert job.stdout.readline() == f"{number:d}\n"
            # Lower numbers go first, so after this one the command has none left to merge with.
            os.kill(job.pid, signal.SIGRTMAX)
            assert job.stdout.readline() == f"{signal.SIGRTMAX:d}\n"


def state(pid):
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]


@test("standin")
def the_command_stops_and_goes_on_with_the_program():
    with started(built("cudalog"), "run", ACTOR, "wait", preexec_fn=os.setpgrp) as job:
        program = ready(job)
        eventually(lambda: len(children(job.pid)) == 2)
        for send in (os.killpg, os.kill):
            send(job.pid, signal.SIGTSTP)
            eventually(lambda: state(job.pid) == state(program) == "T")
            send(job.pid, signal.SIGCONT)
            eventually(lambda: state(job.pid) == state(program) == "S")
        os.killpg(job.pid, signal.SIGSTOP)
        eventually(lambda: all(state(pid) == "T" for pid in children(job.pid)))
        os.kill(job.pid, signal.SIGCONT)
        proceed(job)
        assert job.wait() == 0


def stopped_by(job):
    """Waits, as a shell does, for the job to stop."""
    status = os.waitpid(job.pid, os.WUNTRACED)[1]
    assert os.WIFSTOPPED(status)
    return os.WSTOPSIG(status)


STOPS = (signal.SIGSTOP, signal.SIGSTOP, signal.SIGTSTP, signal.SIGTTIN, signal.SIGTTOU)


@test("standin")
def the_command_stops_whenever_the_program_stops_itself():
    steps = "".join(f"kill -{number:d} $$; echo {at}; " for at, number in enumerate(STOPS))
    command = (built("cudalog"), "run", "sh", "-c", f"echo ready $$; {steps} exit 3")
    for send in (os.killpg, os.kill):
        with started(*command, preexec_fn=os.setpgrp) as job:
            program = ready(job)
            for at, number in enumerate(STOPS):
                assert stopped_by(job) == number
                assert state(program) == "T"
                send(job.pid, signal.SIGCONT)
                assert job.stdout.readline() == f"{at}\n"
            assert job.wait() == 3


@test("standin")
def the_command_follows_a_program_that_is_signalled_by_its_own_id():
    with started(built("cudalog"), "run", ACTOR, "wait", preexec_fn=os.setpgrp) as job:
        program = ready(job)
        for _ in range(2):
            os.kill(program, signal.SIGSTOP)
            assert stopped_by(job) == signal.SIGSTOP
            os.kill(program, signal.SIGCONT)
            assert os.WIFCONTINUED(os.waitpid(job.pid, os.WCONTINUED)[1])
        os.kill(program, signal.SIGSTOP)
        assert stopped_by(job) == signal.SIGSTOP
        os.kill(program, signal.SIGKILL)
        assert job.wait() == -signal.SIGKILL


@test("standin")
def a_stream_of_signals_starves_no_other():
    for noise, wanted in (
        ((signal.SIGUSR1,), signal.SIGTERM),
        ((signal.SIGHUP, signal.SIGUSR2, signal.SIGRTMIN), signal.SIGRTMAX),
    ):
        ignore = " ".join(f"{number:d}" for number in noise)
        script = f"trap '' {ignore}; echo ready $$; exec sleep 1000"
        with started(built("cudalog"), "run", "bash", "-c", script) as job:
            ready(job)
            for count, number in enumerate(itertools.cycle(noise)):
                os.kill(job.pid, wanted if count == 100 else number)
                if count > 100 and job.poll() is not None:
                    break
                if number >= signal.SIGRTMIN:  # they queue, out of an allowance for the whole user
                    time.sleep(0.001)
            assert job.returncode == -wanted


@test("standin")
def each_of_many_real_time_signals_arrives_once():
    command = (built("cudalog"), "run", sys.executable, "-c", LISTENER)
    with started(*command, start_new_session=True, env={"TMPDIR": Path.cwd()}) as job:
        ready(job)
        eventually(lambda: len(children(job.pid)) == 2)
        for send in (os.kill, os.killpg):
            for _ in range(1000):
                send(job.pid, signal.SIGRTMIN)
            for _ in range(1000):
                assert job.stdout.readline() == f"{signal.SIGRTMIN:d}\n"
        # The command takes one of each number in turn, so this waits until it has none left.
        eventually(lambda: "ShdPnd:\t0000000000000000" in read(f"/proc/{job.pid}/status"))
        os.kill(job.pid, signal.SIGRTMAX)
        assert job.stdout.readline() == f"{signal.SIGRTMAX:d}\n"


@test("standin")
def ctrl_c_ends_a_summary_in_progress():
    # The summary waits for ever to open a FIFO that nobody writes to.
    script = 'mkfifo "$CUDALOG_RUN_DIR/stuck.jsonl"'
    command = (built("cudalog"), "run", "sh", "-c", script)
    with started(*command, env={"TMPDIR": Path.cwd()}, start_new_session=True) as job:
        eventually(lambda: list(Path().glob("*.done")) and children(job.pid))
        os.killpg(job.pid, signal.SIGINT)
        assert job.wait() == -signal.SIGINT
    assert not list(Path().iterdir())
