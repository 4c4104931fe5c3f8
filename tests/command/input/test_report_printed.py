"""cudalog report: what jobs, their launchers and the kernel print by themselves."""

import json
from pathlib import Path

from harness import SOURCE, cudalog, read, report, test
from saved_logs import ILLEGAL_ADDRESS, line, process

ADDRESS = "RuntimeError: CUDA error: an illegal memory access was encountered\n"
MEMORY = "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB. GPU 0 has\n"
TRACEBACK = 'Traceback (most recent call last):\n  File "job.py", line {}, in step\n    work()\n'

REPORTS = {
    "GPUassert: an illegal memory access was encountered kernel.cu 42": 700,
    "waited: an illegal memory access was encountered": 700,
    'CUDA error at main.cu:42 code=700(cudaErrorIllegalAddress) "cudaDeviceSynchronize()"': 700,
    "main.cu:42: CUDA error: invalid argument": 1,
    "cudaMalloc failed: out of memory": 2,
    "cudaMalloc failed with cudaErrorMemoryAllocation": 2,
    "CUDA error: out of memory": 2,
    "CUDA Runtime Error: out of memory": 2,
    "an illegal memory access was encountered": 700,
    "cudaDeviceSynchronize returned 700 (an illegal memory access was encountered)": 700,
    "-> CUDA driver version is insufficient for CUDA runtime version": 35,
    "std::bad_alloc: CUDA error at: mr.hpp:62: cudaErrorMemoryAllocation out of memory": 2,
    "10:00:00,123 ERROR Training failed with error CUDA error: device-side assert triggered": 710,
    "pycuda._driver.MemoryError: cuMemAlloc failed: out of memory": 2,
    "RuntimeError: CUDA unknown error - this may be due to the environment": 999,
    "Cuda failure 2 'out of memory'": 2,
    "F0312 10:00:00 mem.cpp:71] Check failed: error == cudaSuccess (2 vs. 0)  out of memory": 2,
    "Failed (error code CUDA driver version is insufficient for CUDA runtime version)!": 35,
    "  what():  parallel_for failed: cudaErrorInvalidDeviceFunction: invalid device function": 98,
    "Kernel launch failed: invalid configuration argument": 9,
    "Error: no kernel image is available for execution on the device": 209,
    '========= Program hit cudaErrorInvalidValue (error 1) due to "invalid argument"': 1,
    "ERROR 03-01 10:00:00 [core.py:5] RuntimeError: CUDA error: misaligned address": 716,
    "E   RuntimeError: CUDA error: device-side assert triggered": 710,
    "RuntimeError: CUDA error: CUDA-capable device(s) is/are busy or unavailable": 46,
    "RuntimeError: CUDA driver error: invalid argument": 1,
    "RuntimeError: CUDA error: the provided PTX was compiled with an unsupported toolchain.": 222,
    "RuntimeError: CUDA out of memory. Tried to allocate 20.00 MiB (GPU 0; 4.00 GiB total": 2,
    "Error during training: CUDA out of memory. Tried to allocate 512 bytes": 2,
    "torch.OutOfMemoryError: Allocation on device 0 would exceed allowed memory.": 2,
    "RuntimeError: Found no NVIDIA driver on your system. Please check that you have a GPU": 35,
    "RuntimeError: Cannot re-initialize CUDA in forked subprocess. To use CUDA with": 3,
    "RuntimeError: Unexpected error from cudaGetDeviceCount(). Did you run some cuda functions "
    "that might have already set an error? Error 802: system not yet initialized": 802,
    "numba.cuda.cudadrv.driver.CudaAPIError: [700] Call to cuMemcpyDtoH results in "
    "UNKNOWN_CUDA_ERROR": 700,
    "numba.cuda.cudadrv.driver.CudaAPIError: [<CUresult.CUDA_ERROR_INVALID_VALUE: 1>] Call to "
    "cuLaunchKernel results in CUDA_ERROR_INVALID_VALUE": 1,
    "numba.cuda.cudadrv.error.CudaSupportError: Error at driver init: Call to cuInit results in "
    "CUDA_ERROR_NO_DEVICE (100)": 100,
    "jaxlib.xla_extension.XlaRuntimeError: INTERNAL: Failed to complete all kernels launched on "
    "stream 0x1: CUDA_ERROR_ILLEGAL_ADDRESS: an illegal memory access was encountered": 700,
    "XlaRuntimeError: RESOURCE_EXHAUSTED: Out of memory while trying to allocate 1024 bytes.": 2,
    "RuntimeError: Triton Error [CUDA]: out of memory": 2,
    "cuda.core._utils.cuda_utils.CUDAError: CUDA_ERROR_INVALID_VALUE: This indicates that": 1,
}

