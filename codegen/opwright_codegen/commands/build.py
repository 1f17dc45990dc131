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
    from opwright_codegen.diagnostics import UserError
    from opwright_codegen.reader.settings import NoProjectError

    plugin = LANGUAGES[options.language]
    try:
        build = pipeline.load(Path.cwd())
    except NoProjectError as error:
        raise UserError("\n".join(filter(None, [str(error), plugin.builds_library]))) from None
    build.require([options.language])
    for path in plugin.build(build, options):
        print(path)
    return 0
