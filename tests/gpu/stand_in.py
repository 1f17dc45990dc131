"""A strict stand-in for the part of CuPy that opwright uses, on NumPy arrays.

Each function, argument and dtype here was checked against the source of CuPy 14.2, and
test_stand_in.py compares them with the installed CuPy, if there is one. What CuPy does quietly or
leaves undefined is an error here: indices that wrap around, host arrays as indices, and rival
writes to one place. `reads` gets the size of each copy to the host, the hidden ones included.
"""

import operator
import types

import ml_dtypes
import numpy as np

from gpu.host_module import RawModule  # noqa: F401

float32, int64, uint8, uint64 = np.float32, np.int64, np.uint8, np.uint64
reads = []


class Device:
    current = 0

    def __init__(self, device=None):
        self.id = Device.current if device is None else device

    def __eq__(self, other):
        return isinstance(other, Device) and self.id == other.id

    def __enter__(self):
        self._before, Device.current = Device.current, self.id

    def __exit__(self, *error):
        Device.current = self._before


cuda = types.SimpleNamespace(Device=Device)


def _host(array):
    if not isinstance(array, ndarray):
        raise TypeError(f"Unsupported type {type(array)}")
    if array.device != Device():
        raise ValueError("the array is not on the current device")
    return array._array


def _operand(value):
    return value if isinstance(value, int | float | complex | np.generic) else _host(value)


def _key(key):
    """An index for NumPy. A scalar array counts as an array, and so gives a copy."""
    parts = key if isinstance(key, tuple) else (key,)
    plain = int | slice | list | types.NoneType | types.EllipsisType
    parts = tuple(part if isinstance(part, plain) else _host(part) for part in parts)
    for part in parts:
        if isinstance(part, slice):
            assert not any(isinstance(end, ndarray) for end in (part.start, part.stop))
        elif isinstance(part, np.ndarray) and part.dtype == bool:
            reads.append(8)
    return parts if any(part is ... for part in parts) else (*parts, ...)


def _lift(function, *keywords, arrays=1, hidden_reads=0):
    """NumPy's function, for device arrays in the first places, and with only these keywords."""

    def lifted(*args, **kwargs):
        assert set(kwargs) <= set(keywords), f"{function.__name__} has no checked {set(kwargs)}"
        reads.extend([8] * hidden_reads)
        given = {k: _host(v) if isinstance(v, ndarray) else v for k, v in kwargs.items()}
        result = function(*map(_host, args[:arrays]), *args[arrays:], **given)
        return tuple(map(ndarray, result)) if isinstance(result, tuple) else ndarray(result)

    lifted.keywords = keywords
    return lifted


def _dtypes(codes):
    return {np.dtype(ml_dtypes.bfloat16 if code == "E" else code) for code in codes}


class _Ufunc:
    """Has no `reduceat`. `dtypes` are those that CuPy has a loop for."""

    def __init__(self, name, codes):
        self._function, self.dtypes = getattr(np, name), _dtypes(codes)

    def __call__(self, *args, out=None, casting="same_kind"):
        operands = list(map(_operand, args))
        for x in args:
            if isinstance(x, ndarray) and x.dtype not in self.dtypes:
                raise TypeError(f"Wrong type ({x.dtype}) of arguments for {self._function}")
            assert not isinstance(x, int) or -(2**63) <= x < 2**64
        with np.errstate(all="ignore"):
            if out is not None:
                self._function(*operands, out=_host(out), casting=casting)
                return out
            result = self._function(*operands)
        return tuple(map(ndarray, result)) if isinstance(result, tuple) else ndarray(result)

    def at(self, target, indices, value):
        assert self._function is np.add and target.dtype == np.int64, "only exact atomics"
        np.add.at(_host(target), _host(indices), value)


_INT64 = np.dtype(int64).char  # a C long has 32 bits on Windows
_INTEGERS, _FLOATS = f"bBhHiI{_INT64}{_INT64.upper()}", "eEfd"
_ALL = f"?{_INTEGERS}{_FLOATS}FD"
# There is no `fmod`, since CuPy takes integers through float64 for it.
UFUNCS = {
    name: _Ufunc(name, codes)
    for names, codes in {
        "add multiply maximum minimum absolute equal not_equal": _ALL,
        "less less_equal greater greater_equal": _ALL,
        "subtract negative square conjugate true_divide": _ALL[1:],
        "exp log isnan isinf isfinite": f"{_FLOATS}FD",
        "sqrt": f"{_INT64}{_FLOATS}FD",
        "floor_divide remainder divmod left_shift right_shift": _INTEGERS,
        "bitwise_and bitwise_or invert": f"?{_INTEGERS}",
    }.items()
    for name in names.split()
}
globals().update(UFUNCS, abs=UFUNCS["absolute"], divide=UFUNCS["true_divide"])


def _read(convert):
    return lambda self, *args: convert(self.get(), *args)


