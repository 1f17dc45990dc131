"""Ends a process together with the processes that it started.

A command that is killed cannot do that, and neither can a child that is stuck in compiled code. So
this file is also run as a program, which waits for the command to go away.
"""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil


class ProcessTree:
    """A process that leads its own process group, and its descendants."""

    def __init__(self, pid: int) -> None:
        self._pid = pid
        self._members: list[psutil.Process] = []

    def record(self) -> None:
        """Note the descendants, since those in other groups cannot be found once the root ends."""
        with suppress(psutil.Error):
            root = psutil.Process(self._pid)
            self._members += [root, *root.children(recursive=True)]

    def kill(self) -> None:
        if sys.platform != "win32":
            with suppress(OSError):
                os.killpg(self._pid, signal.SIGKILL)
        for process in self._members:
            with suppress(psutil.Error):
                process.kill()


class Guard:
    """If this process ends before `release`, kills another's tree and removes its folder."""

    def __init__(self, pid: int, folder: Path) -> None:
        # In a session of its own, it is spared a signal that is sent to our whole group.
        self._process = subprocess.Popen(
            [sys.executable, "-P", __file__, str(pid), folder],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )

    def release(self) -> None:
        self._process.communicate(b"released")


def _guard(pid: int, folder: str) -> None:
    if not sys.stdin.buffer.read(1):
        tree = ProcessTree(pid)
        tree.record()
        tree.kill()
        shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    _guard(int(sys.argv[1]), sys.argv[2])
