"""Makes examples of the calls in a function's doctests. Each expects what its doctest shows."""

import inspect
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from opwright_codegen.importers.draft import Spec, UnsupportedError
from opwright_codegen.importers.python import kinds
from opwright_codegen.importers.python.arguments import Slot
from opwright_codegen.importers.python.doctests import UNKNOWN, Call
from opwright_codegen.importers.python.shown import Shown, without_noise
from opwright_codegen.importers.spec_text import Quoted
from opwright_runtime.language import dtypes
from opwright_runtime.tooling import dtype_name

MAX_VALUES = 100  # in one argument or result
_USUAL_TOLERANCE = 1e-5  # that of `opwright test`
_MAX_TOLERANCE = 0.5
# `opwright test` runs examples in an empty folder, which such a string could lead out of.
_PATH = re.compile(r"[/\\~$%]|\.\.|^\w:")


class Observed(NamedTuple):
    """What a doctest shows of one call."""

    options: int  # how many of its arguments differ from their defaults
    length: int | None  # of its result, if that is a tuple
    fields: tuple[str, ...]  # of a named tuple
    has_arrays: bool  # among the items of that tuple
    is_tensors: bool  # so Java and C++ can have it
    args: Spec | None = None  # None if it makes no example
    whole: Any = None  # the result as one tensor of a spec
    items: Sequence[Any] = ()  # or as several, with None for one that is not shown
    tolerance: float | None = None


@dataclass
class Findings:
    calls: list[Observed] = field(default_factory=list)
    widened: set[str] = field(default_factory=set)  # attrs that took what their types do not hold
    reasons: list[str] = field(default_factory=list)  # for the calls that make no example


def read_calls(slots: Sequence[Slot], calls: Iterable[Call]) -> Findings:
    findings = Findings()
    signature = inspect.Signature([slot.parameter for slot in slots])
    showing = []
    for call in calls:
        try:
            bound = signature.bind(*call.positional, **call.keywords).arguments
        except TypeError:
            findings.reasons.append("a call does not fit the function's signature")
            continue
        given = [(x, bound[x.parameter.name]) for x in slots if x.parameter.name in bound]
        given = [(x, value) for x, value in given if repr(value) != repr(x.parameter.default)]
        for slot, value in given:
            plain = _as_tuples(value)
            fits = not kinds.is_writable(plain) or kinds.as_type(slot.kind.type, plain) is not None
            if not (fits or slot.is_input):
                findings.widened.add(slot.name)
        if call.result and call.result.value is not None:
            showing.append((given, call.result))
    for given, shown in showing:
        observed = _observe(shown, sum(not slot.is_required for slot, _ in given))
        try:
            args = _arguments(given, findings.widened)
            args |= {x.name: [] for x in slots if x.stars == "*" and x.name not in args}
            observed = _with_results(observed, shown)._replace(args=args)
        except UnsupportedError as error:
            findings.reasons.append(str(error))
        findings.calls.append(observed)
    return findings


def _observe(shown: Shown, options: int) -> Observed:
    is_tuple = isinstance(shown.value, tuple)
    items = shown.value if is_tuple else ()
    return Observed(
        options,
        len(items) if is_tuple else None,
        shown.fields,
        any(isinstance(item, np.ndarray) for item in items),
        all(item is None or _array(item) is not None for item in items or [shown.value]),
    )


def _with_results(observed: Observed, shown: Shown) -> Observed:
    if shown.rounding > _MAX_TOLERANCE:
        raise UnsupportedError("it shows too few digits")
    values = shown.value if observed.length else ()
    items = [None if x is None else _expected(x) for x in values]
    is_whole = not observed.has_arrays and _array(shown.value) is not None
    return observed._replace(
        whole=_expected(shown.value) if is_whole or not items else None,
        items=items,
        tolerance=float(f"{shown.rounding:.0e}") if shown.rounding > _USUAL_TOLERANCE else None,
    )


def _array(value: Any) -> Any:
    """None unless it is a tensor, in a dtype that every language has."""
    try:
        array = np.asarray(value)
    except (TypeError, ValueError):
        return None
    is_ours = array.dtype.kind in "biufcU" and dtype_name(array.dtype) in dtypes.ALL
    if array.dtype.kind == "U":
        is_ours = all(isinstance(x, str) and x.isprintable() for x in np.array(value, object).flat)
    return array if is_ours else None


def _small_array(value: Any, noun: str) -> Any:
    if (array := _array(value)) is None:
        raise UnsupportedError(f"{noun} is not a tensor")
    if array.size > MAX_VALUES:
        raise UnsupportedError(f"{noun} has more than {MAX_VALUES} values")
    return array


def _as_tuples(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic) and value.size <= MAX_VALUES:
        value = value.tolist()
    return tuple(map(_as_tuples, value)) if isinstance(value, list | tuple) else value


def _leaves(value: Any) -> list[Any]:
    return [x for item in value for x in _leaves(item)] if isinstance(value, tuple) else [value]


def _arguments(given: Sequence[tuple[Slot, Any]], widened: set[str]) -> Spec:
    args: Spec = {}
    for slot, value in given:
        plain = _as_tuples(value)
        if any(x is UNKNOWN for x in _leaves(plain)):
            raise UnsupportedError("only running it would give an argument")
        if any(isinstance(x, str) and _PATH.search(x) for x in _leaves(plain)):
            raise UnsupportedError("an argument may be a path")
        if slot.kind.type == kinds.TENSOR:
            if isinstance(value, tuple):
                raise UnsupportedError("an input is a tuple, and an example would pass a list")
            args[slot.name] = _input(value)
        elif slot.kind.type == kinds.TENSORS:
            if not isinstance(value, list | tuple):
                raise UnsupportedError("an argument is not a list of tensors")
            args[slot.name] = list(map(_input, value))
        elif not kinds.is_writable(plain) or isinstance(value, np.ndarray):
            raise UnsupportedError("an argument is none that a spec can write")
        else:
            is_free = slot.name in widened
            args[slot.name] = _written(plain if is_free else kinds.as_type(slot.kind.type, plain))
    return args


def _input(value: Any) -> Any:
    """With a dtype if the doctest passes an array, since only then does the example pass one."""
    array = _small_array(value, "an argument")
    if isinstance(value, np.ndarray | np.generic) and array.dtype.kind != "U":
        contents = {"data": _written(array.tolist())} if array.size else {"shape": [*array.shape]}
        return {**contents, "dtype": dtype_name(array.dtype)}
    return _written(array.tolist())


def _written(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return list(map(_written, value))
    if isinstance(value, complex):
        return str(value).strip("()")
    return Quoted(value) if isinstance(value, str) else value


def _expected(value: Any) -> Any:
    return _written(without_noise(_small_array(value, "the result")).tolist())
