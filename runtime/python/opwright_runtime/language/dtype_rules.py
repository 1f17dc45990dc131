"""An output's dtype, where it follows from those of the inputs and from the attrs."""

from collections.abc import Callable, Iterable, Mapping
from itertools import product
from typing import Any

from opwright_runtime.language import dtypes
from opwright_runtime.language.functions import Function
from opwright_runtime.language.promotion import PARTS, promote
from opwright_runtime.language.scope import Scope
from opwright_runtime.language.syntax import Node


def _float_of(dtype: str) -> str:
    return "float64" if dtype == "bool" or dtype in dtypes.INTEGER else dtype


def _complex_of(dtype: str) -> str:
    return promote([_float_of(dtype), "complex64"]) or dtype


def _sum_of(dtype: str) -> str:
    if dtype in dtypes.UNSIGNED:
        return "uint64"
    return "int64" if dtype == "bool" or dtype in dtypes.SIGNED else dtype


def _common_of(*found: str | None) -> str | None:
    return promote([dtype for dtype in found if dtype])


def _of_one(apply: Callable[[str], str]) -> Function:
    return Function(apply, ("dtype",), "dtype")


DTYPE_FUNCTIONS = {
    "real_of": _of_one(lambda dtype: PARTS.get(dtype, dtype)),
    "complex_of": _of_one(_complex_of),
    "float_of": _of_one(_float_of),
    "sum_of": _of_one(_sum_of),
    "common_of": Function(_common_of, ("dtype", "dtype"), "dtype", may_be_absent=(0, 1)),
}
CONSTANTS: dict[str, Any] = {name: name for name in dtypes.ALL} | dtypes.SETS


def derive(rule: Node, values: Mapping[str, Any], attrs: Iterable[str] = ()) -> str | None:
    """`values` has the type variables that are bound, and those of `attrs` that are given."""
    scope = Scope({}, values, DTYPE_FUNCTIONS)
    # An attr called `real` hides that set of dtypes, also while it is absent.
    scope.values = CONSTANTS | dict.fromkeys(attrs) | scope.values
    dtype = scope.evaluate(rule)
    return dtype and str(dtype)


def derivable(rule: Node, allowed: Callable[[str], tuple[str, ...]]) -> set[str]:
    """Every dtype that a rule can give, when each name may be any that is `allowed` for it."""
    each = [derivable(child, allowed) for child in _branches(rule)]
    if rule.kind == "name":
        return set(allowed(rule.value))
    if rule.value == "common_of":  # which is one of the two, if the other is weak or absent
        each.append({x for pair in product(*each) if (x := _common_of(*pair))})
    elif rule.kind == "call":
        return set(map(DTYPE_FUNCTIONS[rule.value].apply, each[0]))
    return set().union(*each)


def _branches(rule: Node) -> tuple[Node, ...]:
    return rule.children[::2] if rule.kind == "if" else rule.children
