"""Repeats a call whose arguments look like an earlier one's, in straight-line code.

On small arrays the loops of the general path cost more than the kernel. So for each combination
of argument classes that an op meets, they are unrolled once, as `dataclasses` does for `__init__`.
A shortcut refuses nothing itself: whatever it is unsure of takes the general path.
"""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from operator import methodcaller
from typing import Any, NamedTuple

import numpy as np

from opwright_runtime._core.arrays import to_array
from opwright_runtime._core.inputs import frozen
from opwright_runtime._core.opaque import accept, is_constant
from opwright_runtime._core.specialization import REMEMBERED, Definition, Plan, Specialization

# Immutable, and equal only when they are the same value. Floats are not: -0.0 equals 0.0.
_CONSTANTS = frozenset([type(None), bool, int, str, type, np.bool_, np.int32, np.int64])
_NUMBERS = (bool, int, float, complex, np.number, np.bool_)
_MAX_VALUES = 64  # of an array whose values become part of a key
_MAX_FORMS = 12

_SOURCE = """
def call({arguments}):
    if {classes_match}:
        route = routes.get(({key}))
        if route is not None{aligned}:
            kernel, finish, prepared, keywords, tests, plan = route
            try:
                {prepare_inputs}
            except ValueError:
                return otherwise({arguments})
            if {tests_pass}:
                try:
                    try:
                        result = kernel({kernel_arguments})
                    except ValueError:
                        plan.enforce_the_rest(({inputs}))
                        raise
                except wrapped as error:
                    raise refusal(error) from error
                return finish(result, ({inputs}))
    return otherwise({arguments})
"""


class _Way(NamedTuple):
    """How a shortcut treats one argument, as source text in which {i} is its place."""

    key: str  # what must be as it was, each part followed by a comma
    prepare: str = "y{i} = prepared[{i}]"
    condition: str = ""  # what must hold before the key is read


_ARRAY = "x{i}.shape, x{i}.dtype, "
_SMALL_ARRAY = _ARRAY + f"x{{i}}.size <= {_MAX_VALUES} and x{{i}}.tobytes(), "
_FREEZE = "y{i} = x{i}.view(); y{i}.setflags(False)"
_CONVERT = "y{i} = prepared[{i}](x{i})"
_PASS = "y{i} = x{i}"
_OPAQUE = _Way("opaque_key(kinds[{i}], x{i}), ", _PASS, " and is_constant(x{i})")


class _Form(NamedTuple):
    """All that the source of a shortcut depends on."""

    classes: tuple[type, ...]
    ways: tuple[_Way, ...]
    tested: tuple[int, ...]  # the input of each value test


