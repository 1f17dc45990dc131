"""Changes in the dtypes of an op that promotes or derives them.

Such rules cannot be compared as they are written. So the runtime's own `unify` types the same
calls under both versions: every pair of dtypes in each place, with each choice of attrs.
"""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeAlias

from opwright_codegen.compat.cases import TooManyCasesError
from opwright_codegen.compat.findings import Change, Trait
from opwright_codegen.compat.pairing import Pair
from opwright_codegen.model import Argument, Attr, Op
from opwright_codegen.reader.example_types import found_default
from opwright_runtime.language import dtypes
from opwright_runtime.language.functions import RuleError
from opwright_runtime.language.syntax import Node, parse
from opwright_runtime.language.unify import Found, Typing, unify

MAX_CALLS = 30_000
_PLAIN = [
    Found(content, plain=True, scalar=scalar)
    for content in ("bool", "int", "float", "complex")
    for scalar in (True, False)
]
# Conditions made of these are decided by the values around their literals.
_SIMPLE = {"name", "literal", "compare", "and", "or", "not", "group", "tuple", "negate"}

_Owner: TypeAlias = Argument | Attr
_Call: TypeAlias = dict[_Owner, Any]  # by the old version's argument; None is absent


def derives_dtypes(pair: Pair) -> bool:
    return any(
        any(x.promote for x in op.attrs) or any(map(op.dtype_rule, op.outputs))
        for op in (pair.old, pair.new)
    )


def derived_dtype_changes(pair: Pair) -> Iterator[Change]:
    for group in _linked(pair):
        if all(_written(pair.old, x) == _written(pair.new, y) for x, y in pair.kept(group)):
            continue
        outputs = [(x, y) for x, y in pair.kept(pair.old.outputs) if x in group]
        # Each kind of change is told once, with the first call that shows it.
        found: dict[tuple[object, ...], Change] = {}
        try:
            for call in _telling_calls(pair, group, outputs):
                for change in _differences(pair, call, outputs):
                    found.setdefault((change.rule, change.place, change.only), change)
        except TooManyCasesError:
            message = "its dtype rules changed, in a way that cannot be shown to be safe"
            yield Change("output-type-changed", pair.new, message)
            continue
        certain = {(x.rule, x.place) for x in found.values() if x.only is None}
        yield from (
            x
            for x in found.values()
            if x.only is None or not {(x.rule, x.place), ("output-type-changed", x.place)} & certain
        )


def _telling_calls(
    pair: Pair, group: Sequence[_Owner], outputs: Sequence[tuple[Argument, Argument]]
) -> Iterator[_Call]:
    """The calls that may show a difference.

    To keep them few, attrs are varied for only one call of each binding of the type variables.
    """
    old = pair.old
    conditions = _conditions(old, group), _conditions(pair.new, [y for _, y in outputs])
    attrs = {x: _attr_choices(pair, x, conditions) for x in old.parameters if x in group}
    binding = [attrs.pop(x) for x in list(attrs) if old.role(x) == "checked"]
    binding += _input_choices(pair, [x for x in old.inputs if x in group])
    is_reworded = any(x.type != y.type for x, y in outputs)
    is_reworded |= any(x.weak != y.weak for x, y in pair.kept(old.inputs))
    weak = [x for x, y in pair.kept(old.inputs) if x.weak or y.weak]
    bindings: dict[object, _Call] = {}
    for call in _combinations(binding):
        was, now = _typing(old, call), _typing(pair.new, _renewed(pair, call))
        if isinstance(was, str):
            continue
        if isinstance(now, str):
            yield call
        elif is_reworded or not was.variables.items() <= now.variables.items():
            key = was, now, _has_plain(call), [call.get(x) for x in weak]
            bindings.setdefault(repr(key), call)
    if bindings and not _are_comparable(*conditions):
        raise TooManyCasesError
    yield from _combinations([list(bindings.values()), *attrs.values()])


