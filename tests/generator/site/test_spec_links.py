"""Links, mentions and formulas of a spec's text, in the Markdown reference."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from opwright_codegen import pipeline
from opwright_codegen.targets.docs import text
from opwright_codegen.targets.docs.links import Links
from opwright_codegen.views.prose import with_mentions
from opwright_codegen.writer.trees import write_tree
from support import write_project

GITHUB = MarkdownIt("commonmark", {"html": False}).enable("table")


@pytest.fixture(scope="module")
def links(tmp_path_factory):
    spec = "ops:\n  A: {summary: Waits.}\n  B: {summary: Waits.}\n"
    root = write_project(
        tmp_path_factory.mktemp("links"), spec, settings="targets: [python, docs]\n"
    )
    write_tree(root, dict.fromkeys(["docs/guide.md", "opdefs/a (1).png", "opdefs/NOTES"], b""))
    return Links(pipeline.load(root).project)


@pytest.mark.parametrize(
    ("written", "moved"),
    [
        ("![x](<a (1).png>)", "![x](../../../opdefs/a%20%281%29.png)"),
        ("[g](../docs/guide.md#a 'The \"g\"')", '[g](../../../docs/guide.md#a "The \\"g\\"")'),
        ("[g](../../../docs/guide.md), [g](/docs/guide.md)", None),
        ("[B](B.md), [all](../index.md), [in](#inputs), [web](https://example.com/a?b#c)", None),
        ("`[g](x.md)`, $a[i](x.md)$\n\n    [g](x.md)", None),
        ("x[i](j), see[this](NOTES)", "x[i]\\(j), see[this](../../../opdefs/NOTES)"),
        ("> - [![x](x.png)\n>   y](x.md)", "> - [![x](@x.png)\n>   y](@x.md)"),
        (
            "| [a](a.md) | `[b](b.md)` [b](b.md) |\n|-|-|",
            "| [a](@a.md) | `[b](b.md)` [b](@b.md) |\n|-|-|",
        ),
        ("[a][1] [1]\n\n[1]: a.md", "[a](@a.md) [1](@a.md)\n\n[1]: a.md"),
        ("[not written yet](../../python/demo/core.py)", None),
        ("[paper]", "[paper](https://example.com)"),
        ("A note[^1].\n\n[^1]: Short.", None),
    ],
)
def test_a_path_starts_at_the_spec_or_else_at_the_page(links, written, moved):
    move = links.mover("opdefs/ops.yaml", "ops/A.md", "ops/A.md", ["[paper]: https://example.com"])
    assert move(written) == (moved or written).replace("@", "../../../opdefs/")


def test_a_summary_keeps_its_links_on_the_index(links):
    move = links.mover("opdefs/ops.yaml", "ops/A.md", "index.md")
    assert move("[a](#usage) [b](B.md) [g](../docs/guide.md)") == (
        "[a](ops/A.md#usage) [b](ops/B.md) [g](../../docs/guide.md)"
    )


PIECES = ["[", "]", "(", ")", "](/a)", "][r]", "![", "`", "\\", "|", " ", "\n", "\n\n", "> ", "- "]
PIECES += ["# ", "1) ", "\n\n[r]: /r 't'\n\n", "\n|-|-|\n", "\t"]


@settings(max_examples=200)
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_moving_changes_no_link_that_starts_at_the_root(links, written):
    def shown(markdown):
        tokens = [y for x in GITHUB.parse(markdown) for y in x.children or []]
        targets = [x.attrs.get("href") or x.attrs.get("src") or "" for x in tokens]
        return [x for x in targets if x.startswith("/")]

    assert shown(links.mover("opdefs/ops.yaml", "ops/A.md", "ops/A.md")(written)) == shown(written)


def test_only_prose_mentions_an_op():
    kept = "[the `A`](x) ``a `A` b`` `f(` `x`A`y` \n```\n`A`\n```\n"
    assert with_mentions(f"`A` {kept}`A`", None, {"A": "@"}.get) == f"@ {kept}@"


def test_the_lines_of_a_formula_are_not_markdown():
    written = "So\n$$\na % first\n=\n- b\n$$\nholds."
    assert text.block(written) == "So\n```math\na % first\n=\n- b\n```\nholds."
    assert text.cell(written) == "So <br>$$a = - b$$ <br>holds."


def test_each_language_mentions_an_op_by_its_own_name(tmp_path):
    spec = """
    ops:
      Old:
        summary: Is slower than `New`, as [a paper](https://example.com/p) says.
        inputs: {x: {type: float32, doc: "Not `New`, nor x[i](j), nor the `x` op."}}
      New: {summary: Waits., java: {name: InJava}, cpp: {name: InCpp}, python: {name: in_python}}
      x: {summary: Waits.}
    """
    files = pipeline.render(pipeline.load(write_project(tmp_path, spec)))

    def words(ending):
        (data,) = (data for path, data in files.items() if path.endswith(ending))
        return " ".join(data.decode().replace(" * ", " ").split())

    link = "{@link com.example.demo.op.core.InJava}"
    assert f'slower than {link}, as <a href="https://example.com/p">a paper</a>' in words(
        "/Old.java"
    )
    assert f"Not {link}, nor x[i](j), nor the {{@code x}} op." in words("/Old.java")
    assert "Not `demo.core.in_python`, nor x[i](j), nor the `x` op." in words("raw_ops.py")
    assert "Not `InCpp`, nor" in words("core_ops.h")
