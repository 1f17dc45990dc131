"""Compiles and runs the C++ of every example, as the docs show it."""

import os
import shlex
import shutil
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import cast

from opwright_codegen.pipeline import Build
from opwright_codegen.rendering import resources
from opwright_codegen.targets.cpp.bindings import Cpp
from opwright_codegen.testing.harness import CompiledExample, Harness
from opwright_codegen.testing.outcome import Outcome

_RECORDER = Path(__file__).with_name("recorder.h")
_COMPILERS = ("g++", "clang++", "c++")


def run_examples(build: Build, environment: Mapping[str, str]) -> list[Outcome]:
    """The headers must have been generated. `environment` is added to the program's."""
    harness = Harness(build.project, cast(Cpp, build.targets["cpp"]))
    if sys.platform == "win32":
        return harness.skip("the C++ runtime needs a POSIX system")
    compiler = _find_compiler()
    if not compiler:
        return harness.skip("there is no C++ compiler; install g++, or set CXX")
    with tempfile.TemporaryDirectory(prefix="opwright-") as folder:
        source, program = Path(folder, "examples.cc"), str(Path(folder, "examples"))
        source.write_text(_program(build.project.packages["cpp"], harness.cases), encoding="utf-8")
        includes = [resources.CPP_RUNTIME, build.project.folder("cpp") / "include"]
        flags = ["-std=c++17", "-pthread", "-Wno-deprecated-declarations"]
        flags += [f"-I{path}" for path in includes] + [f"-iquote{_RECORDER.parent}"]
        return harness.run([*compiler, *flags, str(source), "-o", program], [program], environment)


def _find_compiler() -> list[str]:
    chosen = shlex.split(os.environ.get("CXX", ""))
    candidates = [chosen] if chosen else [[name] for name in _COMPILERS]
    return next((command for command in candidates if shutil.which(command[0])), [])


def _program(folder: str, cases: list[CompiledExample]) -> str:
    # Each example is a whole program. In a namespace, its `main` is an ordinary function, its
    # includes have already been read, and its ClientSession and std::cout are the recorder's.
    parts = [
        f'#include "{folder}/client_session.h"',
        f'#include "{folder}/ops/standard_ops.h"',
        f'#include "{_RECORDER.name}"',
    ]
    for number, case in enumerate(cases):
        parts += [
            f"namespace opwright_example_{number} {{",
            "using opwright_recorder::ClientSession;",
            "namespace std { using namespace ::std; opwright_recorder::Printer cout; }",
            case.source,
            "}",
        ]
    parts.append("int main() {")
    parts += [
        f"  opwright_recorder::Run({n}, opwright_example_{n}::main);" for n in range(len(cases))
    ]
    return "\n".join([*parts, "}\n"])
