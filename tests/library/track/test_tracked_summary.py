"""What `run` and `report` make of what was tracked."""

import json
import signal
from pathlib import Path

from harness import cudalog, json_lines, read, report, run, test, tool
from tracked_runs import own_lines, standins, track, write_job


def summary(script, *flags, **options):
    return track(script, "--quiet", "--file=log.txt", *flags, **options)


def causes(*logs):
    return report(*logs)["runs"][0]["causes"]


def cause_in_both_formats():
    """The text log keeps only the user's innermost line of each call site."""
    ((cause,), (from_text,)) = causes("log.jsonl"), causes("log.txt")
    assert outline(cause) == outline(from_text)
    assert causes("log.txt", "log.jsonl") == [cause]
    return cause


def outline(value):
    if isinstance(value, list):
        return [outline(each) for each in value]
    if not isinstance(value, dict):
        return value
    left_out = ("call_site", "runtime_frames", "python_frames", "full_name", "survived")
    left_out += ("through", "called_from", "source")  # a text log does not say when it began
    kept = {key: outline(each) for key, each in value.items() if key not in left_out}
    return {**kept, "line": own_lines(value)[:1]}


@test("standin")
def a_fault_is_named_by_its_kernel_and_its_line():
    said = summary("""
def step():
    launch("fault")
step()
launch("fine"), launch("fine")
wait()
""")
    assert (
        "Kernel fault used an illegal address (the program survived it)\n"
        "   launched at step (job.py:3), through standin_gpu, ctypes, as <<<8, 64>>>\n"
        '      | launch("fault")\n'
        "      called from <module> (job.py:4)\n"
        "   noticed 2 launches later, at <module> (job.py:6)\n"
    ) in said
    assert "   For the line inside the kernel, rerun under" in said
    cause = cause_in_both_formats()
    (launch,) = cause["launches"]
    assert (launch["kernel"], launch["grid_dim"], own_lines(launch)) == ("fault", [8, 1, 1], [3, 4])
    assert "--track" not in cause["hint"] and "--kernel-faults" in cause["hint"]


@test("standin")
def no_rerun_is_advised_for_the_line_inside_a_librarys_kernel():
    said = summary("""
launch("fault_in_cublas")
wait()
""")
    assert "is a library's" in said and "rerun" not in said and "earlier" not in said


@test("standin")
def of_several_busy_streams_none_is_picked():
    said = summary("""
launch("stuck", new_stream())
launch("fault", new_stream())
wait()
""")
    assert "any may be the culprit" in said and "Kernel " not in said
    assert "- kernel stuck, launched at <module> (job.py:2)" in said
    cause = cause_in_both_formats()
    assert [launch["kernel"] for launch in cause["launches"]] == ["stuck", "fault"]
    assert "culprit" not in cause


@test("standin")
def a_line_that_was_cut_names_no_launch():
    summary("\nlaunch('stuck', new_stream())\nlaunch('fault', new_stream())\nwait()")
    line = read("log.txt")
    for end in range(line.index(" | Running"), line.index(" | hint: ") + 1, 7):
        Path("cut.txt").write_text(line[:end] + "\n")
        assert "launches" not in causes("cut.txt")[0]


@test("standin")
def an_unknown_launch_says_why():
    said = summary("""
ctypes.c_int.in_dll(cuda, "standin_record_result").value = 1
launch("fault")
wait()
""")
    reason = cause_in_both_formats()["launch_unknown"]
    assert f"The launch is unknown: {reason}." in said and "Kernel " not in said


@test("standin")
def a_span_is_never_told_as_one_launch():
    for count in (1, 40):
        said = summary(f"""
ctypes.c_int.in_dll(cuda, "standin_news").value = 1  # after a late poll
launch("fault")
for _ in range({count - 1}): launch("behind")
wait()
""")
        cause = cause_in_both_formats()
        assert "culprit" not in cause and "Kernel " not in said
        assert "The launch is unknown: no poll shows where the GPU stopped" in said
        since = [launch["launches_since"] for launch in cause["launches"]]
        assert (since[0], since[-1], len(since)) == (count - 1, 0, min(count, 16))
        assert "To name the kernel, rerun under cudalog run --kernel-faults." in cause["hint"]
        Path("log.txt").unlink()


@test("standin")
def other_work_is_told_as_what_it_is():
    said = summary("""
first, second = c_uint64(new_stream()), c_uint64(new_stream())
cuda.standin_launch_unseen(b"stuck", first)
launch("behind", first.value)
cuda.cuStreamWriteValue32_v2(second, None)
wait()
""")
    works = [launch["work"] for launch in cause_in_both_formats()["launches"]]
    assert works == ["untracked", "stream-value"]
    assert "   - work that is not tracked\n   - a stream's write of a value, or its wait " in said
    assert "queued at <module> (job.py:5)" in said
    assert (
        "Earlier work on the GPU used" in said and "kernel" not in said.partition("\ncudalog: ")[2]
    )


