"""Calls an op's gradient as its spec says, on the arrays of any library."""

import itertools
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

from opwright_runtime._adapters._common import map_arrays
from opwright_runtime._adapters._form import Form
from opwright_runtime._core.introspection import signature_of
from opwright_runtime._core.op import Op
from opwright_runtime._core.references import resolve
from opwright_runtime._core.registry import load_ops
from opwright_runtime.language.caching import cached_property
from opwright_runtime.language.kernel_calls import as_keyword


def shape_of(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(shape_of, value))
    return None if value is None else tuple(value.shape)


class Reads(NamedTuple):
    """What a gradient takes, by keyword. A place counts the outputs, and then the arguments."""

    values: dict[str, int]
    shapes: dict[str, int]
    patterns: dict[str, int]  # opaque values whose floats are not read
    constants: dict[str, Any]


class Zeros:
    """Stands for an array of zeros until the gradient runs."""

    def __init__(self, make: Callable[..., Any], *arguments: Any, **keywords: Any) -> None:
        self.make = partial(make, *arguments, **keywords)


class Gradient:
    def __init__(self, form: Form, cure: str, blank: Callable[[Any], Any]) -> None:
        """`cure` says how this library's users keep an input out of differentiation.

        `blank` gives `Zeros` for an array of floats, and any other array as it is.
        """
        self._blank = blank
        self._opaque = {as_keyword(x.name) for x, _ in (*form.inputs, *form.outputs) if x.opaque}
        self._form, self._op, self._name, self._cure = form, form.op, form.signature.name, cure
        self.sizes = {as_keyword(x.name) for x, kind in form.inputs if kind in ("size", "sizes")}
        self._are_inexact = [form.is_inexact(x) for x, _ in form.outputs]

    @cached_property
    def _rule(self) -> tuple[Callable[..., dict[str, Any]], list[str]]:
        """The gradient function, and the keywords that it takes."""
        op = self._op
        if op.gradient_op:
            return self._through(load_ops(op.package)[op.gradient_op])
        if op.gradient_function is None:
            return lambda *grads: {}, []
        function = resolve(op.gradient_function)
        parameters = signature_of(function).parameters.values()
        return function, [x.name for x in parameters if x.kind is x.KEYWORD_ONLY]

    def _through(self, other: Op[Any]) -> tuple[Callable[..., dict[str, Any]], list[str]]:
        inputs, attrs = other.signature.inputs, other.signature.parameters
        sources = [x.name for x in self._op.signature.inputs if self._form.is_inexact(x)]

        def function(*grads: Any, **known: Any) -> dict[str, Any]:
            passed = {x.name: known.get(as_keyword(x.name)) for x in inputs}
            rest = [x.name for x in inputs if as_keyword(x.name) not in known and not x.optional]
            if len(rest) != len(grads) or len(other.signature.outputs) > len(sources):
                raise NotImplementedError(
                    f"{self._name}: the arguments of its gradient, {other.signature.name}, do not "
                    "line up with its own; name a function that makes the call in its spec"
                )
            passed.update(zip(rest, grads, strict=True))
            results = other.run(passed, {x.name: known.get(as_keyword(x.name)) for x in attrs})
            return dict(zip(sources, results, strict=False))

        return function, [as_keyword(x.name) for x in inputs] + [as_keyword(x.name) for x in attrs]

    @cached_property
    def _sources(self) -> list[tuple[str, int, bool]]:
        """Each keyword, its place, and whether it takes only the shape."""
        form = self._form
        values = [x for x, _ in (*form.outputs, *form.inputs)]
        offered: dict[str, tuple[int, bool]] = {}
        for i, (x, kind) in enumerate((*form.outputs, *form.inputs)):
            if kind in ("tensor", "arrays"):
                offered[f"{x.name}_shape"] = i, True
        offered |= {f"{x.name}_output": (i, False) for i, (x, _) in enumerate(form.outputs)}
        names = [x.name for x in values] + [x.name for x in form.signature.parameters]
        offered |= {as_keyword(name): (i, False) for i, name in enumerate(names)}
        return [(name, *offered[name]) for name in self._rule[1] if name in offered]

    @cached_property
    def deciding_attrs(self) -> list[int]:
        """The places, among the arguments, of the attrs on which `reads` depends."""
        first = len(self._form.inputs)
        names = [as_keyword(x.name) for x in self._form.signature.parameters]
        return [i for i, name in enumerate(names, first) if name in self._ignores[1]]

    @cached_property
    def _ignores(self) -> tuple[Callable[..., Iterable[str]], list[str]]:
        """What says which of its keywords the gradient will not read, and that one's keywords."""
        ignores = getattr(self._rule[0], "ignores", lambda: ())
        return ignores, list(signature_of(ignores).parameters)

    def reads(self, wanted: frozenset[str], *deciding_attrs: Any) -> Reads:
        ignores, keywords = self._ignores
        parameters, first = self._form.signature.parameters, len(self._form.inputs)
        names = [as_keyword(parameters[i - first].name) for i in self.deciding_attrs]
        given = dict(zip(names, deciding_attrs, strict=True), wanted=wanted)
        unread = set(ignores(**{name: given[name] for name in keywords}))
        reads = Reads({}, {}, {}, {"wanted": wanted} if "wanted" in self._rule[1] else {})
        for name, place, shaped in self._sources:
            if shaped:
                reads.shapes[name] = place
            elif name not in unread:
                reads.values[name] = place
            elif name in self._opaque:
                reads.patterns[name] = place
            else:
                reads.constants[name] = None
        return reads

    def ask(
        self, arguments: Sequence[Any], outputs: Sequence[Any], wanted: frozenset[str]
    ) -> dict[str, Any]:
        """Choose what the gradient will read, so that the rest may be freed or written to."""
        values = [*outputs, *arguments]
        reads = self.reads(wanted, *[arguments[i] for i in self.deciding_attrs])
        return {
            **{name: values[i] for name, i in reads.values.items()},
            **{name: shape_of(values[i]) for name, i in reads.shapes.items()},
            **{name: map_arrays(self._blank, values[i]) for name, i in reads.patterns.items()},
            **reads.constants,
        }

    def run(
        self, grads: Iterable[Any], asked: dict[str, Any], wanted: frozenset[str]
    ) -> dict[str, Any]:
        """Given one gradient per output, give that of each wanted input."""
        for name in self._opaque:
            if name in asked:
                asked = asked | {name: map_arrays(_made, asked[name])}
        found = self._rule[0](*itertools.compress(grads, self._are_inexact), **asked)
        for name in wanted:
            if found.get(name) is None:
                raise NotImplementedError(
                    f"{self._name} has no gradient with respect to {name}; {self._cure}"
                )
        return found


def _made(array: Any) -> Any:
    return array.make() if isinstance(array, Zeros) else array
