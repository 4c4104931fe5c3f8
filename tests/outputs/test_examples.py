"""The examples, and other whole programs that link cudalog."""

import re

from harness import FAIL_CAUSE, FAIL_SENTENCE, built, read, run, test


@test("any")
def the_c_examples_show_the_error():
    assert FAIL_SENTENCE in run(built("examples/minimal")).stderr
    assert f"returned 1 because: {FAIL_CAUSE}" in run(built("examples/custom_sink")).stdout
    counted = run(built("examples/file_and_counter")).stdout
    assert counted == "2 error lines in cuda.log, from 1 failed call\n"
    assert FAIL_CAUSE in read("cuda.log")
    checked = run(built("examples/check_macro"), status=1).stderr
    assert checked.endswith(f"provoke_cuda_error() returned 1\n  {FAIL_SENTENCE}\n")
    tested = run(built("examples/test_fixture"), status=1).stdout
    assert tested == f"  {FAIL_SENTENCE}\nFAIL swallows_an_error\nPASS makes_no_mistake\n"


@test("none")
def the_minimal_example_carries_on_without_a_driver():
    assert "install the NVIDIA driver" in run(built("examples/minimal")).stderr


@test("real")
def spdlog_gets_the_incident():
    logged = run(built("examples/spdlog_sink")).stdout
    assert re.fullmatch(
        rf"\[.*\] \[error\] \[cuda, thread \d+\] {re.escape(FAIL_SENTENCE)}\n", logged
    )


@test("any")
def constructors_exit_handlers_and_destructors_are_heard():
    for kind in ("shared", "static"):
        said = run(built(f"tests/early_and_late_{kind}"), env={"CUDALOG_REPEAT_LIMIT": 0}).stderr
        assert set(re.findall(r"\[in (.*?)\]", said)) == {
            "constructor",
            "static constructor",
            "atexit",
            "static destructor",
            "early atexit",
            "destructor",
            "registered again",
        }
