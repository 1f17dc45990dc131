"""What a spec says, besides its rules, of the arguments that are worth drawing."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

from opwright_codegen.model import Argument, Attr, Op, Tensor
from opwright_codegen.testing.cases import attr_value
from opwright_runtime.language.syntax import Node, parse, parse_shape

_INTEGERS = (0, 1, 2, -1, 3, -2, 4, 5, -3)
_FLOATS = (1.0, 0.5, 0.0, 2.0, -1.0, 0.25, -0.5, 0.1, 3.5)
_ANYTHING: dict[str, tuple[Any, ...]] = {
    "string": ("a", "", "a b"),
    "value": (1, 2, 0.5, (1, 2)),
    "shape": ((), (2,), (2, 3), (0,), (1, 2, 2)),
}


class Hints:
    def __init__(self, ops: Sequence[Op], op: Op, gentle: bool) -> None:
        """`ops` are the project's. `gentle` stays near what works, where no rule says what does."""
        self._ops, self._op, self._gentle = ops, op, gentle
        shapes = [parse_shape(x.shape) for x in op.inputs if x.shape]
        self.in_input_shapes = {name for node in shapes for name in node.names()}
        arguments: list[Argument | Attr] = [*op.inputs, *op.attrs]
        texts = [text for x in arguments for text in x.values] + [x.rule for x in op.requires]
        self._conditions = list(map(parse, texts))
        nodes = [*shapes, *self._conditions]
        self.sizes = [
            size
            for number in _literals(nodes, int)
            for size in (number, number + 1, 2 * number)
            if 4 < size <= 4096
        ]
        outputs = [parse_shape(x.shape) for x in op.outputs if x.shape]
        self._nodes = [*nodes, *outputs]
        self.items = {x.name: self._items(x) for x in op.parameters}

    def _items(self, attr: Attr) -> list[Any]:
        """The values to try for an attr, or for each item of a list."""
        if attr.type == "dtype":
            return list(attr.dtypes)
        if attr.one_of or attr.type == "bool":
            return list(attr.one_of or (False, True))
        known = self._known(attr)
        if attr.type == "string" and not known:
            known = self._strings_of_other_ops(attr.name)
        if attr.loose and known:
            return known
        about = [node for node in self._conditions if attr.name in node.names()]
        about += map(parse, attr.values)
        if attr.type in ("int", "float"):
            usual: list[Any] = list(_INTEGERS if attr.type == "int" else _FLOATS)
            is_read = any(attr.name in node.names() for node in self._nodes)
            if self._gentle and not (about or is_read):
                # Zero or less often means "until it converges", which may be never.
                least = min([x for x in known if x <= 0], default=0.2)
                usual = [x for x in usual if least <= x <= 3]
            return list(dict.fromkeys([*usual, *known, *_near(about, attr.type)]))
        if attr.type == "string":
            known += _literals([x for x in self._nodes if attr.name in x.names()], str)
        # No rule can say which tensors an op takes, so only those that are known to do are tried.
        is_open = (attr.type == "shape" and not self._gentle) or (attr.required and not known)
        return [*known, *_ANYTHING.get(attr.type, ())] if is_open else known

    def _known(self, attr: Attr) -> list[Any]:
        calls = [x.call for x in self._op.examples if x.refusal is None]
        written = [attr.default, *(call.attrs.get(attr.name) for call in calls)]
        each = [x if attr.is_list and isinstance(x, tuple) else (x,) for x in written]
        return [attr_value(item) for items in each for item in items if item is not None]

    def _strings_of_other_ops(self, name: str) -> list[str]:
        """What they pass under this name. A library's `wavelet` means the same everywhere."""
        calls = [x.call for op in self._ops for x in op.examples if x.refusal is None]
        values = [x.default for op in self._ops for x in op.attrs if x.name == name]
        values += [call.attrs.get(name, call.inputs.get(name)) for call in calls]
        plain = (x.nested() if isinstance(x, Tensor) else x for x in values)
        return list(dict.fromkeys(x for x in plain if isinstance(x, str)))


def _literals(nodes: list[Node], kind: type) -> Iterator[Any]:
    for node in nodes:
        yield from (x.value for x in node.walk() if x.kind == "literal" and type(x.value) is kind)


def _near(conditions: list[Node], kind: str) -> list[Any]:
    """The limits that conditions mention, and values beside and between them."""
    limits = sorted({*_literals(conditions, int), *_literals(conditions, float)})
    near: list[Any]
    if kind == "int":
        near = [int(x) + step for x in limits for step in (0, 1, -1) if abs(x) <= 4096]
    else:
        near = [*limits, *((a + b) / 2 for a, b in pairwise(limits))]
        near = [float(x) for x in [*near, *(2 * x for x in limits)]]
    return near + [-x for x in near if x > 5]
