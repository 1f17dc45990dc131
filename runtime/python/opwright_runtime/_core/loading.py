"""Keeps the slow steps of a first call whole.

An import or a compilation that stops half-way leaves its library broken for the rest of the
process. Ctrl-C stops one in this process, and `fork` stops another thread's in the child.
"""

import logging  # noqa: F401  Its fork hook takes a lock that imports need, so ours must run first.
import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

# The forking thread may hold a lock that the work needs, so it does not wait for ever.
_FORK_PATIENCE_SECONDS = 120


class _Work:
    """The threads that are inside `uninterrupted`. They never wait for each other."""

    def __init__(self) -> None:
        self.changed = threading.Condition()
        self.threads: list[int] = []

    def before_fork(self) -> None:
        self.changed.acquire()
        me = {threading.get_ident()}
        self.changed.wait_for(lambda: me.issuperset(self.threads), _FORK_PATIENCE_SECONDS)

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
    """Make Ctrl-C and other threads' forks wait for the block. A second Ctrl-C does not wait."""
    with _interrupt_deferred():
        with _work.changed:
            _work.threads.append(threading.get_ident())
        try:
            yield
        finally:
            with _work.changed:
                _work.threads.remove(threading.get_ident())
                _work.changed.notify_all()


@contextmanager
def _interrupt_deferred() -> Iterator[None]:
    handler = signal.getsignal(signal.SIGINT)
    is_outermost = threading.get_ident() not in _work.threads
    if not (is_outermost and callable(handler)) or (
        threading.current_thread() is not threading.main_thread()
    ):
        yield
        return
    pending = False

    def note(number: int, frame: FrameType | None) -> None:
        nonlocal pending
        pending = not pending
        if not pending:
            handler(number, frame)

    signal.signal(signal.SIGINT, note)
    try:
        yield
    finally:
        if signal.getsignal(signal.SIGINT) is note:  # unless the block set one of its own
            signal.signal(signal.SIGINT, handler)
        if pending:
            signal.raise_signal(signal.SIGINT)
