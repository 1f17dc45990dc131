"""Say whether the project in this folder would break the callers of an older version.

OLD is the folder of that version, or a git revision such as v1.2 or HEAD. Each finding has a
location, a rule's name and the languages that it affects. The exit status is 1 if a caller in any
language would break, and 0 if there are only warnings or nothing at all.
"""

import argparse
import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from opwright_codegen.terminal import counted, paint

if TYPE_CHECKING:
    from opwright_codegen.compat.findings import Finding


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("old", metavar="OLD", help="a folder or a git revision")
    parser.add_argument(
        "--format", choices=["text", "json"], default="text", help="text, unless you choose json"
    )


def run(options: argparse.Namespace) -> int:
    from opwright_codegen.compat import compare, versions

    new = versions.load(Path.cwd())
    findings = compare(versions.load_old(options.old, Path.cwd()), new)
    breaks = sum(finding.severity == "breaking" for finding in findings)
    if options.format == "json":
        report = {"breaking": bool(breaks), "findings": list(map(_record, findings))}
        print(json.dumps(report, indent=2))
    else:
        for finding in findings:
            print(_line(finding))
        counts = counted(breaks, "breaking change"), counted(len(findings) - breaks, "warning")
        print(", ".join(counts))
    return int(bool(breaks))


def _record(finding: "Finding") -> dict[str, Any]:
    return {
        "rule": finding.rule,
        "severity": finding.severity,
        "languages": finding.languages,
        "op": finding.op,
        "message": finding.message,
        "location": {**finding.location._asdict(), "version": "old" if finding.in_old else "new"},
    }


def _line(finding: "Finding") -> str:
    colour = paint(
        finding.severity, "red" if finding.severity == "breaking" else "yellow", sys.stdout
    )
    subject = f"{finding.op}: " if finding.op else ""
    old = " (a line of the old version)" if finding.in_old else ""
    label = f"{colour} {finding.rule} [{', '.join(finding.languages)}]"
    return f"{finding.location}: {label}: {subject}{finding.message}{old}"
