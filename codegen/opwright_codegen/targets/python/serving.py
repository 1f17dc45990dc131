"""The statements by which a package that is in place fills the author's modules."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

from opwright_codegen.model import Project
from opwright_codegen.targets.python import text
from opwright_codegen.targets.python.names import Names


@dataclass
class _Served:
    """The arguments of the runtime's `serve`, for one module."""

    functions: dict[str, str] = field(default_factory=dict)
    kernels: dict[str, str] = field(default_factory=dict)
    added: list[str] = field(default_factory=list)


def serving_calls(project: Project, names: Names) -> list[str]:
    modules: dict[str, _Served] = defaultdict(_Served)
    for op in project.ops:
        if op.naming("python").hidden:
            continue
        endpoints = names.offered(op)
        places = [":".join(names.public(x).rsplit(".", 1)) for x in endpoints]
        kernel = next((x.function for x in op.kernels if x.function in places), None)
        for place in dict.fromkeys(places):
            module, name = place.split(":")
            # Its other names were the same object, and so they stay.
            modules[module].functions[name] = names.reference(endpoints[0])
            if kernel is None:
                modules[module].added.append(name)
            elif kernel != place:
                modules[module].kernels[name] = kernel
    return [_call(name, served) for name, served in sorted(modules.items())]


def _call(module: str, served: _Served) -> str:
    arguments = [text.string(module), _mapping("{", served.functions)]
    if served.kernels:
        arguments.append(_mapping("kernels={", served.kernels))
    if served.added:
        arguments.append(
            text.bracketed("added=[", [*map(text.string, served.added)], "]", indent=9)
        )
    return text.indented(text.bracketed("_v1.serve(", arguments, ")", indent=4))


def _mapping(opening: str, entries: Mapping[str, str]) -> str:
    items = [f"{text.string(key)}: {text.string(value)}" for key, value in sorted(entries.items())]
    return text.bracketed(opening, items, "}", indent=9)
