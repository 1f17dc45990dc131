"""Reads and sets a thread's floating-point mode: how it rounds, and whether it flushes to zero.

A thread inherits the mode from the one that started it, and PyTorch lets a program change its own.
So a thread of the pool takes on its caller's mode before each job. Otherwise the bits of a result
would depend on which thread did which part.
"""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from opwright_kernels.primitives.numba.jit import cpu_family, jit

_I32, _I64 = ir.IntType(32), ir.IntType(64)
# On x86 the same register also records which exceptions have happened.
_X86_STATUS_BITS = 0x3F
UNCHANGED = -1


@jit
def swap_float_mode(mode: int) -> int:
    """For Python: set this thread's mode, unless that is `UNCHANGED`, and return the former one."""
    former: int = float_mode()
    if mode != UNCHANGED:
        set_float_mode(mode)
    return former


@intrinsic  # type: ignore[untyped-decorator]
def float_mode(typing_context: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if cpu_family(context) == "arm":
            return _call(builder, "llvm.aarch64.get.fpcr", _I64)
        if cpu_family(context) == "x86":
            register = cgutils.alloca_once(builder, _I32)
            _call(builder, "llvm.x86.sse.stmxcsr", ir.VoidType(), _untyped(builder, register))
            return builder.zext(builder.and_(builder.load(register), _I32(~_X86_STATUS_BITS)), _I64)
        return _I64(0)

    return types.int64(), emit


@intrinsic  # type: ignore[untyped-decorator]
def set_float_mode(typing_context: Any, mode: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        if cpu_family(context) == "arm":
            _call(builder, "llvm.aarch64.set.fpcr", ir.VoidType(), args[0])
        elif cpu_family(context) == "x86":
            register = cgutils.alloca_once_value(builder, builder.trunc(args[0], _I32))
            _call(builder, "llvm.x86.sse.ldmxcsr", ir.VoidType(), _untyped(builder, register))

    return types.void(types.int64), emit


def _untyped(builder: Any, pointer: Any) -> Any:
    return builder.bitcast(pointer, cgutils.voidptr_t)


def _call(builder: Any, name: str, result: Any, *operands: Any) -> Any:
    kind = ir.FunctionType(result, [operand.type for operand in operands])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), operands)
