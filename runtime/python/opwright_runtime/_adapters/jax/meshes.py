"""Carries the mesh axes over which a value varies inside `jax.shard_map`.

JAX sums a gradient over the devices where a replicated value becomes a varying one. So, as with
its own primitives, a call's operands are first made to vary alike, and its results vary as they do.
"""

from collections.abc import Sequence
from typing import Any

import jax


def varying_axes(avals: Sequence[Any]) -> frozenset[Any]:
    return frozenset().union(*[aval.manual_axis_type.varying for aval in avals])


def vary(value: Any, axes: frozenset[Any]) -> Any:
    """The same array, as one that varies over at least these axes."""
    missing = axes and axes - jax.typeof(value).manual_axis_type.varying
    return jax.lax.pcast(value, tuple(missing), to="varying") if missing else value


def vary_alike(values: Sequence[Any]) -> list[Any]:
    axes = varying_axes([jax.typeof(x) for x in values if isinstance(x, jax.core.Tracer)])
    return [vary(x, axes) for x in values]


def abstract_result(shape: Sequence[int], dtype: Any, operands: Sequence[Any]) -> Any:
    """The abstract value of an array that is computed from operands with these."""
    for aval in operands:
        if aval.manual_axis_type.varying:
            return jax.core.ShapedArray(
                shape,
                dtype,
                sharding=jax.NamedSharding(aval.sharding.mesh, jax.P()),
                manual_axis_type=jax.sharding.ManualAxisType(varying=varying_axes(operands)),
            )
    return jax.core.ShapedArray(shape, dtype)
