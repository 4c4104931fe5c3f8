"""cudalog report: how ranks ended, what ended the job, and which attempt each belongs to."""

import itertools
from pathlib import Path

from harness import LINKED, cudalog, recording, report, run, test
from saved_logs import ECC_UNCORRECTABLE, ILLEGAL_ADDRESS, as_driver_log, line, process, text_line

LISTS = ("failed_ranks", "failed_without_cuda_error", "ended_unknown", "healthy_ranks")
HOUR = 3600


def job(log):
    (only,) = report(input=log)["runs"]
    return only


def ends(log):
    return [job(log)[key] for key in LISTS]


def codes(log):
    return [cause["code"] for cause in job(log)["causes"]]


def attempts(log):
    return [(each["attempt"], each["processes"]) for each in report(input=log)["runs"]]


@test("standin")
def real_processes_say_how_they_ended():
    for rank, steps in enumerate((["fail", "exit=1"], ["exit=3"], ["raise=9"], [])):
        env = {"CUDALOG_JSON": "%p.jsonl", "RANK": rank, "WORLD_SIZE": 5}
        run(LINKED, "register", *steps, env=env, status=None)
    (found,) = report(".")["runs"]
    assert [found[key] for key in (*LISTS, "missing_ranks")] == [[0], [1], [2], [3], [4]]
    shown = cudalog("report", ".").stdout
    assert "Failed with no CUDA error: rank 1; first: rank 1, " in shown
    assert ", with status 3\nEnd unknown (killed, or still running): rank 2\n" in shown
    assert "No error on rank 3\n" in shown


@test("none")
def an_error_after_another_ranks_failure_is_not_called_the_first_failure():
    for end, said in ((0.5, "Also: cuA failed"), (9, "(rank 0 ended the job")):
        log = process(0, {}, status=1, end=2) + process(1, status=1, end=end)
        assert said in cudalog("report", input=log).stdout


@test("none")
def a_log_that_promises_no_end_is_no_death():
    assert ends(line("start", rank=0)) == [[], [], [], [0]]


@test("none")
def a_ranks_end_is_that_of_its_outermost_process_with_cuda():
    shell = process(0, pid=10, cuda=False, status=0)
    grep = process(0, pid=11, cuda=False, parents=[10], status=1)
    worker = process(0, pid=13, parents=[12, 10])
    assert ends(shell + grep) == [[], [], [], [0]]
    assert ends(worker + shell + grep + process(0, pid=12, parents=[10], status=0))[3] == [0]
    assert ends(shell + worker + process(0, pid=12, parents=[10], status=1)) == [[], [0], [], []]
    assert ends(process(0, pid=10, cuda=False, status=2) + grep) == [[], [0], [], []]
    after_exec = process(0, pid=10, cuda=False, start=1, status=0)
    assert ends(process(0, pid=10, cuda=False) + after_exec) == [[], [], [], [0]]
    assert job(process(0, pid=10, cuda=False) + after_exec)["processes"] == 1


@test("none")
def a_launcher_is_no_rank_and_no_run_of_its_own():
    worker = {"job": "7", "requeue": 1, "attempt": 0, "world_size": 2, "parents": [9], "start": 1}
    workers = process(0, status=0, **worker) + process(1, {}, status=1, **worker)
    for rank, facts in ((None, {}), (0, {"job": "7", "attempt": 1, "world_size": 1})):
        log = process(rank, pid=9, status=1, **facts) + workers
        log += process(rank, pid=10, cuda=False, parents=[9], status=1, **facts)
        assert ends(log) == [[1], [], [], [0]]
        assert "Failed with no CUDA error" not in cudalog("report", input=log).stdout


@test("none")
def processes_without_a_rank_have_ends_too():
    shown = cudalog("report", input=process(None, pid=7, status=2) + process(None, pid=8)).stdout
    assert shown.startswith("Process 7 ended the job, unless")
    assert "End unknown (killed, or still running): 1 process\n" in shown


