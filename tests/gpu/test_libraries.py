"""NVIDIA's libraries and the JIT compiler under cudalog run, on a GPU."""

import importlib.util
import signal
import sys
from pathlib import Path

from harness import ACTOR, cudalog, read, report, skip, test

FP8_IN_THE_WRONG_LAYOUT = """
import torch
from ctypes import *
x = torch.zeros(64, 64, device="cuda")
lt = CDLL(f"libcublasLt.so.{torch.version.cuda.split('.')[0]}")
FLOAT, BF16, FP8, COMPUTE_32F = 0, 14, 28, 68
handle, product, inputs, output = (c_void_p() for _ in range(4))
lt.cublasLtCreate(byref(handle))
lt.cublasLtMatmulDescCreate(byref(product), COMPUTE_32F, FLOAT)
for layout, kind in ((inputs, FP8), (output, BF16)):
    lt.cublasLtMatrixLayoutCreate(byref(layout), kind, c_uint64(64), c_uint64(64), c_int64(64))
p, one = c_void_p(x.data_ptr()), byref(c_float(1))
matrices = (one, p, inputs, p, inputs, one, p, output, p, output)
status = lt.cublasLtMatmul(handle, product, *matrices, None, None, c_size_t(0), None)
raise SystemExit(f"cuBLAS status {status}")
"""

NEGATIVE_TENSOR_SIZE = """
import torch
from ctypes import *
torch.zeros(1, device="cuda")
cudnn, tensor = CDLL("libcudnn.so.9"), c_void_p()
cudnn.cudnnCreateTensorDescriptor(byref(tensor))
raise SystemExit(f"cuDNN status {cudnn.cudnnSetTensor4dDescriptor(tensor, 0, 0, -1, 1, 1, 1)}")
"""

ALL_REDUCE_ON_GPU_0 = """
import torch, torch.distributed as dist
torch.cuda.set_device(0)
dist.init_process_group("nccl", device_id=torch.device("cuda", 0))
x = torch.ones(1, device="cuda")
dist.all_reduce(x)
print(x.item())
dist.destroy_process_group()
"""

BAD_PTX = """
from ctypes import *
cuda, context, module = CDLL("libcuda.so.1"), c_void_p(), c_void_p()
cuda.cuInit(0)
cuda.cuDevicePrimaryCtxRetain(byref(context), 0)
cuda.cuCtxSetCurrent(context)
ptx = b".version 8.0\\n.target sm_75\\n.address_size 64\\n"
ptx += b".entry k()\\n{\\n    turn left here;\\n}\\n"
print(cuda.cuModuleLoadData(byref(module), ptx))
print(cuda.cuLibraryLoadData(byref(module), ptx + b"\\n", None, None, 0, None, None, 0))
"""

HEALTHY_TORCH = """
import torch
from torch import nn
model = nn.Sequential(nn.Conv2d(3, 8, 3), nn.Flatten(), nn.Linear(1568, 64)).cuda()
q = torch.randn(2, 4, 64, 64, device="cuda", requires_grad=True)
torch.backends.cudnn.benchmark = True
for half in (False, True):
    with torch.autocast("cuda", enabled=half):
        attention = torch.nn.functional.scaled_dot_product_attention(q, q, q)
        (model(torch.randn(16, 3, 16, 16, device="cuda")).sum() + attention.sum()).backward()
torch.cuda.synchronize()
print("trained")
"""

HEALTHY_JAX = """
import os
os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
import jax, jax.numpy as np
x = np.ones((2, 3, 16, 16))
y = jax.lax.conv(x, np.ones((4, 3, 3, 3)), (1, 1), "SAME").reshape(32, 64)
print((y @ y.T).sum(), jax.default_backend())
"""

PROFILE = """
import torch
x = torch.ones(8, device="cuda")
if PROFILING:
    with torch.profiler.profile():
        x * 2
"""

