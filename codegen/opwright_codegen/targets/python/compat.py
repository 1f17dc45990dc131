"""What Python callers depend on."""

from collections.abc import Iterator, Sequence
from typing import Self

from opwright_codegen.compat.api import Api, Endpoint, Passing
from opwright_codegen.compat.findings import Change, Trait
from opwright_codegen.compat.pairing import Pair
from opwright_codegen.compat.rules import presence_changes, retyped_rule_changes
from opwright_codegen.console.diagnostics import Diagnostics
from opwright_codegen.model import Op, Project, Setting
from opwright_codegen.pipeline import Build
from opwright_codegen.targets.python.bindings import Python
from opwright_codegen.targets.python.bundle import HELPERS
from opwright_codegen.targets.python.call_changes import (
    BY_KEYWORD,
    further_keyword_changes,
    none_changes,
)
from opwright_codegen.targets.python.direct import falls_back, goes_as_passed, has_original
from opwright_codegen.targets.python.habits import (
    gives_plain_tuple,
    habit,
    may_be_scalar,
    omits_absent,
)
from opwright_codegen.targets.python.parameters import (
    Kind,
    Parameter,
    argument_name,
    is_required,
    parameters_of,
    raw_parameters,
)

_NOT_BY_POSITION = (Kind.KEYWORD, Kind.FURTHER)


class PythonApi(Api):
    traits = Trait.IN_PROCESS | Trait.UNPACKS_OUTPUTS

    def __init__(self, build: Build) -> None:
        target = build.targets["python"]
        assert isinstance(target, Python)
        self.endpoints = {}
        project = build.project
        # What the package offers besides ops, each with its source.
        self._others = (habit("exports", project) or {}) | (habit("modules", project) or {})
        if project.bundles_runtime:
            self._others[HELPERS] = Setting("the runtime's helpers", project.location)
        for op in project.ops:
            has_names = len(op.outputs) > 1 and not op.has_loose_result
            outputs = {x: argument_name(x) if has_names else None for x in op.outputs}
            raw = target.names.endpoints[op.name][-1]
            for name in target.names.offered(op):
                parameters = raw_parameters(op) if name == raw else target.names.parameters[op.name]
                arguments = {
                    x.argument: Passing(
                        x.name if x.kind in BY_KEYWORD else None,
                        x.kind not in _NOT_BY_POSITION,
                        not is_required(op, x.argument),
                        x.kind in BY_KEYWORD,
                    )
                    for x in parameters
                    if x.argument
                }
                public = target.names.public(name).removeprefix(f"{project.python_package}.")
                self.endpoints[public] = Endpoint(op, arguments, outputs, _falls_back(project, op))

    def project_changes(self, old: Self) -> Iterator[Change]:
        for name, before in old._others.items():
            if after := self._others.get(name):
                if after.value != before.value:
                    message = f"{name} was {before.value}, and is {after.value}"
                    yield Change("name-reassigned", after, message)
            elif name in self.endpoints:
                op = self.endpoints[name].op
                yield Change("name-reassigned", op, f"{name} now runs '{op.name}'")
            else:
                yield Change(
                    "name-removed", before, f"the package no longer has {name}", is_gone=True
                )

    def changes(self, pair: Pair) -> Iterator[Change]:
        was, now = (
            habit("errors", *x) for x in zip(pair.projects, (pair.old, pair.new), strict=True)
        )
        if was != now:
            yield Change("habit-changed", pair.new, f"'errors' was {was}, and is {now}")
        had_fallback, has_fallback = map(_falls_back, pair.projects, (pair.old, pair.new))
        yield from none_changes(pair, had_fallback, has_fallback)
        if has_fallback:
            yield from retyped_rule_changes(pair)
        # `raw_ops` has none of the rest.
        if not (pair.old.naming("python").hidden or pair.new.naming("python").hidden):
            old, new = (parameters_of(op, Diagnostics()) for op in (pair.old, pair.new))
            yield from _out_changes(pair, old, new)
            yield from _place_changes(pair, old, new)
            yield from further_keyword_changes(pair, old, new)
            yield from _result_changes(pair)
            yield from _fallback_changes(pair, old)


