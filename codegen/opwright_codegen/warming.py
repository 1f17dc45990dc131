"""Drives a generated package through the calls that make its kernels compile.

An installed package has no specs, so the examples come from its docstrings. Its rules say how an
example can grow, and a variant that an op refuses is passed over.
"""

import contextlib
import functools
import importlib
import inspect
import itertools
import re
import textwrap
import warnings
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from typing import Any

import ml_dtypes
import numpy as np

from opwright_codegen.diagnostics import UserError
from opwright_runtime._core.arrays import numpy_dtype
from opwright_runtime._core.op import Op
from opwright_runtime._core.registry import load_ops

_Arguments = dict[str, Any]

_INDEX_DTYPES = ("int32", "int64")
# Kernels treat toy inputs in their own way. This many copies of one are no toy.
_COPIES = 8192
# An op may multiply the sizes of two results that it is given, so those grow less.
_OPERAND_COPIES = 512
# The dim at a chosen axis, which is usually the first, or else the first.
_FIRST_DIM = re.compile(r".*?(\w+) @|\((\*?\w+)")
_REFUSALS = (TypeError, ValueError, NotImplementedError)


def compiled_ops(package: str, wanted: Sequence[str] | None) -> list[str]:
    """Name the wanted ops that have a compiled kernel."""
    try:
        ops = load_ops(package)
    except ImportError as error:
        raise UserError(f"{package} is not a generated package that imports: {error}") from None
    if unknown := sorted(set(wanted or ()) - ops.keys()):
        raise UserError(f"{package} has no op called {', '.join(unknown)}")
    return [name for name in wanted or ops if any(k.backend == "numba" for k in ops[name].kernels)]


def warm(
    package: str, names: Sequence[str], dtypes: Sequence[str], widths: Sequence[int]
) -> Iterator[str]:
    """Warm each dtype in a process of its own, and yield it when that is done."""
    with ProcessPoolExecutor(min(len(dtypes), 4)) as pool:
        yield from pool.map(functools.partial(_warm_dtype, package, names, widths), dtypes)


def _warm_dtype(package: str, names: Sequence[str], widths: Sequence[int], dtype: str) -> str:
    warnings.simplefilter("ignore")
    ops, raw_ops = load_ops(package), importlib.import_module(f"{package}.raw_ops")
    compiled = {name: op.on("numba") for name, op in ops.items()}
    top = package.partition(".")[0]
    modules = {top: importlib.import_module(top), "np": np, "ml_dtypes": ml_dtypes}
    for name in names:
        docstring = inspect.getdoc(getattr(raw_ops, name, None) or getattr(raw_ops, f"{name}_"))
        _, heading, examples = (docstring or "").rpartition("\nExamples:\n")
        source = textwrap.dedent(examples) if heading else ""
        variants = [_Variant(name, None, None, False, ())] + [
            _Variant(name, dtype, index, grows, widths if grows else ())
            for index, grows in itertools.product(_INDEX_DTYPES, (False, True))
        ]
        for variant in variants:
            for each, op in ops.items():
                op.call = functools.partial(variant.call, compiled[each])
            with contextlib.suppress(*_REFUSALS):
                exec(source, dict(modules))
    return dtype


@dataclass(frozen=True)
class _Variant:
    """One way to vary every call that an op's examples make."""

    target: str
    dtype: str | None
    index: str | None
    grows: bool
    widths: Sequence[int]

    def call(self, op: Op[Any], *values: Any) -> Any:
        names = [x.name for x in op.signature.inputs] + [x.name for x in op.signature.parameters]
        arguments = self._retyped(op, dict(zip(names, values, strict=True)))
        is_target = op.signature.name == self.target
        copies = _COPIES if is_target else _OPERAND_COPIES
        for longer in _lengthened(op, arguments, copies) if self.grows else ():
            with contextlib.suppress(*_REFUSALS):
                op.call(*longer.values())
                arguments = longer
                break
        if is_target:
            for shaped in itertools.chain([arguments], _widened(op, arguments, self.widths)):
                for chosen in _choices(op, shaped):
                    with contextlib.suppress(*_REFUSALS):
                        op.call(*chosen.values())
        return op.call(*arguments.values())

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
            is_chosen = attr.type == "dtype" and not attr.is_list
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
        if attr.type in ("bool", "string") and not attr.is_list:
            for choice in (False, True) if attr.type == "bool" else attr.one_of:
                if choice != arguments[attr.name]:
                    yield arguments | {attr.name: choice}
