"""Whether an op's new rules accept every call that its old ones did, and promise the same shapes.

Both are applied to one call with unknown arguments, so the names of sizes, the order of rules and
the way in which they are written do not matter.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple, TypeAlias

from opwright_codegen.compat.calls import SymbolicCall
from opwright_codegen.compat.cases import (
    RefusedError,
    SymbolicCase,
    TooManyCasesError,
    explore,
    require,
)
from opwright_codegen.compat.checker import Checker
from opwright_codegen.compat.findings import Change
from opwright_codegen.compat.pairing import Pair
from opwright_codegen.compat.scopes import Owner, RuleGroup, RuleOwners, scopes
from opwright_codegen.model import Argument, Attr, Op
from opwright_runtime.language.rules import declared_rank, matching_order
from opwright_runtime.language.signature import Requirement
from opwright_runtime.language.syntax import parse
from opwright_runtime.language.value_rules import ValueRule, parse_value_rule

_Sources: TypeAlias = Mapping[Argument | Attr, Argument | Attr]


class _BrokenRule(NamedTuple):
    owner: Owner
    rule: str


class _Judge:
    """The old or the new op, judging one call."""

    culprit: _BrokenRule  # the rule that is being applied

    def __init__(self, call: SymbolicCall, op: Op, rules: RuleOwners, sources: _Sources) -> None:
        self._rules, self._sources = rules, sources
        self._checker = Checker(call, op, sources)

    def admit(self, inspected: Argument | Attr | None) -> None:
        """Apply the rules in the runtime's order, reading the elements of only one tensor."""
        rules, checker = self._rules, self._checker
        inputs = {x.name: x for x in rules.inputs}
        self._match(rules.inputs, [inputs[name] for name, _ in matching_order(rules.inputs)])
        for requirement in rules.requires:
            self.culprit = _BrokenRule(requirement, f"the rule '{requirement.rule}'")
            require(checker.evaluate(parse(requirement.rule)))
        arguments: list[Argument | Attr] = [*rules.inputs, *rules.attrs]
        for owner in arguments:
            for text in owner.values:
                self.culprit = _BrokenRule(owner, f"the rule '{text}' of '{owner.name}'")
                rule, source = parse_value_rule(text), self._sources.get(owner)
                if not isinstance(rule, ValueRule):
                    require(checker.evaluate(rule))
                elif source is None or source is inspected or _is_cheap(source, rule):
                    checker.check_values(owner, rule)
        for output in rules.outputs:
            self._blame_shape(output)
            checker.check_output(output)

    def promise(self, outputs: Sequence[Argument]) -> None:
        self._match(outputs, outputs)

    def _match(self, lists: Sequence[Argument], shaped: Sequence[Argument]) -> None:
        for x in lists:
            self.culprit = _BrokenRule(x, f"the length of '{x.name}'")
            self._checker.match_length(x)
        postponed = []
        for x in shaped:
            self._blame_shape(x)
            postponed.append((x, self._checker.match_shape(x)))
        for x, expressions in postponed:
            self._blame_shape(x)
            self._checker.match_expressions(expressions)

    def _blame_shape(self, argument: Argument) -> None:
        self.culprit = _BrokenRule(argument, f"the shape {argument.shape} of '{argument.name}'")


def _is_scalar(argument: Argument | Attr) -> bool:
    return not argument.is_list and (isinstance(argument, Attr) or declared_rank(argument) == 0)


def _is_cheap(source: Argument | Attr, rule: ValueRule) -> bool:
    """Whether to apply it to every call, because other rules read what it checks."""
    return _is_scalar(source) or (isinstance(source, Attr) and rule.meaning.of_axes)


def _is_readable(old: Argument | Attr, new: Argument | Attr) -> bool:
    """What a caller passed cannot be read as a value of another kind."""
    if isinstance(new, Attr) and (new.type == "value" or (new.single and not old.is_list)):
        return True
    return _kind(old) == _kind(new)


def _kind(argument: Argument | Attr) -> tuple[bool, str]:
    kind = argument.type if isinstance(argument, Attr) else "tensor"
    return argument.is_list, "int" if kind == "float" and not argument.is_list else kind


class _Disagreements:
    """Looks for calls on which an op's two versions disagree."""

    def __init__(self, pair: Pair) -> None:
        self._pair = pair
        self._own = {x: x for x in pair.old.arguments + tuple(pair.old.outputs)}
        self._sources = {new: x for x, new in pair.partners.items() if _is_readable(x, new)}

    def changes(self, scope: RuleGroup) -> Iterator[Change]:
        for owner, rule in dict.fromkeys(filter(None, explore(partial(self._refusal, scope)))):
            if owner in scope.judged:
                place = self._pair.new if isinstance(owner, Requirement) else owner
                yield Change("rule-tightened", place, f"{rule} may refuse calls that were valid")
        for before in scope.outputs:
            if not any(explore(partial(self._breaks_promise, scope, before, True))):
                continue
            after = self._pair.partner(before)
            if any(explore(partial(self._breaks_promise, scope, before, False))):
                yield Change(
                    "output-shape-changed", after, f"'{after.name}' may have another shape"
                )
            else:
                message = f"less is promised of the shape of '{after.name}'"
                yield Change("output-shape-loosened", after, message)

    def presences(self, before: Argument, case: SymbolicCase) -> tuple[bool | None, bool | None]:
        pair, call = self._pair, SymbolicCall(case, self._pair.old)
        try:
            was = Checker(call, pair.old, self._own).is_present(before)
        except RefusedError:
            return None, None
        with suppress(RefusedError):
            return was, Checker(call, pair.new, self._sources).is_present(pair.partner(before))
        return was, None

    def _versions(self, scope: RuleGroup, case: SymbolicCase) -> tuple[_Judge, _Judge]:
        call = SymbolicCall(case, self._pair.old)
        return (
            _Judge(call, self._pair.old, scope.old, self._own),
            _Judge(call, self._pair.new, scope.new, self._sources),
        )

    def _refusal(self, scope: RuleGroup, case: SymbolicCase) -> _BrokenRule | None:
        """The new rule, if any, that refuses this call although the old ones accept it."""
        old, new = self._versions(scope, case)
        # An empty tensor passes any value rule, so one tensor's rules imply nothing of another.
        arguments: list[Argument | Attr] = [*scope.old.inputs, *scope.old.attrs]
        tensors = [x for x, now in self._pair.kept(arguments) if now.values and not _is_scalar(x)]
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

    def _breaks_promise(
        self, scope: RuleGroup, output: Argument, by_new: bool, case: SymbolicCase
    ) -> bool:
        """Whether one version may return an output that the other says it does not."""
        old, new = self._versions(scope, case)
        maker, judge = (new, old) if by_new else (old, new)
        made = [kept[by_new] for kept in self._pair.kept(scope.old.outputs)]
        *binders, judged = (
            x[not by_new] for x in self._pair.kept([*scope.outputs[output], output])
        )
        try:
            old.admit(None)
            new.admit(None)
            maker.promise(made)
        except RefusedError:
            return False
        for binder in binders:
            with suppress(RefusedError):  # it is judged in its own turn
                judge.promise([binder])
        try:
            judge.promise([judged])
        except RefusedError:
            return True
        return False


