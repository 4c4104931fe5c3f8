"""What tracking puts into a Python program's log."""

import os
import resource
import signal
import sys
from pathlib import Path

from harness import ACTOR, BUILD, built, cudalog, read, run, test
from tracked_runs import WITHOUT_FRONT, logged, own_lines, standins, track, write_job

MB = 1 << 20


def holders():
    return [
        (own_lines(holder)[0], holder["bytes"], holder["count"])
        for holder in logged("memory")[-1].get("holders", ())
    ]


@test("standin")
def one_kernel_from_many_lines_keeps_each_line():
    track("""
def step(name, stream):
    launch(name, stream)
streams = [new_stream() for _ in range(3)]
for name in ("fine", "fine", "fault"):
    step(name, streams[0])
    step(name, streams[1])
    launch(name, streams[2])
wait()
""")
    (launches,) = logged("launches")
    assert [own_lines(launch) for launch in launches] == [[3, 6], [3, 7], [8]]
    assert [launch["launches_since"] for launch in launches] == [2, 1, 0]
    assert (launches[0]["grid_dim"], launches[0]["block_dim"]) == ([8, 1, 1], [64, 1, 1])


@test("standin")
def code_at_a_reused_address_is_new_code():
    track("""
for blank_lines in range(50):
    name = "fault" if blank_lines == 49 else "fine"
    exec(compile("\\n" * blank_lines + "def cell(): launch(name)", "job.py", "exec"))
    cell()
    del cell
wait()
""")
    assert own_lines(logged("launches")[0][0]) == [50, 5]


@test("standin")
def another_threads_lines_are_right_at_every_depth():
    """Its frames are copied in one piece, which must follow them as they come and go."""
    track("""
class Layer:
    def __call__(self, depth, name):
        return next(descend(depth, name)) if depth % 7 == 0 else down(depth, name)
def descend(depth, name):
    yield down(depth, name)
def down(depth, name):
    return Layer()(depth - 1, name) if depth else launch(name, new_stream())
def work():
    for depth in (0, 5, 5, 20, 5, 300, 20, 20): down(depth, "fine")
    for depth in (2, 9): down(depth, "stuck")
    down(2, "fault")
thread = threading.Thread(target=work)
thread.start(), thread.join(), wait()
""")
    lines = [own_lines(launch) for launch in logged("launches")[0]]
    assert lines[0] == [8, 6, 4, 8, 4, 8, 11] and lines[2] == [*lines[0][:-1], 12]
    assert (len(lines[1]), lines[1].count(6)) == (22, 2)


BACKWARD = """
from standin_gpu import _engine_run_backward
launch("forward")
_engine_run_backward(lambda: launch("fine"))
_engine_run_backward(lambda: (launch("fault"), wait()))
"""


@test("standin")
def the_backward_thread_has_the_line_that_waits_for_it():
    track(BACKWARD)
    assert own_lines(logged("launches")[0][0]) == [5, 5]
    untracked = BACKWARD.replace('(launch("fault"), wait())', "allocate(1 << 40)")
    cudalog("run", "--call-sites", "--json=other.jsonl", *write_job(untracked), env=standins())
    assert read("other.jsonl").count('job.py","line":5') == 2


@test("standin")
def a_backward_thread_that_lives_on_has_each_passs_own_line():
    """It keeps the waiting thread's frames from launch to launch. Nothing else comes between."""
    track("""
work, ready, done = [], threading.Lock(), threading.Lock()
ready.acquire(), done.acquire()
def serve():
    ctypes.CDLL(None).prctl(15, b"pt_autograd_0")
    while ready.acquire():
        time.sleep(0.1)
        for kernel in ("fine", "fine", work.pop()): launch(kernel, new_stream())
        done.release()
def _engine_run_backward(kernel):
    work.append(kernel), ready.release(), done.acquire()
threading.Thread(target=serve, daemon=True).start()
launch("forward")
for _ in range(20): (short := threading.Thread(target=launch, args=["fine"])).start(), short.join()
_engine_run_backward("stuck")
_engine_run_backward("fault")
wait()
""")
    assert [own_lines(launch) for launch in logged("launches")[0]] == [[8, 11, 15], [8, 11, 16]]


@test("standin")
def of_two_threads_in_backward_neither_is_named():
    track("""
from standin_gpu import _engine_run_backward
launch("forward")
inside, done = threading.Event(), threading.Event()
def other():
    launch("forward")
    _engine_run_backward(lambda: (inside.set(), done.wait()))
threading.Thread(target=other).start()
inside.wait()
_engine_run_backward(lambda: (time.sleep(0.2), launch("fault"), wait(), done.set()))
""")
    assert own_lines(logged("launches")[0][0]) == [10]


