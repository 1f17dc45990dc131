"""Runs Zensical on finished pages, in a folder of its own."""

import html
import re
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

import yaml

from opwright_codegen.console.diagnostics import UserError
from opwright_codegen.site import repository
from opwright_codegen.site.branding import Branding
from opwright_codegen.site.navigation import LONGEST_MENU, staged_path
from opwright_codegen.site.pages import Page
from opwright_codegen.site.sources import Sources
from opwright_codegen.writer.trees import read_tree, write_tree

_THEME = Path(__file__).with_name("theme")
_FEATURES = [
    "content.code.copy",
    "content.tabs.link",
    "navigation.footer",
    "navigation.prune",
    "navigation.tabs",
    "navigation.top",
]


def run(
    sources: Sources, pages: Sequence[Page], menu: list[Any], branding: Branding, url: str | None
) -> dict[str, bytes]:
    """The pages and the theme's files, by their paths in the site."""
    staged = {staged_path(page.source.address): _staged(page).encode() for page in pages}
    with tempfile.TemporaryDirectory(prefix="opwright-") as scratch:
        write_tree(Path(scratch, "docs"), staged)
        write_tree(Path(scratch, "theme"), read_tree(_THEME))
        configuration = Path(scratch, "mkdocs.yml")
        settings = _configuration(sources, menu, branding, url)
        configuration.write_text(yaml.safe_dump(settings), "utf-8")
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
    del site["search.json"]
    if url is None:
        del site["404.html"]  # it is served at any depth, so its links need the site's address
    return site


def _without_colour(text: str) -> str:
    return re.sub(r"\x1b\[[0-9;]*m", "", text)


def _staged(page: Page) -> str:
    """The theme prints the HTML from the front matter. The body gives only its headings."""
    meta: dict[str, Any] = {"title": html.escape(page.title), "html": page.html}
    headings = [
        f'{"#" * x.level} {_entities(x.title)} {{: id="{x.anchor}" }}\n\n'
        for x in page.sections
        if x.anchor
    ]
    dumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
    front_matter = yaml.dump(meta, Dumper=dumper, default_style='"', width=2**30)
    return f"---\n{front_matter}---\n{''.join(headings)}"


def _entities(text: str) -> str:
    return re.sub(r"[^\w ]|_", lambda match: f"&#{ord(match[0])};", text)


def _configuration(
    sources: Sources, menu: list[Any], branding: Branding, url: str | None
) -> dict[str, Any]:
    project = sources.project
    unfolded = ["navigation.sections"] if len(project.ops) <= LONGEST_MENU else []
    logo = quote(branding.logo or "")
    colored = ["assets/opwright/color.css"] if branding.color else []
    return {
        "site_name": html.escape(branding.title),
        "site_description": project.description,
        "site_url": url,
        "repo_url": branding.repository or None,
        "repo_name": repository.name_of(branding.repository),
        "nav": menu,
        "extra": {"color": branding.color},
        "extra_css": ["assets/opwright/site.css", *colored, *map(quote, branding.stylesheets)],
        "extra_javascript": ["assets/opwright/site.js", "assets/opwright/search.js"],
        "validation": False,  # the links are checked already
        "theme": {
            "custom_dir": "theme",
            "font": False,  # they would come from another host
            **({"logo": logo, "favicon": logo} if logo else {}),
            "features": _FEATURES + unfolded,
            "palette": [
                _palette("light", "default", "lucide/sun", "Switch to dark mode"),
                _palette("dark", "slate", "lucide/moon", "Switch to light mode"),
            ],
        },
        "markdown_extensions": ["attr_list", "toc"],
    }


def _palette(preference: str, scheme: str, icon: str, action: str) -> dict[str, Any]:
    return {
        "media": f"(prefers-color-scheme: {preference})",
        "scheme": scheme,
        "toggle": {"icon": icon, "name": action},
    }
