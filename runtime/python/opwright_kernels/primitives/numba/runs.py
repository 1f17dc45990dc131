"""Tiles whose lanes are neighbouring elements of a float32 or float64 vector."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from opwright_kernels.primitives.numba.tiles import repeated, shuffle

_I32 = ir.IntType(32)


def _access(context: Any, builder: Any, signature: Any, args: Any, verb: str) -> Any:
    """Emit a masked load or store, for the arguments `tile, vector, start, end`."""
    tile, vector_type = signature.args[:2]
    value, vector, start, end = args
    vector = context.make_array(vector_type)(context, builder, vector)
    if context.enable_boundscheck:
        for index in (start, builder.sub(end, end.type(1))):
            cgutils.do_boundscheck(context, builder, index, vector.nitems)
    left, lanes = builder.sub(end, start), end.type(tile.lanes)
    count = builder.trunc(builder.select(builder.icmp_signed("<", left, lanes), left, lanes), _I32)
    ints = ir.VectorType(_I32, tile.lanes)
    mask = builder.icmp_signed(
        "<", ints(list(range(tile.lanes))), repeated(builder, count, tile.lanes)
    )
    pointer = builder.bitcast(builder.gep(vector.data, [start]), value.type.as_pointer())
    if verb == "load":
        result, operands = value.type, [pointer, _I32(1), mask, value]
    else:
        result, operands = ir.VoidType(), [value, pointer, _I32(1), mask]
    kind = ir.FunctionType(result, [operand.type for operand in operands])
    name = f"llvm.masked.{verb}.v{tile.lanes}f{tile.element.bitwidth}.p0"
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), operands)


@intrinsic  # type: ignore[untyped-decorator]
def load_run(typing_context: Any, padding: Any, vector: Any, start: Any, end: Any) -> Any:
    """The elements from `start` on. Lanes that lie past `end` are those of `padding`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _access(context, builder, signature, args, "load")

    return padding(padding, vector, types.intp, types.intp), emit


@intrinsic  # type: ignore[untyped-decorator]
def store_run(typing_context: Any, tile: Any, vector: Any, start: Any, end: Any) -> Any:
    """Write the elements from `start` on, but none past `end`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        _access(context, builder, signature, args, "store")

    return types.void(tile, vector, types.intp, types.intp), emit


def _fold(step: Callable[[Any, Any, Any], Any]) -> Any:
    """Make the intrinsic that combines a tile's lanes pairwise, in a fixed tree."""

    def fold(typing_context: Any, tile: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            value = args[0]
            while (half := value.type.count // 2) >= 1:
                low = shuffle(builder, value, value, range(half))
                value = step(builder, low, shuffle(builder, value, value, range(half, 2 * half)))
            return builder.extract_element(value, _I32(0))

        return tile.element(tile), emit

    return intrinsic(fold)


sum_of_lanes = _fold(lambda builder, a, b: builder.fadd(a, b))
# It may overlook a NaN.
greatest_lane = _fold(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
