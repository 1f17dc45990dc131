"""An author's Markdown keeps its meaning inside a page, and its HTML is text."""

import re

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from opwright_codegen.targets.docs import text
from opwright_codegen.targets.docs.tables import table

GITHUB = MarkdownIt("commonmark").enable("table")
WITHOUT_HTML = MarkdownIt("commonmark", {"html": False}).enable("table")
PIECES = ["<b>", "</b>", "<!--", "-->", "<", "`", "```", "~~~", "\\", "|", "a", "1.", "&", "_"]
PIECES += [" ", "    ", "\n", "\n\n", "\r", "- ", "> ", "[", "](", ")", "]: "]
plain = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)
anything = st.lists(st.sampled_from([*PIECES, "# ", "===", "*", "/"]), max_size=12).map("".join)
many = settings(max_examples=100)


def html_in(markdown):
    tokens = [y for x in GITHUB.parse(markdown) for y in [x, *(x.children or [])]]
    return {x.content for x in tokens if x.type.startswith("html")}


@many
@given(anything)
@example("`\n<!--`")
def test_a_block_holds_no_html_and_leaves_the_page_alone(written):
    page = f"{text.block(written)}\n\n## Next\n"
    assert html_in(page) == set()
    headings = [x for x in GITHUB.parse(page) if x.tag in ("h1", "h2") and x.level == 0]
    assert [x.tag for x in headings] == ["h2", "h2"]
    assert GITHUB.render(page).endswith("<h2>Next</h2>\n")


@many
@given(plain.filter(lambda x: not re.search(r"```|~~~|-|\]|[\r\n][ >]*<", x)))
def test_a_block_reads_as_it_would_with_html_off(written):
    assert GITHUB.render(text.block(written)) == WITHOUT_HTML.render(written)


@many
@given(anything)
def test_a_cell_stays_in_its_place(written):
    markdown = table([{"A": "first", "B": text.cell(written), "C": "last"}])
    assert html_in(markdown) <= {"<br>"}
    assert GITHUB.render(markdown).endswith("<td>last</td>\n</tr>\n</tbody>\n</table>\n")


@many
@given(anything.filter(str.strip))
def test_a_summary_is_one_paragraph(written):
    markdown = text.sentence(written)
    assert [x.type for x in GITHUB.parse(markdown)][:1] == ["paragraph_open"]
    assert html_in(markdown) == set()


@given(anything.filter(str.strip))
def test_source_stays_source(written):
    (token,) = GITHUB.parse(text.fenced(written.replace("\r", ""), "cpp"))
    assert token.content.rstrip() == written.replace("\r", "").rstrip()


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("`List<T>` and <T>", "<p><code>List&lt;T&gt;</code> and &lt;T&gt;</p>"),
        ("**Bold**, */ and /*", "<p><strong>Bold</strong>, */ and /*</p>"),
        ("<https://example.com>", '<p><a href="https://example.com">https://example.com</a></p>'),
        ("Title\n===\n## Part", "<h3>Title</h3>\n<h4>Part</h4>"),
        ("```\n# <b>", "<pre><code># &lt;b&gt;\n</code></pre>"),
    ],
)
def test_blocks(written, shown):
    assert GITHUB.render(text.block(written)).strip() == shown


def test_a_cell_keeps_a_line_for_each_block():
    written = "One\nparagraph.\n\n1. first\n2. second\n\n```\nx = <y>\n```"
    assert text.cell(written) == "One paragraph. <br>1. first <br>2. second <br>`x = <y>`"
