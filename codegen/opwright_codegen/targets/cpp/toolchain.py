"""C++, for the commands that come after `generate`."""

from collections.abc import Mapping, Sequence

from opwright_codegen.compat.api import Api
from opwright_codegen.languages.plugin import Bundle
from opwright_codegen.pipeline import Build
from opwright_codegen.targets.cpp.bundle_headers import headers
from opwright_codegen.targets.cpp.compat import CppApi
from opwright_codegen.targets.cpp.testing import run_examples
from opwright_codegen.testing.options import Options
from opwright_codegen.testing.outcome import Outcome
from opwright_codegen.toolchain import Toolchain


class _Cpp(Toolchain):
    def api(self, build: Build) -> Api:
        return CppApi(build)

    def test(
        self, build: Build, environment: Mapping[str, str], options: "Options"
    ) -> list[Outcome]:
        return run_examples(build, environment)

    def bundle_files(self, builds: Sequence[Build], bundle: Bundle) -> Mapping[str, bytes]:
        return headers(builds, bundle)


TOOLCHAIN = _Cpp()