class Shortcuts:
    def __init__(
        self,
        definition: Definition,
        general: Callable[..., Any],
        wrapped: tuple[type[Exception], ...],
        refusal: Callable[[Exception], Exception],
    ) -> None:
        """`refusal` rewords the `wrapped` exceptions of a kernel."""
        self.entry = general  # tries each shortcut, and then the general path
        self._signature = signature = definition.signature
        self._valued = [x.name in definition.rules.value_inputs for x in signature.inputs]
        self._kinds: list[Any] = [
            definition.opaque_classes.get(x.opaque or "") for x in signature.inputs
        ]
        self._scope: dict[str, Any] = {"wrapped": wrapped, "refusal": refusal}
        self._scope |= {"kinds": self._kinds, "opaque_key": _opaque_key, "is_constant": is_constant}
        self._routes: dict[_Form, tuple[dict[Hashable, Any], Callable[..., Hashable]]] = {}

    def remember(
        self,
        arguments: Sequence[Any],
        inputs: Sequence[Any],
        keywords: Mapping[str, Any],
        specialization: Specialization,
        plan: Plan,
        finish: Callable[..., Any],
    ) -> None:
        """Note a call that has passed its checks, if its arguments are plain enough."""
        converters = dict(specialization.converters)
        kernel = specialization.kernel
        # A ufunc neither writes to its inputs nor returns them, so they need no guard.
        is_trusted = (
            isinstance(kernel, np.ufunc) and kernel.nin == len(arguments) and not plan.tests
        )
        ways: list[_Way] = []
        prepared: list[Any] = []
        for i, value in enumerate(arguments):
            convert = converters.get(i)
            is_input = i < len(inputs)
            way = self._input_way(i, value, convert) if is_input else _attr_way(value)
            if way is None:
                return
            if is_trusted and way.prepare == _FREEZE:
                way = _Way(way.key, _PASS)
            ways.append(way)
            if convert and way.prepare == _CONVERT:
                prepared.append(_converter(value, inputs[i], convert, is_trusted))
            elif is_input:
                prepared.append(None if way.prepare in (_FREEZE, _PASS) else inputs[i])
        tests = [test for test in plan.tests if ways[test[0]].prepare in (_FREEZE, _CONVERT)]
        if specialization.on_device or any(passes is None for _, passes, _ in tests):
            return
        form = _Form(tuple(map(type, arguments)), tuple(ways), tuple(i for i, _, _ in tests))
        if form not in self._routes:
            if len(self._routes) >= _MAX_FORMS:
                return
            self._compile(form, list(keywords))
        routes, key = self._routes[form]
        if len(routes) >= REMEMBERED:
            routes.clear()
        passes = [test[1] for test in tests]
        route = kernel, finish, prepared, [*keywords.values()], passes, plan
        routes[key(*arguments)] = route

    def _input_way(self, i: int, value: Any, convert: object) -> _Way | None:
        if value is None and convert is None:
            return _Way("")
        if convert is None:
            is_plain = is_constant(value) and _opaque_key(self._kinds[i], value) is not None
            return _OPAQUE if is_plain else None
        # A kernel must not write to what later calls get again.
        is_frozen = not any(x.view for x in self._signature.outputs)
        constant = _Way("x{i}, ") if type(value) in _CONSTANTS and is_frozen else None
        if self._signature.inputs[i].or_scalar and getattr(value, "ndim", 0) == 0:
            return constant
        if type(value) is np.ndarray:
            is_special = value.dtype.hasobject or self._signature.inputs[i].reference
            if is_special or (self._valued[i] and value.size > _MAX_VALUES):
                return None
            key = _SMALL_ARRAY if self._valued[i] else _ARRAY
            return _Way(key, _FREEZE if convert is frozen else _CONVERT)
        if isinstance(value, _NUMBERS) and not self._valued[i]:
            return _Way("", _CONVERT)
        return constant

    def _compile(self, form: _Form, keywords: Sequence[str]) -> None:
        ways, count = list(enumerate(form.ways)), len(self._signature.inputs)
        arguments = ", ".join(f"x{i}" for i, _ in ways)
        key = "".join(way.key.format(i=i) for i, way in ways)
        inputs = "".join(f"y{i}, " for i in range(count))
        source = _SOURCE.format(
            arguments=arguments,
            classes_match=_all(f"type(x{i}) is class{i}{x.condition.format(i=i)}" for i, x in ways),
            key=key,
            aligned="".join(f" and x{i}.flags.aligned" for i, x in ways if x.prepare == _FREEZE),
            prepare_inputs="; ".join(x.prepare.format(i=i) for i, x in ways[:count]) or "pass",
            tests_pass=_all(f"tests[{n}](y{i})" for n, i in enumerate(form.tested)),
            kernel_arguments=inputs
            + ", ".join(f"{name}=keywords[{n}]" for n, name in enumerate(keywords)),
            inputs=inputs,
        )
        scope: dict[str, Any] = {f"class{i}": kind for i, kind in enumerate(form.classes)}
        scope.update(self._scope, routes={}, otherwise=self.entry)
        source += f"def key({arguments}): return ({key})"
        exec(compile(source, "<opwright shortcut>", "exec"), scope)
        self._routes[form], self.entry = (scope["routes"], scope["key"]), scope["call"]


def _opaque_key(kind: type, value: Any) -> Hashable:
    """None, unless the kernel gets this constant value as it is, and on the host."""
    try:
        if getattr(value, "device", "cpu") != "cpu" or accept(kind, value) is not value:
            return None
    except (TypeError, ValueError):
        return None
    return tuple(getattr(value, "shape", None) or ()), getattr(value, "dtype", None)


def _attr_way(value: Any) -> _Way | None:
    if type(value) in _CONSTANTS or isinstance(value, np.dtype):
        return _Way("x{i}, ")
    if type(value) is float:
        return _Way("x{i}.hex(), ")
    is_short = type(value) is tuple and len(value) <= _MAX_VALUES
    return _Way("repr(x{i}), ") if is_short and {int}.issuperset(map(type, value)) else None


def _converter(
    value: Any, converted: Any, convert: Callable[[Any], Any], is_trusted: bool
) -> Callable[[Any], Any]:
    """Make `convert` for values like this one, in a single step where nothing can go wrong."""
    dtype = converted.dtype
    is_plain = is_trusted and dtype.kind in "iufc"
    if type(value) is np.ndarray:
        is_safe = is_plain and np.can_cast(value.dtype, dtype)
        return methodcaller("astype", dtype) if is_safe else convert
    if not is_plain or type(value) not in (int, float):
        return lambda number: convert(to_array(number, ""))
    if dtype.kind in "iu":
        low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    else:  # A larger int would be rounded twice.
        high = int(min(float(np.finfo(dtype).max), 2**53))
        low = -high
    return lambda x: np.array(x, dtype) if low <= x <= high else convert(to_array(x, ""))


def _all(conditions: Iterable[str]) -> str:
    return " and ".join(conditions) or "True"
