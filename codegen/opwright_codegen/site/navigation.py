"""The site's menu: the manual in the order that its home page lists it, then the ops by group."""

import html
import re
from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

from opwright_codegen.site.pages import Page
from opwright_codegen.site.sources import HOME, Sources
from opwright_codegen.targets.docs.pages import ops_by_group

# Every page holds the menu of its own group, so a longer one is split by letter.
LONGEST_MENU = 100
_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z])")  # where a long name may wrap


def staged_path(address: str) -> str:
    """The file from which Zensical makes the page at an address."""
    return f"{address}index.md"


def navigation(sources: Sources, pages: Sequence[Page], links: Mapping[str, str]) -> list[Any]:
    manual = _Manual([page for page in pages if not page.source.generated]).menu()
    groups = [
        {group: _ops(sources, [op.name for op in ops])}
        for group, ops in ops_by_group(sources.project).items()
    ]
    others = [x for x in pages if x.source.generated and not x.source.op]
    notes = [
        {x.title: staged_path(x.source.address)} for x in others if x.source is not sources.index
    ]
    parts: list[dict[str, Any]] = [
        {"Manual": manual},
        {"Ops": [{"All ops": staged_path(sources.index.address)}, *groups, *notes]},
    ]
    if sources.index.address == HOME:
        parts.reverse()
    parts += [{title: address} for title, address in links.items()]
    return [part for part in parts if all(part.values())]


class _Manual:
    """The home page places the pages that it lists, and a folder's page those of its folder."""

    def __init__(self, pages: Sequence[Page]) -> None:
        self._unplaced = {page.source.address: page for page in pages}
        self._home = self._unplaced.pop(HOME, None)
        contents = self._home.contents if self._home else {}
        self._listed_at_home = {address for links in contents.values() for address in links}

    def menu(self) -> list[Any]:
        menu: list[Any] = [{"Overview": staged_path(HOME)}] if self._home else []
        for heading, links in (self._home.contents if self._home else {}).items():
            listed = self._entries(links)
            menu += [{html.escape(heading): listed}] if heading and listed else listed
        rest = self._within(HOME)
        return menu + ([{"More": rest}] if rest and len(menu) > 1 else rest)

    def _entries(self, addresses: Sequence[str]) -> list[Any]:
        return [self._entry(x) for x in addresses if x in self._unplaced]

    def _entry(self, address: str) -> dict[str, Any]:
        page = self._unplaced.pop(address)
        below = self._below(address)
        listed = [x for links in page.contents.values() for x in links if x in below]
        children = self._entries(listed) + self._within(address)
        own = staged_path(address)
        return {html.escape(page.title): [{"Overview": own}, *children] if children else own}

    def _within(self, folder: str) -> list[Any]:
        """What is left in a folder. One below it that has no page is named after itself."""
        entries = []
        names = (x.removeprefix(folder).partition("/")[0] for x in self._below(folder))
        for name in sorted(set(names), key=_in_natural_order):
            address = f"{folder}{name}/"
            if address in self._unplaced:
                entries.append(self._entry(address))
            elif children := self._within(address):
                title = re.sub(r"[-_]+", " ", name)
                entries.append({html.escape(title[:1].upper() + title[1:]): children})
        return entries

    def _below(self, folder: str) -> list[str]:
        return [x for x in self._unplaced if x.startswith(folder) and x not in self._listed_at_home]


def _in_natural_order(name: str) -> list[Any]:
    """`2-more` comes before `10-last`."""
    return [int(x) if i % 2 else x for i, x in enumerate(re.split(r"([0-9]+)", name))]


def _ops(sources: Sources, names: Sequence[str]) -> list[Any]:
    def entries(names: Sequence[str]) -> list[Any]:
        return [
            {_WORD_START.sub("<wbr>", name): staged_path(sources.ops[name].address)}
            for name in names
        ]

    if len(names) <= LONGEST_MENU:
        return entries(names)
    by_letter = groupby(sorted(names, key=str.upper), lambda name: name[0].upper())
    return [{letter: entries(list(some))} for letter, some in by_letter]
