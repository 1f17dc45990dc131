"""Show how the time and the memory of each op grow with inputs ten times as large."""

import argparse
import re
import sys

from benchmarks.contestant import contestant
from benchmarks.workload import GROWTH_VARIABLE, OURS, Args
from benchmarks.workloads import all_workloads


def _records(names: list[str], growth: int) -> list[Args]:
    with contestant(sys.executable, OURS, 0, **{GROWTH_VARIABLE: str(growth)}) as measure:
        return [{"name": name} | measure(name, 0.1, False) for name in names]


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.growth", description=__doc__)
    parser.add_argument("--only", default="", metavar="REGEX", help="choose ops by name")
    only = re.compile(parser.parse_args().only)
    names = [x.name for x in all_workloads().values() if x.suite == "ops" and only.search(x.name)]
    small, large = _records(names, 1), _records(names, 10)
    print(f"{'':36}{'time':>8}{'memory':>8}  scratch space over inputs and outputs")
    for before, after in zip(small, large, strict=True):
        if error := before.get("error") or after.get("error"):
            print(f"{before['name']:36}failed: {error}")
            continue
        time, memory = (after[key] / before[key] for key in ("seconds", "peak"))
        scratch = f"{before['scratch']:.2f}, then {after['scratch']:.2f}"
        print(f"{before['name']:36}{time:7.1f}x{memory:7.1f}x  {scratch}")
    return int(any("error" in record for record in small + large))


if __name__ == "__main__":
    sys.exit(main())