def as_ranks(*scripts, status=0):
    for rank, script in enumerate(scripts):
        track(script, env={"RANK": rank, "WORLD_SIZE": len(scripts)}, status=status)
        Path("log.jsonl").rename(f"{rank}.jsonl")
    return [f"{rank}.jsonl" for rank in range(len(scripts))]


@test("standin")
def ranks_share_a_cause_only_if_they_share_the_launch():
    logs = as_ranks(
        "\nlaunch('fault')\nwait()",
        "\nlaunch('fault')\nlaunch('fine')\nwait()",
        "\n\nlaunch('fault')\nwait()",
    )
    found = [(cause["ranks"], own_lines(cause["launches"][0])) for cause in causes(*logs)]
    assert found == [([0, 1], [2]), ([2], [3])]


@test("standin")
def running_out_of_memory_lists_the_holders():
    said = summary("""
def grow():
    allocate(20 * MB)
grow()
allocate(30 * MB)
grow()
allocate(1 << 40)
""")
    assert "It asked for 1.0 TiB, and this process held 70.0 MiB on device 0:\n" in said
    assert "- 40.0 MiB in 2 allocations, made at grow (job.py:3)" in said
    assert "snapshot" not in said
    holders = cause_in_both_formats()["memory"]["holders"]
    assert [(own_lines(each)[0], each["bytes"] >> 20) for each in holders] == [(3, 40), (5, 30)]


