"""Makes an installed tree need nothing but glibc, and checks that an old glibc is enough.

The libraries that the command needs are copied in, unchanged, from a conda environment, with their
licences and recipes. They stay shared libraries under their own names, so a user can replace them.
"""

from __future__ import annotations

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

GLIBC_LIBRARY = re.compile(r"(libc|libm|libdl|librt|libpthread|ld-linux[\w-]*)\.so\.\d+")

NOTICE = """\
The cudalog command uses the libraries below, which have licences of their own. They are unchanged
builds from conda-forge. Each one's folder here holds its licence, and in recipe/ the address and
checksum of its source, with the patches and the script that built it.

elfutils (libdw and libelf) is under the GNU Lesser General Public License, version 3, which adds to
the GNU General Public License, version 3. Both texts are in its folder. Its source is also at
https://sourceware.org/elfutils/ftp/ under its version. You may replace these libraries with your
own builds: overwrite the files in lib/cudalog/, beside the command's bin/, or put yours on
LD_LIBRARY_PATH.

"""


@dataclass(frozen=True, order=True)
class Package:
    name: str
    version: str
    licence: str
    unpacked: Path


def output_of(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True, env={**os.environ, "LC_ALL": "C"})


def binaries(tree: Path) -> list[Path]:
    files = (path for path in sorted(tree.rglob("*")) if path.is_file() and not path.is_symlink())
    return [path for path in files if path.read_bytes().startswith(b"\x7fELF")]


def needs_beyond_glibc(binary: Path) -> list[str]:
    needed = output_of("patchelf", "--print-needed", binary).split()
    return [name for name in needed if not GLIBC_LIBRARY.fullmatch(name)]


def package_with(library: str, prefix: Path) -> Package:
    for path in (prefix / "conda-meta").glob("*.json"):
        facts = json.loads(path.read_text(encoding="utf-8"))
        if f"lib/{library}" in facts["files"]:
            unpacked = Path(facts["extracted_package_dir"])
            return Package(facts["name"], facts["version"], facts["license"], unpacked)
    sys.exit(f"no package in {prefix} has {library}")


def copy_libraries(wanted: list[str], prefix: Path, folder: Path) -> dict[str, Package]:
    """Copies these, and all that they need in turn. Gives the package of each."""
    folder.mkdir(parents=True)
    copied: dict[str, Package] = {}
    while wanted:
        name = wanted.pop()
        if name not in copied:
            copied[name] = package_with(name, prefix)
            shutil.copy(copied[name].unpacked / "lib" / name, folder)
            wanted += needs_beyond_glibc(folder / name)
    return copied


def copy_licences(libraries: dict[str, Package], folder: Path) -> None:
    for package in set(libraries.values()):
        shutil.copytree(package.unpacked / "info/licenses", folder / package.name)
        shutil.copytree(package.unpacked / "info/recipe", folder / package.name / "recipe")
    shutil.copy(Path(__file__).with_name("GPL-3.0.txt"), folder / "elfutils")
    rows = (
        f"{library:18}{package.name} {package.version}, {package.licence}\n"
        for library, package in sorted(libraries.items())
    )
    (folder / "NOTICE").write_text(NOTICE + "".join(rows), encoding="utf-8")


def numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".")]


def check_symbol_versions(binary: Path, glibc: str) -> None:
    asked = re.findall(r"Name: GLIBC_(\S+)", output_of("readelf", "--version-info", binary))
    for version in asked:
        if not version[0].isdigit() or numbers(version) > numbers(glibc):
            sys.exit(f"{binary} needs GLIBC_{version}, which glibc {glibc} lacks")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--glibc", required=True, help="the oldest version to run on")
    parser.add_argument("--prefix", required=True, type=Path, help="the conda environment")
    parser.add_argument("tree", type=Path)
    parser.add_argument("libraries", type=Path, help="what will be installed as lib/cudalog")
    parser.add_argument("licences", type=Path, help="a new folder in the tree")
    arguments = parser.parse_args()
    tree: Path = arguments.tree

    for binary in binaries(tree):
        check_symbol_versions(binary, arguments.glibc)
        if binary.name != "cudalog" and needs_beyond_glibc(binary):
            sys.exit(f"{binary} is loaded into other programs, so it may need glibc alone")
        output_of("strip", "--strip-unneeded", binary)
        output_of("patchelf", "--set-rpath", "", binary)  # removing it would leave its text
        output_of("patchelf", "--remove-rpath", binary)
    for archive in tree.rglob("*.a"):
        output_of("strip", "--strip-debug", archive)

    command = next((binary for binary in binaries(tree) if binary.name == "cudalog"), None)
    if command is None:
        sys.exit(f"{tree} has no cudalog command")
    copied = copy_libraries(needs_beyond_glibc(command), arguments.prefix, arguments.libraries)
    for library in binaries(arguments.libraries):
        check_symbol_versions(library, arguments.glibc)
    # auditwheel looks for the libraries as they lie in the wheel, and not as pip installs them.
    folders = ("../lib/cudalog", os.path.relpath(arguments.libraries, command.parent))
    run_path = ":".join(f"$ORIGIN/{folder}" for folder in dict.fromkeys(folders))
    output_of("patchelf", "--set-rpath", run_path, command)
    copy_licences(copied, arguments.licences)


if __name__ == "__main__":
    main()
