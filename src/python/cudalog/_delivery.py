"""Takes records from the library's two mailboxes, and calls the listeners with them.

The main thread delivers its own records, straight after the failing call. A thread of ours delivers
all others, and the main thread's too if that stays in C.
"""

from __future__ import annotations

import atexit
import logging
import os
import sys
import threading
import time
import traceback
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from . import _native
from ._forwarding import Forwarder, unlock_handlers
from ._record import Record, notice, parse

# In seconds. No wait is endless, since a handler may need a lock that the waiting thread holds.
LONGEST_FLUSH = 30.0
LONGEST_EXIT = 5.0
LONGEST_PAUSE = 2.0  # of a program that did not ask to wait


class Listener(NamedTuple):
    kind: str  # of the records that it wants; notices come too
    function: Callable[[Record], object]


class Mailbox:
    def __init__(self, owner: int) -> None:
        self.owner = owner
        self.lock = threading.RLock()  # held while delivering, which keeps the order
        self.taken: deque[bytes | Record] = deque()  # still there after a KeyboardInterrupt

    def deliver(self, timeout: float = -1, stop: Callable[[], bool] = lambda: False) -> bool:
        if not self.lock.acquire(timeout=timeout):
            return False
        try:
            with _native.delivering(True):
                lines, lost = _native.take_lines(self.owner)
                self.taken.extend(lines)
                if lost:
                    self.taken.append(notice(f"dropped {lost} records: too many waited", lost))
                while self.taken and not stop():
                    item = self.taken.popleft()
                    _tell_listeners(parse(item) if isinstance(item, bytes) else item)
        finally:
            self.lock.release()
        return True


class DeliveryThread(threading.Thread):
    def __init__(self) -> None:
        super().__init__(name="cudalog", daemon=True)
        self.others = Mailbox(_native.OTHER_THREADS)
        self.flushes: deque[threading.Event] = deque()
        self.stopping = False

    def run(self) -> None:
        while not self.stopping:
            overdue = _native.library().cudalog_mailbox_wait()
            flushes = [self.flushes.popleft() for _ in range(len(self.flushes))]
            self.others.deliver(stop=lambda: self.stopping)
            if overdue or flushes:
                _state.main.deliver(stop=lambda: self.stopping)
            for done in flushes:
                done.set()

    def flush(self, timeout: float) -> bool:
        done = threading.Event()
        self.flushes.append(done)
        _native.library().cudalog_mailbox_wake()
        return done.wait(timeout)

    def stop(self) -> None:
        self.stopping = True
        if self is not threading.current_thread():
            _native.library().cudalog_mailbox_wake()
            self.join(LONGEST_PAUSE)
        for done in tuple(self.flushes):
            done.set()


class State:
    """All that a forked child starts afresh."""

    def __init__(self) -> None:
        self.lock = threading.RLock()  # guards changes of `thread`, and of the listeners
        self.main = Mailbox(_native.MAIN_THREAD)
        self.thread: DeliveryThread | None = None
        self.is_worker = False
        self.patience_used_until = 0.0


_state = State()
_listeners: dict[str, Listener] = {}  # replaced, never changed, so that reading needs no lock
_opened = False


def _tell_listeners(record: Record) -> None:
    for kind, function in _listeners.values():
        try:
            if record.kind in (kind, "notice"):
                function(record)
        except BaseException as error:
            if not isinstance(error, Exception) and threading.current_thread() is not _state.thread:
                raise  # Ctrl-C, or a signal handler's exit, is meant for the program
            if logging.raiseExceptions:
                with suppress(Exception):  # stderr may be closed
                    sys.stderr.write(f"cudalog: a handler raised:\n{traceback.format_exc()}")


def _on_main_thread() -> None:
    """Python calls this between two of the main thread's statements."""
    try:
        _state.main.deliver(LONGEST_PAUSE)
    except BaseException:
        with suppress(RuntimeError):  # Ctrl-C can strike where no `finally` releases the lock
            _state.main.lock.release()
        raise
    thread = _state.thread
    if _state.is_worker and thread is not None:
        # A worker may be ended with no warning once its task is done, so it waits for its other
        # threads' records too. Each second of waiting is paid off over ten, so a flood cannot
        # take more than a tenth of its time.
        start = time.monotonic()
        owed = max(0.0, _state.patience_used_until - start)
        if owed / 10 < LONGEST_PAUSE:
            thread.flush(LONGEST_PAUSE - owed / 10)
            _state.patience_used_until = start + owed + 10 * (time.monotonic() - start)


def _become_worker() -> None:
    _state.is_worker = True
    _native.library().cudalog_mailbox_tell_main_of_all(True)


def _start_thread() -> None:
    thread = DeliveryThread()
    thread.start()
    _state.thread = thread


def _in_forked_child() -> None:
    global _state
    _state = State()
    _native.library().cudalog_bridge_set_delivering(False)
    _become_worker()
    if _listeners:
        _start_thread()


def _at_exit() -> None:
    """Ends our thread while Python is whole. The main thread goes on delivering for itself."""
    flush(LONGEST_EXIT)
    _native.library().cudalog_mailbox_tell_main_of_all(False)
    thread, _state.thread = _state.thread, None
    if thread is not None:
        thread.stop()
        for _, function in _listeners.values():
            if thread.is_alive() and isinstance(function, Forwarder):
                unlock_handlers(function.logger)


def _open() -> None:
    global _opened
    if not _native.library().cudalog_mailbox_open(threading.main_thread().ident, _on_main_thread):
        raise MemoryError("cudalog has no address space for its records")
    _opened = True
    atexit.register(_at_exit)
    os.register_at_fork(after_in_child=_in_forked_child)
    multiprocessing = sys.modules.get("multiprocessing")
    if multiprocessing is not None and multiprocessing.parent_process() is not None:
        _become_worker()


def _set_listeners(listeners: dict[str, Listener]) -> None:
    global _listeners
    kinds = sum({_native.KINDS[listener.kind] for listener in listeners.values()})
    if listeners and _state.thread is None:
        _start_thread()
    _native.check(_native.library().cudalog_bridge_listen(kinds))
    _listeners = listeners
    if not listeners and _state.thread is not None:
        thread, _state.thread = _state.thread, None
        thread.stop()


def is_listening() -> bool:
    return bool(_listeners)


def listener(name: str) -> Listener | None:
    return _listeners.get(name)


def listen(name: str, new: Listener) -> None:
    """Hooks the driver. A listener that had this name first gets what it is owed."""
    if _listeners.get(name) == new:
        return
    flush()
    native = _native.library()
    with _state.lock, _native.delivering(False):
        if not _opened:
            _open()
        if name not in _listeners:
            _native.check(native.cudalog_bridge_acquire())
        _set_listeners({**_listeners, name: new})


def stop_listening(name: str) -> None:
    if name not in _listeners:
        return
    flush()
    with _state.lock, _native.delivering(False):
        if name in _listeners:
            _native.library().cudalog_bridge_release()
            _set_listeners({key: kept for key, kept in _listeners.items() if key != name})


def flush(timeout: float = LONGEST_FLUSH) -> bool:
    """Waits until the records of every call that has failed so far are delivered.

    Returns False if that took more than `timeout` seconds, and in a handler, which cannot wait for
    itself.
    """
    if not _listeners:
        return True
    with _native.delivering(False) as in_handler:
        if in_handler:
            return False
        _native.library().cudalog_bridge_flush()
    thread = _state.thread
    return thread.flush(timeout) if thread is not None else _state.main.deliver(timeout)
