"""cudalog report: blocks of any wording, what followed them, and who ended a job."""

import json

from harness import SOURCE, cudalog, read, report, test

FORMS = SOURCE / "tests/printed/forms"
PACKAGES = "/env/lib/python3.12/site-packages"
MEMORY = "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB."
CANCELLED = "slurmstepd: error: *** JOB 4 ON n1 CANCELLED AT 2026-03-01T10:00:00{} ***\n"


def frames(*calls):
    return "".join(
        f'  File "{file}", line {line}, in {function}\n    work()\n'
        for file, line, function in calls
    )


def traceback(words, line=7, function="<module>", file="job.py"):
    return f"Traceback (most recent call last):\n{frames((file, line, function))}{words}\n"


def prefixed(prefix, text):
    return "".join(prefix + each for each in text.splitlines(keepends=True))


def steps(count):
    return "".join(f"step {n}\n" for n in range(count))


def run_of(text):
    (result,) = report(input=text)["runs"]
    return result


def exception_of(text):
    exception = run_of(text)["ending"]["exception"]
    return exception["words"], exception.get("place", {}).get("line")


def summary(rank, status=1, pid=900):
    return (
        f"E0301 10:00:00.1 8 api.py:9] failed (exitcode: {status}) local_rank: 0 (pid: {pid}) of\n"
        + traceback("torch.distributed.elastic.multiprocessing.errors.ChildFailedError:")
        + "Root Cause (first observed failure):\n[0]:\n  time      : 2026-03-01_10:00:00\n"
        f"  host      : n1\n  rank      : {rank} (local_rank: 0)\n"
        f"  exitcode  : {status} (pid: {pid})\n=====\n"
    )


@test("none")
def each_stored_form_has_its_answer_however_it_was_kept():
    for name, case in json.loads(read(FORMS / "expected.json")).items():
        plain = read(FORMS / name)
        for text in (
            plain,
            plain.replace("\n", "\r\n"),
            prefixed("2026-03-01T10:00:00.123456789Z stderr F ", plain),
            "".join(json.dumps({"log": each}) + "\n" for each in plain.splitlines()),
        ):
            done = cudalog("report", input=text, status=None)
            said = (done.stdout + done.stderr).lower()
            for choice in [[words] for words in case.get("must", [])] + case.get("any_of", []):
                assert any(words.lower() in said for words in choice), (name, choice, said)
            for words in case.get("must_not", []):
                assert words.lower() not in said, (name, words, said)


@test("none")
def any_exception_is_quoted_at_its_line():
    plain = traceback("lib.Odd: no such thing")
    for text in (
        plain,
        plain + steps(20),  # as buffered output comes after it
        prefixed("    ", plain),
        prefixed("worker-a 12.5s => ", plain),
        prefixed("node2: [rank9]: ", plain),
        plain.replace("\n    ", "\n").replace("\n  ", "\n"),
        plain.replace("\n", "\\n"),
        plain.replace("\n", "#012"),
    ):
        assert exception_of(text) == ("lib.Odd: no such thing", 7), text
    said = cudalog("report", input=plain).stdout
    assert said.startswith("lib.Odd: no such thing\n   at <module>")
    assert said.endswith("   That is no CUDA error that we know.\n")


@test("none")
def so_are_the_last_words_of_other_languages():
    terminate = "terminate called after throwing an instance of 'std::out_of_range'\n"
    threads = (
        "Fatal Python error: Segmentation fault\nThread 0x7f (most recent call first):\n"
        '  File "other.py", line 3 in wait\nCurrent thread 0x7e (most recent call first):\n'
        '  File "job.py", line 12 in run\n  File "job.py", line 4 in <module>\n'
    )
    for text, expected in (
        (terminate * 2 + "  what():  map::at\n", ("std::out_of_range: map::at", None)),
        (threads, ("Fatal Python error: Segmentation fault", 12)),
        (
            "Windows fatal exception: access violation\n" + threads.partition("\n")[2],
            ("Windows fatal exception: access violation", 12),
        ),
        (
            "thread 'main' panicked at a.rs:1:2:\nno\n",
            ("thread 'main' panicked at a.rs:1:2:\nno", None),
        ),
        (
            'Exception in thread "main" java.lang.Error: no\n',
            ('Exception in thread "main" java.lang.Error: no', None),
        ),
        ("error: no weights\nAborted (core dumped)\n", ("error: no weights", None)),
    ):
        assert exception_of(text) == expected


