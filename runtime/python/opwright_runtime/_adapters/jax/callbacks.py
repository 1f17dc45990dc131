"""Calls a kernel from compiled code.

Every callback is marked as having an effect. XLA would otherwise drop one of which only the
gradient is used, and with it the checks. JAX itself still drops a pure op that nothing depends on.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental import io_callback
from jax.experimental.buffer_callback import buffer_callback
from jax.interpreters import mlir

from opwright_runtime._adapters.jax.calls import Call


def lower(context: Any, *operands: Any, call: Call) -> Any:
    module = context.module_context
    is_local = (
        list(module.platforms) == ["cpu"] and getattr(module.axis_context, "num_devices", 0) == 1
    )
    # A kernel that is not pure may keep its inputs, and XLA only lends its buffers.
    way = _on_buffers if is_local and call.form.op.pure else _on_copies
    with jax.enable_x64(True):
        return mlir.lower_fun(partial(way, call, context.avals_out))(context, *operands)


def _on_buffers(call: Call, results: Sequence[Any], *operands: Any) -> list[Any]:
    dtypes = [x.dtype for x in results]

    def view(buffer: Any) -> Any:
        return np.empty(buffer.shape, buffer.dtype) if 0 in buffer.shape else np.asarray(buffer)

    def run(_: Any, outputs: Sequence[Any], *inputs: Any) -> None:
        found = call.run_as_foreseen(list(map(view, inputs)), dtypes)
        for output, array in zip(outputs, found, strict=True):
            view(output)[...] = array

    return list(buffer_callback(run, list(results), has_side_effect=True)(*operands))


def _on_copies(call: Call, results: Sequence[Any], *operands: Any) -> list[Any]:
    """On any platform, and for arrays on several devices.

    XLA's thread narrows what passes through it unless x64 is on for the whole process, so a wide
    array may have to go as 32-bit words.
    """
    sources = [jax.ShapeDtypeStruct(x.shape, x.dtype) for x in operands]

    def run(*words: Any) -> list[Any]:
        arrays = list(map(_from_words, map(np.asarray, words), sources))
        return list(map(_to_words, call.run_as_foreseen(arrays, [x.dtype for x in results])))

    words = io_callback(run, list(map(_words_like, results)), *map(_to_words, operands))
    return list(map(_from_words, words, results))


def _words_like(value: Any) -> Any:
    """The shape and dtype in which an array passes to or from a callback."""
    if not _travels_as_words(value.dtype):
        return jax.ShapeDtypeStruct(value.shape, value.dtype)
    return jax.ShapeDtypeStruct((*value.shape, value.dtype.itemsize // 4), np.uint32)


def _travels_as_words(dtype: np.dtype[Any]) -> bool:
    is_wide = dtype.itemsize == (16 if dtype.kind == "c" else 8)
    return is_wide and not jax.enable_x64.get_global()


def _to_words(array: Any) -> Any:
    if not _travels_as_words(array.dtype):
        return array
    shape = _words_like(array).shape
    if isinstance(array, np.ndarray):
        return np.ascontiguousarray(array).reshape(-1).view(np.uint32).reshape(shape)
    reals = jnp.stack([array.real, array.imag], -1) if array.dtype.kind == "c" else array
    return jax.lax.bitcast_convert_type(reals, np.uint32).reshape(shape)


def _from_words(words: Any, like: Any) -> Any:
    if words.dtype == like.dtype:
        return words
    if isinstance(words, np.ndarray):
        return np.ascontiguousarray(words).reshape(-1).view(like.dtype).reshape(like.shape)
    if like.dtype.kind != "c":
        return jax.lax.bitcast_convert_type(words, like.dtype)
    reals = jax.lax.bitcast_convert_type(words.reshape(*like.shape, 2, 2), np.float64)
    return jax.lax.complex(reals[..., 0], reals[..., 1])
