"""For the programs of these tests: the stand-in GPU of tests/standin/gpu.h, from Python."""

import ctypes
import threading
from ctypes import byref, c_uint64

cuda = ctypes.CDLL("libcuda.so.1")
cuda.cuInit(0)
MB = 1 << 20
handles = {}  # a kernel's is the address of its name


def launch(kernel, stream=0):
    return cuda.cuLaunchKernel(
        handles.setdefault(kernel, kernel.encode()), 8, 1, 1, 64, 1, 1, 0, c_uint64(stream)
    )


def launch_stuck(kernel, blocks):
    """On a stream of its own, under any name."""
    stream = c_uint64(new_stream())
    hold = ctypes.CFUNCTYPE(None)(lambda: cuda.standin_launch_unseen(b"stuck", stream))
    ctypes.c_void_p.in_dll(cuda, "standin_inside_launch").value = ctypes.cast(
        hold, ctypes.c_void_p
    ).value
    cuda.cuLaunchKernel(kernel.encode(), blocks, 1, 1, 64, 1, 1, 0, stream)


def wait():
    return cuda.cuCtxSynchronize()


def wait_for_ever(kernel="stuck"):
    launch(kernel)
    cuda.cuStreamSynchronize(c_uint64(0))


def new_stream():
    stream = c_uint64()
    cuda.cuStreamCreate(byref(stream), 1)
    return stream.value


def allocate(size, function="cuMemAlloc_v2", *more):
    address = c_uint64()
    cuda[function](byref(address), c_uint64(size), *more)
    return address


def create(size, device=0):
    return allocate(size, "cuMemCreate", (ctypes.c_int * 4)(1, 0, 1, device))


def _engine_run_backward(work):
    """Waits as PyTorch's function of this name does: in C, for a thread of that name."""

    def backward_thread():
        ctypes.CDLL(None).prctl(15, b"pt_autograd_0")
        ready.acquire()
        work()
        done.release()

    ready, done = threading.Lock(), threading.Lock()
    ready.acquire()
    done.acquire()
    threading.Thread(target=backward_thread).start()
    ready.release()
    done.acquire()