@test("none")
def the_line_is_found_in_each_kind_of_traceback():
    inner = traceback(MEMORY, 41, "work")
    for text in (
        traceback(
            "spawn.ProcessRaisedException:\n-- Process 1 terminated with the following error:"
        )
        + inner,
        traceback("ray.exceptions.RayTaskError(OutOfMemoryError): ray::f()")
        + inner.partition("\n")[2],
        traceback("errors.ResourceExhaustedError: Graph execution error:")
        + '  File "job.py", line 41, in call\nOOM when allocating tensor by allocator GPU_0_bfc\n',
        "╭─ Traceback (most recent call last) ─╮\n│ job.py:41 in main │\n│ ❱ 41 │ f() │\n" + MEMORY,
        "Error   Traceback (most recent call last)\n/app/job.py in train()\n---> 41 f()\n" + MEMORY,
        "Traceback (most recent call last):\njob.py:41: in test_it\n    f()\nE   " + MEMORY,
        inner + "During handling of the above exception, another\n" + traceback("KeyError: 1"),
    ):
        result = run_of(text)
        (cause,) = result["causes"]
        assert (cause["code"], cause["place"]["line"]) == (2, 41), text


@test("none")
def an_error_is_known_by_its_name_in_any_sentence_and_has_a_next_step():
    for text, name in (
        (
            "the solver gave up: status CUSPARSE_STATUS_INVALID_VALUE",
            "CUSPARSE_STATUS_INVALID_VALUE",
        ),
        ("RuntimeError: cuFFT error: CUFFT_INTERNAL_ERROR", "CUFFT_INTERNAL_ERROR"),
        ("NVRTCError: NVRTC_ERROR_COMPILATION (6)", "NVRTC_ERROR_COMPILATION"),
        ("call to cuStreamSynchronize returned error 700: Illegal", "CUDA_ERROR_ILLEGAL_ADDRESS"),
        ("[E] Error Code 1: Cuda Runtime (misaligned address)", "CUDA_ERROR_MISALIGNED_ADDRESS"),
        ("CUDA error: peer mapping resources exhausted", "CUDA_ERROR_TOO_MANY_PEERS"),
        ("CUDA error: mapping of buffer object failed", "CUDA_ERROR_MAP_FAILED"),
        (
            "error: the MPS client has been terminated by the server",
            "CUDA_ERROR_MPS_CLIENT_TERMINATED",
        ),
        ("CUDA failure 2: out of memory ; expr=cudaMalloc(&p, n);", "CUDA_ERROR_OUT_OF_MEMORY"),
        ("cuCtxCreate(): out of memory", "CUDA_ERROR_OUT_OF_MEMORY"),
        ("MemoryError: out_of_memory: RMM failure at:pool.hpp:3", "CUDA_ERROR_OUT_OF_MEMORY"),
        ("ERROR: out of memory in /src/pool.cuh at line 436", "CUDA_ERROR_OUT_OF_MEMORY"),
        ("ERROR: Out of GPU memory trying to allocate 7.4 GiB", "CUDA_ERROR_OUT_OF_MEMORY"),
        ("Out of memory allocating 4096 bytes of device memory", "CUDA_ERROR_OUT_OF_MEMORY"),
        ("cudaGetDeviceCount returned 3\n-> initialization error", "CUDA_ERROR_NOT_INITIALIZED"),
        ("panic: CUDA_ERROR_ILLEGAL_ADDRESS", "CUDA_ERROR_ILLEGAL_ADDRESS"),
        ('msg="no model" error="it ended: CUDA error: out of memory"', "CUDA_ERROR_OUT_OF_MEMORY"),
        ("ImportError: libcudnn.so.9: cannot open shared object file", None),
        ("n1:7:9 [0] init.cc:808 (start) NCCL WARN Duplicate GPU detected", None),
    ):
        (cause,) = run_of(text + "\n")["causes"]
        assert (cause.get("code_name"), "api" in cause, "hint" in cause) == (name, False, True), (
            text
        )
    (cause,) = run_of("RuntimeError: CUDA driver error: some new words\n")["causes"]
    assert cause["words"].endswith("some new words") and "code" not in cause


