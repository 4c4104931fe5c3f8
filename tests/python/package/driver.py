"""Calls that fail with no GPU."""

import ctypes
import logging
import os
import subprocess
import sys
import textwrap
import threading

CAUSE = "Callback handle cannot be NULL"
RESULT = "Returning 1 (CUDA_ERROR_INVALID_VALUE) from cuLogsUnregisterCallback"
SENTENCE = f"cuLogsUnregisterCallback failed with CUDA_ERROR_INVALID_VALUE (1): {CAUSE}"

libcuda = ctypes.CDLL("libcuda.so.1")
released = libcuda.cuLogsUnregisterCallback
held = ctypes.PyDLL("libcuda.so.1").cuLogsUnregisterCallback  # keeps the interpreter lock


def fail(times=1):
    for _ in range(times):
        released(None)


def say(text, level=0):
    """Needs the stand-in driver."""
    libcuda.standin_log(level, text, ctypes.c_size_t(len(text)))


def on_a_thread(function, *arguments):
    thread = threading.Thread(target=function, args=arguments, name="other")
    thread.start()
    thread.join()
    return thread


class Heard(logging.Handler):
    def __init__(self):
        super().__init__()
        self.records = []

    def emit(self, record):
        self.records.append(record)


def program(code, *before, status=0, **variables):
    """Runs the code in a new interpreter, in the working folder."""
    opening = "import cudalog, logging, os, sys, threading, time\nfrom driver import *\n"
    with open("program.py", "w") as file:
        file.write(opening + textwrap.dedent(code))
    done = subprocess.run(
        [*before, sys.executable, "-W", "ignore::DeprecationWarning", "program.py"],
        env={**os.environ, **variables},
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert done.returncode == status, done.stderr
    return done
