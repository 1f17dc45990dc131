"""Tiles: runs of a row's columns that a kernel holds in vector registers.

A tile of `lanes` lanes covers any `span` of columns from `lanes // 2` to `lanes`. Its first half
holds the first columns and its second half the last ones, and the two overlap as much as they must.
So no width needs masks or a scalar tail, and LLVM fits the halves to whatever vectors the CPU has.
Lanes never mix, so no result depends on the size of the CPU's vectors.
"""

from collections.abc import Iterator
from typing import Any

from llvmlite import ir
from numba.core import cgutils, registry, types
from numba.extending import intrinsic, models, register_model

from opwright_kernels.primitives.numba.elements import (
    decode_half,
    emit_prefetch,
    encode_half,
    half_name,
)

CACHE_LINE = 64
_I32 = ir.IntType(32)
_TESTED_LANES = 8  # One instruction compares this many.


def most_lanes(itemsize: int) -> int:
    """Return the size of the largest tile, which takes half of this CPU's registers or fewer."""
    features = registry.cpu_target.target_context.codegen().magic_tuple()[2]
    return (512 if "+avx512f" in features else 256) // max(itemsize, 4)


def lanes_for(width: int, most: int) -> int:
    """Return the tile size for rows of `width` columns. Rows wider than `most` take several."""
    if width >= most:
        return most
    if width <= 4:
        return 1 if width == 1 else 4
    return 1 << (width - 1).bit_length()


class Tile(types.Type):  # type: ignore[misc]
    def __init__(self, element: Any, lanes: int) -> None:
        self.element, self.lanes = element, lanes
        super().__init__(f"Tile({element}, {lanes})")

    @property
    def is_float(self) -> bool:
        return isinstance(self.element, types.Float)


@register_model(Tile)
class _TileModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, tile: Tile) -> None:
        element = manager.lookup(tile.element).get_value_type()
        super().__init__(manager, tile, ir.VectorType(element, tile.lanes))


def shuffle(builder: Any, first: Any, second: Any, order: Any) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(_I32, len(order))(list(order)))


def repeated(builder: Any, scalar: Any, lanes: int) -> Any:
    one = builder.insert_element(ir.VectorType(scalar.type, lanes)(ir.Undefined), scalar, _I32(0))
    return shuffle(builder, one, one, [0] * lanes)


def _splat(context: Any, builder: Any, tile: Tile, value: Any, kind: Any) -> Any:
    return repeated(builder, context.cast(builder, value, kind, tile.element), tile.lanes)


def _call(builder: Any, name: str, tile: Tile, *vectors: Any) -> Any:
    kind = ir.FunctionType(vectors[0].type, [vector.type for vector in vectors])
    name = f"llvm.{name}.v{tile.lanes}f{tile.element.bitwidth}"
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), vectors)


