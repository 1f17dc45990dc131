"""What a tracer needs to know of an op, and of a call whose data it cannot see."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from opwright_runtime._adapters._common import each
from opwright_runtime._core.op import Op
from opwright_runtime._core.opaque import is_made_of_arrays
from opwright_runtime._core.references import resolve
from opwright_runtime.language import dtypes
from opwright_runtime.language.rules import declared_rank
from opwright_runtime.language.signature import Argument
from opwright_runtime.language.unify import Typing

# A `size` is an int and `sizes` a list of ints, from which shapes can follow. `arrays` is an opaque
# value that is made of arrays, and an `object` any other.
Kind: TypeAlias = Literal["tensor", "size", "sizes", "arrays", "object"]

INEXACT = frozenset(dtypes.expand(["float", "complex"]))


class Facts(NamedTuple):
    """The arguments of `Op.output_shapes`."""

    shapes: dict[str, Any]
    values: dict[str, Any]
    attrs: dict[str, Any]


class UnforeseeableError(Exception):
    """The spec does not say enough of the output that this names."""


class Form:
    def __init__(self, op: Op[Any]) -> None:
        self.op, self.signature = op, op.signature
        self.classes = {name: resolve(reference) for name, reference in op.opaque_types.items()}
        self.inputs = [(x, self._input_kind(x)) for x in op.signature.inputs]
        self.outputs = [(x, self._kind(x)) for x in op.signature.outputs]

    def _kind(self, argument: Argument) -> Kind:
        if not argument.opaque:
            return "tensor"
        return "arrays" if is_made_of_arrays(self.classes[argument.opaque]) else "object"

    def _input_kind(self, x: Argument) -> Kind:
        signature, read = self.signature, self.op.value_inputs
        if x.name not in read or x.is_list or x.opaque or x.reference:
            return self._kind(x)
        # Ints have no dtype, so they cannot pass one on to an output.
        passes_dtype = signature.variable(x) and any(y.type == x.type for y in signature.outputs)
        if passes_dtype or not set(signature.dtypes(x)) <= set(dtypes.INTEGER) - {"uint64"}:
            return "tensor"
        kinds: dict[int | None, Kind] = {0: "size", 1: "sizes"}
        return kinds.get(declared_rank(x), "tensor")

    def class_of(self, argument: Argument) -> Any:
        return self.classes[argument.opaque or ""]

    def is_inexact(self, argument: Argument) -> bool:
        return not INEXACT.isdisjoint(self.signature.dtypes(argument))

    def with_defaults(self, arguments: Sequence[Any]) -> list[Any]:
        pairs = zip(self.signature.inputs, arguments, strict=False)
        inputs = [x.default if value is None else value for x, value in pairs]
        return [*inputs, *arguments[len(inputs) :]]

    def weakness(self, inputs: Sequence[Any], is_number: Callable[[Any], bool]) -> list[bool]:
        """For each item of the `weak` inputs, whether the kernel is to get it as a number."""
        flags: list[bool] = []
        for x, value in zip(self.signature.inputs, inputs, strict=False):
            if x.weak:
                each(x, value, lambda item: flags.append(is_number(item)))
        return flags

    def weakened(
        self, arguments: Sequence[Any], flags: Sequence[bool], to_number: Callable[[Any], Any]
    ) -> list[Any]:
        """Make numbers again of the arrays that `weakness` flagged."""
        weakened, rest = list(arguments), iter(flags)
        for i, x in enumerate(self.signature.inputs if any(flags) else ()):
            if x.weak:
                weakened[i] = each(x, arguments[i], lambda v: to_number(v) if next(rest) else v)
        return weakened

    def facts(
        self, inputs: Sequence[Any], attrs: Sequence[Any], known: Callable[[Any], Any] | None = None
    ) -> Facts:
        """Read the shapes of the inputs, and the values of those that are ints or NumPy arrays.

        `known` may turn a size into None, so that no rule asks about it.
        """

        def sizes(items: Sequence[Any]) -> tuple[Any, ...]:
            return tuple(map(known, items) if known else items)

        def shape(value: Any) -> Any:
            return sizes(value.shape) if hasattr(value, "shape") else None

        shapes, values = {}, {}
        for (x, kind), value in zip(self.inputs, inputs, strict=False):
            if value is None:
                continue
            if kind in ("size", "sizes") and not hasattr(value, "shape"):
                items = sizes([value] if kind == "size" else value)
                value = np.fromiter(items, object).reshape(() if kind == "size" else len(items))
            shapes[x.name] = each(x, value, shape)
            if all(isinstance(item, np.ndarray) for item in (value if x.is_list else [value])):
                values[x.name] = value
            if x.stored and kind == "arrays":
                (values[x.stored],) = sizes([_count_stored(value)])
        names = [x.name for x in self.signature.parameters]
        return Facts(shapes, values, dict(zip(names, attrs, strict=True)))

    def foresee(
        self,
        typing: Typing,
        facts: Facts,
        make: Callable[[tuple[Any, ...], str], Any],
        unknown: Callable[[Argument], Any],
    ) -> list[Any]:
        """The outputs of a call, with `make(shape, dtype)` for each array.

        `unknown(output)` gives a size that depends on data. Raises `UnforeseeableError`.
        """

        def filled(shape: Sequence[Any], x: Argument) -> tuple[Any, ...]:
            return tuple(unknown(x) if size is None else size for size in shape)

        def one(x: Argument, kind: Kind, shape: Any, dtype: str | None) -> Any:
            if shape is None or kind == "object" or (x.type and dtype is None):
                raise UnforeseeableError(x.name)
            shape = filled(shape, x)
            if kind == "tensor":
                return make(shape, dtype or "")
            count = self.op.solve(*facts).values.get(x.stored) if x.stored else None
            layout = self.class_of(x).__opaque_layout__
            if count is None and _stored_axis(layout, shape):
                count = unknown(x)
            arrays = [make(filled(sizes, x), name) for sizes, name in layout(shape, dtype, count)]
            return self.class_of(x).__opaque_from_arrays__(arrays, shape)

        outputs: list[Any] = []
        for i, shape in enumerate(self.op.output_shapes(*facts)):
            (x, kind), dtype = self.outputs[i], typing.outputs.get(self.outputs[i][0].name)
            is_there = self.op.rules.presence(self.op.solve(*facts))[i] if x.optional else True
            if is_there is False:
                outputs.append(None)
            elif is_there is None or (x.is_list and shape is None):
                raise UnforeseeableError(x.name)
            elif x.is_list:
                names = dtype if isinstance(dtype, tuple) else [dtype] * len(shape)
                outputs.append([one(x, kind, *pair) for pair in zip(shape, names, strict=True)])
            else:
                outputs.append(one(x, kind, shape, dtype))
        return outputs


class _Count(int):
    """Shows where a layout puts the number of stored entries."""


def _stored_axis(layout: Any, shape: tuple[Any, ...]) -> tuple[int, int] | None:
    for place, (sizes, _) in enumerate(layout(shape, "float32", _Count())):
        for axis, size in enumerate(sizes):
            if type(size) is _Count:
                return place, axis
    return None


def _count_stored(value: Any) -> Any:
    found = _stored_axis(value.__opaque_layout__, tuple(value.shape))
    return found and value.__opaque_arrays__()[found[0]].shape[found[1]]
