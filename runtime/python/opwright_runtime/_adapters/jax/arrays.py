"""Passes values between JAX, which may have only 32-bit dtypes, and the kernels."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from opwright_runtime._core.arrays import cast, dtype_name
from opwright_runtime.language import dtypes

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
