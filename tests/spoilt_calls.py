"""Ways to spoil a valid call, or its kernel's result, so that any one rule may be broken."""

import copy
import functools

import numpy as np

from opwright_codegen.testing.cases import Case

DTYPES = ["bool", "int8", "uint8", "int32", "int64", "float32", "float64", "complex64", ">f8"]
NUMBERS = [-1, 0, 1, 2, 3, -2, -3, 5, 100, -100]


def is_numeric(value):
    return isinstance(value, np.ndarray) and value.dtype.kind in "biuf"


def resized(array, rng):
    """With one axis more, one fewer, or one of another size."""
    shape = list(array.shape)
    axis = rng.randrange(len(shape) + 1)
    way = rng.choice(["add", "drop", "grow", "grow", "shrink"])
    if way == "add" or not shape:
        shape.insert(axis, rng.choice([1, 2]))
    elif way == "drop":
        del shape[axis - 1]
    else:
        shape[axis - 1] = max(shape[axis - 1] + (1 if way == "grow" else -1), 0)
    return np.resize(array if array.size else np.zeros(1, array.dtype), shape)


def with_another_value(array, rng):
    if not (is_numeric(array) and array.size):
        return array
    changed, place = array.copy(), rng.choice([0, -1, rng.randrange(array.size)])
    old = float(changed.flat[place])
    numbers = [*NUMBERS, old + 1, old - 1, *([np.nan, np.inf] if array.dtype.kind == "f" else [])]
    with np.errstate(all="ignore"):
        changed.flat[place] = np.array(rng.choice(numbers)).astype(array.dtype)
    return changed


def with_another_dtype(array, rng):
    with np.errstate(all="ignore"):
        return array.astype(rng.choice(DTYPES)) if is_numeric(array) else array


def in_another_form(array, rng):
    """Mostly still valid, but not as a plain array."""
    if not is_numeric(array):
        return array
    return rng.choice([array.tolist(), array[()], np.ma.array(array), np.array(array, order="F")])


def spoilt_input(value, rng):
    if isinstance(value, list):
        if not value or rng.random() < 0.3:
            return rng.choice([value[1:], value + value[:1], tuple(value)])
        place = rng.randrange(len(value))
        return [spoilt_input(x, rng) if i == place else x for i, x in enumerate(value)]
    if isinstance(value, int | float):
        return rng.choice([*NUMBERS, 0.5, 2**63, 2**70, True])
    if not isinstance(value, np.ndarray):
        return value
    ways = [resized] * 4 + [with_another_value] * 4 + [with_another_dtype, in_another_form]
    return rng.choice(ways)(value, rng)


def spoilt_attr(value, rng):
    if isinstance(value, tuple) and value and rng.random() < 0.8:
        changed = (*value[:-1], spoilt_attr(value[-1], rng))
        return rng.choice([value[1:], value + value[:1], list(value), changed, changed])
    if isinstance(value, bool):
        return rng.choice([not value, not value, 1, None])
    if isinstance(value, float):
        return rng.choice([-1.0, 0.0, 1.5, 1e30, np.nan, np.inf, 1, None])
    if isinstance(value, str):
        return rng.choice(["", "other", "int32", "float64", None])
    return rng.choice([*NUMBERS, *NUMBERS, (), (0, 0), (1, -7), 0.5, True, None, 2**70])


def spoilt_case(case, signature, others, rng):
    """One argument is changed, left out, or taken from one of the other calls."""
    inputs, attrs = dict(case.inputs), dict(case.attrs)
    slots = [(inputs, x.name) for x in signature.inputs] * 2
    slots += [(attrs, x.name) for x in signature.parameters]
    if not slots:
        return case
    arguments, name = rng.choice(slots)
    other, way = rng.choice(others), rng.random()
    if way < 0.05:
        arguments.pop(name, None)
    elif way < 0.3 or (arguments is inputs and name not in inputs):
        arguments[name] = (other.inputs if arguments is inputs else other.attrs).get(name)
    elif arguments is inputs:
        inputs[name] = spoilt_input(inputs[name], rng)
    else:
        attrs[name] = spoilt_attr(attrs.get(name), rng)
    return Case(inputs, attrs)


@functools.cache
def with_one_more_axis(kind, shape):
    return type(kind.__name__, (kind,), {"__slots__": (), "shape": (1, *shape)})


def spoilt_result(result, inputs, rng):
    if isinstance(result, tuple | list) and result:
        place = rng.randrange(len(result))
        if isinstance(result, list) and rng.random() < 0.3:
            return rng.choice([result[1:], result + result[:1]])
        items = [spoilt_result(x, inputs, rng) if i == place else x for i, x in enumerate(result)]
        return items if isinstance(result, list) else tuple(items)
    way = rng.random()
    if way > 0.5 and hasattr(result, "shape") and not isinstance(result, np.ndarray | np.generic):
        opaque = copy.copy(result)
        object.__setattr__(opaque, "__class__", with_one_more_axis(type(result), result.shape))
        getattr(opaque, "__dict__", {}).pop("shape", None)
        return opaque
    if inputs and (way < 0.2 or not isinstance(result, np.ndarray | np.generic)):
        return rng.choice(inputs)
    if not isinstance(result, np.ndarray | np.generic):
        return None
    return (with_another_dtype if way < 0.35 else resized)(np.asarray(result), rng)
