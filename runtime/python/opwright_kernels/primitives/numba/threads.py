"""Runs kernels that release the GIL on a pool of threads.

The caller works too, and takes whatever no other thread has begun, so a busy pool delays no call.
How a job is cut depends on the number of threads: a kernel must give the same bits for any cut.
"""

import contextlib
import itertools
import os
import queue
import threading
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

import numpy as np

from opwright_kernels.primitives.numba.cpus import thread_count
from opwright_runtime import Array

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

# Work is counted in elements read or written. This much takes about as long as waking a thread.
MIN_WORK_PER_PART = 1 << 18
# More parts than threads even out a thread that starts late or runs slowly.
_PARTS_PER_THREAD = 8
# Between parts a thread needs the GIL, so it takes several only if they are this much larger.
_FURTHER_PART_FACTOR = 4


class _Job:
    """Calls to one function, which any thread may take."""

    def __init__(self, function: Callable[[Any], Any], items: Sequence[Any]) -> None:
        self.function: Any = function
        self.waiting = deque(enumerate(items))
        self.finished: queue.SimpleQueue[tuple[int, Any, Exception | None]] = queue.SimpleQueue()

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
        self._jobs: queue.SimpleQueue[_Job] = queue.SimpleQueue()
        self._lock = threading.Lock()
        self._size = 0

    def invite(self, job: _Job, helpers: int) -> None:
        # Where no more threads can be started, the caller does their share.
        with self._lock, contextlib.suppress(RuntimeError):
            while self._size < helpers:
                threading.Thread(target=self._serve, name="opwright", daemon=True).start()
                self._size += 1
        for _ in range(min(helpers, self._size)):
            self._jobs.put(job)

    def _serve(self) -> None:
        while True:
            self._jobs.get().work()


_pool = _Pool()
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


def for_parts(kernel: Callable[..., _Result], cuts: Iterable[int], *args: object) -> list[_Result]:
    """Call `kernel(start, stop, *args)` between each two neighbouring cuts."""
    return parallel_map(lambda part: kernel(*part, *args), itertools.pairwise(cuts))


def for_ranges(
    kernel: Callable[..., _Result], count: int, work: int, *args: object
) -> list[_Result]:
    """Call `kernel(start, stop, *args)` on even parts of `range(count)`, whose cost is `work`."""
    parts = min(part_count(work), count)
    if parts <= 1:
        return [kernel(0, count, *args)]
    return for_parts(kernel, even_cuts(count, parts), *args)


def for_segments(
    kernel: Callable[..., _Result], offsets: Array, work: int, *args: object
) -> list[_Result]:
    """Like `for_ranges` over the segments of `offsets`, with no part holding too many entries."""
    count = len(offsets) - 1
    parts = min(part_count(work), count)
    if parts <= 1:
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
