"""cudalog report, on the excerpts that people paste."""

import json

from harness import SOURCE, cudalog, read, report, test
from saved_logs import ECC_UNCORRECTABLE, as_driver_log, causes, recorded_lines, text_line

PASTED = SOURCE / "tests/pasted"
QUOTE = "The CUDA driver logged these messages, which may provide useful details:"
RESULT = "Returning 1 (CUDA_ERROR_INVALID_VALUE) from cuLaunchKernel"
FAILED = "cuLaunchKernel failed with CUDA_ERROR_INVALID_VALUE (1)"


def only_cause(name):
    result = report(PASTED / f"{name}.log")
    ((cause,),) = (job["causes"] for job in result["runs"])
    assert result["errors"] == 1
    return cause


def texts(*lines):
    return [text for text, _, _ in causes(report(input="\n".join(lines) + "\n"))]


@test("none")
def a_frameworks_exception():
    cause = only_cause("framework-exception")
    assert cause["text"] == "cuMemHostAlloc failed with CUDA_ERROR_OUT_OF_MEMORY (2)"
    assert "host memory" in cause["hint"]
    assert cause["first"] == {"line": 6}


@test("none")
def indented_by_pytest():
    cause = only_cause("indented-by-pytest")
    assert cause["code_name"] == "CUDA_ERROR_INVALID_DEVICE"
    assert cause["cause"] == "Invalid device number 3 provided, must be in the range of 0 to 1"


@test("none")
def from_a_debugger():
    cause = only_cause("debugger-two-gpus")["cause"]
    assert cause == "Grid Dimension Z of 70000 exceeds maximum value of 65535"


@test("none")
def a_lost_context():
    hint = only_cause("context-lost")["hint"]
    assert "context is lost" in hint
    assert "size" not in hint


@test("none")
def bad_memory():
    (job,) = report(PASTED / "bad-memory.log")["runs"]
    fault, earlier = job["causes"]
    assert (fault["code"], fault["blame"]) == (ECC_UNCORRECTABLE, "hardware")
    assert (fault["ranks"], fault["follow_ons"], earlier["ranks"]) == ([1], 1, [0])
    assert (job["first"]["rank"], job["first_cause"], job["decisive"]["rank"]) == (0, 1, 1)
    shown = cudalog("report", PASTED / "bad-memory.log").stdout
    assert "Most likely ended the job: rank 1" in shown
    assert "Blame: the hardware" in shown


@test("none")
def overnight():
    (job,) = report(PASTED / "overnight.log")["runs"]
    assert [cause["first"]["time"] for cause in job["causes"]] == ["19:00:00.000", "08:00:00.000"]


@test("none")
def each_reads_the_same_however_it_was_kept():
    changes = (
        lambda text: text.rstrip("\n"),
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "".join(f"> {row}\n" for row in text.splitlines()),
        lambda text: "".join(
            json.dumps({"log": row, "stream": "e"}) + "\n" for row in text.split("\n")
        ),
        lambda text: json.dumps({"evalue": text, "traceback": ["---", text]}, indent=1),
        lambda text: "".join(
            f"(Worker pid=7) ERROR 03-01 10:00:{n:02} [core.py:9] {row}\n"
            for n, row in enumerate(text.splitlines())
        ),
    )
    for name in ("framework-exception", "indented-by-pytest", "debugger-two-gpus", "context-lost"):
        text = read(PASTED / f"{name}.log")
        for change in changes:
            assert causes(report(input=change(text))) == causes(report(input=text)), change(text)


@test("none")
def a_tag_is_the_api():
    tagged = "[22:21:32.099][25642][CUDA][E][cuLogsDumpToMemory] buffer cannot be NULL"
    alone = "cuLogsDumpToMemory failed: buffer cannot be NULL"
    assert causes(report(input=tagged)) == [[alone, 1, 0]]
    assert texts(tagged, f"[22:21:32.099][25642][CUDA][E] {RESULT}.") == [alone, FAILED]
    assert texts("[CUDA][E][cuLaunchKernel] too big", f"[CUDA][E] {RESULT}") == [
        f"{FAILED}: too big"
    ]


@test("none")
def other_output_is_never_a_cause():
    assert texts("step 12, loss 0.3", RESULT, "Returning 5 (items) from cache") == [FAILED]
    assert texts(QUOTE, RESULT, "INFO shutting down", "done") == [FAILED]
    assert texts(QUOTE, "Odd words", "For debugging consider it", RESULT) == ["Odd words", FAILED]
    assert texts("  what():  CUDA error: invalid argument", RESULT) == [FAILED]


@test("none")
def a_cause_needs_a_quote_or_what_or_known_words():
    assert texts(QUOTE, "New words", "More", RESULT) == [f"{FAILED}: New words; More"]
    assert texts("  what():  New words", RESULT) == [f"{FAILED}: New words"]
    assert texts(f"  what():  {RESULT}") == [FAILED]
    grid = "Grid Dimension X must be nonzero"
    assert texts("step 1", f"E   {grid}", f"E   {RESULT}") == [f"{FAILED}: {grid}"]
    assert texts(f"========= CUDA API Error: {grid}", f"========= CUDA API Error: {RESULT}") == [
        f"{FAILED}: {grid}"
    ]


@test("none")
def a_quote_may_be_on_one_line():
    for line_break in ("\\n", "#012", " "):
        quote = line_break.join(("Error('CUDA error: x", QUOTE, "New words", RESULT, "')"))
        assert texts(quote, "step 2", RESULT) == [f"{FAILED}: New words", FAILED]


@test("none")
def the_quotes_of_two_ranks_may_be_interleaved():
    lines = [f"[rank{n}]: {text}" for text in (QUOTE, "Words {}", RESULT) for n in (0, 1)]
    log = "".join(row.format(row[5]) + "\n" for row in lines)
    found = report(input=log)["runs"][0]["causes"]
    assert [(cause["ranks"], cause["cause"]) for cause in found] == [
        ([0], "Words 0"),
        ([1], "Words 1"),
    ]


@test("none")
def healthy_programs_stay_healthy_in_bare_lines():
    for name in ("healthy-torch_train", "healthy-torch_nccl", "healthy-numba_startup"):
        lines = [text for _, _, _, text in recorded_lines(name)]
        advice_apart = "\n".join(lines).replace(
            ", to get more information when using CUDA Driver APIs", "\nTo get more information,"
        )
        assert texts(*lines) == [], name
        assert texts(advice_apart) == texts(QUOTE, advice_apart) == [], name
    grepped = [
        row for row in as_driver_log("healthy-torch_train").split("\n") if "Returning" in row
    ]
    assert texts(*grepped) == []


@test("none")
def our_line_may_have_lost_its_heading():
    assert texts(f"ERROR [CUDA Driver] [#3] {FAILED}: why | hint: x") == [f"{FAILED}: why"]


@test("none")
def a_failure_that_is_logged_and_also_quoted_counts_once():
    ours = text_line("[#2]", FAILED, seconds=4.1)
    drivers = f"[11:00:04.099][1][CUDA][E] {RESULT}\n"  # an hour east of UTC
    quoted = f"{QUOTE}\n{RESULT}\n"
    for log in (ours + quoted, drivers + quoted, drivers + ours + quoted):
        result = report(input=log)
        assert (result["errors"], result["processes"]) == (1, 1), log
    assert report(input=drivers.replace("04.099", "09.000") + ours)["errors"] == 2
