"""Writes an op as the runtime's own objects."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from opwright_codegen.model import Argument, Attr, Kernel, Op, Project, Tensor, plain_value
from opwright_codegen.targets.python.annotations import shown_default
from opwright_codegen.targets.python.habits import habit
from opwright_codegen.targets.python.imports import Imports
from opwright_codegen.targets.python.text import bracketed, literal
from opwright_runtime.language import dtypes, signature
from opwright_runtime.language.combining import Combine

_FIELDS = {kind: fields(kind)[2:] for kind in (signature.Argument, signature.Attr)}


def declare(
    project: Project, op: Op, imports: Imports, result: str | None, checks: str | None
) -> list[str]:
    """The arguments of `Op(...)`. `checks` is the class that its checks are printed in."""

    def call(name: str, *items: str) -> str:
        return bracketed(f"{imports[name]}(", items, ")", indent=9)

    def argument(x: Argument | Attr) -> str:
        kind = signature.Attr if isinstance(x, Attr) else signature.Argument
        items = [literal(part) for part in (x.name, x.type) if part]
        for field in _FIELDS[kind]:
            value = getattr(x, field.name)
            if field.name == "one_of" and x.type == "dtype" and kind is signature.Attr:
                value = dtypes.abbreviate(value)
            if field.name == "refuses_none":
                value = refuses_none(op, x)
            if value == field.default:
                continue
            if field.name in ("one_of", "values"):
                each = [_value(item, imports) for item in value]
                items.append(bracketed(f"{field.name}=[", each, "]", indent=13))
            else:
                items.append(f"{field.name}={_value(value, imports)}")
        return call(kind.__name__, *items)

    def combine(x: Combine) -> str:
        keep = [f"keep={literal(list(x.keep))}"] if x.keep else []
        return bracketed(
            f"{imports['Combine']}(", [literal(x.over), literal(x.by), *keep], ")", indent=13
        )

    lists = {
        "inputs": [argument(x) for x in op.inputs],
        "attrs": [argument(x) for x in op.attrs],
        "outputs": [argument(x) for x in op.outputs],
        "requires": [
            call("Requirement", *map(literal, filter(None, [x.rule, x.message])))
            for x in op.requires
        ],
    }
    used = sorted({x.opaque for x in (*op.inputs, *op.outputs) if x.opaque})
    classes = {name: project.opaque_types[name].python_class for name in used}
    others = {
        "kernels": op.kernels and _kernels(op, imports),
        "opaque_types": classes and literal(classes),
        "shape_function": op.shape_function and literal(op.shape_function),
        "gradient": op.gradient and literal(op.gradient),
        "combine": op.combine and combine(op.combine),
        "pure": op.pure and literal(True),
        "elementwise": op.elementwise and literal(True),
        "wraps_errors": habit("errors", project, op) == "unchanged" and literal(False),
        "independent": op.independent and literal(list(op.independent)),
        "result": result,
        "checks": checks and literal(f"{project.python_package}._checks:{checks}"),
    }
    return [
        literal(op.name),
        f"package={literal(project.python_package)}",
        *(bracketed(f"{key}=[", items, "]", indent=5) for key, items in lists.items() if items),
        *(f"{key}={text}" for key, text in others.items() if text),
    ]


def refuses_none(op: Op, attr: Argument | Attr) -> bool:
    """To the users of an author's own signature, `axis=None` does not mean the default."""
    is_plain = isinstance(attr, Attr) and not (attr.nullable or attr.loose)
    has_signature = "signature" in op.naming("python").options
    return is_plain and has_signature and shown_default(op, attr) is not None


def declare_backends(project: Project, imports: Imports) -> dict[str, str]:
    """The module's constant for each backend that has primitives."""
    constants = {}
    for x in project.backends:
        if x.primitives:
            items = [literal(x.name), f"primitives={literal(x.primitives)}", *_checks(x.checks)]
            text = bracketed(f"{imports['Backend']}(", items, ")", indent=9)
            constants[_constant(x.name)] = text
    return constants


def _constant(backend: str) -> str:
    return f"_{backend.upper()}"


def _kernels(op: Op, imports: Imports) -> str:
    if op.kernels[0].primitives:
        items = [_function(op.kernels[0]), *(_constant(x.backend) for x in op.kernels)]
        return bracketed(f"{imports['on_backends']}(", items, ")", indent=13)
    calls = [
        bracketed(
            f"{imports['Kernel']}(",
            [literal(x.backend), _function(x), *_when(x.when), *_checks(x.checks)],
            ")",
            indent=9,
        )
        for x in op.kernels
    ]
    return bracketed("[", calls, "]", indent=13)


def _function(kernel: Kernel) -> str:
    return literal(kernel.function + ("" if kernel.arguments is None else f"({kernel.arguments})"))


def _checks(reference: str | None) -> list[str]:
    return [f"checks={literal(reference)}"] if reference else []


def _when(when: Mapping[str, tuple[str, ...]]) -> list[str]:
    short = {name: list(dtypes.abbreviate(allowed)) for name, allowed in when.items()}
    return [f"when={literal(short)}"] if short else []


def _value(value: Any, imports: Imports) -> str:
    if isinstance(value, tuple) and any(isinstance(item, Tensor) for item in value):
        return f"[{', '.join(_value(item, imports) for item in value)}]"
    text = literal(plain_value(value), imports["float"])
    if not (isinstance(value, Tensor) and value.pinned):
        return text
    quantized = [(value.dtype, value.dtype[1:])] if value.dtype in dtypes.QUANTIZED else None
    dtype = literal(quantized or {"string": "object"}.get(value.dtype, value.dtype))
    if value.dtype == "bfloat16":
        dtype = imports.add("ml_dtypes", "bfloat16")
    np = imports["np"]
    return f"{np}.array({text}, {dtype})" if value.data else f"{np}.empty({value.shape}, {dtype})"
