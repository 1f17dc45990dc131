"""JAX arrays in, JAX arrays out, under any of its transforms.

The other modules are imported late, so that a JAX that is too old for them costs a program nothing
until it passes an array.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import jax
import numpy as np

from opwright_runtime._adapters._common import late, map_arrays, pack
from opwright_runtime._core.op import Op
from opwright_runtime._core.opaque import is_made_of_arrays
from opwright_runtime._core.references import resolve

PRIORITY = 0


def owns(value: object) -> bool:
    return hasattr(type(value), "aval") and isinstance(value, jax.Array)


def enlist(op: Op[Any]) -> None:
    for kind in filter(is_made_of_arrays, map(resolve, op.opaque_types.values())):
        with suppress(ValueError):  # It is a pytree already.
            jax.tree_util.register_pytree_node(
                kind,
                lambda value: (value.__opaque_arrays__(), tuple(value.shape)),
                lambda shape, arrays, kind=kind: kind.__opaque_from_arrays__(arrays, shape),
            )


def call(op: Op[Any], arguments: Sequence[Any]) -> Any:
    return pack(op, late(f"{__name__}.primitive:call")(op, arguments))


def runs_numpy() -> bool:
    return True


def is_traced(array: Any) -> bool:
    # Under `jit`, even what is computed from a constant is traced.
    return is_transformed(array) or is_compiling()


def is_compiling() -> bool:
    """Whether a step that is taken now goes into a jaxpr, as under `jit` and `scan`."""
    return isinstance(jax.lax.neg(np.float32(0)), jax.core.Tracer)


def is_plain(array: Any) -> bool:
    return not is_traced(array) and all(x.platform == "cpu" for x in array.devices())


def is_transformed(array: Any) -> bool:
    return isinstance(array, jax.core.Tracer)


def stop_gradient(array: Any) -> Any:
    return jax.lax.stop_gradient(array)


def to_numpy(array: Any) -> Any:
    return None if isinstance(array, jax.core.Tracer) else np.asarray(array)


def convert(value: Any, like: Any) -> Any:
    from opwright_runtime._adapters.jax.arrays import to_jax

    if isinstance(value, list | tuple):
        value = np.asarray(value)
    return map_arrays(lambda array: to_jax(array, "an array", copy=True), value)
