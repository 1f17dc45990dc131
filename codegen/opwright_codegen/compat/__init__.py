"""Compares two versions of a project, and finds what would break the callers of the older."""

import functools
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from opwright_codegen.compat.accepting import with_reasons
from opwright_codegen.compat.api import Api, Endpoint
from opwright_codegen.compat.arguments import argument_changes, output_changes
from opwright_codegen.compat.findings import RULES, Change, Finding, Trait
from opwright_codegen.compat.pairing import Pair
from opwright_codegen.compat.rules import rule_changes
from opwright_codegen.compat.types import type_changes
from opwright_codegen.languages.registry import LANGUAGES
from opwright_codegen.model import Op
from opwright_codegen.pipeline import Build
from opwright_runtime.tooling import interface

# By whether the new version bundles it.
_RUNTIME_NEWS = {
    True: "the runtime is now bundled, so the package raises errors of its own, and not opwright's",
    False: "the runtime is no longer bundled, so the package's users must install opwright",
}


def compare(old: Build, new: Build, api_of: Callable[[str, Build], Api]) -> list[Finding]:
    """Each change once, with all the languages that it affects."""
    comparison = _Comparison(old, new)
    languages: dict[Finding, dict[str, None]] = defaultdict(dict)
    for language in old.languages:
        for op, change in comparison.changes(language, api_of):
            location, message = change.place.location, change.message
            finding = Finding(location, change.is_gone, change.rule, op, message, ())
            languages[finding][language] = None
    findings = [replace(finding, languages=tuple(names)) for finding, names in languages.items()]
    findings.sort(key=lambda x: (x.severity, x.in_old, x.location, x.op or "", x.rule))
    return with_reasons(findings, old.project, new.project)


