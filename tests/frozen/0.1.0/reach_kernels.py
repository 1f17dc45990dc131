import numpy as np


class Box:
    def __init__(self, array):
        self.array = array.copy()
        self.shape, self.dtype = array.shape, array.dtype


def concat(parts, *, axis):
    return np.concatenate(parts, axis)


def concat_gradient(grad, *, parts_shape, axis):
    return {"parts": grad.split([shape[axis] for shape in parts_shape], axis)}


def split(x, *, count):
    return np.split(x, count)


def row_sum(x, *, axis, keepdims):
    return x.sum(axis, x.dtype, keepdims=keepdims)


def row_max(x, *, axis, keepdims):
    return x.max(axis, keepdims=keepdims)


def affine(x, shift, scale, *, limit):
    y = x * scale if shift is None else x * scale + shift
    if limit is None:
        return y, None
    return np.minimum(y, y.dtype.type(limit)), int((y > limit).sum())


def fill(dims, *, dtype, value):
    return np.full(dims, value, dtype)


def identity_n(xs):
    return xs


def describe(*, lambda_, sizes, weights, words, flags, dtypes, shape, shapes, name):
    names = ",".join(map(str, dtypes))
    return f"{lambda_(sizes)} {weights} {words} {flags} {names} {shape} {shapes} {name}"


def narrow(x):
    return x.astype(np.result_type(*map(np.min_scalar_type, (x.min(initial=0), x.max(initial=0)))))


def same_shape(x):
    return x


def pick(box, positions, *, strict):
    return box.array[positions]


def assert_true(condition):
    if not condition:
        raise ValueError("the condition is false")
