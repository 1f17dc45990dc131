"""Drives a generated package through the calls that make its kernels compile.

The package carries its examples as data. Its rules say how an example can grow, and a variant that
an op refuses is passed over. Whatever else goes wrong is a failure.
"""

import functools
import importlib
import itertools
import math
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from opwright_codegen.diagnostics import UserError
from opwright_codegen.isolation import Child, LostError, Watch
from opwright_runtime._core.arrays import numpy_dtype
from opwright_runtime._core.op import Op
from opwright_runtime._core.registry import load_ops

_Arguments = dict[str, Any]
_Example = list[dict[str, Any]]

_INDEX_DTYPES = ("int32", "int64")
# Kernels treat toy inputs in their own way. This many copies of one are no toy.
_COPIES = 8192
# An op may multiply the sizes of two results that it is given, so those grow less.
_OPERAND_COPIES = 512
# The dim at a chosen axis, which is usually the first, or else the first.
_FIRST_DIM = re.compile(r".*?(\w+) @|\((\*?\w+)")


class Warmed(NamedTuple):
    dtype: str
    failures: dict[str, str]  # the first of each op


def compiled_ops(package: str, wanted: Sequence[str] | None) -> dict[str, list[_Example]]:
    """The wanted ops that have a compiled kernel, with their examples."""
    try:
        ops = load_ops(package)
    except ImportError as error:
        raise UserError(f"{package} is not a generated package that imports: {error}") from None
    if unknown := sorted(set(wanted or ()) - ops.keys()):
        raise UserError(f"{package} has no op called {', '.join(unknown)}")
    names = [name for name in wanted or ops if any(k.backend == "numba" for k in ops[name].kernels)]
    try:
        return {x: importlib.import_module(f"{package}._examples").EXAMPLES[x] for x in names}
    except ModuleNotFoundError:
        raise UserError(
            f"error: {package} does not carry its examples; generate it again with this opwright"
        ) from None


def warm(
    package: str, examples: dict[str, list[_Example]], dtypes: Sequence[str], widths: Sequence[int]
) -> Iterator[Warmed]:
    """Warm each dtype in a process of its own, and yield it when that is done."""
    with ExitStack() as stack:
        children = [stack.enter_context(closing(Child(math.inf, _Warmer))) for _ in dtypes[:4]]
        try:
            for start in range(0, len(dtypes), len(children)):
                batch = list(zip(children, dtypes[start:], strict=False))
                for child, dtype in batch:
                    child.begin("warm", package, examples, widths, dtype)
                yield from (child.answer() for child, _ in batch)
        except LostError:
            raise UserError(
                "error: a kernel ended its process, or memory ran out; --op narrows it down"
            ) from None


class _Warmer:
    def __init__(self, watch: Watch) -> None:
        self.warm = _warm_dtype


def _warm_dtype(
    package: str, examples: dict[str, list[_Example]], widths: Sequence[int], dtype: str
) -> Warmed:
    warnings.simplefilter("ignore")
    ops = {name: op.on("numba") for name, op in load_ops(package).items()}
    variants = [_Variant(None, None, False, ())] + [
        _Variant(dtype, index, grows, widths if grows else ())
        for index, grows in itertools.product(_INDEX_DTYPES, (False, True))
    ]
    failures = {}
    for name, own in examples.items():
        try:
            for variant, example in itertools.product(variants, own):
                variant.run(ops, example)
        except (Exception, SystemExit) as error:
            failures[name] = f"{type(error).__name__}: {error}"
    return Warmed(dtype, failures)


def _arguments(op: Op[Any], given: _Arguments, results: list[_Arguments]) -> _Arguments:
    """Every argument of a call, in the op's order. `results` are those of the earlier calls."""

    def value(data: Any) -> Any:
        if isinstance(data, list):
            return list(map(value, data))
        if not isinstance(data, dict):
            return data
        if "call" in data:
            return results[data["call"]][data["output"]]
        return np.array(data["data"], numpy_dtype(data["dtype"])).reshape(data["shape"])

    signature = op.signature
    # An input's default is left to the op, since a scalar among them is weak.
    arguments: _Arguments = {x.name: None for x in signature.inputs}
    arguments |= {
        x.name: x.default if signature.role(x) == "given" else None for x in signature.parameters
    }
    return arguments | {name: value(data) for name, data in given.items()}


def _outputs(op: Op[Any], arguments: _Arguments) -> _Arguments:
    names, result = [x.name for x in op.signature.outputs], op.call(*arguments.values())
    return dict(zip(names, [result] if len(names) == 1 else result or (), strict=True))


def _attempt(op: Op[Any], arguments: _Arguments) -> _Arguments | None:
    """The outputs, or None if the op does not take these dtypes, shapes or values."""
    try:
        op.prepare(list(arguments.values()))
    except (TypeError, ValueError, NotImplementedError):
        return None
    try:
        return _outputs(op, arguments)
    except (ValueError, NotImplementedError):
        return None


