"""C++ headers in the idiom of TensorFlow's API: a class for each op, a header for each group."""

from types import MappingProxyType

from opwright_codegen.console.diagnostics import Diagnostics
from opwright_codegen.languages.plugin import PackageKey, Paths, Plugin
from opwright_codegen.languages.target import Language
from opwright_codegen.model import Project
from opwright_codegen.rendering import resources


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

    def create(self, project: Project, diagnostics: Diagnostics) -> Language:
        from opwright_codegen.targets.cpp.bindings import Cpp

        return Cpp(project, diagnostics)


PLUGIN = _Cpp()
