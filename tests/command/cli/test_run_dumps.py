"""cudalog run and GPU core dumps. A script stands in for the driver, and copies a real dump."""

import lzma
import os
import signal
import sys
from pathlib import Path

from harness import (
    ACTOR,
    BUILD,
    FAIL_CAUSE,
    INJECT,
    SOURCE,
    assert_report_agrees,
    cudalog,
    read,
    recording,
    report,
    run,
    test,
    tool,
)
from tracked_runs import standins, write_job

ON = "CUDA_ENABLE_COREDUMP_ON_EXCEPTION"
FILE = "CUDA_COREDUMP_FILE"
FLAGS = "CUDA_COREDUMP_GENERATION_FLAGS"
KERNEL = "gather_rows(float*, unsigned long)"
GATHER = "_Z11gather_rowsPfm"
ABORTED = -signal.SIGABRT

PRELUDE = f"""
import ctypes, os, resource, shutil, socket
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
HOLDER = "CUDA_INJECTION64_PATH"
def fault():
    ctypes.CDLL("libcuda.so.1").cuInit(0)
    path = os.environ.get("{FILE}", "core_%t_%h_%p.nvcudmp")
    for mark, value in (("%h", socket.gethostname()), ("%p", os.getpid()), ("%t", 1234567890)):
        path = path.replace(mark, str(value))
    shutil.copyfile("real", path)
    os.abort()
"""


def script(text="fault()", dump="gather"):
    Path("real").write_bytes(lzma.decompress((SOURCE / f"tests/dumps/{dump}.core.xz").read_bytes()))
    return (sys.executable, "-c", PRELUDE + text)


def variables(*flags, env=None):
    shown = cudalog("run", *flags, "env", "-0", env=env).stdout
    return dict(line.split("=", 1) for line in shown.split("\0") if line)


def words(done):
    return " ".join(done.stderr.split())


@test("standin")
def the_summary_names_the_kernel_under_its_rank_and_the_dump_is_deleted():
    Path("tmp").mkdir()
    env = {"TMPDIR": Path("tmp").resolve(), "RANK": 3}
    said = words(cudalog("run", "--kernel-faults", *script(), env=env, status=ABORTED))
    assert KERNEL in said
    assert "rank 3" in said
    assert "aborts the process instead of returning an error" in said
    assert not list(Path("tmp").iterdir())


def summary_after(work, end="fault()", status=ABORTED, dump="gather"):
    """The dump is of GATHER, with 8 blocks. The job's own lines start at 2."""
    script(dump=dump)
    job = write_job(f"\n{work}\nexec({PRELUDE!r})\n{end}")
    return cudalog("run", "--kernel-faults", *job, env=standins(), status=status).stderr


def stuck(kernel=GATHER, blocks=8):
    return f"launch_stuck({kernel!r}, {blocks})"


@test("standin")
def one_run_gives_the_line_in_the_kernel_and_the_line_that_launched_it():
    others = f"{stuck('other')}; {stuck(blocks=1)}"
    said = summary_after(f"{others}\n{stuck()}")
    assert "faults.cu:23" in said and "\n   launched at <module> (job.py:3)" in said
    assert "job.py:2" not in said and "to finish work" not in said, said
    said = summary_after(others)
    assert "faults.cu:23" in said and "job.py" not in said
    said = summary_after(f"{stuck()}\n{stuck()}")
    assert "It came from one of these" in said and "job.py:2" in said and "job.py:3" in said


@test("standin")
def a_kernel_that_had_ended_has_every_line_that_launches_it():
    """The GPU ran on after the bad write, so another launch of that kernel may be running."""
    scatter = "_Z12scatter_rowsPfm"
    twice = f"for _ in range(2): launch({scatter!r})"
    said = summary_after(f"{twice}\nlaunch('other')\nwait()", dump="scatter")
    assert "warp had exited" in said and "\n   launched at <module> (job.py:2)" in said
    said = summary_after(f"{twice}\n{stuck(scatter)}", dump="scatter")
    assert "It came from one of these" in said and "job.py:2" in said and "job.py:3" in said
    said = summary_after("\n".join([twice] * 17), dump="scatter")
    assert "over 16 lines launch it" in " ".join(said.split()) and "job.py" not in said


