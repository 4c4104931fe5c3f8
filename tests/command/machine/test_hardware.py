"""Xids, ECC errors and bad addresses: whose they are, and what they decide."""

import os
import re
from pathlib import Path

from harness import ACTOR, eventually, read, run, skip, test
from live_jobs import inspect
from machines import (
    GIB,
    checkup,
    failing,
    gpu,
    job,
    job_of,
    log_line,
    log_xid,
    make_machine,
    set_nvml,
)
from tracked_runs import standins, write_job

FAULT = failing(719, "cuCtxSynchronize", "Sticky error detected")
BAD_ADDRESS = failing(700, "cuCtxSynchronize", "Sticky error detected")


def listening():
    eventually(Path("waiting-0").exists)


def strike(*gpus, events):
    listening()
    set_nvml(*gpus, events=events)
    eventually(Path(f"waiting-{len(events)}").exists)


def log_bad_address(pid, address):
    log_xid(
        f"31, pid={pid}, name=actor, channel 0x0000001e, intr 00000000. MMU Fault: ENGINE GRAPHICS "
        f"GPC5 GPCCLIENT_T1_17 faulted @ {address >> 32:#x}_{address & 0xFFFFFFFF:08x}. "
        "Fault is of type FAULT_PDE ACCESS_TYPE_VIRT_WRITE"
    )


@test("standin")
def an_event_decides_the_blame_and_says_what_to_do():
    make_machine(gpu())
    for number, blame, said in (
        (48, "hardware", "Found: GPU 0 at 0000:06:00 had Xid 48: the GPU's memory had an error"),
        (79, "hardware", "Reboot the node"),
        (43, "program", "Blame: the program"),
    ):
        set_nvml(gpu())
        with job(*FAULT) as running:
            strike(gpu(holders=[(running.pid, GIB)]), events=[(0, number)])
            cause = running.fail()
        assert (cause["xid"]["number"], cause["blame"]) == (number, blame)
        assert said in running.said and "Xid 43" not in running.said


@test("standin")
def an_xid_that_may_be_anothers_is_not_pinned_on_the_job():
    make_machine(gpu(0), gpu(1))
    with job(*FAULT) as running:
        shared = gpu(0, holders=[(running.pid, GIB), (os.getpid(), GIB)])
        log_xid(f"94, pid={os.getpid()}, name=python, Contained: SM (0x1). RST: No")
        log_xid("79, GPU has fallen off the bus.", bus=7)
        log_xid(f"48, pid={running.pid}, name=actor, written by a program", priority=12)
        strike(shared, gpu(1), events=[(0, 94), (0, 31), (1, 48)])
        cause = running.fail()
    assert not {"xid", "diagnosis"} & cause.keys()
    assert cause.get("blame") != "hardware"
    assert not re.search(r"Xid \d", running.said)


@test("standin")
def an_xid_from_before_the_job_is_not_its_own():
    make_machine(gpu())
    log_xid("79, GPU has fallen off the bus.")
    with job(*FAULT) as running:
        assert "xid" not in running.fail()


@test("standin")
def the_kernels_log_tells_whose_an_xid_is_on_a_shared_gpu():
    make_machine(gpu())
    with job(*FAULT) as running:
        set_nvml(gpu(holders=[(running.pid, GIB), (os.getpid(), GIB)]))
        log_xid(f"94, pid={running.pid}, name=actor, Contained: SM (0x1). RST: No")
        cause = running.fail()
    assert cause["blame"] == "hardware"
    assert cause["diagnosis"].endswith("Restart the program; the GPU needs no reset.")


@test("standin")
def only_new_ecc_errors_count():
    make_machine(gpu(ecc_errors=5))
    with job(*FAULT) as running:
        assert "diagnosis" not in running.fail()
    with job(*FAULT) as running:
        listening()
        set_nvml(gpu(ecc_errors=7))
        cause = running.fail()
    assert cause["blame"] == "hardware"
    assert "2 memory errors that ECC could not correct, since the job began" in cause["diagnosis"]


@test("standin")
def the_drivers_recovery_action_and_a_lost_gpu():
    make_machine(gpu())
    for sick, said in (
        (gpu(recovery_action=1), "reset it (nvidia-smi --gpu-reset)"),
        (gpu(recovery_action=2), "Reboot the node"),
        (gpu(lost=True), "it has fallen off the bus"),
    ):
        set_nvml(sick)
        with job(*failing(999, "cuCtxSynchronize")) as running:
            cause = running.fail()
        assert cause["blame"] == "hardware"
        assert said in cause["diagnosis"]


@test("standin")
def a_job_that_failed_no_call_hears_of_its_gpus_xid_only_if_it_fails():
    make_machine(gpu())
    for status in (1, 0):
        set_nvml(gpu())
        with job(f"exit={status}") as running:
            strike(gpu(holders=[(running.pid, GIB)]), events=[(0, 119)])
            running.end()
        assert ("had Xid 119" in running.said) if status else running.said == ""


@test("standin")
def a_recovery_that_is_not_the_hardwares():
    make_machine(gpu())
    for action, blame, said in ((5, "setup", "Restart nvidia-imex"), (42, None, "does not know")):
        set_nvml(gpu(recovery_action=action))
        with job(*failing(999, "cuCtxSynchronize")) as running:
            cause = running.fail()
        assert (cause.get("blame"), said in cause["diagnosis"]) == (blame, True)
    set_nvml(gpu(recovery_action=5))
    assert checkup()["gpus"][0]["healthy"]


