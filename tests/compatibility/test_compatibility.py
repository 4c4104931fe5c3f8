"""Programs and logs of releases.

A release's folder has logs that it stored, and beside each what its `cudalog report --json` made of
it. That of a release whose binaries run on has its headers and exports, and what host.c printed.
Those of 1.3.0 are of real jobs on an H200, with only paths and the machine's names changed.
"""

import json
import os
import re
import socket

from harness import FAIL_CAUSE, SOURCE, built, json_lines, read, report, run, test

HERE = SOURCE / "tests/compatibility"
LOGS_OF_RELEASE = {"1.0.0": 5, "1.1.0": 7, "1.2.0": 6, "1.3.0": 9}


# What a release got wrong. 1.1.0 left uncounted the follow-ons and probes that its logs of messages
# held back. The recordings that these were made from have 39, and 5.
CORRECTED = {
    f"1.1.0/messages.{ending}": {
        '"follow_ons": 22': '"follow_ons": 39',
        '"follow_ons": 24': '"follow_ons": 41',
        '"records_not_logged": 63': '"records_not_logged": 44',
        '"routine": 3': '"routine": 5',
    }
    for ending in ("jsonl", "log")
}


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
def a_program_built_for_one_gets_the_same_from_this_library():
    for release in ("1.2.0",):
        os.mkdir(release)
        printed = run(built(f"tests/compatibility/host_{release}"), cwd=release).stdout
        host = re.search(r"Z (\S+):7:8 ", printed)[1]
        assert socket.gethostname().startswith(host)
        printed = printed.replace(f"Z {host}:", "Z node1:").replace(f':"{host}"', ':"node1"')
        assert printed.splitlines() == read(HERE / release / "host.txt").splitlines()
        assert FAIL_CAUSE in [line.get("text") for line in json_lines(f"{release}/host.jsonl")]
        assert FAIL_CAUSE in read(f"{release}/host.trace")


@test("none")
def their_logs_open_whole():
    for release, count in LOGS_OF_RELEASE.items():
        reports = sorted((HERE / release).glob("logs/*.report"))
        assert len(reports) == count
        for stored in reports:
            name, then = f"{release}/{stored.stem}", read(stored)
            for wrong, right in CORRECTED.get(name, {}).items():
                then = then.replace(wrong, right)
            now = report(stored.with_suffix(""))
            assert now["lines_passed_over"] == 0
            expect_within(json.loads(then), now, name)
