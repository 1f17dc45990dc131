"""Tells which argument of the new version of an op is which of the old."""

from collections.abc import Iterator, Sequence
from typing import TypeVar, cast

from opwright_codegen.model import Argument, Attr, Op, Project

A = TypeVar("A", bound=Argument | Attr)


class Pair:
    def __init__(self, old: Op, new: Op, projects: tuple[Project, Project]) -> None:
        self.old, self.new, self.projects = old, new, projects
        # By the old argument. Attrs that the inputs imply are no arguments.
        self.partners: dict[Argument | Attr, Argument | Attr] = {}
        self._pair(old.inputs, new.inputs)
        self._pair(old.parameters, new.parameters)
        self._pair(old.outputs, new.outputs)

    def _pair(self, old: Sequence[A], new: Sequence[A]) -> None:
        unpaired = {x.name: x for x in new}
        self.partners.update((x, unpaired.pop(x.name)) for x in old if x.name in unpaired)
        # One that stands where another of its kind was has been renamed.
        for place, before in enumerate(old):
            if before not in self.partners:
                alike = [x for x in unpaired.values() if _kind(x) == _kind(before)]
                if alike:
                    after = new[place] if place < len(new) and new[place] in alike else alike[0]
                    self.partners[before] = unpaired.pop(after.name)

    def partner(self, old: A) -> A:
        return cast(A, self.partners[old])

    def kept(self, old: Sequence[A]) -> Iterator[tuple[A, A]]:
        return ((x, self.partner(x)) for x in old if x in self.partners)

    def added(self, new: Sequence[A]) -> list[A]:
        return [x for x in new if x not in self.partners.values()]


def _kind(argument: Argument | Attr) -> tuple[object, ...]:
    if isinstance(argument, Attr):
        return argument.type, argument.is_list, argument.required
    return argument.form, argument.optional, bool(argument.opaque)