@test("standin")
def each_kind_of_memory_counts_for_its_line():
    track("""
kept = [allocate(20 * MB) for _ in range(3)]
cuda.cuMemFree_v2(kept.pop())
cuda.cuMemAllocPitch_v2(byref(c_uint64()), byref(c_uint64()), c_uint64(1000), c_uint64(30720))
allocate(20 * MB, "cuMemAllocAsync", None)
create(10 * MB)
create(500 * MB, device=1)
allocate(1 << 40)
""")
    (memory,) = logged("memory")
    assert (memory["requested_bytes"], memory["held_bytes"]) == (1 << 40, 100 * MB)
    assert holders() == [(2, 40 * MB, 2), (4, 30 * MB, 1), (5, 20 * MB, 1), (6, 10 * MB, 1)]


@test("standin")
def physical_memory_lives_while_it_is_mapped():
    track("""
for place in range(2):
    handle = create(MB)
    cuda.cuMemMap(c_uint64(place * MB + MB), c_uint64(MB), None, handle)
    cuda.cuMemRelease(handle)
create(1 << 40)
cuda.cuMemUnmap(c_uint64(MB), c_uint64(2 * MB))
create(1 << 41)
""")
    assert [memory["held_bytes"] for memory in logged("memory")] == [2 * MB, 0]


@test("standin")
def more_allocations_than_places_do_no_harm():
    track("""
allocate(MB)
for _ in range(70000): cuda.cuMemFree_v2(allocate(1))
allocate(1 << 40)
""")
    assert holders() == [(2, MB, 1)]


@test("standin")
def a_refused_pointer_says_where_it_went():
    track("""
first, second = allocate(MB), allocate(MB)
cuda.cuMemFree_v2(first)
cuda.cuMemcpyAsync(None, c_uint64(first.value + 100), c_uint64(4), None)
cuda.cuCtxDestroy_v2(0x100)
cuda.cuMemFree_v2(second)
cuda.cuMemFree_v2(c_uint64(1 << 40))
""")
    stories = [[(step["was"], *own_lines(step)) for step in steps] for steps in logged("pointer")]
    assert stories == [[("allocated", 2), ("freed", 3)], [("allocated", 2), ("destroyed", 5)]]


@test("standin")
def an_address_that_the_host_has_taken_is_no_longer_freed():
    track("""
first = allocate(MB)
cuda.cuMemFree_v2(first)
assert allocate(MB, "cuMemHostAlloc").value == first.value
cuda.cuMemcpyAsync(None, first, c_uint64(4), None)
""")
    assert (logged("api"), logged("pointer")) == (["cuMemcpyAsync"], [])


@test("standin")
def a_kernel_is_named_by_the_call_that_takes_its_kind_of_handle():
    """The program's own callback hears what the driver logs of our calls."""
    script = """
heard = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 4)(lambda *_: print("heard", file=sys.stderr))
cuda.cuLogsRegisterCallback(heard, None, byref(c_uint64()))
known, unknown, handle = b"Kknown", b"Kfault", c_uint64()
cuda.cuLibraryGetKernel(byref(handle), None, known)
for kernel in (known, b"function") * 2: cuda.cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, None)
print("now one that we never saw handed out", file=sys.stderr)
for kernel in (unknown,) * 2: cuda.cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, None)
print("done", file=sys.stderr)
wait()
os._exit(0)
"""
    assert track(script).startswith("now one that we never saw handed out\nheard\ndone\n")
    assert logged("launches")[0][0]["kernel"] == "Kfault"


@test("standin")
def work_that_was_waited_for_is_never_called_unfinished():
    track("\nlaunch('add')\nwait()\nos.kill(os.getpid(), 9)", status=-signal.SIGKILL)
    assert logged("seen")[0]["finished"]


@test("standin")
def nor_is_it_when_a_poll_was_under_way():
    for waiting in ("wait()", "cuda.cuStreamSynchronize(None)", "cuda.cuMemcpy(None, None, None)"):
        script = f"""
launch("stuck")
cuda.standin_delay_a_query(30), cuda.standin_unstick()
{waiting}, os.kill(os.getpid(), 9)"""
        track(script, status=-signal.SIGKILL)
        assert logged("seen")[0].get("finished"), waiting


@test("standin")
def a_poll_that_is_stuck_in_the_driver_does_not_hold_up_every_wait():
    script = """
launch("stuck")
cuda.standin_delay_a_query(3600 * 1000)
for _ in range(100000): wait()
os._exit(7)"""
    track(script, status=7)


@test("standin")
def the_history_outlives_a_kill_and_leaves_nothing():
    Path("tmp").mkdir()
    before = set(os.listdir("/dev/shm"))
    script = "\nlaunch('stuck')\nlaunch('behind')\nos.kill(os.getpid(), 9)"
    track(script, env={"TMPDIR": Path("tmp").resolve()}, status=-signal.SIGKILL)
    (launch,) = logged("seen")[0]["launches"]
    assert (launch["kernel"], own_lines(launch)) == ("stuck", [2])
    assert os.listdir("tmp") == []
    assert not [name for name in set(os.listdir("/dev/shm")) - before if "cudalog" in name]


