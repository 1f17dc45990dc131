"""Time the ops against whichever of their peers are installed.

The libraries take turns, each in its own process. A time is the best round's median, and a ratio is
the fastest peer's time over ours. Our results are compared with the reference backend's, and their
norms with each peer's.
"""

import argparse
import math
import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import product
from pathlib import Path
from typing import Any

from benchmarks import report
from benchmarks.contestant import Contestant, contestant
from benchmarks.measure import BANDWIDTH
from benchmarks.workload import OURS, SUITES, Workload
from benchmarks.workloads import all_workloads


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("--suite", choices=[*SUITES, "all"], help="race by default, or all with --only")
    add("--only", default="", metavar="REGEX", help="choose workloads by name")
    add("--list", action="store_true", help="name the chosen workloads and stop")
    add("--rounds", type=int, default=4)
    add("--seconds", type=float, default=0.1, help="spent on each timing")
    add("--seed", type=int, default=0)
    add("--peers-python", default=sys.executable, help="the interpreter that has the peers")
    add("--no-peers", action="store_true")
    add("--no-check", action="store_true", help="do not compare results, which takes longer")
    add("--markdown", type=Path, metavar="FILE", help="write a table")
    add("--svg", type=Path, metavar="FILE", help="write a chart")
    return parser


def _is_installed(python: str, library: str) -> bool:
    probe = "import importlib.util, sys; sys.exit(not importlib.util.find_spec(sys.argv[1]))"
    return subprocess.run([python, "-c", probe, library]).returncode == 0


def _peers(workloads: list[Workload], options: Any) -> Iterator[str]:
    wanted = [peer for each in workloads for peer in each.peer_names if not options.no_peers]
    for peer in dict.fromkeys(wanted):
        if _is_installed(options.peers_python, peer):
            yield peer
        else:
            print(f"{peer} is not installed, so it is left out.", file=sys.stderr)


def _race(workload: Workload, contestants: dict[str, Contestant], options: Any) -> report.Row:
    """Short turns, one right after another, let a busy spell of the machine slow all alike."""
    row = report.Row(workload.name)
    entrants = [library for library in (OURS, *workload.peer_names) if library in contestants]
    for round_, library in product(range(max(options.rounds, 1)), entrants):
        if library in row.errors:
            continue
        check = round_ == 0 and not options.no_check
        record = contestants[library](workload.name, options.seconds, check)
        if "error" in record:
            row.errors[library] = record["error"]
            continue
        row.seconds[library] = min(record["seconds"], row.seconds.get(library, math.inf))
        row.traffic = row.traffic or record.get("traffic")
        row.scratch = max(row.scratch, record.get("scratch", 0))
        if record.get("magnitude") is not None:
            row.magnitudes[library] = record["magnitude"]
    return row


def _run(workloads: list[Workload], options: Any) -> tuple[list[report.Row], float]:
    pythons = {OURS: sys.executable} | dict.fromkeys(
        _peers(workloads, options), options.peers_python
    )
    with ExitStack() as stack:
        contestants = {
            library: stack.enter_context(contestant(python, library, options.seed))
            for library, python in pythons.items()
        }
        rows, bandwidth = [], 0.0
        for workload in workloads:
            if workload.traffic or not bandwidth:
                record = contestants[OURS](BANDWIDTH, options.seconds, False)
                bandwidth = max(bandwidth, record["bytes_per_second"])
            rows.append(_race(workload, contestants, options))
    return rows, bandwidth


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
