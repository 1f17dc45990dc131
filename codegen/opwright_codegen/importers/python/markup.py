"""Turns the reStructuredText that docstrings commonly use into Markdown."""

import re
import textwrap
from collections.abc import Iterator

_INLINE = re.compile(
    r"""
    ``(?P<code>[^`]+)``
    | :math:`(?P<math>[^`]+)`
    | (?::[\w:]+:)?`(?P<label>[^`<]+?)\s*<(?P<target>[^`>]+)>`_{0,2}
    | (?::[\w:]+:)?`~?(?P<name>[^`]+)`_{0,2}
    | (?P<citation>\[\w+\])_
    """,
    re.VERBOSE,
)
_DIRECTIVE = re.compile(r"\.\. +(?:(?P<kind>[\w-]+) ?::|(?P<citation>\[\w+\]))? *(?P<rest>.*)")
_TABLE = re.compile(r"=+( +=+)+$|\+[-=+]+\+$")
_LEADS = {"versionadded": "Added in", "versionchanged": "Changed in", "seealso": "See also:"}
_LEADS |= {"deprecated": "Deprecated since", "note": "Note:", "warning": "Warning:"}


def markdown(text: str) -> str:
    return "\n\n".join(filter(None, _blocks(textwrap.dedent(text).strip("\n").split("\n"))))


def _blocks(lines: list[str]) -> Iterator[str]:
    at = 0
    is_literal = False  # the last paragraph ended with `::`
    while at < len(lines):
        line, start = lines[at], at
        if not line.strip():
            at += 1
            continue
        if line.startswith("```"):
            at = next((i + 1 for i in range(at + 1, len(lines)) if "```" in lines[i]), len(lines))
            yield "\n".join(lines[start:at])
        elif directive := _DIRECTIVE.fullmatch(line):
            at = _end_of_indented(lines, at + 1)
            yield _directive(directive, textwrap.dedent("\n".join(lines[start + 1 : at])))
        elif line[0].isspace():
            at = _end_of_indented(lines, at)
            body = "\n".join(lines[start:at])
            yield _fenced(body) if is_literal else markdown(body)
        else:
            ends = (
                i
                for i in range(at + 1, len(lines))
                if lines[i][:3].strip() == ".." or not lines[i].strip()
            )
            at = next(ends, len(lines))
            yield _paragraph(lines[start:at])
        is_literal = lines[at - 1].endswith("::")


def _end_of_indented(lines: list[str], start: int) -> int:
    return next((i for i in range(start, len(lines)) if lines[i][:1].strip()), len(lines))


def _paragraph(lines: list[str]) -> str:
    text = "\n".join(lines)
    if text.startswith(">>>") or any(_TABLE.match(line.strip()) for line in lines):
        return _fenced(text)
    return _INLINE.sub(_inline, re.sub(r"(?:(?<=\S)(:)|\s*:):$", r"\1", text))


def _directive(directive: re.Match[str], body: str) -> str:
    kind, rest = directive["kind"], directive["rest"]
    if directive["citation"]:
        return markdown(f"{directive['citation']} {rest}\n{body}")
    if kind == "math":
        formula = re.sub(r"(?m)^:\w+:.*\n", "", f"{rest}\n{body}").strip()
        rows = re.sub(r"\n\s*\n", r" \\\\\n", formula)
        is_aligned = "\\begin" not in rows and ("&" in rows or "\\\\" in rows)
        return (
            f"$$\n\\begin{{aligned}}\n{rows}\n\\end{{aligned}}\n$$"
            if is_aligned
            else f"$$\n{rows}\n$$"
        )
    if kind in _LEADS:
        stop = "." * (rest[:1].isdigit() and " " not in rest)
        return markdown(f"{_LEADS[kind]} {rest}{stop}".strip() + "\n" + body.lstrip("\n"))
    if kind in ("code", "code-block"):
        return _fenced(body)
    return markdown(body) if kind and kind not in ("plot", "image", "figure") else ""


def _fenced(text: str) -> str:
    fence = "~~~" if "```" in text else "```"
    return "\n".join([f"{fence}text", textwrap.dedent(text).strip("\n"), fence])


def _inline(match: re.Match[str]) -> str:
    if match["math"]:
        return f"${' '.join(match['math'].split())}$"
    if match["label"]:
        is_link = match["target"].startswith(("http://", "https://"))
        return f"[{match['label']}]({match['target']})" if is_link else match["label"]
    return match["citation"] or f"`{match['code'] or match['name']}`"
