"""Runs kernels that release the GIL on a pool of threads.

The caller works too, and takes whatever no other thread has begun, so a busy pool delays no call.
Parts that need Python are queued. Those of a single kernel can go by `team`, which is much quicker.
How a job is cut depends on the number of threads: a kernel must give the same bits for any cut.
"""

import _thread
import contextlib
import itertools
import os
import sys
import threading
import time
from _queue import SimpleQueue  # gevent replaces `queue`'s with one that threads cannot share
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from types import BuiltinFunctionType
from typing import Any, TypeVar

import numpy as np

from opwright_kernels.primitives.numba.cpus import thread_count
from opwright_kernels.primitives.numba.float_modes import UNCHANGED, swap_float_mode
from opwright_kernels.primitives.numba.team import Board, assist
from opwright_runtime import Array

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

# Work is counted in elements read or written. This much takes about as long as waking a thread.
MIN_WORK_PER_PART = 1 << 18
# More parts than threads even out a thread that starts late or runs slowly.
_PARTS_PER_THREAD = 8
# Between parts a thread needs the GIL, so it takes several only if they are this much larger.
_FURTHER_PART_FACTOR = 4
# A team is worth its while for this many times less work, and takes this many parts for a thread.
_TEAM_GAIN, _TEAM_PARTS_PER_THREAD = 8, 32
# Calls that follow each other this closely keep an assistant from going back to sleep.
_STREAM_SECONDS = 1e-4


class _Job:
    """Calls to one function, which any thread may take."""

    def __init__(self, function: Callable[[Any], Any], items: Sequence[Any]) -> None:
        self.function: Any = function
        self.waiting = deque(enumerate(items))
        self.finished: SimpleQueue[tuple[int, Any, Exception | None]] = SimpleQueue()
        self._float_mode = swap_float_mode(UNCHANGED)

    def help(self) -> None:
        """Work as the caller would, from a thread of the pool."""
        swap_float_mode(self._float_mode)
        self.work()

    def work(self) -> None:
        function = self.function
        while True:
            try:
                position, item = self.waiting.popleft()
            except IndexError:
                return
            try:
                self.finished.put((position, function(item), None))
            except Exception as error:
                self.finished.put((position, None, error))


class _Pool:
    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._tasks: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._lock = threading.Lock()
        self._size = self._assistants = 0
        self._board, self._last_call = Board(), 0.0

    def invite(self, job: _Job, helpers: int) -> None:
        with self._lock:
            self._board.recall()
            for _ in range(self._grow(helpers)):
                self._tasks.put(job.help)

    def team(self, helpers: int, is_long: bool) -> int:
        """A short call would be over before a thread woke, so only a stream of them wakes one."""
        if self._assistants < helpers:
            last_call, self._last_call = self._last_call, time.perf_counter()
            if is_long or self._last_call - last_call < _STREAM_SECONDS:
                self._call_assistants(helpers)
        return self._board.address

    def _call_assistants(self, helpers: int) -> None:
        with self._lock:
            for _ in range(self._grow(helpers) - self._assistants):
                self._tasks.put(self._assist)
                self._assistants += 1

    def _assist(self) -> None:
        assist(self._board.address)
        with self._lock:
            self._assistants -= 1

    def _grow(self, size: int) -> int:
        """Return how many threads can help, which is at most `size`."""
        if not isinstance(_thread.start_new_thread, BuiltinFunctionType):
            # gevent or eventlet has replaced threads with greenlets, which cannot work in parallel.
            return 0
        # Where no more threads can be started, the caller does their share.
        with contextlib.suppress(RuntimeError):
            while self._size < size:
                threading.Thread(target=self._serve, name="opwright", daemon=True).start()
                self._size += 1
        return min(size, self._size)

    def _serve(self) -> None:
        while True:
            self._tasks.get()()