@test("none")
def compute_sanitizers_reports_are_one_cause_for_each_place():
    def found(thread, where):
        return prefixed(
            "========= ",
            f"Invalid __global__ write of size 4 bytes\n    at {where}\n"
            f"    by thread ({thread},0,0) in block (3,0,0)\n"
            f"    Address 0x7f{thread} is misaligned\n"
            "    Saved host backtrace up to driver entry point at kernel launch time\n"
            "    Host Frame: [0x2ef370]\n               in /lib/libcuda.so.1\n\n",
        )

    race = "========= Error: Race reported between Write access at f(int)+0x9 in /a/f.cu:14\n"
    text = "".join(found(n, "scale(float *)+0x70 in /a/app.cu:12") for n in range(3))
    causes = run_of(text + found(0, "0x3b0 in void add<long>(long*)") + race)["causes"]
    assert [(each["text"], each["count"], each["blame"]) for each in causes] == [
        ("Invalid __global__ write of size 4 bytes at app.cu:12", 3, "program"),
        ("Invalid __global__ write of size 4 bytes in add", 1, "program"),
        ("Race reported at f.cu:14", 1, "program"),
    ]
    assert causes[0]["words"].endswith("Address 0x7f0 is misaligned")
    after = "CUDA error at app.cu:30: unspecified launch failure\n"
    assert "rerun" not in cudalog("report", input=text + after).stdout


@test("none")
def pytorchs_warning_of_too_new_a_gpu_is_only_a_warning():
    words = "GPU X with CUDA capability sm_120 is not compatible with the current PyTorch"
    (cause,) = run_of(f"init.py:2: UserWarning: \n{words}.\n{steps(3)}")["causes"]
    assert (cause["text"], cause["severity"]) == (words, "warning")


@test("none")
def a_program_that_names_no_driver_call_is_not_told_to_call_cuinit():
    (cause,) = run_of(traceback("RuntimeError: CUDA error: initialization error"))["causes"]
    assert "spawn" in cause["hint"] and "cuInit" not in cause["hint"]


@test("none")
def a_printed_error_is_not_said_to_be_the_runtimes():
    said = cudalog("report", input="cuInit(0) failed -> CUDA_ERROR_NO_DEVICE\n").stdout
    assert said.startswith("A CUDA call failed with CUDA_ERROR_NO_DEVICE"), said


@test("none")
def a_complaint_is_quoted_only_if_the_output_ends_with_it():
    for line in (
        "Failed to initialize NVML: Driver/library version mismatch",
        "Could not load library libcudnn_ops.so.9",
        "./app: error while loading shared libraries: libcudart.so.12",
        "[E:engine, node.cc:19 Run] the buffer is too large",
        "Program received signal SIGSEGV: Segmentation fault - invalid memory reference.",
        "Caught signal 11 (Segmentation fault: address not mapped to object)",
        "*** SIGSEGV received at time=1700000000 on cpu 3 ***",
        "=>> PBS: job killed: walltime 3620 exceeded limit 3600",
        "command terminated with exit code 137",
        "LLVM ERROR: no such target",
        "free(): invalid pointer",
        "double free or corruption (out)",
        "nvidia-container-cli: requirement error: unsatisfied condition: cuda>=12.4",
        "System is out of GPU and shared host memory",
        "The kernel appears to have died. It will restart automatically.",
        "The Kernel crashed while executing code in the current cell or a previous cell.",
        "KernelRestarter: restarting kernel (1/5), keep random ports",
        "Terminated",
    ):
        for after in ("", "Please check your library path!\nAborted (core dumped)\n"):
            assert line in cudalog("report", input=f"{steps(3)}{line}\n{after}").stdout
        done = cudalog("report", input=f"{line}\n{steps(1)}", status=1)
        assert "nothing failed in it" in done.stderr, line