@test("standin")
def the_firmwares_xid_is_not_the_hardwares_though_it_asks_for_a_reset():
    make_machine(gpu())
    with job(*FAULT) as running:
        set_nvml(gpu(holders=[(running.pid, GIB)], recovery_action=1))
        log_xid("119, Timeout after 6s of waiting for RPC response from GPU0 GSP!")
        log_xid("154, GPU recovery action changed from 0x0 (None) to 0x1 (GPU Reset Required)")
        cause = running.fail()
    assert (cause["xid"]["number"], cause.get("blame")) == (119, None)
    assert "reset it" in cause["diagnosis"]


@test("standin")
def a_slow_switch_is_only_its_own_processs_and_never_hides_an_assert():
    make_machine(gpu())
    asserts = failing(710, "cuCtxSynchronize", "Sticky error detected")
    for steps, is_own, is_told in (
        (FAULT, False, False),
        (["exit=1"], False, False),
        (asserts, True, False),
        (FAULT, True, True),
    ):
        with job(*steps) as running:
            set_nvml(gpu(holders=[(running.pid, GIB), (os.getpid(), GIB)]))
            pid = running.pid if is_own else os.getpid()
            log_xid(f"109, pid={pid}, name=a, Ch 00000028, errorString CTX SWITCH TIMEOUT")
            running.end() if steps == ["exit=1"] else running.fail()
        assert ("Xid 109" in running.said) == is_told, steps


@test("standin")
def links_switches_and_a_fall_with_no_number():
    make_machine(gpu())
    link = "NVRM: Xid (PCI:0000:06:00): 145, RLW_SRC_TRACK {} XC1 i0 Link 02 (0x1 0x0)"
    switch = "nvidia-nvswitch3: SXid (PCI:0000:c1:00.0): 20034, {}, Link 46 LTSSM Fault Up"
    for line, said in (
        (link.format("Nonfatal"), None),
        (switch.format("Non-fatal"), None),
        (link.format("Fatal"), "had Xid 145: an NVLink had a fatal error."),
        (switch.format("Fatal"), "The switch at 0000:c1:00 had SXid 20034"),
        ("NVRM: GPU 0000:06:00.0: GPU has fallen off the bus.", "has fallen off the bus. Reboot"),
    ):
        with job(*FAULT) as running:
            log_line(line)
            cause = running.fail()
        assert (cause.get("blame") == "hardware") == (said is not None), line
        assert said in cause["diagnosis"] if said else "xid" not in cause


@test("standin")
def in_a_container_a_renamed_threads_xid_is_still_the_jobs():
    make_machine(gpu())
    container = ("unshare", "--pid", "--fork", "--mount-proc", "--kill-child")
    if run(*container, "true", status=None).returncode != 0:
        skip("this user may make no namespace of pids")
    with job_of(ACTOR, "init", "wait", *FAULT, "wait", "exit=1", within=container) as running:
        log_xid("94, pid=987654, name=ray::Worker, Contained: SM (0x1). RST: No")
        strike(gpu(holders=[(running.pid, GIB)]), events=[(0, 94)])
        assert running.fail()["blame"] == "hardware"


@test("standin")
def the_listener_is_no_part_of_an_inspected_job():
    make_machine(gpu())
    with job() as running:
        listening()
        text = inspect("--frames", "all", running.process.pid)
    assert "(actor) waits" in text
    assert text.count("(cudalog)") == 1


@test("standin")
def a_bad_address_that_is_null_or_the_hosts():
    make_machine(gpu())
    with job(*BAD_ADDRESS) as running:
        log_bad_address(running.pid, 0)
        assert running.fail()["xid"]["null"]
    assert "for a write in the page at 0x0. That is a null pointer" in running.said
    with job(*BAD_ADDRESS) as running:
        stack = next(
            line for line in read(f"/proc/{running.pid}/maps").split("\n") if "[st" in line
        )
        log_bad_address(running.pid, int(stack.split("-")[0], 16))
        assert running.fail()["xid"]["host_mapping"] == "[stack]"
    assert "That is host memory" in running.said


@test("standin")
def a_bad_address_by_a_tracked_allocation():
    make_machine(gpu())
    script = """
kept = allocate(2 * MB)
gone = allocate(MB)
cuda.cuMemFree_v2(gone)
launch("fault", given=[GIVEN])
open("addresses", "w").write(f"{kept.value} {gone.value}")
input(f"ready {os.getpid()}\\n")
wait()
input(f"ready {os.getpid()}\\n")
exit(1)
"""
    env = {"PYTHONPATH": standins()["PYTHONPATH"]}
    for given, which, offset, said, lines in (
        ("", 0, 2 << 20, "just past the end of an allocation of 2.0 MiB, made at", [2]),
        ("kept", 0, 2 << 20, " just past the end of its argument 1", [2]),
        ("kept", 0, -4096, " just before the start of its argument 1", [2]),
        ("kept", 1, 4096, "inside an allocation of 1.0 MiB, made at", [3, 4]),
        ("kept", 1, 64 << 20, "Xid 31", []),
    ):
        command = write_job(script.replace("GIVEN", given))
        with job_of(*command, flags=["--track"], env=env) as running:
            log_bad_address(running.pid, int(read("addresses").split()[which]) + offset)
            xid = running.fail()["xid"]
        assert said in running.said, running.said
        steps = [step for one in xid.get("allocations", ()) for step in one["pointer"]]
        assert [step["python_frames"][-1]["line"] for step in steps] == lines
