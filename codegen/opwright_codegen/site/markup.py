"""GitHub's Markdown, rendered as the HTML that Zensical's theme styles."""

import functools
import html
import re
from collections.abc import Sequence
from typing import Any
from xml.etree import ElementTree

import pygments
from latex2mathml.converter import convert_to_element
from markdown_it import MarkdownIt
from markdown_it.token import Token
from mdit_py_plugins.anchors import anchors_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.gfm import gfm_plugin
from pygments.formatters.html import HtmlFormatter
from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name
from pygments.util import ClassNotFound

_ADMONITIONS = {"IMPORTANT": "info", "CAUTION": "danger"}
_FORMATTER: "HtmlFormatter[str]" = HtmlFormatter(nowrap=True)


def parser() -> MarkdownIt:
    markdown = MarkdownIt("commonmark").use(gfm_plugin, front_matter=True)
    markdown.options["strikethrough_single_tilde"] = False  # `~5` means about five
    markdown.use(anchors_plugin, max_level=6)
    markdown.use(
        dollarmath_plugin,
        allow_labels=False,
        allow_space=False,
        allow_digits=False,  # so that prices are text
        allow_blank_lines=False,
        double_inline=True,
    )
    for kind in ("math_inline", "math_inline_double", "math_block"):
        markdown.add_render_rule(kind, _math)
    for kind in ("fence", "code_block"):
        markdown.add_render_rule(kind, _code)
    markdown.add_render_rule("alert_open", _alert)
    markdown.add_render_rule("alert_title_open", lambda *_: '<p class="admonition-title">')
    return markdown


def formula(latex: str, display: bool) -> str:
    """MathML, which browsers draw by themselves. What is not LaTeX is shown as code."""
    try:
        root = convert_to_element(latex, display="block" if display else "inline")
    except Exception:  # the converter has no common base for its errors
        return f"<code>{html.escape(latex)}</code>"
    for element in root.iter():
        # The converter writes entities and leaves `\text{<b>}` as it is, so escape afresh.
        element.text = element.text and html.unescape(element.text)
        for name in ("href", "style", "class", "id"):
            element.attrib.pop(name, None)
    return ElementTree.tostring(root, encoding="unicode", short_empty_elements=False)


def _math(renderer: Any, tokens: Sequence[Token], i: int, *_: Any) -> str:
    # GitHub also takes $`x`$, and decodes the `&lt;` that keeps `a<b` from being a tag.
    latex = tokens[i].content.strip().strip("`").replace("&lt;", "<").replace(r"\*", "*")
    return formula(latex, display=tokens[i].type != "math_inline")


def _code(renderer: Any, tokens: Sequence[Token], i: int, options: Any, env: Any) -> str:
    language, _, rest = tokens[i].info.strip().partition(" ")
    source = tokens[i].content
    if language == "math":
        return formula(source, display=True)
    title = re.search(r'title="([^"]*)"', rest)
    caption = f'<span class="filename">{html.escape(title[1])}</span>' if title else ""
    body = pygments.highlight(source, _lexer(language), _FORMATTER)
    # Examples name other ops, and would bury an op's own page among the results of a search.
    search = " data-search-exclude" if env["generated"] else ""
    return f'<div class="highlight"{search}>{caption}<pre><code>{body}</code></pre></div>\n'


@functools.cache
def _lexer(language: str) -> Lexer:
    try:
        return get_lexer_by_name(language, stripnl=False)
    except ClassNotFound:
        return _lexer("text")


def _alert(renderer: Any, tokens: Sequence[Token], i: int, *_: Any) -> str:
    kind = tokens[i].info
    return f'<div class="admonition {_ADMONITIONS.get(kind, kind.lower())}">\n'
