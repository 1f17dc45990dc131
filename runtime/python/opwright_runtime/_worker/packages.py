"""The generated packages that a worker serves.

A package may run on another copy of the runtime, older or newer than this one. So the worker uses
only what every copy has, which docs/protocol.md lists and tests/worker/test_runtimes.py pins.
"""

import importlib
import sys
from collections.abc import Iterable
from typing import Any

from opwright_runtime._core.op import Op
from opwright_runtime._core.registry import load_ops
from opwright_runtime._language import interface
from opwright_runtime._worker.failures import RequestError, bad_request

_SHOWN_PROBLEMS = 5


def load_package(package: str, bindings: str) -> dict[str, Op[Any]]:
    """Import the package's ops, and check them against the `interface` lines of the bindings."""
    try:
        ops = load_ops(package)
    except Exception as error:
        raise RequestError(
            "incompatible",
            f"{sys.executable} cannot load the package '{package}': {error}. "
            "Install it there, or set OPWRIGHT_PYTHON to a Python that has it.",
        ) from None
    problems = []
    for line in bindings.splitlines():
        name = interface.op_name(line)
        if name not in ops:
            problems.append(f"it lacks the op {name}")
            continue
        try:
            problems += [f"its {name} {x}" for x in _differences(line, ops[name])]
        except ValueError as error:
            raise bad_request(str(error)) from None
    if problems:
        if (more := len(problems) - _SHOWN_PROBLEMS) > 0:
            problems[_SHOWN_PROBLEMS:] = [f"and {more} more"]
        raise RequestError(
            "incompatible",
            f"the package '{package}' in {sys.executable} does not match these bindings, which "
            f"may be newer: {'; '.join(problems)}. "
            "Install the version that the bindings were generated from.",
        )
    return ops


def _differences(line: str, op: Op[Any]) -> Iterable[str]:
    """Only the op's own runtime knows all that its signature may say."""
    runtime = type(op).__module__.rpartition("._core.")[0]
    theirs = importlib.import_module(f"{runtime}._language.interface")
    found: Iterable[str] = theirs.differences(line, op.signature)
    return found
