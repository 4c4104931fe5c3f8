"""Failing programs under cudalog run --track. Each test prints what a user would see."""

import os
import re
import resource
import sys
import tempfile
from pathlib import Path

from harness import BUILD, SOURCE, cudalog, read, report, run, test
from on_gpu import gpu_program as program
from on_gpu import require_modules

JOBS = SOURCE / "tests/gpu/tracked_jobs.py"
KERNELS = SOURCE / "tests/gpu/tracked.cu"
FAULTS = SOURCE / "tests/dumps/faults.cu"


def job(name, *needs):
    require_modules("torch", *needs)
    return sys.executable, JOBS, name


def tracked(*command, env=None, show=True):
    """Gives the only run of the result, and what the program itself printed."""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    folder = Path(tempfile.mkdtemp(dir="."))
    flags = ("--track", "--quiet", "--call-sites", f"--json={folder}/%p.jsonl")
    done = cudalog("run", *flags, "--", *command, env=env, status=None)
    if show:
        print(f"$ {command[-1]}:", done.stderr.partition("\ncudalog: ")[2] or done.stderr[-2000:])
    (result,) = report(*folder.iterdir())["runs"]
    return result, done


def marked(source, mark):
    lines = enumerate(read(source).split("\n"), 1)
    return {number for number, line in lines if re.search(f"(#|//) {mark}$", line)}


def own_line(caller, source):
    frames = caller.get("python_frames", []) + caller.get("call_site", [])
    own = [each for each in frames if each.get("own") and "line" in each]
    return own[0]["line"] if own and own[0]["file"].endswith(source.name) else None


def launches_of(result):
    (fault,) = [cause for cause in result["causes"] if cause.get("sticky")]
    return fault.get("launches", [])


def expect_only(command, source, mark, kernel, **options):
    (launch,) = launches_of(tracked(*command, **options)[0])
    assert own_line(launch, source) in marked(source, mark), launch
    assert kernel in launch["kernel"], launch
    return launch


def expect_stray(case, name="tests/gpu/tracked", **options):
    return expect_only((program(name), case), KERNELS, case, "stray", **options)


def many_times(check, times=10):
    """For tests that run alone: see "One fault at a time" in docs/development.md."""
    for number in range(times):
        check(show=number == 0)
    print(f"The same in all {times} runs.")


@test("gpu")
def every_way_to_launch():
    launch = expect_stray("by_driver")
    assert (launch["grid_dim"], launch["block_dim"]) == ([2, 3, 4], [5, 6, 7])
    for case in ("cooperative", "dependent", "default_stream"):
        expect_stray(case)
    for case in ("by_driver", "cooperative", "default_stream"):
        expect_stray(case, "tests/gpu/tracked_per_thread")


@test("gpu")
def contexts_resets_and_captures():
    for case in ("contexts", "after_reset", "beside_capture", "green_context"):
        expect_stray(case)


@test("alone")
def a_stream_that_only_waited_is_left_out():
    many_times(lambda show: expect_stray("waiting_streams", show=show))


@test("alone")
def two_threads_on_one_stream():
    def check(show):
        """The other thread's launch is a candidate too if the two calls overlapped."""
        result, _ = tracked(program("tests/gpu/tracked"), "shared_stream", show=show)
        kernels = sorted(launch["kernel"] for launch in launches_of(result))
        assert kernels[-1] == "stray" and set(kernels[:-1]) <= {"harmless"}, kernels

    many_times(check)


@test("gpu")
def the_guilty_launch_is_among_the_candidates():
    for case in ("per_thread", "reused_stream", "beside_copy", "long_ago"):
        launches = launches_of(tracked(program("tests/gpu/tracked"), case)[0])
        lines = [own_line(each, KERNELS) for each in launches if each.get("kernel") == "stray"]
        assert set(lines) == marked(KERNELS, case) and len(launches) <= 2, case


