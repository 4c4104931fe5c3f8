"""Fails driver calls in all sorts of places, knowing nothing of cudalog: stacks.py PLACE...

For each call it prints the stack that Python itself gives, as one line of JSON.
"""

import asyncio
import ctypes
import json
import os
import sys
import threading

released = ctypes.CDLL("libcuda.so.1").cuLogsUnregisterCallback
held = getattr(ctypes, "PyDLL", ctypes.CDLL)("libcuda.so.1").cuLogsUnregisterCallback


def null(waiting=None):
    """The argument that makes the call fail. It is evaluated on the call's own line."""
    stack = []
    for frame in (sys._getframe(1), waiting):
        while frame:
            code = frame.f_code
            file = os.fsencode(code.co_filename).decode(errors="replace")
            stack.append({"file": file, "line": frame.f_lineno, "function": code.co_name})
            frame = frame.f_back
    os.write(1, json.dumps(stack).encode() + b"\n")


def on_a_thread(function):
    thread = threading.Thread(target=function)
    thread.start()
    thread.join()


def lock_held_and_released():
    held(null())
    released(null())


def threads():
    def spin():
        while not done:
            sorted(range(20), key=lambda number: str(number))

    def fail():
        for _ in range(10):
            lock_held_and_released()

    done = False
    busy = threading.Thread(target=spin)
    busy.start()
    on_a_thread(fail)
    done = True
    busy.join()


def generators():
    def inner():
        yield released(null())
        try:
            yield
        except KeyError:
            yield held(null())

    def outer():
        yield from inner()

    generator = outer()
    next(generator)
    next(generator)
    generator.throw(KeyError())
    list(released(null()) for _ in range(2))


def coroutines():
    async def numbers():
        await asyncio.sleep(0)
        yield released(null())

    async def task():
        async for _ in numbers():
            held(null())

    async def both():
        await asyncio.gather(task(), task())

    asyncio.run(both())


def calls_through_c():
    class Buffer:
        def __init__(self):
            released(null())

        def __del__(self):
            held(null())

    def use():
        _buffer = Buffer()

    for _ in range(60):  # often enough for Python to specialise the calls
        use()
    sorted([1], key=lambda _: released(null()))


def backward_pass():
    def work(go, done, waiting):
        ctypes.CDLL(None).prctl(15, b"pt_autograd_0")
        go.acquire()
        released(null(waiting))
        done.release()

    def _engine_run_backward():
        go, done = threading.Lock(), threading.Lock()
        go.acquire(), done.acquire()
        threading.Thread(target=work, args=(go, done, sys._getframe())).start()
        go.release(), done.acquire()

    class Step:
        def __init__(self):
            _engine_run_backward()

    for _ in range(60):
        Step()
    exec(compile("def шаг():\n Step()\nшаг()", "🔥.py", "exec"), {"Step": Step})


def forked_child():
    child = os.fork()
    if child == 0:
        lock_held_and_released()
        on_a_thread(lock_held_and_released)
        os._exit(0)
    os.waitpid(child, 0)


def odd_names():
    class Name(str):
        """Such a string keeps its characters apart from itself."""

    for file, function in [
        ("café.py", "größe"),
        ("训练/модель.py", "шаг"),
        ("🔥.py", "𠮷"),
        ("not-utf8-\udcff.py", "f"),
        ('quote"\n\x1b[31m.py', "f"),
        (Name("subclass.py"), "f"),
        (Name("subclass-ω.py"), "f"),
    ]:
        exec(
            compile(f"def {function}():\n released(null())\n{function}()", file, "exec"), globals()
        )


def deep_recursion(depth=900):
    return deep_recursion(depth - 1) if depth else lock_held_and_released()


def traced():
    def trace(*_):
        return trace

    sys.settrace(trace)
    lock_held_and_released()
    sys.settrace(None)


for place in sys.argv[1:]:
    globals()[place]()
    if place != "forked_child":
        on_a_thread(globals()[place])
