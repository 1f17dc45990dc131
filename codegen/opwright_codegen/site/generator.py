"""Runs Zensical on finished pages, in a folder of its own."""

import html
import re
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml

from opwright_codegen.diagnostics import UserError
from opwright_codegen.site import search
from opwright_codegen.site.navigation import LONGEST_MENU
from opwright_codegen.site.pages import Page
from opwright_codegen.site.sources import Sources
from opwright_codegen.trees import read_tree, write_tree

_STYLE = "assets/opwright.css"
_FEATURES = [
    "content.code.copy",
    "content.tabs.link",
    "navigation.prune",
    "navigation.tabs",
    "navigation.top",
]


def run(
    sources: Sources, pages: Sequence[Page], menu: list[Any], url: str | None
) -> dict[str, bytes]:
    """Every file of the site, by its path."""
    files = {x.path: x.data for x in sources.by_origin.values() if not x.is_page}
    files[_STYLE] = Path(__file__).with_name("style.css").read_bytes()
    files |= {page.source.path: _staged(page, sources).encode() for page in pages}
    with tempfile.TemporaryDirectory(prefix="opwright-") as scratch:
        write_tree(Path(scratch, "docs"), files)
        configuration = Path(scratch, "mkdocs.yml")
        configuration.write_text(yaml.safe_dump(_configuration(sources, menu, url)), "utf-8")
        done = subprocess.run(
            [sys.executable, "-P", "-m", "zensical", "build", "--strict", "-f", configuration],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        )
        if done.returncode:
            raise UserError(f"{_without_colour(done.stdout).rstrip()}\nerror: Zensical failed")
        site = read_tree(Path(scratch, "site"))
    site[search.INDEX] = search.with_one_entry_per_op(site[search.INDEX], sources)
    if url is None:
        del site["404.html"]  # it is served at any depth, so its links need the site's address
    return site


def _without_colour(text: str) -> str:
    return re.sub(r"\x1b\[[0-9;]*m", "", text)


def _staged(page: Page, sources: Sources) -> str:
    meta: dict[str, Any] = {"title": html.escape(page.title)}
    if page.source.generated and page.source is not sources.index:
        meta["hide"] = ["toc"]  # the tables need the room more
    return f"---\n{yaml.safe_dump(meta)}---\n{page.html}"


def _configuration(sources: Sources, menu: list[Any], url: str | None) -> dict[str, Any]:
    project = sources.project
    unfolded = ["navigation.sections"] if len(project.ops) <= LONGEST_MENU else []
    return {
        "site_name": project.name,
        "site_description": project.description,
        "site_url": url,
        "nav": menu,
        "extra_css": [_STYLE],
        "validation": False,  # the links are checked already, and it would take `x[i](j)` for one
        "plugins": [{"search": {"separator": search.SEPARATOR}}],
        "theme": {
            "font": False,  # they would come from another host
            "features": _FEATURES + unfolded,
            "palette": [
                _palette("light", "default", "lucide/sun", "Switch to dark mode"),
                _palette("dark", "slate", "lucide/moon", "Switch to light mode"),
            ],
        },
        "markdown_extensions": [{"toc": {"permalink": True}}, "opwright_codegen.site.finished"],
    }


def _palette(preference: str, scheme: str, icon: str, action: str) -> dict[str, Any]:
    return {
        "media": f"(prefers-color-scheme: {preference})",
        "scheme": scheme,
        "toggle": {"icon": icon, "name": action},
    }
