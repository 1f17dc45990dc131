"""Compiles and runs the Java text of every example, in one compilation and one JVM."""

import os
import tempfile
from collections.abc import Mapping
from pathlib import Path

from opwright_codegen.pipeline import Build
from opwright_codegen.rendering import resources
from opwright_codegen.targets.java import jdk
from opwright_codegen.targets.java.bindings import JavaTarget
from opwright_codegen.testing.harness import CompiledExample, Harness
from opwright_codegen.testing.outcome import Outcome

_MAIN = "OpwrightExamples"
_PREFIX = "OpwrightExample"


def run_examples(build: Build, environment: Mapping[str, str]) -> list[Outcome]:
    """`environment` is added to the JVM's, and so to its worker's."""
    target = build.targets["java"]
    assert isinstance(target, JavaTarget)
    harness = Harness(build.project, target)
    javac, java = jdk.find_tool("javac"), jdk.find_tool("java")
    if not (javac and java):
        return harness.skip("there is no JDK")
    programs = {f"{_MAIN}.java": Path(__file__).with_name(f"{_MAIN}.java").read_bytes()}
    for number, case in enumerate(harness.cases):
        programs[f"{_PREFIX}{number}.java"] = _program(target, case, number).encode()
    with tempfile.TemporaryDirectory(prefix="opwright-") as name:
        scratch = Path(name)
        jdk.write_sources(scratch / "ops", jdk.project_sources(build))
        roots = os.pathsep.join(map(str, [scratch / "ops", resources.JAVA_RUNTIME]))
        classes = str(scratch / "classes")
        options = ["-nowarn", *jdk.ENCODING, "-classpath", classes, "-sourcepath", roots]
        listing = jdk.write_sources(scratch / "examples", programs)
        return harness.run(
            [javac, *jdk.QUICK_START, *options, "-d", classes, listing],
            [java, "-XX:TieredStopAtLevel=1", "-cp", classes, _MAIN, str(len(harness.cases))],
            environment,
        )


def _program(target: JavaTarget, case: CompiledExample, number: int) -> str:
    """Each example has a file of its own, because it has imports of its own."""
    program = target.program(case.example)
    assert program is not None
    imports, _, statements = case.source.partition("\n\n")
    return (
        f"{imports}\n\nfinal class {_PREFIX}{number} {{\n"
        f"static org.opwright.Tensor[] run() {{\n{statements}\n"
        f"return new org.opwright.Tensor[] {{{', '.join(program.tensors)}}};\n}}\n}}\n"
    )
