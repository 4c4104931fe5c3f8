"""Marks change nothing that a program can measure, and never lead to a wrong launch."""

import json
import resource
import subprocess
import sys
from collections import Counter
from pathlib import Path

from harness import built, cudalog, json_lines, run, started, test
from on_gpu import gpu_program, require_modules

LONGEST_SECONDS = 45  # a starved poller can hold a run up for 20
LONGEST_SPAN = 16

TORCH_PROFILER = """
import torch
values = torch.ones(8, device="cuda")
with torch.profiler.profile() as profile:
    for _ in range(50):
        values += 1
    torch.cuda.synchronize()
print(sum("CUDA" in str(event.device_type) for event in profile.events()), flush=True)
values[torch.tensor([9], device="cuda")].item()
"""

JAX_PROFILER = """
import glob, jax, jax.numpy as jnp
values = jnp.ones(8).block_until_ready()
with jax.profiler.trace("trace"):
    for _ in range(50):
        values = (values + 1).block_until_ready()
profile = jax.profiler.ProfileData.from_file(glob.glob("trace/**/*.xplane.pb", recursive=True)[0])
planes = [plane for plane in profile.planes if "GPU" in plane.name]
print(sum(len(list(line.events)) for plane in planes for line in plane.lines))
"""


@test("alone")
def overlap_depth_dependent_launch_and_timings_are_as_without():
    program = gpu_program("tests/gpu/unchanged")
    for queues in (8, 1):
        variables = {"CUDA_DEVICE_MAX_CONNECTIONS": queues}
        plain = json.loads(run(program, env=variables).stdout)
        tracked = json.loads(cudalog("run", "--track", program, env=variables).stdout)
        print(f"{queues} hardware queues\n  alone:   {plain}\n  tracked: {tracked}")
        assert tracked["depth"] == plain["depth"]
        # A mark on the GPU doubles each of these, or worse.
        assert all(tracked[key] < 1.5 * plain[key] for key in plain)


def numbers_of(launches):
    ours = (launch for launch in launches if "bystander" not in launch.get("kernel", ""))
    return [launch.get("grid_dim", [0])[0] for launch in ours]


def is_in_span(number, listed):
    """A long span leaves out what lies between its last two launches."""
    return number in numbers_of(listed) or (
        len(listed) == LONGEST_SPAN
        and all(earlier < number for earlier in numbers_of(listed[:-1]))
        and all(number < last for last in numbers_of(listed[-1:]))
    )


def judge_fault(seed, poller):
    """Gives the fault's kind, and the answer's: one launch, candidates, a span, wrong or hung.

    About one in a hundred hangs in the driver, without cudalog too (docs/hangs.md).
    """
    flags = ("--exec", "--track", "--quiet", f"--json={seed}.jsonl")
    command = (built("cudalog"), "run", *flags, built("tests/gpu/random_fault"), str(seed), poller)
    with started(*command, stderr=subprocess.DEVNULL) as process:
        guilty, kind, streams = process.stdout.readline().split()
        try:
            assert process.wait(LONGEST_SECONDS) == 0
        except subprocess.TimeoutExpired:
            seen = cudalog("inspect", "--frames=all", str(process.pid), status=None)
            print(f"seed {seed}, {poller}: {kind} hangs\n{seen.stdout}{seen.stderr}")
            in_driver = "(random_fault) waits for the GPU" in seen.stdout
            return kind, "hung in the driver" if in_driver else "HUNG"
    fault = next(line for line in json_lines(f"{seed}.jsonl") if line["kind"] == "incident")
    listed = fault.get("launches", ())
    numbers = numbers_of(listed)
    # The crowd can queue behind the driver's loading of a kernel. That makes work that is not
    # tracked a candidate too, which comes first and has no blocks.
    if poller == "crowded" and numbers[:1] == [0]:
        del numbers[0]
    if "launch_unknown" in fault:
        answer = "span" if is_in_span(int(guilty), listed) else "WRONG"
    elif int(guilty) not in numbers or len(numbers) > int(streams):
        answer = "WRONG"
    else:
        answer = "one launch" if len(listed) == 1 else "candidates"
    if answer == "WRONG":
        print(f"seed {seed}, {poller}: {guilty}, but {numbers}", fault.get("launch_unknown"))
    return kind, answer


def expect_no_wrong_launch(poller, seeds):
    """For tests that run alone: see "One fault at a time" in docs/development.md."""
    gpu_program("tests/gpu/random_fault")
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    results = [judge_fault(seed, poller) for seed in seeds]
    kinds, answers = map(Counter, zip(*results))
    print(f"poller {poller}: {dict(answers)}, of {dict(kinds)}")
    assert answers["WRONG"] == answers["HUNG"] == 0
    assert answers["hung in the driver"] <= 2
    assert poller != "free" or answers["span"] < len(results) / 2


@test("alone")
def faults_at_random_moments_never_have_a_wrong_launch():
    expect_no_wrong_launch("free", range(64))


@test("alone")
def nor_do_more_of_them():
    expect_no_wrong_launch("free", range(100, 164))


@test("alone")
def nor_with_the_poller_starved():
    expect_no_wrong_launch("starved", range(200, 220))


@test("alone")
def nor_with_the_process_stopped_now_and_then():
    expect_no_wrong_launch("stopped", range(300, 356))


@test("alone")
def nor_beside_threads_that_wait_all_the_time():
    expect_no_wrong_launch("crowded", range(400, 430))


@test("gpu")
def resets_a_fork_and_the_exit_come_under_polls():
    program = gpu_program("tests/gpu/tracked")
    commands = {
        "alone": (program, "ends_under_polls"),
        "front": (built("cudalog"), "run", "--track", program, "ends_under_polls"),
        "CUPTI": (program, "linked_ends_under_polls"),
    }
    growth = {}
    for name, command in commands.items():
        done = run(*command)
        print(f"{name}: {done.stdout}{done.stderr}", end="")
        growth[name] = int(done.stdout.split()[0])
        assert done.stderr == ""
    assert growth["front"] < growth["alone"] + 500
    assert growth["CUPTI"] < growth["alone"] + 2500


@test("gpu")
def torchs_profiler_works_beside_tracking():
    require_modules("torch")
    Path("job.py").write_text(TORCH_PROFILER)
    done = cudalog("run", "--track", "--quiet", sys.executable, "job.py", status=None)
    print(done.stdout, done.stderr.partition("\ncudalog: ")[2])
    assert int(done.stdout) == 50 and "launched at <module> (job.py:9)" in done.stderr


@test("gpu")
def so_does_jaxs():
    require_modules("jax")
    shared = {"XLA_PYTHON_CLIENT_PREALLOCATE": "false"}
    done = cudalog("run", "--track", sys.executable, "-c", JAX_PROFILER, env=shared)
    print(done.stdout, "events on the GPU")
    assert int(done.stdout) >= 50 and "cudalog" not in done.stderr
