"""cudalog report: the errors of NVIDIA's libraries, and core dumps, beside the driver's errors."""

import lzma
import os
from pathlib import Path

from harness import SOURCE, cudalog, report, test
from saved_logs import ILLEGAL_ADDRESS, as_driver_log, causes, process, text_line

CUDNN = {"source": "cudnn", "code": 0, "code_name": "CUDNN_STATUS_BAD_PARAM", "api": "cudnnSet"}
DUPLICATE = "Duplicate GPU detected : rank {} and rank {} both on CUDA device 1000"


def nccl(text, who="a:100:101"):
    return f"[2026-03-01 10:00:02] {who} [0] init.cc:808 NCCL WARN {text}\n"


def found(*files, **options):
    return [cause for job in report(*files, **options)["runs"] for cause in job["causes"]]


def save_dump(name, sample="gather"):
    Path(name).write_bytes(lzma.decompress((SOURCE / f"tests/dumps/{sample}.core.xz").read_bytes()))


@test("none")
def a_librarys_error_is_a_warning_unless_its_process_failed():
    for status, severity in ((0, "warning"), (None, "warning"), (1, "error")):
        result = report(input=process(0, CUDNN, status=status))
        (cause,) = result["runs"][0]["causes"]
        assert (cause["source"], cause["severity"], "code" in cause) == ("cudnn", severity, False)
        assert result["errors"] == len(result["runs"][0]["failed_ranks"]) == (status == 1)


@test("none")
def a_condition_in_a_librarys_text_line_is_no_delimiter():
    sentence = "cudnnSet failed: (n <= 0) || (c <= 0) ||"
    line = f"2026-03-01T10:00:00.000000Z a:1:1 ERROR [cuDNN] [#2] {sentence} | hint: Look.\n"
    assert [cause["text"] for cause in found(input=line)] == [sentence]


@test("none")
def the_heading_counts_only_processes_that_started_cuda():
    logs = process(0, pid=10, cuda=False, status=0) + process(0, CUDNN, pid=11, status=0)
    assert cudalog("report", input=logs).stdout.startswith("No CUDA errors in 1 process;")
    assert report(input=logs)["processes"] == 2


@test("none")
def a_librarys_text_line_is_read():
    for mark, sentence, api, name in (
        ("cuDNN", "cudnnSet failed with CUDNN_STATUS_X: a: b", "cudnnSet", "CUDNN_STATUS_X"),
        ("cuBLAS", "cublasLtMatmul failed: a: b", "cublasLtMatmul", None),
        ("NCCL", "a: b", None, None),
    ):
        (cause,) = found(input=text_line("[#1]", sentence, mark=mark))
        assert (cause["source"], cause["text"], cause["cause"]) == (mark.lower(), sentence, "a: b")
        assert (cause.get("api"), cause.get("code_name")) == (api, name)


@test("none")
def one_that_only_follows_from_the_drivers_is_folded_into_it():
    def folded(*incidents):
        return [row[1:] for row in causes(report(input=process(0, *incidents, status=1)))]

    within = {"call_site": [{"module": "/lib/libcudnn_ops.so.9", "offset": "0x1"}]}
    elsewhere = {"call_site": [{"module": "/app", "offset": "0x1"}]}
    assert folded(within, CUDNN) == [[1, 1]]
    assert folded({"code": ILLEGAL_ADDRESS}, {**CUDNN, "seconds": 30}) == [[1, 1]]
    assert folded(elsewhere, CUDNN) == [[1, 0], [1, 0]]
    assert folded(within, {**CUDNN, "seconds": 30}) == [[1, 0], [1, 0]]
    assert folded(CUDNN, {"code": ILLEGAL_ADDRESS}) == [[1, 0], [1, 0]]


@test("none")
def nccls_warnings_are_read_from_a_jobs_output():
    output = nccl(DUPLICATE.format(0, 1)) + "a:100:101 [0] NCCL INFO init.cc:1 -> 5\n"
    output += f"a:101:102 [0] init.cc:7 NCCL WARN {DUPLICATE.format(1, 0)}\n"
    output += "Set NCCL_DEBUG to see NCCL WARN lines\n"
    (cause,) = found(input=output)
    assert (cause["source"], cause["count"], cause["processes"]) == ("nccl", 2, 2)
    assert "one GPU" in cause["hint"]
    assert "Warning: [NCCL] Duplicate GPU" in cudalog("report", input=output).stdout

    logs = "".join(process(rank, host="a.example.org", status=1) for rank in (0, 1))
    result = report(input=output + logs)
    assert (result["errors"], result["processes"]) == (2, 2)
    assert result["runs"][0]["causes"][0]["ranks"] == [0, 1]


@test("none")
def nccls_cuda_failure_is_folded_and_its_line_counts_once():
    failure = nccl("Cuda failure 2 'out of memory'")
    for log in (process(0, {"code": 2}), as_driver_log("survived-allocator_retry")):
        assert [row[1:] for row in causes(report(input=log + failure))] == [[1, 1]]
    assert len(found(input=process(0, {"code": 1}) + failure)) == 2
    heard = {"source": "nccl", "api": "", "code": 0, "code_name": "", "cause": "bad"}
    assert causes(report(input=process(0, heard) + nccl("bad"))) == [["bad", 1, 0]]


@test("none")
def cublas_refusals_are_read_and_lapacks_are_not():
    refusal = " ** On entry to {} parameter number 9 had an illegal value\n"
    output = "".join(map(refusal.format, ("GEMM_EX ", "SGEMM ", "DLASCL", "DGEBAL")))
    assert [(cause["source"], cause["api"]) for cause in found(input=output)] == [
        ("cublas", "GEMM_EX"),
        ("cublas", "SGEMM"),
    ]
    log = process(0, status=0) + process(1, status=1) + "1: " + refusal.format("SGEMM ")
    (cause,) = found(input=log)
    assert (cause["severity"], cause["ranks"]) == ("error", [1])


@test("none")
def a_dump_leads_under_its_rank_and_takes_in_the_sticky_error():
    os.mkdir("job")
    log = process(0, {}, status=1) + process(1, {"code": ILLEGAL_ADDRESS, "seconds": 5})
    Path("job/log").write_text(log + process(2) + process(3))
    save_dump("job/core.a.101")
    save_dump("job/core.a.102")
    result = report("job")
    (job,) = result["runs"]
    fault, other = job["causes"]
    assert fault["kernel"]["name"].startswith("gather_rows")
    assert (fault["ranks"], fault["count"], fault["follow_ons"]) == ([1, 2], 2, 1)
    assert (other["ranks"], job["failed_ranks"], job["ended_unknown"]) == ([0], [0, 1, 2], [3])
    assert (result["errors"], result["kernel_faults"], result["processes"]) == (3, 2, 4)
    assert cudalog("report", "job").stdout.startswith("Kernel gather_rows")


@test("none")
def different_faults_are_different_causes():
    save_dump("one")
    save_dump("other", "trap")
    assert sorted(cause["first"]["file"] for cause in found("one", "other")) == ["one", "other"]
