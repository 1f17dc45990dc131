"""Runs an example's Python, as the docs show it."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from opwright_codegen import model
from opwright_codegen.targets.python.examples import Program
from opwright_codegen.testing.errors import explained, is_refusal
from opwright_codegen.testing.outcome import compare, compare_refusal
from opwright_runtime.tooling import Op, dtype_name, numpy_dtype


def run_example(
    example: model.Example, program: Program, ops: dict[str, Op[Any]], backend: str, root: Path
) -> list[str]:
    problems: list[str] = []
    variables: dict[str, Any] = {}
    try:
        with _on_backend(ops, backend), warnings.catch_warnings():
            warnings.simplefilter("ignore", DeprecationWarning)
            exec(program.source, variables)
    except (Exception, SystemExit) as error:  # a kernel's exit(0) must not pass for success
        if example.refusal is not None and _is_refusal(error, ops[example.call.op]):
            return compare_refusal(example.refusal, f"{type(error).__name__}: {error}")
        return [explained(error, root)]
    if example.refusal is not None:
        return compare_refusal(example.refusal, None)
    for expression, expected in program.checks:
        actual = eval(expression, variables)
        if actual is None:
            problems.append(f"{expression}: expected a value, got none")
        elif not isinstance(expected, tuple):
            problems += compare(expression, expected, _tensor(actual, expected), example.tolerance)
        elif len(actual) != len(expected):
            problems.append(f"{expression}: expected {len(expected)} items, got {len(actual)}")
        else:
            for i, item in enumerate(expected):
                found = _tensor(actual[i], item)
                problems += compare(f"{expression}[{i}]", item, found, example.tolerance)
    return problems


def _is_refusal(error: BaseException, op: Op[Any]) -> bool:
    return isinstance(error, ValueError | TypeError) or is_refusal(error, op)


@contextmanager
def _on_backend(ops: dict[str, Op[Any]], backend: str) -> Iterator[None]:
    """Make the generated functions use one backend."""
    originals = {op: op.call for op in ops.values()}
    for op in originals:
        op.call = op.on(backend).call
    try:
        yield
    finally:
        for op, call in originals.items():
            op.call = call


def _tensor(array: Any, expected: model.Tensor) -> model.Tensor:
    if not hasattr(array, "dtype"):  # a Python scalar, or a loose result
        array = np.array(array, numpy_dtype(expected.dtype) if expected.pinned else None)
    flat = array[array.dtype.names[0]] if array.dtype.names else array
    data = [
        x.decode(errors="replace") if isinstance(x, bytes) else x for x in flat.ravel().tolist()
    ]
    return model.Tensor(dtype_name(array.dtype), array.shape, tuple(data))
