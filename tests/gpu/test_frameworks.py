"""Unmodified programs under cudalog run, on a GPU. Each prints what a user would see."""

import importlib.util
import sys
from pathlib import Path

from harness import BUILD, SOURCE, cudalog, read, report, require_gpu, run, skip, test

TRAIN = """
import torch
model = torch.nn.Sequential(torch.nn.Conv2d(3, 8, 3), torch.nn.ReLU()).cuda()
optimizer = torch.optim.SGD(model.parameters(), 0.1)
data = torch.utils.data.TensorDataset(torch.randn(12, 3, 16, 16))
for (batch,) in torch.utils.data.DataLoader(data, 4, num_workers=WORKERS, pin_memory=True):
    model(batch.cuda()).mean().backward()
    optimizer.step()
torch.cuda.synchronize()
print("trained")
"""

BROKEN_CAPTURE = """
import torch
x = torch.ones(8, device="cuda")
with torch.cuda.graph(torch.cuda.CUDAGraph()):
    try:
        torch.cuda.current_stream().synchronize()
    except RuntimeError:
        pass
    x * 2
"""

TWO_RANKS = """
import os, torch, torch.distributed as dist
torch.ones(1, device="cuda")
dist.init_process_group("gloo")
dist.barrier()
if os.environ["RANK"] == "1":
    torch.empty(1 << 40, device="cuda")
dist.barrier()
"""


def watch(*command, needs=None, status=0):
    require_gpu()
    if needs and not importlib.util.find_spec(needs):
        skip(f"{needs} is not installed")
    flags = ("--error-exitcode=42", "--json=%p.jsonl", "--routine", "--quiet")
    done = cudalog("run", *flags, "--", *command, status=status)
    print(done.stdout + "".join(done.stderr.partition("\ncudalog: ")[1:]))
    return done, report(*Path().glob("*.jsonl"))


def expect_healthy(code, needs):
    done, result = watch(sys.executable, "-c", code, needs=needs)
    plain = run(sys.executable, "-c", code)
    print(f"{result['routine']} routine incidents, {result['errors']} errors")
    assert (done.stdout, done.stderr) == (plain.stdout, plain.stderr)
    assert result["routine"] > 0


@test("gpu")
def pytorch_training():
    expect_healthy(TRAIN.replace("WORKERS", "0"), "torch")


@test("gpu")
def pytorch_with_dataloader_workers():
    expect_healthy(TRAIN.replace("WORKERS", "2"), "torch")


@test("gpu")
def cupy_matrix_product():
    expect_healthy("import cupy; x = cupy.ones((64, 64)); print((x @ x).sum())", "cupy")


@test("gpu")
def pytorch_with_a_broken_capture():
    _, result = watch(sys.executable, "-c", BROKEN_CAPTURE, needs="torch", status=1)
    (cause,) = result["runs"][0]["causes"]
    assert (cause["code"], cause["api"]) == (900, "cuStreamSynchronize")
    assert cause["follow_ons"] > 0


@test("gpu")
def torchrun_with_one_rank_out_of_memory():
    Path("job.py").write_text(TWO_RANKS)
    torchrun = ("-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1")
    _, result = watch(sys.executable, *torchrun, "job.py", needs="torch", status=1)
    (job,) = result["runs"]
    assert (job["first"]["rank"], job["failed_ranks"], job["causes"][0]["code"]) == (1, [1], 2)
    # Rank 0 loses its peer in the barrier, unless torchrun has killed it by then.
    assert job["failed_without_cuda_error"] + job["stopped_ranks"] + job["gone_ranks"] == [0]


@test("gpu")
def a_statically_linked_runtime_program():
    program = BUILD / "tests/gpu/unmodified"
    if not program.exists():
        skip("it needs the CUDA toolkit's nvcc")
    done, _ = watch(program, status=3)
    source = read(SOURCE / "tests/gpu/mistakes.cu").splitlines()
    line = next(n for n, text in enumerate(source, 1) if "OVERSIZED" in text)
    assert f"   at launch_oversized_block ({SOURCE}/tests/gpu/mistakes.cu:{line})" in done.stderr