_pool = _Pool()
# Compiled now, these delay no later call, and no thread holds the compiler at a fork.
assist(0)
swap_float_mode(UNCHANGED)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.reset)


def parallel_map(function: Callable[[_Item], _Result], items: Iterable[_Item]) -> list[_Result]:
    """Return `function(item)` for each item, in order. Of several errors, the first is raised."""
    items = list(items)
    helpers = min(thread_count(), len(items)) - 1
    if helpers < 1:
        return [function(item) for item in items]
    job = _Job(function, items)
    try:
        _pool.invite(job, helpers)
        job.work()
        outcomes = sorted(job.finished.get() for _ in items)
    finally:
        # After Ctrl-C no more parts start. An invitation that is still queued keeps no array alive.
        job.waiting.clear()
        job.function = None
    for _, _, error in outcomes:
        if error is not None:
            raise error
    return [result for _, result, _ in outcomes]


def part_count(work: int, parts_per_thread: int = _PARTS_PER_THREAD) -> int:
    """Return how many parts to cut `work` into; 1 if it is not worth a second thread."""
    if work < 2 * MIN_WORK_PER_PART or (threads := thread_count()) == 1:
        return 1
    parts = work // MIN_WORK_PER_PART
    if parts <= threads:
        return parts
    return threads * max(1, min(parts // (threads * _FURTHER_PART_FACTOR), parts_per_thread))


def in_team(work: int, parts: int = 0, most: int = sys.maxsize) -> tuple[int, int, int]:
    """Return the first three arguments of a kernel that shares itself out: see `team.py`.

    Unless the number of `parts` is given, it follows from the work and the threads, up to `most`.
    """
    if not parts and work * _TEAM_GAIN >= 2 * MIN_WORK_PER_PART:
        parts = min(part_count(work * _TEAM_GAIN, _TEAM_PARTS_PER_THREAD), most)
    if parts <= 1:
        return 0, 0, 1
    return _pool.team(min(thread_count(), parts) - 1, work >= 2 * MIN_WORK_PER_PART), 0, parts


def for_parts(kernel: Callable[..., _Result], cuts: Iterable[int], *args: object) -> list[_Result]:
    """Call `kernel(start, stop, *args)` between each two neighbouring cuts."""
    return parallel_map(lambda part: kernel(*part, *args), itertools.pairwise(cuts))


def for_ranges(
    kernel: Callable[..., _Result], count: int, work: int, *args: object
) -> list[_Result]:
    """Call `kernel(start, stop, *args)` on even parts of `range(count)`, whose cost is `work`."""
    if work < 2 * MIN_WORK_PER_PART or (parts := min(part_count(work), count)) <= 1:
        return [kernel(0, count, *args)]
    return for_parts(kernel, even_cuts(count, parts), *args)


def for_segments(
    kernel: Callable[..., _Result], offsets: Array, work: int, *args: object
) -> list[_Result]:
    """Like `for_ranges` over the segments of `offsets`, with no part holding too many entries."""
    count = len(offsets) - 1
    if work < 2 * MIN_WORK_PER_PART or (parts := min(part_count(work), count)) <= 1:
        return [kernel(0, count, *args)]
    return for_parts(kernel, balanced_cuts(offsets, parts), *args)


def even_cuts(count: int, parts: int) -> list[int]:
    """Return where to cut `range(count)` into parts of about one length."""
    return [count * part // parts for part in range(parts + 1)]


def balanced_cuts(offsets: Array, parts: int) -> list[int]:
    """Return the segments at which to cut, so that the parts hold about equally many entries."""
    count, first = len(offsets) - 1, int(offsets[0])
    entries = int(offsets[-1]) - first
    if entries < count:  # Mostly empty segments, which cost something too.
        return even_cuts(count, parts)
    shares = np.array([first + entries * part // parts for part in range(1, parts)], offsets.dtype)
    return sorted({0, *offsets.searchsorted(shares).tolist(), count})
