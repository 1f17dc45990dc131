"""Measures and shows how far apart two results are."""

from collections.abc import Iterator, Mapping
from typing import Any, TypeAlias

import numpy as np

from opwright_codegen.testing.cases import (
    Case,
    arrays_of,
    float_limits,
    is_inexact,
    map_arrays,
    widened,
)
from opwright_runtime.tooling import Array, dtype_name, is_device_array, to_host

# A result's arrays, by labels such as `y` and `parts[1]`.
Arrays: TypeAlias = dict[str, Array]

_TOLERANCE = {"bfloat16": 6e-2, "float16": 1e-2, "float32": 5e-5, "complex64": 5e-5}
_FINEST_TOLERANCE = 1e-10
_PERTURBATION = 4  # in units of the last place
_SHOWN_VALUES = 24


def flattened(values: Mapping[str, Any]) -> Arrays:
    """Copies on the host. Of an opaque value there is its shape, and its arrays if it has them."""
    return {label: array for name, x in values.items() for label, array in _leaves(name, x)}


def _leaves(label: str, value: Any) -> Iterator[tuple[str, Array]]:
    if isinstance(value, list | tuple):
        for i, item in enumerate(value):
            yield from _leaves(f"{label}[{i}]", item)
    elif isinstance(value, np.ndarray | np.generic | int | float | complex | str | bytes):
        yield label, np.array(value)
    elif is_device_array(value):
        yield label, to_host(value)
    elif value is not None:
        yield f"{label}.shape", np.array(getattr(value, "shape", ()), np.int64)
        if hasattr(value, "__opaque_arrays__"):
            yield from _leaves(f"the arrays of {label}", list(value.__opaque_arrays__()))


def identical(first: Array, second: Array) -> bool:
    if (first.shape, first.dtype) != (second.shape, second.dtype):
        return False
    if first.dtype.hasobject:
        return bool(first.tolist() == second.tolist())
    return first.tobytes() == second.tobytes()


def all_finite(arrays: Arrays) -> bool:
    return all(np.isfinite(widened(x)).all() for x in arrays.values() if is_inexact(x))


def epsilon(array: Array) -> float:
    return float(float_limits(array.dtype).eps)


def distance(first: Array | None, second: Array | None) -> float:
    """The largest difference. It is infinite unless both are floats of one shape and dtype."""
    if first is None or second is None:
        return 0 if first is second else np.inf
    if identical(first, second):
        return 0
    is_alike = (first.shape, dtype_name(first.dtype)) == (second.shape, dtype_name(second.dtype))
    if not (is_alike and is_inexact(first)):
        return 0 if is_alike and first.tolist() == second.tolist() else np.inf
    return float(_gaps(first, second).max(initial=0))


def _gaps(first: Array, second: Array) -> Array:
    a, b = widened(first), widened(second)
    same = (a == b) | (np.isnan(a) & np.isnan(b))
    if a.dtype.kind == "c":  # Its parts may overflow in any mix of NaN and infinity.
        same |= ~np.isfinite(a) & ~np.isfinite(b)
    with np.errstate(all="ignore"):
        return np.where(same, 0, np.nan_to_num(np.abs(a - b), nan=np.inf, posinf=np.inf))


def magnitude(array: Array) -> float:
    sizes = np.abs(widened(array))
    return float(sizes[np.isfinite(sizes)].max(initial=0))


def differing(case: Case, first: Arrays, second: Arrays, tolerance: float) -> list[str]:
    """The labels of the arrays that are further apart than plain rounding leaves them."""
    labels = []
    for label in dict.fromkeys([*first, *second]):
        apart = distance(first.get(label), second.get(label))
        if apart == np.inf or (apart and apart > _allowance(case, first[label], tolerance)):
            labels.append(label)
    return labels


def _allowance(case: Case, result: Array, tolerance: float) -> float:
    inputs = [x for x in arrays_of(case) if is_inexact(x) or x.dtype.kind in "iub"]
    floats = [x for x in [result, *inputs] if is_inexact(x)]
    usual = max(_TOLERANCE.get(dtype_name(x.dtype), _FINEST_TOLERANCE) for x in floats)
    # Each term of a sum may add its own error, which is of the terms' size and not the sum's.
    terms = max((x.size for x in inputs), default=1)
    drift = max(map(epsilon, floats)) * (4 + np.sqrt(terms))
    largest = max((magnitude(x) for x in inputs), default=0)
    return float(max(usual, tolerance, drift) * magnitude(result) + drift * largest)


def perturbed(case: Case, rng: np.random.Generator) -> Case:
    """Move each float by a few units in its last place."""

    def perturb(array: Array) -> Array:
        if not is_inexact(array):
            return array
        steps = rng.integers(-_PERTURBATION, _PERTURBATION + 1, (2, *array.shape)) * epsilon(array)
        factor = 1 + steps[0] + 1j * steps[1] if array.dtype.kind == "c" else 1 + steps[0]
        with np.errstate(all="ignore"):
            return np.asarray(widened(array) * factor).astype(array.dtype)

    return map_arrays(perturb, case)


def describe(label: str, sides: Mapping[str, Array | None]) -> str:
    """Show one array of two results, by the name of each."""
    first, second = sides.values()
    shown = {name: _shown(x) for name, x in sides.items()}
    if first is not None and second is not None:
        if first.dtype != second.dtype or first.shape != second.shape:
            shown = {
                name: f"{dtype_name(x.dtype)} of shape {x.shape}: {shown[name]}"
                for name, x in zip(sides, (first, second), strict=True)
            }
        elif first.size > _SHOWN_VALUES:
            gaps = _gaps(first, second) if is_inexact(first) else first != second
            at = tuple(map(int, np.unravel_index(np.argmax(gaps), first.shape)))
            label = f"{label}[{', '.join(map(str, at))}]"
            shown = dict(zip(sides, (str(first[at]), str(second[at])), strict=True))
    width = max(map(len, sides))
    return "\n".join([f"{label}:", *(f"  {name:{width}} {x}" for name, x in shown.items())])


def _shown(array: Array | None) -> str:
    if array is None:
        return "absent"
    if array.size > _SHOWN_VALUES:
        return f"{listed(array.reshape(-1)[:_SHOWN_VALUES])}..."
    return str(listed(array))


def listed(array: Array) -> Any:
    """As Python values. Floats have no more digits than it takes to get them back."""
    if array.dtype.names:
        return array[array.dtype.names[0]].tolist()
    if not is_inexact(array) or epsilon(array) < 1e-10:
        return array.tolist()
    number = complex if array.dtype.kind == "c" else float
    short = np.array([number(str(x)) for x in array.flat], number).reshape(array.shape)
    with np.errstate(all="ignore"):
        return (short if identical(short.astype(array.dtype), array) else widened(array)).tolist()
