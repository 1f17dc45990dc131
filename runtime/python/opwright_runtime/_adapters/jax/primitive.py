"""The JAX primitive through which every op is called while something is traced."""

import itertools
from collections.abc import Sequence
from functools import cache, partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental import io_callback
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir

from opwright_runtime._adapters._batching import fold
from opwright_runtime._adapters._common import map_arrays, naming, take_out, unpack
from opwright_runtime._adapters._sizes import size_advice
from opwright_runtime._adapters.jax import callbacks, is_compiling
from opwright_runtime._adapters.jax.arrays import Tracer, narrow, to_jax
from opwright_runtime._adapters.jax.calls import Call, JaxForm, form_of
from opwright_runtime._adapters.jax.derivatives import output_tangents, transpose
from opwright_runtime._adapters.jax.meshes import abstract_result, vary_alike
from opwright_runtime._adapters.jax.stages import zero_tangent
from opwright_runtime._core.op import Op


def call(op: Op[Any], arguments: Sequence[Any]) -> list[Any]:
    """Give one value per output."""
    form = form_of(op)
    if not op.pure and is_compiling():
        arguments = _ever_changing(op, arguments)
    with naming(op):
        values, met = form.read(arguments)
    if any(isinstance(x, Tracer) for x in met):
        traced, results = _bind(form, values)
        return traced.outputs(results)
    outputs, device = unpack(op, op.call(*values)), _device_of(met)
    with naming(op):
        for i, (x, kind) in enumerate(form.outputs):
            if kind != "object":
                convert = partial(to_jax, label=x.name, device=device, copy=x.view)
                outputs[i] = map_arrays(convert, outputs[i])
    return outputs


def _ever_changing(op: Op[Any], arguments: Sequence[Any]) -> list[Any]:
    """Tie the arrays to a mutable one, so that no call is made early, or once for a whole scan."""
    # The function that `shard_map` maps cannot close over a mutable array.
    is_mapped = jax.sharding.get_abstract_mesh().manual_axes
    mutable = jax.new_ref(np.int32(0)) if is_mapped else _mutable()

    def tie(value: Any) -> Any:
        if not isinstance(value, jax.Array):
            return value
        return jax.lax.optimization_barrier((value, mutable[...]))[0]

    pairs = zip(op.signature.inputs, arguments, strict=False)
    inputs = [
        v if x.name in op.value_inputs or x.reference else map_arrays(tie, v) for x, v in pairs
    ]
    return [*inputs, *arguments[len(inputs) :]]


@cache
def _mutable() -> Any:
    with jax.core.eval_context():  # outside whatever is being traced
        return jax.new_ref(np.int32(0))


def _bind(form: JaxForm, values: Sequence[Any]) -> tuple[Call, list[Any]]:
    with naming(form.op):
        traced = Call(form, values)
    operands, traced.operands = traced.operands, []  # A jaxpr must hold no tracer.
    return traced, _op_p.bind(*vary_alike(operands), call=traced)


def _device_of(arrays: Sequence[Any]) -> Any:
    """Where an input was put on purpose, and so the outputs belong."""
    for array in arrays:
        if getattr(array, "committed", False) and len(devices := array.devices()) == 1:
            return next(iter(devices))
    return None


def _evaluate(*operands: Any, call: Call) -> list[Any]:
    results, device = call.run(list(map(np.asarray, operands))), _device_of(operands)
    with naming(call.form.op), jax.enable_x64(call.is_wide):
        return [to_jax(result, "an output", device) for result in results]


def _abstract(*operands: Any, call: Call) -> tuple[list[Any], Any]:
    call.foresee(operands)
    with jax.enable_x64(call.is_wide):
        results = [abstract_result(x.shape, narrow(x.dtype), operands) for x in call.results]
    return results, frozenset() if call.form.op.pure else _side_effects()


@cache
def _side_effects() -> Any:
    return jax.make_jaxpr(lambda: io_callback(lambda: None, None))().effects


def _jvp(primals: Sequence[Any], tangents: Sequence[Any], *, call: Call) -> Any:
    outputs = _op_p.bind(*primals, call=call)
    if all(type(tangent) is ad.Zero for tangent in tangents):
        return outputs, list(map(zero_tangent, outputs))
    # The gradient trusts the call's checks, so compiled code must not keep it and drop them.
    witnesses = [x.sum() for x in outputs[:1]] if is_compiling() else []
    return outputs, output_tangents(call, primals, tangents, outputs, witnesses)


def _batch(operands: Sequence[Any], axes: Sequence[int | None], *, call: Call) -> Any:
    pairs = zip(operands, axes, strict=True)
    moved = [x if axis is None else jnp.moveaxis(x, axis, 0) for x, axis in pairs]
    mapped = [i for i, axis in enumerate(axes) if axis is not None]
    with jax.enable_x64(call.is_wide):
        results = _at_once(call, moved, mapped) or _in_turn(call, moved, mapped)
    return results, [0] * len(results)


def _at_once(call: Call, operands: Sequence[Any], mapped: Sequence[int]) -> list[Any] | None:
    form, names = call.form, call.name_of_each_operand()
    batched = [x.name in {names[i] for i in mapped} for x, _ in form.inputs]
    count = operands[mapped[0]].shape[0]
    if call.has_numbers and any(x.weak for x in itertools.compress(form.signature.inputs, batched)):
        return None  # A batch of numbers would be an array, which promotes in another way.
    inputs = call.arguments(operands) if form.op.elementwise else call.inputs(operands)
    folded = fold(form, jnp, count, inputs[: len(batched)], call.attrs, batched)
    if folded is None or (call.has_numbers and not form.op.elementwise):
        return None
    whole, results = _bind(form, form.read([*folded.inputs, *call.attrs])[0])
    results = take_out(folded.unfold(whole.outputs(results)), jax.Array)[0]
    pairs = zip(whole.results, results, strict=True)
    call.outputs, call.results = whole.outputs, [x._replace(shape=y.shape[1:]) for x, y in pairs]
    return results


def _in_turn(call: Call, operands: Sequence[Any], mapped: Sequence[int]) -> list[Any]:
    def member(items: Sequence[Any]) -> list[Any]:
        return [*(dict(enumerate(operands)) | dict(zip(mapped, items, strict=True))).values()]

    def run(items: Sequence[Any]) -> list[Any]:
        return list(_op_p.bind(*member(items), call=call))

    batches = [operands[i] for i in mapped]
    one = member([jax.ShapeDtypeStruct(x.shape[1:], x.dtype) for x in batches])
    # Outside compiled code, sizes may depend on data, and a loop in Python compiles nothing.
    if not len(batches[0]) or is_compiling():
        return list(jax.lax.map(run, batches))
    results = list(map(run, zip(*batches, strict=True)))
    if len({tuple(x.shape for x in each) for each in results}) > 1:
        with naming(call.form.op):
            advice = size_advice(call.form, call.facts(one))
            raise ValueError(f"the outputs' shapes differ across the batch{advice}")
    return [jnp.stack(column) for column in zip(*results, strict=True)]


_op_p = Primitive("op")
_op_p.multiple_results = True
_op_p.def_impl(_evaluate)
_op_p.def_effectful_abstract_eval(_abstract)
mlir.register_lowering(_op_p, callbacks.lower, cacheable=False)
ad.primitive_jvps[_op_p] = _jvp
ad.primitive_transposes[_op_p] = transpose
batching.primitive_batchers[_op_p] = _batch
