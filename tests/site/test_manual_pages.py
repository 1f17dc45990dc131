"""The guides that come with the site."""

import re
from importlib.util import find_spec

import pytest

from pages import follow
from support import ROOT, require


@pytest.mark.parametrize(
    "name", ["index", "formats", "choosing", pytest.param("publishing", marks=pytest.mark.slow)]
)
def test_snippets_run(name, tmp_path):
    require(name != "choosing" or find_spec("pandas"), "pandas is not installed")
    follow(ROOT / f"docs/{name}.md", tmp_path, env={"OPWRIGHT_BACKEND": "numpy"})


@pytest.mark.parametrize("name", ["formats", "choosing"])
def test_every_op_that_a_guide_names_exists(name):
    text = (ROOT / f"docs/{name}.md").read_text(encoding="utf-8")
    named = set(re.findall(r"`((?:[A-Z][a-z\d]*){2,})`", text)) - {"ValueError"}
    ops = {page.stem for page in (ROOT / "generated/docs/ops").iterdir()}
    assert named
    assert named <= ops
