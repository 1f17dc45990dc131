"""Finds the defaults that were changed in a kernel, and so never reach its callers."""

import inspect
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from opwright_codegen import model
from opwright_codegen.testing.errors import project_file
from opwright_codegen.testing.outcome import Outcome
from opwright_runtime.language.kernel_calls import parse_arguments, usual_arguments
from opwright_runtime.tooling import resolve, signature_of


def overridden_defaults(op: model.Op, root: Path) -> Iterator[Outcome]:
    """A note for each. The kernels on the CPU must be known to load."""
    arguments = {x.name: x for x in op.arguments}
    for kernel in (x for x in op.kernels if x.backend != "cupy"):
        for name, parameter in _parameters(op, kernel, root).items():
            ours, theirs = model.plain_value(arguments[name].default), parameter.default
            if ours is not None and _items(theirs) not in (None, _items(ours)):
                note = (
                    f"gives '{name}' the default {ours!r}, so callers never get the {theirs!r} "
                    f"in {kernel.function}; change the spec, or make the function agree"
                )
                yield Outcome(arguments[name].location, op.name, None, notes=[note])


def _parameters(op: model.Op, kernel: model.Kernel, root: Path) -> dict[str, inspect.Parameter]:
    """The one that takes each argument. A library's function is meant to have other defaults."""
    text = usual_arguments(op) if kernel.arguments is None else kernel.arguments
    names = [x.name for x in op.arguments]
    passed = parse_arguments(text, names)
    positional = [x.name for x in passed if not x.is_named]
    if kernel.primitives:
        positional.insert(0, None)
    try:
        function = resolve(kernel.function)
        is_own = project_file(inspect.getfile(inspect.unwrap(function)), root)
        signature = signature_of(function)
        bound = signature.bind_partial(
            *positional, **{x.keyword: x.name for x in passed if x.keyword}
        )
    except (TypeError, ValueError):  # written in C, or a decorator takes other arguments
        return {}
    taken = bound.arguments.items() if is_own else ()
    return {name: signature.parameters[key] for key, name in taken if name in names}


def _items(value: Any) -> list[Any] | None:
    """A form in which equal defaults compare equal. None for one that no spec could have."""
    if isinstance(value, tuple | list):
        each = [_items(item) for item in value]
        return None if None in each else [x for items in each for x in items or ()]
    if isinstance(value, float | complex) and value != value:
        return ["nan"]
    return [value] if value is None or isinstance(value, int | float | complex | str) else None
