"""A site that its author has made their own, and the menu of their manual, in Chromium."""

import contextlib
import importlib.util
import io

import pytest

from opwright_codegen.console.diagnostics import UserError
from opwright_codegen.site import Options, build_site
from opwright_codegen.writer.trees import write_tree
from support import write_project

if importlib.util.find_spec("playwright"):
    from playwright.sync_api import expect

SPEC = """
ops:
  First: {summary: Comes first.}
  Second:
    summary: Comes second.
    description: |
      ## Pitfalls

      Beware of quicksand.
"""
SETTINGS = """
targets: [python, docs]
site:
  title: Geometry & more
  logo: art/logo.svg
  color: '#a61e4d'
  repository: https://example.com/me/geom.git
  css: docs/assets/opwright.css
  redirects:
    docs/old.md: docs/table.md#sizes
"""
FILES = {
    "LICENSE": "Free.",
    "art/logo.svg": '<svg xmlns="http://www.w3.org/2000/svg" width="30" height="30"/>',
    "docs/assets/opwright.css": "article h1 { letter-spacing: 3px !important; }",
    "docs/index.md": "# Home\n\n[License](../LICENSE)\n\n- [Guides](guides/)\n- [T](table.md)\n",
    "docs/guides/README.md": "# Guides\n",
    "docs/guides/10-last.md": '<h1 align="center">In HTML</h1>\n\n<h2>Marsh</h2>\n\nBulrushes.\n',
    "docs/guides/2-early.md": "---\ntitle: In front matter\n---\nText.\n",
    "docs/table.md": "# Table\n\n## Sizes\n\n| Sieve | Use |\n|-|-|\n| Fine | "
    + "Long words. " * 9,
}


def project(folder, settings):
    root = write_project(folder, SPEC, settings=settings)
    write_tree(root, {path: text.encode() for path, text in FILES.items()})
    return root


@pytest.fixture(scope="module")
def branded(host, tmp_path_factory):
    root = project(tmp_path_factory.mktemp("branded"), SETTINGS)
    with contextlib.redirect_stderr(io.StringIO()) as warnings:
        build_site(root, Options(host[0] / "branded", javadoc=False))
    assert not warnings.getvalue()
    return f"{host[1]}branded/"


def test_the_title_logo_color_and_stylesheet_are_the_authors(page, branded):
    page.goto(branded)
    expect(page.locator(".md-header__title")).to_contain_text("Geometry & more")
    expect(page.locator(".md-header .md-logo img")).to_have_js_property("naturalWidth", 30)
    expect(page.locator(".md-header")).to_have_css("border-top-color", "rgb(166, 30, 77)")
    expect(page.locator("article h1")).to_have_css("letter-spacing", "3px")
    expect(page.locator("link[href$='opwright/site.css']")).to_have_count(1)


def test_files_and_specs_link_to_the_repository(page, branded):
    files = "https://example.com/me/geom/blob/HEAD/"
    page.goto(branded)
    expect(page.get_by_role("link", name="License")).to_have_attribute("href", f"{files}LICENSE")
    page.goto(f"{branded}reference/ops/Second/")
    spec = page.get_by_role("link", name="Spec", exact=True)
    expect(spec).to_have_attribute("href", f"{files}opdefs/ops.yaml#L3")


def test_the_menu_has_each_title_and_keeps_a_folder_together(page, branded):
    page.goto(f"{branded}guides/")
    for title in ("In front matter", "In HTML", "Table"):
        page.locator(".md-footer__link--next").click()
        expect(page.locator("article h1")).to_contain_text(title)
        expect(page.locator("a.md-nav__link--active").first).to_contain_text(title)


def test_an_old_address_leads_to_the_new_page(page, branded):
    page.goto(f"{branded}old/")
    expect(page).to_have_url(f"{branded}table/#sizes")


def test_a_phone_shows_the_heading_of_every_column(page, branded):
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto(f"{branded}table/")
    labels = page.locator("td").evaluate_all(
        "cells => cells.map(x => getComputedStyle(x, '::before').content)"
    )
    assert "Sieve" in labels[0]
    assert "Use" in labels[1]


def test_text_under_an_authors_headings_is_found(page, branded):
    page.goto(branded)
    page.get_by_role("button", name="Search").click()
    for query, title in [("quicksand", "Second"), ("pitfalls", "Second"), ("bulrushes", "Marsh")]:
        page.get_by_role("combobox").fill(query)
        expect(page.get_by_role("option").first).to_contain_text(title)


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("color: #a61e4d", "put the color in quotes"),
        ("color: 'red; } * { display: none'", "a color"),
        ("logo: art/gone.svg", "there is no 'art/gone.svg'"),
        ("logo: LICENSE", "'LICENSE' is not an image"),
        ("css: https://example.com/a.css", "a path in the project's folder"),
        ("repository: me/geom", "a repository's page"),
        ("redirects: {docs/table.md: docs/index.md}", "still has a page at /table/"),
        ("redirects: {docs/old.md: docs/table.md#gone}", "the site has no 'docs/table.md#gone'"),
    ],
)
def test_a_wrong_setting_is_reported_at_its_line(tmp_path, setting, message):
    root = project(tmp_path, f"site:\n  {setting}\n")
    with pytest.raises(UserError, match=rf"opwright\.yaml:4:.*{message}"):
        build_site(root, Options(tmp_path / "site", javadoc=False))
