"""The `cuda_incidents` fixture, and the --cuda-errors option. Unless asked, it does nothing."""

from __future__ import annotations

import logging
from collections.abc import Generator, Iterator
from typing import Any

import pytest

from . import Error, Record, _delivery, flush

MARKER = "allow_cuda_errors"
MOST_SHOWN = 20


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("cudalog").addoption(
        "--cuda-errors",
        action="store_true",
        help="add CUDA incidents to a failed test's report, and fail a test that swallowed one",
    )


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", f"{MARKER}: --cuda-errors lets this test fail CUDA calls")
    if config.getoption("cuda_errors"):
        watcher = Watcher()
        try:
            _collect("option", watcher.incidents)
        except Error as error:
            raise pytest.UsageError(f"--cuda-errors: {error}") from None
        config.add_cleanup(lambda: _delivery.stop_listening("option"))
        config.pluginmanager.register(watcher)


@pytest.fixture
def cuda_incidents() -> Iterator[list[Record]]:
    """The test's CUDA incidents, as they happen. cudalog.flush() waits for other threads'."""
    incidents: list[Record] = []
    try:
        _collect("fixture", incidents)
    except Error as error:
        pytest.skip(f"cudalog: {error}")
    yield incidents
    _delivery.stop_listening("fixture")


def _collect(name: str, incidents: list[Record]) -> None:
    def keep(record: Record) -> None:
        if record.kind == "incident":
            incidents.append(record)

    _delivery.listen(name, _delivery.Listener("incident", keep))


def _describe(incidents: list[Record]) -> str:
    lines = []
    for incident in incidents[:MOST_SHOWN]:
        lines.append(incident.description)
        if frame := incident.frame:
            file = frame.file if frame.file.isprintable() else ascii(frame.file)
            lines.append(f"    at {file}:{frame.line} in {frame.function}")
    if len(incidents) > MOST_SHOWN:
        lines.append(f"and {len(incidents) - MOST_SHOWN} more")
    return "\n".join(lines)


def _expects_errors(item: pytest.Item) -> bool:
    asks_for_them = "cuda_incidents" in getattr(item, "fixturenames", ())
    return asks_for_them or item.get_closest_marker(MARKER) is not None


class Watcher:
    """What --cuda-errors adds."""

    def __init__(self) -> None:
        self.incidents: list[Record] = []  # of the test that is running
        self.reported = 0  # how many of them came in its earlier phases

    def pytest_runtest_logstart(self) -> None:
        flush()
        self.incidents.clear()
        self.reported = 0

    # As the outermost wrapper, it sees the outcome after xfail has had its say.
    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, Any, None]:
        report: pytest.TestReport = (yield).get_result()
        flush()
        incidents = self.incidents[:]
        errors = [new for new in incidents[self.reported :] if new.level >= logging.ERROR]
        self.reported = len(incidents)
        if report.failed and incidents:
            report.sections.append(("CUDA incidents", _describe(incidents)))
        elif report.passed and errors and not _expects_errors(item):
            vars(report).pop("wasxfail", None)
            report.outcome = "failed"
            report.longrepr = (
                f"A CUDA call failed, and the test went on:\n{_describe(errors)}\n"
                f"If that is meant, mark the test with @pytest.mark.{MARKER}."
            )
