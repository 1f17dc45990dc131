"""What Java callers depend on, and the changes that only Java's types show."""

import re
from collections.abc import Iterator

from opwright_codegen.compat.api import Api, Endpoint, Passing
from opwright_codegen.compat.findings import Change, Trait
from opwright_codegen.compat.pairing import Pair
from opwright_codegen.model import Argument, Attr, Op
from opwright_codegen.pipeline import Build
from opwright_codegen.targets.java.bindings import JavaTarget
from opwright_codegen.targets.java.imports import simple_name
from opwright_codegen.targets.java.names import getter_name, parameter_name
from opwright_codegen.targets.java.roles import is_field, is_option, options_of
from opwright_codegen.targets.java.signatures import Generics, Types


class JavaApi(Api):
    traits = Trait.THROUGH_WORKER

    def __init__(self, build: Build) -> None:
        target = build.targets["java"]
        assert isinstance(target, JavaTarget)
        depth = build.project.packages["java"].count(".") + 1
        self.endpoints = {}
        for op in build.project.ops:
            if classes := target.classes(op):
                arguments = {x: _passing(x) for x in op.arguments}
                endpoint = Endpoint(op, arguments, {x: getter_name(op, x) for x in op.outputs})
                names = [name.split(".", depth)[-1] for name in classes]
                names += [f"Ops.{method}" for method in target.methods(op)]
                self.endpoints.update(dict.fromkeys(names, endpoint))

    def changes(self, pair: Pair) -> Iterator[Change]:
        yield from _generics_changes(pair)
        yield from _varargs_changes(pair)

    def warnings(self, pair: Pair) -> Iterator[Change]:
        return _warnings(pair)


def _passing(argument: Argument | Attr) -> Passing:
    if is_option(argument):
        return Passing(parameter_name(argument), False, True)
    # A dtype's default is a second `create`. A parameter's name shows as a field of `Inputs`.
    has_default = isinstance(argument, Attr) and not (argument.required or argument.is_list)
    return Passing(parameter_name(argument), True, has_default)


class _Declarations:
    """An op's Java types, with each letter replaced by its place and its bound."""

    def __init__(self, op: Op) -> None:
        generics = Generics(op)
        types = Types(generics, simple_name)
        self.shown = types.declared(generics.of_class) or "none"
        ordered = dict.fromkeys([*generics.of_class, *generics.of_inputs, *generics.letters])
        places = {
            generics.letters[x]: f"#{i} {types.declared([x]).strip('<>').partition(' ')[2]}"
            for i, x in enumerate(ordered)
        }

        def plain(text: str) -> str:
            return re.sub(r"\w+", lambda word: places.get(word[0], word[0]), text)

        self.generics = [plain(generics.letters[x]) for x in generics.of_class]
        self.input_generics = [plain(generics.letters[x]) for x in generics.of_inputs]
        self.outputs = {x: plain(types.output(x)) for x in op.outputs}
        self.interface = plain(types.interface() or "")
        self.inputs = {x: plain(types.operand(x)) for x in op.inputs}
        self.fields = {parameter_name(x): types.field(x) for x in op.attrs if is_field(op, x)}
        create = types.factories("", "")[0]
        self.parameters = {x.argument: plain(x.type) for x in create.parameters if x.argument}
        self.parameters |= {x: types.setters(x)[0] for x in options_of(op)}


def _still_accepts(was: str, now: str) -> bool:
    """Whether a parameter's new generics take what its old ones did."""
    if was.partition("<")[0] != now.partition("<")[0]:
        return True  # it is another type altogether, which is reported in every language
    if now.endswith("<? extends Operand<? extends TType>>"):
        return True
    if re.match(r"\w+<\w+<", was):  # generics are invariant, so a list's items must match
        is_inferred = "#" in now and "?" not in was and ("#" not in was or "TType" in now)
        return is_inferred or re.sub(r"#\d+", "#", was) == re.sub(r"#\d+", "#", now)
    return "TType" not in was or "TType" in now


def _generics_changes(pair: Pair) -> Iterator[Change]:
    old, new = _Declarations(pair.old), _Declarations(pair.new)
    if old.generics != new.generics:
        message = f"its class's generics were {old.shown}, and are {new.shown}"
        yield Change("java-generics-changed", pair.new, message)
        return
    is_other_operand = old.interface and new.interface and old.interface != new.interface
    changed: list[Argument | Attr] = [
        after
        for before, after in pair.kept(pair.old.outputs)
        if before.is_list == after.is_list
        and (old.outputs[before] != new.outputs[after] or is_other_operand)
    ]
    changed += [
        after
        for before, after in pair.kept(list(old.parameters))
        if not _still_accepts(old.parameters[before], new.parameters[after])
    ]
    for x in changed:
        yield Change("java-generics-changed", x, f"'{x.name}' has other generics")


def _varargs_changes(pair: Pair) -> Iterator[Change]:
    """The setter of a list also takes its items one by one."""
    for before, after in pair.kept(pair.old.parameters):
        if not (before.is_list and is_option(before) and is_option(after)):
            continue
        if after.type == "value":
            yield Change("type-changed", after, f"the setter of '{after.name}' has no varargs")
        elif after.single == "kept" and not before.single:
            message = f"one value for '{after.name}' was a list of one, and is an item"
            yield Change("type-changed", after, message)


def _warnings(pair: Pair) -> Iterator[Change]:
    old, new = _Declarations(pair.old), _Declarations(pair.new)
    if options_of(pair.new) and not options_of(pair.old):
        message = "it gains its first Options, so compiled callers must be rebuilt"
        yield Change("java-rebuild", pair.new, message)
    for before, after in pair.kept(pair.old.parameters):
        if before.type != after.type:
            kind = "Object" if after.type == "value" else "Number"
            message = f"'{after.name}' takes any {kind} now, so compiled callers must be rebuilt"
            yield Change("java-rebuild", after, message)
    fields = [name for name, kind in old.fields.items() if new.fields.get(name) != kind]
    fields += [
        parameter_name(before)
        for before, after in pair.kept(pair.old.inputs)
        if old.inputs[before] != new.inputs[after]
    ]
    if fields or old.input_generics != new.input_generics:
        what = ", ".join(f"Inputs.{name}" for name in fields) or "the generics of Inputs"
        yield Change("java-types-changed", pair.new, f"code that uses {what} may not compile")
