"""The snippets of the README and the manual. The tutorial runs in test_installed.py."""

import os
import shutil

import pytest

from opwright_codegen import pipeline
from pages import follow, snippets
from support import ROOT, write_project


def test_the_python_page(tmp_path):
    follow(ROOT / "docs/python.md", tmp_path)


@pytest.mark.slow
def test_adding_an_op(tmp_path):
    sources = ["runtime/python", "generated/python"]
    for folder in sources:
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("opwright"))
    shutil.copy(ROOT / "opwright.yaml", tmp_path)
    path = os.pathsep.join(str(tmp_path / folder) for folder in sources)
    follow(ROOT / "docs/adding-an-op.md", tmp_path, env={"PYTHONPATH": path})


@pytest.mark.parametrize("page", ["specs", "rules", "kernels", "signatures"])
def test_the_specs_of_the_reference_generate(tmp_path, page):
    write_project(tmp_path, "ops: {}")
    blocks = list(snippets(ROOT / f"docs/{page}.md"))
    for i, (language, title, text) in enumerate(blocks):
        assert language == "yaml"
        (tmp_path / (title or f"opdefs/{i}.yaml")).write_text(text, encoding="utf-8")
    project = pipeline.generate(tmp_path).project
    assert len({op.location.file for op in project.ops}) == sum(not x[1] for x in blocks)


def test_the_readmes_spec_becomes_what_it_shows(tmp_path):
    blocks = list(snippets(ROOT / "README.md"))
    (spec,) = [text for language, _, text in blocks if language == "yaml"]
    contents = pipeline.render(pipeline.load(write_project(tmp_path, spec)))
    generated = "".join(b"".join(contents.values()).decode().split())
    rows = [line.split("`") for line in (ROOT / "README.md").read_text("utf-8").splitlines()]
    shown = [row[1] for row in rows if row[0] in ("| Python | ", "| Java | ", "| C++ | ")]
    assert len(shown) == 3
    for signature in shown:
        assert "".join(signature.split()) in generated