class _Comparison:
    """Callers know names, not ops: each name's old op is compared with what now has that name."""

    def __init__(self, old: Build, new: Build) -> None:
        self._old, self._new = old, new
        self._new_ops = {op.name: op for op in new.project.ops}
        self._in_any_language = functools.cache(self._pair)

    def _pair(self, old: Op, new: Op) -> tuple[Pair, list[Change]]:
        pair = Pair(old, new, (self._old.project, self._new.project))
        return pair, [*type_changes(pair), *rule_changes(pair), *_status_changes(old, new)]

    def changes(
        self, language: str, api_of: Callable[[str, Build], Api]
    ) -> Iterator[tuple[str | None, Change]]:
        """Each with the name of its op."""
        project = self._new.project
        if language not in self._new.languages:
            message = "it is no longer generated"
            yield None, Change("target-removed", project, f"{language}: {message}")
            return
        key = LANGUAGES[language].package_key.name
        was, now = self._old.project.packages[language], project.packages[language]
        if was != now:
            yield None, Change("package-renamed", project, f"{key} was '{was}', and is '{now}'")
        if self._old.project.bundles_runtime != project.bundles_runtime:
            yield None, Change("runtime-changed", project, _RUNTIME_NEWS[project.bundles_runtime])
        old, new = api_of(language, self._old), api_of(language, self._new)
        yield from ((None, change) for change in new.project_changes(old))
        if Trait.IN_PROCESS in new.traits:
            yield from ((None, change) for change in self._opaque_type_changes())

        lost: dict[Op, list[str]] = defaultdict(list)
        for name, before in old.endpoints.items():
            if name not in new.endpoints:
                lost[before.op].append(name)
            after = new.endpoints.get(name)
            for change in self._endpoint_changes(new, name, before, after) if after else ():
                yield before.op.name, change
        for op, names in lost.items():
            yield op.name, self._loss(language, op, names)

    def _opaque_type_changes(self) -> Iterator[Change]:
        for name, before in self._old.project.opaque_types.items():
            after = self._new.project.opaque_types.get(name)
            if after is None:
                message = f"the opaque type '{name}' is gone"
                yield Change("opaque-type-changed", before, message, is_gone=True)
            elif after.python_class != before.python_class:
                message = f"'{name}' was {before.python_class}, and is {after.python_class}"
                yield Change("opaque-type-changed", after, message)

    def _loss(self, language: str, old: Op, names: list[str]) -> Change:
        """Say why these names of an op are gone."""
        new = self._new_ops.get(old.name)
        if new is None:
            if heir := self._heirs.get(old.name):
                return Change("op-renamed", heir, f"it is now '{heir.name}'")
            return Change("op-removed", old, "it is gone", is_gone=True)
        was, now = old.group_in(language), new.group_in(language)
        if was != now:
            return Change("group-changed", new, f"it moved from '{was}' to '{now}'")
        is_renamed = old.naming(language).name != new.naming(language).name
        rule = "op-renamed" if is_renamed else "name-removed"
        return Change(rule, new, f"it is no longer {' or '.join(names)}")

    @functools.cached_property
    def _heirs(self) -> dict[str, Op]:
        """The new op for each old name that it alone is like, and that alone is like it."""
        old, new = self._old.project.ops, self._new.project.ops
        gone, added = _only_in(old, new), _only_in(new, old)
        return {
            ops[0].name: added[likeness][0]
            for likeness, ops in gone.items()
            if len(ops) == len(added.get(likeness, ())) == 1
        }

    def _endpoint_changes(self, api: Api, name: str, old: Endpoint, new: Endpoint) -> list[Change]:
        pair, shared = self._in_any_language(old.op, new.op)
        changes = [*shared, *argument_changes(pair, old, new), *output_changes(pair, old, new)]
        changes = [x for x in (*changes, *api.changes(pair)) if x.reaches(api.traits)]
        if new.falls_back and any(x.narrows for x in changes):
            message = "its spec covers fewer calls, and the original function gets the others"
            changes = [x for x in changes if not x.narrows]
            changes.append(Change("coverage-narrowed", new.op, message))
        if old.op.name != new.op.name:
            changes.append(Change("name-reassigned", new.op, f"{name} now runs '{new.op.name}'"))
        if any(RULES[x.rule] == "breaking" for x in changes):
            return changes
        changes += api.warnings(pair)
        if Trait.THROUGH_WORKER in api.traits:
            changes += self._binding_changes(old.op, new.op)
        return changes

    def _binding_changes(self, old: Op, new: Op) -> Iterator[Change]:
        """Programs that were built with the old bindings, and meet the new Python package."""
        same = self._new_ops.get(old.name)
        if same is None or any(interface.differences(interface.describe(old), same)):
            message = "programs built with the old bindings must be rebuilt to use the new package"
            yield Change("bindings-outdated", new, message)


def _only_in(ops: Sequence[Op], others: Sequence[Op]) -> dict[tuple[str, str], list[Op]]:
    """The ops whose names the others lack, by what an op keeps when it is only renamed."""
    shared, alike = {op.name for op in others}, defaultdict(list)
    for op in ops:
        if op.name not in shared:
            alike[op.summary, interface.describe(op).removeprefix(op.name)].append(op)
    return alike


def _status_changes(old: Op, new: Op) -> Iterator[Change]:
    if new.deprecated and not old.deprecated:
        yield Change("op-deprecated", new, f"it is deprecated: {new.deprecated}")
    if old.gradient and not new.gradient:
        yield Change("gradient-removed", new, "it no longer has a gradient", Trait.IN_PROCESS)
    if (old.combine or old.elementwise) and not (new.combine or new.elementwise):
        yield Change("combine-removed", new, "it no longer takes Dask arrays", Trait.IN_PROCESS)
    backends = {kernel.backend for kernel in new.kernels}
    if old.kernels and not backends:
        yield Change("kernel-removed", new, "it no longer has a kernel")
    elif "cupy" in {kernel.backend for kernel in old.kernels} - backends:
        yield Change("kernel-removed", new, "it no longer has a cupy kernel", Trait.IN_PROCESS)