def _combinations(choices: Sequence[list[_Call]]) -> Iterator[_Call]:
    if math.prod(map(len, choices)) > MAX_CALLS:
        raise TooManyCasesError
    for parts in itertools.product(*choices):
        yield {x: value for part in parts for x, value in part.items()}


def _renewed(pair: Pair, call: _Call) -> _Call:
    return {y: call[x] for x, y in pair.kept(list(call)) if x.is_list == y.is_list}


def _has_plain(call: _Call) -> bool:
    values = (value if isinstance(value, list) else [value] for value in call.values())
    return any(isinstance(x, Found) and x.plain for items in values for x in items)


def _read_by(op: Op, x: _Owner) -> list[str]:
    """The attrs on which its dtype depends."""
    names = [x.name] if isinstance(x, Attr) else parse(x.type or "any").names()
    return [attr.name for attr in op.attrs if attr.name in names]


def _linked(pair: Pair) -> list[list[_Owner]]:
    """The old version's arguments and outputs, in sets whose dtypes have no bearing on others."""
    old, new = pair.old, pair.new
    owners: list[_Owner] = [*old.inputs, *old.parameters, *old.outputs]
    groups: list[tuple[set[object], list[_Owner]]] = []
    for x in owners:
        links: set[object] = {("old", name) for name in _read_by(old, x)}
        if x in pair.partners:
            links |= {("new", name) for name in _read_by(new, pair.partners[x])}
        if isinstance(x, Argument) and _kernel_chooses(old, x):
            links |= {("old", y.type) for y in old.inputs if _is_recast(pair, y)}
        joined = [group for group in groups if links & group[0]]
        groups = [group for group in groups if not links & group[0]]
        members = [member for group in joined for member in group[1]]
        groups.append((links.union(*(group[0] for group in joined)), [*members, x]))
    return [members for _, members in groups if any(isinstance(x, Argument) for x in members)]


def _kernel_chooses(op: Op, x: Argument) -> bool:
    return x in op.outputs and not _read_by(op, x) and len(op.dtypes(x)) > 1


def _is_recast(pair: Pair, x: Argument) -> bool:
    return x in pair.partners and (pair.old.is_promoted(x) or pair.new.is_promoted(pair.partner(x)))


def _written(op: Op, x: _Owner) -> object:
    if isinstance(x, Attr):
        return x.name
    read = [attr for attr in op.attrs if attr.name in _read_by(op, x)]
    variables = [(y.dtypes, y.promote, y.default) for y in read if y.type == "dtype"]
    users = [y.name for y in op.inputs if y.default is not None and y.type in _read_by(op, x)]
    return x.type, x.form, x.weak, variables, users


def _conditions(op: Op, group: Sequence[_Owner]) -> list[Node]:
    rules = filter(None, (op.dtype_rule(x) for x in group if isinstance(x, Argument)))
    return [node.children[1] for rule in rules for node in rule.walk() if node.kind == "if"]


def _are_comparable(old: list[Node], new: list[Node]) -> bool:
    nodes = (node for condition in old + new for node in condition.walk())
    return all(node.kind in _SIMPLE or node.value == "given" for node in nodes)


def _attr_choices(pair: Pair, attr: Attr, conditions: Sequence[list[Node]]) -> list[_Call]:
    values: Sequence[Any] = attr.one_of
    nodes = (node for each in conditions for condition in each for node in condition.walk())
    literals = [node.value for node in nodes if node.kind == "literal"]
    if attr.type == "dtype":
        values = attr.dtypes
    elif attr.type == "bool":
        values = [False, True]
    elif attr.type == "string" and not values:
        words = [x for x in literals if isinstance(x, str)]
        values = [*words, "".join(words) + "?"]
    elif not values:
        step = 1 if attr.type == "int" else 0.5
        numbers = [0, *(x for x in literals if not isinstance(x, str))]
        near = {sign * x + by for x in numbers for sign in (1, -1) for by in (-step, 0, step)}
        values = sorted(set(map(round, near)) if attr.type == "int" else near)
    after = pair.partners.get(attr)
    if isinstance(after, Attr) and after.one_of:  # a choice that is gone has a finding of its own
        values = [
            x for x in values if x in (after.dtypes if after.type == "dtype" else after.one_of)
        ]
    choices: list[_Call] = [{attr: (x,) if attr.is_list else x} for x in values]
    may_be_left_out = attr.may_be_absent or pair.old.role(attr) == "checked"
    return [*choices, {attr: None}] if may_be_left_out else choices