DEVICE_ASSERT = """
import os, resource
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
os.environ.update(VARIABLES)
import torch
labels = torch.tensor([77], device="cuda")
torch.nn.functional.cross_entropy(torch.randn(1, 10, device="cuda"), labels).item()
"""


def command_for(code, needs, ranks):
    if cudalog("run", "--error-exitcode=1", ACTOR, "init", status=None).returncode != 0:
        skip("this machine has no GPU with a driver for CUDA 12.9 or later")
    if not importlib.util.find_spec(needs):
        skip(f"{needs} is not installed")
    Path("job.py").write_text(code)
    torchrun = ("-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1")
    return (sys.executable, *((*torchrun, f"--nproc-per-node={ranks}") if ranks else ()), "job.py")


def summary_of(code, *flags, needs="torch", ranks=0, status=1):
    done = cudalog("run", "--quiet", *flags, "--", *command_for(code, needs, ranks), status=status)
    summary = "".join(done.stderr.partition("cudalog: ")[1:])
    print(done.stdout + summary)
    return " ".join(summary.split())


def expect_silence(code, needs="torch", ranks=0):
    done = cudalog("run", "--error-exitcode=42", "--", *command_for(code, needs, ranks))
    print(done.stdout + done.stderr)
    assert "cudalog" not in done.stderr.replace("cudalog-test", "")
    assert len(done.stdout.splitlines()) == 1


@test("gpu")
def cublas_says_why_fp8_is_not_supported():
    assert "support only TN input layout" in summary_of(FP8_IN_THE_WRONG_LAYOUT, "--libraries=all")


@test("gpu")
def cudnn_says_which_parameter_is_bad():
    said = summary_of(NEGATIVE_TENSOR_SIZE)
    assert "cudnnSetTensor4dDescriptor failed with CUDNN_STATUS_BAD_PARAM: (n <= 0)" in said


@test("gpu")
def nccl_says_that_two_ranks_are_on_one_gpu():
    assert "Duplicate GPU detected" in summary_of(ALL_REDUCE_ON_GPU_0, ranks=2)


@test("gpu")
def the_compiler_says_what_is_wrong_with_ptx():
    said = summary_of(BAD_PTX, "--modules=saved", needs="ctypes", status=0)
    assert "line 6" in said
    assert "cuModuleLoadDataEx" not in said  # our own second load
    for image in sorted(Path("saved").glob("*.ptx")):
        assert "turn left here" in read(image)
        assert "line 6" in read(image.with_suffix(".log"))
    assert len(list(Path("saved").glob("*.ptx"))) == said.count("Saved") == 2


@test("gpu")
def healthy_pytorch_is_silent():
    expect_silence(HEALTHY_TORCH)


@test("gpu")
def healthy_jax_is_silent():
    expect_silence(HEALTHY_JAX, needs="jax")


@test("gpu")
def healthy_nccl_is_silent():
    expect_silence(ALL_REDUCE_ON_GPU_0, ranks=1)


@test("gpu")
def torch_profiler_is_warned_of_while_dumps_are_on():
    for profiling in (False, True):
        said = summary_of(PROFILE.replace("PROFILING", str(profiling)), "--kernel-faults", status=0)
        assert ("may hang the process" in said) == profiling


@test("gpu")
def a_device_assert_keeps_its_code():
    summary_of(DEVICE_ASSERT.replace("VARIABLES", "{}"), "--json=log.jsonl")
    assert [cause["code"] for cause in report("log.jsonl")["runs"][0]["causes"]] == [710]


@test("gpu")
def dumps_that_a_script_turns_on_still_come():
    variables = {
        "CUDA_ENABLE_COREDUMP_ON_EXCEPTION": "1",
        "CUDA_COREDUMP_GENERATION_FLAGS": "skip_nonrelocated_elf_images,skip_global_memory,"
        "skip_shared_memory,skip_local_memory,skip_constbank_memory",
    }
    said = summary_of(DEVICE_ASSERT.replace("VARIABLES", repr(variables)), status=-signal.SIGABRT)
    assert "nll_loss" in said
    assert list(Path().glob("core_*"))
