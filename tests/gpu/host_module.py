"""Stands in for `cupy.RawModule`: builds the CUDA source for the host, and runs it there."""

import ctypes
import functools
import os
import re
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from support import require_tool

_FLAGS = ["-std=c++17", "-shared", "-fPIC", "-fvisibility=hidden", "-pipe", "-nodefaultlibs"]
_SANITIZERS = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all", "-g1"]


def is_sanitized():
    return "libasan" in os.environ.get("LD_PRELOAD", "")


@functools.cache
def _build(code):
    names = re.findall(r"__global__ void (\w+)", code)
    if "#define SOFTMAX" not in code and "normalise" in names:
        names.remove("normalise")
    exports = "".join(f"EXPORT({name})\n" for name in names)
    text = f'#include "host_warp.h"\nnamespace device {{\n{code}\n}}\n{exports}'
    flags = _FLAGS + ([*_SANITIZERS, "-lasan", "-lubsan"] if is_sanitized() else [])
    with tempfile.TemporaryDirectory() as folder:
        library = Path(folder, "kernels.so")
        command = [require_tool("g++"), f"-I{Path(__file__).parent}", "-xc++", "-", "-o", library]
        subprocess.run(
            [*command, *flags, "-lgcc"],
            input=text,
            text=True,
            check=True,
            env=os.environ | {"LD_PRELOAD": ""},
        )
        return ctypes.CDLL(str(library))


def _parameter(value):
    """The bytes of one argument, as `_pointer` in CuPy's cuda/function.pyx makes them."""
    if value is None:
        return bytes(8)
    if isinstance(value, np.ndarray | np.generic):
        assert value.size == 1, "only one element can be passed by value"
        return value.tobytes()
    return np.uint64(value.data.ptr).tobytes()


class RawModule:
    def __init__(self, *, code, options=()):
        self._code = code

    def get_function(self, name):
        launch = getattr(_build(self._code), f"launch_{name}")

        def kernel(grid, block, args):
            assert grid[0] > 0 and isinstance(args, tuple)
            values = list(map(_parameter, args))
            pointers = (ctypes.c_char_p * len(values))(*values)
            sizes = (ctypes.c_long * len(values))(*map(len, values))
            launch(pointers, sizes, len(values), *grid, *block)

        return kernel
