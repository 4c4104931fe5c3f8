"""cudalog run: what ended the job, what a healthy one may do, and that report later agrees."""

import shutil
import signal
import sys
from pathlib import Path

from harness import assert_report_agrees, built, cudalog, json_lines, report, run, skip, test, tool
from tracked_runs import standins, write_job

# Starts a rank for each argument, and stops the others when one fails, as torchrun does.
LAUNCHER = """
import os, subprocess, sys
ranks = [
    subprocess.Popen(
        [sys.executable, "job.py", step], stdout=subprocess.PIPE, stdin=subprocess.PIPE,
        env={**os.environ, "RANK": str(rank), "WORLD_SIZE": str(len(sys.argv) - 1)},
    )
    for rank, step in enumerate(sys.argv[1:])
]
for rank in ranks:
    rank.stdout.readline()
for rank in ranks:
    rank.stdin.close()
os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOWAIT)
__import__("time").sleep(0.3)
for rank in ranks:
    rank.terminate()
__import__("time").sleep(0.3)
sys.exit(any([rank.wait() for rank in ranks]))
"""
RANK = "\nprint(flush=True)\nsys.stdin.read()\nexec(sys.argv[1])"
WAIT = "time.sleep(60)"

# Makes the driver log these lines, as its calls do.
LOG = """
def log(*lines):
    for line in lines:
        cuda.standin_log(0, line.encode(), c_uint64(len(line)))
def fail(code, api, *cause):
    log(*cause, f"Returning {code} (CUDA_ERROR_X) from {api}")
"""


def watch(*command, flags=(), status=0, env=None):
    """What the command printed, and the only run in its logs."""
    shutil.rmtree("logs", ignore_errors=True)
    Path("logs").mkdir()
    variables = {**standins(), **(env or {})}
    said = cudalog("run", "--json=logs/%p.jsonl", *flags, *command, env=variables, status=status)
    assert_report_agrees(said.stderr, "logs")
    (result,) = report("logs")["runs"]
    return said.stderr, result


def ranks(*steps, **options):
    write_job(RANK)
    return watch(sys.executable, "-c", LAUNCHER, *steps, status=1, **options)


def opening_of(said):
    return said.partition("\ncudalog: ")[2].partition("\n")[0]


@test("standin")
def a_killed_rank_stands_out_from_those_that_were_stopped():
    said, result = ranks(WAIT, "os.kill(os.getpid(), 9)", WAIT)
    assert opening_of(said) == (
        "Rank 1 ended the job: it was killed by SIGKILL, and had no CUDA error."
    )
    assert (result["stopped_ranks"], result["ended_unknown"]) == ([0, 2], [])


@test("standin")
def another_ranks_handled_error_is_not_called_the_cause():
    said, result = ranks(f"allocate(1 << 40); {WAIT}", "time.sleep(0.5); open('no such file')")
    assert opening_of(said).startswith("FileNotFoundError: ")
    assert opening_of(said).endswith("(rank 1 ended the job: exit status 1)")
    assert "\nAlso: cuMemAlloc_v2" in said and "(on rank 0; its process ran on for" in said
    assert "cause" not in result["ending"]


@test("standin")
def a_rank_that_dies_of_its_error_has_it_named():
    said, result = ranks(WAIT, "allocate(1 << 40); os._exit(3)")
    assert opening_of(said).endswith(" (rank 1 ended the job: exit status 3)")
    assert (result["ending"]["rank"], result["ending"]["cause"]) == (1, 0)


@test("standin")
def a_crash_in_a_late_destructor_is_no_success():
    Path("late.c").write_text(
        "#include <signal.h>\n__attribute__((destructor)) static void bye(void) {\n"
        "    signal(SIGSEGV, SIG_DFL); /* a sanitizer would exit with 1 */\n"
        "    raise(SIGSEGV);\n}"
    )
    run(tool("cc"), "-shared", "-fPIC", "late.c", "-o", "late.so")
    job = write_job("\nallocate(1 << 40)\nctypes.CDLL('./late.so')")
    said, result = watch(*job, status=-signal.SIGSEGV)
    assert (result["ending"]["signal"], result["causes"][0]["survived"]) == (signal.SIGSEGV, False)
    assert "survived" not in said + cudalog("report", "logs").stdout


