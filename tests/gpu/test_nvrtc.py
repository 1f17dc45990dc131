"""NVIDIA's compiler takes every kernel, in every dtype, to machine code. It needs no GPU."""

import ctypes
import functools
import importlib.metadata
import itertools
import re

import numpy as np
import pytest

from gpu.transfers import ON_GPU
from opwright_kernels.primitives.cupy import sources
from opwright_kernels.primitives.numpy.accumulators import accumulator_dtype
from opwright_runtime._core.arrays import numpy_dtype
from opwright_runtime.language import dtypes
from support import require

ARCHITECTURES = ("sm_80", "sm_90")

pytestmark = pytest.mark.skipif(ON_GPU, reason="there CuPy compiles what the other tests run")


@functools.cache
def nvrtc():
    packages = importlib.metadata.distributions(name="nvidia-cuda-nvrtc-cu12")
    files = [x for package in packages for x in package.files if x.name == "libnvrtc.so.12"]
    require(files, "nvidia-cuda-nvrtc-cu12 is not installed")
    return ctypes.CDLL(str(files[0].locate()))


def fetch(program, part):
    size = ctypes.c_size_t()
    getattr(nvrtc(), f"nvrtcGet{part}Size")(program, ctypes.byref(size))
    buffer = ctypes.create_string_buffer(size.value)
    getattr(nvrtc(), f"nvrtcGet{part}")(program, buffer)
    return buffer.raw


def compile_for(architecture, source):
    """Return the PTX, once the machine code has been made with no warning."""
    program = ctypes.c_void_p()
    nvrtc().nvrtcCreateProgram(ctypes.byref(program), source.encode(), b"kernels.cu", 0, None, None)
    # CuPy adds -ftz=true to every compilation.
    options = [
        f"-arch={architecture}".encode(),
        b"--std=c++17",
        b"-ftz=true",
    ]
    array = (ctypes.c_char_p * len(options))(*options)
    status = nvrtc().nvrtcCompileProgram(program, len(options), array)
    log, ptx, cubin = (fetch(program, part) for part in ("ProgramLog", "PTX", "CUBIN"))
    nvrtc().nvrtcDestroyProgram(ctypes.byref(program))
    assert status == 0 and b"warning" not in log, log.decode()
    assert cubin.startswith(b"\x7fELF")
    assert not re.search(rb"\b(atom|red)\.", ptx)
    return ptx.decode()


@pytest.mark.slow
@pytest.mark.parametrize("name", dtypes.NUMERIC)
def test_every_kernel_compiles(name):
    dtype = numpy_dtype(name)
    pack = 16 // dtype.itemsize
    kernels = [
        sources.reduction("sum", dtype, None, dtype, pack),
        sources.sampled_product(dtype, pack),
    ]
    kernels += [sources.softmax(dtype, 1)] if name in dtypes.FLOAT else []
    kernels += [sources.check(dtype, columns) for columns in (1, 3) if dtype.kind == "i"]
    for source, architecture in itertools.product(kernels, ARCHITECTURES):
        assert ".entry" in compile_for(architecture, source)

    # The other modes are the same kernels around another operator, so they share out the two.
    variants = [sources.reduction(mode, dtype, None, dtype, 1) for mode in ("prod", "max", "min")]
    weighted = "sum" if name in dtypes.INTEGER else "mean"
    variants.append(sources.reduction(weighted, dtype, dtype, accumulator_dtype(dtype), 1))
    for i, source in enumerate(variants, dtypes.NUMERIC.index(name)):
        assert ".entry" in compile_for(ARCHITECTURES[i % 2], source)


def test_rows_move_sixteen_bytes_at_a_time_and_stay_in_registers():
    single = np.dtype(np.float32)
    ptx = compile_for("sm_90", sources.reduction("sum", single, None, single, 4))
    assert re.search(r"ld\.global(\.nc)?\.v4\.[fub]32", ptx)
    assert re.search(r"st\.global\.v4\.[fub]32", ptx)
    assert ".local" not in ptx
