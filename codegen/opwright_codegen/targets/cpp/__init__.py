"""C++ headers in the idiom of TensorFlow's API: a class for each op, a header for each group."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import TYPE_CHECKING

from opwright_codegen import resources
from opwright_codegen.plugin import Bundle, PackageKey, Paths, Plugin

if TYPE_CHECKING:
    from opwright_codegen.compat.api import Api
    from opwright_codegen.diagnostics import Diagnostics
    from opwright_codegen.model import Project
    from opwright_codegen.pipeline import Build
    from opwright_codegen.target import Language
    from opwright_codegen.testing.options import Options
    from opwright_codegen.testing.outcome import Outcome


class _Cpp(Plugin):
    package_key = PackageKey("cpp_namespace", "The C++ namespace, and the folder under `include/`.")
    paths = MappingProxyType(
        {
            "cpp": Paths("Include folders", [resources.CPP_RUNTIME, resources.CPP_LIBRARY]),
            "cmake": Paths(
                "The one folder with opwrightConfig.cmake", [resources.CPP_RUNTIME.parent / "cmake"]
            ),
        }
    )

    def create(self, project: "Project", diagnostics: "Diagnostics") -> "Language":
        from opwright_codegen.targets.cpp.bindings import Cpp

        return Cpp(project, diagnostics)

    def api(self, build: "Build") -> "Api":
        from opwright_codegen.targets.cpp.compat import CppApi

        return CppApi(build)

    def test(
        self, build: "Build", environment: Mapping[str, str], options: "Options"
    ) -> "list[Outcome]":
        from opwright_codegen.targets.cpp.testing import run_examples

        return run_examples(build, environment)

    def bundle_files(self, builds: "Sequence[Build]", bundle: Bundle) -> Mapping[str, bytes]:
        from opwright_codegen.targets.cpp.bundle_headers import headers

        return headers(builds, bundle)


PLUGIN = _Cpp()
