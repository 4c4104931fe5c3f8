"""Checks the shape of src/: rooms.py BUILD [SOURCE].

src/ holds four products, and a room is a folder of one. A module is a .c file with the .h of the
same name. It may include and call only its own room, earlier rooms, and the products that its own
is built on. No modules may do so in a circle, and no type's name may be defined twice. Some rooms
may not know Jansson. Includes are read from the text, and calls from the symbols of the objects in
BUILD.
"""

from __future__ import annotations

import argparse
import re
import subprocess
import sys
from collections import deque
from collections.abc import Iterator
from pathlib import Path

# Each product's rooms, in order. "" is the files that lie in the product's own folder.
ROOMS = {
    "library": (
        *("base", "os", "record", "incident", "sources", "track"),
        *("routing", "core", "sinks", "lifecycle"),
    ),
    "inject": ("front", "patch", ""),
    "command": (
        *("common", "frames", "facts", "input", "dump", "machine", "live"),
        *("watch", "job", "findings", "print", "cli"),
    ),
    "python": ("",),
}
BUILT_ON = {"inject": {"library"}, "command": {"library", "inject"}, "python": {"library"}}
# Evidence has types here, and JSON is only how it is stored.
WITHOUT_JSON = ("command/facts/", "command/job/", "command/findings/", "command/print/")
TYPE = re.compile(
    r"^(?:\} |typedef (?!struct \w+ \w+;)[^;({]*?\b)(cudalog_\w+);"
    r"|^typedef [^;(]*\(\*(cudalog_\w+)\)",
    re.MULTILINE,
)
# These are not in BUILD, and define the same names as their twins for Linux.
FOR_WINDOWS = re.compile("os/windows/|without_linux")
INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*["<]([^">]+)[">]', re.MULTILINE)

# uses[user][used] says in words how the one module uses the other.
Uses = dict[str, dict[str, str]]


def module_of(path: Path, src: Path) -> str:
    return path.relative_to(src).with_suffix("").as_posix()


def add_includes(uses: Uses, src: Path, files: list[Path]) -> None:
    known = set(files)
    for file in files:
        for name in INCLUDE.findall(file.read_text(encoding="utf-8")):
            places = ((folder / name).resolve() for folder in (file.parent, src))
            header = next((place for place in places if place in known), None)
            if header is not None:
                how = f"{file.relative_to(src)} includes {header.relative_to(src)}"
                uses[module_of(file, src)].setdefault(module_of(header, src), how)


def symbols(build: Path, source: Path) -> Iterator[tuple[str, bool]]:
    """Each global name in the object of `source`, and whether it is defined there."""
    objects = sorted(build.glob(f"CMakeFiles/*.dir/src/{source}.o"))
    if not objects:
        sys.exit(f"{build} has no object for src/{source}: build everything there first")
    newest = max(objects, key=lambda path: path.stat().st_mtime)
    listing = subprocess.check_output(["nm", "--extern-only", "--portability", newest], text=True)
    for line in listing.splitlines():
        name, kind = line.split()[:2]
        yield name, kind not in "Uvw"


def add_calls(uses: Uses, src: Path, files: list[Path], build: Path) -> None:
    sources = [file.relative_to(src) for file in files if file.suffix == ".c"]
    found = [(source, *symbol) for source in sources for symbol in symbols(build, source)]
    # The front has a dlsym of its own, which is not the one that the others mean.
    owners = {name: source for source, name, defined in found if defined and name != "dlsym"}
    for source, name, defined in found:
        if not defined and name in owners:
            how = f"{source} uses {name} of {owners[name]}"
            uses[module_of(src / source, src)].setdefault(module_of(src / owners[name], src), how)


def place_of(module: str) -> tuple[str, int] | None:
    """Its product, and the number of its room there."""
    product, *folders = module.split("/")[:-1] or [""]
    rooms = ROOMS.get(product, ())
    room = folders[0] if folders else ""
    return (product, rooms.index(room)) if room in rooms else None


def against_the_order(uses: Uses) -> Iterator[str]:
    for user, used in uses.items():
        place = place_of(user)
        if place is None:
            yield f"in no room: src/{user}"
            continue
        for other, how in used.items():
            product, room = place_of(other) or place
            if (
                room > place[1]
                if product == place[0]
                else product not in BUILT_ON.get(place[0], ())
            ):
                yield f"against the rooms' order: {how}"


def types_defined_twice(files: list[Path], source: Path) -> Iterator[str]:
    homes: dict[str, Path] = {}
    for file in files:
        for found in TYPE.finditer(file.read_text(encoding="utf-8")):
            name, here = found[1] or found[2], file.relative_to(source)
            if homes.setdefault(name, here) != here:
                yield f"one name for two types: {name}, in {homes[name]} and {here}"


def users_of_json(src: Path, files: list[Path]) -> Iterator[str]:
    """Those in WITHOUT_JSON that include Jansson, directly or not."""
    includes = {
        file.relative_to(src).as_posix(): set(INCLUDE.findall(file.read_text(encoding="utf-8")))
        for file in files
    }
    knowing = {"jansson.h"}
    while more := {name for name, its in includes.items() if its & knowing} - knowing:
        knowing |= more
    for name in sorted(knowing):
        if name.startswith(WITHOUT_JSON):
            yield f"knows Jansson: src/{name}"


def shortest_circle(uses: Uses, start: str) -> list[str]:
    """The modules from `start` round to `start` again, or none."""
    paths = deque([[start]])
    seen = {start}
    while paths:
        path = paths.popleft()
        for module in uses[path[-1]]:
            if module == start and len(path) > 1:
                return [*path, start]
            if module not in seen:
                seen.add(module)
                paths.append([*path, module])
    return []


def circles(uses: Uses) -> Iterator[str]:
    told: set[str] = set()
    for circle in sorted((shortest_circle(uses, module) for module in uses), key=len):
        if circle and circle[0] not in told:
            told.update(circle)
            steps = (uses[user][used] for user, used in zip(circle, circle[1:]))
            yield "a circle:\n    " + "\n    ".join(steps)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("source", type=Path, nargs="?", default=Path(__file__).parents[2])
    arguments = parser.parse_args()

    src = (arguments.source / "src").resolve()
    files = sorted(src.rglob("*.[ch]"))
    if not files:
        sys.exit(f"{src} has no C files")
    uses: Uses = {module_of(file, src): {} for file in files}
    add_includes(uses, src, files)
    files = [file for file in files if not FOR_WINDOWS.search(file.as_posix())]
    add_calls(uses, src, files, arguments.build)

    public = sorted(src.parent.glob("include/*/*.h"))
    faults = [
        *against_the_order(uses),
        *circles(uses),
        *users_of_json(src, files),
        *types_defined_twice([*public, *files], src.parent),
    ]
    print("\n".join(faults) or f"{len(uses)} modules keep the rooms' order, with no circle")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
