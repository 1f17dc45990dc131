"""Write a project from a Python package, TensorFlow's op registry or ONNX's schemas.

It replaces no file, and ends with a count of the ops and the reason for all that it left out.
"""

import argparse
import importlib.util
import os
from contextlib import closing
from pathlib import Path

from opwright_codegen.console.diagnostics import UserError
from opwright_codegen.languages.registry import HOST, PLACEHOLDERS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    sources = parser.add_subparsers(title="sources", dest="source", required=True)
    python = sources.add_parser(HOST, help="from a module's functions, which stay the kernels")
    python.add_argument(
        "module", metavar="MODULE", help="its name, such as scipy.fft, or the path of its file"
    )
    tensorflow = sources.add_parser("tensorflow", help="from text files; needs no TensorFlow")
    tensorflow.add_argument(
        "--ops", type=Path, required=True, metavar="FILE", help="an OpList, such as ops.pbtxt"
    )
    tensorflow.add_argument(
        "--api-def",
        type=Path,
        action="append",
        default=[],
        metavar="DIR",
        help="a folder of ApiDefs; may be repeated, and later ones overlay earlier ones",
    )
    onnx = sources.add_parser("onnx", help="from the installed onnx package, with kernels")
    for source in (python, tensorflow, onnx):
        where = source.add_mutually_exclusive_group(required=True)
        where.add_argument("--out", type=Path, metavar="DIR", help="the new project's folder")
        if source is python:
            where.add_argument(
                "--in-place",
                action="store_true",
                help="serve the package in this repository under its own name; a later run adds "
                "specs for new functions",
            )
        source.add_argument(
            "--name", help="the project's name; by default that of its folder, or of the package"
        )
        for key, text in PLACEHOLDERS.items():
            flag = f"--{key.replace('_', '-')}"
            source.add_argument(flag, metavar="PACKAGE", help=f"{text} by default")


def run(options: argparse.Namespace) -> int:
    from opwright_codegen.importers.project import REPORT, Destination, import_project

    packages = {key: getattr(options, key) for key in PLACEHOLDERS}
    if options.out is None:
        from opwright_codegen.importers.python.in_place import import_in_place

        print(*import_in_place(options.module, options.name, packages), sep="\n")
        return 0
    name = Path(os.path.abspath(options.out)).name if options.name is None else options.name
    destination = Destination(options.out, name, packages)
    if options.source == HOST:
        from opwright_codegen.importers.python import Source

        with closing(Source(options.module)) as source:
            if destination.package == source.name.partition(".")[0]:
                raise UserError(
                    f"error: a new package called '{destination.package}' would hide the one that "
                    "it calls; to keep that name use --in-place, or choose another with --name"
                )
            draft = import_project(
                destination, lambda: source.translate(destination), source.dependencies()
            )
    elif options.source == "tensorflow":
        from opwright_codegen.importers import tensorflow

        draft = import_project(
            destination, lambda: tensorflow.translate(options.ops, options.api_def)
        )
    elif importlib.util.find_spec("onnx") is None:
        raise UserError("error: this needs the onnx package: pip install onnx")
    else:
        from opwright_codegen.importers import onnx

        draft = import_project(
            destination, lambda: onnx.translate(destination.kernel_module), onnx.DEPENDENCIES
        )
    *details, count = draft.report(complete=False)
    advice = f"Wrote {options.out}; run `opwright generate` there. {REPORT} has the full lists."
    print(*details, advice, count, sep="\n")
    return 0