@dataclass(frozen=True)
class _Variant:
    """One way to vary every call of an example. Without a dtype, it changes nothing."""

    dtype: str | None
    index: str | None
    grows: bool
    widths: Sequence[int]

    def run(self, ops: dict[str, Op[Any]], example: _Example) -> None:
        results: list[_Arguments] = []
        for call in example:
            op, is_last = ops[call["op"]], call is example[-1]
            arguments = self._retyped(op, _arguments(op, call["arguments"], results))
            copies = _COPIES if is_last else _OPERAND_COPIES
            longer = _lengthened(op, arguments, copies) if self.grows else ()
            for tried in itertools.chain(longer, [arguments]):
                outputs = _attempt(op, tried) if self.dtype else _outputs(op, tried)
                if outputs is not None:
                    break
            if is_last:
                for shaped in itertools.chain([tried], _widened(op, tried, self.widths)):
                    for chosen in _choices(op, shaped):
                        _attempt(op, chosen)
            if outputs is None:
                return
            results.append(outputs)

    def _retyped(self, op: Op[Any], arguments: _Arguments) -> _Arguments:
        if self.dtype is None:
            return arguments
        for x in op.signature.inputs:
            allowed, value = op.signature.dtypes(x), arguments[x.name]
            dtype = self.dtype if _holds_data(allowed) else self.index
            if value is not None and not x.opaque:
                cast = functools.partial(_cast, dtype if dtype in allowed else None)
                arguments[x.name] = list(map(cast, value)) if x.is_list else cast(value)
        for attr in op.signature.parameters:
            # One that is absent stays so, as in most calls: the op then derives it.
            is_absent = attr.optional and arguments[attr.name] is None
            is_chosen = attr.type == "dtype" and not (attr.is_list or is_absent)
            if is_chosen and _holds_data(attr.dtypes) and self.dtype in attr.dtypes:
                arguments[attr.name] = numpy_dtype(self.dtype)
        return arguments


def _holds_data(allowed: Sequence[str]) -> bool:
    return not all(name.startswith("int") for name in allowed)


def _cast(dtype: str | None, value: Any) -> Any:
    array = np.asarray(value)
    return array.astype(numpy_dtype(dtype)) if dtype and array.dtype.kind in "iuf" else array


def _lengthened(op: Op[Any], arguments: _Arguments, copies: int) -> Iterator[_Arguments]:
    """Yield the call with many copies of the entries that one of its index inputs counts."""
    tensors = [x for x in op.signature.inputs if isinstance(arguments[x.name], np.ndarray)]
    first_dims = {x.name: _FIRST_DIM.match(x.shape or "") for x in tensors}
    leads = {name: found[1] or found[2] for name, found in first_dims.items() if found}
    for lead in dict.fromkeys(leads[x.name] for x in tensors if x.values and x.name in leads):
        longer = dict(arguments)
        for x in tensors:
            value, rules = arguments[x.name], " ".join(x.values)
            bound = re.search(r"index\((\w+)\)", rules)
            if f"offsets({lead})" in rules:
                longer[x.name] = value * copies
            elif leads.get(x.name) != lead or not value.ndim:
                continue
            elif value.ndim == 2 and bound and np.ndim(arguments.get(bound[1], 0)) == 1:
                longer[x.name], longer[bound[1]] = _stacked(value, arguments[bound[1]], copies)
            else:
                longer[x.name] = value.repeat(copies, axis=0)
        yield longer


def _stacked(coordinates: Any, shape: Any, copies: int) -> tuple[Any, Any]:
    """Put copies of a sparse pattern below one another."""
    stacked, taller = np.tile(coordinates, (copies, 1)), shape.copy()
    stacked[:, 0] += np.arange(copies).repeat(len(coordinates)) * shape[0]
    taller[0] *= copies
    return stacked, taller


def _widened(op: Op[Any], arguments: _Arguments, widths: Sequence[int]) -> Iterator[_Arguments]:
    for x, width in itertools.product(op.signature.inputs, widths):
        value = arguments[x.name]
        if isinstance(value, np.ndarray) and value.size and _holds_data(op.signature.dtypes(x)):
            rows = value if value.ndim > 1 else value[..., None]
            yield arguments | {x.name: rows.take(np.arange(width), axis=-1, mode="wrap")}


def _choices(op: Op[Any], arguments: _Arguments) -> Iterator[_Arguments]:
    """Yield the call as it is, and with each other value of each attr that has only a few."""
    yield arguments
    for attr in op.signature.parameters:
        if attr.nullable:
            yield arguments | {attr.name: attr.default if arguments[attr.name] is None else None}
        if attr.type in ("bool", "string") and not attr.is_list:
            for choice in (False, True) if attr.type == "bool" else attr.one_of:
                if choice != arguments[attr.name]:
                    yield arguments | {attr.name: choice}
