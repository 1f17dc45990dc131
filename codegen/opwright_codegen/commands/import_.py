"""Write a new project from a Python module, TensorFlow's op registry or ONNX's schemas.

It replaces no file, and ends with a count of the ops and the reason for all that it left out.
"""

import argparse
import importlib.util
import os
from pathlib import Path

from opwright_codegen.diagnostics import UserError
from opwright_codegen.registry import HOST, PLACEHOLDERS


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
        source.add_argument(
            "--out", type=Path, required=True, metavar="DIR", help="the new project's folder"
        )
        source.add_argument("--name", help="the project's name; that of its folder by default")
        for key, text in PLACEHOLDERS.items():
            flag = f"--{key.replace('_', '-')}"
            source.add_argument(flag, metavar="PACKAGE", help=f"{text} by default")


def run(options: argparse.Namespace) -> int:
    from opwright_codegen.importers.project import REPORT, Destination, import_project

    name = Path(os.path.abspath(options.out)).name if options.name is None else options.name
    destination = Destination(options.out, name, {x: getattr(options, x) for x in PLACEHOLDERS})
    if options.source == HOST:
        from opwright_codegen.importers.python import Source

        source = Source(options.module)
        draft = import_project(
            destination, lambda: source.translate(options.out), source.dependencies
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
