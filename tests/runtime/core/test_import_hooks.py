"""Several packages, each with its own copy of the runtime, wait for the same module."""

import importlib
import runpy
import sys
from functools import partial

import pytest

from opwright_runtime._core import import_hooks

COPIES = 6


class CountingFinder:
    calls = 0

    def find_spec(self, name, path, target=None):
        self.calls += 1


@pytest.fixture
def noticed(monkeypatch):
    """The copies whose action has run."""
    others = [x for x in sys.meta_path if not hasattr(x, "opwright_actions")]
    monkeypatch.setattr(sys, "meta_path", others)
    found = []
    for index in range(COPIES):
        copy = runpy.run_path(import_hooks.__file__, run_name=f"package{index}.import_hooks")
        copy["when_imported"]("awaited", partial(found.append, index))
    yield found
    sys.modules.pop("awaited", None)


def test_each_copy_acts_once(noticed, tmp_path, monkeypatch):
    (tmp_path / "awaited.py").touch()
    monkeypatch.syspath_prepend(tmp_path)
    importlib.import_module("awaited")
    assert noticed == list(range(COPIES))


def test_more_copies_do_not_prolong_the_search_for_a_missing_module(noticed):
    sys.meta_path.append(finder := CountingFinder())
    with pytest.raises(ModuleNotFoundError):
        importlib.import_module("awaited")
    assert finder.calls == 2
    assert not noticed
