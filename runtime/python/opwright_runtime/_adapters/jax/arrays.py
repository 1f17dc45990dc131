"""Passes values between JAX, which may have only 32-bit dtypes, and the kernels."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from opwright_runtime._core.arrays import cast, dtype_name
from opwright_runtime._language import dtypes

NUMBERS = frozenset(["bool", *dtypes.NUMERIC])
Tracer = jax.core.Tracer


def narrow(dtype: Any) -> np.dtype[Any]:
    """The dtype that stands for this one in JAX."""
    narrowed: np.dtype[Any] = jax.dtypes.canonicalize_dtype(dtype)
    return narrowed


def is_inexact(value: Any) -> bool:
    return bool(jnp.issubdtype(value.dtype, jnp.inexact))


def narrowed(array: Any, label: str, dtype: np.dtype[Any]) -> Any:
    """Where JAX would wrap an integer round, this refuses."""
    if array.dtype == dtype:
        return array
    try:
        return cast(array, dtype_name(dtype), label)
    except ValueError as error:
        raise ValueError(f"{error}; set jax_enable_x64") from None


def to_jax(array: Any, label: str, device: Any = None, *, copy: bool = False) -> Any:
    """What JAX has no dtype for stays as it is."""
    if not isinstance(array, np.ndarray) or dtype_name(array.dtype) not in NUMBERS:
        return array
    array = narrowed(array, label, narrow(array.dtype))
    with jax.ensure_compile_time_eval():
        return jax.device_put(array.copy() if copy else array, device)


# A callback runs on a thread of XLA's, which narrows what passes through it unless x64 is on for
# the whole process. So there a wide array goes as 32-bit words.


def words_like(value: Any) -> Any:
    """The shape and dtype in which an array passes to or from a callback."""
    if not _travels_as_words(value.dtype):
        return jax.ShapeDtypeStruct(value.shape, value.dtype)
    return jax.ShapeDtypeStruct((*value.shape, value.dtype.itemsize // 4), np.uint32)


def _travels_as_words(dtype: np.dtype[Any]) -> bool:
    is_wide = dtype.itemsize == (16 if dtype.kind == "c" else 8)
    return is_wide and not jax.enable_x64.get_global()


def to_words(array: Any) -> Any:
    if not _travels_as_words(array.dtype):
        return array
    shape = words_like(array).shape
    if isinstance(array, np.ndarray):
        return np.ascontiguousarray(array).reshape(-1).view(np.uint32).reshape(shape)
    reals = jnp.stack([array.real, array.imag], -1) if array.dtype.kind == "c" else array
    return jax.lax.bitcast_convert_type(reals, np.uint32).reshape(shape)


def from_words(words: Any, like: Any) -> Any:
    if words.dtype == like.dtype:
        return words
    if isinstance(words, np.ndarray):
        return np.ascontiguousarray(words).reshape(-1).view(like.dtype).reshape(like.shape)
    if like.dtype.kind != "c":
        return jax.lax.bitcast_convert_type(words, like.dtype)
    reals = jax.lax.bitcast_convert_type(words.reshape(*like.shape, 2, 2), np.float64)
    return jax.lax.complex(reals[..., 0], reals[..., 1])