@test("standin")
def a_frameworks_memory_was_only_reserved():
    summary("\nallocate(MB)\nallocate(1 << 40)")
    lines = json_lines("log.jsonl")
    (incident,) = [line for line in lines if "memory" in line]
    incident["memory"]["holders"][0]["call_site"][0]["module"] = "/env/torch/lib/libc10_cuda.so"
    Path("torch.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    said = " ".join(cudalog("report", "torch.jsonl").stdout.split())
    assert "in 1 allocation, reserved at <module> (job.py:2)" in said
    assert "torch.cuda.memory_snapshot()" in said


@test("standin")
def a_refused_pointer_has_its_story():
    said = summary("\nmemory = allocate(MB)\ncuda.cuMemFree_v2(memory)\ncuda.cuMemFree_v2(memory)")
    assert "The pointer was allocated at <module> (job.py:2)" in said
    assert "It was freed at <module> (job.py:3)" in said
    assert [step["was"] for step in cause_in_both_formats()["pointer"]] == ["allocated", "freed"]


@test("standin")
def a_killed_job_says_what_had_not_finished():
    stuck = "\nlaunch('stuck')\ntime.sleep(0.1)\nos.kill(os.getpid(), 9)"
    said = summary(stuck, status=-signal.SIGKILL)
    assert "The GPU was not seen to finish work for process " in said
    assert "- kernel stuck, launched at <module> (job.py:2)" in said
    idle = "\n\nlaunch('fine')\nwait()\nos.kill(os.getpid(), 9)"
    logs = as_ranks(stuck, idle, stuck, status=-signal.SIGKILL)
    waiting, late = report(*logs)["runs"][0]["unfinished"]
    assert (waiting["ranks"], own_lines(waiting["launches"][0])) == ([0, 2], [2])
    assert waiting["seconds"] >= 0.1 and "finished" not in waiting
    assert (late["ranks"], own_lines(late["launches"][0]), late["finished"]) == ([1], [3], True)
    assert "had finished all work for rank 1. The last launch" in cudalog("report", *logs).stdout


@test("standin")
def a_program_that_gives_up_on_unfinished_work_is_not_cleared():
    """A query may have told it of a fault that the driver did not log."""
    for end, status in (("os._exit(1)", 1), ("os.abort()", -signal.SIGABRT)):
        said = summary(f"\nlaunch('stuck')\n{end}", status=status)
        assert "- kernel stuck" in said and "no CUDA error" not in said, said
        said = summary(f"\nlaunch('fine'), wait()\n{end}", status=status)
        assert "had no CUDA error" in said, said


@test("standin")
def a_healthy_job_may_kill_its_workers():
    python, job = write_job("\nlaunch('stuck')\nos.kill(os.getpid(), 15)")
    script = f"exec 2>/dev/null; {python} {job}; exit 0"
    assert cudalog("run", "--track", "sh", "-c", script, env=standins()).stderr == ""


@test("standin")
def the_hint_never_advises_what_is_on():
    job = write_job("\nlaunch('fault')\nwait()")
    for name, advised, left_out in (
        ("NOTHING", "--track; for the line inside", "--track."),
        (
            "CUDA_ENABLE_COREDUMP_ON_EXCEPTION",
            "rerun under cudalog run --track.",
            "--kernel-faults",
        ),
    ):
        flags = ("--quiet", f"--json={name}.jsonl", f"--file={name}.txt")
        cudalog("run", *flags, "env", f"{name}=1", *job, env=standins())
        for log in (f"{name}.jsonl", f"{name}.txt"):
            hint = causes(log)[0]["hint"]
            assert advised in hint and left_out not in hint


@test("none")
def under_blocking_the_failing_launch_is_the_guilty_one():
    Path("log.txt").write_text(
        "2026-01-01T00:00:00.000000Z node:7:7 ERROR [CUDA Driver] [#2] cuLaunchKernel failed with "
        "CUDA_ERROR_ILLEGAL_ADDRESS (700) | hint: A kernel that this call launched used an illegal "
        "address. The context is lost. For the line inside the kernel, rerun under cudalog run "
        "--kernel-faults. | python job.py:4 in step\n"
    )
    said = cudalog("report", "log.txt").stdout
    assert "launched at step (job.py:4)" in said and "noticed" not in said
    assert "--track" not in said and "--kernel-faults" in said


@test("standin")
def odd_values_in_a_log_stay_text():
    summary("\nlaunch('fault')\nwait()")
    (incident,) = [line for line in json_lines("log.jsonl") if "launches" in line]
    launch = {**incident["launches"][0], "kernel": "a\x1b[2Jb", "grid_dim": [-1, "x"]}
    for launches in ([launch], [launch] * 40, [7, None, {"work": "\x1b"}], {"a": 1}):
        odd = {"launches": launches, "memory": {"requested_bytes": 2**63 - 1, "holders": [1]}}
        Path("odd.jsonl").write_text(json.dumps({**incident, **odd, "pointer": [[], 3]}) + "\n")
        said = cudalog("report", "odd.jsonl").stdout
        assert "\x1b" not in said and "It asked for 8.0 EiB" in said


@test("standin")
def the_backward_pass_names_its_operator():
    Path("torch.c").write_text(
        "int _ZN5torch8autograd9generated15GatherBackward05applyEv(int x) { return x + 1; }"
    )
    run(tool("cc"), "-shared", "-fPIC", "torch.c", "-o", "libtorch_cpu.so")
    summary("""
from standin_gpu import _engine_run_backward
_engine_run_backward(lambda: launch("fault"))
wait()
""")
    (incident,) = [line for line in json_lines("log.jsonl") if "launches" in line]
    symbols = run(tool("nm"), "libtorch_cpu.so").stdout.split("\n")
    (address,) = [line.split()[0] for line in symbols if "Gather" in line]
    node = {"module": str(Path("libtorch_cpu.so").resolve()), "offset": hex(int(address, 16) + 1)}
    (launch,) = incident["launches"]
    launch["call_site"] = [node]
    for first, named in ((0, False), (-2, True)):
        launch["python_frames"] = launch["python_frames"][first:]
        Path("torch.jsonl").write_text(json.dumps(incident) + "\n")
        said = cudalog("report", "torch.jsonl").stdout
        assert ("torch, in GatherBackward0, as <<<8, 64>>>" in said) == named, said


@test("standin")
def a_refused_launch_shows_its_own_shape_and_not_the_last_good_one():
    for grid, block in ((1, 64), (0, 2)):
        script = f"""
launch("fine"); wait()
cuda.cuLaunchKernel(b"fill", {grid}, 1, 1, {block}, 32, 1, 0, c_uint64(0))
os.abort()"""
        Path("log.txt").unlink(missing_ok=True)
        said = summary(script, "--kernel-faults", status=-signal.SIGABRT)
        assert f"   It was to launch kernel fill, as <<<{grid}, ({block},32,1)>>>\n   at" in said
        assert "fine" not in said and "core dump" not in said
        assert f" | Not launched: kernel fill <<<{grid}, ({block},32,1)>>>" in read("log.txt")
        for log in ("log.jsonl", "log.txt"):
            (launch,) = causes(log)[0]["launches"]
            assert (launch["work"], launch["block_dim"]) == ("refused", [block, 32, 1])


@test("standin")
def another_failure_is_not_given_a_refused_launch():
    summary("""
cuda.cuLaunchKernel(b"fill", 0, 1, 1, 1, 1, 1, 0, c_uint64(0))
cuda.cuMemFree_v2(c_uint64(8))""")
    assert ["launches" in cause for cause in causes("log.jsonl")] == [True, False]