@test("standin")
def a_lone_process_that_exits_gets_no_summary_and_no_more_in_its_log():
    for status in (0, 3):
        assert watch(*write_job(f"\nsys.exit({status})"), status=status)[0] == ""
        (log,) = Path("logs").iterdir()
        assert [line["kind"] for line in json_lines(log)] == ["start", "end"]
    assert watch("sh", "-c", f"{sys.executable} job.py; exit 4", status=4)[0] == ""
    assert watch(*write_job("\nos.kill(os.getpid(), 15)"), status=-signal.SIGTERM)[0] == ""
    said, _ = watch(*write_job("\nos.kill(os.getpid(), 9)"), status=-signal.SIGKILL)
    assert said == "\ncudalog: The program was killed by SIGKILL, and had no CUDA error.\n"


@test("standin")
def a_job_that_succeeds_has_no_ending_whatever_its_helpers_do():
    python, job = write_job("\nos._exit(int(sys.argv[1]))")
    said, result = watch("sh", "-c", f"{python} {job} 0; {python} {job} 1; exit 0")
    assert said == "" and "ending" not in result


@test("standin")
def ends_are_seen_when_preloaded_too():
    said, _ = ranks(WAIT, "os.kill(os.getpid(), 9)", flags=["--attach=preload"])
    assert opening_of(said).startswith("Rank 1 ended the job: it was killed by SIGKILL")


@test("standin")
def ends_are_seen_where_linux_has_no_pidfd():
    Path("old.c").write_text("long syscall(long number, ...) { return -1; }")
    run(tool("cc"), "-shared", "-fPIC", "old.c", "-o", "old.so")
    write_job(RANK)
    job = ("env", "-u", "LD_PRELOAD", sys.executable, "-c", LAUNCHER, WAIT, "os._exit(7)")
    variables = {"LD_PRELOAD": Path("old.so").resolve(), "ASAN_OPTIONS": "verify_asan_link_order=0"}
    _, result = watch(*job, status=1, env=variables)
    assert (result["ending"]["rank"], result["ending"]["status"]) == (1, 7)


@test("standin")
def a_kill_for_the_hosts_memory_is_named():
    if run(tool("unshare"), "-rm", "true", status=None).returncode != 0:
        skip("it needs a mount namespace, to stand in for the cgroup's files")
    counts = "/sys/fs/cgroup/memory.events /sys/fs/cgroup/memory/memory.oom_control"
    count = f"for file in {counts}; do echo oom_kill $KILLS > $file; done"
    python, job = write_job(f"\ntime.sleep(0.5)\nos.system('{count}')\nos.kill(os.getpid(), 9)")
    script = (
        f"mount -t tmpfs none /sys/fs/cgroup && mkdir /sys/fs/cgroup/memory && (KILLS=4; {count})"
        f" && exec {built('cudalog')} run {python} {job}"
    )
    for kills in (4, 5):
        variables = {**standins(), "KILLS": kills}
        said = run("unshare", "-rm", "sh", "-c", script, env=variables, status=-9).stderr
        assert ("SIGKILL when host memory ran out" in said) == (kills == 5), said


@test("standin")
def if_failed_prints_nothing_unless_the_job_fails():
    job = write_job("\nallocate(1 << 40)\nsys.exit(int(sys.argv[1]))")
    assert watch(*job, "0", flags=["--if-failed"])[0] == ""
    for status, more in (("1", []), ("0", ["--error-exitcode=1"])):
        said, _ = watch(*job, status, flags=["--if-failed", *more], status=1)
        assert said.startswith("\ncudalog: cuMemAlloc_v2 failed")
    assert (
        "--if-failed: needs the summary"
        in cudalog("run", "--if-failed", "--exec", "true", status=2).stderr
    )


