"""Times `opwright generate` on an imported project, at its own size and at a multiple of it.

python -m benchmarks.generation DIR [--times 10]
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import yaml

from opwright_codegen.importers.spec_text import spec_text


def _renamed(spec: dict[str, Any], suffix: str) -> dict[str, Any]:
    namings = {target: dict(spec[target]) for target in ("python", "java") if target in spec}
    for naming in namings.values():
        if "name" in naming:
            naming["name"] += suffix
        if "aliases" in naming:
            naming["aliases"] = [alias + suffix for alias in naming["aliases"]]
    return spec | namings


def multiply(source: Path, folder: Path, times: int) -> None:
    """Write a project with `times` copies of each op, in the same groups."""
    shutil.copy(source / "opwright.yaml", folder)
    shutil.copytree(source / "opdefs", folder / "opdefs")
    for path in list((folder / "opdefs").rglob("*.yaml")) if times > 1 else []:
        ops = yaml.safe_load(path.read_bytes())["ops"]
        for suffix in (f"Copy{n}" for n in range(1, times)):
            copies = {name + suffix: _renamed(spec, suffix) for name, spec in ops.items()}
            path.with_stem(path.stem + suffix).write_bytes(spec_text({"ops": copies}).encode())


def measure(folder: Path) -> str:
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-m", "opwright_codegen", "generate"], cwd=folder)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("generating failed")
    seconds, cpu = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return f"{seconds:.1f} s, {cpu:.1f} s of CPU, {peak / 1e6:.0f} MB at the peak"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", type=Path, metavar="DIR")
    parser.add_argument("--times", type=int, default=10)
    options = parser.parse_args()
    for times in sorted({1, options.times}):
        with tempfile.TemporaryDirectory() as folder:
            multiply(options.project, Path(folder), times)
            print(f"{times} x: {measure(Path(folder))}", flush=True)


if __name__ == "__main__":
    main()
