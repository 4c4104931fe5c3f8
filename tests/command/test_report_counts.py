"""cudalog report: counts are exact, or say "at least", however many logs and ranks there are."""

import itertools
import json
import os
import subprocess
from pathlib import Path

from harness import LINKED, built, cudalog, read, recording, report, run, test
from saved_logs import CAPTURE_INVALIDATED, CAPTURE_UNSUPPORTED, causes, held, line, process

MOST_KILOBYTES = 256 * 1024


def totals(*files, **options):
    result = report(*files, **options)
    assert result["records_not_logged"] == 0
    return result["errors"], result["follow_ons"]


def flood(*steps, **variables):
    """Writes `stderr`, which holds back repeats, and two files that do not."""
    files = {"CUDALOG_FILE": "text", "CUDALOG_JSON": "json", "CUDALOG_STDERR": 1}
    Path("stderr").write_text(run(LINKED, "register", *steps, env={**files, **variables}).stderr)
    assert "held back" in read("stderr")
    assert "held back" not in read("text")


@test("standin")
def the_same_records_twice_count_once():
    flood("fail=500")
    Path("copy").write_text(read("stderr"))
    lines = read("text").splitlines(True)
    for part in range(3):
        Path(f"text.{part}").write_text("".join(lines[part * 200 :][:200]))
    for files in itertools.product(("stderr", "copy", "text", "json"), repeat=2):
        assert totals(*files) == (500, 0), files
        assert totals(input="".join(map(read, files))) == (500, 0), files
    assert totals("text.2", "stderr", "text.0", "text.1") == (500, 0)
    assert totals("text.1", "stderr") == (500, 0)
    for files in (("stderr", "text"), ("stderr", "copy")):
        woven = sorted("".join(map(read, files)).splitlines(True))
        assert totals(input="".join(woven)) == (500, 0), files
    assert totals(input="".join(reversed(read("stderr").splitlines(True)))) == (500, 0)


@test("standin")
def the_same_messages_twice_count_once():
    flood("fail=500", CUDALOG_VIEW="messages")
    Path("copy").write_text(read("text"))
    for files in (("text", "copy"), ("text", "stderr"), ("stderr", "text"), ("json", "text")):
        assert report(*files)["errors"] == 500, files
    assert report(input=read("json") * 2)["errors"] == 500


@test("standin")
def a_thousand_broken_captures_are_a_thousand_errors():
    flood(*[recording("mistake-pin_in_capture")] * 1000)
    for files in (["stderr"], ["json"], ["stderr", "text"]):
        assert totals(*files) == (1000, 2000), files


@test("standin")
def a_flood_of_different_causes_is_counted_exactly():
    result = "Returning 1 (CUDA_ERROR_INVALID_VALUE) from cuA"
    Path("many.tsv").write_text(
        "".join(f"0\t1\t0\tsize {n}\n0\t1\t0\t{result}\n" for n in range(3000))
    )
    flood("replay=many.tsv")
    assert "failures like" in read("stderr")
    assert totals("stderr") == totals("stderr", "text") == (3000, 0)
    assert causes(report("stderr"))[-1][0].endswith("held back before they were logged)")
    assert len(causes(report("stderr", "text"))) == len(causes(report("text")))


@test("none")
def a_follow_on_may_pass_whose_root_was_held_back():
    log = line(code=CAPTURE_UNSUPPORTED) + held(4, 1)
    log += line(sequence=9, code=CAPTURE_INVALIDATED, role="follow-on", root=8)
    assert totals(input=log + held(4, 9, "failures like")) == (5, 5)


@test("none")
def a_count_from_a_process_that_never_ended_is_a_lower_bound():
    notice = held(7, 1, pid=100, rank=0, seconds=2)
    shown = cudalog("report", input=process(0, {}) + notice).stdout
    assert shown.startswith("At least 8 CUDA errors")
    assert "   at least 8 times on rank 0" in shown
    for exact in (process(0, {}, status=0) + notice, process(0, {}), line() + held(7, 1)):
        assert "at_least" not in report(input=exact)


@test("none")
def a_notice_that_names_nothing_known_is_said_apart():
    log = line() + held(3, 99) + line("notice", text="dropped 4 records because", count=4)
    result = report(input=log * 2)
    assert (result["errors"], result["records_not_logged"]) == (1, 7)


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
