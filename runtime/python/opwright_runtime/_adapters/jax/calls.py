"""One call, as a function of those of its arrays that are being traced."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from opwright_runtime._adapters._common import each, map_arrays, naming, take_out, unpack
from opwright_runtime._adapters._form import Facts, Form, UnforeseeableError
from opwright_runtime._adapters._gradient import Gradient, Zeros
from opwright_runtime._adapters._sizes import size_advice, sizing_arguments
from opwright_runtime._adapters.jax import enlist
from opwright_runtime._adapters.jax.arrays import NUMBERS, Tracer, is_inexact, narrow, narrowed
from opwright_runtime._core import opaque
from opwright_runtime._core.arrays import cast, dtype_name, numpy_dtype
from opwright_runtime._core.op import Op
from opwright_runtime.language.functions import is_complete
from opwright_runtime.language.signature import Argument

_WIDER = {"float32": "float64", "complex64": "complex128", "int32": "int64", "uint32": "uint64"}
_CURE = "pass it through jax.lax.stop_gradient if it needs none"
_SCALARS = {"b": False, "i": 0, "u": 0, "f": 0.0, "c": 0j}


class JaxForm(Form):
    def __init__(self, op: Op[Any]) -> None:
        super().__init__(op)
        enlist(op)
        self.gradient = Gradient(self, _CURE, _blank)
        self._allowed = {x.name: frozenset(op.signature.dtypes(x)) for x, _ in self.inputs}

    def read(self, arguments: Sequence[Any]) -> tuple[list[Any], list[Any]]:
        """The arguments with NumPy's arrays for JAX's, but for tracers; and JAX's that were met."""
        met: list[Any] = []
        values = self.with_defaults(arguments)
        for i, (x, kind) in enumerate(self.inputs):
            if kind == "arrays":
                values[i] = each(x, values[i], self._read_opaque, x, met)
            elif kind != "object":
                values[i] = each(x, values[i], self._read_tensor, x, met)
        for i, attr in enumerate(self.signature.parameters, len(self.inputs)):
            values[i] = _plain_attr(values[i], attr.name)
        return values, met

    def _read_opaque(self, value: Any, x: Argument, met: list[Any]) -> Any:
        accepted = opaque.accept(self.class_of(x), value)
        if accepted is NotImplemented:
            return value
        own = getattr(accepted, "dtype", None)

        def read(array: Any) -> Any:
            if array.dtype == own:
                return self._read_tensor(array, x, met, may_be_weak=False)
            if isinstance(array, jax.Array):
                met.append(array)
            return array if isinstance(array, Tracer | np.ndarray) else np.asarray(array)

        return map_arrays(read, accepted)

    def _read_tensor(
        self, value: Any, x: Argument, met: list[Any], may_be_weak: bool = True
    ) -> Any:
        if isinstance(value, list | tuple) and _holds_tracer(value):
            value = jnp.asarray(value)
        if type(value) is np.ndarray or isinstance(value, np.generic):
            if value.dtype.kind in "fc" and not x.reference:
                return narrowed(np.asarray(value), x.name, self._dtype_for(x, value.dtype))
            return value
        if not hasattr(type(value), "aval") or not isinstance(value, jax.Array):
            return value
        if x.reference:
            raise TypeError(f"{x.name} is written to, but JAX's arrays cannot be")
        if not isinstance(value.dtype, np.dtype):
            raise TypeError(f"{x.name} has the unsupported dtype {value.dtype}")
        met.append(value)
        # JAX makes a weak scalar of a Python number, and it takes the others' dtype just so.
        is_number = may_be_weak and value.weak_type and not value.shape
        dtype = self._dtype_for(x, value.dtype)
        if isinstance(value, Tracer):
            return Operand(value, _SCALARS.get(dtype.kind, 0.0) if is_number else dtype)
        array = np.asarray(value)
        return array.item() if is_number else array.astype(dtype, copy=False)

    def _dtype_for(self, x: Argument, dtype: np.dtype[Any]) -> np.dtype[Any]:
        """With x64 off, a dtype stands for its wide one too, where the op takes only that."""
        if jax.config.jax_enable_x64:
            return dtype
        name, allowed = dtype_name(narrow(dtype)), self._allowed[x.name]
        if name not in allowed and _WIDER.get(name) in allowed:
            return numpy_dtype(_WIDER[name])
        return narrow(dtype)


form_of: Callable[[Op[Any]], JaxForm] = cache(JaxForm)


class Operand:
    """An array, and the dtype that it has for the kernel, or a number if that is open."""

    def __init__(self, array: Any, dtype: Any) -> None:
        self.array, self.dtype, self.shape = array, dtype, array.shape


class _Result(NamedTuple):
    shape: tuple[int, ...]
    dtype: np.dtype[Any]  # as the kernel gives it


