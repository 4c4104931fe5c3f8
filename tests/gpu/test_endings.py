"""How real jobs end, and what healthy ones may do. Each test prints what a user would see."""

import importlib.util
import re
import resource
import shlex
import signal
import sys
import tempfile
from pathlib import Path

from harness import SOURCE, cudalog, report, require_gpu, run, skip, test

JOB = (sys.executable, SOURCE / "tests/gpu/ending_jobs.py")
HANGING = SOURCE / "tests/gpu/hanging_jobs.py"
TORCHRUN = (sys.executable, "-m", "torch.distributed.run", "--standalone", "--nproc-per-node=3")


def watch(*command, status, needs=("torch",), flags=()):
    """Gives the only run in the logs, which must open as the summary did."""
    require_gpu()
    for module in needs:
        if not importlib.util.find_spec(module):
            skip(f"{module} is not installed")
    folder = Path(tempfile.mkdtemp(dir="."))
    flags = (*flags, "--error-exitcode=42", f"--json={folder}/%p.jsonl")
    said = cudalog("run", *flags, "--", *command, status=status).stderr
    summary = said.partition("\ncudalog: ")[2]
    print(summary)
    assert status != 0 or "VISIBLE" in str(command) or not re.search(r"cudalog: |\[CUDA", said), (
        said
    )
    assert cudalog("report", folder).stdout.startswith(
        summary.partition("\n")[0].partition(" (")[0]
    )
    (result,) = report(folder)["runs"]
    return result


@test("gpu")
def running_out_of_memory_is_one_error_and_ends_the_job():
    for name in ("torch", "cupy"):
        result = watch(*JOB, f"{name}_asks", status=1, needs=[name])
        assert [(cause["count"], cause["retries"] > 0) for cause in result["causes"]] == [(1, True)]
        assert result["ending"]["cause"] == 0


@test("gpu")
def a_lack_of_memory_that_is_handled_passes():
    for name in ("torch", "cupy", "jax"):
        result = watch(*JOB, "handles", f"{name}_asks", status=0, needs=[name])
        assert [(each["severity"], each["count"]) for each in result["causes"]] == [("warning", 1)]


@test("gpu")
def a_rank_that_lost_a_file_ended_the_job():
    result = watch(*TORCHRUN, JOB[1], "loses_a_file", status=1)
    ending = result["ending"]
    assert (ending["rank"], ending["no_cuda_error"], "cause" in ending) == (1, True, False)
    assert result["causes"][0]["ran_on_seconds"] > 1
    assert ending["exception"]["words"].startswith("FileNotFoundError")


@test("alone")
def a_retry_is_silent_and_no_cause():
    """It fills the GPU."""
    watch(*JOB, "retries", status=0)
    ending = watch(*JOB, "retries_and_lacks_a_key", status=1)["ending"]
    assert (ending["exception"]["words"], "cause" in ending) == ("KeyError: 'label'", False)


@test("gpu")
def what_only_the_job_printed_is_in_the_summary():
    result = watch(*JOB, "solves_too_many", status=1)
    assert (
        "CUSOLVER_STATUS" in result["ending"]["exception"]["words"] and "cause" in result["ending"]
    )
    (cause,) = watch(*JOB, "forks_too_late", status=1)["causes"]
    assert "forked after its parent" in cause["hint"]
    (cause,) = watch(*JOB, "looks_up_too_far", status=1)["causes"]
    assert "index out of bounds" in cause["assertion"]["condition"]
    assert cause["assertion"]["meaning"].startswith("An index is outside")


@test("gpu")
def host_code_that_reads_gpu_memory():
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    result = watch(*JOB, "host_reads_a_tensor", status=-signal.SIGSEGV, flags=["--track"])
    crash = result["ending"]["crash"]
    assert crash["place"]["function"] == "host_reads_a_tensor" and "unfinished" not in result
    assert (crash["allocation"]["bytes"], crash["allocation"]["tensor"]) == (64 << 20, True)


@test("gpu")
def the_rank_that_raised_ended_the_job_and_its_peers_only_lost_it():
    result = watch(*TORCHRUN, HANGING, "one_raises", status=1)
    assert (result["ending"]["rank"], result["causes"]) == (1, [])
    assert result["ending"]["exception"]["words"] == "KeyError: 'label'"


@test("gpu")
def a_deadlock_that_the_watchdog_ends_is_in_the_summary():
    for flags in (["--stall=3s", "--if-failed"], ["--track"]):
        result = watch(*TORCHRUN, HANGING, "times_out", status=1, flags=flags)
        assert result["inspection"]["processes"] == 3
        assert "cause" not in result["ending"]


@test("gpu")
def a_killed_rank_went_first():
    result = watch(*TORCHRUN, JOB[1], "is_killed", status=1)
    assert (result["ending"]["rank"], result["ending"].get("signal", 9)) == (1, 9)
    assert sorted({*result["stopped_ranks"], *result["gone_ranks"]} - {1}) == [0, 2]
    printed = run(*TORCHRUN, JOB[1], "is_killed", status=1).stderr
    print(cudalog("report", input=printed).stdout)
    assert report(input=printed)["runs"][0]["ending"]["rank"] == 1


@test("gpu")
def hidden_gpus_pass_if_another_process_got_one():
    look = shlex.join([*map(str, JOB), "looks_for_a_gpu"])
    watch("sh", "-c", f"CUDA_VISIBLE_DEVICES= {look}; {look}", status=0)
    watch("sh", "-c", f"CUDA_VISIBLE_DEVICES=-1 {look}", status=42)


@test("alone")
def cudnns_clean_up_is_not_the_programs_fault():
    """It fills the GPU."""
    result = watch(*JOB, "leaves_cudnn_no_room", status=1)
    assert {cause["code"] for cause in result["causes"]} == {2}
    assert result["causes"][result["ending"]["cause"]]["api"] == "cuStreamCreate"


@test("gpu")
def a_hung_job_that_is_stopped_shows_where_each_rank_stood():
    result = watch(*TORCHRUN, HANGING, "is_stopped_as_it_hangs", status=1, flags=["--track"])
    places = {group["waits_for"]: group["ranks"] for group in result["waiting"]}
    assert (places, result["causes"]) == ({"gpu": [1, 2], "sleep": [0]}, [])
    assert result["ending"]["stopped"]
