import numpy as np


def echo(*inputs, **attrs):
    return " ".join(repr(x.tolist() if isinstance(x, np.ndarray) else x) for x in attrs.values())


def rows(x, mode):
    as_float = x if x.dtype.kind in "fc" else x.astype(float)
    return x, list(as_float) if mode == "rows" else None


def halvings(x):
    parts = [np.int32(x >> level) for level in range(int(x).bit_length())]
    return parts, np.int64(len(parts))
