"""What Python callers depend on."""

from opwright_codegen.compat.api import Api, Endpoint, Passing
from opwright_codegen.compat.findings import Trait
from opwright_codegen.pipeline import Build
from opwright_codegen.targets.python.bindings import Python
from opwright_codegen.targets.python.parameters import (
    Kind,
    argument_name,
    is_required,
    raw_parameters,
)


class PythonApi(Api):
    traits = Trait.IN_PROCESS | Trait.UNPACKS_OUTPUTS

    def __init__(self, build: Build) -> None:
        target = build.targets["python"]
        assert isinstance(target, Python)
        self.endpoints = {}
        for op in build.project.ops:
            outputs = {x: argument_name(x) if len(op.outputs) > 1 else None for x in op.outputs}
            *usual, raw = target.names.endpoints[op.name]
            for name in [*usual, raw]:
                parameters = raw_parameters(op) if name == raw else target.names.parameters[op.name]
                arguments = {
                    x.argument: Passing(
                        x.name if x.kind in (Kind.EITHER, Kind.KEYWORD) else None,
                        x.kind not in (Kind.KEYWORD, Kind.FURTHER),
                        not is_required(op, x.argument),
                    )
                    for x in parameters
                    if x.argument
                }
                self.endpoints[name] = Endpoint(op, arguments, outputs)