@test("standin")
def a_job_that_exits_has_nothing_unfinished():
    assert track("\nlaunch('stuck')\nos._exit(0)") == ""
    assert track("\nlaunch('stuck')\nraise SystemExit(3)", status=3) == ""
    assert "work" not in logged("of")


NOTEBOOK = """
import cudalog
from standin_gpu import _engine_run_backward
cudalog.register(callback=lambda record: print(*record.launches[0][:4]))
launch("before")
assert cudalog.track()
with cudalog.explained():
    launch("fault")
    _engine_run_backward(wait)
    raise RuntimeError
"""


@test("standin")
def python_can_start_late_with_or_without_the_command():
    built("python/cudalog/libcudalog-python.so")
    job = write_job(NOTEBOOK)
    for command in (job, (built("cudalog"), "run", "--quiet", *job)):
        done = run(*command, env=standins(), status=1)
        assert done.stdout == "kernel fault (8, 1, 1) (64, 1, 1)\n"
        if sys.version_info >= (3, 11):  # earlier ones print no notes
            assert "Running: kernel fault <<<8, 64>>>, from " in done.stderr


@test("standin")
def a_linked_copy_shares_the_injected_history_and_hears_none_of_our_calls():
    built("python/cudalog/libcudalog-python.so")
    said = track("""
import cudalog
cudalog.register(callback=lambda record: print("heard", record, file=sys.stderr))
refusal = ctypes.c_int.in_dll(cuda, "standin_record_result")
launch("fault")
refusal.value = 700; launch("behind")
wait()
""")
    (heard,) = [line for line in said.split("\n") if line.startswith("heard")]
    assert heard.startswith("heard cuCtxSynchronize failed") and "job.py:5 in <module>" in heard


@test("standin")
def no_flag_excludes_another():
    script = "\nlaunch('fault')\ncuda.cuModuleLoadData(None, b'bad')\nwait()"
    for number, more in enumerate(
        (
            ("--kernel-faults", "--stall=1h"),
            ("--attach=preload",),
            WITHOUT_FRONT,
            (built("cudalog"), "run", "--track", "--quiet"),
        )
    ):
        assert "Parsing error" in track(script, f"--modules=saved{number}", *more)
        assert own_lines(logged("launches")[0][0]) == [2]


@test("standin")
def cupti_is_found_in_a_python_environment():
    folder = Path("env/lib/python3.12/site-packages/nvidia/cu13/lib")
    for made in (folder, Path("env/bin"), Path("driver")):
        made.mkdir(parents=True)
    ours = built("tests/standin/with_gpu")
    (folder / "libcupti.so.13").symlink_to(ours / "libcupti.so.13")
    Path("driver/libcuda.so.1").symlink_to(ours / "libcuda.so.1")
    Path("env/bin/python").symlink_to(os.path.realpath(sys.executable))
    _, job = write_job("\nlaunch('fault')\nwait()")
    variables = {**standins(), "LD_LIBRARY_PATH": Path("driver").resolve()}
    assert (
        "Running: kernel fault"
        in cudalog("run", "--track", *WITHOUT_FRONT, "env/bin/python", job, env=variables).stderr
    )


@test("standin")
def it_needs_cupti_only_without_the_front():
    Path("driver").mkdir()
    Path("driver/libcuda.so.1").symlink_to(built("tests/standin/with_gpu/libcuda.so.1"))
    variables = {"LD_LIBRARY_PATH": Path("driver").resolve(), "STANDIN_VERSION": 14000}
    variables["CUDA_HOME"] = "/nowhere"
    assert cudalog("run", "--track", ACTOR, "init", env=variables).stderr == ""
    done = cudalog("run", "--track", *WITHOUT_FRONT, ACTOR, "init", env=variables)
    said = " ".join(done.stderr.split())
    assert "--track is off." in said
    # A machine with the toolkit has a real one, which needs a real driver.
    assert "/nowhere/lib64/libcupti.so.14" in said or "CUPTI refused" in said


@test("standin")
def cupti_is_never_started_beside_core_dumps():
    command = ("run", "--kernel-faults", *WITHOUT_FRONT, *write_job(""))
    assert "--track is off. GPU core dumps are on" in cudalog(*command, env=standins()).stderr


@test("standin")
def a_limit_on_file_sizes_costs_only_the_history():
    resource.setrlimit(resource.RLIMIT_FSIZE, (MB, MB))
    track("\nsignal.signal(signal.SIGXFSZ, signal.SIG_DFL)\nlaunch('fault')\nwait()")
    assert logged("launch_unknown") == ["no history could be kept"]


@test("none")
def a_static_program_that_only_acquires_links_no_tracker():
    symbols = run("nm", BUILD / "tests/library/track/only_acquires").stdout
    assert "cudalog_acquire" in symbols
    assert "cudalog_tracker_start" not in symbols and "cudalog_store_open" not in symbols