class ndarray:
    __array_ufunc__ = None
    __hash__ = None

    def __init__(self, array):
        self._array, self.device = np.asarray(array), Device()
        if self.dtype not in _dtypes(_ALL):
            raise ValueError(f"Unsupported dtype {self.dtype}")

    shape, ndim, size, dtype, itemsize, nbytes, strides = (
        property(operator.attrgetter(f"_array.{name}"))
        for name in ("shape", "ndim", "size", "dtype", "itemsize", "nbytes", "strides")
    )
    T = property(lambda self: ndarray(_host(self).T))
    real = property(lambda self: ndarray(_host(self).real))
    imag = property(lambda self: ndarray(_host(self).imag))
    data = property(lambda self: types.SimpleNamespace(ptr=_host(self).ctypes.data))
    flags = property(lambda self: types.SimpleNamespace(c_contiguous=self._array.flags["C"]))

    def get(self):
        reads.append(self.nbytes)
        return self._array.copy()

    def __array__(self, *args, **kwargs):
        raise TypeError("Implicit conversion to a NumPy array is not allowed.")

    __bool__, __int__, __str__, __format__ = map(_read, (bool, int, str, format))
    item, tolist = _read(lambda array: array.item()), _read(np.ndarray.tolist)

    def __len__(self):
        return len(self._array)

    def __iter__(self):
        return (self[i] for i in range(len(self)))

    def __getitem__(self, key):
        return ndarray(_host(self)[_key(key)])

    def __setitem__(self, key, value):
        key, target = _key(key), _host(self)
        target[key] = source = _operand(value)
        if np.ndim(source) and any(isinstance(part, np.ndarray) for part in key):
            written = np.broadcast_to(source.astype(target.dtype), target[key].shape)
            assert target[key].tobytes() == written.tobytes(), "rival writes to one place"

    def sort(self):
        assert self.flags.c_contiguous, "Sorting non-contiguous array is not supported."
        _host(self).sort()

    def conj(self):
        return ndarray(_host(self).conj())

    def copy(self, order="C"):
        return ndarray(_host(self).copy(order))

    astype = _lift(np.ndarray.astype, "copy")
    take = _lift(np.ndarray.take, "axis", arrays=2)
    sum = _lift(np.ndarray.sum, "axis", "dtype", "keepdims")
    view, reshape, ravel, swapaxes, argmin, argmax, min, max = (
        _lift(getattr(np.ndarray, name))
        for name in "view reshape ravel swapaxes argmin argmax min max".split()  # noqa: SIM905
    )
    all, any = _lift(np.ndarray.all, "axis"), _lift(np.ndarray.any, "axis")


def _define_operators():
    arithmetic = {"add": "add", "sub": "subtract", "mul": "multiply", "truediv": "true_divide"}
    arithmetic |= {"floordiv": "floor_divide", "mod": "remainder", "divmod": "divmod"}
    arithmetic |= {"lshift": "left_shift", "rshift": "right_shift"}
    arithmetic |= {"and": "bitwise_and", "or": "bitwise_or"}
    others = {"lt": "less", "le": "less_equal", "gt": "greater", "ge": "greater_equal"}
    others |= {"eq": "equal", "ne": "not_equal", "neg": "negative", "invert": "invert"}
    for method, name in (arithmetic | others).items():
        ufunc = UFUNCS[name]
        setattr(ndarray, f"__{method}__", lambda *args, f=ufunc: f(*args))
        if method in arithmetic:
            setattr(ndarray, f"__r{method}__", lambda a, b, f=ufunc: f(b, a))
            setattr(ndarray, f"__i{method}__", lambda a, b, f=ufunc: f(a, b, out=a))


_define_operators()


def array(obj, dtype=None):
    return ndarray(np.array(_host(obj) if isinstance(obj, ndarray) else obj, dtype))


def asarray(a, dtype=None):
    return ndarray(np.asarray(_host(a), dtype)) if isinstance(a, ndarray) else array(a, dtype)


def empty(shape, dtype):
    garbage = np.empty(shape, dtype)
    garbage.reshape(-1).view(np.uint8)[:] = 0x7B
    return ndarray(garbage)


def empty_like(prototype):
    return empty(_host(prototype).shape, prototype.dtype)


def full(shape, fill_value, dtype=None):
    return ndarray(np.full(shape, _operand(fill_value), dtype))


def where(condition, x, y):
    chosen = np.where(_host(condition), _operand(x), _operand(y))
    # CuPy has no loop for bfloat16, and takes the next that can hold it.
    return ndarray(chosen.astype(np.float32) if chosen.dtype == ml_dtypes.bfloat16 else chosen)


def concatenate(tup, axis=0):
    return ndarray(np.concatenate(list(map(_host, tup)), axis))


def stack(tup, axis=0):
    return ndarray(np.stack(list(map(_host, tup)), axis))


def argsort(a, kind=None):
    assert kind in (None, "stable")
    return ndarray(np.argsort(_host(a), kind="stable"))


def may_share_memory(a, b):
    return np.may_share_memory(_host(a), _host(b))


zeros, ones = _lift(np.zeros, arrays=0), _lift(np.ones, arrays=0)
arange = _lift(np.arange, "dtype", arrays=0)
zeros_like, ascontiguousarray, moveaxis, tile, diff, lexsort, count_nonzero = map(
    _lift,
    (
        np.zeros_like,
        np.ascontiguousarray,
        np.moveaxis,
        np.tile,
        np.diff,
        np.lexsort,
        np.count_nonzero,
    ),
)
matmul, partition = _lift(np.matmul, arrays=2), _lift(np.partition, "axis")
cumsum = _lift(np.cumsum, "dtype", "out")
searchsorted = _lift(np.searchsorted, "side", arrays=2)
flatnonzero = _lift(np.flatnonzero, hidden_reads=1)
unique = _lift(np.unique, "return_inverse", hidden_reads=1)
bincount = _lift(np.bincount, "minlength", hidden_reads=2)
repeat = _lift(np.repeat, arrays=2, hidden_reads=2)
