"""The languages that opwright generates. Shared code reaches them only through this module."""

import importlib
from collections.abc import Mapping

from opwright_codegen.languages.plugin import Plugin

# Each is a folder of `targets/` and of the templates. The docs show them in this order.
_NAMES = ("python", "java", "cpp")

LANGUAGES: Mapping[str, Plugin] = {
    name: importlib.import_module(f"opwright_codegen.targets.{name}").PLUGIN for name in _NAMES
}
# The package keys that a project file must have, with what a new project gets.
PLACEHOLDERS = {
    plugin.package_key.name: plugin.package_key.placeholder
    for plugin in LANGUAGES.values()
    if plugin.package_key.placeholder
}
# Kernels are written in this one, and every other language calls its package.
HOST = "python"
BUILT_IN_TARGETS = (*LANGUAGES, "docs")

# The built-in targets of the first release. Stored projects rely on this list, so it never grows:
# it is what a project without `targets` gets, and the only names under which `templates` alone
# means overrides, and not a target of the project's own.
FIRST_TARGETS = ("python", "java", "cpp", "docs")
