"""What a worker asks about a call that has yet to run, besides its shapes."""

from collections.abc import Mapping
from typing import Any

from opwright_runtime._core.arrays import Plain, to_array
from opwright_runtime._core.attrs import attr_reader
from opwright_runtime._core.errors import REFUSALS, refusal
from opwright_runtime._core.op import Op
from opwright_runtime.language.signature import Argument, Attr, Signature
from opwright_runtime.language.syntax import parse
from opwright_runtime.language.unify import Found, unify


def absent_outputs(
    op: Op[Any], shapes: Mapping[str, Any], values: Mapping[str, Any], attrs: Mapping[str, Any]
) -> list[bool]:
    """Whether each output is certain to be absent. It takes what `output_shapes` takes."""
    return [x is False for x in op.rules.presence(op.solve(shapes, values, attrs))]


def output_dtypes(
    op: Op[Any], dtypes: Mapping[str, Any], attrs: Mapping[str, Any]
) -> tuple[list[Any], dict[str, Any]]:
    """Give each output's dtype, and the type variables that are bound.

    `dtypes` has an entry for each input that is present: a name, None if it is unknown, a list of
    these, or a Python number. An output has a name, None, or a tuple of names if it is a mixed
    list. Attrs of type `dtype` are given by name too.
    """
    try:
        return _output_dtypes(op.signature, dtypes, attrs)
    except REFUSALS as error:
        raise refusal(op.signature.name, error) from None


def _output_dtypes(
    signature: Signature[Argument, Attr], dtypes: Mapping[str, Any], attrs: Mapping[str, Any]
) -> tuple[list[Any], dict[str, Any]]:
    chosen = {}
    for attr in signature.typing_attrs:
        value = attrs.get(attr.name, attr.default)
        if value is not None:
            checked = attr_reader(attr, optional=False)(value)
            chosen[attr.name] = value if attr.type == "dtype" else attr.as_rules_see(checked)
    found: dict[str, Any] = {}
    unknown = set()  # the variables that one input too few would bind, and perhaps wrongly
    for x in signature.inputs:
        given = dtypes.get(x.name, x.default)
        if x.name in dtypes and not isinstance(given, int | float | complex):
            each = dtypes[x.name] if x.is_list else [dtypes[x.name]]
            if each is None or None in each:
                unknown.add(x.type)
            else:
                found[x.name] = list(map(Found, each)) if x.is_list else Found(each[0])
        elif given is not None and isinstance(plain := to_array(given, x.name), Plain):
            found[x.name] = Found(plain.content, plain=True, scalar=not plain.array.ndim)
    unknown = (unknown & signature.variables.keys()) - chosen.keys()
    doubtful = {x.name for x in signature.inputs if x.type in unknown}
    typing = unify(signature, {k: v for k, v in found.items() if k not in doubtful}, chosen)
    outputs = [
        typing.outputs.get(x.name) if unknown.isdisjoint(parse(x.type or "any").names()) else None
        for x in signature.outputs
    ]
    return outputs, {k: v for k, v in typing.variables.items() if k not in unknown}