def _written_alike(pair: Pair) -> bool:
    """The common case, which needs no search: no rule that old callers meet is new."""
    old, new = pair.old, pair.new
    added = pair.added(new.arguments)
    return (
        all(_text(before) == _text(after) for before, after in pair.partners.items())
        and _conditions(old) == _conditions(new)
        and _names_in_shapes(old).isdisjoint(x.name for x in added)
        and not any(x.default is not None and _has_input_rules(x) for x in added)
        and all(_is_own_rule(x, text) for x in added for text in x.values)
    )


def _text(x: Argument | Attr) -> tuple[object, ...]:
    own = (x.shape, x.length, x.present_if) if isinstance(x, Argument) else (x.optional, x.single)
    return x.name, set(x.values), *own


def _conditions(op: Op) -> set[tuple[str, str]]:
    """The rules that belong to no argument."""
    implied = [x for x in op.attrs if op.role(x) == "implied"]
    return {("", x.rule) for x in op.requires} | {(x.name, t) for x in implied for t in x.values}


def _names_in_shapes(op: Op) -> set[str]:
    shapes = (x.shape for x in (*op.inputs, *op.outputs) if x.shape)
    return {name for shape in shapes for name in parse(shape).names()}


def _has_input_rules(argument: Argument | Attr) -> bool:
    """Whether rules see the default of a new input."""
    return isinstance(argument, Argument) and bool(argument.shape or argument.values)


def _is_own_rule(argument: Argument | Attr, text: str) -> bool:
    """Whether it cannot refuse a call that leaves out this new argument."""
    rule = parse_value_rule(text)
    if isinstance(rule, ValueRule):
        return isinstance(argument, Argument) or argument.default is None
    return rule.kind == "compare" and rule.names() == [argument.name] and "given" not in text


def retyped_rule_changes(pair: Pair) -> Iterator[Change]:
    """New rules on an argument of another kind, which `rule_changes` may be unable to read.

    They matter only to callers for whom the change of kind is no break already.
    """
    for before, after in pair.kept_arguments():
        if after.loose:
            continue
        is_retyped_attr = isinstance(after, Attr) and before.type != after.type
        if before in pair.moved or is_retyped_attr or not _is_readable(before, after):
            known = set() if before.loose else _rules_on(pair.old, before)
            if isinstance(before, Attr) and not (before.loose or before.is_list):
                known.add(f"the shape () of '{after.name}'")
            for rule in sorted(_rules_on(pair.new, after) - known):
                yield Change("rule-tightened", after, f"{rule} may refuse calls that were valid")


def _rules_on(op: Op, argument: Argument | Attr) -> set[str]:
    """Each rule that is the argument's own or mentions it, in words."""

    def mentions_it(text: str) -> bool:
        return argument.name in re.findall(r"\w+", text)

    rules = {f"the rule '{x.rule}'" for x in op.requires if mentions_it(x.rule)}
    for x in (*op.arguments, *op.outputs):
        texts = [text for text in x.values if x is argument or mentions_it(text)]
        rules.update(f"the rule '{text}' of '{x.name}'" for text in texts)
        if isinstance(x, Argument) and x.shape and (x is argument or mentions_it(x.shape)):
            rules.add(f"the shape {x.shape} of '{x.name}'")
    if isinstance(argument, Attr) and argument.one_of:
        rules.add(f"the choice of {', '.join(map(repr, argument.one_of))} for '{argument.name}'")
    return rules


def presence_changes(pair: Pair, before: Argument) -> set[tuple[bool | None, bool | None]]:
    """How an output's being there differs in some call. None is the kernel's choice."""
    after = pair.partner(before)
    if (before.optional, before.present_if) == (after.optional, after.present_if):
        return set()
    try:
        return {x for x in explore(partial(_Disagreements(pair).presences, before)) if x[0] != x[1]}
    except TooManyCasesError:
        return {(True, False), (False, True)}


def rule_changes(pair: Pair) -> Iterator[Change]:
    if _written_alike(pair):
        return
    search = _Disagreements(pair)
    try:
        for scope in scopes(pair):
            yield from search.changes(scope)
    except TooManyCasesError:
        yield Change("rule-tightened", pair.new, "its rules changed, and have too many cases")
