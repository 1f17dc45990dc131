"""Say whether the project in this folder would break the callers of an older version.

OLD is the folder of that version, or a git revision such as v1.2 or HEAD. Each finding has a
location, a rule's name and the languages that it affects. The exit status is 1 if a caller in any
language would break, unless `accepted_breaks` in the project file accepts that.
"""

import argparse
import json
import sys
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Any

from opwright_codegen.console.terminal import counted, paint

if TYPE_CHECKING:
    from opwright_codegen.compat.findings import Finding


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("old", metavar="OLD", help="a folder or a git revision")
    parser.add_argument(
        "--format", choices=["text", "json"], default="text", help="text, unless you choose json"
    )


def run(options: argparse.Namespace) -> int:
    from opwright_codegen.compat import accepting, compare, versions
    from opwright_codegen.toolchain import api_of

    new = versions.load(Path.cwd())
    old = versions.load_old(options.old, Path.cwd())
    findings = compare(old, new, api_of)
    is_breaking = any(finding.fails for finding in findings)
    if options.format == "json":
        report = {"breaking": is_breaking, "findings": list(map(_record, findings))}
        print(json.dumps(report, indent=2))
    else:
        for finding in findings:
            print(_line(finding))
        print(_totals(findings))
    for note in accepting.notes(findings, old.project, new.project):
        print(note, file=sys.stderr)
    return int(is_breaking)


def _totals(findings: list["Finding"]) -> str:
    counts = Counter(map(_verdict, findings))
    parts = [counted(counts["breaking"], "breaking change"), counted(counts["warning"], "warning")]
    if counts["accepted"]:
        parts.append(f"{counts['accepted']} accepted")
    return ", ".join(parts)


def _verdict(finding: "Finding") -> str:
    return "accepted" if finding.accepted else finding.severity


def _record(finding: "Finding") -> dict[str, Any]:
    return {
        "rule": finding.rule,
        "severity": finding.severity,
        "languages": finding.languages,
        "op": finding.op,
        "message": finding.message,
        "location": {**finding.location._asdict(), "version": "old" if finding.in_old else "new"},
        "accepted": finding.accepted,
    }


def _line(finding: "Finding") -> str:
    verdict = paint(_verdict(finding), "red" if finding.fails else "yellow", sys.stdout)
    subject = f"{finding.op}: " if finding.op else ""
    old = " (a line of the old version)" if finding.in_old else ""
    label = f"{verdict} {finding.rule} [{', '.join(finding.languages)}]"
    reason = f"\n  {finding.accepted}" if finding.accepted else ""
    return f"{finding.location}: {label}: {subject}{finding.message}{old}{reason}"
