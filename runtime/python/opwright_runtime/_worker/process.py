"""The worker's descriptors, signals and lifetime."""

import contextlib
import faulthandler
import io
import os
import select
import signal
import sys
import threading
import time

if sys.platform == "linux":
    import fcntl
elif sys.platform == "win32":
    from opwright_runtime._worker.windows import has_no_writer

_PIPE_SIZE = 1 << 20  # the most that Linux allows by default
_PARENT_CHECK_MS = 200
_GRACE_SECONDS = 0.5  # lets an idle worker run its exit handlers


def detach_from_host() -> tuple[io.BufferedReader, io.BufferedWriter]:
    """Return the streams of requests and replies, which nothing else in the process can reach."""
    _close_inherited()
    requests, replies = os.dup(0), os.dup(1)
    _blank(0)
    os.dup2(2, 1)
    sys.stdout.flush()
    sys.stdout = sys.stderr  # which is line-buffered, so a crash loses nothing
    if sys.platform != "win32":
        # A kernel's forked child must not keep the streams open after the worker has died.
        os.register_at_fork(after_in_child=lambda: _blank(requests, replies))
    if sys.platform == "linux":
        for descriptor in requests, replies:
            with contextlib.suppress(OSError):  # it may be a socket
                fcntl.fcntl(descriptor, fcntl.F_SETPIPE_SZ, _PIPE_SIZE)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.version_info >= (3, 14):
        # A host reports only the end of standard error, which the C stack would fill.
        faulthandler.enable(all_threads=False, c_stack=False)
    else:
        faulthandler.enable(all_threads=False)
    parent = 0 if sys.platform == "win32" else os.getppid()  # there it never changes
    threading.Thread(target=_watch, args=(parent, requests, replies), daemon=True).start()
    return open(requests, "rb", closefd=False), open(replies, "wb", closefd=False)


def _close_inherited() -> None:
    """A host's files must close when it closes them. Python's own are not inheritable."""
    with contextlib.suppress(OSError):
        for descriptor in map(int, os.listdir("/dev/fd")):
            with contextlib.suppress(OSError):
                if descriptor > 2 and os.get_inheritable(descriptor):
                    os.close(descriptor)


def _blank(*descriptors: int) -> None:
    with open(os.devnull, "r+b") as null:
        for descriptor in descriptors:
            os.dup2(null.fileno(), descriptor, inheritable=descriptor == 0)


def _watch(parent: int, requests: int, replies: int) -> None:
    if sys.platform == "win32":
        while not has_no_writer(requests):
            time.sleep(_PARENT_CHECK_MS / 1000)
    else:
        # Neither sign is enough: a launcher script may be the parent, and a host's forked child
        # may hold the stream open.
        hangup = select.poll()
        hangup.register(replies, select.POLLHUP)
        while not hangup.poll(_PARENT_CHECK_MS) and os.getppid() == parent:
            pass
    time.sleep(_GRACE_SECONDS)
    os._exit(1)
