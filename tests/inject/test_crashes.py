"""cudalog run --track: a crash of host code is told, and the process dies as it would have."""

import json
import os
import signal
import struct
from pathlib import Path

from harness import cudalog, json_lines, report, run, skip, test, tool
from tracked_runs import logged, standins, track, write_job

SEGV = -signal.SIGSEGV

# A sanitizer has a handler, and would exit with 1.
PLAIN = """; import ctypes
signal.signal(signal.SIGSEGV, signal.SIG_DFL); signal.signal(signal.SIGBUS, signal.SIG_DFL)
"""

EXTENSION = """#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>
int peek(volatile int *at) {
    return *at;
}
static pthread_barrier_t together;
static void *peek_later(void *at) { pthread_barrier_wait(&together); peek(at); return 0; }
void peek_on_threads(void *at) {
    pthread_t thread;
    pthread_barrier_init(&together, 0, 8);
    for (int i = 0; i < 8; i++) pthread_create(&thread, 0, peek_later, at);
    pthread_join(thread, 0);
}
int recurse(int depth) { volatile char room[512] = {0}; return recurse(depth + 1) + room[9]; }
static void (*replaced)(int);
static void pass_on(int number) { write(2, "mine\\n", 5); replaced(number); _exit(3); }
void chain(void) { replaced = signal(SIGSEGV, pass_on); }
void put_back(void) { signal(SIGSEGV, signal(SIGSEGV, SIG_IGN)); }
void peek_in_vfork(void) { if (vfork() == 0) _exit(peek(0)); }
static void leave(int number) { _exit(7); }
void handle(void) { signal(SIGSEGV, leave); }
"""


def with_extension(script):
    Path("peek.c").write_text(EXTENSION)
    run(tool("cc"), "-g", "-w", "-shared", "-fPIC", "-pthread", "peek.c", "-o", "peek.so")
    return f"{PLAIN}own = ctypes.CDLL('./peek.so')\n{script}"


def with_dumps(script):
    """Any library passes for the driver's dump writer."""
    run(tool("cc"), "-shared", "-x", "c", "/dev/null", "-o", "libcudadebugger.so.1")
    path = f"{standins()['LD_LIBRARY_PATH']}:{Path.cwd()}"
    said = track(script, "--kernel-faults", env={"LD_LIBRARY_PATH": path}, status=SEGV)
    return " ".join(said.split())


def crash():
    return report("log.jsonl")["runs"][0]["ending"].get("crash")


@test("standin")
def gpu_memory_is_told_with_both_lines_and_no_kernel():
    script = "memory = allocate(64 * MB)\nlaunch('innocent'); wait()\n"
    script = with_extension(script + "own.peek(c_uint64(memory.value + 8))")
    assert "dump writer" not in with_dumps(script)
    said = track(script, status=SEGV)
    found = crash()
    assert (found["call_site"][0]["function"], found["call_site"][0]["line"]) == ("peek", 6)
    assert found["python_frames"][0]["line"] == 6
    assert "peek.c:6" in said and "job.py:6" in said
    assert found["allocation"]["bytes"] == 64 << 20
    assert "inside an allocation of 64.0 MiB, made at <module> (job.py:4)" in said
    assert "host code cannot touch" in said and "innocent" not in said


@test("standin")
def with_dumps_on_unfinished_work_stays_a_suspect():
    said = with_dumps(with_extension("launch('stuck'); own.peek(None)"))
    assert "- kernel stuck" in said and "dump writer" in said


@test("standin")
def memory_that_was_freed_is_told_without_a_verdict():
    script = "memory = allocate(MB)\ncuda.cuMemFree_v2(memory)\nown.peek(memory)"
    said = track(with_extension(script), status=SEGV)
    assert "and freed at <module> (job.py:5)" in said and "That is GPU memory" not in said


@test("standin")
def other_addresses_are_not_called_gpu_memory():
    cases = [(16, "a null pointer"), (1 << 32, "the address 0x100000000")]
    if os.uname().machine == "x86_64":
        cases.append((1 << 62, "an address that Linux did not tell"))
    for address, words in cases:
        script = f"allocate(MB); launch('stuck')\nown.peek(c_uint64({address}))"
        said = track(with_extension(script), status=SEGV)
        assert f"Host code crashed on {words} (" in said, said
        assert "allocation" not in said and "stuck" not in said


@test("standin")
def a_bus_error_is_a_crash_too():
    script = (
        "import mmap; launch('k'); file = open('short', 'w+b'); file.truncate(MB)\n"
        "view = mmap.mmap(file.fileno(), MB); file.truncate(0)\nview[9]"
    )
    said = track(PLAIN + script, status=-signal.SIGBUS)
    assert "Host code crashed on the address 0x" in said and "job.py:5" in said


