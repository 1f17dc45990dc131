import importlib
import types

import numpy as np
import pytest

from gpu.transfers import ON_GPU
from support import ROOT


@pytest.mark.slow
def test_every_race_runs_and_its_contestants_agree(cupy, monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    benchmark = importlib.import_module("benchmarks.gpu")
    if not ON_GPU:
        pool = types.SimpleNamespace(free_all_blocks=lambda: None)
        monkeypatch.setattr(benchmark, "TORCH_DEVICE", "cpu")
        monkeypatch.setattr(cupy, "get_default_memory_pool", lambda: pool, raising=False)
        monkeypatch.setattr(cupy.Device, "synchronize", lambda self: None, raising=False)
    for name, make in benchmark.RACES.items():
        race = make(np.random.default_rng(0), 1 << 15)
        if not ON_GPU:
            race.contestants.pop("cupyx dot", None)
        ours, *peers = benchmark.rows(name, race, bandwidth=1e9, seconds=0)
        assert ours.endswith("| same |")
        assert peers and not any("off by" in row for row in peers)
        assert ON_GPU or not any("failed" in row for row in peers)
