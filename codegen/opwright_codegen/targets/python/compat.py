"""What Python callers depend on."""

from opwright_codegen.compat.api import Api, Endpoint, Passing, arguments_of
from opwright_codegen.compat.findings import Trait
from opwright_codegen.pipeline import Build
from opwright_codegen.targets.python.annotations import is_required
from opwright_codegen.targets.python.bindings import Python
from opwright_codegen.targets.python.names import argument_name, raw_argument_name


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
                spell = raw_argument_name if name == raw else argument_name
                arguments = {
                    x: Passing(spell(x), name != raw and is_required(op, x), not is_required(op, x))
                    for x in arguments_of(op)
                }
                self.endpoints[name] = Endpoint(op, arguments, outputs)
