"""Build the project in this folder for programs in other languages."""

import argparse
from pathlib import Path

from opwright_codegen.languages.registry import LANGUAGES

_BUNDLE = """\
writes the folder NAME-bundle, with which Java and C++ programs run on a Linux machine that
has no Python. It holds a copy of this Python, the project's wheel and what that requires. With a
JDK, it also writes the folder as NAME-bundle.jar, with NAME-bundle.pom.
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    languages = {name: plugin.builds for name, plugin in LANGUAGES.items() if plugin.builds}
    built = languages | {"bundle": _BUNDLE}
    parser.epilog = "\n".join(f"{name}: {text}" for name, text in built.items())
    parser.add_argument("product", choices=list(built), help="what to build")
    parser.add_argument(
        "--out", type=Path, default=Path("build"), metavar="DIR", help="where to write (build)"
    )
    parser.add_argument(
        "--with",
        dest="others",
        action="append",
        default=[],
        metavar="OTHER",
        help="put this in the bundle too: another project's folder, a wheel, a requirement for "
        "pip, or `opwright` for its own ops. May be repeated",
    )
    for name in languages:
        LANGUAGES[name].add_build_arguments(parser)


def run(options: argparse.Namespace) -> int:
    from opwright_codegen import pipeline
    from opwright_codegen.bundling import build_bundle
    from opwright_codegen.console.diagnostics import UserError
    from opwright_codegen.reader.settings import NoProjectError
    from opwright_codegen.toolchain import toolchain_of

    if options.product == "bundle":
        paths = build_bundle(pipeline.load(Path.cwd()), options)
    elif options.others:
        raise UserError("error: --with is only for `opwright build bundle`")
    else:
        plugin = LANGUAGES[options.product]
        try:
            build = pipeline.load(Path.cwd())
        except NoProjectError as error:
            raise UserError("\n".join(filter(None, [str(error), plugin.builds_library]))) from None
        build.require([options.product])
        paths = list(toolchain_of(options.product).build(build, options))
    print(*paths, sep="\n")
    return 0
