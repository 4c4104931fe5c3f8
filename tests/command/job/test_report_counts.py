"""cudalog report: counts are exact, or say "at least", however many logs hold a failure."""

import itertools
import json
from pathlib import Path

from harness import LINKED, cudalog, json_lines, read, recording, report, run, test
from saved_logs import (
    CAPTURE_INVALIDATED,
    CAPTURE_UNSUPPORTED,
    ILLEGAL_ADDRESS,
    causes,
    held,
    line,
    process,
)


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
    assert "(at least 8 times on rank 0" in shown
    for exact in (process(0, {}, status=0) + notice, process(0, {}), line() + held(7, 1)):
        assert "at_least" not in report(input=exact)


@test("none")
def a_notice_that_names_nothing_known_is_said_apart():
    log = line() + held(3, 99) + line("notice", text="dropped 4 records because", count=4)
    result = report(input=log * 2)
    assert (result["errors"], result["records_not_logged"]) == (1, 7)


@test("standin")
def a_notices_fields_count_without_its_words():
    for view in ("incidents", "messages"):
        variables = {"CUDALOG_JSON": view, "CUDALOG_VIEW": view, "CUDALOG_REPEAT_LIMIT": 3}
        run(LINKED, "register", "fail=50", env=variables)
        lines = json_lines(view)
        notices = [each for each in lines if each["kind"] == "notice"]
        assert {each["like_kind"] for each in notices} == {view[:-1]}
        for notice in notices:
            notice["text"] = "in other words"
        assert report(input="".join(json.dumps(each) + "\n" for each in lines))["errors"] == 50


@test("none")
def two_logs_that_wrote_the_same_notice_count_it_once():
    Path("one").write_text(line() + held(7, 1, seconds=2))
    Path("other").write_text(line() + held(7, 1, seconds=2.001))
    assert totals("one", "other") == (8, 0)
    assert totals(input=line() + held(7, 1, seconds=2) + held(7, 1, seconds=12)) == (15, 0)


@test("none")
def a_logged_nccl_error_hides_only_its_own_printed_line():
    warning = {"source": "nccl", "code": 0, "code_name": "", "api": "", "cause": "first"}
    logged = process(0, warning, status=1)
    printed = "a:100:100 [0] init.cc:808 NCCL WARN {}\n"
    result = report(input=logged + printed.format("first") + printed.format("second"))
    assert causes(result) == [["first", 1, 0], ["second", 1, 0]]


@test("none")
def lines_with_a_rank_join_the_only_run():
    fault = {"api": "cuStreamSynchronize", "code": ILLEGAL_ADDRESS}
    said = "Returning 700 (CUDA_ERROR_ILLEGAL_ADDRESS) from cuStreamSynchronize"
    printed = "".join(f"[rank{rank}]: {said}\n" for rank in range(3))
    result = report(input=process(0, fault, world_size=3) + printed)
    (job,) = result["runs"]
    assert (job["failed_ranks"], job["missing_ranks"], result["errors"]) == ([0, 1, 2], [], 3)
    again = process(0, fault, world_size=3, attempt=1, start=100)
    runs = report(input=process(0, fault, world_size=3) + again + printed)["runs"]
    assert [each["failed_ranks"] for each in runs] == [[0], [0], [1, 2]]


@test("none")
def rays_note_of_repeats_counts_and_is_no_part_of_the_line():
    def repeated(*texts):
        form = "(Worker pid=7) [10:00:00.000][1][CUDA][E] {} [repeated 7x across cluster]\n"
        return report(input="".join(map(form.format, texts)))

    probe = repeated(
        "No CUDA context is current to the calling thread",
        "Returning 201 (CUDA_ERROR_INVALID_CONTEXT) from cuCtxGetDevice",
    )
    assert (probe["errors"], probe["routine"]) == (0, 7)
    failure = repeated("Too much", "Returning 2 (CUDA_ERROR_OUT_OF_MEMORY) from cuMemAlloc_v2")
    sentence = "cuMemAlloc_v2 failed with CUDA_ERROR_OUT_OF_MEMORY (2): Too much"
    assert causes(failure) == [[sentence, 7, 0]]


@test("none")
def addresses_make_no_other_cause_but_sizes_do():
    def count(*texts):
        return len(causes(report(input=process(0, *({"cause": text} for text in texts)))))

    assert count("pointer 0x7f00 is bad", "pointer 0x7e10 is bad") == 1
    assert count("image 1280x720", "image 1280x4096") == 2