MENTIONS = """\
    raise RuntimeError("CUDA error: out of memory")
    if "CUDA out of memory. Tried to allocate 2 GiB" in str(error):
# RuntimeError: CUDA error: device-side assert triggered
x = y[i]  # RuntimeError: CUDA error: device-side assert triggered
// CUDA error: an illegal memory access was encountered
    printf("CUDA error: invalid argument\\n");
    if (error == cudaErrorMemoryAllocation) {
    case cudaErrorInvalidValue:
    throw std::runtime_error("CUDA error: out of memory");
    with raises(RuntimeError, match="a CUDA error: out of memory"):
    return cudaErrorInvalidValue;
    cudaError_t error = cudaErrorIllegalAddress;
    CUDA_ERROR_OUT_OF_MEMORY = 2,
    assert error != CUresult.CUDA_ERROR_OUT_OF_MEMORY
    except torch.cuda.OutOfMemoryError: pass
Search for `cudaErrorAssert' in https://docs.nvidia.com for more information.
If you see "RuntimeError: CUDA error: out of memory", lower the batch size.
If you get RuntimeError: CUDA error: invalid device ordinal, check your GPUs.
Tip: CUDA error: out of memory means that the batch is too large.
CUDA error: out of memory is the usual sign of too large a batch.
Last week an illegal memory access was encountered by two users.
The run failed because an illegal memory access was encountered in the kernel.
We fixed the RuntimeError: CUDA error: device-side assert triggered in version 2.
We retry after CUDA out of memory. Tried to allocate 2.00 GiB is what it says.
The message cudaErrorIllegalAddress comes from a bad pointer.
Compile with `TORCH_USE_CUDA_DSA` to enable device-side assertions.
    torch.cuda.OutOfMemoryError: raised when CUDA out of memory. Tried to allocate
README: common errors: "an illegal memory access was encountered"
Troubleshooting: if training stops with CUDA error: out of memory, reduce the batch size.
A common failure is CUDA error: device-side assert triggered.
Known issue: this kernel may fail with an illegal memory access was encountered on sm_75
test_cuda_error.py::test_oom[CUDA error: out of memory] PASSED
[       OK ] ErrorTest/cudaErrorInvalidValue (0 ms)
OSError: [Errno 22] invalid argument
fatal: out of memory
ValueError: invalid argument
git error: operation not permitted
XlaRuntimeError: RESOURCE_EXHAUSTED: Out of memory allocating 800 bytes.
hipError_t: HIP error: out of memory
loading with cuda: done, 0 errors, never out of memory
Look for NVRM: Xid (PCI:0000:3b:00): 79 in the kernel's log.
Jobs that are CANCELLED AT night DUE TO TIME LIMIT are requeued.
1. cuInit failed with CUDA_ERROR_NO_DEVICE (100): no CUDA-capable device is detected
"""


def printed(name):
    return read(SOURCE / f"tests/printed/{name}.log")


def run_of(text):
    (result,) = report(input=text)["runs"]
    return result


def cause_of(text):
    (cause,) = run_of(text)["causes"]
    return cause


def own_line(cause):
    return next(frame["line"] for frame in cause["python_frames"] if frame.get("own"))


