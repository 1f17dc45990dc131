"""Java: a class for each op, and the `Ops` tree, in the idiom of tensorflow/java."""

from argparse import ArgumentParser
from types import MappingProxyType

from opwright_codegen.console.diagnostics import Diagnostics
from opwright_codegen.languages.plugin import (
    Option,
    PackageKey,
    Paths,
    Plugin,
    Spelling,
)
from opwright_codegen.languages.target import Language
from opwright_codegen.model import Project
from opwright_codegen.rendering import resources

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

    def create(self, project: Project, diagnostics: Diagnostics) -> Language:
        from opwright_codegen.targets.java.bindings import JavaTarget

        return JavaTarget(project, diagnostics)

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


PLUGIN = _Java()
