"""Runs a project's examples in this process, on each backend at hand."""

import inspect
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.abc import MetaPathFinder
from typing import Any

import numpy as np

from opwright_codegen import model
from opwright_codegen.pipeline import Build
from opwright_codegen.targets.python.bindings import Python
from opwright_codegen.targets.python.bundle import OUR_PACKAGES, why_not
from opwright_codegen.targets.python.examples import Program
from opwright_codegen.testing.outcome import Outcome, compare
from opwright_runtime._core.arrays import dtype_name, numpy_dtype
from opwright_runtime._core.invocation import kernel_keywords
from opwright_runtime._core.op import Op
from opwright_runtime._core.references import resolve
from opwright_runtime._core.registry import load_ops
from opwright_runtime._language.kernel_calls import parse_arguments


def run_examples(build: Build) -> list[Outcome]:
    """The generated package and the kernels must be importable."""
    target = build.targets["python"]
    assert isinstance(target, Python)
    ops = load_ops(build.project.python_package)
    with _as_its_users_have_it(build.project):
        return _run_all(build, target, ops)


def _run_all(build: Build, target: Python, ops: dict[str, Op[Any]]) -> list[Outcome]:
    outcomes = []
    for op in build.project.ops:
        faults = list(_kernel_faults(op))
        outcomes += faults
        backends = [kernel.backend for kernel in op.kernels if kernel.backend != "cupy"]
        for example in [] if faults else op.examples:
            program = target.program(example)
            for backend in backends:
                problems = _run(program, ops, backend)
                outcomes.append(Outcome(example.location, op.name, f"Python ({backend})", problems))
    return outcomes


@contextmanager
def _as_its_users_have_it(project: model.Project) -> Iterator[None]:
    """Hide opwright from the kernels of a package that is to stand alone."""

    class Refusal(MetaPathFinder):
        def find_spec(self, name: str, *_: object, **__: object) -> None:
            if name in absent:
                raise ModuleNotFoundError(why_not(project, name), name=name)

    absent = OUR_PACKAGES if project.bundles_runtime else ()
    hidden = {x: sys.modules.pop(x) for x in list(sys.modules) if x.partition(".")[0] in absent}
    sys.meta_path.insert(0, refusal := Refusal())
    try:
        yield
    finally:
        sys.meta_path.remove(refusal)
        sys.modules.update(hidden)


def _kernel_faults(op: model.Op) -> Iterator[Outcome]:
    if not op.kernels:
        yield Outcome(op.location, op.name, "kernel", ["the op has no kernel"])
    for kernel in op.kernels:
        if kernel.backend == "cupy" and "cupy" not in sys.modules:
            continue
        try:
            for reference in filter(None, [kernel.primitives, kernel.checks, kernel.function]):
                function = resolve(reference)
        except (Exception, SystemExit) as error:
            problem = f"cannot load {reference}: {type(error).__name__}: {error}"
            yield Outcome(kernel.location, op.name, "kernel", [problem])
            continue
        positional, keywords = _convention(op, kernel)
        try:
            # A decorator may take other arguments than the function inside it.
            inspect.signature(function, follow_wrapped=False).bind(
                *positional, **dict.fromkeys(keywords)
            )
        except ValueError:
            continue  # written in C, with no signature to read
        except TypeError as error:
            wanted = positional + ["*"] * bool(keywords) + keywords
            problem = f"{kernel.function} must take ({', '.join(wanted)}): {error}"
            yield Outcome(kernel.location, op.name, "kernel", [problem])


def _convention(op: model.Op, kernel: model.Kernel) -> tuple[list[str], list[str]]:
    """What a kernel is passed by position, and by keyword."""
    positional = ["primitives"] * bool(kernel.primitives)
    if kernel.arguments is None:
        return positional + [x.name for x in op.inputs], [name for name, _ in kernel_keywords(op)]
    passed = parse_arguments(kernel.arguments, ())
    positional += [x.name or repr(x.constant) for x in passed if not x.is_named]
    return positional, [x.keyword for x in passed if x.keyword]


def _run(program: Program, ops: dict[str, Op[Any]], backend: str) -> list[str]:
    problems: list[str] = []
    variables: dict[str, Any] = {}
    try:
        with _on_backend(ops, backend), warnings.catch_warnings():
            warnings.simplefilter("ignore", DeprecationWarning)
            exec(program.source, variables)
    except (Exception, SystemExit) as error:  # a kernel's exit(0) must not pass for success
        return [f"{type(error).__name__}: {error}"]
    for expression, expected in program.checks:
        actual = eval(expression, variables)
        if actual is None:
            problems.append(f"{expression}: expected a value, got none")
        elif not isinstance(expected, tuple):
            problems += compare(expression, expected, _tensor(actual, expected))
        elif len(actual) != len(expected):
            problems.append(f"{expression}: expected {len(expected)} items, got {len(actual)}")
        else:
            for i, item in enumerate(expected):
                problems += compare(f"{expression}[{i}]", item, _tensor(actual[i], item))
    return problems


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
