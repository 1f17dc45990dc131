"""Runs commands, and finds those of the docs."""

import os
import re
import subprocess
import sys
from pathlib import Path

from support import ROOT, require_tool

REGISTRY = Path(__file__).parent / "registry"
PAGE = (ROOT / "docs" / "importing.md").read_text(encoding="utf-8")
SNIPPETS = dict(re.findall(r'^```\w+ title="(.*?)"\n(.*?)^```', PAGE, re.MULTILINE | re.DOTALL))


def run(*command, cwd=None, **environment):
    finished = subprocess.run(
        command, cwd=cwd, env=os.environ | environment, capture_output=True, encoding="utf-8"
    )
    assert (finished.returncode, finished.stderr) == (0, ""), finished.stdout + finished.stderr
    return finished.stdout


def shell(script, cwd, *arguments):
    define = 'opwright() { "$OPWRIGHT_PYTHON" -m opwright_codegen "$@"; }\n'
    command = [require_tool("sh"), "-ec", define + script, "sh", *arguments]
    return run(*command, cwd=cwd, OPWRIGHT_PYTHON=sys.executable)
