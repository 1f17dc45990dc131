"""Draws a whole call: which arguments it has, their dtypes, their outline and their elements."""

import functools
import itertools
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from opwright_codegen.model import Argument, Attr, Op, Result
from opwright_codegen.testing.cases import Case, OpOutput, attr_value, items_of
from opwright_codegen.testing.drawing.choices import Choices, DeadEndError, Feature
from opwright_codegen.testing.drawing.elements import EXTREME, STYLES, WIDE, draw_array
from opwright_codegen.testing.drawing.hints import Hints
from opwright_codegen.testing.drawing.loose import draw_loose
from opwright_codegen.testing.drawing.outline import LARGE_CALL, RANKS, ShapeSolver
from opwright_runtime.language import dtypes
from opwright_runtime.language.promotion import holds
from opwright_runtime.language.rules import Rules, declared_rank
from opwright_runtime.tooling import numpy_dtype

ALL_LOOSE = "every argument is loose"
EDGES, SMALL = (0, 1, 2, 3), (1, 2, 3, 4, 5)
_MEDIUM, _LONG = (1, 2, 3, 6, 7, 8, 9, 12, 16, 17), (1, 2, 33, 65, 130, 257, 1025)
_LENGTHS = (0, 1, 1, 2, 2, 2, 3, 3, 4)
_SIMPLEST_DTYPES = ("float64", "float32", "int64", "int32")
_UNUSUAL_DTYPES = ("bfloat16", "string")
_PATH_NAME = re.compile("path|file|folder|dir(?!ection)|ur[li]|command|host|address", re.IGNORECASE)
_ATTEMPTS = 6


class Drawer:
    """Draws calls of one op."""

    def __init__(
        self, ops: Sequence[Op], op: Op, *, gentle: bool = False, extremes: bool = False
    ) -> None:
        """`ops` are the project's, which may make the opaque inputs.

        `gentle` is for functions whose specs leave it to them to say what they take.
        """
        self._ops, self.op, self.gentle = ops, op, gentle
        self.rules, self.hints = Rules(op), Hints(ops, op, gentle)
        self.inputs = [x for x in op.inputs if not (x.loose or _may_be_a_path(op, x))]
        # Nothing says what a loose argument takes, so one is given only if it must be.
        self.loose_inputs = [x for x in op.inputs if x.loose and not x.optional]
        self.attrs = [x for x in op.given_attrs if x.required or not x.loose]
        larger = [] if gentle and op.has_loose else [_MEDIUM, _MEDIUM, _LONG]
        self.scales = [*[EDGES] * 3, *[SMALL] * 4, *larger]
        self.styles = list(STYLES) if gentle else [*STYLES, WIDE]
        if extremes:
            self.styles += [EXTREME] * 3

    def obstacle(self) -> str | None:
        """Why no call can be drawn, if none can."""
        if not self.op.drawn:
            return "its spec says 'draw: false'"
        if self.op.has_loose and not self.inputs and all(x.loose for x in self.attrs):
            return ALL_LOOSE
        required: list[Argument | Attr] = [x for x in self.op.inputs if not x.optional]
        required += [x for x in self.op.given_attrs if x.required]
        for x in required:
            if isinstance(x, Argument) and x.opaque and not self.makers[x.opaque]:
                return f"no op makes a {x.opaque} from tensors"
            if _may_be_a_path(self.op, x):
                return f"'{x.name}' may name a file"
            if isinstance(x, Attr) and not self.hints.items[x.name]:
                return f"no example has a {x.type} for '{x.name}'"
        return None

    @functools.cached_property
    def makers(self) -> dict[str, list[tuple["Drawer", Argument]]]:
        """The ops that give each opaque input. Those that the examples use come up more often."""
        makers: dict[str, list[tuple[Drawer, Argument]]] = {x.opaque or "": [] for x in self.inputs}
        operands = [x for each in self.op.examples for x in each.call.inputs.values()]
        used = {x.call.op for x in operands if isinstance(x, Result)}
        for op in self._ops if any(makers) else ():
            for x in op.outputs:
                if not (x.opaque and x.opaque in makers and op.kernels) or x.is_list or x.optional:
                    continue
                if not any(y.opaque for y in op.inputs):
                    drawer = Drawer(self._ops, op, gentle=self.gentle)
                    weight = 0 if drawer.obstacle() else 4 if op.name in used else 1
                    makers[x.opaque] += [(drawer, x)] * weight
        return makers

    def dtypes(self, allowed: Sequence[str]) -> list[str]:
        usual = [x for x in allowed if not (self.gentle and x in _UNUSUAL_DTYPES)] or allowed
        return [x for x in _SIMPLEST_DTYPES if x in usual] + [
            x for x in usual if x not in _SIMPLEST_DTYPES
        ]

    def dtype_label(self, x: Argument) -> str:
        return f"dtype {x.type if self.op.variable(x) else x.name}"

    def dtype_choices(self) -> dict[str, tuple[str, ...]]:
        """The dtypes that each input and each dtype attr allows, by the label of that choice."""
        allowed = {self.dtype_label(x): self.op.dtypes(x) for x in self.inputs if x.type}
        return allowed | {f"dtype {x.name}": x.dtypes for x in self.attrs if x.type == "dtype"}

    def features(self) -> Iterator[Feature]:
        """The choices that a search must have made before it may stop."""
        for x in self.inputs:
            if x.type:
                yield from ((self.dtype_label(x), name) for name in self.dtypes(self.op.dtypes(x)))
            if x.optional:
                yield from ((f"given {x.name}", given) for given in (False, True))
            if declared_rank(x) is None and not x.opaque:
                yield from ((f"rank {x.name}", rank) for rank in sorted(set(RANKS)))
        for attr in self.attrs:
            items = self.hints.items[attr.name]
            if items and not attr.required:
                yield from ((f"given {attr.name}", given) for given in (False, True))
            if attr.type == "dtype" and not attr.is_list:
                yield from ((f"dtype {attr.name}", name) for name in self.dtypes(items))
            elif (attr.one_of or attr.type == "bool") and not attr.is_list:
                yield from ((f"attr {attr.name}", item) for item in items)
        if self.inputs:
            yield from (("sizes", scale) for scale in self.scales)
            yield from (("style", style) for style in self.styles)

    def draw(self, choices: Choices, wanted: tuple[str, Any] | None = None) -> Case:
        """`wanted` is an output, and the shape that it must have. Raises `DeadEndError`."""
        for _ in range(_ATTEMPTS):
            choices.features.clear()
            try:
                return _Drawing(self, choices, wanted).case()
            except DeadEndError:
                continue
        raise DeadEndError


