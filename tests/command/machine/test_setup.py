"""What cudalog run finds wrong with the set-up of a process that failed."""

import os
import shutil
import socket
import sys
from pathlib import Path

from harness import ACTOR, BUILD, cudalog, read, report, test, tool
from machines import (
    GIB,
    cause_of,
    checkup,
    failing,
    gpu,
    job,
    job_of,
    make_machine,
    set_nvml,
    uuid,
    words,
    write,
)

VISIBLE = "CUDA_VISIBLE_DEVICES"


def with_visible(value):
    """As a script does that the command knows nothing of."""
    return ("env", f"{VISIBLE}={value}")


def python_job(script, *steps):
    """`script` runs before the failure, with the driver as `cuda`."""
    said = "".join(f"say({step.removeprefix('say=').encode()})\n" for step in steps)
    Path("job.py").write_text(f"""
import ctypes, os
cuda = ctypes.CDLL("libcuda.so.1")
def wait(): input(f"ready {{os.getpid()}}\\n")
def say(line): cuda.standin_log(0, line, len(line))
{script}
wait()
{said}
wait()
exit(1)
""")
    with job_of(sys.executable, "job.py") as running:
        return running.fail()


@test("standin")
def a_diagnosis_replaces_the_hint_in_the_text_only():
    make_machine(gpu())
    with job(*failing(100), under=with_visible(1)) as running:
        cause = running.fail()
    found = f'{VISIBLE} is "1", but this machine has one GPU, numbered 0.'
    assert cause["diagnosis"].startswith(found)
    assert cause["blame"] == "setup"
    assert cause["hint"]
    assert f"Found: {found}" in running.said
    assert cause["hint"] not in running.said


@test("standin")
def a_saved_log_gives_the_same_diagnosis_on_another_machine():
    make_machine(gpu())
    cause = cause_of(*failing(100), under=with_visible(1), env={"API_KEY": "hunter2"})
    set_nvml(gpu(0), gpu(1))
    assert report("log.jsonl")["runs"][0]["causes"][0] == cause
    assert "hunter2" not in read("log.jsonl")


@test("standin")
def each_mistake_in_the_visible_devices_is_named():
    make_machine(gpu(0), gpu(1))
    for value, code, found in (
        ("", 100, "hides every GPU"),
        ("-1", 100, "hides every GPU"),
        ("2", 100, "this machine has 2 GPUs, numbered 0 to 1"),
        ("gpu0", 100, "'gpu0' is neither a number nor a UUID"),
        ('"0"', 100, "the inner quotes are part of the value"),
        ("GPU-1234", 100, f"GPU 0 is {uuid(0)}"),
        ("GPU-a", 100, "GPU-a is not the UUID of just one GPU"),
        ("0,0", 101, "names 0 twice"),
        (f"{uuid(1)},GPU-a1", 101, "names GPU-a1 twice"),
    ):
        assert found in cause_of(*failing(code), under=with_visible(value))["diagnosis"], value


@test("standin")
def a_good_value_is_not_blamed_and_the_checks_that_passed_are_named():
    make_machine(gpu(0), gpu(1))
    for value in ("1", "1, 0", "0,", "0,-1", uuid(1), "GPU-a1"):
        with job(*failing(100), under=with_visible(value)) as running:
            cause = running.fail()
        assert not {"diagnosis", "also_found"} & cause.keys(), value
        assert {VISIBLE, "the device files", "the kernel module"} <= set(cause["checked"])
        assert cause["hint"] in running.said
        assert "In order: the driver's library;" in running.said


@test("standin")
def the_variable_counts_as_it_was_when_cuda_started():
    make_machine(gpu(0), gpu(1))
    early = python_job(f"os.environ['{VISIBLE}'] = '7'; cuda.cuInit(0)", *failing(100))
    assert f'{VISIBLE} is "7"' in early["diagnosis"]
    wrong_number = failing(101, "cuDeviceGet", "Invalid device number 1 provided")
    late = f"os.environ['{VISIBLE}'] = '0'; cuda.cuInit(0); os.environ['{VISIBLE}'] = '0,1'"
    assert "after CUDA had started" in python_job(late, *wrong_number)["diagnosis"]


