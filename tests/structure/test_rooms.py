"""The check of src/'s shape, on small trees with faults planted in them."""

import sys
from pathlib import Path

from harness import SOURCE, run, test

CHECK = (sys.executable, SOURCE / "tests/structure/rooms.py", "build", ".")


def plant(files):
    """Writes the files into src/, and compiles them to where CMake would."""
    for name, text in files.items():
        Path("src", name).parent.mkdir(parents=True, exist_ok=True)
        Path("src", name).write_text(f"{text}\n")
    for name in files:
        if name.endswith(".c"):
            made = Path(f"build/CMakeFiles/target.dir/src/{name}.o")
            made.parent.mkdir(parents=True, exist_ok=True)
            run("cc", "-Isrc", "-c", f"src/{name}", "-o", made)


def calling(name, callee):
    return f"void {callee}(void); void {name}(void) {{ {callee}(); }}"


@test("none")
def a_tree_in_order_passes():
    plant(
        {
            "base/a.h": "void a(void);",
            "base/a.c": '#include "base/a.h"\n#include <stdio.h>\nvoid a(void) { puts(""); }',
            "core/b.c": '#include "base/a.h"\n' + calling("b", "a"),
            "core/deeper/c.c": calling("c", "b"),
        }
    )
    assert run(*CHECK).stdout == "3 modules keep the rooms' order, with no circle\n"


@test("none")
def an_include_of_a_later_room_fails_however_it_is_spelt():
    for line in ('#include "core/b.h"', "#  include <core/b.h>", '#include "../core/b.h"'):
        plant({"base/a.h": line, "core/b.h": ""})
        said = run(*CHECK, status=1).stdout
        assert said == "against the rooms' order: base/a.h includes core/b.h\n"


@test("none")
def a_call_into_a_later_room_fails_with_no_include():
    plant({"os/a.c": calling("a", "b"), "sinks/b.c": "void b(void) {}"})
    assert run(*CHECK, status=1).stdout == "against the rooms' order: os/a.c uses b of sinks/b.c\n"


@test("none")
def a_circle_of_includes_fails_within_a_room():
    plant({"os/a.h": "", "os/a.c": '#include "os/b.h"', "os/b.h": '#include "a.h"'})
    said = run(*CHECK, status=1).stdout
    assert said == "a circle:\n    os/a.c includes os/b.h\n    os/b.h includes os/a.h\n"


@test("none")
def a_circle_through_calls_and_a_variable_fails():
    plant(
        {
            "os/a.c": "int count;" + calling("a", "b"),
            "os/b.c": calling("b", "c"),
            "os/c.c": "extern int count; void c(void) { count++; }",
        }
    )
    assert run(*CHECK, status=1).stdout.split("\n    ") == [
        "a circle:",
        "os/a.c uses b of os/b.c",
        "os/b.c uses c of os/c.c",
        "os/c.c uses count of os/a.c\n",
    ]


@test("none")
def a_file_outside_the_rooms_fails():
    plant({"attic/a.h": ""})
    assert run(*CHECK, status=1).stdout == "in no room: src/attic/a\n"


@test("none")
def a_file_that_was_not_built_is_not_passed_over():
    plant({"os/a.h": ""})
    Path("src/os/a.c").write_text("")
    assert "no object for src/os/a.c" in run(*CHECK, status=1).stderr
