import pytest

from opwright_kernels.primitives.numba import checks, threads


@pytest.fixture
def small_parts(monkeypatch):
    monkeypatch.setattr(threads, "thread_count", lambda: 7)
    monkeypatch.setattr(threads, "MIN_WORK_PER_PART", 1)
    monkeypatch.setattr(checks, "_ONE_PART", 0)
