"""An extension for Zensical's Markdown that takes a page as finished HTML.

Only the headings become elements, since the table of contents is made from them.
"""

import re
from xml.etree.ElementTree import Element, SubElement

from markdown import Extension, Markdown
from markdown.preprocessors import Preprocessor
from markdown.treeprocessors import Treeprocessor

_HEADING = re.compile(r'^<(h[1-6]) id="([^"]*)">(.*)</\1>$', re.MULTILINE)


class _Take(Preprocessor):
    html = ""

    def run(self, lines: list[str]) -> list[str]:
        self.html = "\n".join(lines)
        return []


class _Give(Treeprocessor):
    def __init__(self, md: Markdown, taken: _Take) -> None:
        super().__init__(md)
        self._taken = taken

    def run(self, root: Element) -> None:
        store = self.md.htmlStash.store
        first, *rest = _HEADING.split(self._taken.html)
        root.text = store(first)
        for tag, anchor, text, after in zip(*[iter(rest)] * 4, strict=True):
            heading = SubElement(root, tag, {"id": anchor} if anchor else {})
            heading.text, heading.tail = store(text), store(after)


class _Finished(Extension):
    def extendMarkdown(self, md: Markdown) -> None:
        taken = _Take(md)
        md.preprocessors.register(taken, "take_finished", 1000)  # before any other
        md.treeprocessors.register(_Give(md, taken), "give_finished", 6)  # just before `toc`


def makeExtension() -> Extension:
    return _Finished()
