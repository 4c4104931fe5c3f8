"""The bad address that a core dump gives, against those that the program knows to be bad."""

import collections
import os
import resource
import tempfile
from pathlib import Path

from harness import cudalog, report, run, skip, test
from on_gpu import gpu_program

SHAPES = {"update": "read", "guarded": "read", "fetch": "read", "store": "write", "loop": "write"}


@test("alone")
def no_address_is_wrong():
    program = gpu_program("tests/gpu/bad_access")
    if run("nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader").stdout[:3] != "9.0":
        skip("only the instructions of sm_90 are known")
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    told = collections.Counter()
    for seed in range(int(os.environ.get("CUDALOG_TEST_FAULTS", "40"))):
        shape, kind = list(SHAPES.items())[seed % 5]
        size = 1 << seed // 3 % 5
        logs = Path(tempfile.mkdtemp(dir="."))
        flags = ("--kernel-faults", f"--json={logs}/%p.jsonl")
        done = cudalog("run", *flags, program, shape, str(size), str(seed), status=None)
        bad = {int(line, 0) for line in done.stdout.split() if line[0] == "0"}
        (cause,) = report(logs)["runs"][0]["causes"]
        access = cause["kernel"]["access"]
        assert (access["kind"], access["bytes"]) == (kind, size), done.stderr
        address = cause.get("address")
        told[shape, address is not None] += 1
        if address is not None:
            assert int(address["value"], 0) in bad, (seed, done.stdout, done.stderr)
            steps = [each["pointer"][-1]["was"] for each in address.get("allocations", ())]
            assert ("freed" in steps) == (seed % 4 == 0), done.stderr
    print(
        {
            shape: f"{told[shape, True]} of {told[shape, True] + told[shape, False]}"
            for shape in SHAPES
        }
    )
    assert told["update", True] and told["store", True]
