"""Tells which argument of the new version of an op is which of the old."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import TypeVar, cast

from opwright_codegen.model import Argument, Attr, Op, Project

A = TypeVar("A", bound=Argument | Attr)


class Pair:
    def __init__(self, old: Op, new: Op, projects: tuple[Project, Project]) -> None:
        self.old, self.new, self.projects = old, new, projects
        # Maps each old argument or output to the new one. Implied attrs are left out.
        self.partners: dict[Argument | Attr, Argument | Attr] = {}
        # The inputs that have become attrs, and the reverse. Their types cannot be compared.
        named = {x.name: x for x in new.arguments}
        self.moved = {
            x: named[x.name]
            for x in old.arguments
            if x.name in named and isinstance(x, Attr) != isinstance(named[x.name], Attr)
        }
        self._pair(old.inputs, new.inputs)
        self._pair(old.parameters, new.parameters)
        self._pair(old.outputs, new.outputs)
        self.origins = {after: before for before, after in self.partners.items()}

    def _pair(self, old: Sequence[A], new: Sequence[A]) -> None:
        unpaired = {x.name: x for x in new if x not in self.moved.values()}
        self.partners.update((x, unpaired.pop(x.name)) for x in old if x.name in unpaired)
        by_kind: dict[object, list[A]] = defaultdict(list)  # the first of each is at the end
        for x in reversed(unpaired.values()):
            by_kind[_kind(x)].append(x)
        # An unpaired argument counts as renamed if the new version has a spare one of its kind.
        for place, before in enumerate(old):
            alike = by_kind[_kind(before)]
            while alike and alike[-1].name not in unpaired:
                alike.pop()
            if alike and not self.successor(before):
                there = new[min(place, len(new) - 1)]
                fits = place < len(new) and there.name in unpaired and _kind(there) == _kind(before)
                self.partners[before] = unpaired.pop((there if fits else alike[-1]).name)

    def partner(self, old: A) -> A:
        return cast(A, self.partners[old])

    def successor(self, old: Argument | Attr) -> Argument | Attr | None:
        """What takes the value that callers passed for an old argument."""
        return self.partners.get(old) or self.moved.get(old)

    def kept_arguments(self) -> list[tuple[Argument | Attr, Argument | Attr]]:
        return [*self.kept(self.old.arguments), *self.moved.items()]

    def kept(self, old: Sequence[A]) -> Iterator[tuple[A, A]]:
        return ((x, self.partner(x)) for x in old if x in self.partners)

    def added(self, new: Sequence[A]) -> list[A]:
        return [x for x in new if x not in self.origins and x not in self.moved.values()]


def _kind(argument: Argument | Attr) -> tuple[object, ...]:
    if isinstance(argument, Attr):
        return argument.type, argument.is_list, argument.required
    return argument.form, argument.optional, bool(argument.opaque)