class Call:
    def __init__(self, form: JaxForm, values: Sequence[Any]) -> None:
        """`values` is what `form.read` gave. `operands` is for the caller to take away."""
        self.form, count = form, len(form.inputs)
        self.is_wide = bool(jax.config.jax_enable_x64)
        stand_ins = [
            each(x, value, _stand_in) if kind != "object" else value
            for (x, kind), value in zip(form.inputs, values, strict=False)
        ]
        self._typing, converted, self.attrs = form.op.prepare([*stand_ins, *values[count:]])
        self._numbers = form.weakness(values, _is_number)
        inputs = [
            _settled(x, kind, value, ready)
            for (x, kind), value, ready in zip(form.inputs, values, converted, strict=False)
        ]
        traced, self.inputs = take_out(inputs, Operand)
        self.operands = [x.array for x in traced]
        self.operand_dtypes = [x.dtype for x in traced]
        # Known once it has been run or foreseen.
        self.results: list[_Result] = []
        self.outputs: Callable[[Sequence[Any]], list[Any]] = list
        self._is_foreseen = False
        self.has_numbers = any(self._numbers)

    def __repr__(self) -> str:
        return self.form.signature.name

    def name_of_each_operand(self) -> list[str]:
        marked = self.inputs([Operand(np.empty(0), None) for _ in self.operand_dtypes])
        pairs = zip(self.form.inputs, marked, strict=True)
        return [x.name for (x, _), value in pairs for _ in take_out(value, Operand)[0]]

    def arguments(self, operands: Sequence[Any]) -> list[Any]:
        def to_number(array: Any) -> Any:
            return array.item() if isinstance(array, np.ndarray) else array

        return [*self.form.weakened(self.inputs(operands), self._numbers, to_number), *self.attrs]

    def run(self, operands: Sequence[Any]) -> list[Any]:
        """Run the kernel on NumPy arrays, and note how its arrays are nested in its outputs."""
        arrays, self.outputs = self._run(operands)
        self.results = [_Result(x.shape, x.dtype) for x in arrays]
        return arrays

    def _run(self, operands: Sequence[Any]) -> tuple[list[Any], Any]:
        op = self.form.op
        pairs = zip(operands, self.operand_dtypes, strict=True)
        arrays = [x if x.dtype == dtype else self._cast(x, dtype) for x, dtype in pairs]
        outputs = unpack(op, op.call(*self.arguments(arrays)))
        if all(map(_is_numeric, outputs)):
            return outputs, list
        marked = map_arrays(lambda x: Operand(x, None) if _is_numeric(x) else x, outputs)
        results, nest = take_out(marked, Operand)
        return [x.array for x in results], nest

    def _cast(self, operand: Any, dtype: Any) -> Any:
        with naming(self.form.op):
            return cast(operand, dtype_name(dtype), "a traced input")

    def run_as_foreseen(self, operands: Sequence[Any], dtypes: Sequence[Any]) -> list[Any]:
        arrays, _ = self._run(operands)
        with naming(self.form.op):
            if [(x.shape, x.dtype) for x in arrays] != self.results:
                raise ValueError(
                    f"its outputs are {_described(arrays)}, but were compiled as "
                    f"{_described(self.results)}. That depends on traced values, so call it "
                    "outside jit and scan"
                )
            return list(map(narrowed, arrays, ["an output"] * len(arrays), dtypes))

    def facts(self, operands: Sequence[Any]) -> Facts:
        inputs = self.inputs([jax.ShapeDtypeStruct(x.shape, x.dtype) for x in operands])
        return self.form.facts(inputs, self.attrs)

    def can_foresee(self, operands: Sequence[Any]) -> bool:
        """Note the results' shapes and dtypes, if the rules give them."""

        def make(shape: tuple[int, ...], dtype: str) -> Any:
            if dtype not in NUMBERS:
                raise UnforeseeableError
            return Operand(jax.ShapeDtypeStruct(shape, np.uint8), numpy_dtype(dtype))

        def unknown(output: Argument) -> Any:
            raise UnforeseeableError(output.name)

        try:
            outputs = self.form.foresee(self._typing, self.facts(operands), make, unknown)
        except UnforeseeableError:
            return False
        results, self.outputs = take_out(outputs, Operand)
        self.results = [_Result(x.shape, x.dtype) for x in results]
        return True

    def foresee(self, operands: Sequence[Any]) -> None:
        if not (self._is_foreseen or self.can_foresee(operands) or self._try_out(operands)):
            with naming(self.form.op):
                raise TypeError(self._why_not(operands))
        self._is_foreseen = True

    def _try_out(self, operands: Sequence[Any]) -> bool:
        """Run the kernel on ones, to learn what the spec does not say. Each real run checks it.

        That is a dtype which the kernel chooses or, if only floats are traced, a size that may
        follow from constant ids, and that no argument could give.
        """
        form, facts = self.form, self.facts(operands)
        if not is_complete(form.op.output_shapes(*facts)):
            constants, _ = take_out(self.inputs([None] * len(operands)), np.ndarray)
            has_ids = any(x.dtype.kind in "iu" and x.ndim for x in constants)
            if not (has_ids and all(map(is_inexact, operands))) or sizing_arguments(form, facts):
                return False
        if not form.op.pure:
            return False
        try:
            self.run([np.ones(x.shape, x.dtype) for x in operands])
        except (ValueError, ArithmeticError) as error:
            with naming(form.op):
                found = str(error).removeprefix(f"{form.signature.name}: ")
                raise ValueError(
                    f"{found} (Its spec leaves an output open, so to compile it, it was run with "
                    "ones for the traced values. If those are at fault, call it outside jit.)"
                ) from error
        return self._gives_only_arrays()

    def _gives_only_arrays(self) -> bool:
        others: list[Any] = []
        map_arrays(others.append, self.outputs([None] * len(self.results)))
        return all(x is None for x in others)

    def _why_not(self, operands: Sequence[Any]) -> str:
        form, facts = self.form, self.facts(operands)
        for x, kind in form.outputs:
            dtype = self._typing.outputs.get(x.name)
            names = set(dtype if isinstance(dtype, tuple) else [dtype])
            if (
                kind == "object"
                or (x.optional and not x.present_if)
                or (x.type and not names <= NUMBERS)
            ):
                return (
                    f"its spec does not make {x.name} an array of a dtype that JAX has, so it "
                    "cannot be compiled; call it outside jit and scan"
                )
        cure = size_advice(form, facts)
        if sizing_arguments(form, facts):
            cure += ", which under jit is a static argument"
        cure = cure or "; no argument gives it, so call it outside jit and scan"
        return f"the size of an output depends on traced data{cure}"


