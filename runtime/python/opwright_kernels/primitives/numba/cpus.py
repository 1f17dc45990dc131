"""Finds how many threads to use."""

import functools
import os

from opwright_runtime import usable_cpus

_MAX_THREADS = 1024


@functools.cache
def thread_count() -> int:
    """Return `OPWRIGHT_NUM_THREADS`, or else as many CPUs as this process is meant to use."""
    chosen = os.environ.get("OPWRIGHT_NUM_THREADS", "").strip()
    if not chosen:
        return min(usable_cpus(), _openmp_limit())
    if not chosen.isdecimal() or not 1 <= int(chosen) <= _MAX_THREADS:
        raise RuntimeError(
            f"OPWRIGHT_NUM_THREADS must be a number from 1 to {_MAX_THREADS}, not {chosen!r}"
        )
    return int(chosen)


def _openmp_limit() -> int:
    """torchrun, Dask and joblib tell each worker its share of the CPUs in `OMP_NUM_THREADS`.

    The variable may list a number for each level of nesting. It is not ours, so a value that makes
    no sense is ignored, as OpenMP does.
    """
    outermost = os.environ.get("OMP_NUM_THREADS", "").split(",")[0].strip()
    return int(outermost) if outermost.isdecimal() and int(outermost) > 0 else _MAX_THREADS


if hasattr(os, "register_at_fork"):
    # A worker process may be pinned to fewer CPUs than its parent.
    os.register_at_fork(after_in_child=thread_count.cache_clear)
