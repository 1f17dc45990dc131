"""Java: a class for each op, and the `Ops` tree, in the idiom of tensorflow/java."""

from argparse import ArgumentParser, Namespace
from collections.abc import Mapping, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING

from opwright_codegen import resources
from opwright_codegen.plugin import ApiDocs, Bundle, Option, PackageKey, Paths, Plugin, Spelling

if TYPE_CHECKING:
    from opwright_codegen.compat.api import Api
    from opwright_codegen.diagnostics import Diagnostics
    from opwright_codegen.model import Project
    from opwright_codegen.pipeline import Build
    from opwright_codegen.target import Language
    from opwright_codegen.testing.options import Options
    from opwright_codegen.testing.outcome import Outcome

_JAVAC = 'javac -sourcepath "$(opwright paths java | paste -sd:)" -d classes Main.java'
_PATHS = f"Source roots, as in\n{_JAVAC}"
_BUILDS = """\
compiles the Java that the specs give now, and writes NAME.jar, NAME-sources.jar,
NAME-javadoc.jar and NAME.pom. The same four are written for opwright-runtime, which every project's
jar needs. It takes only a JDK, 17 or later: that of JAVA_HOME, or else the one on PATH.
"""


class _Java(Plugin):
    options = MappingProxyType(
        {
            "top": Option("Makes the op a method of `Ops` itself too.", ("project", "op"), "flag"),
            "type": Option("The type variable of a derived output in Java.", ("output",)),
        }
    )
    package_key = PackageKey(
        "java_package",
        "The package above `op`, as in `com.example.geom`.",
        dotted=True,
        placeholder="com.example.NAME",
    )
    # Classes are files, and a file system may ignore case.
    spelling = Spelling("Java class", str, str.lower, "Op", "skip")
    diff_rules = MappingProxyType(
        {
            "java-generics-changed": "breaking",
            "java-rebuild": "warning",
            "java-types-changed": "warning",
        }
    )
    paths = MappingProxyType(
        {"java": Paths(_PATHS, [resources.JAVA_RUNTIME, resources.JAVA_LIBRARY])}
    )
    builds = _BUILDS
    builds_library = f"To call opwright's own ops, compile with their sources:\n  {_JAVAC}"
    api_docs_title = "Javadoc"

    def create(self, project: "Project", diagnostics: "Diagnostics") -> "Language":
        from opwright_codegen.targets.java.bindings import JavaTarget

        return JavaTarget(project, diagnostics)

    def api(self, build: "Build") -> "Api":
        from opwright_codegen.targets.java.compat import JavaApi

        return JavaApi(build)

    def test(
        self, build: "Build", environment: Mapping[str, str], options: "Options"
    ) -> "list[Outcome]":
        from opwright_codegen.targets.java.testing import run_examples

        return run_examples(build, environment)

    def package(self, written: str) -> str:
        if written.partition(".")[0] == "java":
            raise ValueError("the JVM keeps the packages under 'java' for itself")
        return written

    def add_build_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--no-javadoc", action="store_true", help="leave out the javadoc jars, which are slow"
        )
        parser.add_argument(
            "--runtime-group",
            metavar="GROUP",
            help="the Maven group of opwright-runtime (org.opwright); Maven Central takes only "
            "groups that are yours",
        )

    def build(self, build: "Build", options: Namespace) -> Sequence[Path]:
        from opwright_codegen.targets.java.jars import build_jars

        return build_jars(
            build, options.out, javadoc=not options.no_javadoc, runtime_group=options.runtime_group
        )

    def wrap_bundle(self, build: "Build", bundle: Bundle, out: Path) -> Mapping[str, bytes]:
        from opwright_codegen.targets.java.bundle_jar import bundle_jar

        return bundle_jar(build, bundle, out)

    def api_docs(self, build: "Build") -> ApiDocs:
        from opwright_codegen.targets.java.api_docs import api_docs

        return api_docs(build)


PLUGIN = _Java()
