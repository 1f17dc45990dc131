"""The dtypes of a call that has yet to run, as far as those of its inputs are known."""

from collections.abc import Mapping, Sequence
from typing import Any

from opwright_runtime._core.arrays import Plain, to_array
from opwright_runtime._core.specialization import by_dtype_names
from opwright_runtime._language.signature import Argument, Attr, Signature
from opwright_runtime._language.syntax import parse
from opwright_runtime._language.unify import Found, unify


def infer_dtypes(
    signature: Signature[Argument, Attr], dtypes: Mapping[str, Any], attrs: Sequence[Any]
) -> tuple[list[Any], dict[str, Any]]:
    """Give an entry for each output, and the type variables. `attrs` are as a kernel gets them."""
    given = dict(zip((x.name for x in signature.parameters), attrs, strict=True))
    chosen = {
        x.name: by_dtype_names(x, x.as_rules_see(given[x.name]))
        for x in signature.typing_attrs
        if given[x.name] is not None
    }
    found: dict[str, Any] = {}
    unknown = set()  # the variables that one input too few would bind, and perhaps wrongly
    for x in signature.inputs:
        if x.name in dtypes:
            each = dtypes[x.name] if x.is_list else [dtypes[x.name]]
            if each is None or None in each:
                unknown.add(x.type)
            else:
                found[x.name] = list(map(Found, each)) if x.is_list else Found(each[0])
        elif x.default is not None and isinstance(plain := to_array(x.default, x.name), Plain):
            found[x.name] = Found(plain.content, plain=True, scalar=not plain.array.ndim)
    unknown = (unknown & signature.variables.keys()) - chosen.keys()
    doubtful = {x.name for x in signature.inputs if x.type in unknown}
    typing = unify(signature, {k: v for k, v in found.items() if k not in doubtful}, chosen)
    outputs = [
        typing.outputs.get(x.name) if unknown.isdisjoint(parse(x.type or "any").names()) else None
        for x in signature.outputs
    ]
    return outputs, {k: v for k, v in typing.variables.items() if k not in unknown}