@test("none")
def a_grave_complaint_is_quoted_past_its_stack_and_advice_unless_progress_follows():
    after = "\nImage     Routine\napp       main\nSee the manual for tips.\n-------\n"
    for line in (
        "==12==ERROR: AddressSanitizer: heap-buffer-overflow",
        "forrtl: severe (174): SIGSEGV, segmentation fault occurred",
        "panic: runtime error: index out of range",
        "Unhandled exception. System.DllNotFoundException: cudart",
        "TERM_MEMLIMIT: job killed after reaching LSF memory usage limit.",
        "Fatal error: no GPU is detected",
        "[E] the plan failed an assertion",
    ):
        for text in (line + after, line + after + "ERROR: giving up\n"):
            assert f"| {line}\n" in cudalog("report", input=steps(3) + text).stdout, text
        for life in (steps(1), "Using the CPU.\n", " 100 -3.5e+02 0.25\n", "and so on\n" * 50):
            cudalog("report", input=line + after + life, status=1)
    cudalog("report", input="ERROR: the mirror is down" + after, status=1)
    cudalog("report", input="E a.cc:4] Unable to register cuFFT factory: twice" + after, status=1)


@test("none")
def last_lines_in_no_known_shape_are_quoted_and_not_called_healthy():
    for text in (
        "Unable to load any of {libcudnn_ops.so.9}\nInvalid handle.\n",
        "# A fatal error has been detected\n# C [libcuda.so.1+0x1a]\n",
        "init.cu:1035: building transport map failed\n",
        "./app: symbol lookup error: \x07\n",
    ):
        said = cudalog("report", input=steps(20) + text, status=1).stderr
        assert said.endswith(":\n" + prefixed("      | ", text.replace("\x07", "\\x07"))), said
        assert "nothing failed" not in said
        for after in (steps(1), "and so on\n" * 8):
            assert "nothing failed" in cudalog("report", input=text + after, status=1).stderr
    for text in ("3 ran, 0 failed", "failed: 0", "Max error: 0.01", "UserWarning: cannot tell"):
        assert "nothing failed" in cudalog("report", input=text + "\n", status=1).stderr, text


@test("none")
def gunicorns_pid_is_no_rank():
    text = "[2026-03-01 10:00:00 +0000] [1] [CRITICAL] WORKER TIMEOUT (pid:7)\n"
    assert "rank" not in run_of(text)["ending"]


@test("none")
def a_servers_shutdown_after_its_engines_error_adds_nothing():
    engine = traceback("RuntimeError: CUDA error: misaligned address", function="loop")
    server = "(Server pid=1) ERROR 05-12 10:01:05 [api.py:4] "
    stop = "(Server pid=1) INFO:     Shutting down\n"
    follows = traceback("e.DeadError: See stack trace (above).", function="serve")
    result = run_of(prefixed("(Engine pid=3) ", engine) + prefixed(server, follows) + stop)
    assert len(result["causes"]) == 1 and not result.get("other_exceptions")
    (own,) = run_of(prefixed(server, traceback("KeyError: 1", function="serve")) + stop)[
        "other_exceptions"
    ]
    assert own["words"] == "KeyError: 1"


@test("none")
def a_job_that_ran_on_has_not_failed():
    for text in (
        traceback("TimeoutError: slow", function="fetch") + "retrying\ndone\n",
        "Exception in thread T:\n"
        + traceback("OSError: x", function="_bootstrap_inner")
        + steps(1),
        steps(3) + "Exception ignored in: <f>\n" + traceback("TypeError: x", function="__del__"),
        "installed a SIGSEGV handler\n",
        "Windows fatal exception: code 0x8001010d\n" + steps(1),  # one that Windows handles
        "Exited with exit code 0.\n",
        "VAL ERROR: 0.25\n",
        "solver: relative error: 3e-7\n",
        "========= COMPUTE-SANITIZER\ndone\n========= ERROR SUMMARY: 0 errors\n",
        "Cannot improve further; stopping early.\n",
        "cudaGetDeviceCount returned 0\n-> no error\n",
        "ERROR: could not reach the mirror\n" + steps(1),
        "last CUDA error: no error\nCUDA error checking is on\nval error: 0.25\n",
    ):
        done = cudalog("report", input=text, status=1)
        assert "nothing failed in it" in done.stderr, text
    (earlier,) = run_of(traceback("KeyError: 1") + steps(400))["other_exceptions"]
    assert earlier["ran_on"] and "ending" not in run_of(traceback("KeyError: 1") + steps(400))


