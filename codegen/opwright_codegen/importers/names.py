"""Settles the names that several imported ops want. The later op in the source keeps its own."""

import itertools
from collections.abc import Callable

from opwright_codegen.importers.draft import Draft, Spec
from opwright_codegen.languages.plugin import Spelling
from opwright_codegen.languages.registry import LANGUAGES
from opwright_codegen.views.naming import numbered

SPELLINGS = {name: plugin.spelling for name, plugin in LANGUAGES.items() if plugin.spelling}


def settle_names(draft: Draft) -> None:
    _settle_ops(draft)
    for language, spelling in SPELLINGS.items():
        _settle(draft, language, spelling)


def _free_name(name: str, suffix: str, is_free: Callable[[str], bool]) -> str:
    return next(filter(is_free, itertools.chain([name], numbered(name + suffix))))


def _settle_ops(draft: Draft) -> None:
    """An op's spec and its page are files, so two ops must differ in more than case."""
    owners = {name.lower(): name for name in draft.ops}
    ops = {}
    for name, spec in draft.ops.items():
        if (owner := owners[name.lower()]) != name:
            old, name = name, _free_name(name, "Op", lambda x: x.lower() not in owners)
            owners[name.lower()] = name
            draft.renamed.append(f"{old}: the op is {name}, since {owner} differs only in case")
        ops[name] = spec
    draft.ops = ops


def _wanted(language: str, spelling: Spelling, op: str, spec: Spec) -> list[str]:
    """Each `group.Name` of an op, the usual one first."""
    naming = spec.get(language, {})
    if naming.get(spelling.nameless_if):
        return []
    group = naming.get("group") or spec.get("group", "core")
    usual = f"{group}.{naming.get('name', spelling.usual(op))}"
    return [usual, *naming.get("aliases", [])]


def _settle(draft: Draft, language: str, spelling: Spelling) -> None:
    def identity(path: str) -> tuple[str, str]:
        group, _, name = path.rpartition(".")
        return group, spelling.identity(name)

    def unclaimed(group: str, name: str) -> str:
        return _free_name(name, spelling.suffix, lambda x: identity(f"{group}.{x}") not in owners)

    wanted = {op: _wanted(language, spelling, op, spec) for op, spec in draft.ops.items()}
    owners = {identity(path): op for op, paths in wanted.items() for path in paths}
    # A group is a member of the group above it, beside that one's ops.
    for group in sorted({group for group, _ in owners}):
        for path in itertools.accumulate(group.split("."), "{}.{}".format):
            owners[identity(path)] = f"the group {path}"

    for op, paths in wanted.items():
        for position, path in enumerate(paths):
            if (owner := owners[identity(path)]) == op:
                continue
            group = path.rpartition(".")[0]
            name = unclaimed(group, spelling.usual(op))
            owners[identity(f"{group}.{name}")] = op
            naming = draft.ops[op].setdefault(language, {})
            if position:
                naming["aliases"][position - 1] = f"{group}.{name}"
            else:
                naming["name"] = name
            draft.renamed.append(
                f"{op}: its {spelling.noun} is {group}.{name}, since {owner} has {path}"
            )
