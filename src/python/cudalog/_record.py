"""A record as Python sees it."""

from __future__ import annotations

import json
import logging
import os
import time
from dataclasses import dataclass, fields
from typing import Any, NamedTuple


class Frame(NamedTuple):
    """One frame of the failing thread's Python stack."""

    file: str
    line: int
    function: str


class Launch(NamedTuple):
    """Work that was running on a GPU when a kernel faulted, or a launch that was refused."""

    # "kernel", "graph", "copy", "memset", "stream-value", "untracked", "refused"; or "captured",
    # which is a suspect kernel of the graph before it
    work: str
    kernel: str
    grid_dim: tuple[int, ...]
    block_dim: tuple[int, ...]
    python_frames: tuple[Frame, ...]  # of the call that launched it


@dataclass(frozen=True)
class Record:
    """One line of the driver's, one incident, or a notice of cudalog's own.

    A field that does not apply is 0, "" or (). `description` is safe to print; other text is raw.
    """

    kind: str  # "message", "incident" or "notice"
    text: str  # the driver's line, or a sentence
    description: str  # the text, what was tracked and the hint, on one line
    time: float  # as time.time() gives it
    pid: int
    severity: str = "warning"  # or "error"
    driver_level: int = 0  # the raw CUlogLevel: 0 is an error, and 1 a warning
    sequence: int = 0
    thread: int = 0  # as threading.get_ident() gives it
    tid: int = 0  # as threading.get_native_id() does
    scope: str = ""
    source: str = "driver"
    python_frames: tuple[Frame, ...] = ()  # innermost first

    code: int = 0  # the CUresult
    code_name: str = ""
    api: str = ""
    cause: str = ""
    hint: str = ""
    blame: str = ""  # "program", "setup" or "hardware"
    role: str = ""  # "primary" or "follow-on"
    root: int = 0  # of a follow-on: the sequence of the incident that it follows

    count: int = 0  # of a notice: the records that it stands for

    launches: tuple[Launch, ...] = ()  # of a fault, after track(): any of them may be guilty
    launch_unknown: str = ""  # why not; the guilty one may then lie between the first and the last

    @property
    def level(self) -> int:
        """The severity, as a level of the logging module."""
        return logging.ERROR if self.severity == "error" else logging.WARNING

    @property
    def frame(self) -> Frame | None:
        """The innermost frame of the program's own code, or else the innermost of all."""
        own = (frame for frame in self.python_frames if not _is_installed(frame.file))
        return next(own, self.python_frames[0] if self.python_frames else None)

    def __str__(self) -> str:
        return self.description


_FIELDS = frozenset(field.name for field in fields(Record))
_STANDARD_LIBRARY = os.path.dirname(os.path.dirname(logging.__file__)) + "/"


def _is_installed(file: str) -> bool:
    return (
        file.startswith((_STANDARD_LIBRARY, "<frozen "))
        or "/site-packages/" in file
        or "/dist-packages/" in file
    )


def _frames_of(values: dict[str, Any]) -> tuple[Frame, ...]:
    return tuple(
        Frame(frame.get("file", ""), frame.get("line", 0), frame.get("function", ""))
        for frame in values.get("python_frames", ())
    )


def _launch_of(values: dict[str, Any]) -> Launch:
    grid, block = (tuple(values.get(name, ())) for name in ("grid_dim", "block_dim"))
    return Launch(values["work"], values.get("kernel", ""), grid, block, _frames_of(values))


def parse(line: bytes) -> Record:
    """Reads a line of a mailbox, as mailbox.h describes it."""
    thread, time_ns, document, description = line.split(b"\t")
    values = {name: value for name, value in json.loads(document).items() if name in _FIELDS}
    values.update(
        text=values.get("text", ""),
        description=description.decode(),
        thread=int(thread),
        time=int(time_ns) / 1e9,
        python_frames=_frames_of(values),
        launches=tuple(map(_launch_of, values.get("launches", ()))),
    )
    return Record(**values)


def notice(text: str, count: int = 0) -> Record:
    return Record("notice", text, text, time.time(), os.getpid(), count=count)
