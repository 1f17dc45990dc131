"""What an author wrote, in a spec or a guide, as Chromium shows it."""

import contextlib
import importlib.util
import io

import pytest

from opwright_codegen.site import Options, build_site
from opwright_codegen.site.mathml import FormulaError, mathml
from opwright_codegen.writer.trees import write_tree
from support import write_project

if importlib.util.find_spec("playwright"):
    from playwright.sync_api import expect

SPEC = r"""
ops:
  Blend:
    summary: Blends, as [the guide](../docs/guide.md#two-words) and [the paper] say.
    description: |
      ![beside](beside.svg) Read [the same guide](../../../docs/guide.md), or [Java's](#java).

      $$
      \begin{aligned} a &= b \\ ccc &= d \end{aligned}
      $$

      So that
      $$
      y
      =
      \operatorname*{arg\,max}_x f
      $$

      But $\nonsense{x}$ is none.

      [the paper]: https://example.com/paper
    keywords: cross-fade, mix two
    deprecated: |
      Use one of:

      - `Mix`
      - nothing
    inputs:
      x:
        type: float32
        doc: |
          As in [the book][1].

          [1]: https://example.com/book
  Mix: {summary: Mixes.}
"""
GUIDE = r"""# Guide

## Two words

[Up](#top), [Java](../generated/docs/ops/Blend.md#java), [more](guide/README.md), [old](#old).

<A NAME=old></A><IMG alt="a badge" SRC='https://example.com/a.svg'>
<a href="https://example.com/ci"><img src=//example.com/b.svg alt=status></a>

<picture><source srcset="https://example.com/c.svg 2x">
<img alt=logo src='../opdefs/beside.svg' srcset="https://example.com/d.svg 3x"></picture>
<iframe src="https://example.com/film" title="A film"></iframe>
<script src="https://example.com/e.js"></script>
<p style="background: url('https://example.com/f.png')">Plain</p>

## `a_b` & *{: .c}* <T>
"""
IMAGE = '<svg xmlns="http://www.w3.org/2000/svg" width="30" height="30"/>'


@pytest.fixture(scope="module")
def authored(host, tmp_path_factory):
    """The site's address, and the build's warnings."""
    root = write_project(tmp_path_factory.mktemp("authored"), SPEC)
    files = {"docs/index.md": "Home", "docs/guide.md": GUIDE, "docs/guide/README.md": "# More"}
    write_tree(root, {k: v.encode() for k, v in (files | {"opdefs/beside.svg": IMAGE}).items()})
    with contextlib.redirect_stderr(io.StringIO()) as warnings:
        build_site(root, Options(host[0] / "authored", javadoc=False))
    return f"{host[1]}authored/", warnings.getvalue()


def target(page, name):
    return (
        page.locator("article").get_by_role("link", name=name, exact=True).evaluate("x => x.href")
    )


def test_links_and_images_start_at_the_spec(page, authored):
    site = authored[0]
    for path in ("reference/", "reference/ops/Blend/"):
        page.goto(site + path)
        assert target(page, "the guide") == f"{site}guide/#two-words"
        assert target(page, "the paper") == "https://example.com/paper"
    assert target(page, "the same guide") == f"{site}guide/"
    assert target(page, "the book") == "https://example.com/book"
    expect(page.get_by_alt_text("beside")).to_have_js_property("naturalWidth", 30)


def test_a_deprecation_keeps_its_list(page, authored):
    page.goto(f"{authored[0]}reference/ops/Blend/")
    expect(page.locator(".admonition li")).to_have_text(["Mix", "nothing"])
    assert target(page, "Mix") == f"{authored[0]}reference/ops/Mix/"


@pytest.mark.slow
def test_a_link_opens_a_tab(page, authored):
    for path, name in [("reference/ops/Blend/", "Java's"), ("guide/", "Java")]:
        page.goto(authored[0] + path)
        page.evaluate("localStorage.clear()")
        page.locator("article").get_by_role("link", name=name, exact=True).click()
        expect(page.locator(".tabbed-block:visible")).to_contain_text("final class Blend")


def test_formulas_are_drawn_or_reported(page, authored):
    page.goto(f"{authored[0]}reference/ops/Blend/")
    aligned, limit = page.locator("math").all()
    first, second = (x.bounding_box() for x in aligned.locator("mo").all())
    assert first["x"] == pytest.approx(second["x"], abs=1)
    assert first["y"] < second["y"]
    name, below = (x.bounding_box() for x in limit.locator("munder > *").all())
    assert name["y"] + name["height"] <= below["y"] + 1
    expect(limit).to_contain_text("y=arg")
    expect(page.locator("p code", has_text="nonsense")).to_be_visible()
    assert "opdefs/ops.yaml:18:12: warning: this formula is shown as code" in authored[1]


def test_html_loads_nothing_from_another_host(page, authored):
    page.goto(f"{authored[0]}guide/")
    assert target(page, "a badge") == "https://example.com/a.svg"
    assert target(page, "status") == "https://example.com/ci"
    assert target(page, "A film") == "https://example.com/film"
    assert target(page, "more") == f"{authored[0]}guide/readme-page/"
    expect(page.get_by_alt_text("logo")).to_have_js_property("naturalWidth", 30)
    assert "docs/guide.md:13:1: warning: https://example.com/e.js is not loaded" in authored[1]
    contents = page.locator(".md-sidebar--secondary a")
    expect(contents).to_have_text(["Two words", "a_b & {: .c}"])


@pytest.mark.parametrize(
    ("latex", "part"),
    [
        (r"\begin{split} a &= b \end{split}", "<mtable"),
        (r"\sum_{\substack{a \\ b}}", "<mtable"),
        (r"a \\ b", "<mtable"),
        (r"x \tag{1}", "(1)"),
        (r"\text{if $x$ is a_b}", "<mi>x</mi>"),
        (r"\mbox{<b>}", "&lt;b&gt;"),
    ],
)
def test_what_github_draws_is_drawn(latex, part):
    assert part in mathml(latex, display=True)


def test_a_formula_gets_no_number_link_or_style():
    assert "(1)" not in mathml(r"\begin{align} a &= b \end{align}", display=True)
    for latex in (r"\href{javascript:f()}{x}", r"\style{background:url(//e/x)}{y}", "x^"):
        with pytest.raises(FormulaError):
            mathml(latex, display=False)
