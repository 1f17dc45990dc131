"""The stand-in is strict, and has nothing that CuPy lacks."""

import importlib.machinery
import json
import subprocess
import sys

import numpy as np
import pytest

from gpu import stand_in

# CuPy imports without a GPU. Its own process keeps it from the tests on the stand-in.
_DESCRIBE = """
import json, cupy
parts = {name: getattr(cupy, name) for name in dir(cupy)}
print(json.dumps({
    "module": list(parts),
    "array": dir(cupy.ndarray),
    "loops": {name: x.types for name, x in parts.items() if isinstance(x, cupy.ufunc)},
}))
"""
_OWN = {"UFUNCS", "Device", "reads", "np", "ml_dtypes", "operator", "types"}


def test_it_refuses_what_cupy_refuses_or_leaves_undefined():
    device, host = stand_in.arange(3), np.arange(3)
    for misuse in (
        lambda: device + host,
        lambda: host + device,
        lambda: np.asarray(device),
        lambda: stand_in.concatenate([device, host]),
        lambda: device[device + 1],
        lambda: device.__setitem__(device * 0, device),
        lambda: stand_in.maximum.reduceat,
        lambda: stand_in.asarray([b"text"]),
    ):
        with pytest.raises((TypeError, ValueError, IndexError, AttributeError, AssertionError)):
            misuse()


def test_cupy_has_every_name_and_dtype():
    if importlib.machinery.PathFinder.find_spec("cupy") is None:
        pytest.skip("CuPy is not installed")
    real = json.loads(subprocess.check_output([sys.executable, "-c", _DESCRIBE]))
    assert {x for x in vars(stand_in) if x[0] != "_"} - _OWN <= set(real["module"])
    members = {x for x in vars(stand_in.ndarray) if x[0] != "_"}
    assert members <= set(real["array"])
    for name, ufunc in stand_in.UFUNCS.items():
        loops = [loop.partition("->")[0] for loop in real["loops"][name]]
        # With no loop of its own, an integer takes that of a wider integer or of float64.
        codes = {loop[0] for loop in loops} | set("bBhHiIlL" if {"qq", "d"} & set(loops) else "")
        assert {dtype.char for dtype in ufunc.dtypes} <= codes, name
