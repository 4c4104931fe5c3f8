"""cudalog report: what ended a job, and which errors a healthy one may have."""

from harness import cudalog, report, test
from saved_logs import ILLEGAL_ADDRESS, line, process

TORCH = [{"module": "/env/site-packages/torch/lib/libc10_cuda.so", "offset": "0x10"}]
CUDNN = [{"module": "/lib/libcudnn_graph.so.9", "offset": "0x10"}]


def run_of(log):
    (result,) = report(input=log)["runs"]
    return result


def ending_of(log):
    ending = run_of(log).get("ending", {})
    return {key: value for key, value in ending.items() if key not in ("host", "time", "pid")}


def went(rank, seconds, pid=None, of="end", **seen):
    who = {"pid": pid or 100 + rank, **({} if rank is None else {"rank": rank})}
    return line("observation", seconds, of=of, seen=seen, **who)


def refused(seconds, number=1, frames=TORCH):
    python = [{"file": "job.py", "line": number, "function": "step"}]
    failure = {"code": 2, "api": "cuMemAlloc_v2", "seconds": seconds}
    return {**failure, "call_site": frames, "python_frames": python}


@test("none")
def an_error_is_behind_the_end_only_if_its_process_went_first_and_at_once():
    for end, expected in ((1.5, {"cause": 0}), (3, {})):
        log = process(0, {}, status=1, end=end) + process(1, status=1, end=40)
        assert ending_of(log) == {"rank": 0, "status": 1, **expected}
    log = process(0, {}, status=1, end=3) + process(1, status=2, end=2)
    assert ending_of(log) == {"rank": 1, "status": 2, "no_cuda_error": True}
    assert ending_of(process(0, {}) + went(0, 2, signal=9)) == {"rank": 0, "signal": 9}


@test("none")
def a_handled_error_is_listed_with_how_long_its_process_ran_on():
    log = process(0, refused(1)) + went(0, 66, signal=15) + process(1, status=1, end=65)
    result = run_of(log)
    assert (result["causes"][0]["ran_on_seconds"], result["stopped_ranks"]) == (65, [0])
    said = cudalog("report", input=log).stdout
    assert said.startswith(
        "Rank 1 ended the job: it exited with status 1, and had no CUDA error.\n"
    )
    assert "\nAlso: cuMemAlloc_v2" in said and "its process ran on for 65.0 s)" in said


@test("none")
def of_two_errors_the_last_is_the_fatal_one():
    result = run_of(
        process(
            0,
            refused(1),
            refused(50, 2),
            refused(50.1, 2, [{**TORCH[0], "offset": "0x20"}]),
            status=1,
            end=51,
        )
    )
    assert result["ending"]["cause"] == 1
    assert [cause.get("ran_on_seconds") for cause in result["causes"]] == [50, None]


@test("none")
def a_sticky_fault_is_behind_the_end_however_late_and_whoever_goes_first():
    fault = {"code": ILLEGAL_ADDRESS}
    assert ending_of(process(0, fault, status=1, end=900))["cause"] == 0
    log = process(0, fault) + went(0, 601, signal=15) + process(1) + went(1, 600, signal=6)
    assert ending_of(log) == {"rank": 1, "signal": 6, "no_cuda_error": True, "cause": 0}
    assert "cause" not in ending_of(process(0, fault, status=0) + process(1, status=1))


@test("none")
def a_rank_that_was_stopped_did_not_end_the_job():
    log = process(0) + went(0, 5, signal=15) + process(1) + went(1, 6, signal=9)
    assert ending_of(log) == {"rank": 1, "signal": 9, "no_cuda_error": True}
    log = process(0) + went(0, 5, signal=15) + process(1) + went(1, 6, signal=15)
    assert ending_of(log) == {"signal": 15, "whole_job": True, "stopped": True}
    log = (
        process(0, status=130, end=5)
        + process(1, status=1, end=5)
        + went(1, 6, of="job_end", signal=2)
    )
    assert ending_of(log) == {"signal": 2, "whole_job": True, "stopped": True}


@test("none")
def a_rank_can_go_first_with_no_word_of_how():
    log = process(0) + went(0, 6) + process(1) + went(1, 5)
    assert (ending_of(log), run_of(log)["gone_ranks"]) == (
        {"rank": 1, "no_cuda_error": True},
        [0, 1],
    )


@test("none")
def a_process_that_failed_while_the_job_went_on_did_not_end_it():
    early = process(None, {}, pid=7, status=1, end=2)
    later = process(None, pid=8, start=3, status=0, end=4)
    assert ending_of(early + later) == {}
    for log, seconds in ((early + later, 5), (early, 100)):
        assert ending_of(log + went(None, seconds, 7, "job_end", status=3)) == {
            "status": 3,
            "whole_job": True,
        }
    assert ending_of(early + went(None, 3, 7, "job_end", status=0)) == {}
    assert ending_of(early + went(None, 3, 7, "job_end", status=3)) == {"status": 1, "cause": 0}


