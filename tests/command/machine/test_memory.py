"""Who held the memory that ran out."""

import os

from harness import ACTOR, proceed, read, ready, started, test
from machines import GIB, failing, gpu, job, job_of, make_machine, set_nvml

SHORTAGE = failing(2, "cuMemAlloc_v2")
ABSENT_PID = 4194305  # more than Linux gives


@test("standin")
def the_holders_are_named_but_not_their_arguments():
    make_machine(gpu(0), gpu(1))
    with started(ACTOR, "wait", "say=password") as neighbour, job(*SHORTAGE) as running:
        other = ready(neighbour)
        set_nvml(gpu(0), gpu(1, holders=[(running.pid, 8 * GIB), (other, 71 * GIB)]))
        memory = running.fail()["memory"]
    (used,) = memory["gpus"]
    assert (used["index"], used["job_bytes"], used["others_bytes"]) == (1, 8 * GIB, 71 * GIB)
    assert 0 <= memory["seconds_later"] < 60
    assert (
        f"GPU 1 had 1.0 GiB of 80.0 GiB free. pid {other} (actor) held 71.0 GiB, and this job "
        "8.0 GiB."
    ) in running.said
    assert "nvidia-smi" not in running.said
    assert "mostly_free" not in memory
    assert "password" not in read("log.jsonl")


@test("standin")
def a_gpu_that_is_mostly_free_points_to_the_request():
    make_machine(gpu())
    with job(*SHORTAGE) as running:
        set_nvml(gpu(holders=[(running.pid, GIB)]))
        assert running.fail()["memory"]["mostly_free"]
    assert "Most was free by then, so check the size of the request." in running.said


@test("standin")
def ranks_that_share_a_gpu_are_told_apart():
    make_machine(gpu())
    ranks = f"""
        export WORLD_SIZE=2
        mkfifo hold
        RANK=0 {ACTOR} init wait <>hold &
        RANK=1 {ACTOR} init wait '{SHORTAGE[0]}' wait
        kill $!
        exit 1"""
    with job_of("sh", "-c", ranks) as running:
        pids = [running.pid, ready(running.process)]
        pids.sort(key=lambda pid: "RANK=1" in read(f"/proc/{pid}/environ"))
        set_nvml(gpu(holders=[(pids[0], 50 * GIB), (pids[1], 30 * GIB)]))
        running.fail()
    assert "This job held 80.0 GiB (rank 0: 50.0 GiB, rank 1: 30.0 GiB)." in running.said


@test("standin")
def what_nvml_does_not_list_is_hidden_and_nothing_counts_twice():
    make_machine(gpu())
    with job(*SHORTAGE) as running:
        own = [(running.pid, GIB)]
        set_nvml(gpu(holders=own, drawing=own, memory=(80 * GIB, 79 * GIB)))
        (used,) = running.fail()["memory"]["gpus"]
    assert (used["job_bytes"], used["hidden_bytes"]) == (GIB, 78 * GIB)
    assert "hidden from here, as outside a container, held 78.0 GiB" in running.said


@test("standin")
def a_holder_that_cannot_be_seen_gets_no_name():
    make_machine(gpu(holders=[(ABSENT_PID, 79 * GIB)]))
    with job(*SHORTAGE) as running:
        (other,) = running.fail()["memory"]["gpus"][0]["others"]
    assert other["pid"] == ABSENT_PID
    assert "program" not in other


@test("standin")
def a_mig_instance_has_its_own_memory():
    make_machine(gpu())
    with job(*SHORTAGE) as running:
        full = {"uuid": "MIG-2", "memory": (10 * GIB,) * 2, "holders": [(running.pid, 10 * GIB)]}
        set_nvml(gpu(instances=[{"uuid": "MIG-1", "memory": (40 * GIB, 0)}, full]))
        running.fail()
    assert "MIG instance 1 of GPU 0 had 0 bytes of 10.0 GiB free." in running.said


@test("standin")
def pinned_or_shared_memory_gets_the_hosts_figures():
    make_machine(gpu())
    total = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    with job(*failing(2, "cuMemHostAlloc")) as running:
        memory = running.fail()["memory"]
    assert "gpus" not in memory
    assert 0 < memory["host"]["free_bytes"] < memory["host"]["total_bytes"] <= total
    set_nvml(gpu(memory=None))
    with job(*SHORTAGE) as running:
        running.fail()
    assert "GPU 0 shares the host's memory. The host had " in running.said


@test("standin")
def with_no_nvml_the_hint_stays():
    make_machine(gpu(), error=9)
    with job(*SHORTAGE) as running:
        proceed(running.process)
        (cause,) = running.end()["causes"]
    assert "memory" not in cause
    assert "check with nvidia-smi" in running.said


@test("standin")
def a_share_that_nvml_does_not_know_is_not_zero():
    make_machine(gpu())
    with job(*SHORTAGE) as running:
        set_nvml(gpu(holders=[(running.pid, GIB), (os.getpid(), -1)], memory=(80 * GIB,) * 2))
        (used,) = running.fail()["memory"]["gpus"]
    assert not {"others_bytes", "hidden_bytes"} & used.keys()
    assert ") held an unknown amount, and this job 1.0 GiB." in running.said