@test("gpu")
def other_work_is_never_blamed_on_a_kernel():
    for case, works in (("stream_write", []), ("stream_wait", ["kernel"])):
        *others, value = launches_of(tracked(program("tests/gpu/tracked"), case)[0])
        assert [each["work"] for each in (*others, value)] == [*works, "stream-value"]
        assert {own_line(value, KERNELS)} == marked(KERNELS, case)
    (cause,) = tracked(program("tests/gpu/tracked"), "unseen")[0]["causes"]
    assert (cause["launch_unknown"], "launches" in cause) == (
        "work that is not tracked was running",
        False,
    )


@test("gpu")
def each_kind_of_fault():
    faults = program("tests/dumps/faults")
    kernels = {"unaligned": "read_unaligned", "assert": "check_label", "trap": "give_up"}
    kernels.update(shared="shared_overrun", stack="recurse", everyone="fill_all")
    kernels.update(gather="gather_rows", scatter="scatter_rows", late="scatter_rows")
    kernels.update(polled="scatter_rows")
    for case, kernel in kernels.items():
        (launch,) = launches_of(tracked(faults, case)[0])
        line = read(FAULTS).split("\n")[own_line(launch, FAULTS) - 1]
        assert launch["kernel"] == kernel and f'"{case}"' in line, launch
    assert [each["work"] for each in launches_of(tracked(faults, "graph")[0])] == ["graph"]
    result, done = tracked(faults, "unnoticed")
    assert (done.returncode, result["causes"], done.stderr) == (0, [], "")


@test("alone")
def a_fault_that_two_threads_notice():
    def check(show):
        (launch,) = launches_of(tracked(program("tests/dumps/faults"), "threads", show=show)[0])
        assert launch["kernel"] == "scatter_rows"

    many_times(check)


@test("gpu")
def launches_that_are_refused_get_their_usual_errors():
    command = (program("tests/gpu/tracked"), "bad_launches")
    alone = run(*command, status=None)
    result, done = tracked(*command)
    refused = result["causes"][0]["launches"][0]
    assert (refused["work"], refused["kernel"], refused["block_dim"][0]) == (
        "refused",
        "gone",
        5000,
    )
    assert (done.returncode, done.stdout) == (alone.returncode, alone.stdout)


@test("gpu")
def a_linked_program_that_starts_late():
    done = run(program("tests/gpu/tracked"), "linked", status=1)
    print(done.stdout)
    assert "Running: kernel stray <<<2, 32>>>" in done.stdout
    done = run(program("tests/gpu/tracked"), "too_late", status=1)
    print(done.stdout + done.stderr)
    assert "CUDA_ERROR_ILLEGAL_ADDRESS" in done.stderr and "Running" not in done.stderr


@test("gpu")
def a_killed_and_an_aborted_program():
    for case, kernel in (("killed", "busy"), ("aborted", "harmless")):
        (group,) = tracked(program("tests/gpu/tracked"), case)[0]["unfinished"]
        (launch,) = group["launches"]
        assert (launch["kernel"], {own_line(launch, KERNELS)}) == (kernel, marked(KERNELS, case))
        assert group.get("finished", False) == (case == "aborted")


@test("gpu")
def every_kind_of_memory():
    causes = tracked(program("tests/gpu/tracked"), "hoard")[0]["causes"]
    assert [cause["memory"]["requested_bytes"] >> 40 for cause in causes] == [1, 2, 3, 4]
    sizes = {"plain": 40, "pitched": 30, "managed": 20, "pooled": 10, "created": 8}
    expected = [(marked(KERNELS, mark), size) for mark, size in sizes.items()]
    for cause in causes:
        holders = cause["memory"]["holders"]
        assert [({own_line(each, KERNELS)}, each["bytes"] >> 20) for each in holders] == expected


@test("gpu")
def pointers_whose_memory_has_gone():
    for case, mark, count in (("freed", "frees", 2), ("destroyed", "destroys", 1)):
        causes = tracked(program("tests/gpu/tracked"), case)[0]["causes"]
        steps = [cause["pointer"][1] for cause in causes]
        assert [{own_line(step, KERNELS)} for step in steps] == [marked(KERNELS, mark)] * count
        assert {step["was"] for step in steps} == {case}