@test("none")
def an_error_is_behind_the_end_only_if_nothing_else_was_done():
    error = "cudaMalloc failed: out of memory\n"
    crash = "run.sh: line 9:  42 Segmentation fault      (core dumped) ./app\n"
    backtrace = "#0 0x7f00aa11 in abort ()\n"
    for text, is_behind in (
        (error + crash, True),
        (error + backtrace + crash, True),
        (error + steps(1) + crash, False),
        (error + "Killed\n", False),
        (traceback(MEMORY, function="try_batch") + traceback("KeyError: 1"), False),
    ):
        assert ("cause" in run_of(text)["ending"]) == is_behind, text


@test("none")
def the_first_failure_of_its_own_ended_the_job():
    own = traceback("ValueError: no room")
    lost = "RuntimeError: NCCL error: remote process exited or there was a network error"
    result = run_of(prefixed("[rank0]: ", traceback(lost)) + prefixed("[rank1]: ", own))
    assert (result["ending"]["rank"], result["lost_peer_ranks"], result["causes"]) == (1, [0], [])
    wrapper = traceback("RuntimeError: It failed to start. See root cause above.")
    for text in (
        prefixed("(Engine pid=7) ", own) + prefixed("(Server pid=1) ", wrapper),
        own + summary(0) + traceback("subprocess.CalledProcessError: status 1"),
        own + CANCELLED.format(" DUE TO TIME LIMIT"),
        summary(0).replace("=====", "  traceback : " + own.replace("\n", "\n  ")),
    ):
        assert exception_of(text) == ("ValueError: no room", 7), text
        assert "other_exceptions" not in run_of(text)
    ending = run_of(CANCELLED.format(" DUE TO TIME LIMIT") + own)["ending"]
    assert (ending["reason"], "exception" in ending) == ("time_limit", False)
    (other,) = run_of(own + traceback("KeyError: 2"))["other_exceptions"]
    assert other["words"] == "KeyError: 2"


@test("none")
def each_launchers_word_on_an_end_is_read():
    for text, expected in (
        (
            "prterun noticed that process rank 3 with PID 8 on node a exited on\n"
            "signal 6 (Aborted).",
            (3, 6),
        ),
        (
            "MPI_ABORT was invoked on rank 1 in communicator W\n  Proc: [[1,1],1]\n  Errorcode: 4",
            (1, 4),
        ),
        ("MPI_ABORT was invoked on rank 1 in communicator W\nwith errorcode -1.", (1, 255)),
        ("MPI_ABORT was invoked on rank 1 in communicator W\nwith errorcode 1001.", (1, 233)),
        ("srun: error: n1: tasks 2-3: Segmentation fault (core dumped)", (2, 11)),
        ("[n1:123] Signal: Segmentation fault (11)\n[n1:123] Signal code: 2", (None, 11)),
        ("zsh: abort (core dumped)  ./app", (None, 6)),
        ("n1: rank 5 died from signal 11", (5, 11)),
        ("  Process name: [[4321,1],3]\n  Exit code:    2", (3, 2)),
        ("Abort(7) on node 3 (rank 0 in comm 9): application called MPI_Abort(c, 7)", (3, 7)),
        ("[ERROR] [launch.py:3:kill] ['python'] exits with return code = -9", (None, 9)),
        ("Process finished with exit code 139", (None, 139)),
        ("##[error]Process completed with exit code 134.", (None, 134)),
        ("a.service: Main process exited, code=dumped, status=6/ABRT", (None, 6)),
        ("  State:    Terminated\n    Reason:   Error\n    Exit Code:    139", (None, 139)),
    ):
        ending = run_of(text + "\n")["ending"]
        assert (ending.get("rank"), ending.get("signal") or ending["status"]) == expected, text
    pod = "  State:    Terminated\n    Reason:   OOMKilled\n    Exit Code:    137\n"
    assert run_of(pod)["ending"]["reason"] == "host_memory"
    aborted = run_of("MPI_ABORT was invoked on rank 1 in communicator W\nwith errorcode 256.\n")
    assert aborted["ending"]["rank"] == 1
    for why, reason in (
        (" DUE TO JOB REQUEUE", "requeued"),
        (" DUE TO TASK FAILURE", "task_failure"),
    ):
        assert run_of(CANCELLED.format(why))["ending"]["reason"] == reason


@test("none")
def an_exit_code_of_windows_is_quoted_and_is_no_signal():
    for line in (
        "Process finished with exit code -1",
        "Process finished with exit code -1073741819 (0xC0000005)",
        "main.exe (process 712) exited with code -1073740791.",
        "worker exited with code 3221225477",
    ):
        said = cudalog("report", "-", input=steps(3) + line + "\n").stdout
        assert f"| {line}" in said and "SIG" not in said, said


