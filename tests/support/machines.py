"""Made-up machines: what NVML, /dev, /proc and /sys say of the GPUs, for this test alone."""

import ctypes
import json
import os
import subprocess
from contextlib import contextmanager
from pathlib import Path

from harness import (
    ACTOR,
    assert_report_agrees,
    built,
    cudalog,
    eventually,
    proceed,
    read,
    ready,
    report,
    skip,
    started,
)

GIB = 1 << 30
MODULE = "580.95.05"
CODE_NAMES = {
    2: "OUT_OF_MEMORY",
    46: "DEVICE_UNAVAILABLE",
    100: "NO_DEVICE",
    101: "INVALID_DEVICE",
    209: "NO_BINARY_FOR_GPU",
    222: "UNSUPPORTED_PTX_VERSION",
    304: "OPERATING_SYSTEM",
    700: "ILLEGAL_ADDRESS",
    710: "ASSERT",
    719: "LAUNCH_FAILED",
    802: "SYSTEM_NOT_READY",
    803: "SYSTEM_DRIVER_MISMATCH",
    804: "COMPAT_NOT_SUPPORTED_ON_DEVICE",
    999: "UNKNOWN",
}


def uuid(number):
    """As tests/standin/devices.c has it."""
    return "GPU-" + "-".join(f"a{number:x}" * size for size in (4, 2, 2, 2, 6))


def gpu(number=0, **changes):
    """A healthy one, as tests/standin/nvml.c reads it. A change to None takes a fact away."""
    facts = {
        "name": "NVIDIA H100",
        "uuid": uuid(number),
        "minor": number,
        "bus": 6 + number,
        "architecture": 90,
        "compute_mode": 0,
        "memory": (80 * GIB, sum(size for _, size in changes.get("holders", ()))),
        "ecc_errors": 0,
        "recovery_action": 0,
        **changes,
    }
    return {name: value for name, value in facts.items() if value is not None}


def write(path, text=""):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


def set_nvml(*gpus, **more):
    write("machine.new", json.dumps({"gpus": gpus, **more}))
    os.rename("machine.new", "machine.json")


def enter_namespace():
    """Gives this process, and those that it starts, empty folders in place of the machine's."""
    libc = ctypes.CDLL(None, use_errno=True)

    def mount(source, target, kind, flags):
        if libc.mount(source.encode(), target.encode(), kind, flags, None) != 0:
            skip(f"nothing can be mounted on {target}: {os.strerror(ctypes.get_errno())}")

    user, group = os.getuid(), os.getgid()
    if libc.unshare(0x10000000 | 0x20000) != 0:  # CLONE_NEWUSER | CLONE_NEWNS
        skip(f"no mount namespace can be had: {os.strerror(ctypes.get_errno())}")
    write("/proc/self/setgroups", "deny")
    write("/proc/self/uid_map", f"0 {user} 1")
    write("/proc/self/gid_map", f"0 {group} 1")
    devices = os.open("/dev", os.O_PATH)
    for folder in ("/dev", "/proc/driver", "/sys/module", "/sys/bus"):
        mount("none", folder, b"tmpfs", 0)
    for name in ("null", "zero", "urandom"):
        write(f"/dev/{name}")
        mount(f"/proc/self/fd/{devices}/{name}", f"/dev/{name}", None, 0x1000)  # MS_BIND
    os.close(devices)


def make_machine(*gpus, module=MODULE, driver=None, **more):
    """By default it has the stand-in driver. Its device files and kernel's log are plain files."""
    enter_namespace()
    set_nvml(*gpus, **more)
    write("/dev/kmsg")
    if module:
        write("/sys/module/nvidia/version", module + "\n")
        for name in ("ctl", "-uvm", *range(len(gpus))):
            write(f"/dev/nvidia{name}")
    driver = driver or built("tests/standin/with_gpu")
    os.environ["LD_LIBRARY_PATH"] = f"{built('tests/command/machine/nvml')}:{driver}"
    os.environ["STANDIN_MACHINE"] = str(Path("machine.json").resolve())
    os.environ["STANDIN_DEVICES"] = ",".join("0" * len(gpus))
    os.environ.pop("CUDA_VISIBLE_DEVICES", None)


def log_line(text, priority=4):
    with open("/dev/kmsg", "a") as log:
        log.write(f"{priority},1,1000,-;{text}\n")


def log_xid(text, priority=4, bus=6):
    log_line(f"NVRM: Xid (PCI:0000:{bus:02x}:00): {text}", priority)


def failing(code, api="cuInit", cause=None):
    """An actor's steps for a call that fails."""
    returning = f"say=Returning {code} (CUDA_ERROR_{CODE_NAMES[code]}) from {api}"
    return (f"say={cause}", returning) if cause else (returning,)


def words(text):
    return " ".join(text.split())


class Job:
    """A job under cudalog run that has come to its first `wait`."""

    def __init__(self, process):
        self.process = process
        self.pid = ready(process)
        self.said = ""

    def fail(self):
        """Lets it go on to its second, and end once it has been surveyed. Gives its first cause."""
        proceed(self.process)
        ready(self.process)
        eventually(lambda: '"machine"' in read("log.jsonl"))
        return self.end()["causes"][0]

    def end(self):
        said = self.process.communicate("\n")[1]
        assert_report_agrees(said, "log.jsonl")
        self.said = words(said)
        return report("log.jsonl")["runs"][0]


@contextmanager
def job_of(*command, flags=(), env=None, within=()):
    for stale in (*Path().glob("waiting-*"), *Path().glob("log.jsonl")):
        stale.unlink()
    run = (*within, built("cudalog"), "run", "--quiet", "--json=log.jsonl", *flags, "--")
    with started(*run, *command, env=env, stderr=subprocess.PIPE) as process:
        yield Job(process)


def job(*steps, under=(), env=None):
    return job_of(*under, ACTOR, "init", "wait", *steps, "wait", "exit=1", env=env)


def cause_of(*steps, under=(), env=None):
    with job(*steps, under=under, env=env) as running:
        return running.fail()


def checkup(*arguments, **options):
    return json.loads(cudalog("doctor", "--json", *arguments, **options).stdout)