@test("standin")
def the_launch_is_still_told_if_the_dump_writer_crashes():
    said = summary_after(stuck(), "os.abort()", -signal.SIGABRT)
    assert "- kernel gather_rows, launched at <module> (job.py:2)" in said


@test("standin")
def a_folder_keeps_dumps_and_a_later_run_does_not_claim_them():
    done = cudalog("run", "--kernel-faults=a [b]/c", *script(), status=ABORTED)
    (dump,) = Path("a [b]/c").iterdir()
    assert KERNEL in done.stderr
    assert dump.name in done.stderr
    assert cudalog("run", "--kernel-faults=a [b]/c", ACTOR, "init", env=standins()).stderr == ""
    assert dump.exists()


@test("standin")
def a_dump_from_another_host_is_found_in_the_folder():
    elsewhere = "os.environ.pop(HOLDER); socket.gethostname = lambda: 'node7'; fault()"
    done = cudalog("run", "--kernel-faults=dumps", *script(elsewhere), status=ABORTED)
    assert KERNEL in done.stderr


@test("standin")
def a_fault_in_a_forked_worker_fails_error_exitcode():
    flags = ("--error-exitcode=42", *script("os.wait() if os.fork() else fault()"))
    assert KERNEL in cudalog("run", *flags, env={ON: 1}, status=42).stderr


@test("standin")
def the_users_own_dumps_are_explained_and_kept():
    for flags in ((), ("--kernel-faults",)):
        for env in ({ON: 1}, {ON: 1, FILE: "mine_%h.%p.%t"}):
            assert KERNEL in cudalog("run", *flags, *script(), env=env, status=ABORTED).stderr
    assert len(list(Path().glob("core_*"))) == len(list(Path().glob("mine_*"))) == 2


@test("standin")
def an_earlier_runs_dump_is_not_taken_for_ours():
    env = {ON: 1, FILE: "always-the-same"}
    assert KERNEL in cudalog("run", *script(), env=env, status=ABORTED).stderr
    assert cudalog("run", ACTOR, "init", env=env).stderr == ""


@test("standin")
def dumps_that_the_script_turns_on_are_explained():
    text = f"os.environ.update({{'{ON}': '1', '{FILE}': 'own.%h.%p'}}); fault()"
    assert KERNEL in cudalog("run", *script(text), status=ABORTED).stderr


@test("standin")
def dumps_are_light_and_never_hide_the_fault():
    got = variables("--kernel-faults")
    assert got[ON] == "1"
    assert "skip_global_memory" in got[FLAGS]
    assert "skip_abort" not in got[FLAGS]


@test("any")
def a_process_that_never_uses_cuda_gets_no_driver_and_no_thread():
    look = ("sh", "-c", "grep -c 'libcuda.so' /proc/$$/maps; ls /proc/$$/task | wc -l")
    judged = ("--error-exitcode=9", "--trace=%p.json")
    for flags, env in (
        (["--kernel-faults"], {}),
        (["--kernel-faults", "--attach=injection"], {}),
        (["--kernel-faults", "--stall=1h", "--modules=saved"], {}),
        ([], {ON: 1}),
    ):
        done = cudalog("run", *flags, *judged, *look, env=env)
        assert (done.stdout, done.stderr) == ("0\n1\n", "")
        cudalog("run", *flags, *judged, "sh", "-c", "exit 3", env=env, status=3)


@test("none")
def with_no_driver_error_exitcode_still_fails():
    done = cudalog("run", "--kernel-faults", "--error-exitcode=9", "true", status=9)
    assert "nothing was watched" in done.stderr