@test("none")
def a_failure_that_was_survived_comes_last_and_stays_first_in_time():
    site = [{"module": "/app", "offset": "0x1"}]
    log = process(0, {"code": 2, "call_site": site}, status=0)
    log += process(1, {"seconds": 5}, status=1)
    found = job(log)
    assert [(cause["code"], cause["survived"]) for cause in found["causes"]] == [
        (1, False),
        (2, True),
    ]
    assert found["causes"][1]["call_site"][0]["module"] == "/app"
    assert (found["first"]["rank"], found["failed_ranks"]) == (0, [0, 1])


@test("standin")
def the_recordings_of_handled_errors_are_marked_as_survived():
    for name in ("survived-allocator_retry", "survived-no_device"):
        run(LINKED, "register", recording(name), env={"CUDALOG_JSON": name})
        shown = cudalog("report", name).stdout
        assert shown.startswith("cu") and "CUDA error" not in shown
        assert "the program survived it)" in shown


@test("none")
def a_fatal_failure_outranks_an_ordinary_one_from_long_before():
    for code in (ILLEGAL_ADDRESS, ECC_UNCORRECTABLE):
        late = process(1, {"code": code, "seconds": HOUR})
        assert codes(process(0, {}) + late) == [code, 1]
        assert codes(process(0, {}, status=1, end=HOUR + 5) + late) == [code, 1]
        assert codes(process(0, {}, status=1, end=5) + late) == [1, code]
        assert codes(process(0, {"seconds": HOUR - 30}) + late) == [1, code]
        assert job(process(0, {}) + late)["first"]["rank"] == 0


@test("none")
def one_sticky_fault_is_one_cause_whichever_call_noticed_it():
    noticing = [{"code": ILLEGAL_ADDRESS, "api": f"cu{n}", "seconds": 9 - n} for n in range(3)]
    (cause,) = job("".join(process(n, noticing[n]) for n in range(3)))["causes"]
    assert (cause["ranks"], cause["count"], cause["api"]) == ([0, 1, 2], 3, "cu2")
    unrelated = "".join(process(None, noticing[n], pid=n + 1) for n in range(3))
    assert len(job(unrelated)["causes"]) == 3


@test("none")
def a_host_with_hardware_errors_in_several_attempts_is_pointed_out():
    log = ""
    for attempt, host in enumerate("bcb"):
        facts = {"host": host, "attempt": attempt, "start": attempt * HOUR}
        log += process(0, {"code": ECC_UNCORRECTABLE}, **facts)
    assert report(input=log)["suspect_hosts"] == [{"host": "b", "attempts": 2}]
    assert "Host b had hardware errors in 2 attempts." in cudalog("report", input=log).stdout


@test("none")
def rules_apply_to_saved_incidents():
    follow_on = {"code": 901, "role": "follow-on", "root": 2}
    log = process(0, {}, {"code": 900}, follow_on) + text_line("[#1]", who="b:1:1")
    result = report(input=log, env={"CUDALOG_RULES": "cuA:1; :900"})
    assert (result["errors"], result["routine"]) == (0, 4)


@test("none")
def within_a_process_sequence_numbers_decide_the_order():
    log = process(0, {"code": 2, "seconds": 30}, {"seconds": 20}, status=1)
    assert codes(log) == [2, 1]
    assert codes("".join(reversed(log.splitlines(True)))) == [2, 1]
    assert codes(text_line("[#1]", "cuA failed with X (2)", 30) + text_line("[#2]")) == [2, 1]


@test("none")
def a_requeue_and_another_job_are_other_runs():
    log = process(0, {}, job="7", attempt=0) + process(0, job="7", attempt=0, requeue=1, start=HOUR)
    assert [each.get("requeue") for each in report(input=log)["runs"]] == [None, 1]
    tags = ("[job 7]", "[job 8]", "[job 8] [requeue 1]")
    log = "".join(text_line(f"{tag} [rank 0] [#1]") for tag in tags)
    assert [each["job"] for each in report(input=log)["runs"]] == ["7", "8", "8"]


def launch(start, **counts):
    """Two ranks on each host, which has its own count of restarts. The last host starts first."""
    return "".join(
        process(rank, host=host, attempt=count, start=start - rank, pid=start + rank)
        for index, (host, count) in enumerate(counts.items())
        for rank in (2 * index, 2 * index + 1)
    )


