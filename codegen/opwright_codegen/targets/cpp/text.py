"""An author's text as C++ comments and string literals."""

import re
import textwrap
from collections.abc import Iterator, Sequence

WIDTH = 100

_ESCAPES = {'"': '\\"', "\\": "\\\\", "\n": "\\n", "\t": "\\t"}
# A second `?` would start a trigraph.
_NEEDS_ESCAPE = re.compile(r'[^ -~]|["\\]|(?<=\?)\?')
# Doxygen reads `@word`, `\word` and tags, except in code.
_COMMAND = re.compile(r"(`+).*?\1|([@\\](?=[A-Za-z])|<(?=[A-Za-z/!]))")
_COMMAND_START = re.compile(r"[@\\<]")
_FENCE = re.compile(r"\s*(```|~~~)")


def string_literal(text: str) -> str:
    return f'"{_NEEDS_ESCAPE.sub(_escape, text)}"'


def _escape(match: re.Match[str]) -> str:
    character = match[0]
    if character > "~" and character.isprintable():
        return character
    encoded = character.encode(errors="surrogatepass")
    return _ESCAPES.get(character) or "".join(f"\\{byte:03o}" for byte in encoded)


def doc_comment(markdown: str, indent: str = "") -> str:
    width = WIDTH - len(f"{indent}/// ")
    return "\n".join([f"{indent}/// {line}".rstrip() for line in _lines(markdown, width)])


def _lines(markdown: str, width: int) -> Iterator[str]:
    in_code = False
    for line in markdown.expandtabs(4).splitlines():
        fence = _FENCE.match(line) is not None
        in_code ^= fence
        if in_code or fence:
            yield comment_text(line)
            continue
        if _COMMAND_START.search(line):
            line = _COMMAND.sub(lambda match: f"\\{match[2]}" if match[2] else match[0], line)
        if len(line) <= width or line.lstrip().startswith("|"):
            yield comment_text(line)
            continue
        hanging = " " * (len(line) - len(line.lstrip(" *-")))
        parts = textwrap.wrap(
            line, width, subsequent_indent=hanging, break_long_words=False, break_on_hyphens=False
        )
        yield from map(comment_text, parts)


def comment_text(line: str) -> str:
    """Make one line safe after `//`, with character references that Markdown shows as written."""
    if not line.isprintable():
        line = "".join(c if c.isprintable() else f"&#{ord(c)};" for c in line)
    line = line.rstrip()
    # Either ending would join the next line to the comment.
    return f"{line[:-1]}&#{ord(line[-1])};" if line.endswith(("\\", "??/")) else line


def call(start: str, arguments: Sequence[str], end: str = "", indent: str = "") -> str:
    """`start(arguments)end` on one line if it fits, or else filled under a hanging indent."""
    line = f"{indent}{start}({', '.join(arguments)}){end}"
    if len(line) <= WIDTH or not arguments:
        return line
    lines = [f"{indent}{start}(", f"{indent}   "]
    for word in [*(f"{argument}," for argument in arguments[:-1]), f"{arguments[-1]}){end}"]:
        if len(lines[-1]) + 1 + len(word) > WIDTH and lines[-1].strip():
            lines.append(f"{indent}   ")
        lines[-1] += f" {word}"
    return "\n".join(lines)
