"""Prints what to install on an emulated machine: requirements.py {windows,arm} EXTRA...

pip reads markers for the machine that it runs on, even when it installs for another.
"""

import sys
import tomllib
from collections.abc import Iterator
from pathlib import Path

from packaging.requirements import Requirement

ROOT = Path(__file__).parents[1]
PYTHON = {"python_version": "3.12", "python_full_version": "3.12.0"}
MACHINES = {
    "windows": PYTHON | {"sys_platform": "win32", "platform_machine": "AMD64"},
    "arm": PYTHON | {"sys_platform": "linux", "platform_machine": "aarch64"},
}


def requirements(machine: dict[str, str], extras: list[str]) -> list[str]:
    """Every requirement that holds there, at its pinned version if it has one."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]

    def holding(lines: list[str]) -> Iterator[Requirement]:
        for found in map(Requirement, lines):
            if found.name == project["name"]:
                for extra in found.extras:
                    yield from holding(project["optional-dependencies"][extra])
            elif not found.marker or found.marker.evaluate(machine):
                found.marker = None
                yield found

    lines = (ROOT / "constraints.txt").read_text("utf-8").splitlines()
    pins = {x.name.lower(): x for x in holding([x for x in lines if x and x[0] != "#"])}
    wanted = holding([*project["dependencies"], f"{project['name']}[{','.join(extras)}]"])
    return sorted({str(pins.get(x.name.lower(), x)) for x in wanted})


if __name__ == "__main__":
    print(*requirements(MACHINES[sys.argv[1]], sys.argv[2:]), sep="\n")
