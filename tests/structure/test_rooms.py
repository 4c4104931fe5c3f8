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
            "library/base/a.h": "void a(void);",
            "library/base/a.c": '#include "a.h"\n#include <stdio.h>\nvoid a(void) { puts(""); }',
            "library/core/b.c": '#include "library/base/a.h"\n' + calling("b", "a"),
            "library/core/deeper/c.c": calling("c", "b"),
        }
    )
    assert run(*CHECK).stdout == "3 modules keep the rooms' order, with no circle\n"


@test("none")
def an_include_of_a_later_room_fails_however_it_is_spelt():
    for line in (
        '#include "library/core/b.h"',
        "#  include <library/core/b.h>",
        '#include "../core/b.h"',
    ):
        plant({"library/base/a.h": line, "library/core/b.h": ""})
        said = run(*CHECK, status=1).stdout
        assert said == "against the rooms' order: library/base/a.h includes library/core/b.h\n"


@test("none")
def a_call_into_a_later_room_fails_with_no_include():
    plant({"library/os/a.c": calling("a", "b"), "library/sinks/b.c": "void b(void) {}"})
    assert (
        run(*CHECK, status=1).stdout
        == "against the rooms' order: library/os/a.c uses b of library/sinks/b.c\n"
    )


@test("none")
def a_circle_of_includes_fails_within_a_room():
    plant(
        {
            "library/os/a.h": "",
            "library/os/a.c": '#include "library/os/b.h"',
            "library/os/b.h": '#include "a.h"',
        }
    )
    said = run(*CHECK, status=1).stdout
    assert said.split("\n    ") == [
        "a circle:",
        "library/os/a.c includes library/os/b.h",
        "library/os/b.h includes library/os/a.h\n",
    ]


@test("none")
def a_circle_through_calls_and_a_variable_fails():
    plant(
        {
            "library/os/a.c": "int count;" + calling("a", "b"),
            "library/os/b.c": calling("b", "c"),
            "library/os/c.c": "extern int count; void c(void) { count++; }",
        }
    )
    assert run(*CHECK, status=1).stdout.split("\n    ") == [
        "a circle:",
        "library/os/a.c uses b of library/os/b.c",
        "library/os/b.c uses c of library/os/c.c",
        "library/os/c.c uses count of library/os/a.c\n",
    ]


@test("none")
def a_file_outside_the_rooms_fails():
    plant({"library/attic/a.h": ""})
    assert run(*CHECK, status=1).stdout == "in no room: src/library/attic/a\n"


@test("none")
def a_file_that_was_not_built_is_not_passed_over():
    plant({"library/os/a.h": ""})
    Path("src/library/os/a.c").write_text("")
    assert "no object for src/library/os/a.c" in run(*CHECK, status=1).stderr


@test("none")
def the_folders_of_every_product_are_in_order():
    plant({"command/dump/a.h": '#include "command/print/b.h"', "command/print/b.h": ""})
    plant({"inject/patch/a.h": '#include "inject/b.h"', "inject/b.h": ""})
    plant({"python/a.h": '#include "inject/b.h"\n#include "library/os/c.h"', "library/os/c.h": ""})
    assert [line.split(": ")[1] for line in run(*CHECK, status=1).stdout.splitlines()] == [
        "command/dump/a.h includes command/print/b.h",
        "inject/patch/a.h includes inject/b.h",
        "python/a.h includes inject/b.h",
    ]


@test("none")
def one_name_for_two_types_fails():
    Path("include/cudalog").mkdir(parents=True)
    Path("include/cudalog/a.h").write_text("typedef int (*cudalog_visitor)(void);\n")
    plant({"command/cli/a.h": "typedef struct {\n    int a;\n} cudalog_visitor;"})
    assert run(*CHECK, status=1).stdout == (
        "one name for two types: cudalog_visitor, in include/cudalog/a.h and src/command/cli/a.h\n"
    )


@test("none")
def a_rule_that_knows_jansson_through_another_header_fails():
    plant({"command/common/a.h": "#include <jansson.h>"})
    plant({"command/input/b.h": '#include "command/common/a.h"'})
    plant({"command/findings/c.h": '#include "command/input/b.h"'})
    assert run(*CHECK, status=1).stdout == "knows Jansson: src/command/findings/c.h\n"
