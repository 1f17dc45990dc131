"""Time the example service beside a plain loop in Java. Needs a JDK, Linux and 3 GB."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

_ROOT = Path(__file__).parents[3]
_SOURCES = ("runtime/java", "generated/java", "examples/java")


def main() -> None:
    path = os.pathsep.join(str(_ROOT / folder) for folder in _SOURCES)
    source = str(Path(__file__).with_name("ServiceBench.java"))
    with tempfile.TemporaryDirectory() as classes:
        subprocess.run(["javac", "-d", classes, "-sourcepath", path, source], check=True)
        command = ["java", "-Xmx1500m", "-cp", classes, "ServiceBench", *sys.argv[1:]]
        subprocess.run(command, env=os.environ | {"OPWRIGHT_PYTHON": sys.executable}, check=True)


if __name__ == "__main__":
    main()
