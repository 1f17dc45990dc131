"""Shares the parts of a kernel among threads, without the GIL.

Handing a part over through Python takes tens of microseconds, and this takes less than one. A
kernel whose first parameters are `team, part, parts`, and which returns flags, begins with

    if team:
        return share(team, parts, this_call())

`team` is the address of a board, on which the caller posts its call. The caller takes parts from
the front, and any thread that is in `assist` takes them from the back. To do a part, a thread calls
the kernel again, with that part's number and with no team.
"""

import ctypes
import sys
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from opwright_kernels.primitives.numba.float_modes import float_mode, set_float_mode
from opwright_kernels.primitives.numba.jit import cpu_family, inline, jit

_I32, _I64 = ir.IntType(32), ir.IntType(64)
# The board's fields. Those that change with every call fill one cache line.
_IS_TAKEN, _FUNCTION, _ARGUMENTS, _FLOAT_MODE, _UNCLAIMED, _FINISHED, _FLAGS, _RECALLS = range(8)
_YIELD_FUNCTION = 8
# `_UNCLAIMED` is a range of parts, with its start in the upper half. Adding this moves the start.
_FRONT = 1 << 32
# A waiting thread yields its CPU after this many polls, which take about a microsecond.
_POLLS_PER_YIELD = 64
# An assistant leaves after this many polls in which no call came.
_IDLE_POLLS = 64 * _POLLS_PER_YIELD


