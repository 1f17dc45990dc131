"""Prints an op's `call`, which knows its usual arguments by their classes and dtypes."""

from dataclasses import dataclass

from opwright_codegen.model import Argument, Attr, Op
from opwright_codegen.targets.python.checks.code import (
    Code,
    all_of,
    any_of,
    called,
    compared,
    either,
    is_not_none,
    negated,
)
from opwright_codegen.targets.python.checks.variables import Variables
from opwright_codegen.targets.python.habits import may_be_scalar
from opwright_codegen.targets.python.text import literal, string
from opwright_runtime.language.rules import Rules, declared_rank
from opwright_runtime.language.signature import ArgumentKind

_CLASSES = {"bool": "bool", "float": "float", "string": "str"}


@dataclass
class Entry:
    condition: Code | None
    key: list[str]  # what the conversions and the kernel depend on
    route: list[str]  # the variables that a route unpacks into
    converted: list[str]


def entry(op: Op, variables: Variables) -> Entry | None:
    """None if some attr always needs the general conversion."""
    tests, found = [], Entry(None, [], ["specialization"], [])
    read = Rules(op).value_inputs
    for x in op.arguments:
        variable = variables.of(x)
        if x.kind is ArgumentKind.LOOSE:
            found.converted.append(variable)
        elif isinstance(x, Argument):
            is_sizes = x.name in read and declared_rank(x) == 1
            tests.append(_add_input(found, x, variable, variables, is_sizes))
        elif test := _add_attr(found, op, x, variable, variables):
            tests.append(test)
        else:
            return None
    # An array's class is the first thing that tells a framework's tensor from ours.
    found.condition = all_of(tests) if tests else None
    return found


def _is(variable: str, kind: str) -> Code:
    return compared(called("type", variable), "is", Code(kind))


def _add_input(
    found: Entry, x: Argument, variable: str, variables: Variables, is_sizes: bool
) -> Code:
    """Add the input's part to the entry, and give its test. Sizes often come as Python's ints."""
    key: Code | None
    if x.opaque and x.is_list:
        is_plain = called("self.is_plain_opaque", string(x.opaque), "item")
        test = all_of([_is(variable, "list"), Code(f"all({is_plain} for item in {variable})")])
        key = _dtypes_of(x, variable) if x.type else None
    elif x.opaque:
        test = called("self.is_plain_opaque", string(x.opaque), variable)
        key = Code(f"{variable}.dtype") if x.type else None
    elif x.is_list:
        test, key = called("are_arrays", variable), _dtypes_of(x, variable)
        if x.reference:
            test = all_of([test, Code(f"all(item.flags.writeable for item in {variable})")])
    elif x.reference:
        test = all_of([_is(variable, "ndarray"), Code(f"{variable}.flags.writeable")])
        key = Code(f"{variable}.dtype")
    elif x.optional or x.or_scalar or may_be_scalar(x) or is_sizes:
        test = compared(called("type", variable), "in", Code("PLAIN"))
        test = any_of([test, called("are_sizes", variable)]) if is_sizes else test
        key = called("kind_of", variable)
    else:
        test, key = _is(variable, "ndarray"), Code(f"{variable}.dtype")
    if x.optional and (x.opaque or x.is_list or x.reference):
        is_absent = negated(is_not_none(variable))
        test = any_of([is_absent, test])
        key = Code(f"({variable} is None or {key})") if key else is_absent
    found.key += [key.text] if key else []
    if x.opaque:
        found.converted.append(variable)
    else:
        found.route.append(variables.new(f"convert_{x.name}"))
        found.converted.append(f"{found.route[-1]}({variable})")
    return test


def _dtypes_of(x: Argument, variable: str) -> Code:
    """Unless the list is mixed, its length and its order do not matter."""
    if x.form == "mixed":
        return Code(f"tuple([item.dtype for item in {variable}])")
    return Code(f"frozenset([item.dtype for item in {variable}])")


def _add_attr(found: Entry, op: Op, x: Attr, variable: str, variables: Variables) -> Code | None:
    """Add the attr's part to the entry, and give its test if it can have one."""
    test, converted = _attr_test(op, x, variable), Code(variable)
    if x.type == "dtype":
        found.route.append(variables.new(f"settled_{x.name}"))
        converted = Code(found.route[-1])
    elif x.single == "listed" or (x.type == "float" and not x.is_list):
        converted = called("several" if x.is_list else "float", variable)
        if x.may_be_absent:
            converted = either(converted, is_not_none(variable), Code("None"))
    if x in op.typing_attrs:
        found.key.append(variable)
    found.converted.append(converted.text)
    if x.may_be_absent and (x.type != "dtype" or x.is_list):
        return any_of([negated(is_not_none(variable)), *filter(None, [test])])
    return test


def _attr_test(op: Op, x: Attr, variable: str) -> Code | None:
    if x.type == "dtype":
        return None if x.is_list else called("may_be_dtype", variable)
    if x.type != "int" and x.type not in _CLASSES:
        return None
    test = called("is_int", variable) if x.type == "int" else _is(variable, _CLASSES[x.type])
    if x.is_list:
        each = called("are_ints", variable)
        if x.type != "int":
            each = called("are_all", _CLASSES[x.type], variable)
        return None if x.one_of else any_of([test, each] if x.single else [each])
    if x.type == "float":
        test = any_of([test, called("is_small_int", variable)])
    if not x.one_of or x in op.typing_attrs:  # In the key, a wrong choice finds no route.
        return test
    return all_of([test, compared(Code(variable), "in", Code(literal(tuple(x.one_of))))])