def prefixed(prefix, text):
    return "".join(prefix + each for each in text.splitlines(keepends=True))


@test("none")
def each_frameworks_error_has_its_code_and_the_users_line():
    for name, code, number, requested in (
        ("out-of-memory", 2, 9, 400 << 30),
        ("cupy-out-of-memory", 2, 3, 1 << 40),
        ("jax-out-of-memory", 2, 11, 1 << 40),
        ("bad-label", 710, 17, None),
        ("cupy-address", 700, 43, None),
        ("triton-address", 700, 31, None),
        ("forked-worker", 3, 37, None),
        ("no-device", 100, 43, None),
    ):
        plain = printed(name)
        wrapped = "".join(json.dumps({"log": each}) + "\n" for each in plain.split("\n"))
        logger = prefixed("(Worker pid=7) ERROR 03-01 10:00:00 [core.py:5] ", plain)
        for text in (plain, plain.replace("\n", "\r\n"), plain.rstrip(), wrapped, logger):
            cause = cause_of(text)
            assert (cause["code"], cause["count"], own_line(cause)) == (code, 1, number), name
            assert cause.get("memory", {}).get("requested_bytes") == requested


@test("none")
def an_assert_names_its_kernel_and_condition_once():
    first, rest = printed("bad-label").split("\n", 1)
    threads = "".join(first.replace("[2,0,0]", f"[{n},0,0]") + "\n" for n in range(500))
    for text in (threads + rest, threads, rest + threads, threads + prefixed("[rank3]: ", rest)):
        cause = cause_of(text)
        assert (cause["code"], cause["count"]) == (710, 1)
        assert cause["assertion"].pop("meaning") and cause["assertion"].pop("remedy")
        assert cause["assertion"] == {
            "file": "/pytorch/aten/src/ATen/native/cuda/Loss.cu",
            "line": 245,
            "function": "nll_loss_forward_reduce_cuda_kernel_2d",
            "condition": "t >= 0 && t < n_classes",
        }
    assert "noticed at bad_label (/app/job.py:17)" in cudalog("report", input=threads + rest).stdout


@test("none")
def later_errors_follow_from_a_fault():
    assert cause_of(printed("cupy-address"))["follow_ons"] == 2


@test("none")
def an_initialization_error_in_a_worker_points_to_the_fork():
    assert "forked after its parent" in cause_of(printed("forked-worker"))["hint"]
    alone = cause_of("RuntimeError: CUDA error: initialization error\n")
    assert "forked after its parent" not in alone["hint"]


@test("none")
def a_line_that_reports_an_error_is_a_record():
    for text, code in REPORTS.items():
        result = report(input=text + "\n", status=None)
        found = [cause["code"] for job in result["runs"] for cause in job["causes"]]
        assert (found, result["errors"]) == ([code], 1), text
        assert result["runs"][0]["failed_ranks"] == [], text


@test("none")
def a_line_that_only_mentions_one_is_not():
    for text in MENTIONS.splitlines():
        for prefix in ("", "[rank0]: "):
            result = report(input=prefix + text + "\n", status=None)
            assert result["errors"] + result["warnings"] == 0, prefix + text
            assert not any("ending" in each for each in result["runs"]), prefix + text


@test("none")
def a_warning_is_no_error():
    text = "[W1225 10:00:00.1 Event.h:5] Warning: CUDA warning: driver shutting down (function f)\n"
    assert cause_of(text)["severity"] == "warning"


@test("none")
def the_errors_of_libraries_and_of_triton():
    for text, expected in (
        (
            "RuntimeError: CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(h)`",
            "cublasCreate failed with CUBLAS_STATUS_ALLOC_FAILED",
        ),
        ("RuntimeError: cuDNN error: CUDNN_STATUS_BAD_PARAM", "with CUDNN_STATUS_BAD_PARAM"),
        (
            "torch.distributed.DistBackendError: NCCL error in: a.cpp:9, invalid usage (run with",
            "invalid usage",
        ),
        (
            "triton.runtime.errors.OutOfResources: out of resource: shared memory, Required: 9. A",
            "out of resource: shared memory, Required: 9",
        ),
    ):
        cause = cause_of(TRACEBACK.format(4) + text + "\n")
        assert cause["text"].endswith(expected), cause
        assert (cause["severity"], own_line(cause)) == ("error", 4)


