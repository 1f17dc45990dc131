"""Lets kernels read and write half-precision floats, which Numba lacks.

Pass an array through `storage`. In the kernel, `widen(array[i])` is the element as a number, a
float32 for halves, and `store(array, i, value)` converts and writes one. Both do the obvious for
every other dtype, so one kernel serves all.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from opwright_kernels.primitives.numba.jit import cpu_family
from opwright_kernels.primitives.numpy.accumulators import is_float
from opwright_runtime import Array

# A half travels as a record whose one field is named after its dtype.
_RECORDS = {name: np.dtype([(name, np.uint16)], align=True) for name in ("float16", "bfloat16")}
_I16, _I32, _F32 = ir.IntType(16), ir.IntType(32), ir.FloatType()


def is_compiled(dtype: np.dtype[Any]) -> bool:
    """Tell whether the reductions take this dtype."""
    return is_float(dtype) or dtype.kind in "iu"


def number_maker(dtype: np.dtype[Any]) -> Callable[[Any], float | int]:
    """Return what makes a kernel's argument of a value, for `store` to put in such an array."""
    if is_float(dtype):
        return float
    return _as_int64 if dtype == np.uint64 else int


def _as_int64(value: Any) -> int:
    """Return the int64 with the same bits, since Numba takes every Python int for one."""
    return (int(value) + 2**63) % 2**64 - 2**63


def storage(array: Array) -> Array:
    """Return the array in a form that Numba accepts, without a copy."""
    record = _RECORDS.get(array.dtype.type.__name__) if array.itemsize == 2 else None
    return array if record is None else array.view(record)


def half_name(element: Any) -> str | None:
    """Return "float16" or "bfloat16" if this Numba type stands for one."""
    return next(iter(element.fields)) if isinstance(element, types.Record) else None


def _shaped_like(value: Any, element: Any) -> Any:
    """Return the LLVM type with as many `element`s as `value` has lanes."""
    is_vector = isinstance(value.type, ir.VectorType)
    return ir.VectorType(element, value.type.count) if is_vector else element


def _converts_float16(context: Any) -> bool:
    # Without the instructions, LLVM would call a library function that may not be loaded.
    features = context.codegen().magic_tuple()[2].split(",")
    return cpu_family(context) == "arm" or {"+f16c", "+avx"} <= set(features)


def decode_half(context: Any, builder: Any, name: str, bits: Any) -> Any:
    """Emit the float32 of a half's bits, or of a vector of them."""
    ints, floats = _shaped_like(bits, _I32), _shaped_like(bits, _F32)
    if name == "bfloat16":
        return builder.bitcast(builder.shl(builder.zext(bits, ints), ints(16)), floats)
    if _converts_float16(context):
        return builder.fpext(builder.bitcast(bits, _shaped_like(bits, ir.HalfType())), floats)
    wide = builder.zext(bits, ints)
    sign = builder.shl(builder.and_(wide, ints(0x8000)), ints(16))
    magnitude = builder.and_(wide, ints(0x7FFF))
    shifted = builder.shl(magnitude, ints(13))
    normal = builder.add(shifted, ints((127 - 15) << 23))
    subnormal = builder.bitcast(
        builder.fmul(builder.sitofp(magnitude, floats), floats(2**-24)), ints
    )
    special = builder.or_(shifted, ints(0x7F800000))
    result = builder.select(builder.icmp_signed("<", magnitude, ints(0x400)), subnormal, normal)
    result = builder.select(builder.icmp_signed("<", magnitude, ints(0x7C00)), result, special)
    return builder.bitcast(builder.or_(result, sign), floats)