class Board:
    def __init__(self) -> None:
        memory = np.zeros(16, np.int64)
        # An assistant may still be polling it while the interpreter shuts down.
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(memory))
        self._fields = memory[-memory.ctypes.data % 64 // 8 :]  # It starts on a cache line.
        self.address: int = self._fields.ctypes.data
        if sys.platform == "win32":
            yield_cpu = ctypes.windll.kernel32.SwitchToThread
        else:
            yield_cpu = ctypes.CDLL(None).sched_yield
        self._fields[_YIELD_FUNCTION] = ctypes.cast(yield_cpu, ctypes.c_void_p).value or 0

    def recall(self) -> None:
        """Have the assistants return, as they are wanted for something else."""
        self._fields[_RECALLS] += 1


@inline
def share(team: int, parts: int, call: tuple[int, int]) -> int:
    """Do all the parts of `this_call()`, and return the union of their flags."""
    front = flags = 0
    while front < parts and not _exchange(team, _IS_TAKEN, 0, 1):  # Another caller has the board.
        flags |= _do_part(call[0], call[1], front)
        front += 1
    if front < parts:
        _write(team, _FUNCTION, call[0])
        _write(team, _ARGUMENTS, call[1])
        _write(team, _FLOAT_MODE, float_mode())
        _write(team, _FINISHED, 0)
        _write(team, _FLAGS, 0)
        _write(team, _UNCLAIMED, (front + 1) * _FRONT + parts)
        while True:
            flags |= _do_part(call[0], call[1], front)
            front += 1
            if _claim(team, _FRONT) < 0:
                break
        polls = 0
        while _read(team, _FINISHED) < parts - front:
            polls = _wait(team, polls)
        flags |= _read(team, _FLAGS)
        _write(team, _IS_TAKEN, 0)
    if flags < 0:
        raise IndexError("a kernel went out of bounds")  # Only `NUMBA_BOUNDSCHECK` can tell.
    return flags


@inline
def range_of(total: int, part: int, parts: int) -> tuple[int, int]:
    """Where one of so many even parts of `range(total)` starts and stops."""
    return total * part // parts, total * (part + 1) // parts


@jit
def assist(team: int) -> None:
    """Do parts of whatever is posted, until nothing has been for about 0.1 ms."""
    if not team:
        return
    polls, recalls = 0, _read(team, _RECALLS)
    while polls < _IDLE_POLLS and _read(team, _RECALLS) == recalls:
        unclaimed = _claim(team, -1)
        if unclaimed < 0:
            polls = _wait(team, polls)
            continue
        # The caller waits for this part, so its call stays posted.
        if _read(team, _FLOAT_MODE) != float_mode():
            set_float_mode(_read(team, _FLOAT_MODE))
        part = unclaimed % _FRONT - 1
        _include(team, _FLAGS, _do_part(_read(team, _FUNCTION), _read(team, _ARGUMENTS), part))
        _increase(team, _FINISHED, 1)
        polls = 0


@inline
def _claim(team: int, change: int) -> int:
    """Shorten the range of unclaimed parts. Return it as it was, or -1 if it is empty."""
    while True:
        unclaimed = _read(team, _UNCLAIMED)
        if unclaimed >> 32 >= unclaimed & (_FRONT - 1):
            return -1
        if _exchange(team, _UNCLAIMED, unclaimed, unclaimed + change):
            return unclaimed  # type: ignore[no-any-return]


@inline
def _wait(team: int, polls: int) -> int:
    _pause()
    if polls % _POLLS_PER_YIELD == _POLLS_PER_YIELD - 1:
        _call_procedure(_read(team, _YIELD_FUNCTION))
    return polls + 1


_PART = ir.FunctionType(_I64, [_I64, _I64])


@intrinsic  # type: ignore[untyped-decorator]
def this_call(typing_context: Any) -> Any:
    """The addresses of a function that repeats the running call for one part, and of its data."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        try:
            addresses = [builder.ptrtoint(each, _I64) for each in _emit_repeat(context, builder)]
        except Exception as error:
            raise RuntimeError(
                f"the compiled kernels do not work with Numba {numba.__version__}, which calls "
                "compiled functions in a new way. Upgrade opwright, install an older Numba, "
                "or set OPWRIGHT_BACKEND=numpy"
            ) from error
        return context.make_tuple(builder, signature.return_type, addresses)

    return types.UniTuple(types.int64, 2)(), emit


def _emit_repeat(context: Any, builder: Any) -> tuple[Any, Any]:
    """Save the running kernel's arguments, and emit a function that calls it again with them.

    Numba itself reads the arguments and makes the call, so nothing here assumes where it passes
    them, or how it reports a result or an exception.
    """
    kernel, convention = builder.function, context.call_conv
    result_type, argument_types = context.fndesc.restype, context.fndesc.argtypes
    _team, _part, *rest = convention.decode_arguments(builder, argument_types, kernel)
    saved = cgutils.alloca_once_value(builder, cgutils.make_anonymous_struct(builder, rest))

    repeat = ir.Function(builder.module, _PART, f"{kernel.name}.part")
    repeat.linkage = "internal"
    inner = ir.IRBuilder(repeat.append_basic_block())
    address, part = repeat.args
    loaded = inner.load(inner.inttoptr(address, saved.type))
    arguments = [_I64(0), part, *cgutils.unpack_tuple(inner, loaded, len(rest))]
    status, flags = convention.call_function(inner, kernel, result_type, argument_types, arguments)
    inner.ret(inner.select(status.is_error, _I64(-1), flags))
    return repeat, saved


@intrinsic  # type: ignore[untyped-decorator]
def _do_part(typing_context: Any, function: Any, arguments: Any, part: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.call(builder.inttoptr(args[0], _PART.as_pointer()), args[1:])

    return types.int64(types.int64, types.int64, types.int64), emit


@intrinsic  # type: ignore[untyped-decorator]
def _call_procedure(typing_context: Any, function: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.call(builder.inttoptr(args[0], ir.FunctionType(_I32, []).as_pointer()), [])

    return types.void(types.int64), emit


@intrinsic  # type: ignore[untyped-decorator]
def _pause(typing_context: Any) -> Any:
    """Idle for some tens of cycles, on the CPUs that have an instruction for it."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        if cpu_family(context) == "x86":
            name, operands = "llvm.x86.sse2.pause", []
        elif cpu_family(context) == "arm":
            name, operands = "llvm.aarch64.isb", [_I32(15)]
        else:
            return
        kind = ir.FunctionType(ir.VoidType(), [each.type for each in operands])
        builder.call(cgutils.get_or_insert_function(builder.module, kind, name), operands)

    return types.void(), emit


def _field(builder: Any, args: Any) -> Any:
    return builder.gep(builder.inttoptr(args[0], _I64.as_pointer()), [args[1]])


@intrinsic  # type: ignore[untyped-decorator]
def _read(typing_context: Any, team: Any, field: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load_atomic(_field(builder, args), "acquire", 8)

    return types.int64(types.int64, types.int64), emit


@intrinsic  # type: ignore[untyped-decorator]
def _write(typing_context: Any, team: Any, field: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store_atomic(args[2], _field(builder, args), "release", 8)

    return types.void(types.int64, types.int64, types.int64), emit


@intrinsic  # type: ignore[untyped-decorator]
def _exchange(typing_context: Any, team: Any, field: Any, old: Any, new: Any) -> Any:
    """Write `new` if the field is `old`, and tell whether it was."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        outcome = builder.cmpxchg(_field(builder, args), *args[2:], "acq_rel", "acquire")
        return builder.extract_value(outcome, 1)

    return types.boolean(*[types.int64] * 4), emit


def _update(operation: str) -> Any:
    def update(typing_context: Any, team: Any, field: Any, value: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
            builder.atomic_rmw(operation, _field(builder, args), args[2], "acq_rel")

        return types.void(types.int64, types.int64, types.int64), emit

    return intrinsic(update)


_include, _increase = _update("or"), _update("add")
