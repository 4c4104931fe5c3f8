"""Registering, and what a record holds."""

import logging
import os
import sys
import time

import cudalog
import pytest
from driver import CAUSE, RESULT, SENTENCE, fail, libcuda, on_a_thread, program, released, say

needs_standin = pytest.mark.skipif(
    not hasattr(libcuda, "standin_log"), reason="a real driver cannot be made to say this"
)


def test_importing_does_nothing():
    program("""
        assert "libcudalog" not in open("/proc/self/maps").read()
        assert len(sys._current_frames()) == 1 and "pytest" not in sys.modules
        assert not logging.root.manager.loggerDict
        cudalog.unregister()
        assert cudalog.flush()
    """)


def test_registering_and_unregistering_are_idempotent(heard):
    threads = set(sys._current_frames())  # `threading` does not list ours while it is idle
    for _ in range(3):
        cudalog.register(heard.logger)
    fail()
    for _ in range(3):
        cudalog.unregister()
    fail()
    assert [record.text for record in heard.records] == [SENTENCE]
    assert set(sys._current_frames()) <= threads


def test_another_register_replaces_the_first(heard):
    records = []
    cudalog.register(heard.logger)
    on_a_thread(fail)
    cudalog.register(callback=records.append, view="messages")
    fail()
    assert [record.text for record in heard.records + records] == [SENTENCE, CAUSE, RESULT]


def test_bad_arguments_leave_the_registration_alone(heard):
    cudalog.register(heard.logger)
    with pytest.raises(TypeError, match="logger must be a logging.Logger"):
        cudalog.register(print)
    with pytest.raises(ValueError, match="'incidents' or 'messages', not 'all'"):
        cudalog.register(view="all")
    fail()
    assert len(heard.records) == 1


@pytest.mark.parametrize("view", ["incidents", "messages"])
def test_a_log_record_is_the_failing_threads(heard, view):
    def step():
        with cudalog.scope("epoch 1"), cudalog.scope("étape 2"):
            seen.update(line=sys._getframe().f_lineno, result=released(None), time=time.time())

    seen = {}
    cudalog.register(heard.logger, view=view)
    with heard.lock:  # holds the second call's records back
        start = time.time()
        on_a_thread(fail)
        thread = on_a_thread(step)
        time.sleep(0.05)
    assert cudalog.flush()
    record = heard.records[-1]
    assert (record.thread, record.tid) == (thread.ident, thread.native_id)
    assert (record.threadName, record.process) == ("other", os.getpid())
    assert (record.pathname, record.lineno, record.funcName) == (__file__, seen["line"], "step")
    assert start <= record.created <= seen["time"]
    assert record.scope == "epoch 1/étape 2"


def test_a_log_record_has_the_incidents_fields(heard):
    cudalog.register(heard.logger)
    fail()
    (record,) = heard.records
    assert (record.code, record.code_name) == (1, "CUDA_ERROR_INVALID_VALUE")
    assert (record.api, record.cause) == ("cuLogsUnregisterCallback", CAUSE)
    assert (record.role, record.source, record.levelname) == ("primary", "driver", "ERROR")
    assert (record.threadName, record.scope) == ("MainThread", "")
    assert record.python_frames[0].function == "fail"


def test_the_line_is_the_programs_own(heard):
    installed = {"released": released}
    exec(compile("def call(): released(None)", "/x/site-packages/torch/a.py", "exec"), installed)
    cudalog.register(heard.logger)
    installed["call"]()
    assert heard.records[0].funcName == "test_the_line_is_the_programs_own"


@needs_standin
def test_the_message_has_the_hint(heard):
    cudalog.register(heard.logger)
    say(b"Returning 2 (CUDA_ERROR_OUT_OF_MEMORY) from cuMemAlloc_v2")
    (record,) = heard.records
    assert record.hint and record.hint in record.getMessage()


@needs_standin
def test_a_warning_with_odd_text_stays_one_safe_line(heard):
    cudalog.register(heard.logger, view="messages")
    say(b"100%s\t\x1b[2J\nnext \xff", level=1)
    (record,) = heard.records
    assert (record.levelno, record.driver_level) == (logging.WARNING, 1)
    assert record.getMessage() == r"100%s\t\x1b[2J\nnext \xff"
    assert record.text == "100%s\t\x1b[2J\nnext \ufffd"


def test_variables_name_further_outputs():
    done = program("cudalog.register(callback=id); fail()", CUDALOG_FILE="named.log")
    assert done.stderr == ""
    with open("named.log") as file:
        assert SENTENCE in file.read()
