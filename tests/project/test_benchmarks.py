"""The benchmark's bookkeeping. No test here depends on a time."""

import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest

from opwright_runtime._core.registry import load_ops
from support import ROOT


@pytest.fixture(autouse=True)
def importable(monkeypatch):
    monkeypatch.syspath_prepend(ROOT)


def test_each_op_that_is_timed_exists():
    from benchmarks.workloads import all_workloads

    timed = {each.op for each in all_workloads().values() if each.suite == "ops"}
    assert timed and timed <= set(load_ops("opwright"))


def test_a_wrong_result_is_caught():
    from benchmarks.results import assert_same

    right = (np.float32([1, 2]), np.int64([3]))
    assert_same((np.float32([1, 2.000001]), right[1]), list(right))
    for wrong in ((np.float32([1, 2.01]), right[1]), (right[0], np.int64([4]))):
        with pytest.raises(AssertionError):
            assert_same(wrong, right)


def test_reports_show_wins_and_losses():
    from benchmarks import report

    rows = [
        report.Row("a<b", {"opwright": 0.001, "torch": 0.008, "scipy": 0.02}, traffic=5_000_000),
        report.Row("loss", {"opwright": 0.004, "scipy": 0.002}, {"opwright": 1, "scipy": 2}),
    ]
    assert "| a<b | 1 ms | PyTorch | 8 ms | 8.00 | 50% |" in report.as_markdown(rows, 1e10)
    text = report.as_text(rows, 1e10)
    assert all(part in text for part in ("mean: 2.00", "loss, 0.50", "scipy's result differs"))
    assert {"a<b", "8.00", "0.50"} <= set(ElementTree.fromstring(report.as_svg(rows)).itertext())


@pytest.mark.slow
def test_the_command_runs_without_peers():
    options = ["--only", "bag-tiny", "--rounds", "1", "--seconds", "0", "--no-peers"]
    command = [sys.executable, "-m", "benchmarks", *options]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.split()[:2] == ["bag-tiny", "opwright"]
