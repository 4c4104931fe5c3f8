"""Writes the library as one source file: amalgamate.py OUTPUT.

It is meant to lie beside the headers, and to compile with no flag. Each file's macros end with it,
and a name that two files both keep to themselves gets the later file's number.
"""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from pathlib import Path

SOURCE = Path(__file__).resolve().parent.parent / "src"
OWN_INCLUDE = re.compile(r'^#include "(library/.+)"\n', re.MULTILINE)
SYSTEM_INCLUDE = re.compile(r"^#include <(?!cuda\.h)(.+)>\n", re.MULTILINE)
FOR_WINDOWS = re.compile("os/windows/|without_linux")
TOKEN = re.compile(
    r"""/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|^\#(?:\\\n|[^\n])*|\w+|->|\S""",
    re.MULTILINE | re.DOTALL,
)
NAME = re.compile(r"[A-Za-z_]\w*")
NO_NAMES = {"static", "const", "struct", "union", "enum", "void", "_Static_assert", "__asm__"}
WITH_ARGUMENTS = {"__attribute__", "_Atomic", "_Alignas", "__asm__", "_Static_assert"}

OPENING = """\
/* cudalog as one file, generated from src/library. Compile it as C, beside its headers.
 * SPDX-License-Identifier: Apache-2.0
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

/* A module exports nothing of its copy, so that two copies never mix. */
#if defined(__GNUC__) && defined(__ELF__)
#define CUDALOG_API_ATTRIBUTES __attribute__((visibility("hidden")))
#elif defined(_WIN32) /* where this file has only no-ops: the DLL does the work */
#define CUDALOG_API_ATTRIBUTES
#undef CUDALOG_DISABLE
#define CUDALOG_DISABLE
#endif
#include "sinks.h"

#ifndef CUDALOG_DISABLE
"""


def without_arguments(tokens: list[str]) -> Iterator[str]:
    """Leaves out attributes and the like, whose parentheses declare nothing."""
    depth = 0
    for before, token in zip(["", *tokens], tokens):
        if depth or (token == "(" and before in WITH_ARGUMENTS):
            depth += (token == "(") - (token == ")")
        else:
            yield token


def declared_names(text: str) -> set[str]:
    """The functions, variables, types, tags and constants at the top of a file."""
    code = [token for token in TOKEN.findall(text) if not token.startswith(("/*", "//", "#"))]
    tokens = ["", "", *without_arguments(code), "", ""]
    names = set()
    brackets: list[str] = []
    in_value = False
    for at in range(2, len(tokens) - 2):
        two_before, before, token, after, two_after = tokens[at - 2 : at + 3]
        if token in "({[":
            brackets.append("enum" if "enum" in (before, two_before) and token == "{" else token)
        elif token in ")}]":
            brackets.pop()
        elif not brackets and token in "=;":
            in_value = token == "="
        elif NAME.fullmatch(token) and not in_value:
            is_declarator = not brackets and after in "([=;,{" and after + two_after != "(*"
            is_constant = brackets == ["enum"] and before in "{,"
            is_pointer_type = brackets == ["("] and two_before + before + after == "(*)"
            if is_declarator or is_constant or is_pointer_type:
                names.add(token)
    return {name for name in names - NO_NAMES - WITH_ARGUMENTS if not name.startswith("cudalog_")}


def renamed(text: str, names: set[str], ending: str) -> str:
    """A member of a shared struct may have such a name too, and keeps it."""
    before = ""

    def rename(found: re.Match[str]) -> str:
        nonlocal before
        token, is_member = found[0], before in (".", "->")
        before = token
        if token.startswith("#define"):
            return "#" + renamed(token[1:], names, ending)
        return token + ending if token in names and not is_member else token

    return TOKEN.sub(rename, text)


class Amalgam:
    def __init__(self) -> None:
        self.headers: list[str] = []
        self.sources: list[str] = []
        self.included: set[str] = set()
        self.system: set[str] = set()
        self.taken: set[str] = set()

    def read(self, name: str) -> str:
        """Its text, with the headers that it needs moved up. A table, which has no guard, stays."""
        text = (SOURCE / name).read_text(encoding="utf-8")
        self.system.update(SYSTEM_INCLUDE.findall(text))
        return OWN_INCLUDE.sub(self.include, SYSTEM_INCLUDE.sub("", text))

    def include(self, found: re.Match[str]) -> str:
        name = found[1]
        if FOR_WINDOWS.search(name):
            return ""
        if "#ifndef CUDALOG_" not in (SOURCE / name).read_text(encoding="utf-8"):
            return self.read(name)
        if name not in self.included:
            self.included.add(name)
            text = self.read(name)
            self.headers.append(f"/* ---- {name} ---- */\n{text}")
        return ""

    def add(self, name: str) -> None:
        text = self.read(name)
        names = declared_names(text)
        text = renamed(text, names & self.taken, f"_{len(self.sources)}")
        self.taken |= names
        macros = sorted(set(re.findall(r"^#define (\w+)", text, re.MULTILINE)))
        ending = "".join(f"#undef {macro}\n" for macro in macros)
        self.sources.append(f"/* ---- {name} ---- */\n{text}{ending}")

    def text(self) -> str:
        system = sorted(name for name in self.system if not name.startswith("cudalog/"))
        return "\n".join(
            [
                OPENING + "".join(f"#include <{name}>\n" for name in system),
                "#pragma GCC visibility push(hidden)",
                '#pragma GCC diagnostic ignored "-Wshadow" /* files now see each other\'s names */',
                *self.headers,
                *self.sources,
                "#pragma GCC visibility pop\n#endif\n",
            ]
        )


def main() -> None:
    amalgam = Amalgam()
    for path in sorted(SOURCE.glob("library/**/*.c")):
        name = path.relative_to(SOURCE).as_posix()
        if not FOR_WINDOWS.search(name):
            amalgam.add(name)
    Path(sys.argv[1]).write_text(amalgam.text(), encoding="utf-8")


if __name__ == "__main__":
    main()
