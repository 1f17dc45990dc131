"""Prints the lowest version that each bound in pyproject.toml admits. Arguments name extras."""

import sys
import tomllib
from pathlib import Path


def oldest(extras: list[str]) -> list[str]:
    """An extra's bound replaces that of the same package among the core dependencies."""
    settings = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))
    project = settings["project"]
    requirements = [*settings["build-system"]["requires"], *project["dependencies"]]
    for extra in extras:
        requirements += project["optional-dependencies"][extra]
    pins = {}
    for requirement in requirements:
        name, _, bounds = requirement.partition(">=")
        if not bounds:
            sys.exit(f"pyproject.toml: error: '{requirement}' has no lower bound")
        pins[name] = f"{name}=={bounds.partition(',')[0]}"
    return list(pins.values())


if __name__ == "__main__":
    print(*oldest(sys.argv[1:]), sep="\n")
