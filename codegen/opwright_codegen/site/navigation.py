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
    manual = _manual({page.source.address: page for page in pages if not page.source.generated})
    groups = [
        {group: _ops(sources, [op.name for op in ops])}
        for group, ops in ops_by_group(sources.project).items()
    ]
    parts: list[dict[str, Any]] = [
        {"Manual": manual},
        {"Ops": [{"All ops": staged_path(sources.index.address)}, *groups]},
    ]
    if sources.index.address == HOME:
        parts.reverse()
    parts += [{title: address} for title, address in links.items()]
    return [part for part in parts if all(part.values())]


def _manual(unlisted: dict[str, Page]) -> list[Any]:
    def entries(paths: Sequence[str]) -> list[Any]:
        return [
            {html.escape(unlisted.pop(x).title): staged_path(x)} for x in paths if x in unlisted
        ]

    home = unlisted.pop(HOME, None)
    menu: list[Any] = [{"Overview": staged_path(HOME)}] if home else []
    for heading, links in (home.contents if home else {}).items():
        listed = entries(links)
        menu += [{html.escape(heading): listed}] if heading and listed else listed
    rest = entries(list(unlisted))
    return menu + ([{"More": rest}] if rest and len(menu) > 1 else rest)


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
