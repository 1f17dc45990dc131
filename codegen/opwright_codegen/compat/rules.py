"""Whether an op's new rules accept every call that its old ones did, and promise the same shapes.

Both are applied to one call with unknown arguments, so the names of sizes, the order of rules and
the way in which they are written do not matter.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from opwright_codegen.compat.calls import Call, Checker
from opwright_codegen.compat.cases import Case, TooManyCasesError, explore
from opwright_codegen.compat.evaluation import RefusedError, require
from opwright_codegen.compat.findings import Change
from opwright_codegen.compat.pairing import Pair
from opwright_codegen.model import Argument, Attr, Op
from opwright_runtime._language.rules import declared_rank, matching_order
from opwright_runtime._language.syntax import parse
from opwright_runtime._language.value_rules import ValueRule, parse_value_rule


class _Culprit(NamedTuple):
    owner: Op | Argument | Attr
    rule: str


class _Version:
    """The old or the new op, judging one call."""

    def __init__(
        self, call: Call, op: Op, sources: Mapping[Argument | Attr, Argument | Attr]
    ) -> None:
        self._op, self._sources = op, sources
        self._checker = Checker(call, op, sources)
        self.culprit = _Culprit(op, "")  # the rule that is being applied

    def admit(self, inspected: Argument | Attr | None) -> None:
        """Apply the rules in the runtime's order, reading the elements of only one tensor."""
        op, checker = self._op, self._checker
        inputs = {x.name: x for x in op.inputs}
        self._match(op.inputs, [inputs[name] for name, _ in matching_order(op.inputs)])
        for requirement in op.requires:
            self.culprit = _Culprit(op, f"the rule '{requirement.rule}'")
            require(checker.evaluate(parse(requirement.rule)))
        arguments: list[Argument | Attr] = [*op.inputs, *op.attrs]
        for owner in arguments:
            for text in owner.values:
                self.culprit = _Culprit(owner, f"the rule '{text}' of '{owner.name}'")
                rule, source = parse_value_rule(text), self._sources.get(owner)
                if not isinstance(rule, ValueRule):
                    require(checker.evaluate(rule))
                elif source is None or source is inspected or _is_scalar(source):
                    checker.check_values(owner, rule)
        for output in op.outputs:
            self._blame_shape(output)
            checker.check_output(output)

    def promise(self, outputs: Sequence[Argument]) -> None:
        self._match(outputs, outputs)

    def _match(self, lists: Sequence[Argument], shaped: Sequence[Argument]) -> None:
        for x in lists:
            self.culprit = _Culprit(x, f"the length of '{x.name}'")
            self._checker.match_length(x)
        postponed = []
        for x in shaped:
            self._blame_shape(x)
            postponed.append((x, self._checker.match_shape(x)))
        for x, expressions in postponed:
            self._blame_shape(x)
            self._checker.match_expressions(expressions)

    def _blame_shape(self, argument: Argument) -> None:
        self.culprit = _Culprit(argument, f"the shape {argument.shape} of '{argument.name}'")


def _is_scalar(argument: Argument | Attr) -> bool:
    return not argument.is_list and (isinstance(argument, Attr) or declared_rank(argument) == 0)


def _versions(pair: Pair, case: Case) -> tuple[_Version, _Version]:
    call, old = Call(case, pair.old), pair.old
    own: list[Argument | Attr] = [*old.inputs, *old.parameters, *old.outputs]
    # What a caller passed cannot be read as a value of another kind.
    sources = {new: x for x, new in pair.partners.items() if _kind(x) == _kind(new)}
    return _Version(call, old, {x: x for x in own}), _Version(call, pair.new, sources)


def _kind(argument: Argument | Attr) -> tuple[bool, str]:
    kind = argument.type if isinstance(argument, Attr) else "tensor"
    return argument.is_list, "int" if kind == "float" and not argument.is_list else kind


def _refusal(pair: Pair, case: Case) -> _Culprit | None:
    """The new rule, if any, that refuses this call although the old ones accept it."""
    old, new = _versions(pair, case)
    # An empty tensor passes any value rule, so what one tensor's rules imply holds for no other.
    tensors = [x for x, partner in pair.partners.items() if partner.values and not _is_scalar(x)]
    inspected = next((x for x in tensors if case.choose()), None)
    try:
        old.admit(inspected)
    except RefusedError:
        return None
    try:
        new.admit(inspected)
    except RefusedError:
        return new.culprit
    return None


def _broken_promise(pair: Pair, by_new: bool, case: Case) -> Argument | Attr | Op | None:
    """The new output, if any, that one version may return and the other says that it does not."""
    old, new = _versions(pair, case)
    kept = [x for x in pair.old.outputs if x in pair.partners]
    sides = [(old, kept), (new, [pair.partner(x) for x in kept])]
    (maker, made), (judge, judged) = reversed(sides) if by_new else sides
    try:
        old.admit(None)
        new.admit(None)
        maker.promise(made)
    except RefusedError:
        return None
    try:
        judge.promise(judged)
    except RefusedError:
        owner = judge.culprit.owner
        return pair.partner(owner) if by_new and isinstance(owner, Argument) else owner
    return None


def _written_alike(pair: Pair) -> bool:
    """The common case, which needs no search: no rule that old callers meet is new."""
    old, new = pair.old, pair.new
    added: list[Argument | Attr] = [*pair.added(new.inputs), *pair.added(new.parameters)]
    return (
        all(_text(before) == _text(after) for before, after in pair.partners.items())
        and _conditions(old) == _conditions(new)
        and not any(x.name in _names_in_shapes(old) for x in added)
        and all(_is_own_rule(x, text) for x in added for text in x.values)
    )


def _text(x: Argument | Attr) -> tuple[object, ...]:
    own = (x.shape, x.length) if isinstance(x, Argument) else (x.optional,)
    return x.name, set(x.values), *own


def _conditions(op: Op) -> set[tuple[str, str]]:
    """The rules that belong to no argument."""
    implied = [x for x in op.attrs if x not in op.parameters]
    return {("", x.rule) for x in op.requires} | {(x.name, t) for x in implied for t in x.values}


def _names_in_shapes(op: Op) -> set[str]:
    shapes = (x.shape for x in (*op.inputs, *op.outputs) if x.shape)
    return {name for shape in shapes for name in parse(shape).names()}


def _is_own_rule(argument: Argument | Attr, text: str) -> bool:
    """Whether it cannot refuse a call that leaves out this new argument."""
    rule = parse_value_rule(text)
    if isinstance(rule, ValueRule):
        return isinstance(argument, Argument) or argument.default is None
    return rule.kind == "compare" and rule.names() == [argument.name] and "given" not in text


def rule_changes(pair: Pair) -> Iterator[Change]:
    if _written_alike(pair):
        return
    try:
        culprits = dict.fromkeys(filter(None, explore(partial(_refusal, pair))))
        unkept = set(filter(None, explore(partial(_broken_promise, pair, True))))
        differing = set(explore(partial(_broken_promise, pair, False))) if unkept else set()
    except TooManyCasesError:
        yield Change("rule-tightened", pair.new, "its rules changed, and have too many cases")
        return
    for owner, rule in culprits:
        yield Change("rule-tightened", owner, f"{rule} may refuse calls that were valid")
    for output in pair.new.outputs:
        if output in unkept and output in differing:
            yield Change("output-shape-changed", output, f"'{output.name}' may have another shape")
        elif output in unkept:
            message = f"less is promised of the shape of '{output.name}'"
            yield Change("output-shape-loosened", output, message)
