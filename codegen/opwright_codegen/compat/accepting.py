"""Matches findings with the breaks that the project file accepts."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from opwright_codegen.compat.findings import RULES, Finding
from opwright_codegen.console.diagnostics import Diagnostics, suggestion
from opwright_codegen.model import AcceptedBreak, Project


def with_reasons(findings: Sequence[Finding], old: Project, new: Project) -> list[Finding]:
    """Give each finding that is accepted its reason. Raises `UserError` for an unknown rule."""
    diagnostics = Diagnostics()
    for entry in _in_force(old, new):
        if entry.rule not in RULES:
            hint = suggestion(entry.rule, RULES)
            diagnostics.error(entry.location, f"there is no rule '{entry.rule}'{hint}")
    diagnostics.raise_if_any()
    reasons = {(x.rule, x.op): x.reason for x in _in_force(old, new)}
    return [replace(x, accepted=reasons.get((x.rule, x.op))) for x in findings]


def notes(findings: Sequence[Finding], old: Project, new: Project) -> Iterator[str]:
    """Explain each entry that does not do what its author may expect."""
    found = {(x.rule, x.op): x for x in findings}
    in_force = set(_in_force(old, new))
    for entry in new.accepted_breaks:
        finding = found.get((entry.rule, entry.op))
        subject = f"{entry.rule} of {entry.op or 'the project'}"
        if entry in in_force and finding is None:
            yield f"{entry.location}: note: {subject} is accepted, but there is no such finding"
        elif finding and not finding.accepted:
            yield (
                f"{entry.location}: note: the old version has this entry too, so it is about an "
                f"earlier {subject}; to accept this one, give a new reason"
            )


def _in_force(old: Project, new: Project) -> list[AcceptedBreak]:
    """An entry that the old version has too must not hide a later break of the same kind."""
    earlier = set(old.accepted_breaks)
    return [entry for entry in new.accepted_breaks if entry not in earlier]
