"""Write the Python, Java, C++ and docs of the project in this folder.

Reads opwright.yaml and the specs, reports every mistake in them, and writes only the files that
change. It removes, and names, what it generated before and no longer does. It replaces no other
file: one that is in the way is an error. In place, it keeps two marked lines at the end of your
package's `__init__.py`.
"""

import argparse
import sys
from pathlib import Path

from opwright_codegen.console.diagnostics import UserError
from opwright_codegen.console.terminal import counted, highlight_errors


def add_arguments(parser: argparse.ArgumentParser) -> None:
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument(
        "--check", action="store_true", help="write nothing; name the stale files and exit 1"
    )
    mode.add_argument(
        "--watch", action="store_true", help="generate again on every save, until Ctrl-C"
    )


def run(options: argparse.Namespace) -> int:
    return _check() if options.check else _watch() if options.watch else _generate()


def _generate() -> int:
    from opwright_codegen import pipeline, writer

    build = pipeline.load(Path.cwd())
    contents = pipeline.render(build)
    changes = writer.write(build.project, contents)
    for mistake in changes.wheel_mistakes.values():
        print(f"pyproject.toml: warning: {mistake}", file=sys.stderr)
    print(
        f"{counted(len(build.project.ops), 'op')}, {len(contents)} files: "
        f"{len(changes.written)} written, {len(changes.removed)} removed",
        flush=True,
    )
    return 0


def _watch() -> int:
    from opwright_codegen.reader.watch import saves

    for _ in saves(Path.cwd()):
        try:
            _generate()
        except (UserError, OSError) as error:
            print(highlight_errors(str(error)), file=sys.stderr, flush=True)
    return 0


def _check() -> int:
    from opwright_codegen import pipeline, writer
    from opwright_codegen.writer.destination import manifest_in

    build = pipeline.load(Path.cwd())
    changes = writer.compare(build.project, pipeline.render(build))
    manifests = [manifest_in(build.project.output)] if changes.manifest else []
    for path in [*changes.written, *changes.marked, *manifests]:
        print(f"stale: {path}")
    for path in changes.removed:
        print(f"no longer generated: {path}")
    changes.raise_mistakes()
    print("Run `opwright generate`." if changes else "Everything is up to date.")
    return int(bool(changes))