@test("none")
def an_allocators_tries_are_one_failure():
    tries = [refused(1 + n / 100, frames=[{**TORCH[0], "offset": hex(n)}]) for n in range(7)]
    result = report(input=process(0, *tries, status=1, end=2))
    (cause,) = result["runs"][0]["causes"]
    assert (result["errors"], result["follow_ons"], cause["retries"]) == (1, 0, 6)
    assert result["runs"][0]["ending"]["cause"] == 0
    for apart in ((refused(1), refused(9)), (refused(1), refused(1.01, 2))):
        assert report(input=process(0, *apart, status=1))["errors"] == 2
    plain = refused(1, frames=[{"module": "/app/main", "offset": "0x10"}])
    assert report(input=process(0, plain, plain, status=0))["errors"] == 2


@test("none")
def a_frameworks_handled_lack_of_memory_is_a_warning():
    for module in ("torch/lib/libc10_cuda.so", "cupy_backends/runtime.so", "jax_plugins/xla.so"):
        frames = [{"module": f"/env/site-packages/{module}", "offset": "0x10"}]
        for status, counts in ((0, (0, 1)), (1, (1, 0)), (None, (1, 0))):
            result = report(input=process(0, refused(1, frames=frames), status=status))
            assert (result["errors"], result["warnings"]) == counts
    assert report(input=process(0, refused(1, frames=CUDNN + TORCH), status=0))["errors"] == 1


@test("none")
def a_librarys_clean_up_follows_from_its_failure():
    create = {"api": "cuStreamCreate", "code": 2, "call_site": CUDNN}
    destroy = {"api": "cuStreamDestroy_v2", "code": 400, "call_site": CUDNN, "seconds": 1.001}
    (cause,) = run_of(process(0, create, destroy, status=1))["causes"]
    assert (cause["api"], cause["follow_ons"], "blame" in cause) == ("cuStreamCreate", 1, False)
    for other in ({"seconds": 9}, {"call_site": TORCH}):
        assert len(run_of(process(0, create, {**destroy, **other}, status=1))["causes"]) == 2


@test("none")
def a_call_site_of_nothing_but_libc_is_left_out():
    log = process(0, {"call_site": [{"module": "/lib/libc.so.6", "offset": "0x10"}] * 2}, status=1)
    assert "libc" not in cudalog("report", input=log).stdout
    assert "libc.so.6" in cudalog("report", "--frames=all", input=log).stdout


@test("none")
def nccls_newer_words_for_a_shared_gpu_have_the_hint():
    for words in (
        "Multiple Ranks are using the same GPU/Partition",
        "Multiple ranks use the same GPU",
    ):
        log = f"a:100:101 [0] init.cc:808 NCCL WARN {words}\n"
        assert "Two ranks are on one GPU" in run_of(log)["causes"][0]["hint"]


@test("none")
def a_killed_rank_that_is_slow_to_go_still_went_before_the_peer_that_missed_it():
    killed = process(0) + went(0, 6, signal=9)
    assert ending_of(killed + process(1, status=1, end=5) + went(1, 7, status=1))["rank"] == 0
    assert ending_of(killed + process(1, status=1, end=4) + went(1, 5, status=1))["rank"] == 1


@test("none")
def beside_an_unknown_end_the_ending_is_unsure():
    log = process(0) + process(1, status=1)
    assert ending_of(log)["unsure"]
    assert "unless one whose end is unknown went first" in cudalog("report", input=log).stdout


@test("none")
def work_that_is_given_up_as_the_job_ends_does_not_undo_its_stall():
    def stalled(resumed):
        return (
            process(0, status=1, end=40)
            + went(0, 10, of="inspection", seconds_=2)
            + went(0, 10, of="launch", work="kernel", kernel="reduce")
            + went(0, resumed, of="resumed")
        ).replace('"seconds_": 2', '"occasion": "stall", "seconds": 2')

    assert "inspection" in run_of(stalled(39.5))
    assert "inspection" not in run_of(stalled(20))


@test("none")
def a_lost_connection_follows_from_the_rank_that_went():
    lost = {"source": "nccl", "code": 0, "api": "", "cause": "Connection closed by remote peer n1"}
    victim = process(0, lost, status=1, end=2)
    result = run_of(victim + process(1, status=1, end=3))
    assert (result["ending"]["rank"], result["lost_peer_ranks"], result["causes"]) == (1, [0], [])
    assert len(run_of(victim)["causes"]) == 1
    stopped = process(0, lost) + went(0, 2, signal=15) + process(1) + went(1, 2, signal=15)
    assert run_of(stopped)["causes"] == []


@test("none")
def two_first_tries_do_not_show_that_an_allocator_gave_up():
    assert "cause" not in ending_of(process(0, refused(1), refused(1.2), status=1, end=2))
