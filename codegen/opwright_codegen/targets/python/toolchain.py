"""Python, for the commands that come after `generate`."""

from collections.abc import Iterable, Mapping

from opwright_codegen.compat.api import Api
from opwright_codegen.pipeline import Build
from opwright_codegen.targets.python.compat import PythonApi
from opwright_codegen.testing.options import Options
from opwright_codegen.testing.outcome import Outcome
from opwright_codegen.toolchain import Toolchain


class _Python(Toolchain):
    def api(self, build: Build) -> Api:
        return PythonApi(build)

    def test(
        self, build: Build, environment: Mapping[str, str], options: "Options"
    ) -> Iterable[Outcome]:
        # It imports Hypothesis, which `diff` has no use for.
        from opwright_codegen.targets.python.testing import run_tests

        return run_tests(build, options)


TOOLCHAIN = _Python()
