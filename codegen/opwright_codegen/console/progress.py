"""A line of progress for long runs, on a terminal only."""

import sys
import time
from collections.abc import Iterable, Iterator, Sized
from typing import TypeVar

T = TypeVar("T")

_QUIET_SECONDS = 0.5
_REDRAW_SECONDS = 0.1


def track(items: Iterable[T], activity: str) -> Iterator[T]:
    if not sys.stderr.isatty():
        yield from items
        return
    due, line = time.monotonic() + _QUIET_SECONDS, ""
    total = f"/{len(items)}" if isinstance(items, Sized) else ""
    try:
        for done, item in enumerate(items):
            if time.monotonic() > due:
                due, line = time.monotonic() + _REDRAW_SECONDS, f"{activity} {done}{total}"
                print(f"\r{line}", end="", file=sys.stderr, flush=True)
            yield item
    finally:
        if line:
            print(f"\r{' ' * len(line)}\r", end="", file=sys.stderr, flush=True)
