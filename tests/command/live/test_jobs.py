"""How cudalog inspect finds jobs and their ranks, and how a report merges hosts."""

import json
import random
import sys
from pathlib import Path

from harness import (
    ACTOR,
    built,
    cudalog,
    eventually,
    json_lines,
    read,
    report,
    run,
    skip,
    test,
    tool,
)
from live_jobs import (
    as_rank,
    family,
    groups_of,
    inspect,
    inspected,
    python_job,
    require_profiling,
    together,
    waiter,
)
from machines import enter_namespace, gpu, make_machine
from tracked_runs import standins, write_job

LATE_RANK = """
import subprocess
def save_checkpoint():
    time.sleep(1000)
def step():
    if os.environ["RANK"] == "1":
        launch("add")
        save_checkpoint()
    wait_for_ever("stuck_in_all_reduce")
if "RANK" in os.environ:
    print(flush=True)
    step()
ranks = [
    subprocess.Popen(["sh", "-c", f"RANK={n} WORLD_SIZE=3 {sys.executable} job.py; :"], stdout=-1)
    for n in range(3)
]
bystander = subprocess.Popen(["sleep", "1000"])
[rank.stdout.readline() for rank in ranks]
print("ready", os.getpid(), flush=True)
os.wait()
"""


def late_rank(*wrapper):
    return family(*wrapper, *write_job(LATE_RANK), env=standins())


@test("standin")
def the_odd_rank_comes_first():
    require_profiling()
    with late_rank() as launcher:
        text = inspect(launcher.pid)
        assert "beside the job, process" in inspect("--frames", "all", launcher.pid)
    assert text == (
        "3 ranks; none moved in 2 s. Rank 1 is not where the others are.\n\n"
        "rank 1 sleeps\n"
        "   at save_checkpoint (job.py:4)\n"
        "   called from step (job.py:8)\n"
        "   called from <module> (job.py:12)\n"
        "ranks 0, 2 wait for the GPU\n"
        "   at step (job.py:9), through standin_gpu, ctypes\n"
        "   called from <module> (job.py:12)\n\n"
        "Standing still for 2 s is not yet a hang: inspect again to be sure.\n"
    )


@test("standin")
def a_tracked_job_also_has_its_unfinished_kernels():
    with late_rank(built("cudalog"), "run", "--track", "--json=log.jsonl") as command:
        text, (result,) = inspected(command.pid)
    stuck, finished = result["inspection"]["unfinished"]
    assert (stuck["ranks"], stuck["launches"][0]["kernel"]) == ([0, 2], "stuck_in_all_reduce")
    assert (finished["ranks"], finished["finished"]) == ([1], True)
    assert stuck["seconds"] > 1
    assert "kernel stuck_in_all_reduce, launched at step (job.py:9)" in text
    (with_logs,) = report("log.jsonl", "facts.jsonl")["runs"]
    for group in with_logs["waiting"]:  # only a log says when the job began
        assert group["place"].pop("source")
    assert (with_logs["healthy_ranks"], with_logs["waiting"]) == ([], result["waiting"])
    assert with_logs["ended_unknown"] == [0, 1, 2]


@test("standin")
def cudalogs_own_children_are_no_part_of_the_job():
    make_machine(gpu())
    with family(built("cudalog"), "run", ACTOR, "init", "wait") as command:
        eventually(Path("waiting-0").exists)
        (result,) = inspected(command.pid)[1]
    assert [group["pids"] for group in result["waiting"]] == [[command.ready_pid]]


@test("none")
def of_two_ranks_neither_is_odd():
    with together(waiter("sleep", env=as_rank(0, 4)), waiter("lock", env=as_rank(1, 4))) as pids:
        text, (result,) = inspected(*pids)
    assert text.startswith("2 ranks; none moved in 2 s.\n\n")
    assert not any("odd" in group for group in result["waiting"])
    assert "Not seen, being on other hosts or gone: ranks 2-3\n" in text
    assert "CUDA error" not in text


@test("none")
def ranks_in_two_functions_of_a_library_with_no_lines_are_apart():
    Path("own.c").write_text("int pause(); void load() { pause(); } void save() { pause(); }")
    run(tool("cc"), "-shared", "-fPIC", "own.c", "-o", "libown.so")
    script = "\nimport ctypes\nready()\nctypes.CDLL('./libown.so')[sys.argv[1]]()"
    ways = enumerate(("load", "save", "load"))
    with together(*(python_job(script, way, env=as_rank(rank, 3)) for rank, way in ways)) as pids:
        (result,) = inspected(*pids)[1]
    places = [(group["ranks"], group["place"]["function"]) for group in result["waiting"]]
    assert places == [([1], "save"), ([0, 2], "load")]


@test("none")
def a_rank_may_set_its_own_number():
    script = "\nos.environ.update(RANK=sys.argv[1], WORLD_SIZE='2')\nready()\ntime.sleep(1000)"
    with together(python_job(script, "0"), python_job(script, "1")) as pids:
        assert groups_of(inspected(*pids)[1][0]) == [([0, 1], "sleep")]