class _Drawing:
    def __init__(self, drawer: Drawer, choices: Choices, wanted: tuple[str, Any] | None) -> None:
        self._drawer, self._op, self._choices = drawer, drawer.op, choices
        self._scale = choices.one(drawer.scales, "sizes")
        self._style = choices.one(drawer.styles, "style")
        self._outline = ShapeSolver(
            drawer.op, drawer.rules, choices, self._scale, drawer.hints.sizes, wanted
        )
        self._dtypes: dict[Any, str] = {}
        self._attrs: dict[str, Any] = {}

    def case(self) -> Case:
        drawer, outline = self._drawer, self._outline
        inputs = [x for x in drawer.inputs if self._gives_input(x)]
        attrs = [x for x in drawer.attrs if self._gives_attr(x)]
        if not outline.holds():
            raise DeadEndError
        # Attrs that shapes depend on are drawn before the shapes, and the others after.
        early = [x for x in attrs if x.name in drawer.hints.in_input_shapes or x.type != "int"]
        early = [x for x in early if not x.is_list or x.name in drawer.hints.in_input_shapes]
        for attr in early:
            self._settle_attr(attr)
        self._settle_lengths([x for x in inputs if x.is_list])
        read = [x for x in inputs if x.name in drawer.rules.value_inputs]
        first = [x for x in read if declared_rank(x) == 1 or x.name in drawer.hints.in_input_shapes]
        for x in [*first, *(x for x in inputs if x not in first and x not in read)]:
            self._settle_input(x, x in read)
        for x in read:
            if x not in first:
                self._settle_input(x, True)
        for attr in attrs:
            if attr not in early:
                self._settle_attr(attr)
        outline.require_modest()
        given = {x.name: self._input(x) for x in inputs}
        for x in drawer.loose_inputs:
            given[x.name] = draw_loose(self._choices, self._op, x, given)
        return Case(given, self._attrs)

    def _gives_input(self, x: Argument) -> bool:
        can_give = not x.opaque or self._drawer.makers[x.opaque]
        if not x.optional or (can_give and self._choices.one([False, True], f"given {x.name}")):
            self._outline.shapes[x.name] = None
            return True
        if x.default is not None:
            self._outline.shapes[x.name] = np.shape(x.default)
            if x.name in self._drawer.rules.value_inputs:
                self._outline.values[x.name] = x.default
        return False

    def _gives_attr(self, attr: Attr) -> bool:
        choices, pins = self._choices, self._choices.pins
        is_pinned = f"attr {attr.name}" in pins or (
            f"dtype {attr.name}" in pins and pins.get(f"given {attr.name}", True)
        )
        can_give = bool(self._drawer.hints.items[attr.name])
        if attr.required or is_pinned or (can_give and choices.one([0, 1], f"given {attr.name}")):
            may_be_null = attr.nullable and not is_pinned
            if may_be_null and choices.one([False, False, True], f"null {attr.name}"):
                self._attrs[attr.name] = None
                return False
            self._outline.values[attr.name] = None
            return True
        if attr.default is not None:
            self._outline.values[attr.name] = _as_rules_see(attr, attr_value(attr.default))
        return False

    def _settle_attr(self, attr: Attr) -> None:
        choices, outline = self._choices, self._outline
        options = self._drawer.hints.items[attr.name]
        options = self._drawer.dtypes(options) if attr.type == "dtype" else options

        def put(value: Any) -> None:
            self._attrs[attr.name] = value
            outline.values[attr.name] = _as_rules_see(attr, value)

        def candidates(label: str | None = None) -> Iterator[Any]:
            sizes = range(6, 33) if attr.type == "int" and not attr.one_of else ()
            return itertools.chain([choices.one(options, label)], options, sizes)

        label = f"{'dtype' if attr.type == 'dtype' else 'attr'} {attr.name}"
        if attr.type in ("tensor", "value", "function"):
            count = choices.one(_LENGTHS) if attr.is_list else 1
            items = tuple(choices.one(options) for _ in range(count))
            put(items if attr.is_list else items[0])
            if not outline.holds():
                raise DeadEndError
        elif not attr.is_list or (attr.single and choices.one([True, False])):
            value = outline.settle(put, candidates(label))
            if attr.type in ("dtype", "bool") or attr.one_of:
                choices.features[label] = value
        else:
            self._settle_tuple(put, [choices.one(_LENGTHS), *range(1, 9), 0], candidates)

    def _settle_tuple(
        self, put: Callable[[Any], None], lengths: Sequence[int], candidates: Callable[[], Any]
    ) -> None:
        length = self._outline.settle(lambda count: put((None,) * count), lengths)
        items: list[Any] = [None] * length
        for i in range(length):

            def put_item(item: Any, i: int = i) -> None:
                items[i] = item
                put(tuple(items))

            self._outline.settle(put_item, candidates())

    def _settle_lengths(self, lists: Sequence[Argument]) -> None:
        groups: dict[str | None, list[Argument]] = {}
        for x in lists:
            is_tied = x.form == "mixed" and self._op.variable(x)
            groups.setdefault(x.length or (x.type if is_tied else x.name), []).append(x)
        for group in groups.values():

            def put(length: int, group: list[Argument] = group) -> None:
                self._outline.shapes.update((x.name, [None] * length) for x in group)

            self._outline.settle(put, [self._choices.one(_LENGTHS), *range(1, 9), 0])

    def _places(self, x: Argument) -> Sequence[int | None]:
        return range(len(self._outline.shapes[x.name])) if x.is_list else [None]

    def _settle_input(self, x: Argument, is_read: bool) -> None:
        outline, rank = self._outline, declared_rank(x)
        for item in self._places(x):
            shape = outline.settle_shape(x, item, is_read and rank == 1)
            put = functools.partial(outline.put_value, x.name, item)
            candidates = functools.partial(self._numbers, self._dtype(x, item))
            if is_read and rank == 1:
                self._settle_tuple(put, shape, candidates)
            elif is_read and rank == 0:
                outline.settle(put, candidates())
        if is_read:
            for size in np.ravel(np.array(outline.values.get(x.name, ()), object)):
                if isinstance(size, int) and size >= 0:
                    outline.use(size)

    def _numbers(self, dtype: str) -> list[Any]:
        """For an input that rules read, which is mostly a size or an axis."""
        if "int" not in dtype:
            options = [False, True] if dtype == "bool" else [1.0, 0.5, 0.0, 2.0, -1.0, 3.5, 8.0]
            return [self._choices.one(options), *options]
        negative = [self._choices.one([-1, -2])] if self._choices.one(range(6)) == 5 else []
        numbers = [*negative, *self._outline.size_candidates(), -1]
        return [x for x in numbers if x in dtypes.integer_range(dtype)]

    def _dtype(self, x: Argument, item: int | None) -> str:
        label = self._drawer.dtype_label(x)
        key = label, item if x.form == "mixed" else None
        if key not in self._dtypes:
            self._dtypes[key] = self._choices.one(self._drawer.dtypes(self._op.dtypes(x)), label)
        return self._dtypes[key]

    def _input(self, x: Argument) -> Any:
        each = [self._operand(x, item) for item in self._places(x)]
        return each if x.is_list else each[0]

    def _operand(self, x: Argument, item: int | None) -> Any:
        choices, outline, variable = self._choices, self._outline, self._op.variable(x)
        shape = items_of(outline.shapes[x.name])[item or 0]
        if x.opaque:
            maker, output = choices.one(self._drawer.makers[x.opaque])
            pins: dict[str, Any] = {"sizes": self._scale, "style": self._style}
            if LARGE_CALL in choices.pins:
                pins[LARGE_CALL] = choices.pins[LARGE_CALL]
            if x.type and output.type:
                pins[f"dtype {output.type}"] = dtype = self._dtype(x, item)
                if dtype not in maker.op.dtypes(output):
                    raise DeadEndError
            wanted = (output.name, shape) if x.shape else None
            return OpOutput(maker.op.name, maker.draw(choices.unpinned(pins), wanted), output.name)
        dtype = self._dtype(x, item)
        value = outline.values.get(x.name)
        if value is not None and (value := value if item is None else value[item]) is not None:
            return np.array(value, numpy_dtype(dtype))
        promotes = bool(variable and variable.promote) and not x.reference
        if promotes and choices.one(range(4)) == 3:
            narrower = [name for name in dtypes.STANDARD if holds(dtype, name)]
            dtype = choices.one(self._drawer.dtypes(narrower or [dtype]))
        checks = list(self._drawer.rules.value_checks(outline.scope))
        checks = [check for check in checks if check[:2] == (x.name, item)]
        array = draw_array(choices, shape, dtype, self._style_of(x, dtype), checks)
        is_number = not shape and dtype in ("bool", "int64", "float64", "complex128")
        if is_number and (promotes or x.weak) and choices.one([False, True]):
            return array.item()
        return array

    def _style_of(self, x: Argument, dtype: str) -> str:
        """Integers that may be sizes or counts stay small, since a sound kernel obeys them."""
        is_data = "float64" in self._op.dtypes(x) or "float32" in self._op.dtypes(x)
        is_passed_on = all(y.shape and y.type == x.type for y in self._op.outputs)
        is_data |= is_passed_on and declared_rank(x) != 0
        is_large = self._style in (WIDE, EXTREME)
        return "whole" if "int" in dtype and is_large and not is_data else self._style


def _may_be_a_path(op: Op, x: Argument | Attr) -> bool:
    """Whether it may be a path or an address. None is drawn, since a kernel may write to it."""
    if x.loose:
        is_free_text = x.type in ("any", "value", "string") and not getattr(x, "one_of", ())
    elif isinstance(x, Attr):
        is_free_text = x.type == "string" and not x.one_of
    else:
        is_free_text = not x.opaque and op.dtypes(x) == ("string",)
    return is_free_text and bool(_PATH_NAME.search(x.name))


def _as_rules_see(attr: Attr, value: Any) -> Any:
    return None if attr.type == "shape" and value == "unknown" else attr.as_rules_see(value)


def pins_for(drawer: Drawer, preferred: Sequence[str]) -> Mapping[str, str]:
    """Give each input and each dtype attr the first of these dtypes that it allows."""
    allowed = drawer.dtype_choices()
    found = {label: [x for x in preferred if x in names] for label, names in allowed.items()}
    return {label: names[0] for label, names in found.items() if names}
