"""Works out the value of an expression from its text alone. None of an author's code runs.

It knows literals, arithmetic, and NumPy's constants and ways to make a small array.
"""

import ast
import math
import operator
import warnings
from collections.abc import Callable, Iterator, Mapping
from types import ModuleType
from typing import Any

import numpy as np

_MAX_SIZE = 1000  # of any value on the way
_MAX_PRODUCT = 5000  # of the numbers that decide how large an array is made
_MAX_EXPONENT = 1100

_SIZING = "arange diag eye full identity linspace logspace ones repeat tile tri zeros"
_NUMPY = """
    abs array asarray column_stack concatenate cos exp hstack log ones_like outer reshape sin sqrt
    stack tril triu vstack zeros_like bool_ int8 int16 int32 int64 uint8 uint16 uint32 uint64
    float16 float32 float64 complex64 complex128 e inf nan newaxis pi False_ True_
"""
_MEMBERS = {np: {*_SIZING.split(), *_NUMPY.split()}, math: {"e", "inf", "nan", "pi", "sqrt", "tau"}}
_SIZING_FUNCTIONS = [range, *(getattr(np, name) for name in _SIZING.split())]
_OF_ARRAYS = ("T", "astype", "copy", "dot", "imag", "ravel", "real", "reshape", "shape", "size")
_BUILTINS = {x.__name__: x for x in (bool, int, float, complex, list, tuple, range, len)}
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.UAdd: operator.pos,
    ast.USub: operator.neg,
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.MatMult: operator.matmul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Pow: operator.pow,
    ast.Lt: operator.lt,
    ast.Gt: operator.gt,
}

USUAL_NAMES: Mapping[str, Any] = {**_BUILTINS, "np": np, "numpy": np, "math": math}


class UnknownError(Exception):
    """Only running the author's code would give this value."""


def evaluate(node: ast.AST, names: Mapping[str, Any]) -> Any:
    """`names` has modules, and values that this function gave."""
    try:
        with warnings.catch_warnings(action="error"):
            return _value(node, names)
    except Exception as error:
        raise UnknownError from error


def member(module: ModuleType, name: str) -> Any:
    if name not in _MEMBERS.get(module, ()):
        raise UnknownError
    return getattr(module, name)


def _value(node: ast.AST | None, names: Mapping[str, Any]) -> Any:
    value = _unchecked(node, names)
    is_huge = isinstance(value, int) and value.bit_length() > _MAX_EXPONENT
    if is_huge or _size(value) > _MAX_SIZE:
        raise UnknownError
    return value


def _unchecked(node: ast.AST | None, names: Mapping[str, Any]) -> Any:
    def of(child: ast.AST | None) -> Any:
        return _value(child, names)

    match node:
        case None:  # a bound that a slice leaves out
            return None
        case ast.Constant(value=value):
            return value
        case ast.Name(id=name):
            return names[name]
        case ast.List(elts=items):
            return list(map(of, items))
        case ast.Tuple(elts=items):
            return tuple(map(of, items))
        case ast.Slice(lower=lower, upper=upper, step=step):
            return slice(of(lower), of(upper), of(step))
        case ast.Subscript(value=whole, slice=index):
            return of(whole)[of(index)]
        case ast.UnaryOp(op=sign, operand=operand):
            return _OPERATORS[type(sign)](of(operand))
        case ast.BinOp(left=left, op=symbol, right=right):
            return arithmetic(symbol, of(left), of(right))
        case ast.Compare(left=left, ops=[comparison], comparators=[right]):
            return _OPERATORS[type(comparison)](of(left), of(right))
        case ast.Attribute(value=whole, attr=name):
            owner = of(whole)
            if isinstance(owner, np.ndarray) and name in _OF_ARRAYS:
                return getattr(owner, name)
            return member(owner, name)
        case ast.Call(func=function, args=positional, keywords=keywords):
            named = {x.arg or "": of(x.value) for x in keywords}
            return _call(of(function), list(map(of, positional)), named)
    raise UnknownError


def arithmetic(symbol: ast.operator, left: Any, right: Any) -> Any:
    is_sequence = any(isinstance(x, list | tuple | str | bytes) for x in (left, right))
    is_growing = isinstance(symbol, ast.Pow) or (isinstance(symbol, ast.Mult) and is_sequence)
    counts = [right, left] if is_sequence else [right]
    if is_growing and any(isinstance(x, int | np.integer) and x > _MAX_EXPONENT for x in counts):
        raise UnknownError
    return _OPERATORS[type(symbol)](left, right)


def _call(function: Any, positional: list[Any], keywords: dict[str, Any]) -> Any:
    if any(function is x for x in _SIZING_FUNCTIONS):
        # A small step makes as many values as a large count does.
        numbers = [abs(x) for x in _numbers([*positional, *keywords.values()]) if x]
        if math.prod(max(x, 1 / x) for x in numbers if math.isfinite(x)) > _MAX_PRODUCT:
            raise UnknownError
    return function(*positional, **keywords)


def _numbers(value: Any) -> Iterator[float]:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | tuple | range):
        yield from (x for item in value for x in _numbers(item))
    elif isinstance(value, int | float):
        yield value


def _size(value: Any) -> int:
    if isinstance(value, list | tuple):
        return sum(max(_size(item), 1) for item in value)
    if isinstance(value, np.ndarray):
        return value.size
    return len(value) if isinstance(value, range | str | bytes) else 1
