"""Time the ops against whichever of TensorFlow, PyTorch, SciPy and NumPy are installed.

The libraries take turns, each in its own process. A time is the best round's median, and a ratio is
the fastest peer's time over ours. Our results are compared with the reference backend's, and their
norms with each peer's.
"""

import argparse
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

from benchmarks import report
from benchmarks.measure import BANDWIDTH, OURS, in_child
from benchmarks.workload import SUITES, Workload
from benchmarks.workloads import all_workloads


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("--suite", choices=[*SUITES, "all"], help="race by default, or all with --only")
    add("--only", default="", metavar="REGEX", help="choose workloads by name")
    add("--list", action="store_true", help="name the chosen workloads and stop")
    add("--rounds", type=int, default=2)
    add("--seconds", type=float, default=0.3, help="spent on each timing")
    add("--seed", type=int, default=0)
    add("--peers-python", default=sys.executable, help="the interpreter that has the peers")
    add("--no-peers", action="store_true")
    add("--markdown", type=Path, metavar="FILE", help="write a table")
    add("--svg", type=Path, metavar="FILE", help="write a chart")
    return parser


def _is_installed(python: str, library: str) -> bool:
    probe = "import importlib.util, sys; sys.exit(not importlib.util.find_spec(sys.argv[1]))"
    return subprocess.run([python, "-c", probe, library]).returncode == 0


def _measure(library: str, names: list[str], check: bool, options: Any) -> list[dict[str, Any]]:
    python = sys.executable if library in (OURS, BANDWIDTH) else options.peers_python
    settings = [library, str(options.seed), str(options.seconds), "check" if check else "time"]
    return in_child(python, [*settings, *names])


def _entries(workloads: list[Workload], options: Any) -> dict[str, list[str]]:
    """Return the workloads that each installed library enters."""
    peers: dict[str, list[str]] = {}
    for workload in [] if options.no_peers else workloads:
        for peer in workload.peer_names:
            peers.setdefault(peer, []).append(workload.name)
    entries = {OURS: [workload.name for workload in workloads]}
    for peer, names in peers.items():
        if _is_installed(options.peers_python, peer):
            entries[peer] = names
        else:
            print(f"{peer} is not installed, so it is left out.", file=sys.stderr)
    return entries


def _run(workloads: list[Workload], options: Any) -> tuple[list[report.Row], float]:
    rows = {workload.name: report.Row(workload.name) for workload in workloads}
    entries, bandwidth = _entries(workloads, options), 0.0
    for round_ in range(max(options.rounds, 1)):
        bandwidth = max(bandwidth, _measure(BANDWIDTH, [], False, options)[0]["bytes_per_second"])
        for library, names in entries.items():
            for record in _measure(library, names, round_ == 0, options):
                row = rows[record["name"]]
                if "error" in record:
                    row.errors[library] = record["error"]
                elif library not in row.errors:
                    seconds = record["seconds"]
                    row.seconds[library] = min(seconds, row.seconds.get(library, seconds))
                    row.traffic = row.traffic or record.get("traffic")
                    row.scratch = max(row.scratch, record.get("scratch", 0))
                    if record.get("magnitude") is not None:
                        row.magnitudes[library] = record["magnitude"]
    return list(rows.values()), bandwidth


def main() -> int:
    parser = _parser()
    options = parser.parse_args()
    suite = options.suite or ("all" if options.only else "race")
    workloads = [
        workload
        for name, workload in all_workloads().items()
        if suite in ("all", workload.suite) and re.search(options.only, name)
    ]
    if not workloads:
        parser.error("no workload matches; see --suite all --list")
    if options.list:
        print("\n".join(workload.name for workload in workloads))
        return 0
    rows, bandwidth = _run(workloads, options)
    print(report.as_text(rows, bandwidth))
    if options.markdown:
        options.markdown.write_text(report.as_markdown(rows, bandwidth), encoding="utf-8")
    if options.svg:
        options.svg.write_text(report.as_svg(rows), encoding="utf-8")
    return int(any(OURS in row.errors for row in rows))


if __name__ == "__main__":
    sys.exit(main())
