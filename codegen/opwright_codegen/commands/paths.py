"""Print the installed folders that a program in another language builds against.

One folder a line: the runtime's, then that of opwright's own op library.
"""

import argparse
import textwrap

from opwright_codegen.languages.registry import LANGUAGES

_KINDS = {kind: found for plugin in LANGUAGES.values() for kind, found in plugin.paths.items()}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("kind", choices=list(_KINDS), help="which folders to print")
    parser.epilog = "\n".join(
        f"{kind}:\n{textwrap.indent(found.doc, '  ')}" for kind, found in _KINDS.items()
    )


def run(options: argparse.Namespace) -> int:
    print(*_KINDS[options.kind].folders, sep="\n")
    return 0
