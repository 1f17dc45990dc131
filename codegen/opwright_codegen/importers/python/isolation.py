"""Runs an author's code in a process of its own, so that what it changes or breaks stays there."""

import multiprocessing
import os
import sys
import tempfile
import warnings
from collections.abc import Callable
from typing import Any, TypeVar

SECONDS = 30

_T = TypeVar("_T")


def isolated(work: Callable[..., _T], *arguments: Any) -> _T | None:
    """None if it raised, crashed or hung. It runs in an empty folder, and prints nowhere."""
    context: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    receiver, sender = context.Pipe(duplex=False)
    with tempfile.TemporaryDirectory(prefix="opwright-") as folder, receiver:
        process = context.Process(target=_serve, args=(sender, folder, work, arguments))
        process.start()
        sender.close()
        try:
            result: _T | None = receiver.recv() if receiver.poll(SECONDS) else None
        except (EOFError, BrokenPipeError):
            result = None
        finally:
            process.kill()
            process.join()
    return result


def _serve(sender: Any, folder: str, work: Callable[..., Any], arguments: tuple[Any, ...]) -> None:
    os.chdir(folder)
    with open(os.devnull, "w", encoding="utf-8") as nowhere:
        for descriptor in (1, 2):
            os.dup2(nowhere.fileno(), descriptor)
        warnings.simplefilter("ignore")
        sender.send(work(*arguments))
