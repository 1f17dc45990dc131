"""Refuses a result that cannot fit, before a lazy allocation gets the process killed."""

import functools
import math
import os
import sys

from opwright_runtime._core.errors import ResultTooLargeError

# Python and NumPy need more than this themselves, so a smaller result needs no look at the limits.
_ALWAYS_FITS = 1 << 24


def require_room(name: str, shape: tuple[int, ...], itemsize: int) -> None:
    """Refuse the array called `name`, if the machine or its container lacks the memory for it."""
    needed = math.prod(shape) * itemsize
    if needed <= _ALWAYS_FITS:
        return
    usable, who_has_it = _usable_memory()
    if needed > usable:
        raise ResultTooLargeError(
            f"{name} would have shape {shape} and take {needed / 2**30:,.1f} GiB, "
            f"which is more memory than {who_has_it}"
        )


def usable_memory() -> int:
    return _usable_memory()[0]


@functools.cache
def _usable_memory() -> tuple[int, str]:
    from opwright_runtime._core.containers import memory_limits  # Few programs get this far.

    limits = [(limit, "this process's container allows") for limit in memory_limits()]
    return min([(_physical_memory(), "this machine has"), *limits])


def _physical_memory() -> int:
    if sys.platform == "win32":
        import ctypes

        status = (ctypes.c_uint64 * 8)(64)  # a MEMORYSTATUSEX, which starts with its own size
        ctypes.WinDLL("kernel32").GlobalMemoryStatusEx(status)
        return int(status[1]) or sys.maxsize
    return os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
