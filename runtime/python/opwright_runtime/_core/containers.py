"""Reads the limits that Linux's control groups set, as a container's are."""

import contextlib
import math
import os
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath

_ROOT = Path("/")


def usable_cpus() -> int:
    """Return how many CPUs this process may use, by its affinity mask and a container's quota."""
    cpus = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    quotas = _settings("cpu", ["cpu.cfs_quota_us", "cpu.cfs_period_us"], ["cpu.max"])
    return min([cpus or 1, *(math.ceil(quota / period) for quota, period in quotas if quota > 0)])


def memory_limits() -> list[int]:
    """Return each limit, in bytes, on this process's memory."""
    return [limit for (limit,) in _settings("memory", ["memory.limit_in_bytes"], ["memory.max"])]


def _settings(
    controller: str, v1_files: Sequence[str], v2_files: Sequence[str]
) -> Iterator[list[int]]:
    """Yield the numbers in these files, for this process's group and for each group above it."""
    try:
        memberships = os.fsdecode((_ROOT / "proc/self/cgroup").read_bytes()).splitlines()
    except OSError:
        return
    for membership in memberships:
        _, controllers, group = membership.split(":", 2)
        if not controllers:
            mount, files = "", v2_files
        elif controller in controllers.split(","):
            mount, files = controller, v1_files
        else:
            continue
        # A container sees its own group at the top of the mount, whatever the group is called.
        path = PurePosixPath(group.lstrip("/"))
        for level in (path, *path.parents):
            folder = _ROOT / "sys/fs/cgroup" / mount / level
            with contextlib.suppress(OSError, ValueError):  # No such file, or a limit of "max".
                text = " ".join((folder / name).read_text() for name in files)
                if numbers := [int(word) for word in text.split()]:
                    yield numbers
