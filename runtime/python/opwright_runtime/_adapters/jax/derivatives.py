"""Differentiates a call with the `gradient` of its spec."""

from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.interpreters import ad

from opwright_runtime._adapters._common import map_arrays, take_out
from opwright_runtime._adapters.jax.arrays import Tracer, is_inexact, to_jax
from opwright_runtime._adapters.jax.calls import Call, Operand
from opwright_runtime._adapters.jax.stages import Function, abstract, apply_linear, push_forward


def output_tangents(
    call: Call,
    primals: Sequence[Any],
    tangents: Sequence[Any],
    outputs: Sequence[Any],
    witnesses: Sequence[Any],
) -> list[Any]:
    """The tangents depend on the `witnesses` too, although nothing reads those."""
    moving = [i for i, tangent in enumerate(tangents) if type(tangent) is not ad.Zero]
    pull_back, saved = _pull_back(call, primals, outputs, moving)
    skipped = len(witnesses)
    return push_forward(
        lambda *operands: pull_back(*operands[skipped:]),
        [*witnesses, *saved],
        [tangents[i] for i in moving],
        outputs,
    )


def transpose(cotangents: Sequence[Any], *operands: Any, call: Call) -> list[Any]:
    """An op is linear in the inputs that its gradient does not read, and that is its transpose."""
    moving = [i for i, x in enumerate(operands) if ad.is_undefined_primal(x)]
    primals = [_Unknown(x.aval) if ad.is_undefined_primal(x) else x for x in operands]
    outputs = [_Unknown(x.aval if type(x) is ad.Zero else x) for x in cotangents]
    pull_back, saved = _pull_back(call, primals, outputs, moving)
    if any(isinstance(x, _Unknown) for x in saved):
        names = call.name_of_each_operand()
        raise NotImplementedError(
            f"{call.form.signature.name} cannot be transposed, since its gradient with respect to "
            f"{' and '.join(dict.fromkeys(names[i] for i in moving))} reads an input that is being "
            "transposed, or an output; use jax.vjp"
        )
    grads = [
        ad.instantiate_zeros(x) for x, y in zip(cotangents, outputs, strict=True) if is_inexact(y)
    ]
    found = iter(apply_linear(pull_back, saved, grads, [primals[i] for i in moving]))
    return [next(found) if i in moving else None for i in range(len(operands))]


class _Unknown:
    """An array that a transpose has no values for."""

    def __init__(self, like: Any) -> None:
        self.shape, self.dtype = like.shape, like.dtype


def _pull_back(
    call: Call, primals: Sequence[Any], outputs: Sequence[Any], moving: Sequence[int]
) -> tuple[Function, list[Any]]:
    """Give `pull_back(*saved, *cotangents of the inexact outputs)`, and the arrays to save."""
    form, gradient = call.form, call.form.gradient
    if any(kind == "object" for _, kind in form.outputs):
        raise NotImplementedError(
            f"{form.signature.name} returns an opaque value, which JAX cannot differentiate; "
            "pass its inputs through jax.lax.stop_gradient"
        )
    names, sources = call.name_of_each_operand(), abstract(primals)
    wanted = frozenset(names[i] for i in moving)
    places = call.inputs(range(len(primals)))
    inputs = call.inputs(list(map(Operand, primals, call.operand_dtypes)))
    results = [Operand(x, result.dtype) for x, result in zip(outputs, call.results, strict=True)]
    nest, grad_dtypes = call.outputs, [x.dtype for x in results if is_inexact(x)]
    asked = gradient.ask([*inputs, *map(_as_written, call.attrs)], nest(results), wanted)
    for name in gradient.sizes.intersection(asked):
        asked[name] = _as_ints(asked[name])
    # The gradient of an opaque value has the value's own integers. Other integers get zeros.
    opaque_places = {
        place
        for (_, kind), value in zip(form.outputs, nest(range(len(outputs))), strict=True)
        if kind == "arrays"
        for place in take_out(value, int)[0]
    }
    integers = {i: x for i, x in enumerate(results) if not is_inexact(x)}
    zeros = {i: (x.shape, x.dtype) for i, x in integers.items() if i not in opaque_places}
    patterns = {i: x for i, x in integers.items() if i in opaque_places}
    saved, restore = take_out([asked, patterns], Operand)
    dtypes, count = [x.dtype for x in saved], len(results)

    def pull_back(*operands: Any) -> list[Any]:
        typed = list(map(_as_dtype, operands, dtypes + grad_dtypes))
        asked, patterns = restore(typed[: len(dtypes)])
        integers = patterns | {i: jnp.zeros(*layout) for i, layout in zeros.items()}
        # PyTorch's convention, which gradient functions follow, is the conjugate of JAX's.
        grads = iter(map(_conjugate, typed[len(dtypes) :]))
        upstream = [integers[i] if i in integers else next(grads) for i in range(count)]
        asked = map_arrays(lambda x: to_jax(x, "a constant"), asked)
        try:
            found = gradient.run(nest(upstream), asked, wanted)
        except (AttributeError, TypeError) as error:
            error.add_note(
                f"In the gradient of {form.signature.name}, which was given JAX's arrays. To serve "
                "JAX too, a gradient must use only ops and the Array API."
            )
            raise
        by_place: dict[int, Any] = {}
        for (x, _), place in zip(form.inputs, places, strict=True):
            if x.name in wanted:
                by_place.update(_paired(place, found[x.name]))
        return [_fitted(by_place[i], sources[i], names[i], call) for i in moving]

    return pull_back, [x.array for x in saved]


def _as_written(attr: Any) -> Any:
    """As a gradient gets it under PyTorch."""
    if isinstance(attr, tuple):
        return list(map(_as_written, attr))
    return attr.name if isinstance(attr, np.dtype) else attr


def _as_ints(value: Any) -> Any:
    if isinstance(value, Operand):
        array = value.array
        known = array.to_concrete_value() if isinstance(array, Tracer) else array
        return value if known is None else known.tolist()
    return None if value is None else value.tolist()


def _as_dtype(array: Any, dtype: Any) -> Any:
    return jnp.asarray(array).astype(dtype)


def _conjugate(array: Any) -> Any:
    return jnp.conj(array) if jnp.iscomplexobj(array) else array


def _paired(places: Any, grads: Any) -> dict[int, Any]:
    """Each operand's gradient by its place, given an input with places for its operands."""
    if type(places) is int:
        return {places: grads}
    if hasattr(places, "__opaque_arrays__"):
        places, grads = places.__opaque_arrays__(), grads.__opaque_arrays__()
    if not isinstance(places, list | tuple):
        return {}
    return {k: v for pair in zip(places, grads, strict=True) for k, v in _paired(*pair).items()}


def _fitted(grad: Any, source: Any, name: str, call: Call) -> Any:
    """Sum over the axes along which the input was broadcast, as PyTorch's autograd does."""
    grad = _conjugate(jnp.asarray(grad))
    extra = grad.ndim - source.ndim
    if extra >= 0:
        axes = [extra + i for i, n in enumerate(source.shape) if n == 1 != grad.shape[extra + i]]
        if extra or axes:
            grad = grad.sum((*range(extra), *axes), keepdims=True)
            grad = grad.reshape(grad.shape[extra:])
    if grad.shape != source.shape:
        raise ValueError(
            f"{call.form.signature.name}: its gradient for {name} has shape {grad.shape}, "
            f"but {name} has shape {source.shape}"
        )
    is_real = not jnp.issubdtype(source.dtype, jnp.complexfloating)
    return jax.lax.convert_element_type(grad.real if is_real else grad, source.dtype)
