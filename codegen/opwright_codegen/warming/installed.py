"""Reads the ops of an installed package back into the model, since it has no specs."""

import dataclasses
import importlib
from collections.abc import Sequence
from typing import Any, TypeAlias

from opwright_codegen import model
from opwright_codegen.console.diagnostics import Location, UserError
from opwright_runtime.tooling import Op, load_ops

_Ops: TypeAlias = dict[str, Op[Any]]

_NOWHERE = Location("")
_UNNAMED: dict[str, Any] = {"location": _NOWHERE, "namings": {}}


def read_package(package: str) -> dict[str, model.Op]:
    """Only as much of each op as it takes to draw its calls."""
    try:
        ops = load_ops(package)
    except ImportError as error:
        raise UserError(f"{package} is not a generated package that imports: {error}") from None
    data = None
    if any(kernel.backend == "numba" for op in ops.values() for kernel in op.kernels):
        try:
            data = importlib.import_module(f"{package}._examples")
        except ModuleNotFoundError:
            message = "does not carry its examples; generate it again with this opwright"
            raise UserError(f"error: {package} {message}") from None
    examples, not_drawn = getattr(data, "EXAMPLES", {}), getattr(data, "NOT_DRAWN", ())
    return {name: _op(ops, name, examples.get(name, ()), name not in not_drawn) for name in ops}


def _op(ops: _Ops, name: str, examples: Sequence[Any], is_drawn: bool) -> model.Op:
    op, signature = ops[name], ops[name].signature
    return model.Op(
        name=signature.name,
        inputs=[_argument(model.Argument, x) for x in signature.inputs],
        attrs=[_argument(model.Attr, x) for x in signature.attrs],
        outputs=[_argument(model.Argument, x) for x in signature.outputs],
        requires=signature.requires,
        kernels=tuple(
            model.Kernel(_NOWHERE, x.backend, x.function, {}, None, None) for x in op.kernels
        ),
        examples=tuple(model.Example(_NOWHERE, "", _call(ops, x), {}) for x in examples),
        drawn=is_drawn,
        group="",
        summary="",
        description="",
        family=None,
        deprecation=None,
        shape_function=None,
        gradient_op=None,
        gradient_function=None,
        **_UNNAMED,
    )


def _argument(kind: Any, declared: Any) -> Any:
    """The package may have its own copy of the runtime's classes, from another release."""
    known = {field.name for field in dataclasses.fields(kind)}
    values = {name: value for name, value in vars(declared).items() if name in known}
    return kind(doc="", **_UNNAMED, **values)


def _call(ops: _Ops, calls: Sequence[Any], place: int = -1) -> model.Call:
    """An example is a list of calls, of which a later one may take an earlier one's output."""

    def value(data: Any) -> Any:
        if isinstance(data, list):
            return tuple(map(value, data))
        if not isinstance(data, dict):
            return data
        if "call" in data:
            return model.Result(_call(ops, calls, data["call"]), data["output"])
        return model.Tensor(data["dtype"], tuple(data["shape"]), tuple(data["data"]))

    name, given = calls[place]["op"], calls[place]["arguments"]
    inputs = {x.name for x in ops[name].signature.inputs}
    return model.Call(
        name,
        {key: value(data) for key, data in given.items() if key in inputs},
        {key: value(data) for key, data in given.items() if key not in inputs},
        types={},
    )
