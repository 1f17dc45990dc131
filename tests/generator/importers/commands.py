"""The snippets of docs/importing.md, and a shell that runs them."""

import sys
from pathlib import Path

from cpp.toolchain import run
from pages import snippets
from support import ROOT, require_tool

REGISTRY = Path(__file__).parent / "registry"
SNIPPETS = {title: text for _, title, text in snippets(ROOT / "docs" / "importing.md")}


def shell(script, cwd, *arguments):
    define = 'opwright() { "$OPWRIGHT_PYTHON" -m opwright_codegen "$@"; }\n'
    command = [require_tool("sh"), "-ec", define + script, "sh", *arguments]
    return run(*command, environment={"OPWRIGHT_PYTHON": sys.executable}, cwd=cwd).stdout
