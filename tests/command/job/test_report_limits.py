"""cudalog report keeps within its memory, gives up only detail for that, and says when it did."""

import json
import os
import resource
import subprocess

from harness import built, cudalog, read, report, skip, test
from saved_logs import ECC_UNCORRECTABLE, line, text_line

MOST_KILOBYTES = 256 * 1024


def report_within_memory(lines):
    """The child is started first, since its peak memory begins at ours."""
    command = [built("cudalog"), "report", "--json"]
    pipe = {"stdin": subprocess.PIPE, "text": True}
    with open("out", "w") as out, subprocess.Popen(command, stdout=out, **pipe) as child:
        child.stdin.writelines(lines)
        child.stdin.close()
        _, status, usage = os.wait4(child.pid, 0)
    print(f"peak: {usage.ru_maxrss} KB")
    assert status == 0
    assert usage.ru_maxrss < MOST_KILOBYTES or os.environ["CUDALOG_TEST_INSTRUMENT"]
    return json.loads(read("out"))


def large_job(ranks, causes_each, cause_of):
    """Rank 1 has no log, rank 2 no error, and the last rank fails first. Text is the quickest."""
    for rank in (0, *range(2, ranks)):
        yield line("start", host=f"n{rank // 8}", pid=rank, rank=rank, world_size=ranks)
        heading = f"2026-03-01T10:00:0{1 + (rank != ranks - 1)}.000000Z n{rank // 8}:{rank}:1"
        for n in range(causes_each * (rank != 2)):
            sentence = f"cuA failed with BAD (1): {cause_of(rank, n)}"
            yield f"{heading} ERROR [CUDA Driver] [rank {rank}] [#{n + 1}] {sentence}\n"


def check_large_job(ranks, causes_each, cause_of):
    result = report_within_memory(large_job(ranks, causes_each, cause_of))
    (job,) = result["runs"]
    assert result["errors"] == (ranks - 2) * causes_each
    assert job["failed_ranks"] == [0, *range(3, ranks)]
    assert (job["missing_ranks"], job["healthy_ranks"]) == ([1], [2])
    assert (job["first"]["rank"], job["causes"][0]["cause"]) == (ranks - 1, cause_of(ranks - 1, 0))
    return result


@test("none")
def a_hundred_thousand_ranks_are_exact():
    ranks = 10_000 if os.environ["CUDALOG_TEST_INSTRUMENT"] else 100_000
    result = check_large_job(ranks, 9, lambda _, n: f"cause {n}")
    assert [len(cause["ranks"]) for cause in result["runs"][0]["causes"]] == [ranks - 2] * 9
    assert not result["truncated"]


@test("none")
def only_detail_is_cut():
    assert check_large_job(256, 1000, lambda rank, n: f"cause {rank} {n}")["truncated"]


@test("none")
def memory_is_bounded_whatever_the_log_holds():
    def lines():
        yield line("start", world_size=2**31 - 1, rank=0)
        yield '{"a":[' + "{}," * 300_000 + "1]}\n"
        for n in range(count):
            yield line(pid=n, rank=n, cause=f"{n} " + "x" * 1500)

    count = 10_000 if os.environ["CUDALOG_TEST_INSTRUMENT"] else 100_000
    result = report_within_memory(lines())
    assert (result["errors"], result["truncated"]) == (count, True)


@test("none")
def items_that_make_no_sense_take_no_memory():
    frames_and_nulls = [{"file": "/app/a.py"}] * 64 + [None] * 150_000
    result = report_within_memory([line(python_frames=frames_and_nulls)])
    assert len(result["runs"][0]["causes"][0]["python_frames"]) == 64


@test("none")
def a_text_line_of_many_parts_takes_little_memory():
    sentence = "cuA failed with BAD (1)" + " | Argument 1" * 80_000
    assert report_within_memory([text_line("[#1]", sentence)])["errors"] == 1


@test("none")
def a_long_line_of_flattened_lines_is_as_quick_as_short_ones():
    def cpu_seconds(text):
        before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
        cudalog("report", input=text, status=None)
        return resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before

    for opening in (
        "The CUDA driver logged these messages:",
        'Traceback (most recent call last):\\n  File "a.py", line 1, in f',
    ):
        short, long = (opening + "\\n" * breaks + "\n" for breaks in (5000, 500_000))
        assert cpu_seconds(long) < 3 * cpu_seconds(short * 100) + 0.2, opening


def frames(*lines):
    return [{"file": "/app/a.py", "line": number, "function": "f"} for number in lines]


@test("none")
def a_fatal_error_keeps_its_line_after_any_number_of_stacks():
    def lines(count, stride):
        for n in range(count):
            deep = frames(1, *range(n * stride + 1, n * stride + 100))
            yield line(sequence=n + 1, seconds=n / 1e6, python_frames=deep)
        yield line(sequence=count + 1, seconds=99, code=ECC_UNCORRECTABLE, python_frames=frames(7))

    count = 6000
    for stride, merged in ((1, False), (100, True)):  # stacks that share frames take less room
        result = report_within_memory(lines(count, stride))
        fatal = result["runs"][0]["causes"][0]
        assert (fatal["code"], fatal["python_frames"][0]["line"]) == (ECC_UNCORRECTABLE, 7)
        assert (result["errors"], "merged" in result) == (count + 1, merged)


@test("none")
def past_the_room_for_records_counts_stay_exact():
    if os.environ["CUDALOG_TEST_INSTRUMENT"]:
        skip("three million records take too long in an instrumented build")
    form = (
        "2026-03-01T10:00:{:09.6f}Z a:5:5 ERROR [CUDA Driver] [#{}] cuA failed with BAD (1): {}\n"
    )
    count = 3_000_000
    result = report_within_memory(form.format(n / 1e6, n + 1, n % 3) for n in range(count))
    assert [cause["count"] for cause in result["runs"][0]["causes"]] == [count // 3] * 3
    assert result["records_not_compared"] > 0
    assert "merged" not in result


@test("none")
def interleaved_ranks_keep_their_cause():
    said = (
        "The CUDA driver logged these messages, which may provide useful error details:",
        "Some new cause",
        "Returning 1 (CUDA_ERROR_INVALID_VALUE) from cuMemAlloc_v2",
    )
    log = "".join(f"[rank{rank}]: {text}\n" for text in said for rank in range(4096))
    (cause,) = report(input=log)["runs"][0]["causes"]
    assert (cause["cause"], cause["count"]) == ("Some new cause", 4096)
    assert "Detail was cut" not in cudalog("report", input=log).stdout
