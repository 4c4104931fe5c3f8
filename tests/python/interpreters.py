"""The Python interpreters that tests/run and .ci/install get."""

import os
from pathlib import Path

from harness import missing

DEPS = Path(os.environ["CUDALOG_TEST_DEPS"])
HERE = Path(__file__).resolve().parent
OLDEST, NEWEST = "3.9", "3.15"
VERSIONS = (OLDEST, "3.10", "3.11", "3.12", "3.13", "3.14", NEWEST)


def python(version, program="bin/python"):
    path = DEPS / f"python-{version}" / program
    return path if path.exists() else missing(f"Python {version} is not installed")


def installed_versions():
    """Every version. After those that are here, it skips the test if any is not."""
    absent = [version for version in VERSIONS if not (DEPS / f"python-{version}").exists()]
    yield from (version for version in VERSIONS if version not in absent)
    if absent:
        missing(f"Python {', '.join(absent)} is not installed: .ci/install gets every version")
