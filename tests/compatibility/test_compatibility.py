"""Programs and logs of release 1.0.0.

1.0.0/ is never edited. It has that release's headers and exports, what host.c printed on it, logs
that it stored, and beside each log what its `cudalog report --json` made of it.
"""

import json
import re
import socket

from harness import FAIL_CAUSE, SOURCE, built, json_lines, read, report, run, test

OLD = SOURCE / "tests/compatibility/1.0.0"


def expect_within(old, new, where):
    """Every field that there was is still there, with its value. More may have come."""
    if isinstance(old, dict):
        for name, value in old.items():
            assert name in new, f"{where}.{name} is gone"
            if name == "call_site":  # past the module and offset, it depends on this machine
                expect_within(value[0], new[name][0], f"{where}.{name}")
            elif name != "hint":  # advice may be reworded
                expect_within(value, new[name], f"{where}.{name}")
    elif isinstance(old, list):
        assert len(new) == len(old), f"{where} was {old}, and is {new}"
        for number, pair in enumerate(zip(old, new)):
            expect_within(*pair, f"{where}[{number}]")
    else:
        assert new == old, f"{where} was {old!r}, and is {new!r}"


@test("any")
def a_program_built_for_it_gets_the_same_from_this_library():
    printed = run(built("tests/compatibility/old_host")).stdout
    host = re.search(r"Z (\S+):7:8 ", printed)[1]
    assert socket.gethostname().startswith(host)
    printed = printed.replace(f"Z {host}:", "Z node1:").replace(f':"{host}"', ':"node1"')
    assert printed.splitlines() == read(OLD / "host.txt").splitlines()
    assert FAIL_CAUSE in [line.get("text") for line in json_lines("host.jsonl")]
    assert FAIL_CAUSE in read("host.trace")


@test("none")
def its_logs_open_whole():
    reports = sorted(OLD.glob("logs/*.report"))
    assert len(reports) == 5  # incidents and messages, each as text and as JSON, and stderr
    for stored in reports:
        then, now = json.loads(read(stored)), report(stored.with_suffix(""))
        assert now["lines_passed_over"] == 0
        expect_within(then, now, stored.stem)
