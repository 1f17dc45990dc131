"""Runs the programs that build a bundle."""

import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from opwright_codegen.console.diagnostics import UserError


def run(
    command: Sequence[str | Path],
    failure: str,
    *,
    cwd: Path | None = None,
    environment: Mapping[str, str] | None = None,
) -> str:
    """Give what it printed. If it fails, raise `UserError` with that and with `failure`."""
    done = subprocess.run(
        command,
        cwd=cwd,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    )
    if done.returncode:
        raise UserError(f"{done.stdout.rstrip()}\nerror: {failure}".lstrip())
    return done.stdout
