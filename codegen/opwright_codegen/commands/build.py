"""Build the jars of the project in this folder.

Compiles the Java that the specs give now, and writes NAME.jar, NAME-sources.jar, NAME-javadoc.jar
and NAME.pom. The same four are written for opwright-runtime, which every project's jar needs. It
takes only a JDK, 17 or later: that of JAVA_HOME, or else the one on PATH.
"""

import argparse
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("language", choices=["java"], help="what to build")
    parser.add_argument(
        "--out", type=Path, default=Path("build"), metavar="DIR", help="where to write (build)"
    )
    parser.add_argument(
        "--no-javadoc", action="store_true", help="leave out the javadoc jars, which are slow"
    )


def run(options: argparse.Namespace) -> int:
    from opwright_codegen import pipeline
    from opwright_codegen.targets.java import jars

    build = pipeline.load(Path.cwd())
    for path in jars.build_jars(build, options.out, javadoc=not options.no_javadoc):
        print(path)
    return 0
