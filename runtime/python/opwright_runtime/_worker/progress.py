"""What the worker tells the client between a request and its reply."""

import io
import json
import os
import threading

from opwright_runtime._worker import frames, preparation
from opwright_runtime._worker.frames import Json


class Progress:
    """Used as a context, for the length of one request."""

    def __init__(self, requests: io.BufferedReader, replies: io.BufferedWriter) -> None:
        self._requests, self._replies = requests, replies
        self._lock = threading.RLock()  # a kernel's threads may import and compile too
        self._in_request = False
        self._preparations = 0
        self._observing = False

    def __enter__(self) -> None:
        with self._lock:
            self._in_request = True
            if self._preparations:
                self._tell({"preparing": True})

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._in_request = False

    def running(self, node: int) -> None:
        with self._lock:
            self._tell({"running": node})

    def is_accepted(self, sizes: list[int]) -> bool:
        """Ask whether the client has room for blobs of these sizes."""
        with self._lock:
            self._tell({"offer": sizes})
        frame = frames.read_frame(self._requests)
        try:
            return bool(json.loads(frame.header if frame else b"")["accept"])
        except (ValueError, RecursionError, TypeError, KeyError):
            raise frames.BrokenStreamError("an offer was not answered") from None

    def announce_preparation(self) -> None:
        if not self._observing:
            self._observing = True
            preparation.observe(lambda: self._prepare(1), lambda: self._prepare(-1))
            if hasattr(os, "register_at_fork"):
                os.register_at_fork(after_in_child=self._fall_silent)

    def _prepare(self, step: int) -> None:
        with self._lock:
            before = self._preparations
            self._preparations = max(before + step, 0)
            if bool(before) != bool(self._preparations):
                self._tell({"preparing": not before})

    def _fall_silent(self) -> None:
        self._lock, self._in_request = threading.RLock(), False

    def _tell(self, header: Json) -> None:
        if self._in_request:
            frames.write_frame(self._replies, header)