@test("none")
def interleaved_ranks_keep_their_own_tracebacks():
    ranks = [prefixed(f"[rank{n}]: ", TRACEBACK.format(n + 1) + MEMORY) for n in range(3)]
    lines = zip(*(text.splitlines(keepends=True) for text in ranks))
    causes = run_of("".join(each for turn in lines for each in turn))["causes"]
    assert [(cause["ranks"], own_line(cause)) for cause in causes] == [
        ([n], n + 1) for n in range(3)
    ]


@test("none")
def another_exceptions_traceback_is_not_the_errors():
    assert "python_frames" not in cause_of(TRACEBACK.format(4) + "KeyError: 3\n" + MEMORY)


@test("none")
def a_notebooks_cell_is_the_users_line():
    cell = "OutOfMemoryError   Traceback (most recent call last)\nCell In[3], line 2\n"
    assert own_line(cause_of(cell + MEMORY)) == 2


@test("none")
def one_error_that_is_printed_twice_counts_once():
    raised = TRACEBACK.format(4) + MEMORY
    chain = "\nThe above exception was the direct cause of the following exception:\n\n"
    for text in (raised + chain + TRACEBACK.format(9) + MEMORY, MEMORY + raised, raised + MEMORY):
        cause = cause_of(text)
        assert (cause["count"], own_line(cause)) == (1, 4)
    assert cause_of(raised * 3)["count"] == 3


@test("none")
def a_failure_that_is_printed_and_logged_counts_once():
    fault = {"code": ILLEGAL_ADDRESS, "api": "cuCtxSynchronize"}
    for prefix in ("", "[rank0]: "):
        Path("job.out").write_text(prefixed(prefix, TRACEBACK.format(4) + ADDRESS))
        Path("log.jsonl").write_text(process(0, fault, status=1))
        for files in (("job.out", "log.jsonl"), ("log.jsonl", "job.out")):
            result = report(*files)
            ((cause,),) = [job["causes"] for job in result["runs"]]
            assert (result["errors"], result["follow_ons"], result["processes"]) == (1, 0, 1)
            assert (cause["api"], own_line(cause)) == ("cuCtxSynchronize", 4)
    other_rank = prefixed("[rank1]: ", TRACEBACK.format(4) + ADDRESS)
    assert run_of(process(0, fault, status=1) + other_rank)["failed_ranks"] == [0, 1]


@test("none")
def the_drivers_quoted_words_get_the_tracebacks_line():
    quote = (
        "RuntimeError: CUDA error: invalid configuration argument\n"
        "The CUDA driver logged these messages, which may provide useful details:\n"
        "Grid Dimension z is too large\n"
        "Returning 1 (CUDA_ERROR_INVALID_VALUE) from cuLaunchKernel\n"
    )
    cause = cause_of(TRACEBACK.format(4) + quote)
    assert (cause["api"], cause["count"], own_line(cause)) == ("cuLaunchKernel", 1, 4)


@test("none")
def a_killed_rank_stands_out_from_those_that_the_launcher_stopped():
    for prefix in ("", "worker-1  | "):
        result = run_of(prefixed(prefix, printed("killed")))
        ending = {key: result["ending"][key] for key in ("rank", "signal", "pid", "no_cuda_error")}
        assert ending == {"rank": 2, "signal": 9, "pid": 934, "no_cuda_error": True}
        assert (result["stopped_ranks"], result["causes"]) == ([0, 1, 3], [])


def failed_with(text):
    return text + printed("killed").replace("-9 (pid", "1 (pid")


