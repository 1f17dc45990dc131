"""Build the project in this folder for the programs of one language."""

import argparse
from pathlib import Path

from opwright_codegen.registry import LANGUAGES


def add_arguments(parser: argparse.ArgumentParser) -> None:
    built = {name: plugin.builds for name, plugin in LANGUAGES.items() if plugin.builds}
    parser.epilog = "\n".join(f"{name}: {text}" for name, text in built.items())
    parser.add_argument("language", choices=list(built), help="what to build")
    parser.add_argument(
        "--out", type=Path, default=Path("build"), metavar="DIR", help="where to write (build)"
    )
    for name in built:
        LANGUAGES[name].add_build_arguments(parser)


def run(options: argparse.Namespace) -> int:
    from opwright_codegen import pipeline

    build = pipeline.load(Path.cwd())
    build.require([options.language])
    for path in LANGUAGES[options.language].build(build, options):
        print(path)
    return 0
