"""Which release a library is, and which GPUs a binary has code for."""

import os
import re
import shutil
from pathlib import Path

from harness import built, cudalog, run, skip, test
from machines import (
    GIB,
    MODULE,
    cause_of,
    checkup,
    failing,
    gpu,
    job,
    make_machine,
    set_nvml,
    words,
    write,
)

LIBRARY = "tests/command/machine/libwith_gpu_code.so"


def install_driver(folder, release, name="libcuda.so.1.1"):
    Path(folder).mkdir(parents=True)
    blank = b"RELEASE OF ITS OWN     "
    own = f"{release}. Copyright".encode().ljust(len(blank)) if release else blank
    original = built("tests/standin/with_gpu/libcuda.so.1").read_bytes()
    Path(folder, name).write_bytes(original.replace(blank, own))
    Path(folder, "libcuda.so.1").symlink_to(name)
    return ("env", f"LD_LIBRARY_PATH={Path(folder).resolve()}")


def loading(*paths):
    """Variables under which a job has libraries of those names."""
    for path in paths:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(built(LIBRARY), path)
    return preloaded(*paths)


def preloaded(*paths):
    preload = ":".join(str(Path(path).resolve()) for path in paths)
    return {"LD_PRELOAD": preload, "ASAN_OPTIONS": "verify_asan_link_order=0"}


@test("standin")
def a_libcuda_of_another_release_than_the_module():
    make_machine(gpu())
    for folder, release, code, advice in (
        ("compat", "575.57.08", 803, "That compat folder is stale"),
        ("old", "575.57.08", 803, "Remove that copy"),
        ("updated", "580.105.08", 803, "the old module is still loaded: reboot"),
        ("new-compat", "590.48.01", 804, "does not support this GPU"),
    ):
        found = cause_of(*failing(code), under=install_driver(folder, release))["diagnosis"]
        assert f"libcuda is version {release} ({Path(folder).resolve()}/" in found
        assert f"but the kernel module is {MODULE}." in found
        assert advice in found
    working = cause_of(*failing(999), under=install_driver("good-compat", "590.48.01"))
    assert not {"diagnosis", "also_found"} & working.keys()


@test("standin")
def with_a_stale_libcuda_nobody_is_told_to_update_the_driver():
    make_machine(gpu())
    too_old = failing(803, cause="Insufficient driver: 12090 < 13000")
    cause = cause_of(*too_old, under=install_driver("compat", "575.57.08"))
    assert "is stale" in cause["diagnosis"]
    assert "also_found" not in cause


@test("real")
def a_real_driver_tells_its_release_whatever_its_name():
    real = Path(os.environ["LD_LIBRARY_PATH"], "libcuda.so.1").resolve()
    Path("lib").mkdir()
    copy = Path(shutil.copy(real, "lib/libcuda.so.1")).resolve()
    make_machine(gpu(), module="999.1", driver=copy.parent)
    release = real.name.removeprefix("libcuda.so.")
    found = f"libcuda is version {release} ({copy}), but the kernel module is 999.1."
    assert found in words(cudalog("doctor").stdout)


@test("standin")
def a_jetsons_driver_is_not_of_release_1_1():
    make_machine(gpu(), module="540.4.0")
    for release in ("", "540.3.0"):
        under = install_driver(f"nvidia{release}", release)
        assert checkup("--strict", env=dict([under[1].split("=")]))["problems"] == []
        cause = cause_of(*failing(2, "cuMemAlloc_v2"), under=under)
        assert not {"diagnosis", "also_found"} & cause.keys()


@test("standin")
def wsl_has_one_driver_and_no_hidden_holders():
    make_machine(gpu(), module=None)
    write("/dev/dxg")
    folder = "usr/lib/wsl/drivers/nv_dispi.inf_amd64_1"
    names = (f"{folder}/libcuda.so.1.1", f"{folder}/libnvidia-ml.so.1", "lib/libnvidia-ml.so.1")
    env = loading(*names)
    assert checkup("--strict", env=env)["problems"] == []
    for is_listed in (True, False):
        with job(*failing(2, "cuMemAlloc_v2"), env=env) as running:
            holders = [(running.pid, -1)] * is_listed
            set_nvml(gpu(holders=holders, memory=(8 * GIB, 7 * GIB)))
            cause = running.fail()
        assert "also_found" not in cause
        assert not {"job_bytes", "hidden_bytes"} & cause["memory"]["gpus"][0].keys()
        assert "GPU 0 had 1.0 GiB of 8.0 GiB free." in running.said
        assert ("free. This job held an unknown amount." in running.said) == is_listed
        assert "hidden" not in running.said


@test("standin")
def only_the_major_number_of_cublas_is_cudas():
    make_machine(gpu())
    steps = failing(222, "cuModuleLoadData")
    for name, is_named in (("libcublas.so.13.3.0.5", False), ("libnvrtc.so.13.3.1", True)):
        env = {**loading(f"lib/{name}"), "STANDIN_VERSION": 13020}
        assert ("uses CUDA 13.3" in cause_of(*steps, env=env).get("diagnosis", "")) == is_named


@test("standin")
def code_for_one_architecture_or_family_runs_on_no_later_one():
    nvcc = shutil.which("nvcc") or skip("it needs the CUDA toolkit's nvcc")
    make_machine(gpu())
    write("k.cu", "__global__ void k() {}")
    for kind, runs, lacks in (("90a", 90, 100), ("100a", 100, 103), ("100f", 103, 120)):
        flags = ("-gencode", f"arch=compute_{kind},code=[sm_{kind},compute_{kind}]")
        run(nvcc, *flags, "-shared", "-Xcompiler=-fPIC", "k.cu", "-o", "k.so")
        for architecture in (runs, lacks):
            set_nvml(gpu(architecture=architecture))
            found = cause_of(*failing(209, "cuLibraryGetKernel"), env=preloaded("k.so"))
            named = re.search(
                rf"k.so has code only for sm_\w+, compute_{kind}\.", found["diagnosis"]
            )
            assert bool(named) == (architecture == lacks)
