"""Compile the kernels ahead of time, so that no first call waits for the compiler.

Runs each op's examples, and large calls that are drawn from its spec in the chosen dtypes and row
widths. The code is cached for this CPU, in OPWRIGHT_CACHE_DIR or else in ~/.cache/opwright. What
this leaves out is compiled at its first use. Exits 1 if an example or a kernel fails.
"""

import argparse
import sys
from contextlib import closing

from opwright_codegen.commands import whole_number
from opwright_codegen.console.terminal import counted
from opwright_runtime.language import dtypes


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--package", default="opwright", help="a generated package (default: opwright)"
    )
    parser.add_argument("--op", nargs="+", metavar="NAME", help="only these ops")
    parser.add_argument(
        "--dtype",
        nargs="+",
        choices=dtypes.expand(["numeric"]),
        default=["float32", "float64"],
        metavar="DTYPE",
        help="the dtypes of the data (default: float32 float64)",
    )
    parser.add_argument(
        "--width",
        nargs="+",
        type=whole_number(range(1, 4097), "a number from 1 to 4096"),
        default=[1, 4, 8, 16, 32, 64, 128, 256, 512],
        help="how many values a row holds (default: enough to cover every width)",
    )


def run(options: argparse.Namespace) -> int:
    from opwright_codegen.warming import Warming

    status = 0
    with closing(Warming(options.package, options.dtype, options.width)) as warming:
        has_example = warming.compiled_ops(options.op)
        for name in (name for name in has_example if not has_example[name]):
            print(f"warning: {name} has no example, so it is not compiled", file=sys.stderr)
        names = [name for name in has_example if has_example[name]]
        for dtype, failures in warming.warm(names):
            for name, failure in failures.items():
                print(f"error: {name} failed while warming {dtype}: {failure}", file=sys.stderr)
                status = 1
            ready = counted(len(names) - len(failures), "op")
            failed = f", {len(failures)} failed" if failures else ""
            print(f"{dtype}: {ready} ready{failed}", flush=True)
    return status
