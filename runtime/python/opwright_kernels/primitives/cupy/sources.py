"""Puts together the CUDA source for a combination of dtypes. It needs no CuPy."""

import functools
from importlib import resources
from typing import Any

import numpy as np

from opwright_kernels.primitives.modes import MODES, Fold
from opwright_kernels.primitives.numpy.accumulators import accumulator_dtype, compute_dtype

SAMPLED_RUN = 8  # entries for each team
CHECKED_ROWS = 8  # for each thread
MAX_COLUMNS = 64  # of a checked matrix, whose bounds are a kernel's parameter

_C_TYPES = {
    "int8": "signed char",
    "int16": "short",
    "int32": "int",
    "int64": "long long",
    "uint8": "unsigned char",
    "uint16": "unsigned short",
    "uint32": "unsigned",
    "uint64": "unsigned long long",
    "bfloat16": "BFloat16",
    "float16": "Half",
    "float32": "float",
    "float64": "double",
    "complex64": "Complex<float>",
    "complex128": "Complex<double>",
}

DType = np.dtype[Any]


def accumulators(mode: str, data: DType, result: DType, is_weighted: bool) -> tuple[DType, DType]:
    """What a lane reduces a few hundred entries in, and what those results are reduced in."""
    narrow, wide = compute_dtype(data), accumulator_dtype(data)
    how = MODES[mode]
    if how.fold.selects:
        return narrow, narrow
    if data.kind in "iu":  # Unsigned arithmetic wraps, where C++ leaves signed overflow undefined.
        return np.dtype(np.uint64), np.dtype(np.uint64)
    # A product drifts, and small weighted terms vanish before a small divisor can restore them.
    needs_wide = how.fold is Fold.MULTIPLY or (is_weighted and how.divides)
    return wide if needs_wide or result.itemsize > narrow.itemsize else narrow, wide


@functools.cache
def reduction(mode: str, data: DType, weights: DType | None, result: DType, pack: int) -> str:
    narrow, wide = accumulators(mode, data, result, weights is not None)
    weight = data if weights is None else weights
    return _source(
        "reduce.cu",
        {
            **_c_types(Data=data, Weight=weight, Result=result, Narrow=narrow, Wide=wide),
            "Combine": MODES[mode].fold.value.title(),
        },
        {"kPack": pack},
        WEIGHTED=weights is not None,
        DIVIDED=MODES[mode].divides,
        MAY_OVERFLOW=narrow != wide,
    )


@functools.cache
def softmax(data: DType, pack: int) -> str:
    sums = f"Exponentials<{_C_TYPES[compute_dtype(data).name]}>"
    types = _c_types(Data=data, Weight=data) | dict.fromkeys(["Result", "Narrow", "Wide"], sums)
    return _source("reduce.cu", types | {"Combine": "Add"}, {"kPack": pack}, SOFTMAX=True)


@functools.cache
def sampled_product(data: DType, pack: int) -> str:
    narrow, wide = accumulators("sum", data, data, is_weighted=True)
    types = _c_types(Data=data, Narrow=narrow, Wide=wide)
    return _source(
        "sampled.cu", types, {"kPack": pack, "kRun": SAMPLED_RUN}, MAY_OVERFLOW=narrow != wide
    )


@functools.cache
def check(data: DType, columns: int) -> str:
    return _source("check.cu", _c_types(Data=data), {"kColumns": columns, "kRows": CHECKED_ROWS})


def _c_types(**dtypes: DType) -> dict[str, str]:
    return {alias: _C_TYPES[dtype.name] for alias, dtype in dtypes.items()}


def _source(name: str, types: dict[str, str], constants: dict[str, int], **flags: bool) -> str:
    """One text with no `#include`, so that CuPy's cache of compiled code sees every edit."""
    folder = resources.files(__package__) / "cuda"
    common, body = ((folder / file).read_text("utf-8") for file in ("common.cuh", name))
    lines = [f"using {alias} = {c_type};" for alias, c_type in types.items()]
    lines += [f"constexpr int {constant} = {value};" for constant, value in constants.items()]
    lines += [f"#define {flag} 1" for flag, is_set in flags.items() if is_set]
    return common + body.replace("// DEFINITIONS", "\n".join(lines))
