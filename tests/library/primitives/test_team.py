"""Kernels that share their own parts out."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from llvmlite import ir
from numba.core import caching, callconv

from opwright_kernels.primitives.numba import team, threads
from opwright_kernels.primitives.numba.jit import jit
from opwright_kernels.primitives.numba.team import share, this_call


@jit
def tally(board, part, parts, visits, awaited):
    if board:
        return share(board, parts, this_call())
    visits[part] += 1
    # The first part is the caller's, so only another thread can end its wait.
    while part == 0 and awaited and team._read(awaited, 0) == 0:
        team._pause()
    return 1 << part % 8


def test_each_part_is_done_once_whoever_else_calls(small_parts):
    def call(seed):
        for parts in np.random.default_rng(seed).integers(1, 40, 500).tolist():
            visits = np.zeros(parts, np.int64)
            assert tally(*threads.in_team(1, parts), visits, 0) == 2 ** min(parts, 8) - 1
            assert (visits == 1).all()
        return threads.parallel_map(abs, range(-3, 0))

    with ThreadPoolExecutor(4) as callers:
        assert list(callers.map(call, range(4))) == [[3, 2, 1]] * 4


def test_an_assistant_takes_a_part_and_then_leaves():
    board, visits, flags = team.Board(), np.zeros(2, np.int64), []
    arguments = (board.address, 0, 2, visits, visits[1:].ctypes.data)
    caller = threading.Thread(target=lambda: flags.append(tally(*arguments)), daemon=True)
    caller.start()
    while caller.is_alive():
        team.assist(board.address)
    assert (flags, visits.tolist()) == ([3], [1, 1])


def compiled_afresh():
    @jit
    def mark(board, part, parts, visits):
        if board:
            return share(board, parts, this_call())
        visits[part] += 1
        return 1 << part

    mark._cache = caching.NullCache()
    return mark


def test_a_numba_that_passes_arguments_elsewhere_is_followed(monkeypatch):
    """In this convention, every argument after the first two is one place further on."""
    mark, visits, board = compiled_afresh(), np.zeros(3, np.int64), team.Board()
    usual = callconv.CPUCallConv._get_arg_packer

    class WithPadding:
        def __init__(self, convention, types):
            self._packer = usual(convention, types)
            self.argument_types = (ir.IntType(64), *self._packer.argument_types)

        def as_arguments(self, builder, values):
            return (ir.IntType(64)(-1), *self._packer.as_arguments(builder, values))

        def from_arguments(self, builder, arguments):
            return self._packer.from_arguments(builder, arguments[1:])

        def assign_names(self, arguments, names):
            self._packer.assign_names(arguments[1:], names)

    def packer(convention, types):
        is_mark = len(types) == 4 and str(types[-1]).startswith("array")
        return (WithPadding if is_mark else usual)(convention, types)

    monkeypatch.setattr(callconv.CPUCallConv, "_get_arg_packer", packer)
    assert (mark(board.address, 0, 3, visits), visits.tolist()) == (7, [1, 1, 1])


def test_a_numba_that_cannot_be_followed_is_named(monkeypatch):
    usual = callconv.CPUCallConv.call_function

    def call_function(convention, builder, callee, *rest, **options):
        if builder.function.name.endswith(".part"):
            raise TypeError("call_function() needs another argument")
        return usual(convention, builder, callee, *rest, **options)

    monkeypatch.setattr(callconv.CPUCallConv, "call_function", call_function)
    with pytest.raises(RuntimeError, match=r"do not work with Numba .*OPWRIGHT_BACKEND=numpy"):
        compiled_afresh()(0, 0, 1, np.zeros(1, np.int64))
