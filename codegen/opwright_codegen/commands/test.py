"""Run every example of the project in this folder, in each language.

Brings the generated files up to date first. Python runs on each backend that has a kernel, and
other languages where their compilers are. Also reports a kernel that is missing or does not
take its op's arguments, and outputs that break their declared shapes or dtypes.

The project need not be installed: kernels are looked for in its folder, in src/, and then
wherever Python looks. Exits 1 if anything fails.
"""

import argparse
from pathlib import Path

from opwright_codegen.registry import LANGUAGES


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--language",
        action="append",
        choices=list(LANGUAGES),
        help="run only in this language; may be repeated",
    )


def run(options: argparse.Namespace) -> int:
    from opwright_codegen import pipeline
    from opwright_codegen.testing.session import report, run_all

    return report(run_all(pipeline.generate(Path.cwd()), options.language))
