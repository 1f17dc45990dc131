"""Makes examples of the plain calls in a function's doctests, with the results that they give."""

import ast
import copy
import inspect
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from opwright_codegen.importers.draft import Spec, UnsupportedError
from opwright_codegen.importers.python import kinds
from opwright_codegen.importers.python.arguments import Slot
from opwright_codegen.importers.python.doctests import Call
from opwright_codegen.importers.spec_text import Quoted
from opwright_runtime._core.arrays import dtype_name
from opwright_runtime._core.loose import as_python_has_it
from opwright_runtime._language import dtypes

MAX_VALUES = 100  # in one argument or result
_REPEATS = 6  # of each way to call, so that a random result shows itself
_DIGITS = 7
_NOISE = 1e-9  # `opwright test` takes a result this small for an expected zero
_NUMBER = re.compile(r"(?<![\w.])-?(?:\d+\.?(\d*)|\.(\d+))(?:e([-+]?\d+))?|\b(?:True|False)\b")


class Observed(NamedTuple):
    """One call, in plain data, so that it can leave the process that made it."""

    options: int  # how many of its arguments differ from their defaults
    length: int | None  # of its result, if that is a tuple
    fields: tuple[str, ...]  # of a named tuple
    has_arrays: bool  # among the items of that tuple
    is_tensors: bool  # so Java and C++ can have it
    args: Spec | None = None  # None if it makes no example
    whole: Any = None  # the result as one tensor of a spec
    items: Sequence[Any] = ()  # or as several


@dataclass
class Trial:
    calls: list[Observed] = field(default_factory=list)  # those that show their result first
    widened: set[str] = field(default_factory=set)  # attrs that took what their types do not hold
    reasons: list[str] = field(default_factory=list)  # for the calls that make no example


def try_calls(function: Callable[..., Any], slots: Sequence[Slot], calls: Iterable[Call]) -> Trial:
    trial = Trial()
    signature = inspect.Signature([slot.parameter for slot in slots])
    succeeded = []
    for call in sorted(calls, key=lambda call: not call.shown):
        try:
            bound = signature.bind(*call.positional, **call.keywords).arguments
            positional, keywords, _ = copy.deepcopy(call)
            result = function(*positional, **keywords)
        except Exception as error:
            trial.reasons.append(f"its call raises {type(error).__name__}")
            continue
        given = [(x, bound[x.parameter.name]) for x in slots if x.parameter.name in bound]
        given = [(x, value) for x, value in given if repr(value) != repr(x.parameter.default)]
        for slot, value in given:
            plain = _as_tuples(value)
            if kinds.is_writable(plain) and kinds.as_type(slot.kind.type, plain) is None:
                trial.widened.update([slot.name] * (not slot.is_input))
        succeeded.append((call, given, result))
    for call, given, result in succeeded:
        observed = _observe(result, sum(not slot.is_required for slot, _ in given))
        try:
            _require_as_shown(result, call.shown)
            items = [_expected(x) for x in result] if isinstance(result, tuple) else []
            is_whole = not observed.has_arrays and _array(result) is not None
            whole = _expected(result) if is_whole or not items else None
            args = _arguments(function, signature, given, trial.widened, result)
            observed = observed._replace(args=args, whole=whole, items=items)
        except UnsupportedError as error:
            trial.reasons.append(str(error))
        trial.calls.append(observed)
    return trial


def _observe(result: Any, options: int) -> Observed:
    items = result if isinstance(result, tuple) else ()
    return Observed(
        options,
        len(items) if isinstance(result, tuple) else None,
        tuple(getattr(result, "_fields", ())) if items else (),
        any(isinstance(item, np.ndarray) for item in items),
        all(_array(item) is not None for item in items or [result]),
    )


def _array(value: Any) -> Any:
    """None unless it is a tensor, in a dtype that every language has."""
    if isinstance(value, np.ma.MaskedArray | bytes):
        return None
    try:
        array = np.asarray(value)
    except (TypeError, ValueError):
        return None
    is_ours = array.dtype.kind in "biufcU" and dtype_name(array.dtype) in dtypes.ALL
    if array.dtype.kind == "U":
        is_ours = all(isinstance(x, str) and x.isprintable() for x in np.array(value, object).flat)
    return array if is_ours else None


def _small_array(value: Any, noun: str) -> Any:
    is_subclass = isinstance(value, np.ndarray) and type(value) is not np.ndarray
    if is_subclass or (array := _array(value)) is None:
        raise UnsupportedError(f"{noun} is not a tensor")
    if array.size > MAX_VALUES:
        raise UnsupportedError(f"{noun} has more than {MAX_VALUES} values")
    return array


def _as_tuples(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic) and value.size <= MAX_VALUES:
        value = value.tolist()
    return tuple(map(_as_tuples, value)) if isinstance(value, list | tuple) else value


