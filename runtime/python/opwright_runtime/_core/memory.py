"""Refuses a result that cannot fit, before a lazy allocation gets the process killed."""

import math
import os
import sys

from opwright_runtime._core.errors import ResultTooLargeError

if sys.platform == "win32":
    import ctypes

    _status = (ctypes.c_uint64 * 8)(64)  # a MEMORYSTATUSEX, which starts with its own size
    ctypes.WinDLL("kernel32").GlobalMemoryStatusEx(_status)
    _MEMORY: int = _status[1] or sys.maxsize
else:
    _MEMORY = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")


def require_room(name: str, shape: tuple[int, ...], itemsize: int) -> None:
    """Refuse the array called `name`, if it would not fit in this machine's memory."""
    needed = math.prod(shape) * itemsize
    if needed > _MEMORY:
        raise ResultTooLargeError(
            f"{name} would have shape {shape} and take {needed >> 30:,} GiB, "
            "which is more memory than this machine has"
        )