@test("none")
def launches_of_one_slurm_job_are_kept_apart():
    shared = {"SLURM_JOB_ID": 77, "MASTER_ADDR": "node1"}
    jobs = [
        waiter(way, env=as_rank(rank, 2, MASTER_PORT=port, **shared))
        for port, way in ((1, "sleep"), (2, "lock"))
        for rank in range(2)
    ]
    with together(*jobs) as pids:
        text, runs = inspected(*pids)
    assert [(each["job"], each["launch"], groups_of(each)) for each in runs] == [
        ("77", "node1:1", [([0, 1], "sleep")]),
        ("77", "node1:2", [([0, 1], "lock")]),
    ]
    assert "== job 77, launch node1:2, attempt 0 ==" in text


ON_A_HOST = """
import subprocess, sys, os
WAIT = "import sys; files = list(map(open, sys.argv[1:])); print(flush=True); input()"
jobs = []
def start(*devices, **variables):
    command = (sys.executable, "-c", WAIT, *devices)
    jobs.append(subprocess.Popen(command, stdin=-1, stdout=-1, env=os.environ | variables))
    jobs[-1].stdout.readline()
    return jobs[-1].pid
def inspect(name, **variables):
    options = {"stdout": open(name, "w"), "stderr": -2, "env": os.environ | variables}
    subprocess.run([sys.argv[1], "inspect", "--json"], **options)
inspect("empty")
gpu = ("/dev/nvidia0", "/dev/nvidia-uvm")
start("/dev/nvidia0")  # a monitor
start()
start(RANK="0", WORLD_SIZE="2", TORCHELASTIC_RUN_ID="without a GPU")
for rank in range(3):
    start(*gpu[: 2 * (rank != 1)], RANK=str(rank), WORLD_SIZE="3", TORCHELASTIC_RUN_ID="training")
print(start(*gpu), start(*gpu))
inspect("facts.jsonl")
inspect("spare", SLURM_LOCALID="1")
"""


@test("none")
def with_no_pid_it_takes_those_that_have_a_gpu_open():
    enter_namespace()
    for name in ("nvidia0", "nvidia-uvm"):
        Path("/dev", name).touch()
    alone = (tool("unshare"), "--pid", "--fork", "--mount-proc")
    if run(*alone, "true", status=None).returncode != 0:
        skip("no namespace of process ids can be had")
    lone = run(*alone, sys.executable, "-c", ON_A_HOST, built("cudalog")).stdout.split()
    assert "no process of yours has a GPU open" in read("empty")
    assert read("spare") == ""
    *others, training = report("facts.jsonl")["runs"]
    assert (training["job"], groups_of(training)) == ("training", [([0, 1, 2], "io")])
    assert [each["waiting"][0]["pids"] for each in others] == [[int(pid)] for pid in lone]


@test("none")
def hosts_are_merged_in_any_order_and_count_once():
    deep = "\ndef down(n):\n    down(n - 1) if n else (ready(), time.sleep(1000))\ndown(100)"
    with together(python_job(deep, env=as_rank(0, 64)), waiter("lock", env=as_rank(1, 64))) as pids:
        usual, odd = (inspect("--json", pid) for pid in pids)
    assert max(map(len, (usual + odd).splitlines())) < 1000, "srun would cut it"
    lines = [
        json.dumps(
            {**json.loads(line), "host": f"node{rank // 8}", "pid": 9 + rank % 8, "rank": rank}
        )
        for rank in range(64)
        for line in (odd if rank == 37 else usual).splitlines()
    ]
    Path("ordered").write_text("\n".join(lines))
    Path("mixed").write_text(
        "".join(f"3: {line}\r\n" for line in random.Random(1).sample(lines * 2, len(lines) * 2))
    )
    text = cudalog("report", "ordered").stdout
    assert text.startswith("64 ranks; none moved in 2 s. Rank 37 is not where the others are.\n")
    assert "\nranks 0-36, 38-63 sleep\n   at down (job.py:3)\n" in text
    assert cudalog("report", "mixed").stdout == text
    assert cudalog("report", "ordered", "mixed").stdout == text


@test("none")
def facts_with_lines_missing_or_fields_of_any_type_are_still_read():
    with waiter("child", env=as_rank(0, 2)) as process:
        inspected(process.pid)
    lines = json_lines("facts.jsonl")
    for lost in range(len(lines)):
        cudalog("report", input="\n".join(map(json.dumps, lines[:lost] + lines[lost + 1 :])))
    for value in (None, -1, 2**63 - 1, "\x1b[0m", [[]], {}):
        spoilt = [{**line, "seen": dict.fromkeys(line["seen"], value)} for line in lines]
        assert "\x1b" not in cudalog("report", input="\n".join(map(json.dumps, spoilt))).stdout
