"""What C++ callers depend on."""

from opwright_codegen.compat.api import Api, Endpoint, Passing
from opwright_codegen.compat.findings import Trait
from opwright_codegen.console.diagnostics import Diagnostics
from opwright_codegen.pipeline import Build
from opwright_codegen.targets.cpp.classes import TARGET, make_class
from opwright_codegen.targets.cpp.names import class_name, header_name


class CppApi(Api):
    traits = Trait.THROUGH_WORKER | Trait.EXACT_LISTS

    def __init__(self, build: Build) -> None:
        self.endpoints = {}
        for op in build.project.ops:
            if not op.naming(TARGET).skip:
                cls = make_class(op, Diagnostics())
                arguments = {x: Passing(None, True, False) for x in cls.parameters.values()}
                arguments |= {x.source: Passing(x.field, False, True) for x in cls.options}
                endpoint = Endpoint(op, arguments, {x: cls.outputs[x.name] for x in op.outputs})
                self.endpoints[f"{cls.name} in {cls.header}"] = endpoint
                for group, name in op.aliases_in(TARGET):
                    self.endpoints[f"{class_name(name)} in {header_name(group)}"] = endpoint
