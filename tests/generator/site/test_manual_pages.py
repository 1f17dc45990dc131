"""The guides that come with the site."""

import os
import re
import subprocess
import sys
from importlib.util import find_spec

import pytest

from opwright_codegen import pipeline
from pages import follow
from support import ROOT, require, write_project


@pytest.mark.parametrize(
    "name",
    [
        "formats",
        "choosing",
        *(pytest.param(x, marks=pytest.mark.slow) for x in ("start", "publishing")),
    ],
)
def test_snippets_run(name, tmp_path):
    require(name != "choosing" or find_spec("pandas"), "pandas is not installed")
    require(name != "formats" or find_spec("scipy"), "SciPy is not installed")
    follow(ROOT / f"docs/{name}.md", tmp_path, env={"OPWRIGHT_BACKEND": "numpy"})


@pytest.mark.parametrize("name", ["formats", "choosing"])
def test_every_op_that_a_guide_names_exists(name):
    text = (ROOT / f"docs/{name}.md").read_text(encoding="utf-8")
    named = set(re.findall(r"`((?:[A-Z][a-z\d]*){2,})`", text))
    named -= {"ValueError", "InvalidArgumentError", "CSRMatrix"}
    ops = {page.stem for page in (ROOT / "generated/docs/ops").iterdir()}
    assert named
    assert named <= ops


CONCEPTS = """
import numpy as np
from demo.core import count_below, fill_diagonal, flip, mean

x = np.array([0.7], np.float32)
assert (count_below(x, 0.7), count_below(x, np.float64(0.7))) == (0, 1)
matrix = np.zeros((2, 2))
assert np.shares_memory(flip(matrix), matrix)
fill_diagonal(matrix, 1.0)
assert matrix.trace() == 2
assert mean(np.ma.array([1, 5], mask=[0, 1])) == 1
"""


def test_the_four_ways_to_pass_an_argument_do_what_their_page_says(tmp_path):
    follow(
        ROOT / "docs/concepts.md", write_project(tmp_path, "ops: {}", settings="targets: [python]")
    )
    pipeline.generate(tmp_path)
    env = os.environ | {"PYTHONPATH": str(tmp_path / "generated/python")}
    subprocess.run([sys.executable, "-c", CONCEPTS], cwd=tmp_path, env=env, check=True)
