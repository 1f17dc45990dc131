"""Runs an author's Python in a child process, so that a crash or a hang is only a failure.

The child sends nothing but Python's own types, since it may have hidden opwright's modules.
"""

import faulthandler
import multiprocessing
import os
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import FrameType
from typing import Any

from opwright_codegen.console.diagnostics import UserError
from opwright_codegen.isolation.guard import Guard, ProcessTree
from opwright_codegen.isolation.scratch import Scratch

# While Python is in these, it is loading or compiling, which may rightly take long.
_SLOW_MODULES = (
    "importlib._bootstrap",
    "numba.core",
    "llvmlite",
    "cupy.cuda.compiler",
    "jax._src.compiler",
)
_LOADING_SECONDS = 900
_BEAT_SECONDS = 0.2
_SHOWN_LINES = 12


class LostError(Exception):
    """The child died, or was stopped because it hung."""

    def __init__(self, problem: str, doing: dict[str, str], hung: bool) -> None:
        self.problem, self.doing, self.hung = problem, doing, hung


class Watch:
    """The child's end."""

    def __init__(self, connection: Any, log: Path) -> None:
        self._connection, self._lock = connection, threading.Lock()
        self._log = log.open("ab", buffering=0)
        faulthandler.enable(self._log, all_threads=False)
        threading.Thread(target=self._beat, args=[threading.get_ident()], daemon=True).start()

    def send(self, kind: str, content: Any = None) -> None:
        with self._lock:
            self._connection.send((kind, content))

    def doing(self, **facts: str) -> None:
        """Restart the clock. If the child is lost, the parent has the latest of each fact."""
        self.send("doing", facts)

    @contextmanager
    def silence(self) -> Iterator[None]:
        """Keep what a kernel prints in a thousand calls out of the report."""
        _flush()
        kept = {number: os.dup(number) for number in (1, 2)}
        for number in kept:
            os.dup2(self._log.fileno(), number)
        try:
            yield
        finally:
            _flush()
            for number, copy in kept.items():
                os.dup2(copy, number)
                os.close(copy)
            self._log.truncate(0)

    def _beat(self, thread: int) -> None:
        while True:
            time.sleep(_BEAT_SECONDS)
            if _is_loading(sys._current_frames().get(thread)):
                with suppress(OSError):
                    self.send("loading")


def _flush() -> None:
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, ValueError):
            stream.flush()


def _is_loading(frame: FrameType | None) -> bool:
    while frame and not str(frame.f_globals.get("__name__")).startswith(_SLOW_MODULES):
        frame = frame.f_back
    return frame is not None


def _serve(
    connection: Any, log: Path, folder: Path, start: Callable[..., Any], arguments: Any
) -> None:
    if sys.platform == "win32":
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent ends this process.
    else:
        os.setsid()
    sys.path[:] = map(os.path.abspath, sys.path)
    folder.mkdir(exist_ok=True)  # The code in an earlier child may have removed it.
    os.chdir(folder)
    sys.dont_write_bytecode = True
    os.environ["HYPOTHESIS_STORAGE_DIRECTORY"] = str(log.parent)
    watch = Watch(connection, log)
    try:
        server = start(watch, *arguments)
        while True:
            watch.send("ready")
            method, *passed = connection.recv()
            answer = getattr(server, method)(*passed)
            _flush()
            watch.send("answer", answer)
    except (EOFError, ConnectionError):  # The parent is done.
        return
    except UserError as error:
        watch.send("refusal", str(error))
    except Exception:
        watch.send("fault", traceback.format_exc())


class Child:
    """The parent's end. A child that is lost is replaced at the next request."""

    def __init__(self, timeout: float, start: Callable[..., Any], *arguments: Any) -> None:
        """In the child, `start(watch, *arguments)` makes the object whose methods are asked for.

        The child hangs if it is silent for `timeout` seconds, unless it is importing or compiling.
        """
        self._timeout, self._start, self._arguments = timeout, start, arguments
        self._scratch = Scratch()
        self._log = self._scratch.root / "log"
        self._process: Any = None
        self._connection: Any = None

    def close(self) -> None:
        self._stop(grace_seconds=1)
        self._scratch.close()

    def _launch(self) -> None:
        self._log.write_bytes(b"")
        # Only `spawn` is on every system, and safe after threads have started.
        context = multiprocessing.get_context("spawn")
        self._connection, theirs = context.Pipe()
        passed = theirs, self._log, self._scratch.working, self._start, self._arguments
        process = context.Process(target=_serve, args=passed)
        process.start()
        assert process.pid
        self._guard = Guard(process.pid, self._scratch.root)
        self._process = process
        theirs.close()

    def _stop(self, grace_seconds: float) -> int:
        """Gives the child's exit status."""
        process, self._process = self._process, None
        if process is None:
            return 0
        tree = ProcessTree(process.pid)
        tree.record()
        self._connection.close()
        process.join(grace_seconds)
        tree.kill()
        process.kill()
        process.join()
        self._guard.release()
        return int(process.exitcode)

    def ask(self, method: str, *arguments: Any) -> Any:
        """Call a method in the child. Raises `LostError`, or the child's `UserError`."""
        self.begin(method, *arguments)
        return self.answer()

    def begin(self, method: str, *arguments: Any) -> None:
        """The first half of `ask`, so that several children can work at once."""
        if self._process is None:
            self._launch()
        self._wait_for("ready", _LOADING_SECONDS)
        with suppress(OSError):  # It has died, as the wait will say.
            self._connection.send((method, *arguments))

    def answer(self) -> Any:
        return self._wait_for("answer", self._timeout)

    def _wait_for(self, wanted: str, timeout: float) -> Any:
        doing: dict[str, str] = {}
        # Counting the waits, and not the clock, forgives a machine that was asleep.
        waited = loading = 0.0
        while waited < timeout and loading < _LOADING_SECONDS:
            try:
                if not self._connection.poll(_BEAT_SECONDS):
                    waited += _BEAT_SECONDS
                    if self._process.is_alive():
                        continue
                    raise EOFError  # Its own children may hold the pipe open.
                kind, content = self._connection.recv()
            except (EOFError, OSError):
                raise LostError(self._death(), doing, hung=False) from None
            if kind == wanted:
                return content
            if kind == "refusal":
                raise UserError(content)
            if kind == "fault":
                raise RuntimeError(f"opwright failed in its child process:\n{content}")
            waited, loading = 0, loading + _BEAT_SECONDS if kind == "loading" else 0
            doing.update(content or {})
        self._stop(grace_seconds=0)
        raise LostError(f"it hangs: there was no answer in {timeout:g} s", doing, hung=True)

    def _death(self) -> str:
        status = self._stop(grace_seconds=10)
        how = f"with status {status if status < 256 else hex(status)}"
        if status < 0:  # Windows has a signal 0
            with suppress(ValueError):
                how = f"by {signal.Signals(-status).name}"
        lines = self._log.read_bytes()[-20_000:].decode(errors="replace").splitlines()
        # After the kernel's frames come the runtime's and ours.
        frames = [i for i, line in enumerate(lines) if line.startswith('  File "')]
        ours = next((i for i in frames if "_runtime" in lines[i]), len(lines))
        shown = [line for line in lines[:ours] if line.strip()][-_SHOWN_LINES:]
        return "\n".join([f"it crashes: the process was ended {how}", *shown])