@test("none")
def a_ranks_last_exception_is_behind_its_exit():
    raised = prefixed("[rank2]: ", TRACEBACK.format(4) + MEMORY)
    assert run_of(failed_with(raised))["ending"]["cause"] == 0
    later = prefixed("[rank2]: ", TRACEBACK.format(9) + "FileNotFoundError: gone\n")
    for text in (raised + later, raised.replace("rank2", "rank0")):
        assert "cause" not in run_of(failed_with(text))["ending"]
    unsigned = run_of(failed_with(TRACEBACK.format(4) + MEMORY))
    assert "no_cuda_error" not in unsigned["ending"] and unsigned["failed_without_cuda_error"] == []


@test("none")
def a_time_out_blames_the_rank_that_never_came():
    result = run_of(printed("watchdog"))
    assert result["waiting"] == [
        {
            "ranks": [0, 2],
            "collective": "ALLREDUCE",
            "sequence": 4,
            "seconds": 8,
            "timed_out": True,
        },
        {"ranks": [1], "behind": True, "sequence": 3},
    ]
    assert "rank" not in result["ending"] and result["ending"]["victim"]["rank"] == 0
    assert cudalog("report", input=printed("watchdog")).stdout.startswith(
        "The job hung: ranks 0, 2"
    )
    other_group = printed("watchdog").replace(
        "[PG ID 0 PG GUID 0(default_pg) Rank 1]", "[PG ID 1 ]"
    )
    assert len(run_of(other_group)["waiting"]) == 1


@test("none")
def slurm_says_why_it_ended_the_job():
    cancelled = "slurmstepd: error: *** JOB 47 ON n1 CANCELLED AT 2026-03-01T10:00:00{} ***"
    for text, reason in (
        ("slurmstepd: error: Detected 1 oom_kill event in StepId=4711.0.", "host_memory"),
        (
            "[2026-03-01T10:00:00.1] error: Detected 2 oom-kill event(s) in StepId=1.0",
            "host_memory",
        ),
        ("srun: error: n1: task 3: Out Of Memory", "host_memory"),
        (cancelled.format(" DUE TO TIME LIMIT"), "time_limit"),
        (cancelled.format(" DUE TO PREEMPTION"), "preempted"),
        (cancelled.format(" DUE TO NODE FAILURE"), "node_failure"),
        (cancelled.format(""), "cancelled"),
    ):
        assert run_of(text + "\n")["ending"]["reason"] == reason
        assert run_of(process(0) + process(1) + text + "\n")["ending"]["reason"] == reason
    ending = run_of(printed("killed") + "srun: error: n1: task 0: Out Of Memory\n")["ending"]
    assert (ending["rank"], ending["reason"]) == (2, "host_memory")
    ending = run_of(printed("killed") + cancelled.format("") + "\n")["ending"]
    assert (ending["rank"], "reason" in ending) == (2, False)


@test("none")
def an_xid_has_its_meaning_blame_and_remedy():
    bus = "[81.5] NVRM: Xid (PCI:0000:3b:00): 79, pid={}, GPU has fallen off the bus.\n"
    cause = cause_of(bus.format(1234) + bus.format(99))
    assert (cause["blame"], cause["count"], cause["xid"]["action"]) == ("hardware", 2, "reboot")
    assert "Reboot the node" in cause["hint"]
    fault = (
        "Mar  1 10:00:00 n1 kernel: NVRM: Xid (PCI:0000:00:06): 31, pid=1751, name=f, MMU Fault: "
        "faulted @ 0x7f7f_e7e00000. Fault is of type FAULT_PDE ACCESS_TYPE_VIRT_READ\n"
    )
    cause = cause_of(fault)
    assert (cause["blame"], cause["xid"]["address"]) == ("program", "0x7f7fe7e00000")
    assert cause_of(fault + TRACEBACK.format(4) + ADDRESS)["xid"]["pid"] == 1751
    assert cause_of("NVRM: Xid (PCI:0000:00:06): 63, Row Remapper\n")["severity"] == "warning"


