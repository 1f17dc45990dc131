"""An op that can be called: its signature, its checks and its kernels."""

import copy
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Generic, TypeVar

import numpy as np

from opwright_runtime._core.arrays import dtype_name
from opwright_runtime._core.backends import Kernel
from opwright_runtime._core.caller import Caller
from opwright_runtime._core.coverage import CoveredCaller
from opwright_runtime._core.errors import REFUSALS, refusal
from opwright_runtime._core.foreign import owner
from opwright_runtime._core.inputs import rule_value
from opwright_runtime._core.invocation import load, shapes_by_function
from opwright_runtime._core.loose import TensorCaller
from opwright_runtime._core.references import resolve
from opwright_runtime._core.specialization import Definition
from opwright_runtime.language import dtypes
from opwright_runtime.language.caching import cached_property
from opwright_runtime.language.combining import Combine
from opwright_runtime.language.functions import MAX_RANK, is_complete
from opwright_runtime.language.kernel_calls import split_call
from opwright_runtime.language.rules import Rules, declared_rank
from opwright_runtime.language.scope import Scope
from opwright_runtime.language.signature import Argument, Attr, OpKind, Requirement, Signature
from opwright_runtime.language.unify import Typing

R = TypeVar("R")


class Op(Generic[R]):
    """`R` is what a call returns. Nothing is parsed or imported before the first call."""

    def __init__(
        self,
        name: str,
        *,
        package: str = "",
        inputs: Sequence[Argument] = (),
        attrs: Sequence[Attr] = (),
        outputs: Sequence[Argument] = (),
        requires: Sequence[Requirement] = (),
        kernels: Sequence[Kernel] = (),
        opaque_types: Mapping[str, str] | None = None,
        shape_function: str | None = None,
        gradient: str | None = None,
        combine: Combine | None = None,
        pure: bool = False,
        elementwise: bool = False,
        wraps_errors: bool = True,
        independent: Sequence[str] = (),
        result: Callable[..., R] | None = None,
        checks: str | None = None,
    ) -> None:
        self.signature = Signature(name, inputs, attrs, outputs, requires)
        # Whether a call with another library's arrays goes to that library's adapter.
        self.has_adapters = self.signature.kind is OpKind.TIGHT
        self.falls_back = False  # to the original function, with what the spec does not cover
        self.package = package
        self.kernels = kernels
        self.opaque_types = opaque_types or {}
        self.shape_function = shape_function
        self.gradient = gradient
        # Generated code of every release gives either kind under the one keyword.
        self.gradient_op = gradient if gradient and gradient.isidentifier() else None
        self.gradient_function = None if self.gradient_op else gradient
        self.combine = combine
        self.pure = pure
        self.elementwise = elementwise
        self.wraps_errors = wraps_errors  # a kernel's `ValueError` becomes one that names the op
        # The sizes and splats along which the op treats each position on its own.
        self.independent = (*independent, *(combine.keep if combine else ()))
        self.result = result
        self.checks = checks  # the `module:class` of its generated checks
        self.backend: str | None = None
        # Takes the inputs, then the signature's `parameters`, all by position.
        self.call: Callable[..., R] = self._call_generally

    @cached_property
    def rules(self) -> Rules:
        return Rules(self.signature)

    @cached_property
    def function(self) -> Callable[..., Any]:
        """The function that its first kernel names, which a loose op's callers reach directly."""
        reference, _ = split_call(self.kernels[0].function)
        function: Callable[..., Any] = load(self.signature.name, "kernel", reference)
        return function

    @cached_property
    def _caller(self) -> Caller:
        classes = {name: resolve(reference) for name, reference in self.opaque_types.items()}
        definition = Definition(
            self.signature,
            self.rules,
            self.kernels,
            self.backend,
            classes,
            self.shape_function,
            self.result,
            self.wraps_errors,
        )
        kind: type[Caller] = resolve(self.checks) if self.checks else Caller
        if self.falls_back:
            kind = type(kind.__name__, (CoveredCaller, kind), {})
        return kind(self, definition)

    @cached_property
    def if_covered(self) -> "Op[R]":
        """The same op for a function with `or_original`, which gets the calls that it declines."""
        op = self.on(self.backend)
        op.falls_back = True
        # The original took a tensor for an array. It still does, unless the spec has more to offer.
        op.has_adapters = self.has_adapters and bool(self.gradient or self.combine)
        return op

    @cached_property
    def _tensor_caller(self) -> TensorCaller:
        return TensorCaller(self.signature)

    def _call_generally(self, *arguments: Any, **out: Any) -> R:
        result: R
        if self.has_adapters and (adapter := owner(arguments)) is not None:
            result = adapter.call(self, arguments)
            return result
        # The checks are imported only now, which `torch.compile` could not trace.
        self.call = self._caller.call
        return self.call(*arguments, **out)

    def on(self, backend: str | None) -> "Op[R]":
        """The same op, preferring this backend whatever `OPWRIGHT_BACKEND` says."""
        op = copy.copy(self)
        for remembered in ("_caller", "if_covered"):
            vars(op).pop(remembered, None)
        op.backend, op.call = backend, op._call_generally
        return op

    def run(self, inputs: Mapping[str, Any], attrs: Mapping[str, Any]) -> list[Any]:
        """Call with arguments by their names in the spec, and give one entry per output."""
        signature, arguments = self.signature, self._by_position(inputs, attrs)
        if signature.kind is not OpKind.TIGHT:
            arguments = self._tensor_caller.arguments(arguments)
        result: Any = self.call(*arguments)
        if signature.has_loose_result:
            return self._tensor_caller.outputs(result)
        count = len(signature.outputs)
        return [result] if count == 1 else list(result) if count else []

    def prepare(self, arguments: Sequence[Any]) -> tuple[Typing, list[Any], list[Any]]:
        """Settle the dtypes of a call, and give its inputs and attrs as the kernel takes them."""
        specialization, inputs, attrs = self._caller.prepare(arguments)
        return specialization.typing, inputs, attrs

    def _by_position(self, inputs: Mapping[str, Any], attrs: Mapping[str, Any]) -> list[Any]:
        known_inputs, known_attrs = self._arguments_by_name
        if not (inputs.keys() <= known_inputs.keys() and attrs.keys() <= known_attrs.keys()):
            unknown = sorted((inputs.keys() - known_inputs) | (attrs.keys() - known_attrs))
            raise TypeError(f"{self.signature.name}: there is no argument {', '.join(unknown)}")
        return [*map(inputs.get, known_inputs), *self._attrs_by_position(attrs)]

    @cached_property
    def _arguments_by_name(self) -> tuple[dict[str, Argument], dict[str, Attr]]:
        return {x.name: x for x in self.signature.inputs}, {x.name: x for x in self.signature.attrs}

    def _attrs_by_position(self, attrs: Mapping[str, Any]) -> list[Any]:
        return [attrs.get(name, default) for name, default in self._defaults]

    @cached_property
    def _defaults(self) -> list[tuple[str, Any]]:
        """None asks a loose attr's kernel for its own default."""
        return [
            (x.name, None if x.loose and not x.nullable else x.default)
            for x in self.signature.parameters
        ]

    @property
    def value_inputs(self) -> tuple[str, ...]:
        """The inputs whose values, and not only shapes, the rules read."""
        return self.rules.value_inputs

    def solve(
        self, shapes: Mapping[str, Any], values: Mapping[str, Any], attrs: Mapping[str, Any]
    ) -> Scope:
        """Bind the sizes in the rules. The arguments are those of `output_shapes`."""
        given = self._caller.read_attrs(self._attrs_by_position(attrs))
        known = {x.name: v for x, v in zip(self.signature.parameters, given, strict=True)}
        return self.solve_converted(shapes, values, known)

    def solve_converted(
        self, shapes: Mapping[str, Any], values: Mapping[str, Any], attrs: Mapping[str, Any]
    ) -> Scope:
        """Like `solve`, for attrs that are as the kernel takes them."""
        signature, known = self.signature, dict(attrs)
        for x in signature.inputs:
            if x.default is not None and x.name not in shapes:
                shapes = {**shapes, x.name: np.shape(x.default)}
                values = {**values, x.name: np.array(x.default)}
            if x.or_scalar and shapes.get(x.name) == ():
                shapes, array = {**shapes, x.name: (1,)}, values.get(x.name)
                values = {**values, x.name: None if array is None else array.reshape(1)}
            if x.name in self.value_inputs and x.name in shapes:
                known[x.name] = _partial_value(signature, x, shapes[x.name], values.get(x.name))
            if x.stored:
                known[x.stored] = values.get(x.stored)
        return self.rules.solve(shapes, {k: v for k, v in known.items() if v is not None})

    def output_shapes(
        self, shapes: Mapping[str, Any], values: Mapping[str, Any], attrs: Mapping[str, Any]
    ) -> list[Any]:
        """Work out as much of each output's shape as the spec gives, without running the op.

        `shapes` has an entry for each input that is present: a tuple, in which None is an unknown
        size; None for an unknown rank; or a list of these. `values` has the arrays of those
        `value_inputs` that are known, and any `stored` sizes. The results are like `shapes`.
        """
        signature = self.signature
        try:
            scope = self.solve(shapes, values, attrs)
            inferred = self.rules.output_shapes(scope)
            if self.shape_function and all(map(is_complete, shapes.values())):
                given = self._caller.read_attrs(self._attrs_by_position(attrs))
                inferred = shapes_by_function(self.shape_function, signature, scope.shapes, given)
        except REFUSALS as error:
            raise refusal(signature.name, error) from None
        return inferred

    def check_rules(self, inputs: Mapping[str, Any], attrs: Mapping[str, Any]) -> Scope:
        """Do all that a call does before its kernel, and give the sizes that the rules bound."""
        return self._caller.check(self._by_position(inputs, attrs))


def _is_readable(array: Any, allowed: Sequence[str]) -> bool:
    """A graph may hold a constant of the wrong dtype, which only a run refuses."""
    if array.dtype == object:  # strings, or a tracer's sizes
        return not any(isinstance(item, bytes) for item in array.ravel())
    takes_floats = not set(dtypes.FLOAT).isdisjoint(allowed)
    return array.dtype.kind in "biu" or (takes_floats and dtype_name(array.dtype) in dtypes.FLOAT)


def _partial_value(
    signature: Signature[Argument, Attr], argument: Argument, shape: Any, array: Any
) -> Any:
    items = array if argument.is_list else [array]
    if array is not None and all(_is_readable(x, signature.dtypes(argument)) for x in items):
        return rule_value(argument)(array)
    # Of a vector that is yet to be computed, the length may be known: it is often a rank.
    is_vector = not argument.is_list and declared_rank(argument) == 1 == len(shape or ())
    return (None,) * shape[0] if is_vector and shape[0] in range(MAX_RANK + 1) else None