@test("newest")
def the_program_chooses_its_driver_and_that_drivers_log_file():
    text = """
import ctypes, os, sys
os.environ["CUDA_LOG_FILE"] = "own.log"
driver, version = ctypes.CDLL(sys.argv[1]), ctypes.c_int()
driver.cuInit(0)
driver.cuLogsUnregisterCallback(None)
ctypes.CDLL("libcuda.so.1").cuDriverGetVersion(ctypes.byref(version))
print(version.value)
"""
    chosen = Path(os.environ["LD_LIBRARY_PATH"]) / "libcuda.so.1"
    another = {"LD_LIBRARY_PATH": BUILD / "tests/drivers/standin"}
    done = cudalog("run", "--kernel-faults", sys.executable, "-c", text, chosen, env=another)
    assert done.stdout == "13020\n"
    assert FAIL_CAUSE in read("own.log")
    assert FAIL_CAUSE in done.stderr


@test("standin")
def with_dumps_on_the_injected_library_tells_the_driver_that_it_is_inactive():
    text = "import ctypes; d = ctypes.CDLL('libcuda.so.1'); d.cuInit(0); exit(d.standin_tool())"
    cudalog("run", "--kernel-faults", sys.executable, "-c", text, status=0)
    cudalog("run", sys.executable, "-c", text, status=1)


@test("standin")
def preloading_leaves_the_injection_variable_empty():
    got = variables("--kernel-faults", "--attach=preload", env={"CUDA_INJECTION64_PATH": INJECT})
    assert got["LD_PRELOAD"].endswith(INJECT.name)
    assert "CUDA_INJECTION64_PATH" not in got
    done = cudalog("run", "--kernel-faults", "--attach=preload", *script(), status=ABORTED)
    assert KERNEL in done.stderr


@test("real")
def the_switch_is_on_to_us_when_it_is_to_the_driver():
    text = """
import ctypes
driver, on = ctypes.CDLL("libcuda.so.1"), ctypes.c_bool()
driver.cuInit(0)
driver.cuCoredumpGetAttributeGlobal(1, ctypes.byref(on), ctypes.byref(ctypes.c_size_t(1)))
exit(on.value)
"""
    for value in ("1", " 01", "2", "true"):
        on = run(sys.executable, "-c", text, env={ON: value}, status=None).returncode == 1
        assert (
            "is off to the driver" in cudalog("doctor", env={ON: value}, status=None).stdout
        ) != on
        cudalog("run", "--kernel-faults", sys.executable, "-c", text, env={ON: value}, status=1)


@test("standin")
def a_switch_that_is_off_is_named():
    assert "cannot be relied on" in cudalog("doctor", env={ON: "off"}).stdout
    assert "dumps stay off" in cudalog("run", "--kernel-faults", "true", env={ON: "off"}).stderr
    done = cudalog("run", ACTOR, "init", recording("mistake-sticky_flood"), env={ON: "true"})
    assert "is off to the driver" in words(done)


@test("standin")
def settings_that_the_user_made_are_respected():
    own = {FILE: "mine", FLAGS: "skip_abort"}
    assert own.items() <= variables("--kernel-faults=dumps", env=own).items()
    said = cudalog("run", "--kernel-faults=dumps", "true", env=own).stderr
    assert "skip_abort" in said
    assert FILE in said
    assert variables("--kernel-faults", env={ON: 0})[ON] == "0"
    assert FLAGS not in variables("--kernel-faults", env={ON: 1})


@test("any")
def a_program_built_with_address_sanitizer_runs():
    Path("app.c").write_text("int main(void) { return 7; }")
    run(tool("cc"), "-fsanitize=address", "app.c", "-o", "app")
    assert "Sanitizer" not in cudalog("run", "--attach=preload", "./app", status=7).stderr
    env = {"ASAN_OPTIONS": "detect_leaks=0"}
    assert variables("--attach=preload", env=env)["ASAN_OPTIONS"].endswith(":detect_leaks=0")