def encode_half(context: Any, builder: Any, name: str, value: Any) -> Any:
    """Emit the bits of the half nearest to a float32, or to a vector of them. Ties go to even."""
    shorts, ints, floats = (_shaped_like(value, element) for element in (_I16, _I32, _F32))
    if name == "float16" and _converts_float16(context):
        return builder.bitcast(builder.fptrunc(value, _shaped_like(value, ir.HalfType())), shorts)

    def round_off(bits: Any, count: int) -> Any:
        odd = builder.and_(builder.lshr(bits, ints(count)), ints(1))
        nudged = builder.add(builder.add(bits, odd), ints((1 << (count - 1)) - 1))
        return builder.lshr(nudged, ints(count))

    bits = builder.bitcast(value, ints)
    if name == "bfloat16":
        result, nan = round_off(bits, 16), 0x7FC0
    else:
        magnitude = builder.and_(bits, ints(0x7FFFFFFF))
        normal = round_off(builder.sub(magnitude, ints((127 - 15) << 23)), 13)
        # Adding 0.5 leaves a subnormal's bits, rounded, at the end of the mantissa.
        aligned = builder.fadd(builder.bitcast(magnitude, floats), floats(0.5))
        subnormal = builder.sub(builder.bitcast(aligned, ints), ints(0x3F000000))
        is_subnormal = builder.icmp_signed("<", magnitude, ints((127 - 14) << 23))
        is_finite = builder.icmp_signed("<", magnitude, ints((127 + 16) << 23))
        result = builder.select(is_subnormal, subnormal, normal)
        result = builder.select(is_finite, result, ints(0x7C00))
        result = builder.or_(result, builder.and_(builder.lshr(bits, ints(16)), ints(0x8000)))
        nan = 0x7E00
    is_nan = builder.fcmp_unordered("uno", value, value)
    return builder.trunc(builder.select(is_nan, ints(nan), result), shorts)


def _item_pointer(context: Any, builder: Any, signature: Any, args: Any, checked: bool) -> Any:
    """Emit the address of `args[0][args[1]]`, where the index is an integer or a tuple."""
    array_type, index_type = signature.args[:2]
    if isinstance(index_type, types.BaseTuple):
        indices = zip(cgutils.unpack_tuple(builder, args[1]), index_type, strict=True)
    else:
        indices = zip([args[1]], [index_type], strict=True)
    return cgutils.get_item_pointer(
        context,
        builder,
        array_type,
        context.make_array(array_type)(context, builder, args[0]),
        [context.cast(builder, index, kind, types.intp) for index, kind in indices],
        boundscheck=checked and context.enable_boundscheck,
    )


@intrinsic  # type: ignore[untyped-decorator]
def widen(typing_context: Any, element: Any) -> Any:
    """`widen(array[i])`: a half as a float32, and any other element as it is."""
    name = half_name(element)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if name is None:
            return args[0]
        bits = builder.load(builder.bitcast(args[0], _I16.as_pointer()))
        return decode_half(context, builder, name, bits)

    return (types.float32 if name else element)(element), emit


@intrinsic  # type: ignore[untyped-decorator]
def store(typing_context: Any, array: Any, index: Any, value: Any) -> Any:
    """`store(array, index, value)`: `array[index] = value`, for an index that is not negative."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        _emit_store(
            context, builder, signature, args, _narrowed(context, builder, signature, args, 2)
        )

    return types.void(array, index, value), emit


@intrinsic  # type: ignore[untyped-decorator]
def store_either(
    typing_context: Any, array: Any, index: Any, is_first: Any, first: Any, second: Any
) -> Any:
    """Store one of two values with no branch, and without giving them a common type first."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        values = [_narrowed(context, builder, signature, args, i) for i in (3, 4)]
        _emit_store(context, builder, signature, args, builder.select(args[2], *values))

    return types.void(array, index, types.boolean, first, second), emit


def _narrowed(context: Any, builder: Any, signature: Any, args: Any, which: int) -> Any:
    element = signature.args[0].dtype
    wanted = types.float32 if half_name(element) else element
    return context.cast(builder, args[which], signature.args[which], wanted)


def _emit_store(context: Any, builder: Any, signature: Any, args: Any, number: Any) -> None:
    element = signature.args[0].dtype
    pointer = _item_pointer(context, builder, signature, args, checked=True)
    if name := half_name(element):
        bits = encode_half(context, builder, name, number)
        builder.store(bits, builder.bitcast(pointer, _I16.as_pointer()))
    else:
        context.pack_value(builder, element, number, pointer)


def emit_prefetch(builder: Any, pointer: Any) -> None:
    """Emit a hint to fetch the line at `pointer` into the nearest cache. It never faults."""
    address = builder.bitcast(pointer, cgutils.voidptr_t)
    kind = ir.FunctionType(ir.VoidType(), [address.type, _I32, _I32, _I32])
    function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    for_reading, locality, as_data = _I32(0), _I32(3), _I32(1)
    builder.call(function, [address, for_reading, locality, as_data])


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(typing_context: Any, array: Any, index: Any) -> Any:
    """`prefetch(array, index)`: start fetching an element's cache line. Any index is safe."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        emit_prefetch(builder, _item_pointer(context, builder, signature, args, checked=False))

    return types.void(array, index), emit
