"""`opwright docs`: the files that it writes, and those that it leaves alone."""

import os
import re
import signal
import subprocess
import sys
import urllib.error
import urllib.request
from html import unescape
from urllib.parse import quote, unquote, urldefrag, urljoin

import pytest

from opwright_codegen import cli, pipeline
from opwright_codegen.console.diagnostics import UserError
from opwright_codegen.site import Options, build_site
from opwright_codegen.site.sources import collect
from support import ROOT, require_tool, write_project

SPEC = "ops:\n  Noop:\n    summary: Does nothing.\n"


def project_with(folder, files, spec=SPEC, settings="targets: [python, docs]\n"):
    write_project(folder, spec, settings=settings)
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text, encoding="utf-8")
    return folder


def broken_links(folder, address):
    """Follows every link of the finished HTML, without the build's own checks."""
    texts = {
        address + quote(path.relative_to(folder).as_posix()): path.read_text(encoding="utf-8")
        for path in folder.rglob("*.html")
    }
    anchors = {unquote(url): set(re.findall(r' id="([^"]*)"', text)) for url, text in texts.items()}
    broken = set()
    for url, text in texts.items():
        if "/javadoc/" in url:
            continue
        for tag, link in set(re.findall(r'<(\w+)[^<>]* (?:href|src)="([^"]*)"', text)):
            target, fragment = map(unquote, urldefrag(urljoin(url, unescape(link))))
            target += "index.html" * target.endswith("/")
            if not target.startswith(address):
                fine = tag == "a" and link.startswith("https://")
            else:
                exists = (folder / target.removeprefix(address)).is_file()
                fine = exists and (not fragment or fragment in anchors[target])
            if not fine:
                broken.add((url, link))
    return broken


@pytest.mark.parametrize(
    "name", ["library", "awkward", pytest.param("library_with_javadoc", marks=pytest.mark.slow)]
)
def test_no_link_is_broken_and_nothing_comes_from_another_host(name, request):
    assert broken_links(*request.getfixturevalue(name)) == set()


def test_a_manual_joins_the_reference(tmp_path):
    files = {
        "docs/README.md": "# Home\n\n## Start\n\n- [Zebra](zebra.md#two-words)\n- [A](more/a.md)\n",
        "docs/zebra.md": (
            "# Zebra <b>\n\n## Two words\n\n[op](../generated/docs/ops/Noop.md#usage), `Noop`, "
            "[spec](../opdefs/ops.yaml#L2), [root](/opwright.yaml), ![logo](../logo.svg)\n"
        ),
        "docs/more/a.md": "# Aardvark\n\n[data](<my data.csv>) and [home](..)\n",
        "docs/more/my data.csv": "1,2\n",
        "docs/reference.md": '# Not listed\n\n<a href="zebra.md"><img src="../logo.svg"></a>',
        "docs/.#zebra.md": "[an editor's lock](nowhere.md)",
        "logo.svg": "<svg/>",
    }
    site = tmp_path / "site"
    project = project_with(tmp_path, files, settings="targets: [python]\n")
    build_site(project, Options(site, source_url="https://example.com/src/"))

    assert broken_links(site, "http://host/sub/") == set()
    zebra = (site / "zebra/index.html").read_text(encoding="utf-8")
    assert zebra.count('href="../reference/ops/Noop/') == 2
    assert 'href="https://example.com/src/opdefs/ops.yaml#L2"' in zebra
    assert 'href="https://example.com/src/opwright.yaml"' in zebra
    menu = zebra[zebra.index("md-nav--primary") : zebra.index("<article")]
    order = ["Overview", "Start", "Zebra", "Aardvark", "More", "Not listed"]
    assert sorted(order, key=menu.index) == order
    assert not (project / "generated").exists()


@pytest.mark.slow
def test_odd_names_and_headings(tmp_path):
    names = ["my page.md", "c#.md", "100%.md", "ü/README.md", "Up.MD", "_x.md", "assets.md"]
    files = {f"docs/{name}": "#\n## ???\n## Größe 合計\n" for name in names}
    links = "".join(f"- [x]({quote(name)}#größe-合計)\r\n" for name in names)
    files["docs/index.md"] = f"\ufeff# 🎉\r\n{links}\n---\n\x07 {{{{ 7 * 7 }}}} [me](index.md)"
    build_site(project_with(tmp_path, files), Options(tmp_path / "site"))
    assert broken_links(tmp_path / "site", "http://host/sub/") == set()
    assert "{{ 7 * 7 }}" in (tmp_path / "site/index.html").read_text(encoding="utf-8")


def test_every_broken_link_is_reported_and_nothing_is_written(tmp_path):
    text = "# Home\n\nSee\n[this](gone.md), [that](#hom)\nand ![it](../opwright.yaml).\n"
    with pytest.raises(UserError) as caught:
        build_site(project_with(tmp_path, {"docs/index.md": text}), Options(tmp_path / "site"))
    assert str(caught.value).splitlines() == [
        "docs/index.md:4:1: error: there is no 'docs/gone.md'",
        "docs/index.md:4:1: error: docs/index.md has no '#hom'; did you mean 'home'?",
        "docs/index.md:5:1: error: 'opwright.yaml' is not an image in the project's folder",
        "3 errors",
    ]
    assert not (tmp_path / "site").exists()


