"""Kernels that share their own parts out."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np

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
