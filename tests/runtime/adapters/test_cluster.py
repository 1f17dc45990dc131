"""Two worker processes, and four times as much data as they may hold."""

import os
import time

import numpy as np
import pytest

import opwright
from support import ROOT

MEGABYTES = 500


@pytest.mark.slow
def test_a_mean_outgrows_the_workers_and_outlives_one(distributed, monkeypatch):
    import psutil

    monkeypatch.syspath_prepend(ROOT)
    from benchmarks.cluster import local_cluster, make_problem

    data, ids, expected = make_problem(MEGABYTES)
    assert data.nbytes >= 4 * 2 * MEGABYTES * 10**6
    mean = opwright.math.segment_reduce(data, ids, "mean", num_segments=len(expected))
    with local_cluster(MEGABYTES) as cluster, distributed.Client(cluster) as client:
        workers = client.run(os.getpid)
        undisturbed = mean.compute()
        np.testing.assert_allclose(undisturbed, expected, rtol=1e-12)
        assert client.run(os.getpid) == workers, "a worker ran out of memory"

        victim, pid = workers.popitem()
        future, deadline = client.compute(mean), time.monotonic() + 60
        while not any("merge" in str(key) for key in client.has_what()[victim]):
            assert time.monotonic() < deadline
            time.sleep(0.02)
        psutil.Process(pid).kill()
        assert not future.done()
        assert future.result(timeout=120).tobytes() == undisturbed.tobytes()
