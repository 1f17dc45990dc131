"""Print the installed folders that a Java or C++ program builds against.

One folder a line: the runtime's, then that of opwright's own op library. `java` gives source
roots, `cpp` gives include folders, and `cmake` gives the one folder with opwrightConfig.cmake.

  javac -sourcepath "$(opwright paths java | paste -sd:)" -d classes Main.java
"""

import argparse

from opwright_codegen import resources

_FOLDERS = {
    "java": [resources.JAVA_RUNTIME, resources.JAVA_LIBRARY],
    "cpp": [resources.CPP_RUNTIME, resources.CPP_LIBRARY],
    "cmake": [resources.CPP_RUNTIME.parent / "cmake"],
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("kind", choices=list(_FOLDERS), help="which folders to print")


def run(options: argparse.Namespace) -> int:
    print(*_FOLDERS[options.kind], sep="\n")
    return 0
