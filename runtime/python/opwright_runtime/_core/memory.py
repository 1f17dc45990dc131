"""Refuses a result that cannot fit, before a lazy allocation gets the process killed."""

import math
import os
import sys

from opwright_runtime._core.errors import ResultTooLargeError

# Windows has no `sysconf`, and needs none: it never promises memory that it lacks.
_MEMORY = (
    sys.maxsize
    if sys.platform == "win32"
    else os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
)


def require_room(name: str, shape: tuple[int, ...], itemsize: int) -> None:
    """Refuse the array called `name`, if it would not fit in this machine's memory."""
    needed = math.prod(shape) * itemsize
    if needed > _MEMORY:
        raise ResultTooLargeError(
            f"{name} would have shape {shape} and take {needed >> 30:,} GiB, "
            "which is more memory than this machine has"
        )
