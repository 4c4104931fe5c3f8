"""Whether a job moves, when its work is not on its main thread."""

from pathlib import Path

from harness import test
from live_jobs import (
    as_rank,
    inspect,
    inspect_without_profiling,
    inspected,
    python_job,
    together,
    waiter,
)
from tracked_runs import standins

ENGINE = """
import multiprocessing, threading, time
def work():
    while True:
        sum(range(10**5))
        time.sleep(0.01)
        sorted(range(10**5))
def work_in_short_bursts():
    while True:
        time.sleep(0.05)
        end = time.thread_time() + 0.007
        while time.thread_time() < end: pass
def poll():
    while True:
        time.sleep(0.1)
def on_thread(target):
    thread = threading.Thread(target=target)
    thread.start()
    thread.join()
def in_child(target):
    child = multiprocessing.get_context("fork").Process(target=target)
    child.start()
    child.join()
"""


def served(expression, rank=0, size=1):
    Path("site-packages").mkdir(exist_ok=True)
    if not Path("site-packages/engine.py").exists():
        Path("site-packages/engine.py").write_text(ENGINE)
    script = "\nfrom engine import *\nready()\neval(sys.argv[1])"
    return python_job(
        script, expression, env={"PYTHONPATH": "site-packages", **as_rank(rank, size)}
    )


@test("none")
def a_job_moves_if_the_thread_or_child_that_it_waits_for_works():
    ways = ["on_thread(work)", "on_thread(work_in_short_bursts)", "in_child(work)"]
    jobs = [served(way, rank, 4) for rank, way in enumerate(ways)]
    with together(*jobs, waiter("worker", env=as_rank(3, 4))) as pids:
        text, (run,) = inspected(*pids)
    meanwhile = {rank: each["meanwhile"] for each in run["waiting"] for rank in each["ranks"]}
    assert meanwhile == {0: "thread", 1: "thread", 2: "helper", 3: "thread"}
    assert text.startswith("4 ranks; all moved in 2 s.\n")
    assert "rank 3 waits for a lock or another thread, while another thread works\n" in text
    assert "hang" not in text


@test("none")
def the_rank_whose_worker_only_polls_is_told_apart():
    ways = ["on_thread(work)", "on_thread(poll)", "on_thread(work)"]
    with together(*(served(way, rank, 3) for rank, way in enumerate(ways))) as pids:
        text = inspect(*pids)
    assert text.startswith(
        "3 ranks; 2 moved in 2 s.\n\nrank 1 waits for a lock or another thread\n"
    )


@test("none")
def a_thread_that_runs_unseen_leaves_the_question_open():
    with waiter("spinner") as process:
        text = inspect_without_profiling("fails", process.pid)
    assert text.startswith("1 process, which could not be followed.\n")
    assert "a thread (waiter) is running\n      It may be waiting for the GPU" in text


@test("standin")
def a_backward_pass_that_spins_in_the_driver_is_no_work():
    script = """
import ctypes
cuda, libc = ctypes.CDLL("libcuda.so.1"), ctypes.CDLL(None)
cuda.cuLaunch(b"stuck")
thread = ctypes.c_void_p()
libc.pthread_create(ctypes.byref(thread), None, cuda.cuStreamSynchronize, None)
libc.pthread_setname_np(thread, b"pt_autograd_0")
ready()
libc.pthread_join(thread, None)
"""
    with python_job(script, env=standins()) as process:
        assert inspect(process.pid).startswith("1 process; it did not move in 2 s.\n")


@test("none")
def a_loop_of_one_line_moves_only_if_it_works_between_its_naps():
    for work, verdict in (("sum(range(30000))", "moved"), ("0", "did not move")):
        with python_job(
            f"\nimport time\nready()\nwhile True: {work}; time.sleep(0.005)"
        ) as process:
            assert inspect(process.pid).startswith(f"1 process; it {verdict} in 2 s.\n")


@test("none")
def a_slow_import_moves_unless_it_is_stuck():
    Path("site-packages").mkdir()
    for body, verdict in (("time.sleep(0.2)\n" * 300, "moved"), ("time.sleep(60)", "did not move")):
        Path("site-packages/large.py").write_text(f"import time\n{body}")
        script = "\nimport sys; sys.path.append('site-packages')\nready(); import large"
        with python_job(script) as process:
            assert inspect(process.pid).startswith(f"1 process; it {verdict} in 2 s.\n")