def test_a_mistake_in_a_spec_is_reported_at_its_line(tmp_path):
    spec = """\
ops:
  A:
    summary: See [this](gone.md).
    description: >
      A [heading](../docs/index.md#hom), and
      ![a file](../opwright.yaml).
  B$n:
    family: [{n: 1}, {n: 2}]
    summary: See [this](gone.md) and [A](A.md#nowhere).
    inputs:
      x:
        type: float32
        doc: |
          As [there].

          [there]: <no such.png>
"""
    with pytest.raises(UserError) as caught:
        project = project_with(tmp_path, {"docs/index.md": "# Home"}, spec)
        build_site(project, Options(tmp_path / "site"))
    assert [line.partition(";")[0] for line in str(caught.value).splitlines()] == [
        "opdefs/ops.yaml:3:25: error: there is no 'opdefs/gone.md'",
        "opdefs/ops.yaml:5:19: error: docs/index.md has no '#hom'",
        "opdefs/ops.yaml:6:17: error: 'opwright.yaml' is not an image in the project's folder",
        "opdefs/ops.yaml:9:25: error: there is no 'opdefs/gone.md'",
        "opdefs/ops.yaml:9:42: error: the page of A has no '#nowhere'",
        "opdefs/ops.yaml:16:21: error: there is no 'opdefs/no such.png'",
        "6 errors",
    ]


def test_a_page_whose_address_is_taken_steps_aside(tmp_path):
    names = ["index", "README", "reference", "javadoc", "guide", "guide/README", "a", "a/index"]
    project = project_with(tmp_path, {f"docs/{name}.md": "" for name in names})
    sources = collect(pipeline.load(project), tmp_path / "site", ["javadoc/"])
    assert {x.origin: x.address for x in sources.pages} == {
        "docs/index.md": "",
        "docs/README.md": "readme-page/",
        "docs/reference.md": "reference-page/",
        "docs/javadoc.md": "javadoc-page/",
        "docs/guide.md": "guide/",
        "docs/guide/README.md": "guide/readme-page/",
        "docs/a.md": "a/",
        "docs/a/index.md": "a/index-page/",
        "generated/docs/index.md": "reference/",
        "generated/docs/ops/Noop.md": "reference/ops/Noop/",
    }
    assert len(sources.warnings) == 4
    assert sources.warnings[-1] == (
        "docs/guide/README.md: warning: docs/guide.md has the address /guide/, "
        "so this page is at /guide/readme-page/"
    )


def test_a_site_folder_of_the_users_is_left_alone(tmp_path):
    project = project_with(tmp_path, {"site/mine.html": "mine"})
    with pytest.raises(UserError, match="opwright did not write this folder"):
        build_site(project, Options(tmp_path / "site"))
    assert os.listdir(tmp_path / "site") == ["mine.html"]


def test_a_missing_extra_is_named(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "zensical", None)
    assert cli.main(["docs"]) == 1
    assert "pip install '.[docs]'" in capsys.readouterr().err


@pytest.mark.slow
def test_the_preview_follows_edits_and_removes_only_its_own_files(tmp_path):
    project = project_with(tmp_path, {}, SPEC.replace("nothing.", "nothing. ![](logo.svg)"))
    command = [sys.executable, "-m", "opwright_codegen", "docs", "--serve", "--port", "0"]
    fetch = urllib.request.build_opener(urllib.request.ProxyHandler({})).open
    with subprocess.Popen(command, cwd=project, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = re.search(r"http://\S+", server.stdout.readline())[0]
            with pytest.raises(urllib.error.HTTPError) as caught:
                fetch(address)
            assert b"there is no 'opdefs/logo.svg'" in caught.value.read()
            for logo in ("<svg/>", "<svg></svg>"):
                (project / "opdefs/logo.svg").write_text(logo)
                assert b"Does nothing." in fetch(address).read()
                assert fetch(f"{address}assets/project/opdefs/logo.svg").read() == logo.encode()
            (project / "site/CNAME").write_text("ops.example.com")

            (project / "opdefs/ops.yaml").write_text("ops:\n  Idle: {sumary: Waits.}\n")
            with pytest.raises(urllib.error.HTTPError) as caught:
                fetch(address)
            assert b"did you mean 'summary'?" in caught.value.read()

            (project / "opdefs/ops.yaml").write_text("ops:\n  Idle: {summary: Waits.}\n")
            assert b"Waits." in fetch(address).read()
        finally:
            server.send_signal(signal.SIGTERM)
    assert os.listdir(project / "site/reference/ops") == ["Idle"]
    assert (project / "site/CNAME").read_text() == "ops.example.com"


@pytest.mark.slow
def test_a_large_group_is_split_by_letter_in_the_menu(tmp_path):
    names = [f"{letter}{i}" for letter in "AB" for i in range(60)]
    spec = "ops:\n" + "".join(f"  {name}: {{summary: Waits.}}\n" for name in names)
    build_site(project_with(tmp_path, {}, spec), Options(tmp_path / "site"))
    page = (tmp_path / "site/reference/ops/A0/index.html").read_text(encoding="utf-8")
    assert "../A59/" in page
    assert "../B59/" not in page


def test_the_workflows_pass_actionlint(tmp_path):
    assert cli.main(["init", str(tmp_path / "geom")]) == 0
    workflows = [*ROOT.glob(".github/workflows/*"), tmp_path / "geom/.github/workflows/docs.yml"]
    done = subprocess.run([require_tool("actionlint"), *workflows], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "")
