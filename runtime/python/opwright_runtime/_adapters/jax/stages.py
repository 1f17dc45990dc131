"""Pieces of a derivative that JAX treats as one step, and that compute with x64 on.

A gradient can then use float64 whatever the caller's setting. A stage knows its transpose,
and so one gradient function gives both the reverse and the forward mode, to any order.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

import jax
import jax.numpy as jnp
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir

from opwright_runtime._adapters.jax.arrays import is_inexact
from opwright_runtime._adapters.jax.meshes import abstract_result, vary, vary_alike, varying_axes

Function: TypeAlias = Callable[..., Sequence[Any]]  # from arrays, by position, to a list of them


@dataclass(frozen=True, eq=False, repr=False)
class _Stage:
    function: Function
    results: Sequence[Any]  # their shapes and dtypes
    # The function is linear in all but its first `fixed` operands, which its transpose takes too.
    transpose: Function
    fixed: int


def abstract(values: Sequence[Any]) -> list[Any]:
    return [jax.core.ShapedArray(x.shape, x.dtype) for x in values]


def push_forward(
    pull_back: Function, saved: Sequence[Any], tangents: Sequence[Any], outputs: Sequence[Any]
) -> list[Any]:
    """The tangents of `outputs`, given `pull_back(*saved, *cotangents of the inexact ones)`."""
    inexact, fixed = abstract([x for x in outputs if is_inexact(x)]), len(saved)
    stage = _Stage(_transposed(pull_back, fixed, inexact), inexact, pull_back, fixed)
    found = iter(_bind(stage, *saved, *tangents) if inexact else ())
    return [next(found) if is_inexact(x) else zero_tangent(x) for x in outputs]


def apply_linear(
    function: Function, saved: Sequence[Any], operands: Sequence[Any], results: Sequence[Any]
) -> list[Any]:
    """Run `function(*saved, *operands)`, which is linear in the operands, as a stage."""
    transpose = _transposed(function, len(saved), abstract(operands))
    return _bind(_Stage(function, abstract(results), transpose, len(saved)), *saved, *operands)


def _transposed(function: Function, fixed: int, sources: Sequence[Any]) -> Function:
    """`sources` has the shapes and dtypes of the operands in which the function is linear."""

    def transpose(*operands: Any) -> list[Any]:
        zeros = [jnp.zeros(x.shape, x.dtype) for x in sources]
        return _vjp(partial(function, *operands[:fixed]), zeros, operands[fixed:])

    return transpose


def _vjp(function: Function, point: Sequence[Any], cotangents: Sequence[Any]) -> list[Any]:
    axes = varying_axes(list(map(jax.typeof, cotangents)))
    _, pull_back = jax.vjp(
        lambda *operands: [vary(x, axes) for x in function(*operands)],
        *[vary(x, axes) for x in point],
    )
    return list(pull_back(list(cotangents)))


def _bind(stage: _Stage, *operands: Any) -> list[Any]:
    return list(_stage_p.bind(*vary_alike(operands), stage=stage))


def zero_tangent(value: Any) -> Any:
    return ad.Zero(jax.typeof(value).to_tangent_aval())


def _abstract(*operands: Any, stage: _Stage) -> list[Any]:
    return [abstract_result(x.shape, x.dtype, operands) for x in stage.results]


def _evaluate(*operands: Any, stage: _Stage) -> Sequence[Any]:
    with jax.enable_x64(True):
        return stage.function(*operands)


def _lower(context: Any, *operands: Any, stage: _Stage) -> Any:
    with jax.enable_x64(True):
        return mlir.lower_fun(stage.function)(context, *operands)


def _jvp(primals: Sequence[Any], tangents: Sequence[Any], *, stage: _Stage) -> Any:
    moving = [i for i, tangent in enumerate(tangents) if type(tangent) is not ad.Zero]
    count = len(primals)

    def pull_back(*operands: Any) -> Sequence[Any]:
        def function(*moved: Any) -> list[Any]:
            given = dict(enumerate(operands[:count])) | dict(zip(moving, moved, strict=True))
            return list(stage.function(*given.values()))

        return _vjp(function, [operands[i] for i in moving], operands[count:])

    outputs = _stage_p.bind(*primals, stage=stage)
    return outputs, push_forward(pull_back, primals, [tangents[i] for i in moving], outputs)


def _transpose(cotangents: Sequence[Any], *operands: Any, stage: _Stage) -> list[Any]:
    saved, linear = operands[: stage.fixed], operands[stage.fixed :]
    results = abstract([x.aval if ad.is_undefined_primal(x) else x for x in linear])
    transposed = _Stage(stage.transpose, results, stage.function, stage.fixed)
    found = _bind(transposed, *saved, *map(ad.instantiate_zeros, cotangents))
    pairs = zip(linear, found, strict=True)
    return [None] * stage.fixed + [y if ad.is_undefined_primal(x) else None for x, y in pairs]


def _batch(operands: Sequence[Any], axes: Sequence[int | None], *, stage: _Stage) -> Any:
    pairs, fixed = list(zip(operands, axes, strict=True)), stage.fixed
    count = next(x.shape[axis] for x, axis in pairs if axis is not None)
    linear = [batching.bdim_at_front(x, axis, count) for x, axis in pairs[fixed:]]
    batched = _Stage(
        jax.vmap(stage.function, (*axes[:fixed], *[0] * len(linear))),
        [jax.core.ShapedArray((count, *x.shape), x.dtype) for x in stage.results],
        jax.vmap(stage.transpose, (*axes[:fixed], *[0] * len(stage.results))),
        fixed,
    )
    return _stage_p.bind(*operands[:fixed], *linear, stage=batched), [0] * len(stage.results)


_stage_p = Primitive("derivative")
_stage_p.multiple_results = True
_stage_p.def_impl(_evaluate)
_stage_p.def_abstract_eval(_abstract)
mlir.register_lowering(_stage_p, _lower, cacheable=False)
ad.primitive_jvps[_stage_p] = _jvp
ad.primitive_transposes[_stage_p] = _transpose
batching.primitive_batchers[_stage_p] = _batch