@test("standin")
def a_frameworks_lack_of_memory_passes_and_a_programs_does_not():
    job = write_job("\nimport torch\ntorch.ask(allocate, cuda)")
    Path("site-packages/torch.py").write_text(
        "import ctypes\ndef ask(allocate, cuda):\n"
        "    for _ in range(2): cuda.cuMemAlloc_v2(None, ctypes.c_uint64(1 << 40))"
    )
    said, result = watch(*job, flags=["--error-exitcode=42"])
    assert said == ""
    assert [(each["severity"], each["count"]) for each in result["causes"]] == [("warning", 1)]
    incidents = [line for line in json_lines(next(Path("logs").iterdir())) if "role" in line]
    assert [(each["role"], each["severity"]) for each in incidents] == [("primary", "error")] * 2
    watch(*write_job("\nallocate(1 << 40)"), flags=["--error-exitcode=42"], status=42)


@test("standin")
def hidden_gpus_trip_the_flag_only_if_no_process_got_one():
    python, job = write_job(LOG + "\nif sys.argv[1:]: fail(100, 'cuInit')")
    flags = ["--error-exitcode=42"]
    for value in ("", "-1"):
        hidden = f"CUDA_VISIBLE_DEVICES={value} {python} {job} fail"
        said, result = watch("sh", "-c", f"{hidden}; {python} {job}", flags=flags)
        assert "\nWarning: cuInit" in said and result["causes"][0]["severity"] == "warning"
        said, _ = watch("sh", "-c", hidden, flags=flags, status=42)
        assert "no process got a GPU" in said and report("logs")["no_gpu"]
    wrong = f"CUDA_VISIBLE_DEVICES=7 {python} {job} fail; {python} {job}"
    assert "cudalog: cuInit failed" in watch("sh", "-c", wrong, flags=flags, status=42)[0]


@test("standin")
def a_pools_own_device_is_routine():
    cause = "Modifying accessibility of memory pool on owning device is not supported"
    job = write_job(LOG + f"\nfail(101, 'cuMemPoolSetAccess', '{cause}')")
    assert watch(*job, flags=["--error-exitcode=42"])[0] == ""


@test("standin")
def destroying_a_stream_that_was_not_created_is_a_follow_on():
    steps = (
        "\nfail(2, 'cuStreamCreate')\nfail(400, 'cuStreamDestroy_v2')\nfail(400, 'cuEventDestroy')"
    )
    said, result = watch(*write_job(LOG + steps))
    assert "follow-on of #2] cuStreamDestroy_v2" in said
    assert [cause["api"] for cause in result["causes"]] == ["cuStreamCreate", "cuEventDestroy"]


@test("standin")
def a_live_line_gives_a_hint_once():
    said, _ = watch(*write_job("\nfor _ in range(3): allocate(1 << 40)"), flags=["--file=log.txt"])
    assert (said.count("] cuMemAlloc_v2 failed"), said.count("| hint: ")) == (3, 1)
    assert Path("log.txt").read_text().count("| hint: ") == 3


@test("standin")
def the_exception_that_ended_a_rank_is_quoted():
    hook = "sys.excepthook = lambda *e: sys.stderr.writelines('[rank1]: ' + each for each in "
    hook += "''.join(__import__('traceback').format_exception(*e)).splitlines(True)); "
    for step in (hook + "{}['label']", "{}['label']"):
        said, result = ranks(WAIT, step, WAIT)
        assert result["ending"]["rank"] == 1
        assert result["ending"]["exception"]["words"] == "KeyError: 'label'"
        assert "called from <module> (job.py:4)" in said or "at <module> (job.py:4)" in said