def _input_choices(pair: Pair, inputs: Sequence[Argument]) -> list[list[_Call]]:
    """For each type variable, the calls in which at most one of its tensors differs in dtype."""
    by_variable = defaultdict(list)
    for x in inputs:
        by_variable[pair.old.variable(x) or x].append(x)
    choices = []
    for sharers in by_variable.values():
        promotes = pair.old.is_promoted(sharers[0])
        arrays = list(map(Found, dtypes.STANDARD if promotes else pair.old.dtypes(sharers[0])))
        plain = [] if any(x.opaque for x in sharers) else _PLAIN
        calls: list[_Call] = []
        for usual in arrays + plain:
            alike: _Call = {x: [usual] if x.is_list else usual for x in sharers}
            calls.append(alike)
            for x in sharers:
                if x.optional:
                    calls.append(alike | {x: None})
                if x.is_list or len(sharers) > 1:
                    others = plain + arrays if promotes or x.form == "mixed" else plain
                    calls += [alike | {x: [usual, y] if x.is_list else y} for y in others]
        choices.append(calls)
    return choices


def _typing(op: Op, call: Mapping[_Owner, Any]) -> Typing | str:
    """The dtypes of a call, or why it is refused."""
    found = {
        x.name: call.get(x) or found_default(x.default)
        for x in op.inputs
        if call.get(x) or x.default is not None
    }
    values = {x.name: call.get(x, x.default) for x in op.typing_attrs}
    try:
        return unify(op, found, {name: x for name, x in values.items() if x is not None})
    except (TypeError, RuleError) as error:
        return str(error)


def _differences(
    pair: Pair, call: _Call, outputs: Sequence[tuple[Argument, Argument]]
) -> Iterator[Change]:
    was = _typing(pair.old, call)
    if isinstance(was, str):
        return
    kept = _renewed(pair, call)
    now = _typing(pair.new, kept)
    only = Trait.IN_PROCESS if _has_plain(call) else None
    if isinstance(now, str):
        rule = "dtypes-tied" if "the same" in now else "dtype-removed"
        message = f"a call that was valid is refused: {now}"
        yield Change(rule, pair.new, message, only, narrows=True)
        return
    inputs = [(x, y) for x, y in pair.kept(pair.old.inputs) if call.get(x) and y in kept]
    is_recast = any(was.inputs[x.name] != now.inputs[y.name] for x, y in inputs)
    for before, after in outputs:
        old, new = was.outputs.get(before.name), now.outputs.get(after.name)
        if old is None:
            certain = [new] if isinstance(new, str) else []
            possible = pair.new.dtypes(after) if new is None else certain
            is_same = not is_recast and set(possible) <= set(pair.old.dtypes(before))
        else:
            is_same = old == new
        if before.type and not is_same:
            rule = "plain-dtype-changed" if only else "output-type-changed"
            change = f"was {old}, and is {new}" if old and new else "may have another dtype"
            message = f"'{after.name}' {change}{_described(call)}"
            yield Change(rule, after, message, only, narrows=before.loose)


def _described(call: _Call) -> str:
    def word(value: Any) -> str:
        if isinstance(value, Found):
            kind = "a Python {}" if value.scalar else "a list of {}s" if value.plain else "{}"
            return kind.format(value.name)
        return f"[{', '.join(map(word, value))}]" if isinstance(value, list) else str(value)

    given = [f"{x.name} is {word(value)}" for x, value in call.items() if value is not None]
    return f", where {' and '.join(given)}" if given else ""
