"""Test the ops of the project in this folder: their examples, and arguments drawn from their specs.

Brings the generated files up to date first. The examples run in Python on each backend that has a
kernel, and in other languages where their compilers are. Then each op gets drawn arguments that
keep its rules: outputs must be as declared, inputs unchanged, backends and layouts must agree, and
gradients must match finite differences. A ValueError is a refusal, and no failure.

The project need not be installed: kernels are looked for in its folder, in src/, and then
wherever Python looks. Exits 1 if anything fails.
"""

import argparse
from pathlib import Path

from opwright_codegen.commands import whole_number
from opwright_codegen.languages.registry import HOST, LANGUAGES
from opwright_codegen.testing.options import Options


def _seconds(text: str) -> float:
    if not (text.replace(".", "", 1).isdecimal() and float(text)):
        raise argparse.ArgumentTypeError(f"'{text}' is not a number of seconds above 0")
    return float(text)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--language",
        action="append",
        choices=list(LANGUAGES),
        help="run only in this language; may be repeated",
    )
    parser.add_argument(
        "--op",
        action="append",
        metavar="NAME",
        help="test only this op, or those that match, as in 'Segment*'; may be repeated",
    )
    parser.add_argument(
        "--cases",
        type=whole_number(range(2**63), "a whole number of 0 or more"),
        default=Options.cases,
        metavar="N",
        help="how many calls to draw for each op (%(default)s); 0 runs only the examples",
    )
    parser.add_argument(
        "--seed",
        type=int,
        default=Options.seed,
        help="another seed draws other calls (%(default)s)",
    )
    parser.add_argument(
        "--compare",
        metavar="MODULE",
        help="also require the answers that this module's functions of the same names give",
    )
    parser.add_argument(
        "--extremes",
        action="store_true",
        help="also draw NaN, infinities and the ends of each dtype's range",
    )
    parser.add_argument(
        "--timeout",
        type=_seconds,
        default=Options.timeout,
        metavar="SECONDS",
        help="how long a call may take, besides loading and compiling (%(default)s)",
    )


def run(options: argparse.Namespace) -> int:
    from opwright_codegen import pipeline
    from opwright_codegen.console.diagnostics import UserError
    from opwright_codegen.testing.session import choose_ops, report, run_all
    from opwright_codegen.toolchain import run_tests_in

    if options.compare and not (options.cases and HOST in (options.language or [HOST])):
        raise UserError(f"error: --compare needs drawn calls, and so --cases above 0 and {HOST}")
    build = pipeline.generate(Path.cwd())
    chosen = Options(
        options.cases,
        options.seed,
        choose_ops(build, options.op) if options.op else None,
        options.compare,
        options.extremes,
        options.timeout,
    )
    return report(run_all(build, options.language, chosen, run_tests_in))
