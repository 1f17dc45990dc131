"""Make a small working project: a spec, its kernel and a pyproject.toml.

DIR is made if need be. If a file that this would write is already there, nothing is written.
"""

import argparse
import shlex
import subprocess
import sys
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", type=Path, help="where to put the project")
    parser.add_argument("--name", help="the project's name (default: that of DIR)")


def run(options: argparse.Namespace) -> int:
    from opwright_codegen.packaging.scaffold import create_project

    for path in create_project(options.folder, options.name or options.folder.resolve().name):
        print(f"wrote {options.folder / path}")
    # Windows' cmd knows only double quotes.
    quoted = subprocess.list2cmdline if sys.platform == "win32" else shlex.join
    print(f"Next: cd {quoted([str(options.folder)])} && opwright generate && opwright test")
    return 0
