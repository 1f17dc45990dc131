"""Keeps the slow steps of a first call whole.

An import or a compilation that stops half-way leaves its library broken for the rest of the
process. A signal's handler that raises, as Ctrl-C's does, stops one in this process. `fork` stops
another thread's in the child.
"""

import logging  # noqa: F401  Its fork hook takes a lock that imports need, so ours must run first.
import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from types import FrameType

# The forking thread may hold a lock that the work needs, so it does not wait for ever.
_FORK_TIMEOUT_SECONDS = 120


class _Work:
    """The threads that are inside `uninterrupted`. They never wait for each other."""

    def __init__(self) -> None:
        self.changed = threading.Condition()
        self.threads: list[int] = []

    def before_fork(self) -> None:
        self.changed.acquire()
        me = {threading.get_ident()}
        self.changed.wait_for(lambda: me.issuperset(self.threads), _FORK_TIMEOUT_SECONDS)

    def after_fork_in_parent(self) -> None:
        self.changed.release()

    def after_fork_in_child(self) -> None:
        self.changed = threading.Condition()
        self.threads = [thread for thread in self.threads if thread == threading.get_ident()]


_work = _Work()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_work.before_fork,
        after_in_parent=_work.after_fork_in_parent,
        after_in_child=_work.after_fork_in_child,
    )


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Make other threads' forks, and what signal handlers raise, wait for the end of the block.

    A second Ctrl-C does not wait.
    """
    is_nested = threading.get_ident() in _work.threads
    with nullcontext() if is_nested else _signal_errors_deferred():
        with _work.changed:
            _work.threads.append(threading.get_ident())
        try:
            yield
        finally:
            with _work.changed:
                _work.threads.remove(threading.get_ident())
                _work.changed.notify_all()


@contextmanager
def _signal_errors_deferred() -> Iterator[None]:
    """Handlers still run on time. Only the first exception that one raises is kept for later."""
    handlers: dict[int, Callable[[int, FrameType | None], object]] = {}
    raised: dict[int, BaseException] = {}
    is_deferring = True

    def run_handler(number: int, frame: FrameType | None) -> None:
        try:
            handlers[number](number, frame)
        except BaseException as error:
            if not is_deferring or (number == signal.SIGINT and number in raised):
                raised.clear()
                raise
            raised.setdefault(number, error)

    try:
        with suppress(ValueError):  # This is not the main thread, so no handler can interrupt it.
            for number in signal.valid_signals():
                if callable(handler := signal.getsignal(number)):
                    handlers[number] = handler
                    signal.signal(number, run_handler)
        yield
    finally:
        is_deferring = False
        with suppress(ValueError):
            for replaced, original in handlers.items():
                if signal.getsignal(replaced) is run_handler:  # unless the block set its own
                    signal.signal(replaced, original)
        if raised:
            raise next(iter(raised.values()))