@test("none")
def nodes_may_count_restarts_differently():
    assert attempts(launch(100, a=1, b=0)) == [(1, 4)]
    assert attempts(launch(100, a=0, b=0) + launch(130, a=1, b=0)) == [(0, 4), (1, 4)]
    assert attempts(launch(100, a=0, b=0) + launch(130, a=0, b=1)) == [(0, 4), (1, 4)]
    assert attempts(launch(100, a=0, b=0) + launch(130, a=1, c=0)) == [(0, 4), (1, 4)]
    thrice = launch(100, a=0, b=0) + launch(130, a=1, b=0) + launch(160, a=1, b=1)
    assert attempts(thrice) == [(0, 4), (1, 4), (2, 4)]


@test("none")
def counts_that_agree_are_believed_whatever_the_clocks_say():
    slow = process(3, host="c", attempt=0, start=200) + process(3, host="c", attempt=1, start=201)
    assert attempts(launch(100, a=0) + launch(130, a=1) + slow) == [(0, 3), (1, 3)]
    apart = process(0, attempt=0) + process(1, host="b", attempt=1, start=HOUR)
    assert attempts(apart) == [(0, 1), (1, 1)]


@test("none")
def lightnings_ranks_are_worked_out():
    log = ""
    for node, host in enumerate("ab"):
        log += process(None, pid=1, host=host, status=0)  # it set the variables after starting CUDA
        facts = {"local_rank": 1, "node_rank": node, "world_size": 4, "parents": [1]}
        log += process(None, *[{}] * node, pid=2, host=host, status=node, **facts)
    assert (ends(log), job(log)["missing_ranks"]) == ([[3], [], [], [0, 1, 2]], [])
    assert job(line("start", world_size=4))["missing_ranks"] == []


@test("none")
def prefixes_tell_processes_apart_and_only_some_are_ranks():
    def found(*prefixes):
        only = job("".join(as_driver_log("mistake-grid_z", prefix) for prefix in prefixes))
        assert only["processes"] == 2
        return only["failed_ranks"]

    assert found("[0] ", "[3] ") == [0, 3]
    assert found("[default0]:[rank8]: ", "[default1]:[rank9]: ") == [8, 9]
    assert found("a.out:12: 4: ", "a.out:40:13: ") == [4, 13]
    assert found("[default0]:", "[default1]:") == []
    assert found("0: [default0]:", "1: [default0]:") == []
    assert found("a.log:", "b.log:") == []
    assert found("(Worker pid=1) ", "(Worker pid=2) ") == []
    assert found("worker-1  | ", "worker-2  | ") == []


@test("none")
def restarts_in_one_place_are_matched_across_formats_in_any_order():
    Path("json").write_text(process(0, start=0) + process(0, {}, start=100))
    Path("starts").write_text(process(0, start=0) + process(0, start=100))
    Path("text").write_text(text_line("[rank 0] [#1]", seconds=101, who="a:100:1"))
    for files in (("json", "text"), ("text", "json"), ("text", "starts")):
        result = report(*files)
        assert (result["errors"], result["processes"]) == (1, 2), files


@test("none")
def a_killed_life_never_takes_the_end_of_the_next():
    """A container restarts, so one pid has two lives."""
    who = {"pid": 100, "rank": 0}
    files = {
        "killed": process(0, {"cause": "first"}),
        "opening": process(0, start=100),
        "rest": line(seconds=101, sequence=3, cause="second", **who)
        + line("end", 102, status=0, **who),
    }
    for name, text in files.items():
        Path(name).write_text(text)
    for order in itertools.permutations(files):
        found = report(*order)["runs"][0]["causes"]
        assert {each["cause"]: each.get("survived") for each in found} == {
            "first": None,
            "second": True,
        }


@test("none")
def the_json_has_each_verdict_that_the_text_words():
    fatal = job(process(0, {}, status=1, end=2) + process(1, status=0))
    handled = job(process(0, {}, status=0) + process(1, status=0))
    assert ("cause_may_have_ended_it" in fatal, "cause_may_have_ended_it" in handled) == (
        True,
        False,
    )
    assert job(process(0, status=0))["no_failure"]
    assert "no_failure" not in job(process(0))
    undated = job(
        as_driver_log("mistake-grid_z", "[rank0]: ") + as_driver_log("mistake-grid_z", "[rank1]: ")
    )
    assert undated["times_are_incomplete"]
