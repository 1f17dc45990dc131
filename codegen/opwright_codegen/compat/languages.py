"""How each language lets a caller reach an op and pass its arguments."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from opwright_codegen.diagnostics import Diagnostics
from opwright_codegen.model import Argument, Attr, Op, Project
from opwright_codegen.targets.cpp.bindings import Cpp
from opwright_codegen.targets.cpp.classes import make_class
from opwright_codegen.targets.cpp.names import class_name, header_name
from opwright_codegen.targets.java.bindings import JavaTarget
from opwright_codegen.targets.java.names import getter_name, parameter_name
from opwright_codegen.targets.java.roles import is_option
from opwright_codegen.targets.python.annotations import is_required
from opwright_codegen.targets.python.bindings import Python
from opwright_codegen.targets.python.names import argument_name, raw_argument_name


class Passing(NamedTuple):
    name: str | None  # None if no caller writes it
    by_position: bool
    may_omit: bool


@dataclass(frozen=True)
class Endpoint:
    """One function, class or method that callers name."""

    op: Op
    arguments: Mapping[Argument | Attr, Passing]  # those by position are in their order
    outputs: Mapping[Argument, str | None]


@dataclass(frozen=True)
class Api:
    package: str
    endpoints: Mapping[str, Endpoint]  # by their names below the package


def _arguments(op: Op) -> list[Argument | Attr]:
    return [*op.inputs, *op.parameters]


def _python(target: Python, project: Project) -> Api:
    endpoints = {}
    for op in project.ops:
        outputs = {x: argument_name(x) if len(op.outputs) > 1 else None for x in op.outputs}
        *usual, raw = target.names.endpoints[op.name]
        for name in [*usual, raw]:
            spell = raw_argument_name if name == raw else argument_name
            arguments = {
                x: Passing(spell(x), name != raw and is_required(op, x), not is_required(op, x))
                for x in _arguments(op)
            }
            endpoints[name] = Endpoint(op, arguments, outputs)
    return Api(project.python_package, endpoints)


def _java_passing(argument: Argument | Attr) -> Passing:
    if is_option(argument):
        return Passing(parameter_name(argument), False, True)
    # A dtype's default is a second `create`. A parameter's name shows as a field of `Inputs`.
    has_default = isinstance(argument, Attr) and not (argument.required or argument.is_list)
    return Passing(parameter_name(argument), True, has_default)


def _java(target: JavaTarget, project: Project) -> Api:
    endpoints = {}
    for op in project.ops:
        if classes := target.classes(op):
            arguments = {x: _java_passing(x) for x in _arguments(op)}
            endpoint = Endpoint(op, arguments, {x: getter_name(op, x) for x in op.outputs})
            depth = project.java_package.count(".") + 1
            names = [name.split(".", depth)[-1] for name in classes]
            names += [f"Ops.{method}" for method in target.methods(op)]
            endpoints.update(dict.fromkeys(names, endpoint))
    return Api(project.java_package, endpoints)


def _cpp(target: Cpp, project: Project) -> Api:
    endpoints = {}
    for op in project.ops:
        if not op.naming("cpp").skip:
            cls = make_class(op, Diagnostics())
            arguments = {x: Passing(None, True, False) for x in cls.parameters.values()}
            arguments |= {x.source: Passing(x.field, False, True) for x in cls.options}
            endpoint = Endpoint(op, arguments, {x: cls.outputs[x.name] for x in op.outputs})
            endpoints[f"{cls.name} in {cls.header}"] = endpoint
            for group, name in op.aliases_in("cpp"):
                endpoints[f"{class_name(name)} in {header_name(group)}"] = endpoint
    return Api(project.cpp_namespace, endpoints)


APIS: dict[str, Callable[[Any, Project], Api]] = {"python": _python, "java": _java, "cpp": _cpp}
