"""Moves the links of a spec's text, which start at the spec's file, to the page that shows it."""

import functools
import os
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import quote, unquote

from opwright_codegen.model import Project
from opwright_codegen.targets.docs import text
from opwright_codegen.targets.docs.paths import INDEX, NOTATION, page_path, picture_path

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_block import StateBlock
    from markdown_it.rules_inline import StateInline

ELSEWHERE = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:|//")
_NOT_A_PATH = re.compile(r"(?!.*\.[A-Za-z]\w+$)[^/#:]*")


class _Link(NamedTuple):
    """Its places are in a text, where `[label]` runs from `start` to `middle`."""

    start: int
    middle: int
    end: int
    href: str
    title: str


class Links:
    def __init__(self, project: Project) -> None:
        self._root, self._folder = project.root, project.targets["docs"].output
        others = (x.output for name, x in project.targets.items() if name != "docs")
        self._outputs = tuple(f"{posixpath.normpath(folder)}/" for folder in others)
        names = [op.name for op in project.ops]
        self._generated = {".", INDEX, NOTATION, *map(page_path, names), *map(picture_path, names)}

    def mover(
        self, spec: str, home: str, page: str, siblings: Iterable[str] = ()
    ) -> Callable[[str], str]:
        """For texts from the file `spec` that belong on `home`, and are to stand on `page`.

        Each link gets its address in place, so it needs no definition. One that its own text does
        not define may be defined by the `siblings`.
        """
        shared: dict[str, Any] = {}
        for sibling in siblings:
            if "]:" in sibling:
                _parser().block.parse(
                    text.normalized(sibling), _parser(), {"references": shared}, []
                )

        def moved(markdown: str) -> str:
            if not ("](" in markdown or "]:" in markdown or (shared and "]" in markdown)):
                return markdown
            markdown = text.normalized(markdown)
            edits = [
                self._edit(markdown, link, spec, home, page) for link in _links(markdown, shared)
            ]
            pieces, done = [], 0
            for start, end, new in sorted(edits):
                pieces += [markdown[done:start], new]
                done = end
            return "".join(pieces) + markdown[done:]

        return moved

    def _edit(
        self, markdown: str, link: _Link, spec: str, home: str, page: str
    ) -> tuple[int, int, str]:
        path, suffix = re.split(r"(?=[?#]|$)", link.href, maxsplit=1)
        href = link.href
        if not (ELSEWHERE.match(href) or href.startswith("/")):
            origin = self._origin(unquote(path), spec, home)
            follows_a_name = re.match(r"[\w\])]", markdown[max(link.start - 1, 0) : link.start])
            is_inline = markdown[link.end - 1] == ")"
            is_call = follows_a_name and is_inline and _NOT_A_PATH.fullmatch(href)
            if is_call and not (path and self._exists(origin)):
                return link.middle, link.middle, "\\"  # as in `x[i](j)`
            if path or page != home:
                start = posixpath.dirname(f"{self._root.as_posix()}/{self._folder}/{page}")
                href = quote(posixpath.relpath(f"{self._root.as_posix()}/{origin}", start)) + suffix
        title = re.sub(r'["\\]', r"\\\g<0>", " ".join(link.title.split()))
        href = re.sub(r"[()]", r"\\\g<0>", href)
        return link.middle, link.end, f'({href} "{title}")' if title else f"({href})"

    def _origin(self, path: str, spec: str, home: str) -> str:
        """From the project's folder. A path may also start at the page, as in `SegmentSum.md`."""
        in_docs = posixpath.join(posixpath.dirname(home), path) if path else home
        from_page = posixpath.normpath(posixpath.join(self._folder, in_docs))
        if posixpath.normpath(in_docs) in self._generated:
            return from_page
        from_spec = posixpath.normpath(posixpath.join(posixpath.dirname(spec), path))
        # The answer must not depend on whether generated files have been written yet.
        is_outside = posixpath.normpath(in_docs).startswith("../")
        is_there = from_page.startswith(self._outputs) or (is_outside and self._exists(from_page))
        return from_page if is_there and not self._exists(from_spec) else from_spec

    def _exists(self, origin: str) -> bool:
        return not origin.startswith("../") and os.path.exists(self._root / origin)


def _links(markdown: str, shared: dict[str, Any]) -> Iterator[_Link]:
    """The parser gives places only within a block's text, less its indents and `>` marks.

    Those hold no bracket, so the nth bracket of that text is the nth of the block's lines.
    """
    env: dict[str, Any] = {"references": {}}
    blocks: list[Any] = []
    _parser().block.parse(markdown, _parser(), env, blocks)
    env["references"] = shared | env["references"]
    line_starts = [0, *(match.end() for match in re.finditer("\n", markdown))]
    position = 0
    for block in blocks:
        if block.type != "inline":
            continue
        position = max(position, line_starts[block.map[0]])  # a table's cells share a line
        places = {}
        for bracket in re.finditer(r"[\[\]()]", block.content):
            position = markdown.index(bracket[0], position) + 1
            places[bracket.start()] = position - 1
        env["text"], env["links"] = block.content, []
        _parser().inline.parse(block.content, _parser(), env, [])
        for link in env["links"]:
            middle, end = places[link.middle - 1] + 1, places[link.end - 1] + 1
            yield link._replace(start=places[link.start], middle=middle, end=end)


@functools.cache
def _parser() -> "MarkdownIt":
    from markdown_it import rules_block, rules_inline

    from opwright_codegen.views.formulas import spec_parser

    def reference(state: "StateBlock", first: int, end: int, silent: bool) -> bool:
        is_footnote = state.src.startswith("[^", state.bMarks[first] + state.tShift[first])
        return not is_footnote and rules_block.reference(state, first, end, silent)

    parser = spec_parser()
    parser.block.ruler.at("reference", reference)
    parser.inline.ruler.at("link", _recording(rules_inline.link, "href"))
    parser.inline.ruler.at("image", _recording(rules_inline.image, "src"))
    return parser


def _recording(
    rule: Callable[["StateInline", bool], bool], key: str
) -> Callable[["StateInline", bool], bool]:
    def recorded(state: "StateInline", silent: bool) -> bool:
        start, count = state.pos + (key == "src"), len(state.tokens)
        found = rule(state, silent)
        if found and not silent and state.src == state.env["text"]:  # and not an image's caption
            attrs = next(x.attrs for x in state.tokens[count:] if key in x.attrs)
            middle = state.md.helpers.parseLinkLabel(state, start) + 1
            link = _Link(start, middle, state.pos, str(attrs[key]), str(attrs.get("title", "")))
            state.env["links"].append(link)
        return found

    return recorded