@test("none")
def the_lines_of_links_switches_and_recoveries():
    xid = "[81.5] NVRM: Xid (PCI:0009:01:00): "
    switch = "nvidia-nvswitch3: SXid (PCI:0000:c1:00.0): 28006, "
    more = f"\n{switch}Severity 0 Engine instance 46\n{switch}Data {{0x00140004, 0x00100000}}"
    recovery = xid + "154, GPU recovery action changed from 0x0 (None) to "
    fall = (
        "NVRM: The NVIDIA GPU 0000:b3:00.0\nNVRM: (PCI ID: 10de:26b5) installed in this system has"
    )
    for text, severity, blame, said in (
        (xid + "149, NETIR_LINK_EVT  Fatal   XC0 i0 Link 01", "error", "hardware", "NVLink"),
        (xid + "145, RLW_SRC_TRACK Nonfatal XC1 i0 Link 00", "warning", None, "NVLink"),
        (xid + "171, GDDR, Uncorrectable DRAM error", "error", "hardware", "ECC"),
        (xid + "172, Uncorrectable SRAM error", "error", "hardware", "ECC"),
        (xid + "120, GSP task exception", "error", None, "firmware"),
        (recovery + "0x5 (Recover IMEX Domain)", "error", "setup", "IMEX"),
        (recovery + "0x1 (GPU Reset Required)", "error", None, "cannot go on"),
        (f"{switch}Non-fatal, Link 46 MC TS crumbstore{more}", "warning", None, "SXid 28006"),
        (f"{switch}Fatal, Link 46 MC TS crumbstore{more}", "error", "hardware", "SXid 28006"),
        ("NVRM: GPU at 0000:01:00.0 has fallen off the bus.", "error", "hardware", "0000:01:00:"),
        (f"{fall}\nNVRM: fallen off the bus and is not responding", "error", "hardware", "the bus"),
    ):
        cause = cause_of(f"NVRM: GPU at PCI:0009:01:00: GPU-1234\n{text}\n")
        assert (cause["severity"], cause.get("blame"), cause["count"]) == (severity, blame, 1), text
        assert said in cause["cause"]


@test("none")
def what_a_job_printed_stays_text():
    text = 'Traceback (most recent call last):\n  File "a\x07.py", line 1, in \x9bf\n' + ADDRESS
    text += "a\x07.cu:1: k\x07: block: [0,0,0], thread: [0,0,0] Assertion `\x07` failed.\n"
    odd = line("observation", of="end", seen={"signal": "x", "status": 1e99, "reason": 7})
    said = cudalog("report", input=text + odd).stdout
    assert "\x07" not in said and "\x9b" not in said and "a\\x07.py" in said


@test("none")
def output_from_windows_reads_the_same():
    text = (
        "C:\\build\\aten\\Loss.cu:250: block: [0,0,0], thread: [1,0,0] Assertion `t >= 0` failed.\n"
        'Traceback (most recent call last):\n  File "D:\\me\\job.py", line 7, in <module>\n'
        '  File "C:\\Python312\\Lib\\contextlib.py", line 81, in inner\n'
        '  File "D:\\me\\venv\\Lib\\site-packages\\torch\\_tensor.py", line 9, in backward\n'
        "RuntimeError: CUDA error: device-side assert triggered\n"
    )
    cause = cause_of(text)
    assert (own_line(cause), cause["assertion"]["line"]) == (7, 250)
    assert "The assert `t >= 0` failed, at " in cudalog("report", input=text).stdout


@test("none")
def the_newest_codes_have_their_hints():
    for code, name in (
        (47, "MULTICAST_RESOURCE_FULL"),
        (227, "INSUFFICIENT_LOADER_VERSION"),
        (918, "GRAPH_RECAPTURE_FAILURE"),
        (919, "FABRIC_NOT_READY"),
    ):
        cause = cause_of(f"CUDAError: CUDA_ERROR_{name}: words\n")
        assert cause["code"] == code and cause["hint"]