def _arguments(
    function: Callable[..., Any],
    signature: inspect.Signature,
    given: Sequence[tuple[Slot, Any]],
    widened: set[str],
    result: Any,
) -> Spec:
    """As a spec has them, once the call has given the same result as each language makes it."""
    args: Spec = {}
    in_python: Spec = {}
    in_others: Spec = {}
    for slot, value in given:
        if slot.is_input:
            is_list = slot.kind.type == kinds.TENSORS
            if is_list and not isinstance(value, list | tuple):
                raise UnsupportedError("an argument is not a list of tensors")
            each = [_input(item) for item in (value if is_list else [value])]
            forms = [[x[i] for x in each] for i in range(3)] if is_list else each[0]
            args[slot.name], python, other = forms
        else:
            plain = _as_tuples(value)
            if not kinds.is_writable(plain):
                raise UnsupportedError("an argument is none that a spec can write")
            python = other = plain if slot.name in widened else kinds.as_type(slot.kind.type, plain)
            args[slot.name] = _written(python)
        in_python[slot.parameter.name] = python
        in_others[slot.parameter.name] = other
    for arguments in [in_python, in_others] * _REPEATS:
        try:
            is_same = _same(_call(function, signature, copy.deepcopy(arguments)), result)
        except Exception:
            is_same = False
        if not is_same:
            raise UnsupportedError("its result varies, or needs arguments of one Python class")
    rest = [x.name for x in signature.parameters.values() if x.kind is x.VAR_POSITIONAL]
    return args | {name: [] for name in rest if name not in args}


def _call(function: Callable[..., Any], signature: inspect.Signature, arguments: Spec) -> Any:
    bound = signature.bind_partial()
    has_rest = any(x.kind is x.VAR_POSITIONAL for x in signature.parameters.values())
    for name, x in signature.parameters.items():
        is_placed = x.kind is x.POSITIONAL_ONLY or (has_rest and x.kind is x.POSITIONAL_OR_KEYWORD)
        if name in arguments or is_placed:
            bound.arguments[name] = arguments.get(name, x.default)
    return function(*bound.args, **bound.kwargs)


def _input(value: Any) -> tuple[Any, Any, Any]:
    """In a spec, in Python's example, and in those of other languages."""
    array = _small_array(value, "an argument")
    typed = np.array(array)
    if array.dtype.kind == "c" and array.size and np.isfinite(array).all():
        # As source text, a complex number loses the signs of its zeros.
        typed[...] = ast.literal_eval(repr(array.tolist()))
    if isinstance(value, np.ndarray | np.generic) and array.dtype.kind != "U":
        return _tensor(array, array.tolist()), typed, as_python_has_it(array)
    array = array if array.size else array.astype(float)
    return _written(array.tolist()), typed.tolist(), as_python_has_it(array)


def _tensor(array: Any, values: Any) -> Spec:
    contents = {"data": _written(values)} if array.size else {"shape": list(array.shape)}
    return {**contents, "dtype": dtype_name(array.dtype)}


def _written(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return list(map(_written, value))
    if isinstance(value, complex):
        return str(value).strip("()")
    return Quoted(value) if isinstance(value, str) else value


def _expected(value: Any) -> Any:
    array = _small_array(value, "the result")
    if array.dtype.kind in "fc":
        rounded = [_rounded(x) for x in array.ravel().tolist()]
        values = np.array(rounded, object).reshape(array.shape).tolist()
    else:
        values = array.tolist()
    is_plain = array.dtype.kind in "bU" or array.dtype in (np.int64, np.float64, np.complex128)
    return _written(values) if is_plain and array.size else _tensor(array, values)


def _rounded(number: float | complex) -> float | complex:
    if isinstance(number, complex):
        return complex(_rounded(number.real).real, _rounded(number.imag).real)
    return 0.0 if abs(number) < _NOISE else float(f"{number:.{_DIGITS}g}")


def _same(a: Any, b: Any) -> bool:
    if isinstance(a, tuple) and isinstance(b, tuple):
        return len(a) == len(b) and all(map(_same, a, b))
    a, b = _array(a), _small_array(b, "the result")
    if a is None or (a.shape, a.dtype) != (b.shape, b.dtype):
        return False
    if a.dtype.kind not in "fc":
        return bool((a == b).all())
    return bool(np.allclose(a, b, rtol=1e-7, atol=_NOISE, equal_nan=True))


def _require_as_shown(result: Any, shown: str) -> None:
    """Compare the numbers that a doctest shows, to its digits, if they pair with the result's."""
    arrays = [_array(item) for item in (result if isinstance(result, tuple) else [result])]
    if any(x is None or x.dtype.kind not in "biuf" for x in arrays):
        return
    values = [x for array in arrays for x in array.ravel().tolist() if np.isfinite(x)]
    numbers = list(_NUMBER.finditer(shown))
    if len(numbers) != len(values) or "..." in shown:
        return
    for number, value in zip(numbers, values, strict=True):
        wanted = float({"True": "1", "False": "0"}.get(number[0], number[0]))
        last_digit = 10.0 ** (int(number[3] or 0) - len(number[1] or number[2] or ""))
        if abs(wanted - value) > max(last_digit * 0.51, 1e-5 * abs(wanted), _NOISE):
            raise UnsupportedError("the function does not give the values that it shows")