@test("standin")
def threads_that_crash_at_once_give_one_line():
    script = with_extension("launch('k'); own.peek_on_threads(None)")
    for _ in range(5):
        assert "peek.c:6" in track(script, status=SEGV)


@test("standin")
def the_signal_is_known_where_the_parent_took_it():
    job = write_job(with_extension("launch('k'); own.peek(None)"))
    command = ("run", "--track", "sh", "-c", '"$@"; exit 1', "sh", *job)
    said = cudalog(*command, env=standins(), status=1).stderr
    assert "killed by SIGSEGV" in said and "peek.c:6" in said


@test("standin")
def what_cannot_be_told_dies_all_the_same():
    for script in (
        "own.recurse(0)",
        "own.put_back(); own.peek(None)",
        "os.kill(os.getpid(), signal.SIGSEGV); time.sleep(9)",
        "import faulthandler; faulthandler.enable(); own.peek(None)",
    ):
        track(with_extension(f"launch('k'); {script}"), status=SEGV)
        assert crash() is None, script


@test("standin")
def frames_that_cannot_be_read_cost_only_the_line():
    script = """def smash():
    words = (c_uint64 * 20).from_address(id(smash.__code__))
    words[list(words).index(id(smash.__code__.co_filename))] = 8; own.peek(None)
launch('k'); smash()"""
    said = track(with_extension(script), status=SEGV)
    assert "crashed on a null pointer" in said and "job.py" not in said


@test("standin")
def a_forked_child_dies_alone():
    script = """launch('k'); wait()
if os.fork() == 0:
    own.peek(None)
assert os.WTERMSIG(os.wait()[1]) == signal.SIGSEGV
own.peek_in_vfork()
assert os.WTERMSIG(os.wait()[1]) == signal.SIGSEGV"""
    track(with_extension(script))
    assert "crash" not in logged("of")


@test("standin")
def the_programs_own_handler_stays_and_may_pass_the_signal_on():
    track(with_extension("own.handle(); launch('k'); own.peek(None)"), status=7)
    said = track(with_extension("launch('k'); own.chain(); own.peek(None)"), status=SEGV)
    assert said.startswith("mine\n") and crash() is None


@test("standin")
def only_run_with_track_catches_the_signal():
    caught = (
        "launch('k'); mask = open('/proc/self/status').read().split('SigCgt:')[1].split()[0]\n"
        "print(int(mask, 16) >> signal.SIGSEGV - 1 & 1)"
    )
    for flags, first, expected in (
        (["--track"], "", "1\n"),
        ([], "", "0\n"),
        ([], "import cudalog; cudalog.register(); cudalog.track()\n", "0\n"),
    ):
        job = write_job(PLAIN + first + caught)
        assert cudalog("run", *flags, *job, env=standins()).stdout == expected, (flags, first)


def signal_in(core):
    """Its number, code and address, from the core's NT_SIGINFO note."""
    data = core.read_bytes()
    core.unlink()
    return struct.unpack_from("i4xi4xQ", data, data.index(b"IGISCORE\0\0\0\0") + 12)


@test("standin")
def the_core_has_the_same_signal():
    if Path("/proc/sys/kernel/core_pattern").read_text() != "core\n":
        skip("cores do not go to the working directory")
    unlimited = ("sh", "-c", 'ulimit -c unlimited; exec "$@"', "sh")
    job = write_job(with_extension("launch('k'); own.peek(c_uint64(4660))"))
    run(*unlimited, *job, env=standins(), status=SEGV)
    if not any(Path().glob("core*")):
        skip("a limit or a sanitizer forbids cores")
    alone = signal_in(next(Path().glob("core*")))
    cudalog("run", "--track", *unlimited, *job, env=standins(), status=SEGV)
    assert signal_in(next(Path().glob("core*"))) == alone == (signal.SIGSEGV, 1, 4660)


@test("standin")
def a_frameworks_block_was_only_reserved():
    track(with_extension("own.peek(allocate(MB))"), status=SEGV)
    lines = json_lines("log.jsonl")
    (seen,) = [line["seen"] for line in lines if line.get("of") == "crash"]
    seen["allocation"]["allocated"]["call_site"][0]["module"] = "/env/torch/lib/libc10_cuda.so"
    said = cudalog("report", input="".join(json.dumps(line) + "\n" for line in lines)).stdout
    assert "which torch reserved at <module> (job.py:4)" in said