@test("gpu")
def pytorchs_asserts():
    expect_only(job("label_out_of_range"), JOBS, "label_out_of_range", "nll_loss")
    expect_only(job("no_probability"), JOBS, "no_probability", "binary_cross_entropy")


@test("gpu")
def a_token_outside_the_table():
    expect_only(job("unknown_token", "transformers"), JOBS, "unknown_token", "")


@test("gpu")
def the_backward_pass():
    launch = expect_only(job("in_backward"), JOBS, "in_backward", "scatter")
    assert "gather" in launch["operator"].lower()
    cause = tracked(*job("backward_too_large"))[0]["causes"][0]
    assert {own_line(cause, JOBS)} == marked(JOBS, "backward_too_large")
    assert "slice" in cause["operator"].lower()


@test("alone")
def a_fault_in_the_backward_pass_is_named_in_every_run():
    """The backward thread races with the exit of the thread that waited for it."""
    command = job("in_backward")
    many_times(lambda show: expect_only(command, JOBS, "in_backward", "scatter", show=show), 20)


@test("gpu")
def a_triton_kernel():
    expect_only(job("in_triton", "triton"), JOBS, "in_triton", "far_store")


@test("alone")
def pytorchs_streams():
    command = job("among_streams")
    many_times(lambda show: expect_only(command, JOBS, "in_compiled", "index", show=show))


@test("gpu")
def compiled_code():
    """Triton's assert names no function, so the busy stream stays a candidate."""
    product, look_up = launches_of(tracked(*job("in_compiled", "triton"))[0])
    assert {own_line(product, JOBS)} == marked(JOBS, "among_streams")
    assert own_line(look_up, JOBS) in marked(JOBS, "in_compiled")


@test("gpu")
def cupy_beside_jax():
    launches = launches_of(tracked(*job("beside_jax", "cupy", "jax"))[0])
    (wild,) = [launch for launch in launches if launch.get("kernel") == "wild"]
    assert {own_line(wild, JOBS)} == marked(JOBS, "beside_jax")


@test("gpu")
def pytorchs_tensors_hold_the_memory():
    memory = tracked(*job("hoard"))[0]["causes"][0]["memory"]
    holder = memory["holders"][0]
    assert (holder["bytes"] >> 20, holder["count"], memory["tensor_bytes"] >> 20) == (1000, 5, 1050)
    assert {own_line(holder, JOBS)} == marked(JOBS, "hoard")


@test("gpu")
def a_notebook_starts_late():
    paths = os.pathsep.join(filter(None, [str(BUILD / "python"), os.getenv("PYTHONPATH")]))
    said = run(*job("notebook"), env={"PYTHONPATH": paths}, status=1).stderr
    print(said[-1500:])
    (line,) = marked(JOBS, "notebook")
    assert re.search(f"Running: kernel .*tracked_jobs.py:{line} in notebook", said)


@test("gpu")
def ranks_that_wait_for_a_late_one():
    python, *script = job("late_rank")
    launcher = (python, "-m", "torch.distributed.run", "--standalone", "--nproc-per-node=3")
    waiting, late = tracked(*launcher, *script)[0]["unfinished"]
    assert (waiting["ranks"], late["ranks"], late["finished"]) == ([0, 2], [1], True)
    assert {own_line(each, JOBS) for each in waiting["launches"]} == marked(JOBS, "late_rank")
    assert {own_line(late["launches"][0], JOBS)} == marked(JOBS, "last_launch")


@test("gpu")
def under_blocking_the_failing_launch_is_the_guilty_one():
    command = (program("tests/dumps/faults"), "gather")
    blocking = {"CUDA_LAUNCH_BLOCKING": 1}
    said = cudalog("run", "--quiet", *command, env=blocking, status=1).stderr
    print(said)
    assert "   launched at main" in said and "--track" not in said
    cause = tracked(*command, env=blocking)[0]["causes"][0]
    assert cause["launched_it"] and cause["launches"][0]["kernel"] == "gather_rows"