@test("standin")
def a_device_number_that_is_too_high_stays_the_programs_fault():
    make_machine(gpu(0), gpu(1))
    steps = failing(101, "cuDeviceGet", "Invalid device number 2 provided")
    cause = cause_of(*steps)
    assert "This process sees 2 GPUs, numbered 0 to 1." in cause["diagnosis"]
    assert cause["blame"] == "program"
    assert "sees one GPU, numbered 0" in cause_of(*steps, under=with_visible(1))["diagnosis"]


@test("standin")
def a_device_file_that_is_missing_or_refused():
    make_machine(gpu())
    powerless = (tool("setpriv"), "--bounding-set=-all")
    for name, code in (("nvidiactl", 100), ("nvidia0", 100), ("nvidia-uvm", 999)):
        device = Path("/dev", name)
        device.chmod(0)
        found = cause_of(*failing(code), under=powerless)["diagnosis"]
        assert found.startswith(f"This user may not open {device}.")
        device.unlink()
        assert cause_of(*failing(code))["diagnosis"].startswith(f"{device} is missing")
        device.touch()


@test("standin")
def a_job_that_may_open_only_its_own_gpu_numbers_that_one():
    make_machine(gpu(0), gpu(1))
    os.remove("/dev/nvidia0")
    assert "diagnosis" not in cause_of(*failing(100))
    found = cause_of(*failing(100), under=with_visible(1))["diagnosis"]
    assert "this process may open one GPU, numbered 0" in found


@test("real")
def with_no_module_the_pci_bus_tells_why():
    make_machine(module=None, driver=os.environ["LD_LIBRARY_PATH"], error=9)

    def found():
        return words(cudalog("run", ACTOR, "init", "exit=1", status=1).stderr)

    assert "Found: NVIDIA's kernel module is not loaded, and this machine has no NVIDIA" in found()
    card = "PCI_CLASS=30200\nPCI_ID=10DE:2330\nPCI_SLOT_NAME=0000:06:00.0\n"
    write("/sys/bus/pci/devices/a/uevent", card)
    assert "There is a GPU at 0000:06:00, but" in found()
    write("/sys/bus/pci/devices/a/uevent", "DRIVER=nouveau\n" + card)
    assert "is held by the nouveau module" in found()


@test("real")
def a_device_file_that_nothing_serves_is_no_sign_of_a_module():
    make_machine(module=None, driver=os.environ["LD_LIBRARY_PATH"], error=9)
    with socket.socket(socket.AF_UNIX) as dead:
        dead.bind("/dev/nvidiactl")  # opening it gives ENXIO, as a device with no driver does
    said = words(cudalog("run", ACTOR, "init", "exit=1", status=1).stderr)
    assert "Found: NVIDIA's kernel module is not loaded" in said
    assert "/dev/nvidia" not in said
    (problem,) = checkup()["problems"]
    assert problem.startswith("NVIDIA's kernel module is not loaded")


@test("standin")
def limits_are_blamed_only_for_what_they_cause():
    make_machine(gpu())
    few_files = (tool("prlimit"), "--nofile=20")
    assert "only 20 open files (ulimit -n)" in cause_of(*failing(304), under=few_files)["diagnosis"]
    limit = f"import resource as r; r.setrlimit(r.RLIMIT_AS, ({64 << 40},) * 2); cuda.cuInit(0)"
    assert "of address space (ulimit -v)" in python_job(limit, *failing(2))["diagnosis"]
    assert "diagnosis" not in python_job(limit, *failing(2, "cuMemAlloc_v2"))


@test("standin")
def exclusive_mode_names_who_has_the_gpu():
    make_machine(gpu(compute_mode=3, holders=[(os.getpid(), GIB)]))
    refused = failing(46, "cuDevicePrimaryCtxRetain")
    found = cause_of(*refused)["diagnosis"]
    assert found.startswith(f"GPU 0 is in exclusive mode, and pid {os.getpid()} (python")
    set_nvml(gpu(compute_mode=3))
    assert "diagnosis" not in cause_of(*refused)
    set_nvml(gpu(compute_mode=2))
    assert "is set to allow no CUDA process" in cause_of(*refused)["diagnosis"]