def _blank(array: Any) -> Any:
    return Zeros(jnp.zeros, array.shape, array.dtype) if is_inexact(array) else array


def _holds_tracer(items: Sequence[Any]) -> bool:
    kinds = set(map(type, items))
    if any(issubclass(kind, Tracer) for kind in kinds):
        return True
    is_nested = not kinds.isdisjoint([list, tuple])
    return is_nested and any(_holds_tracer(x) for x in items if isinstance(x, list | tuple))


def _described(arrays: Sequence[Any]) -> str:
    return ", ".join(f"{x.dtype}{list(x.shape)}" for x in arrays)


def _is_number(value: Any) -> bool:
    if isinstance(value, Operand):
        return not isinstance(value.dtype, np.dtype)
    return isinstance(value, int | float | complex) and not isinstance(value, np.generic)


def _is_numeric(value: Any) -> bool:
    return isinstance(value, np.ndarray) and dtype_name(value.dtype) in NUMBERS


def _plain_attr(value: Any, name: str) -> Any:
    if isinstance(value, list | tuple):
        return [_plain_attr(item, name) for item in value]
    if isinstance(value, Tracer):
        raise TypeError(f"{name} is an attr, so it cannot be traced; make it a static argument")
    return np.asarray(value) if isinstance(value, jax.Array) else value


def _stand_in(value: Any) -> Any:
    if isinstance(value, Operand):
        return np.empty(0, value.dtype) if isinstance(value.dtype, np.dtype) else value.dtype
    if opaque.is_made_of_arrays(type(value)) and take_out(value, Operand | Tracer)[0]:
        return opaque.StandIn(getattr(value, "dtype", None))
    return value


def _settled(x: Argument, kind: str, value: Any, ready: Any) -> Any:
    """An input with its dtypes decided, and its constants safe from later writes."""
    if x.is_list and value is not None and kind != "object":
        return [_settled_item(x, *pair) for pair in zip(value, ready, strict=True)]
    return ready if kind == "object" else _settled_item(x, value, ready)


def _settled_item(x: Argument, value: Any, ready: Any) -> Any:
    if isinstance(value, Operand):
        array = value.array
        if not isinstance(value.dtype, np.dtype) and is_inexact(ready) and not x.weak:
            array = array.astype(narrow(ready.dtype))
        return Operand(array, ready.dtype)
    if x.reference and value is not None:
        raise TypeError(f"{x.name} is written to, which JAX's transforms cannot follow")
    if not isinstance(ready, opaque.StandIn):
        return ready if opaque.is_constant(ready) else map_arrays(_kept, ready)
    return map_arrays(lambda a: Operand(a, a.dtype) if isinstance(a, Tracer) else _kept(a), value)


def _kept(array: Any) -> Any:
    return array.copy() if isinstance(array, np.ndarray) and _may_change(array) else array


def _may_change(array: Any) -> bool:
    """False for a view of memory that is JAX's, or is mapped read-only."""
    while isinstance(array.base, np.ndarray):
        array = array.base
    return bool(array.flags.writeable or array.base is None)
