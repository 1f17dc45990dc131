"""Calls an op's gradient as its spec says, on the arrays of any library."""

import itertools
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

from opwright_runtime._adapters._common import each, map_arrays
from opwright_runtime._adapters._form import Form
from opwright_runtime._core.introspection import signature_of
from opwright_runtime._core.invocation import as_keyword
from opwright_runtime._core.op import Op
from opwright_runtime._core.references import resolve
from opwright_runtime._core.registry import load_ops
from opwright_runtime._language.caching import cached_property
from opwright_runtime._language.signature import Argument


def _shape_of(value: Any) -> tuple[int, ...]:
    return tuple(value.shape)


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
        reference = self._op.gradient
        if reference is None:
            return lambda *grads: {}, []
        if ":" not in reference:
            return self._through(load_ops(self._op.package)[reference])
        function = resolve(reference)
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
    def _sources(self) -> list[tuple[str, int, Argument | None]]:
        """For each keyword: a place among the outputs and arguments, and whose shape it takes."""
        form = self._form
        values = [x for x, _ in (*form.outputs, *form.inputs)]
        offered: dict[str, tuple[int, Argument | None]] = {}
        for i, (x, kind) in enumerate((*form.outputs, *form.inputs)):
            if kind in ("tensor", "arrays"):
                offered[f"{x.name}_shape"] = i, x
        offered |= {f"{x.name}_output": (i, None) for i, (x, _) in enumerate(form.outputs)}
        names = [x.name for x in values] + [x.name for x in form.signature.parameters]
        offered |= {as_keyword(name): (i, None) for i, name in enumerate(names)}
        return [(name, *offered[name]) for name in self._rule[1] if name in offered]

    @cached_property
    def _ignores(self) -> tuple[Callable[..., Iterable[str]] | None, list[str]]:
        """What says which of its keywords the gradient will not read, and that one's keywords."""
        ignores = getattr(self._rule[0], "ignores", None)
        return ignores, list(signature_of(ignores).parameters) if ignores else []

    def ask(
        self, arguments: Sequence[Any], outputs: Sequence[Any], wanted: frozenset[str]
    ) -> dict[str, Any]:
        """Choose what the gradient will read, so that the rest may be freed or written to."""
        values = [*outputs, *arguments]
        asked = {
            name: values[i] if x is None else each(x, values[i], _shape_of)
            for name, i, x in self._sources
        }
        ignores, keywords = self._ignores
        if ignores:
            given = {name: wanted if name == "wanted" else asked[name] for name in keywords}
            for name in ignores(**given):
                asked[name] = map_arrays(self._blank, asked[name]) if name in self._opaque else None
        return asked

    def run(
        self, grads: Iterable[Any], asked: dict[str, Any], wanted: frozenset[str]
    ) -> dict[str, Any]:
        """Given one gradient per output, give that of each wanted input."""
        function, keywords = self._rule
        if "wanted" in keywords:
            asked = {"wanted": wanted, **asked}
        for name in self._opaque.intersection(asked):
            asked = asked | {name: map_arrays(_made, asked[name])}
        found = function(*itertools.compress(grads, self._are_inexact), **asked)
        for name in wanted:
            if found.get(name) is None:
                raise NotImplementedError(
                    f"{self._name} has no gradient with respect to {name}; {self._cure}"
                )
        return found


def _made(array: Any) -> Any:
    return array.make() if isinstance(array, Zeros) else array