@test("standin")
def a_fabric_that_is_not_ready():
    make_machine(gpu(fabric=(2, 0)))
    assert "is still waiting to join the NVLink fabric" in cause_of(*failing(802))["diagnosis"]
    set_nvml(gpu(fabric=(3, 1)))
    assert "failed to join" in cause_of(*failing(802))["diagnosis"]
    set_nvml(gpu(fabric=(3, 0)))
    assert "the NVLink fabric" in cause_of(*failing(802))["checked"]


@test("standin")
def a_runtime_that_is_newer_than_the_driver():
    make_machine(gpu())
    cause = cause_of("say=Insufficient driver: 12090 < 13000", "fail")
    assert "built for CUDA 13.0, but the driver is for CUDA 12.9." in cause["diagnosis"]
    assert "cuda-compat-13-0" in cause["diagnosis"]


@test("standin")
def the_file_that_has_no_code_for_this_gpu_or_ptx_that_is_too_new():
    make_machine(gpu())
    library = BUILD / "tests/command/machine/libwith_gpu_code.so"
    load = f"ctypes.CDLL('{library}'); cuda.cuInit(0)"
    set_nvml(gpu(architecture=70))
    found = python_job(load, *failing(209, "cuLibraryGetKernel"))["diagnosis"]
    assert f"(NVIDIA H100) is sm_70, and {library} has code only for sm_75, compute_80." in found
    os.environ["STANDIN_VERSION"] = "12090"
    found = python_job(load, *failing(222, "cuLibraryGetKernel"))["diagnosis"]
    assert f"PTX from CUDA 13.0 ({library}), but the driver is for CUDA 12.9." in found


@test("standin")
def a_library_that_is_loaded_from_two_installs():
    make_machine(gpu())
    loads = "cuda.cuInit(0)\n"
    for path in ("pip/libcudnn.so.9", "system/libcudnn_ops.so.9", "pip/libcudart.so.12"):
        Path(path).parent.mkdir(exist_ok=True)
        shutil.copy(BUILD / "tests/command/machine/libwith_gpu_code.so", path)
        loads += f"ctypes.CDLL('{path}')\n"
    cause = python_job(loads, *failing(999))
    assert "diagnosis" not in cause, "it is wrong, but is not known to give this code"
    (found,) = cause["also_found"]
    assert found.startswith("libcudnn is loaded from two installs:")
    assert "pip/libcudnn.so.9" in found
    assert "system/libcudnn_ops.so.9" in found


@test("standin")
def without_nvml_the_module_lists_the_gpus():
    make_machine(gpu(), error=18)
    facts = f"Model: \t NVIDIA H100\nGPU UUID: \t {uuid(0)}\nDevice Minor: \t 0\n"
    write("/proc/driver/nvidia/gpus/0000:06:00.0/information", facts)
    assert "this machine has one GPU" in cause_of(*failing(100), under=with_visible(1))["diagnosis"]


@test("standin")
def an_nvml_that_blocks_costs_only_its_facts():
    make_machine(gpu(), blocks="nvmlInit_v2")
    assert cudalog("run", ACTOR, "init").stderr == ""
    with job(*failing(100), under=with_visible("")) as running:
        assert "hides every GPU" in running.fail()["diagnosis"]
    assert "NVML did not answer in time" in running.said


@test("standin")
def nvml_is_never_in_the_host():
    make_machine(gpu())
    with job(*failing(100)) as running:
        maps = read(f"/proc/{running.pid}/maps")
    assert "libcudalog-inject" in maps
    assert "nvidia-ml" not in maps


@test("stub")
def a_program_that_gave_up_before_cuda_started_is_told_why():
    said = words(cudalog("run", ACTOR, "init", "exit=1", status=1).stderr)
    assert "Found: The libcuda that loads is the toolkit's stub" in said
    assert "no process was seen to start CUDA" not in said


@test("standin")
def where_cuda_starts_an_unwatched_failure_gets_one_line():
    make_machine(gpu())
    done = cudalog("run", sys.executable, "-c", "import no_such_module", status=1)
    (line,) = done.stderr.partition("no_such_module'\n")[2].strip().splitlines()
    assert line == "cudalog: nothing was watched: no process was seen to start CUDA."
    assert cudalog("run", "true").stderr == ""
