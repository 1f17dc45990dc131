"""Cuts the rules of two versions of an op into sets that can be judged one at a time.

Judging a rule means applying all the others before it, so the work would otherwise grow with the
square of their number. Rules that share no name, even indirectly, cannot affect one another. If
very many do share names, each is judged among its nearest only. That assumes less of old calls,
so it may find a break that is none, but it misses none.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

from opwright_codegen.compat.pairing import Pair
from opwright_codegen.model import Argument, Attr, Op
from opwright_runtime.language.signature import Requirement
from opwright_runtime.language.syntax import parse, parse_shape

_MOST_TOGETHER = 32
_MOST_NEIGHBOURS = 8

Owner: TypeAlias = Argument | Attr | Requirement
_Name: TypeAlias = tuple[bool, str]  # whether it is the new version's, and its text


class RuleOwners(NamedTuple):
    """Whose rules apply in one version, in the op's order."""

    inputs: list[Argument]
    attrs: list[Attr]
    requires: list[Requirement]
    outputs: list[Argument]


class RuleGroup(NamedTuple):
    old: RuleOwners
    new: RuleOwners
    judged: set[Owner]  # of the new version; the others only bind names and add facts
    # Each judged output of the old version, with the other outputs that may bind its sizes.
    outputs: dict[Argument, list[Argument]]


@dataclass(eq=False)
class _Part:
    """An argument or a condition, as either version has it."""

    is_output: bool
    owners: dict[bool, Owner] = field(default_factory=dict)  # by whether it is the new version
    names: set[_Name] = field(default_factory=set)
    binds: set[_Name] = field(default_factory=set)  # in every call


def scopes(pair: Pair) -> Iterator[RuleGroup]:
    links = _Links(pair)
    for group in links.groups():
        if len(group) <= _MOST_TOGETHER:
            yield links.scope(group, group)
        else:
            yield from (links.scope(links.around(part), [part]) for part in group)


class _Links:
    def __init__(self, pair: Pair) -> None:
        self._places: dict[tuple[bool, Owner], int] = {}
        self._users: dict[_Name, list[_Part]] = defaultdict(list)
        self._binders: dict[_Name, list[_Part]] = {}
        self._parts: dict[object, _Part] = {}
        self._add(pair.old, False, pair.partners)
        self._add(pair.new, True, {})

    def _add(self, op: Op, is_new: bool, partners: Mapping[Any, Owner]) -> None:
        outputs = set(op.outputs)
        arguments = {x.name for x in op.arguments}
        sizes = {name for x in (*op.inputs, *op.outputs) for name in _sizes(x)} - arguments
        known = (arguments | sizes | {x.name for x in op.attrs}) - {"_"}
        owners: list[Owner] = [*op.inputs, *op.attrs, *op.requires, *op.outputs]
        for place, owner in enumerate(owners):
            is_implied = isinstance(owner, Attr) and op.role(owner) == "implied"
            key = owner.name if isinstance(owner, Attr) and is_implied else owner
            part = self._parts.setdefault(partners.get(owner, key), _Part(owner in outputs))
            part.owners[is_new], self._places[is_new, owner] = owner, place
            for name in known.intersection(_words(owner, part.is_output)):
                part.names.add((is_new, name))
                self._users[is_new, name].append(part)
            part.binds.update((is_new, name) for name in _always_bound(owner))
        for name in sizes - {"_"}:
            self._binders[is_new, name] = self._binders_of((is_new, name))

    def _binders_of(self, name: _Name) -> list[_Part]:
        """The first that always binds a size, or else all that may. Inputs come first."""
        found: list[_Part] = []
        for is_output in (False, True):
            users = [x for x in self._users[name] if x.is_output == is_output]
            users = [x for x in users if isinstance(x.owners[name[0]], Argument)]
            if sure := next((x for x in users if name in x.binds), None):
                return [*found, sure]
            found += users
        return found

    def groups(self) -> Iterator[list[_Part]]:
        unseen, seen = dict(self._users), set[_Part]()
        for first in self._parts.values():
            group = [] if first in seen else [first]
            seen.add(first)
            for part in group:
                for other in (x for name in sorted(part.names) for x in unseen.pop(name, ())):
                    if other not in seen:
                        seen.add(other)
                        group.append(other)
            if group:
                yield group

    def around(self, judged: _Part) -> set[_Part]:
        found = {judged}
        # Two steps lead from a new condition, through an argument, to the old one.
        for _ in range(2):
            users = [self._users[name] for part in found for name in part.names]
            found.update(x for each in users if len(each) <= _MOST_NEIGHBOURS for x in each)
        waiting = list(found)
        for part in waiting:
            for name in part.names if part is judged else part.names - part.binds:
                waiting += [x for x in self._binders.get(name, ()) if x not in found]
                found.update(self._binders.get(name, ()))
        return found

    def scope(self, parts: Iterable[_Part], judged: Iterable[_Part]) -> RuleGroup:
        outputs = {}
        for part in judged:
            if part.is_output and len(part.owners) == 2:
                binders = {x for name in part.names for x in self._binders.get(name, ())} - {part}
                (output,) = self._rules([part], False).outputs
                outputs[output] = self._rules(binders, False).outputs
        owners = {x.owners[True] for x in judged if True in x.owners}
        return RuleGroup(self._rules(parts, False), self._rules(parts, True), owners, outputs)

    def _rules(self, parts: Iterable[_Part], is_new: bool) -> RuleOwners:
        rules = RuleOwners([], [], [], [])
        present = [x for x in parts if is_new in x.owners]
        for part in sorted(present, key=lambda x: self._places[is_new, x.owners[is_new]]):
            owner = part.owners[is_new]
            if isinstance(owner, Requirement):
                rules.requires.append(owner)
            elif isinstance(owner, Attr):
                rules.attrs.append(owner)
            else:
                (rules.outputs if part.is_output else rules.inputs).append(owner)
        return rules


def _sizes(argument: Argument) -> list[str]:
    """The names that its shape or its length may bind."""
    rules = [argument.shape, argument.length, argument.type if argument.form == "mixed" else None]
    return [name for rule in rules if rule for name in parse(rule).names()]


def _words(owner: Owner, is_output: bool) -> list[str]:
    if isinstance(owner, Requirement):
        return parse(owner.rule).names()
    words = re.findall(r"\w+", " ".join(owner.values))
    if not is_output:
        words.append(owner.name)
    if isinstance(owner, Attr):
        return words
    return words + _sizes(owner) + (parse(owner.present_if).names() if owner.present_if else [])


def _always_bound(owner: Owner) -> list[str]:
    if not isinstance(owner, Argument) or owner.optional:
        return []
    if owner.is_list:
        return [owner.length] if owner.length else []
    rule = parse_shape(owner.shape) if owner.shape else None
    kinds = [item.kind for item in rule.children] if rule else []
    if rule is None or rule.kind == "if" or "at" in kinds or kinds.count("splat") > 1:
        return []
    items = (item.children[0] if item.kind == "splat" else item for item in rule.children)
    return [item.value for item in items if item.kind == "name"]
