"""What the site must not publish."""

import subprocess

import pytest

from opwright_codegen.console.diagnostics import UserError
from opwright_codegen.packaging.hatch_build import Privacy
from opwright_codegen.site import Options, build_site
from opwright_codegen.writer.trees import read_tree, write_tree
from support import require_tool, symlink, write_project

SPEC = "ops:\n  Noop:\n    summary: Does nothing.\n"
IGNORES = {
    ".gitignore": b"\xef\xbb\xbfdocs/private/\r\n*.key\r\n!\r\n[z-a]\r\n",
    "docs/deep/.gitignore": b"draft*\n!open.key\n",
    "docs/private/.gitignore": b"!note.md\n",
}
PRIVATE = [
    *["private/note.md", "a.key", "deep/draft 1.md", "deep/drafts/b.md", "a.md.bak", "a.md.ORIG"],
    *["a.md.rej", "a.md~", "#a.md#", "a.md.bak.2", "a.bak.md", "a_BACKUP_812.md", "copy.old/a.md"],
    *["a (Ann's conflicted copy 2020-01-01).md", "Thumbs.db"],
]
PUBLIC = ["index.md", "draft.md", "deep/open.key", "backup.md", "old/a.md", "data_base_2.csv"]


def git(folder, *arguments):
    subprocess.run([require_tool("git"), *arguments], cwd=folder, check=True, capture_output=True)


def published(root, names):
    privacy = Privacy(root)
    return [name for name in names if not privacy.reason(f"docs/{name}")]


@pytest.mark.parametrize("where", ["repository", "plain folder", "no git", "ignored folder"])
def test_ignored_files_and_backups_are_private(tmp_path, monkeypatch, where):
    root = tmp_path / "project"
    write_tree(root, IGNORES | {f"docs/{name}": b"" for name in PRIVATE + PUBLIC})
    if where != "plain folder":
        git(tmp_path, "init")
    if where == "ignored folder":
        (tmp_path / ".gitignore").write_text("*\n")
    if where == "no git":
        monkeypatch.setenv("PATH", "")
    assert published(root, PRIVATE + PUBLIC) == PUBLIC


def test_git_has_the_last_word(tmp_path):
    names = ["added.key", "mine.md", "local.md", "open.md"]
    write_tree(tmp_path, IGNORES | {f"docs/{x}": b"" for x in names} | {"own": b"mine.md"})
    git(tmp_path, "init")
    git(tmp_path, "config", "core.excludesFile", str(tmp_path / "own"))
    git(tmp_path, "add", "--force", "docs/added.key")
    write_tree(tmp_path, {".git/info/exclude": b"local.md"})
    assert published(tmp_path, names) == ["added.key", "open.md"]


@pytest.fixture
def linked(tmp_path):
    root = write_project(tmp_path / "project", SPEC, settings="targets: [python]\n")
    secrets = ["../outside/a.png", ".env", "a.key", "docs/private/a.png", "docs/index.md.orig"]
    write_tree(root, IGNORES | dict.fromkeys(secrets, b"SECRET") | {"NEWS.md": b"# News"})
    for name, target in {
        "docs/out.txt": "../../outside/a.png",
        "docs/folder": "../../outside",
        "docs/env.txt": "../.env",
        "docs/key.txt": "../a.key",
        "docs/loop": "loop",
        "docs/news.md": "../NEWS.md",
        "logo.png": "../outside/a.png",
    }.items():
        symlink(root / name, target)
    return root


def test_the_site_holds_nothing_private(linked):
    said = build_site(linked, Options(linked / "site"))
    files = read_tree(linked / "site")
    assert [name for name, data in files.items() if b"SECRET" in data] == []
    assert "news/index.html" in files
    assert "docs/out.txt" in said


def test_a_link_to_a_private_file_is_an_error(linked):
    text = "![](../logo.png)\n![](folder/a.png)\n![](private/a.png)\n[old](index.md.orig)\n"
    (linked / "docs/index.md").write_text(text)
    with pytest.raises(UserError) as caught:
        build_site(linked, Options(linked / "site"))
    assert [line.partition(", since ")[2] for line in str(caught.value).splitlines()[:-1]] == [
        "it leads out of the project",
        "it leads out of the project",
        "Git ignores it",
        "it is a backup or a temporary file",
    ]
