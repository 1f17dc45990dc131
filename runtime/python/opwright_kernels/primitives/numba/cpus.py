"""Finds how many threads to use."""

import contextlib
import functools
import math
import os
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

_MAX_THREADS = 1024


@functools.cache
def thread_count() -> int:
    """Return `OPWRIGHT_NUM_THREADS`, or else as many CPUs as this process may use."""
    chosen = os.environ.get("OPWRIGHT_NUM_THREADS", "").strip()
    if not chosen:
        return usable_cpus()
    if not chosen.isdecimal() or not 1 <= int(chosen) <= _MAX_THREADS:
        raise RuntimeError(
            f"OPWRIGHT_NUM_THREADS must be a number from 1 to {_MAX_THREADS}, not {chosen!r}"
        )
    return int(chosen)


if hasattr(os, "register_at_fork"):
    # A worker process may be pinned to fewer CPUs than its parent.
    os.register_at_fork(after_in_child=thread_count.cache_clear)


def usable_cpus(root: Path = Path("/")) -> int:
    """Return the least that the affinity mask and the control groups' quotas allow."""
    cpus = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min([cpus or 1, *_quotas(root)])


def _quotas(root: Path) -> Iterator[int]:
    """Yield the CPU quota of this process's control group, and of each group above it."""
    try:
        memberships = os.fsdecode((root / "proc/self/cgroup").read_bytes()).splitlines()
    except OSError:
        return
    for membership in memberships:
        _, controllers, group = membership.split(":", 2)
        if not controllers:
            mount, files = "", ["cpu.max"]
        elif "cpu" in controllers.split(","):
            mount, files = "cpu", ["cpu.cfs_quota_us", "cpu.cfs_period_us"]
        else:
            continue
        # A container sees its own group at the top of the mount, whatever the group is called.
        path = PurePosixPath(group.lstrip("/"))
        for level in (path, *path.parents):
            folder = root / "sys/fs/cgroup" / mount / level
            with contextlib.suppress(OSError, ValueError):  # No such file, or a quota of "max".
                text = " ".join((folder / name).read_text() for name in files)
                quota, period = map(int, text.split())
                if quota > 0:
                    yield math.ceil(quota / period)
