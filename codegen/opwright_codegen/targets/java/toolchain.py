"""Java, for the commands that come after `generate`."""

from argparse import Namespace
from collections.abc import Mapping, Sequence
from pathlib import Path

from opwright_codegen.compat.api import Api
from opwright_codegen.languages.plugin import ApiDocs, Bundle
from opwright_codegen.pipeline import Build
from opwright_codegen.targets.java.api_docs import api_docs
from opwright_codegen.targets.java.bundle_jar import bundle_jar
from opwright_codegen.targets.java.compat import JavaApi
from opwright_codegen.targets.java.jars import build_jars
from opwright_codegen.targets.java.testing import run_examples
from opwright_codegen.testing.options import Options
from opwright_codegen.testing.outcome import Outcome
from opwright_codegen.toolchain import Toolchain


class _Java(Toolchain):
    def api(self, build: Build) -> Api:
        return JavaApi(build)

    def test(
        self, build: Build, environment: Mapping[str, str], options: "Options"
    ) -> list[Outcome]:
        return run_examples(build, environment)

    def build(self, build: Build, options: Namespace) -> Sequence[Path]:
        return build_jars(
            build, options.out, javadoc=not options.no_javadoc, runtime_group=options.runtime_group
        )

    def wrap_bundle(self, build: Build, bundle: Bundle, out: Path) -> Mapping[str, bytes]:
        return bundle_jar(build, bundle, out)

    def api_docs(self, build: Build) -> ApiDocs:
        return api_docs(build)


TOOLCHAIN = _Java()
