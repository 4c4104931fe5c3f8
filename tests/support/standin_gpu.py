"""For the programs of these tests: the stand-in GPU of tests/standin/gpu.h, from Python."""

import ctypes
import sys
import threading
from ctypes import byref, c_uint64

cuda = ctypes.CDLL("libcuda.so.1")
cuda.cuInit(0)
MB = 1 << 20
handles = {}  # a kernel's is the address of its name


def handle_of(kernel):
    return handles.setdefault(kernel, kernel.encode())


def pointers_to(kernel, arguments):
    """Declares the kernel as taking these, which are of ctypes."""
    if arguments and kernel not in handles:
        sizes = " ".join(str(ctypes.sizeof(each)) for each in arguments)
        cuda.standin_declare(kernel.encode(), sizes.encode())
    return (ctypes.c_void_p * len(arguments))(*map(ctypes.addressof, arguments))


def launch(kernel, stream=0, given=()):
    pointers = pointers_to(kernel, given)
    shape = (8, 1, 1, 64, 1, 1, 0)
    return cuda.cuLaunchKernel(handle_of(kernel), *shape, c_uint64(stream), pointers, None)


class KernelCall(ctypes.Structure):
    _fields_ = (
        ("function", ctypes.c_char_p),
        ("shape", ctypes.c_uint * 7),
        ("arguments", ctypes.c_void_p),
        ("rest", c_uint64 * 3),
    )


def kernel_call(kernel, *given):
    pointers = pointers_to(kernel, given)
    call = KernelCall(handle_of(kernel), (8, 1, 1, 64, 1, 1, 0), ctypes.addressof(pointers))
    call.kept = (pointers, given)
    return byref(call)


def begin_capture():
    stream = new_stream()
    cuda.cuStreamBeginCapture_v2(c_uint64(stream))
    return stream


def end_capture(stream):
    graph = ctypes.c_void_p()
    cuda.cuStreamEndCapture(c_uint64(stream), byref(graph))
    return graph


def instantiate(graph):
    instance = ctypes.c_void_p()
    cuda.cuGraphInstantiateWithFlags(byref(instance), graph, c_uint64(0))
    return instance


def replay(instance, outcome="fault"):
    ctypes.memmove(instance, outcome.encode() + b"\0", len(outcome) + 1)
    cuda.cuGraphLaunch(instance, c_uint64(0))


def fail_assert(function, file="k.cu"):
    ctypes.c_int.in_dll(cuda, "standin_fault_code").value = 710
    wait()
    where = f"{file}:7: {function}: block: [0,0,0], thread: [1,0,0]"
    print(f"{where} Assertion `i < n` failed.", file=sys.stderr)
    raise RuntimeError("CUDA error: device-side assert triggered")


def launch_stuck(kernel, blocks, given=()):
    """On a stream of its own, under any name."""
    stream = c_uint64(new_stream())
    hold = ctypes.CFUNCTYPE(None)(lambda: cuda.standin_launch_unseen(b"stuck", stream))
    ctypes.c_void_p.in_dll(cuda, "standin_inside_launch").value = ctypes.cast(
        hold, ctypes.c_void_p
    ).value
    pointers = pointers_to(kernel, given)
    cuda.cuLaunchKernel(handle_of(kernel), blocks, 1, 1, 64, 1, 1, 0, stream, pointers, None)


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