def _falls_back(project: Project, op: Op) -> bool:
    """A hidden op is only in `raw_ops`, which never does."""
    return falls_back(project, op) and not op.naming("python").hidden


def _fallback_changes(pair: Pair, old_parameters: Sequence[Parameter]) -> Iterator[Change]:
    old, new = pair.projects
    if falls_back(old, pair.old) or goes_as_passed(old, pair.old, old_parameters):
        if not (habit("fallback", new, pair.new) and has_original(pair.new)):
            message = "calls that its spec does not cover no longer go to the original function"
            yield Change("fallback-removed", pair.new, message)
    elif falls_back(new, pair.new) and not all(x.loose for x in pair.old.arguments):
        message = "arguments that were converted may now go to the original function as they are"
        yield Change("fallback-added", pair.new, message)


def _out_changes(
    pair: Pair, old: Sequence[Parameter], new: Sequence[Parameter]
) -> Iterator[Change]:
    was, now = (next((x.kind for x in each if not x.argument), None) for each in (old, new))
    if was and not now:
        yield Change("argument-removed", pair.new, "'out' is gone")
    elif was and now and now not in (was, Kind.EITHER):
        yield Change("argument-moved", pair.new, f"'out' went {was.value}, and goes {now.value}")


def _place_changes(
    pair: Pair, old: Sequence[Parameter], new: Sequence[Parameter]
) -> Iterator[Change]:
    """What no change of order shows: a parameter in front of others, and `*items`."""
    was, now = ([x for x in each if x.kind not in _NOT_BY_POSITION] for each in (old, new))
    places = {x.argument: place for place, x in enumerate(now)}
    kept = [x.argument and (pair.successor(x.argument) or x.argument) for x in was]
    if not places.keys() >= set(kept):
        return  # one that is gone, or no longer goes by position, has a finding of its own
    for before, argument, there in zip(was, kept, now, strict=False):
        owner = there.argument or pair.new
        if there.argument is not argument:
            is_exchange = argument and there.argument and there.argument in kept
            is_new = there.argument in pair.added(pair.new.arguments)
            if not (is_exchange or (is_new and is_required(pair.new, there.argument))):
                message = f"'{there.name}' now comes before '{before.name}'"
                yield Change("argument-reordered", owner, message)
            return
        if (before.kind is Kind.SPREAD) != (there.kind is Kind.SPREAD):
            message = f"'{there.name}' went {before.kind.value}, and goes {there.kind.value}"
            yield Change("argument-moved", owner, message)


def _result_changes(pair: Pair) -> Iterator[Change]:
    old, new = pair.projects
    omitted, omits = omits_absent(old, pair.old), omits_absent(new, pair.new)
    if omitted != omits:
        message = f"its absent outputs are {'now' if omits else 'no longer'} left out"
        yield Change("habit-changed", pair.new, message)
    is_plain = gives_plain_tuple(new, pair.new)
    if is_plain and not (gives_plain_tuple(old, pair.old) or pair.old.has_loose_result):
        yield Change("habit-changed", pair.new, "its outputs no longer have names")
    for before, after in pair.kept(pair.old.outputs):
        for name, applies in ("scalars", may_be_scalar(before)), ("lists", before.is_list):
            was, now = habit(name, old, pair.old, before), habit(name, new, pair.new, after)
            if applies and was != now:
                message = f"for '{after.name}', '{name}' was {was}, and is {now}"
                yield Change("habit-changed", after, message)
        if omitted and omits and any(was is False for was, _ in presence_changes(pair, before)):
            yield Change("output-added", after, f"'{after.name}' comes where it was left out")
