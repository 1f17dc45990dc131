"""Puts an author's Markdown into a page, where it can neither be HTML nor disturb what follows."""

import functools
import re
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

# What Markdown would swallow: the start of a tag, and the star of `/*` or `*/`. A backslash takes
# the next character with it, so what is already escaped stays so.
_HAZARD = re.compile(r"\\.|(<(?=[A-Za-z/!?])|(?<!\*)\*(?=/)|(?<=/)\*(?!\*))")
_ESCAPES = {"<": "&lt;", "*": r"\*"}
_AUTOLINK = re.compile(r"<([A-Za-z][\w+.-]{1,31}:[^\s<>]*|[\w.+-]+@[A-Za-z0-9.-]+)>", re.ASCII)
_STRUCTURE = re.compile(r"```|~~~|#|\$\$|^[ >]*(=+|-+)[ \t]*$", re.MULTILINE)
_PLAIN_LINES = re.compile(r"[^\W\d].*(\n[^\W\d].*)*")
_LATEX_COMMENT = re.compile(r"(?<!\\)%.*")
_DEEPEST_HEADING = 6


@functools.cache
def _parser() -> "MarkdownIt":
    from opwright_codegen.views.formulas import (
        spec_parser,  # slow to import, and most text is plain
    )

    return spec_parser()


def block(text: str, heading_level: int = 3) -> str:
    """Text that stands on lines of its own. Its headings start at `heading_level`."""
    text = normalized(text)
    if _STRUCTURE.search(text):
        text = _contained(text, heading_level)
    return _escaped(text, lambda marked: _parser().parse(marked))


def quoted(lead: str, text: str) -> str:
    """The lines of a block quote. A first paragraph continues `lead`."""
    text = block(text)
    is_running = _PLAIN_LINES.fullmatch(text) or [x.type for x in _blocks(text)[:1]] == [
        "paragraph_open"
    ]
    whole = f"{lead} {text}" if is_running and "]:" not in text else f"{lead}\n\n{text}"
    return "\n".join(f"> {line}" if line else ">" for line in whole.split("\n"))


@functools.lru_cache(maxsize=4096)
def cell(text: str) -> str:
    """Text for a cell of a table, which has one line and so no blocks."""
    text = normalized(text)
    is_plain = _PLAIN_LINES.fullmatch(text) and "$$" not in text
    lines = [text.replace("\n", " ")] if is_plain else _flattened(text)
    return " <br>".join(inline("\n".join(lines)).split("\n"))


def inline(text: str) -> str:
    """Text that continues a line."""
    return _escaped(text, lambda marked: _parser().parseInline(marked))


def sentence(text: str) -> str:
    """One line that must be a paragraph, whatever it starts with."""
    text = inline(" ".join(text.split()))
    text = re.sub(r"^(\d+)([.)])(?= |$)", r"\1\\\2", text)
    text = re.sub(r"^`{3,}(?=[^`]*$)", lambda match: match[0].replace("`", r"\`"), text)
    return re.sub(r"^(?=[#>~+-]|\* |[*_ ]+$|\[[^\]]*\]:)", r"\\", text)


def name(text: str) -> str:
    """An identifier outside a code span, where underscores could be emphasis."""
    return re.sub(r"(?<![A-Za-z0-9])_|_(?![A-Za-z0-9])", r"\\_", text)


def code(text: str) -> str:
    text = text.replace("\n", " ")
    ticks = "`" * (_longest_ticks(text) + 1)
    pad = " " if len(ticks) > 1 else ""
    return f"{ticks}{pad}{text}{pad}{ticks}"


def fenced(source: str, lexer: str) -> str:
    fence = "`" * max(3, _longest_ticks(source) + 1)
    return f"{fence}{lexer}\n{source.rstrip()}\n{fence}"


def _longest_ticks(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0) if "`" in text else 0


def normalized(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\0", "\ufffd")


def _escaped(text: str, parse: Callable[[str], "list[Token]"]) -> str:
    """Escape the hazards that stand in prose. In code they are harmless, and an escape would show.

    The parser gives no positions, so each hazard is numbered and looked for among the tokens.
    """
    if "<" not in text and "/" not in text:
        return text
    hazards = {
        match.start()
        for match in _HAZARD.finditer(text)
        if match[1] and not _AUTOLINK.match(text, match.start())
    }

    def replaced(replacement: Callable[[int, str], str]) -> str:
        return _HAZARD.sub(
            lambda m: replacement(m.start(), m[0]) if m.start() in hazards else m[0], text
        )

    if hazards and re.search(r"`|~~~|    |\t", text):
        marked = replaced(lambda position, _: f"&\U0010fffd{position};")
        tokens = parse(marked)
        # A tag that starts a line ends a code span early, so there it is still a hazard.
        leading = {match.end() for match in re.finditer(r"(?m)^[ \t>]*(?=<)", text)}
        hazards -= _marks_in(tokens, "code_inline") - leading
        hazards -= _marks_in(tokens, "code_block", "fence")
    return replaced(lambda _, character: _ESCAPES[character])


def _marks_in(tokens: "list[Token]", *kinds: str) -> set[int]:
    return {
        int(position)
        for parent in tokens
        for token in [parent, *(parent.children or [])]
        if token.type in kinds
        for position in re.findall("\U0010fffd([0-9]{1,10});", token.content)
    }


def _blocks(text: str) -> "list[Token]":
    """The block tokens alone, which is several times as quick as a full parse."""
    tokens: list[Token] = []
    _parser().block.parse(text, _parser(), {}, tokens)
    return tokens


def _contained(text: str, heading_level: int) -> str:
    """Put the text's headings below the page's own, and close a fence that it leaves open.

    A formula becomes a fence, in which GitHub cannot take a line for Markdown.
    """
    lines = text.split("\n")
    tokens = _blocks(f"{text}\n\nend")  # an open fence swallows this last paragraph
    if tokens[-1].type == "fence":
        lines.append(tokens[-1].markup)
    outermost = [(i, x) for i, x in enumerate(tokens) if x.level == 0]
    levels = [int(x.tag[1]) for _, x in outermost if x.type == "heading_open"]
    shift = heading_level - min(levels, default=heading_level)
    for i, token in reversed(outermost):
        start, stop = token.map or (0, 0)
        if token.type == "heading_open":
            level = min(int(token.tag[1]) + shift, _DEEPEST_HEADING)
            lines[start:stop] = ["#" * level + " " + tokens[i + 1].content.replace("\n", " ")]
        elif token.type == "formula_block":
            lines[start:stop] = [fenced(token.content, "math")]
    return "\n".join(lines)


def _flattened(text: str) -> Iterator[str]:
    """A line for each paragraph, list item, table row and line of code."""
    from opwright_codegen.views.formulas import is_formula_block

    prefix, cells = "", None
    for token in _blocks(text):
        if token.type == "list_item_open":
            prefix = f"{token.info}{token.markup} " if token.info else "• "
        elif token.type == "tr_open":
            cells = list[str]()
        elif token.type == "tr_close":
            yield " | ".join(cells or [])
            cells = None
        elif token.type == "inline" and cells is not None:
            cells.append(token.content)
        elif token.type == "inline":
            yield prefix + re.sub(r"\s*\n\s*", " ", token.content)
            prefix = ""
        elif is_formula_block(token):
            yield f"{prefix}$${' '.join(_LATEX_COMMENT.sub('', token.content).split())}$$"
            prefix = ""
        elif token.type in ("fence", "code_block"):
            yield from (code(line) for line in token.content.split("\n") if line.strip())
