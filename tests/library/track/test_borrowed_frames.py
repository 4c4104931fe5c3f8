"""The thread that waits for a backward pass runs on while the backward thread reads its frames."""

from harness import cudalog, json_lines, run, test, tool
from tracked_runs import standins, write_job

# After its `countdown`-th read of another thread's memory, a thread lets the waiting one run on.
RUNS_ON_AFTER_A_READ = """
#include <semaphore.h>
#include <sys/syscall.h>
#include <unistd.h>
sem_t released, gone, finished;
int countdown;
long process_vm_readv(int pid, void *ours, long our_count, void *theirs, long count, long flags) {
    const long size = syscall(SYS_process_vm_readv, pid, ours, our_count, theirs, count, flags);
    if (--countdown == 0) {
        sem_post(&released);
        sem_wait(&gone);
    }
    return size;
}
"""

JOB = """
import marshal
shim = ctypes.CDLL(None)
countdown = ctypes.c_int.in_dll(shim, "countdown")
def _engine_run_backward(again=False):
    shim.sem_post(shim.gone) if again else entered.release()
    shim.sem_wait(shim.finished if again else shim.released)
def backward(reads):
    shim.prctl(15, b"pt_autograd_0")
    entered.acquire()
    time.sleep(0.005)
    countdown.value = reads
    {work}
    if countdown.value > 0:
        countdown.value = 0
        print("all reads done")
        shim.sem_post(shim.released)
        shim.sem_wait(shim.gone)
    shim.sem_post(shim.finished)
cell = marshal.dumps(compile("_engine_run_backward()" + "\\nx = 1" * {lines}, "cell", "exec"))
entered = threading.Semaphore(0)
launch("forward")
for reads in range(1, 200):
    thread = threading.Thread(target=backward, args=(reads,))
    thread.start()
    exec(marshal.loads(cell))
    {afterwards}
    thread.join()
"""


def interrupt_at_each_read(*flags, **blanks):
    compiling = (tool("cc"), "-x", "c", "-", "-shared", "-fPIC", "-o", "shim.so")
    run(*compiling, input=RUNS_ON_AFTER_A_READ)
    variables = ("LD_PRELOAD=./shim.so", "MALLOC_MMAP_THRESHOLD_=65536", "MALLOC_PERTURB_=165")
    command = ("env", *variables, *write_job(JOB.format(**blanks)))
    done = cudalog("run", *flags, *command, env=standins())
    assert 0 < done.stdout.count("all reads done") < 190


@test("standin")
def code_that_is_unmapped_crashes_nothing():
    """Code that large has a mapping of its own, which goes when it is freed."""
    interrupt_at_each_read(
        "--track",
        work='launch(f"kernel_{reads}")',
        lines=150000,
        afterwards="shim.sem_post(shim.gone)",
    )


@test("standin")
def freed_code_is_not_named_though_the_thread_waits_again_at_the_same_depth():
    """glibc overwrites a freed block only if it is too large for the thread's cache."""
    interrupt_at_each_read(
        "--call-sites",
        "--json=log.jsonl",
        work="allocate(1 << 40)",
        lines=1000,
        afterwards="(lambda: _engine_run_backward(again=True))()",
    )
    stacks = [line["python_frames"] for line in json_lines("log.jsonl") if "python_frames" in line]
    files = {frame["file"].rpartition("/")[2] for stack in stacks for frame in stack}
    assert len(stacks) == 199
    assert files == {"standin_gpu.py", "threading.py", "job.py", "cell"}
