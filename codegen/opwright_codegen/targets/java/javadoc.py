"""Markdown as Javadoc that doclint accepts, and in which an author's text stays text."""

import functools
import re
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING

from opwright_codegen.targets.java.text import WIDTH, ascii_only

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "@": "&#64;"})
_CODE_SPAN = re.compile(r"(?<![`\\])`([^`\s](?:[^`\n]*[^`\s])?)`(?!`)")
# Anything that Markdown might read as more than a paragraph's text.
_MARKUP = re.compile(
    r"[`\\$|\0]|\*(?! )|(?<! )\*|(?<![^\W_])_|_(?![^\W_])|\][(:]|<[^\s<]*[:@]|&#?\w+;| $|[^\S \n]"
    r"|^(?:[-+#>=~ ]|\d+[.)])",
    re.MULTILINE,
)
_UNSAFE_IN_TAG = re.compile(r"[{}@\\]|\*/|^\s|^$")
# java.net.URI, which doclint asks, refuses some of what browsers take.
_LINK = re.compile(
    r"https?://[\w.-]+(:\d+)?([/?](?:[\w.~!$&'()+,;=:/?-]|%[\da-fA-F]{2})*)?(#[\w.~=:/-]*)?", re.A
)
_WORD_IN_CODE = re.compile(r"<a .*?</a>|\{@code (\w+)\}")
_PREFORMATTED = re.compile(r"(<pre>.*?</pre>)", re.DOTALL)
_STARTS_ESCAPE = re.compile(r"\\(?=u|[^\n -~])")


@functools.lru_cache(maxsize=4096)
def html(markdown: str) -> str:
    """Blocks are separated by empty lines. A first paragraph has no `<p>`, as is Java's custom."""
    markdown = markdown.strip("\n")
    # Most texts are plain, and the parser is slow even to import.
    if _MARKUP.search(_CODE_SPAN.sub(".", markdown)):
        return parsed_html(markdown)
    return "\n\n<p>".join(map(plain_html, re.split(r"\n\n+", markdown)))


def inline_html(markdown: str) -> str:
    """One sentence, whatever it starts with."""
    if _MARKUP.search(_CODE_SPAN.sub(".", markdown)):
        return _render(_parser().parseInline(markdown))
    return plain_html(markdown)


def with_links(html: str, class_of: Callable[[str], str | None]) -> str:
    """Turn each word in code that `class_of` knows into a link to that class."""

    def linked(match: re.Match[str]) -> str:
        target = match[1] and class_of(match[1])
        return f"{{@link {target}}}" if target else match[0]

    return _WORD_IN_CODE.sub(linked, html)


def plain_html(text: str) -> str:
    """Text whose only markup is code spans."""
    parts = _CODE_SPAN.split(text.replace("\n", " "))
    return "".join(code(x) if i % 2 else x.translate(_ENTITIES) for i, x in enumerate(parts))


def parsed_html(markdown: str) -> str:
    return _render(_parser().parse(markdown)).strip().removeprefix("<p>")


def code(text: str) -> str:
    if _UNSAFE_IN_TAG.search(text):
        return _element("code", text.translate(_ENTITIES))
    return f"{{@code {text}}}"


def comment(body: str, tags: Sequence[str] = (), indent: int = 2) -> str:
    """Lay out HTML and block tags as a comment, without the indent that it is to get."""
    room = WIDTH - indent - len(" * ")
    lines = list(_wrapped(body, room, ""))
    if not tags and len(lines) == 1 and len(lines[0]) <= room - len("* */"):
        return f"/** {lines[0]} */"
    if lines and tags:
        lines.append("")
    for tag in tags:
        lines += _wrapped(tag, room, "    ")
    return "/**\n" + "".join(f" * {line}".rstrip() + "\n" for line in lines) + " */"


@functools.lru_cache(maxsize=4096)
def _wrapped(text: str, room: int, hang: str) -> tuple[str, ...]:
    text = ascii_only(_STARTS_ESCAPE.sub("&#92;", text).replace("*/", "*&#47;"))
    lines: list[str] = []
    for i, part in enumerate(_PREFORMATTED.split(text)):
        for line in part.removesuffix("\n").split("\n")[bool(i and part[:1] == "\n") :]:
            if i % 2:
                lines.append(line)
            elif part:
                fitting = [line] if len(line) <= room else _filler(room - len(hang)).findall(line)
                for piece in fitting:
                    lines.append(hang + piece if lines else piece)
    return tuple(lines)


@functools.cache
def _filler(room: int) -> re.Pattern[str]:
    return re.compile(rf"\S(?:.{{0,{room - 2}}}\S)?(?<!\{{@code)(?<!\{{@link)(?= |$)|\S+")


@functools.cache
def _parser() -> "MarkdownIt":
    from opwright_codegen.views.formulas import spec_parser

    return spec_parser()


def _render(tokens: Iterable["Token"]) -> str:
    opened: list[Token] = []
    contents: list[list[str]] = [[]]
    for token in tokens:
        if token.nesting > 0:
            opened.append(token)
            contents.append([])
        elif token.nesting < 0:
            start, inner = opened.pop(), "".join(contents.pop())
            contents[-1].append(_container(start, inner, opened))
        else:
            contents[-1].append(_leaf(token))
    return "".join(contents[0])


def _leaf(token: "Token") -> str:
    match token.type:
        case "inline":
            return _render(token.children or ())
        case "image":
            return token.content.translate(_ENTITIES)
        case "code_inline":
            return code(token.content)
        case "formula":
            return code(" ".join(token.content.split()))
        case "formula_block" | "fence" | "code_block" if token.content.strip():
            return f"<pre>\n{token.content.rstrip().expandtabs(4).translate(_ENTITIES)}\n</pre>\n\n"
        case "softbreak":
            return " "
        case "hardbreak":
            return "<br>"
        case "hr":
            return "<hr>\n\n"
    return token.content.translate(_ENTITIES)


def _container(start: "Token", inner: str, around: Sequence["Token"]) -> str:
    tag = start.tag
    match tag:
        case "p" if start.hidden or not inner.strip():
            return inner + "\n"
        case "p":
            return f"<p>{inner}\n\n"
        case "em" | "strong" | "a" if any(outer.tag == tag for outer in around):
            return inner
        case "em" | "strong":
            return _element(tag, inner)
        case "a":
            address = str(start.attrs["href"])
            if address.isidentifier():  # as in `x[i](j)`
                return f"[{inner}]({address})"
            if not _LINK.fullmatch(address):
                return inner
            return _element("a", inner, f' href="{address.translate(_ENTITIES)}"')
        case "li" | "th" | "td":
            return _element(tag, inner.strip().removeprefix("<p>")) + "\n"
        case "table":
            inner = f'<caption style="display:none">Table</caption>\n{inner}'
        case "h1" | "h2" | "h3" | "h4" | "h5" | "h6":
            # Real headings must continue the levels of the page, which differ from place to place.
            return f"<p>{_element('b', inner)}\n\n"
    first = f' start="{start.attrs["start"]}"' if "start" in start.attrs else ""
    ending = "\n" if tag in ("tr", "thead", "tbody") else "\n\n"
    return _element(tag, f"\n{inner.strip()}\n", first) + ending


def _element(tag: str, inner: str, attributes: str = "") -> str:
    """doclint warns of an empty element."""
    return f"<{tag}{attributes}>{inner if inner.strip() else '&nbsp;'}</{tag}>"