@test("standin")
def a_dump_that_did_not_come_is_explained():
    def said(*flags, **env):
        command = ("--kernel-faults", *flags, ACTOR, "init", recording("mistake-sticky_flood"))
        return words(cudalog("run", *command, env=env))

    # A file that is no library ends the loader's search, and any library passes for the debugger.
    os.environ["LD_LIBRARY_PATH"] += f":{Path.cwd()}"
    debugger = Path("libcudadebugger.so.1")
    debugger.write_text("")
    assert "libcudadebugger.so.1, which writes core dumps, does not load" in said()
    assert "cannot be relied on" in cudalog("doctor").stdout
    run(tool("cc"), "-shared", "-x", "c", "/dev/null", "-o", debugger)
    assert "--kernel-faults can work" in cudalog("doctor").stdout
    assert "No GPU core dump was found" in said()
    assert "Try --attach preload" in said()
    assert "--attach" not in said("--attach=preload")
    assert "A profiler holds" in said(CUDA_INJECTION64_PATH="/opt/profiler.so")
    assert "/missing cannot be written to" in said(**{FILE: "/missing/core"})
    Path("control").touch()
    assert "MPS is in use" in said(CUDA_MPS_PIPE_DIRECTORY=Path.cwd())


@test("standin")
def a_folder_that_cannot_take_dumps_is_refused():
    Path("file").touch()
    for folder, reason in (("file", "Not a directory"), ("file/a", "Not a"), ("100%p", "'%'")):
        assert reason in cudalog("run", f"--kernel-faults={folder}", "true", status=125).stderr


@test("standin")
def a_dump_that_the_driver_gzipped_is_found():
    program = script("""
import gzip, pathlib
packed = gzip.compress(pathlib.Path("real").read_bytes())
shutil.copyfile = lambda _, path: pathlib.Path(path + ".gz").write_bytes(packed)
fault()
""")
    assert KERNEL in words(cudalog("run", "--kernel-faults", *program, status=ABORTED))


@test("standin")
def a_segfault_with_no_dump_may_be_the_dump_writers():
    os.environ["LD_LIBRARY_PATH"] += f":{Path.cwd()}"
    run(tool("cc"), "-shared", "-x", "c", "/dev/null", "-o", "libcudadebugger.so.1")
    unhandled = "import signal; signal.signal(11, signal.SIG_DFL)"  # a sanitizer would exit with 1
    crash = script(f"{unhandled}; ctypes.CDLL('libcuda.so.1').cuInit(0); os.kill(os.getpid(), 11)")
    for flags in (["--kernel-faults"], []):
        said = words(cudalog("run", *flags, *crash, status=-signal.SIGSEGV))
        assert ("the driver's dump writer can also crash so" in said) == bool(flags), said


@test("standin")
def the_json_log_keeps_the_fault_and_the_notes_when_the_dump_is_gone():
    said = cudalog("run", "--kernel-faults", "--json=log.jsonl", *script(), status=ABORTED).stderr
    assert KERNEL in said and "To keep the dump" in said
    assert_report_agrees(said, "log.jsonl")
    assert "To keep the dump" in cudalog("report", "log.jsonl").stdout
    assert report("log.jsonl")["notes"][0].endswith("To keep the dump, use --kernel-faults=DIR.")


@test("standin")
def a_fault_in_both_the_log_and_its_kept_dump_counts_once():
    flags = ("--kernel-faults=kept", "--json=kept/log.jsonl")
    said = cudalog("run", *flags, *script(), status=ABORTED).stderr
    assert report("kept")["kernel_faults"] == 1
    assert_report_agrees(said, "kept")
    Path("own").mkdir()
    variables = {ON: 1, FILE: "own/named-by-the-user"}
    cudalog("run", "--json=own/log.jsonl", *script(), env=variables, status=ABORTED)
    Path("copy.jsonl").write_text(read("own/log.jsonl"))
    assert report("own")["kernel_faults"] == report("own", "copy.jsonl")["kernel_faults"] == 1