def _halves(context: Any, builder: Any, signature: Any, args: Any, checked: bool) -> Iterator[Any]:
    """Emit a pointer to each half of a tile, for the arguments `tile, matrix, row, column, span`.

    The matrix's columns are adjacent, whatever its layout says.
    """
    tile, matrix_type = signature.args[:2]
    matrix = context.make_array(matrix_type)(context, builder, args[1])
    row, column, span = (
        context.cast(builder, args[i], signature.args[i], types.intp) for i in (2, 3, 4)
    )
    end = builder.add(column, span)
    half = max(tile.lanes // 2, 1)
    starts = [column, builder.sub(end, end.type(half))][: tile.lanes]
    if checked and context.enable_boundscheck:
        rows, columns = cgutils.unpack_tuple(builder, matrix.shape)
        for index, size in (
            (row, rows),
            (starts[-1], columns),
            (end, builder.add(columns, end.type(1))),
        ):
            cgutils.do_boundscheck(context, builder, index, size)
    stored = matrix_type.dtype
    element = ir.IntType(16) if half_name(stored) else context.get_data_type(stored)
    row_stride = builder.extract_value(matrix.strides, 0)
    first = builder.gep(
        builder.bitcast(matrix.data, cgutils.voidptr_t), [builder.mul(row, row_stride)]
    )
    for start in starts:
        pointer = builder.gep(builder.bitcast(first, element.as_pointer()), [start])
        yield builder.bitcast(pointer, ir.VectorType(element, half).as_pointer())


@intrinsic(prefer_literal=True)  # type: ignore[untyped-decorator]
def new_tile(typing_context: Any, result: Any, lanes: Any, value: Any) -> Any:
    """A tile full of `value`, of the dtype in which the array `result` is computed."""
    tile = Tile(types.float32 if half_name(result.dtype) else result.dtype, lanes.literal_value)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _splat(context, builder, tile, args[2], value)

    return tile(result, lanes, value), emit


@intrinsic  # type: ignore[untyped-decorator]
def load_tile(typing_context: Any, like: Any, matrix: Any, row: Any, column: Any, span: Any) -> Any:
    """`matrix[row, column:column + span]`, widened to a tile of the same type as `like`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pointers = _halves(context, builder, signature, args, checked=True)
        halves = [builder.load(pointer, align=1) for pointer in pointers]
        value = shuffle(builder, halves[0], halves[-1], range(like.lanes))
        if name := half_name(matrix.dtype):
            value = decode_half(context, builder, name, value)
        wanted = context.get_value_type(like)
        if value.type == wanted:
            return value
        if like.is_float:
            return builder.fpext(value, wanted)
        return (builder.sext if matrix.dtype.signed else builder.zext)(value, wanted)

    return like(like, matrix, row, column, span), emit


@intrinsic  # type: ignore[untyped-decorator]
def store_tile(
    typing_context: Any, tile: Any, matrix: Any, row: Any, column: Any, span: Any
) -> Any:
    """Write `matrix[row, column:column + span]`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        value, half = args[0], max(tile.lanes // 2, 1)
        name = half_name(matrix.dtype)
        if tile.element == types.float64 and (name or matrix.dtype == types.float32):
            value = builder.fptrunc(value, ir.VectorType(ir.FloatType(), tile.lanes))
        if name:
            value = encode_half(context, builder, name, value)
        for i, pointer in enumerate(_halves(context, builder, signature, args, checked=True)):
            part = shuffle(builder, value, value, range(i * half, (i + 1) * half))
            builder.store(part, pointer, align=1)

    return types.void(tile, matrix, row, column, span), emit


@intrinsic  # type: ignore[untyped-decorator]
def prefetch_tile(
    typing_context: Any, like: Any, matrix: Any, row: Any, column: Any, span: Any
) -> Any:
    """Start fetching every cache line that `load_tile` would read. Any row is safe."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        pointers = list(_halves(context, builder, signature, args, checked=False))
        starts = [builder.bitcast(pointer, cgutils.voidptr_t) for pointer in pointers]
        size = context.get_abi_sizeof(context.get_data_type(matrix.dtype)) * max(like.lanes // 2, 1)
        places = [(starts[0], 0)]
        if size >= CACHE_LINE:
            places = [(start, at) for start in starts for at in range(0, size, CACHE_LINE)]
        if 4 * size >= CACHE_LINE:  # Rows seldom start on a line, so they often end in one more.
            places.append((starts[-1], size - 1))
        for start, at in places:
            emit_prefetch(builder, builder.gep(start, [_I32(at)]))

    return types.void(like, matrix, row, column, span), emit


@intrinsic  # type: ignore[untyped-decorator]
def add(typing_context: Any, total: Any, tile: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.fadd(*args) if tile.is_float else builder.add(*args)

    return tile(total, tile), emit


@intrinsic  # type: ignore[untyped-decorator]
def add_scaled(typing_context: Any, total: Any, tile: Any, weight: Any) -> Any:
    """`total + tile * weight`, for a scalar weight."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        weights = _splat(context, builder, tile, args[2], weight)
        if tile.is_float:
            return _call(builder, "fmuladd", tile, args[1], weights, args[0])
        return builder.add(args[0], builder.mul(args[1], weights))

    return tile(total, tile, weight), emit


@intrinsic  # type: ignore[untyped-decorator]
def multiply(typing_context: Any, total: Any, tile: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.fmul(*args) if tile.is_float else builder.mul(*args)

    return tile(total, tile), emit


@intrinsic  # type: ignore[untyped-decorator]
def divide(typing_context: Any, tile: Any, divisor: Any) -> Any:
    """Floats over a scalar, or zeros if that is zero. Integers stay as they are."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if not tile.is_float:
            return args[0]
        quotient = builder.fdiv(args[0], _splat(context, builder, tile, args[1], divisor))
        return builder.select(
            context.is_true(builder, divisor, args[1]), quotient, quotient.type(None)
        )

    return tile(tile, divisor), emit


@intrinsic  # type: ignore[untyped-decorator]
def is_single(typing_context: Any, tile: Any) -> Any:
    """Whether the lanes are float32."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return context.get_constant(types.boolean, tile.element == types.float32)

    return types.boolean(tile), emit


@intrinsic  # type: ignore[untyped-decorator]
def may_have_overflowed(typing_context: Any, tile: Any) -> Any:
    """Whether the lanes are float32, and one is not finite. It may also say so of huge ones."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if tile.element != types.float32:
            return cgutils.false_bit
        value = args[0]
        while (count := value.type.count) > _TESTED_LANES:
            halves = (range(count // 2), range(count // 2, count))
            value = builder.fadd(*(shuffle(builder, value, value, half) for half in halves))
        zeros = builder.fsub(value, value)
        bits = builder.bitcast(builder.fcmp_unordered("uno", zeros, zeros), ir.IntType(count))
        return builder.icmp_unsigned("!=", bits, bits.type(0))

    return types.boolean(tile), emit


def _extreme(comparison: str) -> Any:
    """Make the intrinsic that keeps the greater or the lesser in each lane. NaN beats all."""

    def keep(typing_context: Any, best: Any, tile: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            old, new = args
            if not tile.is_float:
                compare = builder.icmp_signed if tile.element.signed else builder.icmp_unsigned
                return builder.select(compare(comparison, new, old), new, old)
            winner = builder.select(builder.fcmp_ordered(comparison, new, old), new, old)
            # Adding -0.0 changes nothing. A second select would keep LLVM from its own max and min.
            is_nan = builder.fcmp_unordered("uno", new, new)
            return builder.fadd(winner, builder.select(is_nan, new, new.type(-0.0)))

        return tile(best, tile), emit

    return intrinsic(keep)


maximum = _extreme(">")
minimum = _extreme("<")
