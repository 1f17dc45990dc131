"""Teaches a Markdown parser GitHub's formulas, inside which nothing is Markdown."""

import re

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

_LATEX = r"(?:\\.|[^$`\\])+"
_INLINE = re.compile(
    rf"""
    \$`(?P<quoted>[^`]+)`\$
    | \$\$(?P<displayed>(?:\\.|\$(?!\$)|[^$`\\])+)\$\$
    | (?<!\d)\$(?!\s)(?P<plain>{_LATEX})(?<!\s)\$(?!\d)  # prices are text
    """,
    re.VERBOSE | re.DOTALL,
)


def spec_parser() -> MarkdownIt:
    """A new parser of the Markdown in specs, where HTML is text."""
    return MarkdownIt("commonmark", {"html": False}).enable("table").use(formulas)


def formulas(parser: MarkdownIt) -> None:
    """Adds `formula` and `formula_block` tokens. The markup of a displayed one is `$$`."""
    parser.inline.ruler.before("escape", "formula", _inline)
    interrupts = ["paragraph", "reference", "blockquote", "list"]
    parser.block.ruler.before("table", "formula_block", _block, {"alt": interrupts})


def is_formula_block(token: Token) -> bool:
    is_fenced = token.type == "fence" and token.info.strip() == "math"
    return is_fenced or token.type == "formula_block"


def _inline(state: StateInline, silent: bool) -> bool:
    match = _INLINE.match(state.src, state.pos, state.posMax)
    if match:
        if not silent:
            token = state.push("formula", "math", 0)
            token.content = match["quoted"] or match["displayed"] or match["plain"]
            token.markup = "$$" if match["displayed"] else "$"
        state.pos = match.end()
    return bool(match)


def _block(state: StateBlock, first: int, end: int, silent: bool) -> bool:
    """Lines such as `=` and `- b` would otherwise make a heading or a list of a formula."""

    def line(number: int) -> str:
        return state.src[state.bMarks[number] + state.tShift[number] : state.eMarks[number]]

    if state.is_code_block(first) or not line(first).startswith("$$"):
        return False
    lines = [line(first)[2:]]
    while "$$" not in lines[-1]:
        number = first + len(lines)
        if number >= end or state.isEmpty(number) or state.sCount[number] < state.blkIndent:
            return False
        lines.append(line(number))
    latex, _, rest = "\n".join(lines).partition("$$")
    if rest.strip() or not latex.strip():
        return False
    if not silent:
        state.line = first + len(lines)
        token = state.push("formula_block", "math", 0)
        token.content, token.markup, token.map = latex.strip(), "$$", [first, state.line]
    return True
