"""Runs a page of the manual from top to bottom, as its reader would."""

import os
import subprocess
import sys
from pathlib import Path

from markdown_it import MarkdownIt

from support import require_tool


def snippets(page):
    """Each fenced block's language, the file that it belongs in if any, and its text."""
    for token in MarkdownIt().parse(page.read_text(encoding="utf-8")):
        if token.type == "fence":
            language, _, title = token.info.partition(" title=")
            yield language, title.strip('"'), token.content


def follow(page, folder, python=sys.executable, env=None):
    """A titled block goes into its file, `sh` and `python` run, and `text` is what they print.

    `console` is a command that may fail, with lines that it prints. Other `yaml` quotes a spec.
    """
    require_tool("sh")
    path = os.pathsep.join([str(Path(python).parent), os.environ["PATH"]])
    env = os.environ | {"PATH": path} | (env or {})
    printed = None
    for language, title, text in snippets(page):
        if title:
            _save(folder / title, language, text)
        elif language == "yaml":
            assert any(text in x.read_text(encoding="utf-8") for x in folder.rglob("*.yaml"))
        elif language == "console":
            command, *lines = text.removeprefix("$ ").splitlines()
            printed = _run(["sh", "-c", f"{command} || true"], folder, env)
            assert set(lines) - {"..."} <= set(printed.splitlines()), printed
        elif language == "text":
            assert printed.endswith(text)
        elif language == "python":
            printed = _run([python, "-c", text], folder, env)
        else:
            assert language == "sh", f"nothing runs a {language} block of {page.name}"
            printed, _, folder = _run(
                ["sh", "-ec", f"{text}printf '\\0'; pwd"], folder, env
            ).rpartition("\0")
            folder = Path(folder.rstrip("\n"))


def _save(path, language, text):
    """A spec replaces the file, a diff changes lines of it, and anything else is added to it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    old = path.read_text(encoding="utf-8") if path.exists() else ""
    if language == "diff":
        lines = text.splitlines(keepends=True)
        before, after = ("".join(x[1:] for x in lines if x[0] != sign) for sign in "+-")
        assert old.count(before) == 1
        text = old.replace(before, after)
    elif not text.startswith("ops:"):
        text = old + text
    path.write_text(text, encoding="utf-8")


def _run(command, folder, env):
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, check=False)
    assert done.returncode == 0, f"{command[-1]}\n{done.stdout}\n{done.stderr}"
    return done.stdout
