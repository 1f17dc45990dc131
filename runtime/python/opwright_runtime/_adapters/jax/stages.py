"""Pieces of a derivative that JAX treats as one step, and that compute with x64 on.

A gradient can then use float64 whatever the caller's setting. A stage knows its transpose,
and so one gradient function gives both the reverse and the forward mode, to any order.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import jax
import jax.numpy as jnp
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir

from opwright_runtime._adapters.jax.arrays import is_inexact

Function: TypeAlias = Callable[..., Sequence[Any]]  # from arrays, by position, to a list of them


@dataclass(frozen=True, eq=False, repr=False)
class _Stage:
    function: Function
    results: Sequence[Any]  # their abstract values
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

    def function(*operands: Any) -> Sequence[Any]:
        zeros = [jnp.zeros(x.shape, x.dtype) for x in inexact]
        _, transpose = jax.vjp(lambda *grads: list(pull_back(*operands[:fixed], *grads)), *zeros)
        return list(transpose(list(operands[fixed:])))

    stage = _Stage(function, inexact, pull_back, fixed)
    found = iter(_stage_p.bind(*saved, *tangents, stage=stage) if inexact else ())
    return [next(found) if is_inexact(x) else zero_tangent(x) for x in outputs]


def zero_tangent(value: Any) -> Any:
    return ad.Zero(jax.typeof(value).to_tangent_aval())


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

        return list(jax.vjp(function, *[operands[i] for i in moving])[1](list(operands[count:])))

    outputs = _stage_p.bind(*primals, stage=stage)
    return outputs, push_forward(pull_back, primals, [tangents[i] for i in moving], outputs)


def _transpose(cotangents: Sequence[Any], *operands: Any, stage: _Stage) -> list[Any]:
    saved, linear = operands[: stage.fixed], operands[stage.fixed :]
    results = abstract([x.aval if ad.is_undefined_primal(x) else x for x in linear])
    transposed = _Stage(stage.transpose, results, stage.function, stage.fixed)
    found = _stage_p.bind(*saved, *map(ad.instantiate_zeros, cotangents), stage=transposed)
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
_stage_p.def_abstract_eval(lambda *operands, stage: list(stage.results))
mlir.register_lowering(_stage_p, _lower, cacheable=False)
ad.primitive_jvps[_stage_p] = _jvp
ad.primitive_transposes[_stage_p] = _transpose
batching.primitive_batchers[_stage_p] = _batch
