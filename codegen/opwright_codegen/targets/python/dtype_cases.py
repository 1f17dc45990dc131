"""The cases in which an op's outputs have dtypes that a type checker can know."""

import functools
import math
from collections.abc import Mapping, Sequence
from itertools import combinations, product
from typing import Any, NamedTuple

from opwright_codegen.model import Argument, Attr, Op
from opwright_runtime.language import dtypes
from opwright_runtime.language.functions import RuleError
from opwright_runtime.language.scope import Scope
from opwright_runtime.language.syntax import parse
from opwright_runtime.language.unify import Found, unify

# In place of an output's dtype.
AS_INPUTS, AS_ATTR, ABSENT, UNKNOWN = "the inputs'", "the attr's", "absent", "unknown"
GIVEN = object()  # in place of a dtype attr's value

_NUMPYS_OWN = tuple(name for name in ("bool", *dtypes.NUMERIC) if name != "bfloat16")
_MAX_CASES = 24
_MAX_CHOICES = 64


class DtypeCase(NamedTuple):
    attrs: Mapping[Attr, tuple[Any, ...]]  # the values that each has
    inputs: tuple[str, ...]  # the dtypes of `deciding_inputs`; none if they do not matter
    outputs: tuple[str, ...]


def has_own_dtype(op: Op, output: Argument) -> bool:
    """Whether it is derived or promoted, and so is not simply some argument's."""
    variable = op.variable(output)
    return bool(op.dtype_rule(output) or (variable and variable.promote))


@functools.lru_cache(maxsize=1)
def deciding_inputs(op: Op) -> list[Argument]:
    read = {name for x in op.outputs for name in parse(x.type or "any").names()}
    return [x for x in op.inputs if op.variable(x) and x.type in read]


@functools.lru_cache(maxsize=1024)  # An op has a stub in its group, and one in `raw_ops`.
def dtype_cases(op: Op) -> list[DtypeCase]:
    """Nothing where the plain signature says as much, or where the cases are too many."""
    conditions = {name for x in op.outputs if x.present_if for name in parse(x.present_if).names()}
    attrs = [x for x in op.parameters if x in op.typing_attrs or x.name in conditions]
    choices = [_choices(x) for x in attrs]
    arguments = [*deciding_inputs(op), *op.outputs]
    if (
        not (conditions or any(has_own_dtype(op, x) for x in op.outputs))
        or conditions - {x.name for x in attrs}
        or any(x.opaque or x.form == "mixed" for x in arguments)
        or sum(x.type == "dtype" for x in attrs) > 1
        or math.prod(map(len, choices)) > _MAX_CHOICES
    ):
        return []
    # Values of the attr with the most choices share a case where they have the same outcome.
    shared = max(attrs, key=lambda x: len(_choices(x)), default=None)
    merged: dict[Any, list[Any]] = {}
    for values in product(*choices):
        given = dict(zip(attrs, values, strict=True))
        groups = _groups(op, given)
        value = given.pop(shared) if shared else None
        for group in groups:
            merged.setdefault((tuple(given.items()), value is GIVEN, *group), []).append(value)
    cases = [
        DtypeCase(
            {x: (v,) for x, v in others} | ({shared: tuple(values)} if shared else {}), *group
        )
        for (others, _, *group), values in merged.items()
    ]
    return cases if len(cases) <= _MAX_CASES else []


def _choices(attr: Attr) -> Sequence[Any]:
    if attr.is_list:
        return ()
    known: dict[str, Sequence[Any]] = {
        "dtype": [GIVEN],
        "bool": [False, True],
        "string": attr.one_of,
    }
    values = known.get(attr.type, ())
    left_out = attr.may_be_absent or (attr.type == "dtype" and not attr.required)
    if not values:
        return ()
    return [None, *values] if left_out else [*values]


def _groups(op: Op, attrs: Mapping[Attr, Any]) -> list[tuple[tuple[str, ...], tuple[str, ...]]]:
    """The inputs' dtypes, grouped by the outputs' that they give."""
    outcomes = {name: x for name in _NUMPYS_OWN if (x := _outcome(op, attrs, name, name))}
    if len(set(outcomes.values())) == 1 and len(outcomes) > 1:
        return [((), next(iter(outcomes.values())))]
    groups: dict[tuple[str, ...], list[str]] = {}
    for name, outputs in outcomes.items():
        groups.setdefault(tuple(AS_INPUTS if x == name else x for x in outputs), []).append(name)
    # Two inputs of one group may differ, and what they promote to need not be in it.
    return [
        (tuple(names), outputs)
        for outputs, names in groups.items()
        if AS_INPUTS in outputs
        or all(_outcome(op, attrs, *pair) in (outputs, None) for pair in combinations(names, 2))
    ]


def _outcome(op: Op, attrs: Mapping[Attr, Any], first: str, other: str) -> tuple[str, ...] | None:
    """None if the call is refused."""
    found: dict[str, Any] = {}
    for x in deciding_inputs(op):
        item = Found(other if found else first)
        found[x.name] = [item, Found(other)] if x.is_list else item
    values = {x.name: value for x, value in attrs.items() if value is not None}
    free = next((x for x, value in attrs.items() if value is GIVEN), None)
    # The two ends of a dtype attr's choices show whether an output follows it.
    probes = [{free.name: free.dtypes[0]}, {free.name: free.dtypes[-1]}] if free else [{}]
    try:
        typings = [unify(op, found, values | probe) for probe in probes]
        scope = Scope({}, values)
        absent = [x for x in op.outputs if x.present_if and not scope.evaluate(parse(x.present_if))]
    except (TypeError, RuleError):
        return None
    outputs = []
    for x in op.outputs:
        each = [typing.outputs.get(x.name, UNKNOWN) for typing in typings]
        if x in absent:
            outputs.append(ABSENT)
        elif len(set(each)) > 1:
            outputs.append(AS_ATTR if free and each == [p[free.name] for p in probes] else UNKNOWN)
        else:
            outputs.append(each[0])
    return tuple(outputs)
