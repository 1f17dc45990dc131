"""Whole programs on opwright's own ops: one written for TensorFlow, and those of docs/cpp.md."""

import re
import shlex
import shutil
import sys

import numpy as np
import pytest
from markdown_it import MarkdownIt

from cpp.toolchain import LIBRARY_ENVIRONMENT, PROGRAMS, compile_cleanly, run
from support import ROOT, require_tool

EXAMPLE = ROOT / "examples" / "cpp"
MANUAL = "".join((ROOT / "docs" / x).read_text(encoding="utf-8") for x in ("cpp.md", "serving.md"))
BLOCKS = [(x.info, x.content) for x in MarkdownIt().parse(MANUAL) if x.type == "fence"]
SCRIPTS = [text for info, text in BLOCKS if info == "sh"]


def promised(source):
    return "".join(re.findall(r'<< "\\n";  // (.*\n)', source))


def test_a_program_for_tensorflow(tmp_path):
    compile_cleanly(PROGRAMS / "segments.cc", "-fno-exceptions", "-o", tmp_path / "segments")
    printed = run(tmp_path / "segments", environment=LIBRARY_ENVIRONMENT).stdout
    assert printed == (PROGRAMS / "segments.expected").read_text()


@pytest.mark.slow
def test_a_group_by_of_floats_from_the_release_runs_unchanged(tmp_path):
    compile_cleanly(PROGRAMS / "group_by.cc", "-o", tmp_path / "group_by")
    printed = run(tmp_path / "group_by", environment=LIBRARY_ENVIRONMENT).stdout
    assert printed.split() == ["1.5", "8.5", "1"]


def test_the_manual_shows_the_example():
    files = {info.split('"')[1]: text for info, text in BLOCKS if "title=" in info}
    assert files == {path.name: path.read_text() for path in EXAMPLE.iterdir() if path.is_file()}


@pytest.mark.slow
@pytest.mark.parametrize("tool", ["g++", "cmake"])
def test_the_manuals_commands_build_the_example(tmp_path, tool):
    require_tool(tool)
    [script] = [text for text in SCRIPTS if re.search(f"^{re.escape(tool)} ", text, re.M)]
    folder = shutil.copytree(EXAMPLE, tmp_path / "with space")
    command = f'opwright() {{ {shlex.quote(sys.executable)} -m opwright_codegen "$@"; }}\n'
    finished = run("sh", "-ec", command + script, environment=LIBRARY_ENVIRONMENT, cwd=folder)
    assert finished.stdout.endswith(promised((EXAMPLE / "bags.cc").read_text()))


@pytest.mark.slow
def test_the_manuals_snippets_print_what_they_say(tmp_path):
    body = "".join(f"{{\n{text}}}\n" for info, text in BLOCKS if info == "cpp")
    opening = (EXAMPLE / "bags.cc").read_text().partition("int main")[0]
    (tmp_path / "snippets.cc").write_text(f"{opening}int main() {{\n{body}}}\n")
    compile_cleanly(tmp_path / "snippets.cc", "-o", tmp_path / "snippets")
    np.save(tmp_path / "table.npy", np.float32([[1, 2], [0, 0], [3, 4]]))
    printed = run(tmp_path / "snippets", environment=LIBRARY_ENVIRONMENT, cwd=tmp_path).stdout
    assert printed == promised(body) != ""
