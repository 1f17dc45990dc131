"""The thread pool, and the promise that threads change no bit."""

import os
import signal
import subprocess
import sys
import threading
import time
import warnings
import weakref
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from opwright import math, sparse
from opwright_kernels.primitives.numba import cpus, threads
from support import require


@pytest.fixture
def use_threads(monkeypatch):
    def use(count):
        monkeypatch.setenv("OPWRIGHT_NUM_THREADS", str(count))
        cpus.thread_count.cache_clear()

    yield use
    cpus.thread_count.cache_clear()


def meet(count):
    """Return only if this many threads work on one job at once."""
    barrier = threading.Barrier(count, timeout=60)
    return sorted(threads.parallel_map(lambda _: barrier.wait(), range(count)))


def test_the_same_bits_with_any_number_of_threads(use_threads):
    rng = np.random.default_rng(0)
    data = rng.standard_normal((400_000, 7), np.float32)
    ids = np.minimum(rng.zipf(1.3, len(data)), 3000)
    ordered, indices = np.sort(ids), rng.integers(0, len(data), len(data))

    def results():
        return [
            each.tobytes()
            for each in (
                math.segment_mean(data, ordered),
                math.unsorted_segment_sum(data, ids, 3001),
                math.segment_reduce(data, ids, "std"),
                math.segment_softmax(data, ids),
                math.segment_softmax(data[:, 0].copy(), ordered),
                sparse.sparse_segment_sum(data, indices, ordered),
                sparse.sparse_segment_sum_grad_v2(data, ids, indices, 3001).output,
            )
        ]

    use_threads(1)
    alone = results()
    for count in (2, 7):
        use_threads(count)
        assert results() == alone
    with ThreadPoolExecutor(4) as callers:
        assert all(callers.map(lambda _: results() == alone, range(4)))


def test_small_inputs_never_wait_for_a_thread(use_threads, monkeypatch):
    use_threads(7)
    monkeypatch.setattr(threads, "_pool", None)
    data, ids = np.ones((3000, 7), np.float32), np.arange(3000) % 10
    assert math.unsorted_segment_sum(data, ids, 10).sum() == data.size
    assert math.segment_sum(data, np.sort(ids)).sum() == data.size


@given(st.lists(st.integers(0, 10**6), max_size=40), st.integers(1, 20))
def test_cuts_cover_every_segment_once(lengths, parts):
    cuts = threads.balanced_cuts(np.cumsum([5, *lengths]), parts)
    assert (cuts[0], cuts[-1], cuts) == (0, len(lengths), sorted(cuts))


def test_jobs_nest_and_raise_their_first_error(use_threads):
    use_threads(3)
    assert threads.parallel_map(lambda n: sum(threads.parallel_map(abs, range(n))), [3, 4]) == [
        3,
        6,
    ]
    with pytest.raises(ValueError, match="'a'"):
        threads.parallel_map(int, ["1", "a", "b", "2"])
    assert meet(3) == [0, 1, 2]


def test_the_pool_keeps_no_argument_alive(use_threads):
    use_threads(7)
    array = np.ones(3)
    gone = threading.Event()
    weakref.finalize(array, gone.set)
    threads.for_parts(lambda start, stop, values: values, [0, 1, 2, 3], array)
    del array
    assert gone.wait(60)


def test_ctrl_c_stops_the_job_and_leaves_the_pool_usable(use_threads):
    use_threads(2)
    started = []

    def work(item):
        started.append(item)
        if threading.current_thread() is threading.main_thread():
            signal.default_int_handler(signal.SIGINT, None)
        time.sleep(0.01)

    with pytest.raises(KeyboardInterrupt):
        threads.parallel_map(work, range(10_000))
    assert meet(2) == [0, 1]
    assert len(started) < 10_000


@pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork here")
def test_a_forked_child_gets_threads_of_its_own(use_threads):
    use_threads(3)
    meet(3)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        child = os.fork()
    if not child:
        status = 1
        try:
            total = math.segment_sum(
                np.ones((400_000, 7), np.float32), np.arange(400_000) // 9
            ).sum()
            status = int(meet(3) != [0, 1, 2] or total != 2_800_000)
        finally:
            os._exit(status)
    assert os.waitpid(child, 0)[1] == 0


@pytest.mark.parametrize("setting", ["0", "-1", "many", "1.5", "99999"])
def test_a_bad_thread_count_is_named(use_threads, setting):
    use_threads(setting)
    with pytest.raises(RuntimeError, match="OPWRIGHT_NUM_THREADS"):
        cpus.thread_count()


@pytest.mark.parametrize(
    ("ours", "openmp", "expected"),
    [("", "1", 1), ("", " 3,1", 3), ("", "64", 8), ("", "0", 8), ("", "all", 8), ("5", "1", 5)],
)
def test_a_launchers_limit_holds_unless_ours_is_set(
    use_threads, monkeypatch, ours, openmp, expected
):
    monkeypatch.setattr(cpus, "usable_cpus", lambda: 8)
    monkeypatch.setenv("OMP_NUM_THREADS", openmp)
    use_threads(ours)
    assert cpus.thread_count() == expected


def test_every_thread_flushes_to_zero_only_when_the_caller_does(use_threads):
    torch = pytest.importorskip("torch")
    use_threads(2)
    tiny, ids = np.full((100_000, 7), 1e-40, np.float32), np.arange(100_000) // 2
    barrier = threading.Barrier(2, timeout=60)

    def is_flushed(_):
        barrier.wait()
        return not (tiny[0] + tiny[1]).view(np.int32).any()

    try:
        for flushes in (True, False, True, False):
            if not torch.set_flush_denormal(flushes):
                pytest.skip("this CPU cannot flush to zero")
            for _ in range(10):
                assert (math.segment_sum(tiny, ids).view(np.int32) == 0).mean() == flushes
            assert threads.parallel_map(is_flushed, range(2)) == [flushes] * 2
    finally:
        torch.set_flush_denormal(False)


UNDER_GEVENT = """
import faulthandler, sys, numpy as np, opwright
from gevent import monkey
faulthandler.dump_traceback_later(150, exit=True)
def call(n):
    ids = np.arange(n) // 10
    assert opwright.math.segment_sum(np.ones(n), ids).sum() == n
    assert opwright.math.segment_reduce(np.ones(n), ids, "median").sum() == n // 10
{before}
monkey.patch_all({options})
call(600_000)
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("before", "options"),
    [("", ""), ("call(10)", ""), ("call(600_000)", ""), ("call(10)", "thread=False")],
)
def test_gevent_may_patch_at_any_time(before, options):
    require(find_spec("gevent"), "gevent is not installed")
    script = UNDER_GEVENT.format(before=before, options=options)
    environment = os.environ | {"OPWRIGHT_NUM_THREADS": "2"}
    subprocess.run([sys.executable, "-c", script], env=environment, check=True)