@test("none")
def output_after_a_summary_is_a_new_run_unless_it_is_another_nodes():
    first = prefixed("[rank0]: ", traceback("KeyError: 1")) + summary(0)
    other = prefixed("[rank8]: ", traceback("KeyError: 2"))
    for text, count in (
        (first + other + summary(8, pid=70), 1),
        (first + steps(50) + other + summary(8, pid=70), 2),
        (first + first.replace("900", "901"), 2),
        (summary(0, -9) + summary(0, -9, 901), 2),
    ):
        assert len(report(input=text)["runs"]) == count, text


@test("none")
def lines_that_name_no_writer_are_not_counted_as_processes():
    text = "CUDA error at a.cu:9: an illegal memory access was encountered\n" * 2
    said = cudalog("report", input=text).stdout
    assert "(2 times)\n" in said and "   first: line 1\n" in said and "process" not in said


@test("none")
def a_saved_summary_is_pointed_to_and_is_no_failure_of_the_jobs():
    summary = (
        "step 9\n\ncudalog: Kernel k used an illegal address (killed by SIGABRT)\n"
        "      | RuntimeError: CUDA error: an illegal memory access was encountered\n"
    )
    done = cudalog("report", input=summary, status=1)
    assert (
        done.stdout == ""
        and "from line 3 on" in done.stderr
        and "nothing failed" not in done.stderr
    )
    (cause,) = run_of(f"{summary}RuntimeError: CUDA error: misaligned address\n")["causes"]
    assert cause["code"] == 716


@test("none")
def pytorchs_figures_give_a_verdict():
    def verdict(asked, free, process, in_use, cached):
        words = (
            f"{MEMORY[:-10]} {asked} GiB. GPU 0 has a total capacity of 80.00 GiB of which {free} "
            f"GiB is free. Including non-PyTorch memory, this process has {process} GiB memory in "
            f"use. Of the allocated memory {in_use} GiB is allocated by PyTorch, and {cached} GiB "
            "is reserved by PyTorch but unallocated.\n"
        )
        memory = run_of(words)["causes"][0]["memory"]
        return "full" if memory.get("full_of_tensors") else memory.get("verdict")

    assert verdict(90, 79, 1, 0.5, 0.1) == "too large"
    assert verdict(2, 1, 79, 40, 38) == "fragmentation"
    assert (
        verdict(44.34, 33.93, 45.24, 0.57, 43.95) == "fragmentation"
    )  # with what is free, it fits
    assert verdict(50, 1, 79, 40, 38) is None
    assert verdict(2, 1, 18, 17, 0.1) == "others"
    assert verdict(2, 1, 79, 76, 2.5) == "full"


@test("none")
def different_sizes_are_named_only_within_one_process_group():
    def timed_out(rank, elements, group):
        opening = f"[rank{rank}]:[E301 10:00:00.1 ProcessGroupNCCL.cpp:6] "
        return (
            f"{opening}Watchdog caught collective operation timeout: WorkNCCL(SeqNum=7, "
            f"OpType=ALLREDUCE, NumelIn={elements}, NumelOut=1, Timeout(ms)=9000) ran\n"
            f"{opening}[PG ID 1 PG GUID {group} Rank 0] by watchdog: last enqueued work: 7\n"
        )

    for group, sizes in ((4, [8, 9]), (5, [None])):
        waiting = run_of(timed_out(0, 8, 4) + timed_out(1, 9, group))["waiting"]
        assert [each.get("elements") for each in waiting] == sizes


@test("none")
def the_ending_outlasts_more_output_than_memory_has_room_for():
    died = prefixed("[rank1]: ", traceback("KeyError: 1"))
    chatter = "".join(f"[rank0]: ERROR: request {n} of {'x' * 200}\n" for n in range(130000))
    assert exception_of(died + chatter) == ("KeyError: 1", 7)


@test("none")
def torchruns_error_behind_an_unknown_prefix_while_another_block_is_open():
    text = prefixed("[rank1]: ", traceback("KeyError: 'label'")) + "node7 says ChildFailedError:\n"
    assert exception_of(text) == ("KeyError: 'label'", 7)
